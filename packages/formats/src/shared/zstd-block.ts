/** Decompresses the zstd frames inside a block. Before Node 22.15 that takes fzstd, which leaves the checksum to its caller. */
import { createRequire } from "node:module";
import zlib from "node:zlib";
import { damaged, expandsTooFar, inflateWhole } from "@inputformat/core";

const HAS_CHECKSUM = 0x04;

export function zstdBlock(bytes: Buffer, limit: number): Buffer {
  const { zstdDecompressSync } = zlib as { zstdDecompressSync?: typeof zlib.gunzipSync };
  if (zstdDecompressSync) return inflateWhole("zstd", zstdDecompressSync, bytes, limit);
  const load = createRequire(import.meta.url);
  const { Decompress }: typeof import("fzstd") = load("fzstd");
  const outputs: Buffer[] = [];
  let size = 0;
  try {
    new Decompress((output) => {
      size += output.length;
      if (size > limit) throw expandsTooFar(limit);
      outputs.push(Buffer.from(output));
    }).push(bytes, true);
    const content = Buffer.concat(outputs);
    if (!(bytes[4] & HAS_CHECKSUM)) return content;
    const hash: bigint = load("hyparquet/src/xxhash.js").xxhash64(content);
    if (Number(hash & 0xffffffffn) !== bytes.readUInt32LE(bytes.length - 4))
      throw new Error("its checksum is wrong");
    return content;
  } catch (error) {
    throw damaged("zstd", error);
  }
}
