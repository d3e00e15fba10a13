/** Gives what was found for a field its type, or says why it does not fit. It is the reference for the kernels. */
import { type FieldIssue, InputError, type InputErrorDetails, quoted } from "../base/errors.ts";
import { describeThrown } from "../base/thrown.ts";
import type { Sink } from "../read/syntax.ts";
import { type Field, takesNumbers } from "./options.ts";
import { explain, TEXT_READERS } from "./types.ts";

/** What is found for a list of which a record has no item. */
export const NO_MATCHES: readonly never[] = [];
/** The value of a field with `mayLack`, in a record that lacks it. */
export const ABSENT: unique symbol = Symbol("absent");

/** Thrown for a field that makes its record a bad one. It is no Error, since a stack trace would cost more than the record. */
export class Misfit {
  /** This field's issue, and then those of the record's later fields. */
  readonly issues: FieldIssue[];
  readonly cause: unknown;

  constructor({ name, from }: Field, found: unknown, what: string, cause?: unknown) {
    const source = from === name ? "" : ` (from ${JSON.stringify(from)})`;
    const text = found === undefined || typeof found === "object" ? null : String(found);
    // The name of a field that stands for an alias goes on after a NUL.
    const [field] = name.split("\0");
    this.issues = [{ field, text, reason: `The field ${quoted(field, 80)}${source} ${what}.` }];
    this.cause = cause;
  }

  toError(place: InputErrorDetails, more = ""): InputError {
    const { issues, cause } = this;
    return new InputError("FIELD_TYPE", issues[0].reason + more, { ...place, issues, cause });
  }
}

/** Reports a record as bad if building it threw a `Misfit`, and rethrows anything else. */
export function refuseMisfit(
  thrown: unknown,
  offset: number,
  bytes: Buffer,
  sink: Pick<Sink<number, never>, "bad">,
): void {
  if (!(thrown instanceof Misfit)) throw thrown;
  sink.bad(thrown.toError({ offset, bytes }));
}

/** Gives what stands where a field leads, or `undefined`. */
type Find = (field: Field, index: number) => unknown;

/** Builds the value of a record. */
export function recordOf(fields: Field[], find: Find): object {
  const record: Record<string, unknown> = {};
  let index = 0;
  try {
    for (; index < fields.length; index++)
      setMember(record, fields[index].name, convert(fields[index], find(fields[index], index)));
  } catch (thrown) {
    throw withLaterIssues(thrown, fields, index, find);
  }
  return record;
}

/** If the field of this index has thrown a `Misfit`, adds to it those of the fields that follow. */
export function withLaterIssues(thrown: unknown, fields: Field[], index: number, find: Find): unknown {
  for (let later = index + 1; thrown instanceof Misfit && later < fields.length; later++) {
    try {
      convert(fields[later], find(fields[later], later));
    } catch (other) {
      if (!(other instanceof Misfit)) return other;
      thrown.issues.push(...other.issues);
    }
  }
  return thrown;
}

/** Makes any name an own property. */
export function setMember(object: Record<string, unknown>, name: string, value: unknown): void {
  if (name !== "__proto__") object[name] = value;
  else Object.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true });
}

/** `found` is text, anything that JSON or XML holds, or a value that a kernel has converted already. */
export function convert(field: Field, found: unknown): unknown {
  const isAbsent = found === undefined || found === NO_MATCHES;
  if (isAbsent && field.mayLack) return ABSENT;
  if (field.presence) field.presence[isAbsent ? "isLacking" : "isFound"] = true;
  if (!field.isList) return convertOne(field, found, field.isOptional);
  if (Array.isArray(found)) return found.map((item) => convertOne(field, item, field.hasOptionalItems));
  if (!isNothing(found))
    throw new Misfit(field, found, `has ${describe(found)}, which is not an array. Take [] off its type`);
  if (field.isOptional) return null;
  throw hasNothing(field, found, `${field.type}[]?`);
}

function convertOne(field: Field, found: unknown, isOptional: boolean): unknown {
  const { type, parse } = field;
  const isLacking =
    type === "any"
      ? found === undefined
      : type === "string"
        ? found === undefined || found === null
        : isNothing(found) || field.nullTexts?.includes(found as string);
  if (isOptional && (isLacking || found === null)) return null;
  if (isLacking) throw hasNothing(field, found, `${type}?${field.isList ? "[]" : ""}`);
  if (type === "any") return parse ? parsed(field, found) : found;
  if (typeof found === "number" && type === "integer" && !Number.isSafeInteger(found))
    throw new Misfit(
      field,
      found,
      `has ${found}, which is not an integer that a number keeps. Give it the type number`,
    );
  if (typeof found === "number" || found instanceof Date) return found;
  if (Buffer.isBuffer(found))
    throw new Misfit(field, found, "has bytes that are not UTF-8. Give it the type any");
  if (typeof found === "object") {
    const remedy =
      Array.isArray(found) && !field.isList
        ? "Add [] to its type"
        : `Give it the type any${field.isList ? "[]" : ", or the path to a value inside"}`;
    throw new Misfit(field, found, `has ${describe(found)}, which is not a ${type}. ${remedy}`);
  }
  const text = type === "string" ? String(found) : String(found).trim();
  if (parse) return parsed(field, text);
  if (type === "string") return text;
  const value = TEXT_READERS[type](text, field);
  if (value !== undefined) return value;
  // Spaces around a word for null are ignored too, but only where it is no value of the type.
  if (!/\d/.test(text) && field.nullTexts?.includes(text)) return convertOne(field, null, isOptional);
  if (isOptional && takesNumbers(field) && /^nan$/i.test(text)) return null;
  throw new Misfit(field, found, `has ${quoted(text)}, ${explain(field, text)}`);
}

function parsed(field: Field, found: unknown): unknown {
  let value: unknown;
  try {
    value = field.parse?.(found as never);
  } catch (thrown) {
    throw new Misfit(
      field,
      found,
      `has ${describe(found)}, for which its parse threw ${describeThrown(thrown)}. Fix the record, or the function`,
      thrown,
    );
  }
  if (!Number.isNaN(value instanceof Date ? value.getTime() : value)) return value;
  throw new Misfit(
    field,
    found,
    `has ${describe(found)}, for which its parse gave ${value}. Fix the record, or return null for no value`,
  );
}

function isNothing(found: unknown): boolean {
  return found === undefined || found === null || (typeof found === "string" && found.trim() === "");
}

function hasNothing(field: Field, found: unknown, optionalType: string): Misfit {
  const hint = field.ifMissing ? ` ${field.ifMissing}.` : "";
  const what =
    found === undefined
      ? `is missing from this record.${hint} Check its name, or add`
      : "is empty or null. Add";
  return new Misfit(field, found, `${what} ? to its type, as in "${optionalType}", to get null`);
}

function describe(found: unknown): string {
  if (typeof found === "object" && found !== null) return Array.isArray(found) ? "an array" : "an object";
  return quoted(String(found));
}
