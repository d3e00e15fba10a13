import { gunzipSync, inflateSync } from "node:zlib";
import { extensionOf } from "../fs/paths.ts";

/** A compressed stream can be entered only at its start. */
const COMPRESSED = [".gz", ".deflate", ".bz2", ".zst", ".snappy", ".lz4"];

export function isCompressed(path: string): boolean {
  return COMPRESSED.includes(extensionOf(path));
}

export interface Codec {
  whole(bytes: Buffer, limit: number): Buffer;
}

export function codecNamed(name: string): Codec {
  return {
    whole: (bytes, maxOutputLength) =>
      (name === "gzip" ? gunzipSync : inflateSync)(bytes, { maxOutputLength }),
  };
}
