/** Reads stored numbers in bulk. An integer of 64 bits is taken as two words, since a BigInt for each would be far slower. */
import { dateOf } from "@inputformat/core";
import { MAX_TIME } from "../shared/exact.ts";

const WORD = 2 ** 32;

export type StoredNumbers = Int32Array | BigInt64Array | Float32Array | Float64Array;

function wordsOf({ buffer, byteOffset, length }: BigInt64Array): Int32Array {
  return new Int32Array(buffer, byteOffset, 2 * length);
}

/** Fills `output` from index `from` on. A number whose size is not below `bound` gives NaN, and then this gives `false`. */
export function readNumbers(
  stored: StoredNumbers,
  from: number,
  output: Float64Array,
  { divisor, bound }: { divisor: number; bound: number },
): boolean {
  let isExact = true;
  if (stored instanceof BigInt64Array) isExact = readLongs(wordsOf(stored), 2 * from, output, bound);
  else output.set(stored.subarray(from, from + output.length));
  if (divisor !== 1) for (let at = 0; at < output.length; at++) output[at] /= divisor;
  return (
    isExact &&
    (stored instanceof Int32Array || stored instanceof BigInt64Array || !output.includes(Number.NaN))
  );
}

function readLongs(words: Int32Array, from: number, output: Float64Array, bound: number): boolean {
  let isExact = true;
  for (let at = 0, word = from; at < output.length; at++, word += 2) {
    const value = words[word + 1] * WORD + (words[word] >>> 0);
    output[at] = value;
    if (value < bound && value > -bound) continue;
    output[at] = Number.NaN;
    isExact = false;
  }
  return isExact;
}

/** Gives the function that makes a time from its index, or `undefined` for one that no Date holds. */
export function timesOf(stored: BigInt64Array, perMs: number): (index: number) => Date | undefined {
  const words = wordsOf(stored);
  return (index) => {
    // Long division by words keeps every step exact.
    const high = Math.floor(words[2 * index + 1] / perMs);
    const rest = (words[2 * index + 1] - high * perMs) * WORD + (words[2 * index] >>> 0);
    const low = Math.floor(rest / perMs);
    const ms = high * WORD + low;
    return Math.abs(ms) <= MAX_TIME ? dateOf(ms, (rest - low * perMs) * (1e6 / perMs)) : undefined;
  };
}
