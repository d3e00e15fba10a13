/** The types that an input gives its columns, and that a typed output takes. They are JSON. */
import { FIELD_TYPE, type FieldType, type ScalarType } from "@inputformat/core";

export type ScalarKind =
  "string" | "double" | "float" | "int32" | "int64" | "boolean" | "day" | "bytes" | "json";

export type Kind =
  | { kind: ScalarKind }
  | { kind: "timestamp"; unit: "MICROS" | "NANOS"; isUtc: boolean }
  | { kind: "decimal"; precision: number; scale: number }
  | { kind: "list" | "map"; item: ColumnType }
  | { kind: "struct"; members: { name: string; type: ColumnType }[] }
  /** A Parquet column whose values come as they are stored. It has the elements of its schema, from the top down. */
  | { kind: "stored"; elements: object[] };

export type FullType = Kind & { isOptional: boolean };
export type ColumnType = FieldType | FullType;

const DATE: Kind = { kind: "timestamp", unit: "MICROS", isUtc: true };
const KINDS: Record<ScalarType, Kind> = {
  string: { kind: "string" },
  number: { kind: "double" },
  amount: { kind: "double" },
  percent: { kind: "double" },
  integer: { kind: "int64" },
  bigint: { kind: "int64" },
  boolean: { kind: "boolean" },
  any: { kind: "json" },
  date: DATE,
  "unix-seconds": DATE,
  "unix-ms": DATE,
  "excel-date": DATE,
};

export function inFull(type: ColumnType): FullType {
  if (typeof type !== "string") return type;
  const [, scalar, mark, list, listMark] = FIELD_TYPE.exec(type) as string[];
  const item = { ...KINDS[scalar as ScalarType], isOptional: Boolean(mark) || scalar === "any" };
  return list ? { kind: "list", item, isOptional: Boolean(listMark) } : item;
}
