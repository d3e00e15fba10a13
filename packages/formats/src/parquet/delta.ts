/** Parquet's DELTA_BINARY_PACKED: integers as packed differences, in blocks that are made of miniblocks. */
import { readZigZagBigInt } from "hyparquet/src/thrift.js";
import { type Reader, readVarint, take, unpackBits } from "./bits.ts";

/** Fills `output`. Sums wrap round, and are kept in halves of 32 bits, since a BigInt for each would be far slower. */
export function readDeltas<T extends Int32Array | BigInt64Array>(reader: Reader, output: T): T {
  const blockSize = readVarint(reader);
  const miniblocks = readVarint(reader);
  const size = blockSize / miniblocks;
  if (!(size > 0 && size % 8 === 0)) throw new Error("its blocks of differences have no proper size");
  const { length: count } = output;
  if (readVarint(reader) < count) throw new Error("it has fewer values than it counts");
  const isLong = output.BYTES_PER_ELEMENT === 8;
  const words = new Uint32Array(output.buffer, output.byteOffset, output.byteLength / 4);
  const [lows, highs] = [0, 1].map(() => new Uint32Array(Math.min(size, count)));
  let [low, high] = readHalves(reader);
  words.set(isLong ? [low, high] : [low]);
  for (let done = 1; done < count; ) {
    const [leastLow, leastHigh] = readHalves(reader);
    for (const width of take(reader, miniblocks)) {
      const length = Math.min(size, count - done);
      if (length === 0) break;
      unpackBits(reader, Math.min(width, 32), length < size ? lows.subarray(0, length) : lows, width);
      if (isLong) unpackBits(reader, Math.max(width - 32, 0), highs.subarray(0, length), width, 32);
      reader.offset += (size * width) / 8;
      for (let at = 0; at < length; at++, done++) {
        const sum = low + leastLow + lows[at];
        low = sum >>> 0;
        words[isLong ? 2 * done : done] = low;
        if (!isLong) continue;
        high = (high + leastHigh + highs[at] + (sum - low) / 2 ** 32) >>> 0;
        words[2 * done + 1] = high;
      }
    }
  }
  return output;
}

/** The low and the high half of a signed integer. */
function readHalves(reader: Reader): number[] {
  const value: bigint = readZigZagBigInt(reader);
  // Masks stand in for `BigInt.asUintN(32, …)`, on which the optimizing compiler of Node 20 can abort the process.
  return [Number(value & 0xffffffffn), Number((value >> 32n) & 0xffffffffn)];
}
