import { InputError } from "../errors.ts";
import { extensionOf, nameOf } from "../fs/paths.ts";
import { bzip2 } from "./bzip2.ts";
import type { Codec } from "./codec.ts";
import { gzip } from "./gzip.ts";
import { deflate, zstd } from "./zlib.ts";

const CODECS = new Map<string, Pick<Codec, "stream">>([
  [".gz", gzip],
  [".deflate", deflate],
  [".bz2", bzip2],
  [".zst", zstd],
]);
/** Hadoop knows these two, and plans them whole. */
const OTHER_CODECS = [".snappy", ".lz4"];
const ARCHIVES = [
  ...OTHER_CODECS,
  ".zip",
  ".tar",
  ".tgz",
  ".tbz2",
  ".xz",
  ".txz",
  ".lzma",
  ".lzo",
  ".7z",
  ".rar",
  ".br",
];
/** A quick first look, which spares most paths being taken apart. */
const MAY_BE_PACKED = new RegExp(`(${[...CODECS.keys(), ...ARCHIVES].join("|")})($|[?#])`, "i");

const UNPACK = "Unpack it first.";
const rename = (extension: string, tool: string): string =>
  `Pipe it through ${tool}, or name the file with ${extension}.`;

/** How other files start, as latin1. */
const SIGNATURES: [start: string, what: string, remedy: string][] = [
  ["\x1f\x8b\x08", "compressed with gzip", rename(".gz", "gzip -d")],
  ...[1, 2, 3, 4, 5, 6, 7, 8, 9].map((level): [string, string, string] => [
    `BZh${level}1AY&SY`,
    "compressed with bzip2",
    rename(".bz2", "bzip2 -d"),
  ]),
  ["\x28\xb5\x2f\xfd", "compressed with zstd", rename(".zst", "zstd -d")],
  ["\xfd7zXZ\0", "compressed with xz", UNPACK],
  ["\x04\x22\x4d\x18", "compressed with lz4", UNPACK],
  ["PK\x03\x04", "a zip archive, or a spreadsheet's own file", "Unpack it, or save it as CSV."],
  ["7z\xbc\xaf\x27\x1c", "a 7z archive", UNPACK],
  ["Rar!\x1a\x07", "a rar archive", UNPACK],
  ["PAR1\x15", "in Parquet, which cannot be read", "Export it as CSV or JSON Lines."],
];
/** These can start plain data too, so they count only in text, where their second byte is invalid. */
const DEFLATE_STARTS = ["\x78\x9c", "\x78\xda"];
const BY_FIRST_BYTE = new Set(
  [...SIGNATURES.map(([start]) => start), ...DEFLATE_STARTS].map((start) => start.charCodeAt(0)),
);

/** A compressed stream can be entered only at its start. */
export function isCompressed(path: string): boolean {
  if (!MAY_BE_PACKED.test(path)) return false;
  const extension = extensionOf(path);
  return CODECS.has(extension) || OTHER_CODECS.includes(extension);
}

/** The extension that says what a file holds: `.csv` for `a.csv.gz`. */
export function contentExtensionOf(path: string): string {
  const name = nameOf(path);
  return extensionOf(isCompressed(path) ? name.slice(0, name.lastIndexOf(".")) : name);
}

/** The codec that a path's extension names, if any. Throws for an archive that cannot be read. */
export function codecOf(path: string): Pick<Codec, "stream"> | undefined {
  if (!MAY_BE_PACKED.test(path)) return undefined;
  const codec = CODECS.get(extensionOf(path));
  const inner = codec ? contentExtensionOf(path) : extensionOf(path);
  if (!ARCHIVES.includes(inner)) return codec;
  const reason = `A ${inner} archive cannot be read. Unpack it, or compress its files one by one as ${[...CODECS.keys()].join(", ")}.`;
  throw new InputError("COMPRESSION", reason, { path });
}

/** Whether a file that starts with this byte needs a closer look. */
export function mayBePacked(firstByte: number): boolean {
  return BY_FIRST_BYTE.has(firstByte);
}

export function isTar(firstBytes: Buffer): boolean {
  return firstBytes[257] === 0x75 && /^ustar(\0| {2}\0)/.test(firstBytes.toString("latin1", 257, 265));
}

/** Throws if a file's first bytes show it to be compressed, though its name does not say so. */
export function refusePacked(firstBytes: Buffer, isUtf8: boolean): void {
  if (isTar(firstBytes)) throw new InputError("COMPRESSION", `This file is a tar archive. ${UNPACK}`);
  const top = firstBytes.toString("latin1", 0, 16);
  const isDeflate =
    isUtf8 &&
    DEFLATE_STARTS.includes(top.slice(0, 2)) &&
    (firstBytes[1] === 0x9c || firstBytes[2] >> 6 !== 2);
  const [, what, remedy] = isDeflate
    ? ["", "compressed with deflate", "Add .deflate to its name."]
    : (SIGNATURES.find(([start]) => top.startsWith(start)) ?? []);
  if (what) throw new InputError("COMPRESSION", `This file is ${what}. ${remedy}`);
}
