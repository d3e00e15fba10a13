/** The columns to read of a Parquet schema. */

import { type Field, wantsText } from "@inputformat/core";
import { parquetSchema, type SchemaElement, type SchemaTree } from "hyparquet/src/index.js";
import { distinctNames } from "../fields/outline.ts";
import { INSTANCE_BYTES, MEMBER_BYTES, OBJECT_BYTES } from "../shared/room.ts";
import { isRepeated, layoutOf, type Paths, type Shape, shapeOf, wantedChildren } from "./shape.ts";
import { type Convert, converterOf, kindOf, type Shortcut, shortcutOf, type ValueRules } from "./values.ts";

/** About how many times its stored size a parsed value of JSON or of a variant takes. */
const PARSED_GROWTH = 16;

/** A column that holds values, as opposed to a group. */
export interface Leaf {
  /** Which of a row group's chunks it is. */
  index: number;
  name: string;
  /** Its path in numbers, by which hyparquet's assembler knows it. */
  id: string;
  element: SchemaElement;
  maxDefinition: number;
  maxRepetition: number;
  convert: Convert | undefined;
  shortcut: Shortcut | undefined;
  /** About what a value takes in memory, with the groups around it, and what each byte of a byte array adds. */
  valueBytes: number;
  growth: number;
}

/** A member of each row. */
export interface Column {
  name: string;
  bare: SchemaTree;
  leaves: Leaf[];
  shape: Shape | undefined;
  /** Whether it is one leaf, with one value or null for each row. */
  isFlat: boolean;
}

/** What a node gets from those above it. */
interface Place {
  path: string[];
  maxDefinition: number;
  maxRepetition: number;
  isInVariant: boolean;
}

/** The tree of a schema, in which the members of each group have different names. */
export function treeOf(schema: SchemaElement[]): SchemaTree {
  const rename = ({ children }: SchemaTree): void => {
    const names = distinctNames(children.map(({ element }) => element.name));
    for (const [at, child] of children.entries()) {
      child.element.name = names[at];
      rename(child);
    }
  };
  const root = parquetSchema({ schema });
  rename(root);
  return root;
}

/** With `fields`, only what they lead to or through is kept. The `stored` columns are given neither meaning nor shape. */
export function columnsOf(
  root: SchemaTree,
  fields: Field[] | undefined,
  calendars: Omit<ValueRules, "keepsText">,
  stored: ReadonlySet<string> = new Set(),
): Column[] {
  const indexes = new Map(leavesUnder(root).map((leaf, index) => [leaf, index]));
  const asText = fields?.filter(wantsText) ?? [];
  return wantedChildren(
    root,
    fields?.map(({ steps }) => steps),
  ).map(([column, below], number) => {
    const { name } = column.element;
    const keepsText = asText.some(({ steps }) => steps[0] === name);
    const isStored = stored.has(name);
    const leaves: Leaf[] = [];
    const bareOf = (node: SchemaTree, paths: Paths, outer: Place): SchemaTree => {
      const { path } = outer;
      const { repetition_type } = node.element;
      const place = {
        path,
        maxDefinition: outer.maxDefinition + Number(repetition_type !== "REQUIRED"),
        maxRepetition: outer.maxRepetition + Number(isRepeated(node)),
        isInVariant: outer.isInVariant || layoutOf(node) === "variant",
      };
      // A variant's days are always Gregorian.
      const rules = place.isInVariant ? { keepsText, isStored } : { keepsText, isStored, ...calendars };
      if (node.children.length === 0) leaves.push(leafOf(node, indexes.get(node) as number, place, rules));
      const children = wantedChildren(node, paths).map(([child, rest], at) =>
        bareOf(child, rest, { ...place, path: [...path, String(at)] }),
      );
      return { count: node.count, children, path, element: { name: path[path.length - 1], repetition_type } };
    };
    const top = { path: [String(number)], maxDefinition: 0, maxRepetition: 0, isInVariant: false };
    const isFlat = column.children.length === 0 && !isRepeated(column);
    return {
      name,
      bare: bareOf(column, below, top),
      leaves,
      shape: isStored ? undefined : shapeOf(column, below, keepsText),
      isFlat,
    };
  });
}

function leafOf({ element, path }: SchemaTree, index: number, place: Place, rules: ValueRules): Leaf {
  const kind = kindOf(element);
  const mayBeInstance = /BYTE_ARRAY|INT96/.test(element.type ?? "") || /^(DATE|TIME)/.test(kind);
  return {
    index,
    name: path.join("."),
    id: place.path.join("."),
    element,
    maxDefinition: place.maxDefinition,
    maxRepetition: place.maxRepetition,
    convert: converterOf(element, rules),
    shortcut: shortcutOf(element, rules),
    valueBytes: (mayBeInstance ? INSTANCE_BYTES : MEMBER_BYTES) + OBJECT_BYTES * (path.length - 1),
    growth: place.isInVariant || kind === "JSON" ? PARSED_GROWTH : 1,
  };
}

function leavesUnder(node: SchemaTree): SchemaTree[] {
  return node.children.flatMap((child) => (child.children.length > 0 ? leavesUnder(child) : child));
}
