/** The Parquet schema of some columns, and the tree by which their values are taken apart. */
import type { Column } from "@inputformat/core";
import type { SchemaElement } from "hyparquet/src/index.js";
import { type ColumnType, type FullType, inFull, type ScalarKind } from "../../shared/column-type.ts";
import { kindOf } from "../values.ts";

/** A column that holds values, as opposed to a group. */
export interface Leaf {
  index: number;
  element: SchemaElement;
  path: string[];
  maxDefinition: number;
  maxRepetition: number;
  /** The bytes of each value, or 0 if each comes after its length. A boolean has one until it is packed. */
  width: number;
}

/** An element of the schema, with what its value is. */
export interface Node {
  name: string;
  /** A `wrapper` passes its value to its one child. A `stored` group has its members by number, and an `entry` as a pair. */
  form: FullType["kind"] | "wrapper" | "entry";
  element: SchemaElement;
  isOptional: boolean;
  isRepeated: boolean;
  /** The levels of a value that is there. */
  definition: number;
  repetition: number;
  children: Node[];
  /** Its own leaf, or all those below it. */
  leaves: Leaf[];
}

export interface Table {
  elements: SchemaElement[];
  columns: Node[];
  /** The index of each column by its name. */
  indexes: Map<string, number>;
  leaves: Leaf[];
}

/** A node before it has a place in a table. */
interface Draft extends Pick<Node, "form" | "element"> {
  children?: Draft[];
}

const SCALARS: Record<ScalarKind, Omit<SchemaElement, "name">> = {
  string: { type: "BYTE_ARRAY", converted_type: "UTF8", logical_type: { type: "STRING" } },
  json: { type: "BYTE_ARRAY", converted_type: "JSON", logical_type: { type: "JSON" } },
  bytes: { type: "BYTE_ARRAY" },
  double: { type: "DOUBLE" },
  float: { type: "FLOAT" },
  int32: { type: "INT32" },
  int64: { type: "INT64" },
  boolean: { type: "BOOLEAN" },
  day: { type: "INT32", converted_type: "DATE", logical_type: { type: "DATE" } },
};
const WIDTHS: Record<string, number | undefined> = {
  BOOLEAN: 1,
  INT32: 4,
  FLOAT: 4,
  INT64: 8,
  DOUBLE: 8,
  INT96: 12,
  BYTE_ARRAY: 0,
};
/** A file must have a column, even if it has no rows to name one. */
const NO_COLUMNS: Column[] = [{ name: "value" }];

const tables = new WeakMap<readonly Column[], Table>();

export function tableOf(given: readonly Column[]): Table {
  const known = tables.get(given);
  if (known) return known;
  const columns = given.length > 0 ? given : NO_COLUMNS;
  const elements: SchemaElement[] = [{ name: "schema", num_children: columns.length }];
  const leaves: Leaf[] = [];
  function place(
    { form, element, children = [] }: Draft,
    above: string[],
    [outerDefinition, outerRepetition]: number[],
  ): Node {
    const { name, repetition_type, type = "", type_length = 0 } = element;
    const [isOptional, isRepeated] = [repetition_type === "OPTIONAL", repetition_type === "REPEATED"];
    const definition = outerDefinition + Number(isOptional || isRepeated);
    const repetition = outerRepetition + Number(isRepeated);
    const [path, first] = [[...above, name], leaves.length];
    elements.push({ ...element, num_children: children.length || undefined });
    if (children.length === 0)
      leaves.push({
        index: first,
        element,
        path,
        maxDefinition: definition,
        maxRepetition: repetition,
        width: WIDTHS[type] ?? type_length,
      });
    const placed = children.map((child) => place(child, path, [definition, repetition]));
    return {
      name,
      form,
      element,
      isOptional,
      isRepeated,
      definition,
      repetition,
      children: placed,
      leaves: leaves.slice(first),
    };
  }
  const nodes = columns.map(({ name, type, fallback }) =>
    place(draftOf(name, (type ?? fallback ?? "string?") as ColumnType), [], [0, 0]),
  );
  const table = {
    elements,
    columns: nodes,
    indexes: new Map(nodes.map(({ name }, at) => [name, at])),
    leaves,
  };
  tables.set(given, table);
  return table;
}

function draftOf(name: string, given: ColumnType): Draft {
  const type = inFull(given);
  const draft = (more: Omit<SchemaElement, "name">, children?: Draft[]): Draft => ({
    form: type.kind,
    element: { name, repetition_type: type.isOptional ? "OPTIONAL" : "REQUIRED", ...more },
    children,
  });
  const repeated = (form: Draft["form"], inner: string, ...children: Draft[]): Draft[] => [
    { form, element: { name: inner, repetition_type: "REPEATED" }, children },
  ];
  switch (type.kind) {
    case "stored": {
      const [top, ...below] = type.elements as SchemaElement[];
      return storedDraft({ ...top, name }, below);
    }
    case "struct":
      return draft(
        {},
        type.members.map((member) => draftOf(member.name, member.type)),
      );
    case "list":
      return draft(
        { converted_type: "LIST", logical_type: { type: "LIST" } },
        repeated("wrapper", "list", draftOf("element", type.item)),
      );
    case "map":
      return draft(
        { converted_type: "MAP", logical_type: { type: "MAP" } },
        repeated("entry", "key_value", draftOf("key", "string"), draftOf("value", type.item)),
      );
    case "timestamp":
      return draft({
        type: "INT64",
        converted_type: type.isUtc && type.unit === "MICROS" ? "TIMESTAMP_MICROS" : undefined,
        logical_type: { type: "TIMESTAMP", isAdjustedToUTC: type.isUtc, unit: type.unit },
      });
    case "decimal": {
      const { precision, scale } = type;
      const length = Math.ceil((precision * Math.log2(10) + 1) / 8);
      return draft({
        type: "FIXED_LEN_BYTE_ARRAY",
        type_length: length,
        converted_type: "DECIMAL",
        precision,
        scale,
      });
    }
    default:
      return draft(SCALARS[type.kind]);
  }
}

/** Takes the element's children from the start of `rest`. */
function storedDraft(element: SchemaElement, rest: SchemaElement[]): Draft {
  const children = Array.from({ length: element.num_children ?? 0 }, () =>
    storedDraft(rest.shift() as SchemaElement, rest),
  );
  return { form: "stored", element: withOlderType(element), children };
}

/** hyparquet-writer goes by the older names of types, and gives the width of a newer integer the wrong type in Thrift. */
function withOlderType(element: SchemaElement): SchemaElement {
  const { logical_type: logical } = element;
  if (logical?.type === "DECIMAL")
    return { ...element, converted_type: "DECIMAL", precision: logical.precision, scale: logical.scale };
  if (logical?.type !== "INTEGER") return element;
  const older = `${logical.isSigned ? "" : "U"}INT_${logical.bitWidth}` as "INT_8";
  return { ...element, converted_type: older, logical_type: undefined };
}

/** Other values are checked one by one, but a stored one has a meaning only under its own type. */
export function accepts(wanted: ColumnType, found: ColumnType): boolean {
  return meaningOf(inFull(wanted)) === meaningOf(inFull(found));
}

/** Writers differ in which names of a type they give, and in whether they allow nulls. */
function meaningOf(type: FullType): string {
  if (type.kind !== "stored") return "";
  const meanings = (type.elements as SchemaElement[]).map(withOlderType).map((element, at) => {
    const [kind, olderUnit] = kindOf(element)
      .replace("UTF8", "STRING")
      .replace(/^INT_(32|64)$/, "")
      .split("_");
    const { unit = olderUnit, isAdjustedToUTC = true } = Object(element.logical_type);
    const { name, type: physical, type_length, num_children, repetition_type, scale, precision } = element;
    const inner = at > 0 && name.replace(/^item$/, "element");
    const length = physical === "FIXED_LEN_BYTE_ARRAY" && type_length;
    const digits = kind === "DECIMAL" && [precision, scale];
    return [
      inner,
      physical,
      length,
      num_children || 0,
      repetition_type === "REPEATED",
      kind,
      unit,
      isAdjustedToUTC,
      digits,
    ];
  });
  return JSON.stringify(meanings);
}
