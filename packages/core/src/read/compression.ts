import { extensionOf } from "../fs/paths.ts";

/** A compressed stream can be entered only at its start. */
const COMPRESSED = [".gz", ".deflate", ".bz2", ".zst", ".snappy", ".lz4"];

export function isCompressed(path: string): boolean {
  return COMPRESSED.includes(extensionOf(path));
}
