/** Sees any value as a row of a table, and any member of it as the text of a cell. */
import { types } from "node:util";
import { Conversion } from "../shared/conversion.ts";
import { checkWellFormed, jsonOf, membersOf, standInFor } from "../shared/stringify.ts";
import { isElement, toObject } from "../xml/element.ts";

/** Cells by position, cells by name, or a value that is one cell. */
type TableRow = { items: unknown[] } | { names: string[]; items: unknown[] } | { plain: unknown };

export function rowOf(value: unknown): TableRow {
  if (typeof value !== "object" || value === null) return { plain: value };
  if (Array.isArray(value)) return { items: value };
  if (isElement(value)) return rowOf(toObject(value));
  const { toJSON } = value as { toJSON?: unknown };
  if (Object.getPrototypeOf(value) === Object.prototype && typeof toJSON !== "function")
    return { names: Object.keys(value), items: Object.values(value) };
  if (types.isDate(value) || types.isUint8Array(value)) return { plain: value };
  const standIn = typeof toJSON === "function" ? toJSON.call(value) : standInFor(value);
  if (standIn !== undefined && standIn !== value) return rowOf(standIn);
  if (types.isSet(value) || types.isTypedArray(value)) return { items: [...value] };
  const members = [...membersOf(value)];
  return { names: members.map(([name]) => textOf(name) ?? "null"), items: members.map(([, item]) => item) };
}

/** A string is itself, and any other value its JSON, without the quotes if that is a string. Gives `null` for an empty cell. */
export function textOf(value: unknown): string | null {
  if (typeof value === "string") {
    checkWellFormed(value);
    return value;
  }
  if (value === null || value === undefined) return null;
  if (typeof value === "number" && !Number.isFinite(value) && Conversion.current) return String(value);
  const json = jsonOf(withoutElements(value));
  return json[0] === '"' || json === "null" ? textOf(JSON.parse(json)) : json;
}

/** A field of an XML record may be an element, or a list of them. */
export function withoutElements(value: unknown): unknown {
  const convert = (item: unknown): unknown =>
    typeof item === "object" && isElement(item) ? toObject(item) : item;
  return Array.isArray(value) ? value.map(convert) : convert(value);
}
