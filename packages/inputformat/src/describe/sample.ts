/** Looks at the start of a file, to describe it or to choose its format. */
import {
  contentExtensionOf,
  describeThrown,
  encodingNamed,
  FileInputFormat,
  type FileStatus,
  type FileSystem,
  fileSystemFor,
  InputError,
  isCompressed,
  nameOf,
  readFully,
  type Source,
  UTF8,
} from "@inputformat/core";
import { type FileSample, FORMATS, type FormatEntry } from "@inputformat/formats/list";

export interface Sampled extends FileSample {
  /** Whether it was taken for UTF-8 without a byte order mark to say so. */
  isEncodingOpen: boolean;
}

const SNIFF_BYTES = 2 ** 12;
/** This much of a file is enough to see what it looks like. */
export const LOOK_BYTES: number = 2 ** 14;

/** The usual encoding of text that is not UTF-8. */
export const FALLBACK_ENCODING = "windows-1252";

/** Up to `size` bytes of a file's text, decompressed and cut at a line end where it has one. */
export async function sampleOf(
  file: Pick<FileStatus, "path">,
  size: number,
  fs?: FileSystem,
  encoding?: string,
): Promise<Sampled> {
  const { path } = file;
  let length = size;
  let found: { source: Source; bytes: Buffer } | undefined;
  const syntax = {
    framing: "sample",
    isText: true,
    declaredEncoding: (top: Buffer) =>
      FORMATS.map(({ describer }) => describer?.declaredEncoding?.(top)).find(Boolean),
    async head(source: Source) {
      // The text before any damage still shows what the file is, and the read of its records reports the damage.
      const bytes = await source.read(source.start, size).catch((error) => {
        if (error?.code !== "COMPRESSION" || !(error.offset > source.start)) throw error;
        length = error.offset - source.start;
        return source.read(source.start, length);
      });
      found = { source, bytes: Buffer.from(bytes) };
      return { header: null, first: { offset: Infinity, state: null } };
    },
    scanner: () => ({ scan: () => 0, state: () => null }),
  };
  const split = { path, start: 0, length: Infinity, hosts: [], isStream: true as const };
  await new FileInputFormat({ syntax, encoding }).createRecordReader(split, { fs }).next();
  const { source, bytes: all } = found as NonNullable<typeof found>;
  const isWhole = all.length < length;
  const lineEnd = Math.max(all.lastIndexOf("\n"), all.lastIndexOf("\r")) + 1;
  const kept = isWhole
    ? all
    : all.subarray(0, lineEnd > length / 2 ? lineEnd : all.findLastIndex((byte) => byte < 0x80) + 1);
  // XML's names show here, so text that is not UTF-8 is decoded as `describe` will propose.
  const text = UTF8.decode(kept) ?? encodingNamed(FALLBACK_ENCODING).charset.decode(kept) ?? kept.toString();
  const bytes = Buffer.from(text);
  return {
    ...source,
    path: isCompressed(path) ? `sample${contentExtensionOf(path)}` : nameOf(path),
    start: 0,
    charset: { ...UTF8, name: source.charset.name },
    read: async (offset, length) => bytes.subarray(offset, offset + length),
    text,
    isWhole,
    isEncodingOpen: source.charset === UTF8 && source.start === 0,
  };
}

/** The binary or outside format that a file's first bytes name, if any. */
export async function formatBySignature(
  { path }: Pick<FileStatus, "path">,
  fs?: FileSystem,
): Promise<FormatEntry | undefined> {
  const file = await fileSystemFor(path, fs).open(path);
  const top = await readFully(file, Buffer.alloc(SNIFF_BYTES), 0).finally(() => file.close());
  return FORMATS.findLast((entry) => entry.signature?.test(top.toString("latin1")) ?? sniffs(entry, top));
}

function sniffs({ name, sniff }: FormatEntry, top: Buffer): boolean {
  try {
    return sniff?.(top) === true;
  } catch (thrown) {
    throw new InputError(
      "CUSTOM_FORMAT",
      `In the format ${name}, sniff() threw ${describeThrown(thrown)}. It may be given any bytes.`,
      { cause: thrown },
    );
  }
}

/** The text format that a sample looks like, if any. Those with the surer signs come later in the list. */
export async function formatByContent(sample: FileSample): Promise<FormatEntry | undefined> {
  for (const entry of FORMATS.toReversed()) if (await entry.describer?.recognises(sample)) return entry;
  return undefined;
}

/** The start of a file whose name says only text, and the format that it looks like, if lines would be the wrong way to read it. */
export async function glanceAt(
  file: Pick<FileStatus, "path">,
  fs?: FileSystem,
): Promise<{ text: string; likely: FormatEntry | undefined }> {
  const sample = await sampleOf(file, LOOK_BYTES, fs);
  const likely = await formatByContent(sample);
  // Lines are a fair way to read a table that is laid out for the eye.
  return { text: sample.text, likely: likely?.flags.ranges ? undefined : likely };
}
