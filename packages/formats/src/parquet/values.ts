/** Gives the stored values of a Parquet column the meaning that its schema says they have. */
import { UTF8 } from "@inputformat/core";
import { parseFloat16 } from "hyparquet/src/convert.js";
import type { SchemaElement } from "hyparquet/src/index.js";
import type { OldCalendar } from "../shared/calendar.ts";
import {
  dayOf,
  decimalOf,
  integerOf,
  MAX_SCALE,
  signedOf,
  timeOf,
  timeOfDay,
  UNITS_PER_MS,
  uuidOf,
} from "../shared/exact.ts";
import { parseExactly } from "../shared/parse-json.ts";

export type Convert = (stored: never) => unknown;

/** What the meaning of a value depends on, besides its type. */
export interface ValueRules {
  /** Whether a field wants the text of decimals and days. */
  keepsText: boolean;
  /** Whether values are wanted as they are stored, to be written to Parquet again. Only an old calendar is undone. */
  isStored?: boolean;
  calendar?: OldCalendar;
  int96Calendar?: OldCalendar;
}

/** The Julian day of 1970-01-01, and the microseconds of a day. */
const EPOCH_DAY = 2_440_588;
const DAY_US = 86_400_000_000n;

/** The logical type of a column, under its newer name if it has that. */
export function kindOf({ logical_type: logical, converted_type: older }: SchemaElement): string {
  return logical?.type ?? older ?? "";
}

/** Gives `undefined` where the stored value is the value. */
export function converterOf(element: SchemaElement, rules: ValueRules): Convert | undefined {
  const { type, logical_type: logical } = element;
  const kind = kindOf(element);
  if (rules.isStored) return storedConverterOf(element, rules);
  const isUnsigned = logical?.type === "INTEGER" ? !logical.isSigned : kind.startsWith("UINT_");
  if (kind === "DECIMAL") {
    const digits = scaleOf(element);
    if (!(digits >= 0 && digits <= MAX_SCALE)) throw new Error("a decimal has no scale");
    return (stored: Buffer | number | bigint) =>
      decimalOf(typeof stored === "object" ? signedOf(stored) : BigInt(stored), digits, rules.keepsText);
  }
  if (type === "INT96") return (bytes: Buffer) => int96Of(bytes, rules.int96Calendar);
  if (kind === "DATE") return (days: number) => dayOf(rules.calendar?.day(days) ?? days, rules.keepsText);
  if (kind.startsWith("TIME")) return timeConverterOf(element, rules);
  if (type === "BOOLEAN") return Boolean;
  if (type === "INT64")
    return isUnsigned ? (stored: bigint) => integerOf(BigInt.asUintN(64, stored)) : integerOf;
  if (type === "INT32") return isUnsigned ? (stored: number) => stored >>> 0 : undefined;
  if (type !== "BYTE_ARRAY" && type !== "FIXED_LEN_BYTE_ARRAY") return undefined;
  if (["STRING", "UTF8", "ENUM"].includes(kind)) return textOf;
  if (kind === "JSON") return (bytes: Buffer) => parseExactly(textOf(bytes));
  if (kind === "UUID") return uuidOf;
  if (kind === "FLOAT16") return parseFloat16;
  return kind === "INTERVAL" ? intervalOf : (bytes: Buffer) => Buffer.from(bytes);
}

/** Text and safe integers still become strings and numbers, since that loses nothing and is quickest. */
function storedConverterOf(
  element: SchemaElement,
  { calendar, int96Calendar }: ValueRules,
): Convert | undefined {
  const { type } = element;
  const kind = kindOf(element);
  if (calendar && kind === "DATE") return calendar.day;
  if (calendar && kind.startsWith("TIMESTAMP") && Object(element.logical_type).isAdjustedToUTC !== false)
    return (count: bigint) => calendar.time(count, unitsPerMsOf(element));
  if (int96Calendar && type === "INT96")
    return (stored: Buffer) => {
      const [bytes, before] = [Buffer.from(stored), nanosecondsOf(stored)];
      const days = (int96Calendar.time(before, 1e6) - before) / (1000n * DAY_US);
      bytes.writeInt32LE(bytes.readInt32LE(8) + Number(days), 8);
      return bytes;
    };
  if (type === "INT64") return integerOf;
  if (!/BYTE_ARRAY|INT96/.test(type ?? "")) return undefined;
  return ["STRING", "UTF8"].includes(kind) ? textOf : (bytes: Buffer) => Buffer.from(bytes);
}

/** How a column's usual values can be made without its converter, and so without a BigInt or a Buffer. */
export type Shortcut =
  | { kind: "text" }
  | { kind: "time"; perMs: number }
  /** A stored number whose size is below `bound` is divided by `divisor`. */
  | { kind: "number"; divisor: number; bound: number };

export function shortcutOf(element: SchemaElement, rules: ValueRules): Shortcut | undefined {
  const { type = "" } = element;
  const [kind, convert] = [kindOf(element), converterOf(element, rules)];
  if (convert === textOf) return { kind: "text" };
  if (!/^(INT32|INT64|FLOAT|DOUBLE)$/.test(type)) return undefined;
  if (!convert || convert === integerOf)
    return { kind: "number", divisor: 1, bound: convert ? 2 ** 53 : Infinity };
  if (kind.startsWith("TIMESTAMP") && type === "INT64" && !rules.calendar)
    return { kind: "time", perMs: unitsPerMsOf(element) };
  const scale = scaleOf(element);
  const isDecimal = kind === "DECIMAL" && type.startsWith("INT") && !rules.keepsText && scale <= 22;
  return isDecimal ? { kind: "number", divisor: 10 ** scale, bound: 1e15 } : undefined;
}

export function textOf(bytes: Buffer): string {
  const text = UTF8.decode(bytes);
  if (text === undefined) throw new Error("a string is not UTF-8");
  return text;
}

function scaleOf({ logical_type: logical, scale = 0 }: SchemaElement): number {
  return logical?.type === "DECIMAL" ? logical.scale : scale;
}

function unitsPerMsOf(element: SchemaElement): number {
  // The older types have the unit in their name, as in TIME_MILLIS.
  const { unit = kindOf(element).split("_")[1] } = Object(element.logical_type);
  return UNITS_PER_MS[unit.toLowerCase()];
}

function timeConverterOf(element: SchemaElement, { calendar }: ValueRules): Convert {
  const [kind] = kindOf(element).split("_");
  const { isAdjustedToUTC = true } = Object(element.logical_type);
  const perMs = unitsPerMsOf(element);
  if (kind === "TIME") return (count: number | bigint) => timeOfDay(count, perMs);
  // Spark's times without a zone came after its old calendar.
  if (calendar && isAdjustedToUTC) return (count: bigint) => timeOf(calendar.time(count, perMs), perMs);
  return (count: bigint) => timeOf(count, perMs);
}

function int96Of(bytes: Buffer, calendar: OldCalendar | undefined): Date | number {
  const nanoseconds = nanosecondsOf(bytes);
  return timeOf(calendar?.time(nanoseconds, 1e6) ?? nanoseconds, 1e6);
}

/** An INT96 has the nanoseconds of a day, and then its Julian day. */
function nanosecondsOf(bytes: Buffer): bigint {
  // Spark makes the day from microseconds in 64 bits, which overflow for the last years that it has. Wrapping undoes that.
  const day = BigInt.asIntN(64, BigInt(bytes.readInt32LE(8) - EPOCH_DAY) * DAY_US);
  return 1000n * day + bytes.readBigInt64LE();
}

function intervalOf(bytes: Buffer): object {
  const [months, days, milliseconds] = [0, 4, 8].map((at) => bytes.readUInt32LE(at));
  return { months, days, milliseconds };
}
