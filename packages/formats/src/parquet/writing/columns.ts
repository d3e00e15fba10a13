/** Works out the columns of a Parquet output from its first value. */
import { types } from "node:util";
import type { Column } from "@inputformat/core";
import { rowOf } from "../../csv/table-row.ts";
import type { ColumnType } from "../../shared/column-type.ts";
import { refusal, Unwritable } from "../../shared/stringify.ts";

export const GIVE_FIELDS =
  "Give the types in the fields option of ParquetOutputFormat, or for read in --fields.";

const TYPES: Record<string, ColumnType | undefined> = {
  string: "string?",
  number: "number?",
  bigint: "bigint?",
  boolean: "boolean?",
};

/** Any value as the members of a row. The items of an array are named by their places. */
export function membersOf(value: unknown): [name: string, item: unknown][] {
  const row = rowOf(value);
  if ("plain" in row) return [["value", row.plain]];
  return row.items
    .map((item, at): [string, unknown] => ["names" in row ? row.names[at] : `column${at}`, item])
    .filter(([, item]) => typeof item !== "function");
}

export function columnsOf(first: unknown, known: readonly Column[] | undefined): Column[] {
  let at: string | undefined;
  try {
    const members = new Map(membersOf(first));
    const columns: readonly Column[] = known ?? [...members.keys()].map((name) => ({ name }));
    if (columns.length === 0) throw new Unwritable("a row without columns");
    return columns.map(({ name, type, fallback }) => {
      at = name;
      return { name, type: type ?? fallback ?? typeOf(members.get(name)) };
    });
  } catch (thrown) {
    if (thrown instanceof Unwritable && at !== undefined) thrown.keys.push(at);
    throw refusal("Parquet", first, thrown);
  }
}

/** A later value may be null, so every type allows that. */
function typeOf(value: unknown): ColumnType {
  if (value === null || value === undefined)
    throw new Unwritable(
      "a column of no known type, as the null or empty list in its first row has",
      GIVE_FIELDS,
    );
  if (types.isDate(value)) return "date?";
  if (types.isUint8Array(value)) return { kind: "bytes", isOptional: true };
  if (!Array.isArray(value)) return TYPES[typeof value] ?? "any";
  const items = value.filter((item) => item !== null && item !== undefined);
  const isMixed = items.some((item) => typeof item !== typeof items[0] || Array.isArray(item));
  return { kind: "list", item: isMixed ? "any" : typeOf(items[0]), isOptional: true };
}
