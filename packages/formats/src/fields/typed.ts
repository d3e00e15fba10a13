/** The values of formats whose files have a schema. */
import type { FieldsValue } from "@inputformat/core";
import type { Leaf } from "../shared/describer.ts";

/** A value of a file that has a schema. */
export type TypedValue =
  null | boolean | number | bigint | string | Date | Buffer | TypedValue[] | { [key: string]: TypedValue };

/** The value of a record, with these fields or without any. */
export type TypedRecord<F> = string extends keyof F ? Record<string, TypedValue> : FieldsValue<F, TypedValue>;

/** The columns of a record, for `describe`. */
export function typedLeaves(record: unknown): Leaf[] {
  const leaves = Array.isArray(record) ? [] : objectLeaves(record);
  for (const leaf of leaves) leaf.isTyped = true;
  return leaves;
}

/** The same for a format that may keep numbers as text, such as a workbook or a plug-in. Only objects and arrays have columns. */
export function objectLeaves(record: unknown, header?: string[]): Leaf[] {
  if (Array.isArray(record)) return record.map((value, from) => leafOf(from, value));
  if (Object.getPrototypeOf(record ?? 0) !== Object.prototype) return [];
  const entries = Object.entries(record as object);
  // A column that the header lacks cannot be a field.
  return entries
    .filter(([name]) => !header || entries.length <= header.length || header.includes(name))
    .map(([name, value]) => leafOf(name, value));
}

function leafOf(from: string | number, value: unknown): Leaf {
  return {
    from,
    values: [value instanceof Date ? value.toISOString() : Number.isNaN(value) ? null : (value ?? null)],
  };
}
