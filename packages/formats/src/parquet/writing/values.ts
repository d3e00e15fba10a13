/** Plain values end to end, and the dictionary of those that repeat. */
import { viewOf } from "./batch.ts";

/** Value `i` is from `bounds[i]` up to `bounds[i + 1]`, with its length if it has one. */
export interface Values {
  bytes: Buffer;
  bounds: Uint32Array;
}

const MOST_ENTRIES = 2 ** 16;
const MOST_BYTES = 2 ** 20;
/** If nearly all of this many values differ, the rest are not looked at. */
const SAMPLE = 2 ** 13;

/** `width` is 0 for values that each come after their length. */
export function valuesOf(bytes: Buffer, width: number, most: number): Values {
  const bounds = new Uint32Array(most + 1);
  const view = viewOf(bytes);
  let count = 0;
  for (let at = 0; at < bytes.length; bounds[++count] = at) at += width || 4 + view.getUint32(at, true);
  return { bytes, bounds: bounds.subarray(0, count + 1) };
}

/** The different values, and for each value its index among those. It gives `undefined` if that would save little. */
export function dictionaryOf({
  bytes,
  bounds,
}: Values): { entries: Values; indexes: Uint16Array } | undefined {
  const count = bounds.length - 1;
  const most = Math.min(count >>> 1, MOST_ENTRIES);
  if (most === 0) return undefined;
  const bits = 33 - Math.clz32(most);
  const slots = new Int32Array(2 ** bits).fill(-1);
  const entries = {
    bytes: Buffer.allocUnsafe(Math.min(bytes.length, MOST_BYTES)),
    bounds: new Uint32Array(most + 1),
  };
  const indexes = new Uint16Array(count);
  const [view, entryView] = [viewOf(bytes), viewOf(entries.bytes)];
  let known = 0;
  for (let index = 0; index < count; index++) {
    const start = bounds[index];
    const length = bounds[index + 1] - start;
    let slot = hashOf(view, start, length) >>> (32 - bits);
    let entry = slots[slot];
    while (entry >= 0) {
      const from = entries.bounds[entry];
      if (entries.bounds[entry + 1] - from === length && areSame(view, start, entryView, from, length)) break;
      slot = (slot + 1) & (slots.length - 1);
      entry = slots[slot];
    }
    if (entry < 0) {
      const end = entries.bounds[known] + length;
      if (known === most || end > MOST_BYTES || (index >= SAMPLE && known > 0.95 * index)) return undefined;
      for (let at = 0; at < length; at++) entries.bytes[end - length + at] = bytes[start + at];
      entry = slots[slot] = known++;
      entries.bounds[known] = end;
    }
    indexes[index] = entry;
  }
  const size = entries.bounds[known];
  return {
    entries: { bytes: entries.bytes.subarray(0, size), bounds: entries.bounds.subarray(0, known + 1) },
    indexes,
  };
}

/** Only the high bits of the hash are well mixed. */
function hashOf(view: DataView, start: number, length: number): number {
  let hash = 0;
  let at = 0;
  for (; at + 4 <= length; at += 4)
    hash = Math.imul(hash ^ (hash >>> 15) ^ view.getInt32(start + at, true), 0x9e3779b1);
  for (; at < length; at++) hash = Math.imul(hash ^ (hash >>> 15) ^ view.getUint8(start + at), 0x9e3779b1);
  return hash;
}

function areSame(a: DataView, inA: number, b: DataView, inB: number, length: number): boolean {
  let at = 0;
  for (; at + 4 <= length; at += 4)
    if (a.getInt32(inA + at, true) !== b.getInt32(inB + at, true)) return false;
  for (; at < length; at++) if (a.getUint8(inA + at) !== b.getUint8(inB + at)) return false;
  return true;
}
