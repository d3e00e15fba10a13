/**
 * The content of a file: its bytes once they are decompressed, and in a character set that a format
 * can scan. A stored offset counts the file's own bytes, as splits do. Any other offset counts the content.
 */
import { type NoticeHandler, noticeOf, warnOnce } from "../base/notices.ts";
import { type Charset, UTF8 } from "./charset.ts";
import { type Helpers, placingDamage } from "./codecs/codec.ts";
import { codecByContent, codecByName, refuseBinary, SIGNATURE_BYTES } from "./compression.ts";
import { chooseEncoding, encodingNamed, isUtf8Name, transcode } from "./encodings.ts";
import type { Window } from "./window.ts";

/** A file this small is read whole at once. */
export const SMALL_FILE: number = 2 ** 16;
/** A server may gzip what is gzipped already. Deeper layers are refused, since a file can expand to itself. */
const MAX_LAYERS = 2;

export interface Content {
  /** The bytes as they are stored. */
  readonly stored: Window;
  /** The bytes to scan. They are a stream of unknown size if they had to be decompressed or transcoded. */
  readonly bytes: Window;
  /** The offset after the BOM, if there is one. */
  readonly start: number;
  readonly charset: Charset;
  /** Whether reading can start at any offset. If so, stored and content offsets are equal. */
  readonly isSplittable: boolean;
  /** Whether its end may be in the middle of a record that is still being written. */
  readonly isGrowing: boolean;
  readonly compression?: string;
}

/** What a format asks of content. `Syntax` describes each member. */
interface ContentRules {
  readonly isText?: boolean;
  readonly takesAnyBytes?: boolean;
  markers?(): string;
  declaredEncoding?(firstBytes: Buffer): string | undefined;
}

/** Content that is the stored bytes themselves. */
export function storedContent(stored: Window, start: number, charset: Charset): Content {
  const isGrowing = stored.version?.growing === true;
  return { stored, bytes: stored, start, charset, isSplittable: stored.isSeekable, isGrowing };
}

/** Text is decompressed by its first bytes, whatever its name. Other data can start in any way, and goes by its name alone. */
export function isSniffed(rules: ContentRules): boolean {
  return rules.isText === true && !rules.takesAnyBytes;
}

export async function openContent(
  stored: Window,
  rules: ContentRules,
  encoding: string | undefined,
  onNotice: NoticeHandler | undefined,
  helpers?: Helpers,
): Promise<Content> {
  const goesByContent = isSniffed(rules);
  const named = codecByName(stored.path, rules.takesAnyBytes);
  let content = storedContent(stored, 0, UTF8);
  let top: string;
  for (let layer = 0; ; layer++) {
    top = await readFirstBytes(content.bytes, rules);
    const found = codecByContent(top);
    const wasDecompressed = stored.mayBeDecompressed && named?.signatures && !found;
    const codec = (goesByContent ? found : undefined) ?? (layer > 0 || wasDecompressed ? undefined : named);
    if (!codec || layer === MAX_LAYERS) break;
    // A truncated compressed file fails to decode, so decompressed content is never treated as growing.
    content = {
      ...content,
      bytes: content.bytes.derive(placingDamage(codec.decompress(content.bytes.slices(0), helpers))),
      isSplittable: false,
      isGrowing: false,
      compression: codec.extensions[0],
    };
  }
  if (!goesByContent && !rules.takesAnyBytes && codecByContent(top)) {
    const reason =
      "This file starts as compressed data does, and was read as it is. If it is compressed, add the extension to its name. If not, set `takesAnyBytes`.";
    await (onNotice ?? warnOnce())(noticeOf("LOOKS_COMPRESSED", reason, stored.path));
  }
  return withCharset(content, top, rules, encoding);
}

/** `openContent` for a file that is in memory. Gives `undefined` if it may be compressed. */
export function plainContent(
  stored: Window,
  rules: ContentRules,
  encoding: string | undefined,
): Content | undefined {
  const top = signatureOf(stored);
  return codecByName(stored.path, rules.takesAnyBytes) || codecByContent(top)
    ? undefined
    : withCharset(storedContent(stored, 0, UTF8), top, rules, encoding);
}

function withCharset(
  plain: Content,
  top: string,
  rules: ContentRules,
  encoding: string | undefined,
): Content {
  if (!rules.isText) return plain;
  if (!rules.takesAnyBytes) refuseBinary(top, encoding === undefined);
  let content = plain;
  const firstBytes = content.bytes.view(0, SIGNATURE_BYTES);
  const { name, start } = chooseEncoding(firstBytes, encoding, rules.declaredEncoding?.(firstBytes));
  if (isUtf8Name(name)) return start === 0 ? content : { ...content, start };
  const { charset, keepsMarkers } = encodingNamed(name);
  content = { ...content, start, charset };
  return rules.markers && keepsMarkers(rules.markers()) ? content : transcoded(content);
}

/** The same text as UTF-8, for an encoding in which a format could not find its markers. */
export function transcoded(content: Content): Content {
  const { name } = content.charset;
  const bytes = content.bytes.derive(transcode(content.bytes.slices(content.start), name));
  return { ...content, bytes, start: 0, charset: { ...UTF8, name }, isSplittable: false };
}

async function readFirstBytes(bytes: Window, rules: ContentRules): Promise<string> {
  const until = bytes.size <= SMALL_FILE || !bytes.isSeekable ? SMALL_FILE : SIGNATURE_BYTES;
  await bytes.load(0, rules.declaredEncoding ? SIGNATURE_BYTES : 1, until);
  // A slow pipe is not waited on once it has sent a line of plain text, which no signature starts with.
  while (!bytes.holds(0, 16) && !/^[\t -~]*[\r\n]/.test(signatureOf(bytes)))
    await bytes.load(0, signatureOf(bytes).length + 1, until);
  return signatureOf(bytes);
}

/** The first bytes of a file, as far as they are in memory, as latin1. */
export function signatureOf(bytes: Window): string {
  return bytes.view(0, SIGNATURE_BYTES).toString("latin1");
}
