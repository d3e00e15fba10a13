/** Which columns of a file go to a Parquet output as they are stored, so that they keep their types and every bit. */
import type { Field, TypeOfColumn } from "@inputformat/core";
import type { SchemaElement, SchemaTree } from "hyparquet/src/index.js";
import type { ColumnType } from "../shared/column-type.ts";

/** Of `fields`, only one that takes a whole column as it is counts, and only if no other needs that column's meaning. */
export function storedColumns(
  root: SchemaTree,
  fields: Field[] | undefined,
  except: readonly string[],
): { stored: Set<string>; typeOf: TypeOfColumn } {
  const sources = fields
    ? fields.map(({ name, steps, type, isList, parse }) => ({
        name,
        column: steps[0],
        isWhole: steps.length === 1 && type === "any" && !isList && !parse,
      }))
    : root.children.map(({ element: { name } }) => ({ name, column: name, isWhole: true }));
  const trees = new Map(root.children.map((tree) => [tree.element.name, tree]));
  for (const { name, column, isWhole } of sources)
    if (!isWhole || except.includes(name)) trees.delete(column);
  const columns = new Map(sources.map(({ name, column }) => [name, column]));
  return {
    stored: new Set(trees.keys()),
    typeOf(name): ColumnType | undefined {
      const tree = trees.get(columns.get(name) as string);
      return tree && { kind: "stored", elements: elementsOf(tree), isOptional: true };
    },
  };
}

function elementsOf({ element, children }: SchemaTree): SchemaElement[] {
  return [element, ...children.flatMap(elementsOf)];
}
