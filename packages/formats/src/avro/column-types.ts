/** The types of an Avro record's fields, for an output that keeps them. */
import { distinctNames } from "../fields/outline.ts";
import type { ColumnType, Kind } from "../shared/column-type.ts";
import { type Definition, fullName, namespaceOf, type Schema } from "./schema.ts";

const JSON_KIND: Kind = { kind: "json" };
const KINDS = new Map<unknown, Kind>([
  ["boolean", { kind: "boolean" }],
  ["int", { kind: "int32" }],
  ["long", { kind: "int64" }],
  ["float", { kind: "float" }],
  ["double", { kind: "double" }],
  ["bytes", { kind: "bytes" }],
  ["fixed", { kind: "bytes" }],
  ["string", { kind: "string" }],
  ["enum", { kind: "string" }],
]);
/** Named types may use each other over and over, so one that would take a schema past this many types becomes JSON. */
const MOST_TYPES = 1000;

/** The type of each field by its name, in order. There are none unless the schema is that of a record. */
export function columnTypesOf(top: Schema): Map<string, ColumnType> {
  const named = new Map<string, { kind: Kind; size: number }>();
  let size = 0;
  function typeOf(schema: Schema, namespace: string): ColumnType {
    const branches = [schema].flat().filter((branch) => branch !== "null");
    const kinds = branches.map((branch) => kindOf(branch, namespace));
    const kind = kinds.length === 1 ? kinds[0] : JSON_KIND;
    size++;
    return { ...kind, isOptional: kind === JSON_KIND || branches.length < [schema].flat().length };
  }
  function kindOf(schema: Schema, outer: string): Kind {
    if (Array.isArray(schema)) return JSON_KIND;
    if (typeof schema === "string") {
      // A record that holds itself is not known yet, and so is JSON there.
      const known = named.get(fullName(schema, outer)) ?? named.get(schema);
      if (!known || (known.size > 0 && size + known.size > MOST_TYPES)) return KINDS.get(schema) ?? JSON_KIND;
      size += known.size;
      return known.kind;
    }
    const { type, fields, items, values } = schema;
    if (type === "array") return { kind: "list", item: typeOf(items as Schema, outer) };
    if (type === "map") return { kind: "map", item: typeOf(values as Schema, outer) };
    const [name, before] = [fullName(String(schema.name), schema.namespace ?? outer), size];
    const names = distinctNames(fields?.map((field) => field.name) ?? []);
    const members = fields?.map((field, at) => ({
      name: names[at],
      type: typeOf(field.type, namespaceOf(name)),
    }));
    const kind: Kind = members?.length
      ? { kind: "struct", members }
      : (logicalKindOf(schema) ?? kindOf(type, outer));
    named.set(name, { kind, size: size - before });
    return kind;
  }
  const kind = kindOf(top, "");
  return new Map(kind.kind === "struct" ? kind.members.map(({ name, type }) => [name, type]) : []);
}

/** A time of day and a UUID are read as text. */
function logicalKindOf({
  type,
  logicalType = "",
  precision = 38,
  scale = 0,
  size,
}: Definition): Kind | undefined {
  const [, isLocal, unit] = /^(local-)?timestamp-(millis|micros|nanos)$/.exec(logicalType) ?? [];
  if (unit && type === "long")
    return { kind: "timestamp", unit: unit === "nanos" ? "NANOS" : "MICROS", isUtc: !isLocal };
  if (logicalType === "date" && type === "int") return { kind: "day" };
  if (logicalType === "decimal" && (type === "bytes" || type === "fixed"))
    return { kind: "decimal", precision, scale };
  const isTime = /^time-(millis|micros|nanos)$/.test(logicalType) && (type === "int" || type === "long");
  return isTime || (logicalType === "uuid" && size === 16) ? { kind: "string" } : undefined;
}
