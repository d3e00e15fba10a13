/** The least and the greatest value of a column in a row group, by which readers skip it. A wrong bound would lose them rows. */
import type { MinMaxType, SchemaElement, Statistics } from "hyparquet/src/types.js";
import { unconvertMinMax } from "hyparquet-writer/src/unconvert.js";
import { signedOf } from "../../shared/exact.ts";
import { kindOf } from "../values.ts";
import { viewOf } from "./batch.ts";
import type { Values } from "./values.ts";

/** Longer texts and byte arrays are cut short in the statistics. */
export const LONGEST_BOUND = 64;
/** The kinds that have no order, or one that is not worked out here. */
const UNORDERED = /^(INTERVAL|FLOAT16|JSON|BSON|GEOMETRY|GEOGRAPHY)$/;

export function boundsOf(values: Values, element: SchemaElement): Statistics {
  const { bytes, bounds } = values;
  const { type } = element;
  const [kind, count, view] = [kindOf(element), bounds.length - 1, viewOf(bytes)];
  const isUnsigned = kind.startsWith("UINT_");
  if (count === 0 || type === "INT96" || UNORDERED.test(kind)) return {};
  if (type === "BOOLEAN") return { min_value: !bytes.includes(0), max_value: bytes.includes(1) };
  if (type === "DOUBLE" || type === "FLOAT") return floatBounds(view, type === "FLOAT" ? 4 : 8);
  const lead = type === "BYTE_ARRAY" ? 4 : 0;
  const bytesAt = (index: number): Buffer => bytes.subarray(bounds[index] + lead, bounds[index + 1]);
  const by = (
    valueAt: (index: number) => MinMaxType,
    compare: (a: number, b: number) => number,
  ): Statistics => {
    let [least, greatest] = [0, 0];
    for (let index = 1; index < count; index++) {
      if (compare(index, greatest) > 0) greatest = index;
      else if (compare(index, least) < 0) least = index;
    }
    return { min_value: valueAt(least), max_value: valueAt(greatest) };
  };
  const wordAt = (at: number): number => (isUnsigned ? view.getUint32(at, true) : view.getInt32(at, true));
  // hyparquet-writer takes a decimal's number for its value, and its BigInt for what is stored.
  if (type === "INT32")
    return by(
      (index) => (kind === "DECIMAL" ? BigInt(wordAt(4 * index)) : wordAt(4 * index)),
      (a, b) => wordAt(4 * a) - wordAt(4 * b),
    );
  if (type === "INT64")
    return by(
      (index) => view.getBigInt64(8 * index, true),
      (a, b) =>
        wordAt(8 * a + 4) - wordAt(8 * b + 4) || view.getUint32(8 * a, true) - view.getUint32(8 * b, true),
    );
  if (kind !== "DECIMAL")
    return shortened(
      by(bytesAt, (a, b) => compareBytes(values, lead, a, b)),
      element,
    );
  const decimals = Array.from({ length: count }, (_, index) => signedOf(bytesAt(index)));
  return by(
    (index) => decimals[index],
    (a, b) => Number(decimals[a] - decimals[b]),
  );
}

/** Bounds stay in memory until the footer is written, so long ones are cut short here. */
function shortened({ min_value, max_value }: Statistics, element: SchemaElement): Statistics {
  const [least, greatest] = [min_value, max_value] as Uint8Array[];
  const min = unconvertMinMax(least, element as never, false, LONGEST_BOUND) as Uint8Array;
  const max = unconvertMinMax(greatest, element as never, true, LONGEST_BOUND) as Uint8Array;
  return {
    min_value: new Uint8Array(min),
    max_value: new Uint8Array(max),
    ...(min.length < least.length && { is_min_value_exact: false }),
    ...(max.length < greatest.length && { is_max_value_exact: false }),
  };
}

/** Readers differ in how they order NaN, so a column that has one gets no bounds. A bound of zero covers both its signs. */
function floatBounds(view: DataView, width: number): Statistics {
  let [least, greatest] = [Infinity, -Infinity];
  for (let at = 0, end = view.byteLength; at < end; at += width) {
    const number = width === 4 ? view.getFloat32(at, true) : view.getFloat64(at, true);
    least = Math.min(least, number);
    greatest = Math.max(greatest, number);
  }
  return Number.isNaN(least) ? {} : { min_value: least || -0, max_value: greatest || 0 };
}

function compareBytes({ bytes, bounds }: Values, lead: number, a: number, b: number): number {
  const [inA, inB] = [bounds[a] + lead, bounds[b] + lead];
  const [lengthA, lengthB] = [bounds[a + 1] - inA, bounds[b + 1] - inB];
  for (let at = 0, end = Math.min(lengthA, lengthB); at < end; at++)
    if (bytes[inA + at] !== bytes[inB + at]) return bytes[inA + at] - bytes[inB + at];
  return lengthA - lengthB;
}
