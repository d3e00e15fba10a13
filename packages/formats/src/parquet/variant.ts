/** Decodes the binary encoding of Parquet's VARIANT: a value like JSON's with more types, whose keys are in a dictionary. */
import { setMember } from "@inputformat/core";
import { dayOf, decimalOf, integerOf, signedOf, timeOf, timeOfDay, uuidOf } from "../shared/exact.ts";
import { MAX_DEPTH, tooDeep } from "../shared/nesting.ts";
import { textOf } from "./values.ts";

const PRIMITIVE = 0;
const SHORT_STRING = 1;
const OBJECT = 2;

type ReadPrimitive = (bytes: Buffer, at: number, keepsText: boolean) => unknown;

const decimal =
  (width: number): ReadPrimitive =>
  (bytes, at, keepsText) =>
    decimalOf(signedOf(Buffer.from(slice(bytes, at + 1, width)).reverse()), bytes[at], keepsText);
const microseconds: ReadPrimitive = (bytes, at) => timeOf(bytes.readBigInt64LE(at), 1e3);
const nanoseconds: ReadPrimitive = (bytes, at) => timeOf(bytes.readBigInt64LE(at), 1e6);

/** The primitives by their type ids. Each unit of timestamp comes twice, with a zone and without. */
const PRIMITIVES: ReadPrimitive[] = [
  () => null,
  () => true,
  () => false,
  (bytes, at) => bytes.readInt8(at),
  (bytes, at) => bytes.readInt16LE(at),
  (bytes, at) => bytes.readInt32LE(at),
  (bytes, at) => integerOf(bytes.readBigInt64LE(at)),
  (bytes, at) => bytes.readDoubleLE(at),
  decimal(4),
  decimal(8),
  decimal(16),
  (bytes, at, keepsText) => dayOf(bytes.readInt32LE(at), keepsText),
  microseconds,
  microseconds,
  (bytes, at) => bytes.readFloatLE(at),
  (bytes, at) => Buffer.from(slice(bytes, at + 4, bytes.readUInt32LE(at))),
  (bytes, at) => textOf(slice(bytes, at + 4, bytes.readUInt32LE(at))),
  (bytes, at) => timeOfDay(bytes.readBigInt64LE(at), 1e3),
  nanoseconds,
  nanoseconds,
  (bytes, at) => uuidOf(slice(bytes, at, 16)),
];

/** The dictionary of keys in a variant's `metadata`. */
export function variantKeys(metadata: Buffer): string[] {
  if ((metadata[0] & 0x0f) !== 1) throw new Error("a variant has an unknown version");
  const width = (metadata[0] >> 6) + 1;
  const count = metadata.readUIntLE(1, width);
  const first = 1 + (count + 2) * width;
  const offsetOf = (index: number): number => metadata.readUIntLE(1 + (index + 1) * width, width);
  const keys: string[] = [];
  for (let index = 0; index < count; index++)
    keys.push(textOf(slice(metadata, first + offsetOf(index), offsetOf(index + 1) - offsetOf(index))));
  return keys;
}

export function decodeVariant(bytes: Buffer, keys: string[], keepsText: boolean): unknown {
  // Each value takes a byte at least. Damaged offsets could otherwise lead to the same bytes without end.
  let left = bytes.length;

  function valueAt(at: number, depth: number): unknown {
    if (--left < 0) throw new Error("a variant has more values than bytes");
    const kind = bytes.readUInt8(at) & 3;
    const header = bytes[at] >> 2;
    if (kind === SHORT_STRING) return textOf(slice(bytes, at + 1, header));
    if (kind === PRIMITIVE) {
      if (header >= PRIMITIVES.length) throw new Error(`a variant has the unknown type ${header}`);
      return PRIMITIVES[header](bytes, at + 1, keepsText);
    }
    if (depth >= MAX_DEPTH) throw tooDeep(0);
    // An object has a count, the ids of its keys, offsets and values. An array has the same without ids.
    const isObject = kind === OBJECT;
    const countWidth = header & (isObject ? 0x10 : 0x04) ? 4 : 1;
    const idWidth = isObject ? ((header >> 2) & 3) + 1 : 0;
    const offsetWidth = (header & 3) + 1;
    const count = bytes.readUIntLE(at + 1, countWidth);
    const ids = at + 1 + countWidth;
    const offsets = ids + count * idWidth;
    const values = offsets + (count + 1) * offsetWidth;
    const items: unknown[] = [];
    for (let index = 0; index < count; index++)
      items.push(valueAt(values + bytes.readUIntLE(offsets + index * offsetWidth, offsetWidth), depth + 1));
    if (!isObject) return items;
    const object: Record<string, unknown> = {};
    for (let index = 0; index < count; index++) {
      const key = keys[bytes.readUIntLE(ids + index * idWidth, idWidth)];
      if (key === undefined) throw new Error("a variant's key is not in its dictionary");
      setMember(object, key, items[index]);
    }
    return object;
  }
  return valueAt(0, 0);
}

function slice(bytes: Buffer, at: number, length: number): Buffer {
  if (length < 0 || at + length > bytes.length) throw new Error("a variant is longer than its bytes");
  return bytes.subarray(at, at + length);
}
