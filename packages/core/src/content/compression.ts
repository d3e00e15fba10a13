/** Chooses the codec of a file, by its name or by its first bytes, and refuses the archives that cannot be read. */
import { InputError } from "../base/errors.ts";
import { checkGiven } from "../base/options.ts";
import { extensionOf, nameOf } from "../fs/paths.ts";
import { bzip2 } from "./codecs/bzip2.ts";
import { type BlockRequest, type Codec, type DecodedBlock, damaged } from "./codecs/codec.ts";
import { gzip } from "./codecs/gzip.ts";
import { lz4, snappy } from "./codecs/hadoop-blocks.ts";
import { xz } from "./codecs/xz.ts";
import { deflate, zstd } from "./codecs/zlib.ts";

/** A way to decompress, for `registerCodec`. */
export interface CodecDefinition {
  /** With their dots. */
  extensions: readonly string[];
  /** Takes the stored bytes, and yields the content. It must throw for damage, a missing end included. */
  decompress(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array>;
}

const codecs = new Map<string, Codec>();
for (const codec of [gzip, deflate, bzip2, zstd, xz, snappy, lz4])
  for (const extension of codec.extensions) codecs.set(extension, codec);

/** Makes every format decompress the files that have these extensions. Each thread has its own list, so a job does this in its module. */
export function registerCodec(definition: CodecDefinition): void {
  const { extensions, decompress } = definition ?? {};
  const areExtensions =
    Array.isArray(extensions) && extensions.length > 0 && extensions.every((name) => /^\.[^./]+$/.test(name));
  checkGiven("extensions", extensions, areExtensions, 'a list such as [".br"]');
  checkGiven("decompress", decompress, typeof decompress === "function", "a function");
  // A stream that is made of the chunks reads ahead, so they must outlive the window that they come from.
  async function* copies(slices: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const slice of slices) yield Buffer.from(slice);
  }
  const codec: Codec = {
    extensions: extensions.map((name) => name.toLowerCase()),
    async *decompress(slices) {
      try {
        yield* definition.decompress(copies(slices));
      } catch (error) {
        throw damaged(extensions[0].slice(1), error);
      }
    },
  };
  for (const extension of codec.extensions) codecs.set(extension, codec);
}

/** Decodes a block on behalf of another thread. Gives `undefined` if that fails. */
export function decodeBlockOf(extension: string, block: BlockRequest): DecodedBlock | undefined {
  try {
    return codecs.get(extension)?.decodeBlock?.(block);
  } catch {
    // The thread that asked meets the same fault if the block is a real one.
    return undefined;
  }
}

const ARCHIVES = ".zip .tar .tbz2 .txz .lzma .lzo .7z .rar .br".split(" ");

const UNPACK = "Unpack it first.";
const EXPORT = ", which cannot be read. Export it as CSV or JSON Lines.";
/** How files that are not text start, as latin1. */
const UNREADABLE: [start: RegExp, what: string][] = [
  [/^\cD"M\cX/, `compressed with lz4. ${UNPACK}`],
  [
    /^PK\cC\cD.{26}(\[Content_Types]|_rels\/|docProps\/|xl\/)/s,
    "an xlsx workbook, or another Office file. Read a workbook with `format` xlsx.",
  ],
  [
    /^PK\cC\cD/,
    "a zip archive, or a spreadsheet's own file. Give it as a file whose name ends in .zip, or save it as CSV.",
  ],
  [
    /^\xd0\xcf\cQ\xe0/,
    "an xls workbook, an encrypted workbook, or another Office file. Save it as .xlsx, without a password.",
  ],
  [/^7z\xbc\xaf'/, `a 7z archive. ${UNPACK}`],
  [/^Rar!\cZ\cG/, `a rar archive. ${UNPACK}`],
  [/^(ARROW1\0|\xff{4}..\0\0)/s, `in Arrow${EXPORT}`],
  [/^ORC.{0,12}[\0-\cH]/s, `in ORC${EXPORT}`],
  [/^SQLite format 3\0/, `an SQLite database${EXPORT}`],
];
/** All those patterns are joined into one, so that an ordinary file takes a single test. */
let anyUnreadable: RegExp | undefined;

/** Makes text formats refuse the files that start like this, with a message that says `what` they are. */
export function nameAsUnreadable(start: RegExp, what: string): void {
  UNREADABLE.unshift([start, what]);
  anyUnreadable = undefined;
}

/** Enough bytes for every signature. The tar signature is at offset 257. */
export const SIGNATURE_BYTES = 272;

/** Whether a file's name says that it is compressed, and so can be entered only at its start. */
export function isCompressed(path: string): boolean {
  return codecs.has(extensionOf(path));
}

/** Whether a file's name says that its codec is so slow that other threads should help with it. */
export function isSlowToDecode(path: string): boolean {
  return codecs.get(extensionOf(path))?.decodeBlock !== undefined;
}

/** The extension that says what a file holds: `.csv` for `a.csv.gz`. */
export function contentExtensionOf(path: string): string {
  const name = nameOf(path);
  return extensionOf(isCompressed(path) ? name.slice(0, name.lastIndexOf(".")) : name);
}

/** The codec that a path's extension names, if any. Throws for an archive, unless the format `takesAnyBytes`. */
export function codecByName(path: string, takesAnyBytes = false): Codec | undefined {
  const extension = extensionOf(path);
  const codec = codecs.get(extension);
  const inner = codec ? contentExtensionOf(path) : extension;
  if (takesAnyBytes || codecs.has(inner) || !ARCHIVES.includes(inner)) return codec;
  const reason =
    inner === ".zip"
      ? "A .zip archive cannot be read in a stream or inside another archive: save it as a file of its own, or unpack it. To compact one, give NAME.zip!/ as the input."
      : `A ${inner} archive cannot be read. Unpack it, or compress its files one by one with gzip, bzip2, xz or zstd. A codec of your own must be registered in the job's module.`;
  throw new InputError("UNSUPPORTED", reason, { path });
}

/** The codec whose signature `top` starts with, if any. `top` is the start of a file, as latin1. */
export function codecByContent(top: string): Codec | undefined {
  for (const codec of codecs.values())
    if (codec.signatures?.some((start) => top.startsWith(start))) return codec;
  return undefined;
}

/** Throws if a file that should be text starts as something else does. */
export function refuseBinary(top: string, mustBeUtf8: boolean): void {
  anyUnreadable ??= new RegExp(UNREADABLE.map(([{ source }]) => source).join("|"), "s");
  let what = anyUnreadable.test(top) ? UNREADABLE.find(([start]) => start.test(top))?.[1] : undefined;
  if (top.startsWith("ustar\0", 257) || top.startsWith("ustar  \0", 257)) what ??= `a tar archive. ${UNPACK}`;
  // Other text can start as deflate does, so this counts only where those bytes are invalid.
  if (mustBeUtf8 && /^x(\x9c|\xda[^\x80-\xbf])/.test(top))
    what = "compressed with deflate. Add .deflate to its name.";
  if (codecByContent(top)) what = `compressed several times over. ${UNPACK}`;
  if (what) throw new InputError("UNSUPPORTED", `This file is ${what}`);
}
