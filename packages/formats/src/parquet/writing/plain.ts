/** Checks one value against its column, and adds it in Parquet's plain encoding. */
import { inspect, types } from "node:util";
import type { Timestamp } from "@inputformat/core";
import type { SchemaElement } from "hyparquet/src/index.js";
import { withoutElements } from "../../csv/table-row.ts";
import { Conversion } from "../../shared/conversion.ts";
import { DAY_MS } from "../../shared/exact.ts";
import { checkWellFormed, jsonOf, Unwritable } from "../../shared/stringify.ts";
import type { Growing } from "./batch.ts";
import { GIVE_FIELDS } from "./columns.ts";
import type { Node } from "./schema.ts";

/** Up to this length, a loop copies a string faster than a call into Node does. */
const SHORT_TEXT = 24;
/** A shorter string gets room for the most bytes that it could have. */
const LONG_TEXT = 2 ** 12;

const NOUNS: Partial<Record<Node["form"], string>> = {
  double: "numbers",
  float: "numbers of 32 bits",
  int32: "integers of 32 bits",
  int64: "integers of 64 bits",
  timestamp: "times",
  bytes: "bytes",
};

export function misfit({ form }: Node, value: unknown): Unwritable {
  const shown = inspect(value, { depth: 0, breakLength: Infinity, maxStringLength: 40, maxArrayLength: 5 });
  return new Unwritable(`${shown} in a column of ${NOUNS[form] ?? `${form}s`}`, GIVE_FIELDS);
}

export function addValue(into: Growing, node: Node, value: unknown): void {
  if (typeof value === "string" && node.form === "string") addText(into, value);
  else addOther(into, node, value);
}

/** This is a function of its own so that `addValue` stays small enough for V8 to inline. */
function addOther(into: Growing, node: Node, value: unknown): void {
  const { form, element } = node;
  const stored = form === "stored" ? value : storedOf(node, value);
  if (stored === undefined) throw misfit(node, value);
  const { width } = node.leaves[0];
  if (typeof stored === "string" && width === 0) {
    addText(into, stored);
  } else if (typeof stored === "object" || typeof stored === "string") {
    addBytes(into, typeof stored === "string" ? Buffer.from(stored) : (stored as Uint8Array), width);
  } else {
    const at = into.add(width);
    const view = into.view as DataView;
    if (typeof stored === "bigint") view.setBigInt64(at, stored, true);
    else if (element.type === "DOUBLE") view.setFloat64(at, stored as number, true);
    else if (element.type === "FLOAT") view.setFloat32(at, stored as number, true);
    else if (width === 1) view.setUint8(at, Number(stored));
    else {
      view.setInt32(at, stored as number, true);
      if (width === 8) view.setInt32(at + 4, Math.floor((stored as number) / 2 ** 32), true);
    }
  }
}

/** What stands for a value in the file, or `undefined` if nothing would give it back. */
function storedOf({ form, element }: Node, value: unknown): unknown {
  switch (form) {
    case "string":
    case "boolean":
      return typeof value === form ? value : undefined;
    case "double":
      return doubleOf(value);
    case "float":
      return Object.is(Math.fround(doubleOf(value) ?? 0), value) ? value : undefined;
    case "int32":
      return typeof value === "number" && (value | 0) === value ? value : undefined;
    case "int64":
      return Number.isSafeInteger(value) ? value : typeof value === "bigint" ? in64Bits(value) : undefined;
    case "timestamp":
      return types.isDate(value) ? timeOf(value, element) : undefined;
    case "day":
      return types.isDate(value) && value.getTime() % DAY_MS === 0 ? value.getTime() / DAY_MS : undefined;
    case "decimal":
      return decimalOf(value, element);
    case "bytes":
      return types.isUint8Array(value) ? value : undefined;
    default:
      return jsonOf(withoutElements(value));
  }
}

function doubleOf(value: unknown): number | undefined {
  if (typeof value !== "number") {
    const isExact =
      typeof value === "bigint" && Number.isFinite(Number(value)) && BigInt(Number(value)) === value;
    return isExact ? Number(value) : undefined;
  }
  // `jsonOf` refuses a job's NaN in the same words as for the other outputs.
  if (Number.isNaN(value) && !Conversion.current) jsonOf(value);
  return value;
}

function in64Bits(value: bigint): bigint | undefined {
  return value >= -(2n ** 63n) && value < 2n ** 63n ? value : undefined;
}

function timeOf(date: Date, { logical_type }: SchemaElement): number | bigint | undefined {
  const { nanoseconds = 0 } = date as Partial<Timestamp>;
  const perMs = Object(logical_type).unit === "NANOS" ? 1e6 : 1e3;
  const [ms, rest] = [date.getTime(), nanoseconds / (1e6 / perMs)];
  if (Number.isNaN(ms)) return undefined;
  if (!Number.isInteger(rest))
    throw new Unwritable(
      `${date.toISOString()} in a column of microseconds`,
      "Round it, or write it as a string.",
    );
  const count = ms * perMs + rest;
  return Math.abs(count) < 2 ** 52 ? count : in64Bits(BigInt(ms) * BigInt(perMs) + BigInt(rest));
}

/** A big-endian integer in two's complement. */
function decimalOf(
  value: unknown,
  { precision = 0, scale = 0, type_length = 0 }: SchemaElement,
): Buffer | undefined {
  const [, whole, fraction = "", exponent = 0] =
    /^(-?\d+)(?:\.(\d+))?(?:e([-+]\d+))?$/.exec(String(value)) ?? [];
  const zeros = scale - fraction.length + Number(exponent);
  if (whole === undefined || zeros < 0) return undefined;
  const unscaled = BigInt(whole + fraction) * 10n ** BigInt(zeros);
  if (String(unscaled).replace("-", "").length > precision) return undefined;
  return Buffer.from(
    BigInt.asUintN(8 * type_length, unscaled)
      .toString(16)
      .padStart(2 * type_length, "0"),
    "hex",
  );
}

function addBytes(into: Growing, bytes: Uint8Array, width: number): void {
  const lead = width === 0 ? 4 : 0;
  const at = into.add(lead + bytes.length);
  if (lead > 0) into.bytes.writeUInt32LE(bytes.length, at);
  into.bytes.set(bytes, at + lead);
}

function addText(into: Growing, text: string): void {
  const { length } = text;
  const start = into.add(4 + (length > LONG_TEXT ? Buffer.byteLength(text) : 3 * length)) + 4;
  const { bytes } = into;
  let size = 0;
  for (const end = length <= SHORT_TEXT ? length : 0; size < end; size++) {
    const unit = text.charCodeAt(size);
    if (unit >= 0x80) break;
    bytes[start + size] = unit;
  }
  if (size < length) size = bytes.write(text, start);
  if (size !== length) checkWellFormed(text);
  (into.view as DataView).setUint32(start - 4, size, true);
  into.length = start + size;
}
