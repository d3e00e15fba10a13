/** The columns of a CSV file: their names, which of them are kept, and how a row becomes a value. */

import { columnsOfFields, type Field, type FileNotice, recordOf, unknownColumns } from "@inputformat/core";
import { cellSource, compileBuilder, objectSource, WIDEST_LITERAL } from "../cells/builder.ts";
import { type Builder, poolBudgetFor, valueAt } from "../cells/kernel.ts";
import { AS_TEXT, SKIP } from "../cells/layout.ts";
import { fieldsBuilder, kindOfText } from "../fields/builder.ts";
import { jsonFinder } from "../fields/json.ts";
import { distinctNames } from "../fields/outline.ts";
import { tryParse } from "../shared/parse-json.ts";
import type { CsvOptions } from "./options.ts";

/** How the cells of a file's rows become values. */
export interface Shape {
  width: number;
  /** The keys of a row without `fields`, in order. */
  names?: string[];
  /** The wanted columns, as `frameSimpleRows` in kernel.as.ts takes them. */
  selection: Uint16Array;
  /** The notice that names each optional field whose column the file lacks, if there is one. */
  notices?: FileNotice[];
  /** Two shapes of one format that have the same signature have the same builder. */
  signature: string;
  /** The builder for rows of the right width, or `undefined` if they must go through `fromCells`. */
  compile(): Builder | undefined;
  /** Builds a row of any width from its cells by column, of which those that are skipped may be anything. */
  fromCells(cells: unknown[]): unknown;
}

/** Rows as objects of strings, or without `names` as arrays. */
export function rowShape(
  width: number,
  names: readonly string[] | undefined,
  { columns, ragged }: CsvOptions,
): Shape {
  const members = names && pick(uniqueNames(names), columns);
  const kinds = new Uint8Array(width + 1).fill(columns ? SKIP : AS_TEXT);
  for (const column of members?.values() ?? []) kinds[column] = AS_TEXT;
  if (!ragged) kinds[width] = SKIP;
  return {
    width,
    selection: selectionOf(kinds),
    names: members && [...members.keys()],
    signature: JSON.stringify(members ? [...members] : width),
    compile() {
      if ((members?.size ?? width) > WIDEST_LITERAL) return undefined;
      const cells = cellNumbers(kinds);
      if (members)
        return compileBuilder(
          objectSource([...members].map(([name, column]) => [name, cellSource(cells[column])])),
        );
      const items = Array.from({ length: width }, (_, cell) => cellSource(cell));
      return compileBuilder({ members: items, literalOf: (sources) => `[${sources}]` });
    },
    fromCells(cells) {
      while (cells.length < width) cells.push("");
      if (!members) return cells;
      // Without a prototype, an object is a hash table from the start, and `__proto__` an ordinary key.
      const row = Object.create(null);
      for (const [name, column] of members) row[name] = cells[column];
      for (let column = width; column < cells.length && !columns; column++)
        row[freeName(`column_${column + 1}`, { has: (name) => name in row })] = cells[column];
      return Object.setPrototypeOf(row, Object.prototype);
    },
  };
}

/** Rows as objects of typed fields. */
export function fieldsShape(
  width: number,
  given: readonly string[] | undefined,
  fields: Field[],
  isRagged: boolean,
): Shape {
  const names = uniqueNames(given ?? []);
  const { columns, notices } = columnsOfFields(fields, given && names, isRagged ? Infinity : width);

  const kinds = new Uint8Array(
    columns.reduce((most: number, column = 0) => Math.max(most, column + 1), width) + 1,
  );
  for (const [index, column] of columns.entries()) {
    const kind = kindOfText(fields[index]);
    if (column !== undefined)
      kinds[column] = kinds[column] === SKIP || kinds[column] === kind ? kind : AS_TEXT;
  }
  const numbers = cellNumbers(kinds);
  const cells = columns.map((column = width) => (column < width ? numbers[column] : undefined));
  return {
    width,
    selection: selectionOf(kinds),
    notices,
    signature: String(cells),
    compile: () =>
      fieldsBuilder(fields, cells, (index, words, at, store) =>
        cells[index] === undefined
          ? undefined
          : foundIn(fields[index], valueAt(words, at + 2 * cells[index], store)),
      ),
    fromCells(row) {
      while (row.length < width) row.push("");
      return recordOf(fields, (field, index) => foundIn(field, row[columns[index] ?? row.length]));
    },
  };
}

/** A list is written into its cell as JSON. */
function foundIn(field: Field, cell: unknown): unknown {
  const isJson = field.isList && typeof cell === "string" && Array.isArray(tryParse(JSON.parse, cell));
  return isJson ? jsonFinder(cell)(field, Infinity) : cell;
}

function selectionOf(kinds: Uint8Array): Uint16Array {
  const selection = new Uint16Array(2 * kinds.length).fill(
    poolBudgetFor(kinds.filter((kind) => kind === AS_TEXT).length),
  );
  for (let column = kinds.length - 1, skipped = 0xffff; column >= 0; column--) {
    skipped = kinds[column] === SKIP ? Math.min(skipped + 1, 0xffff) : 0;
    selection[2 * column] = kinds[column];
    if (skipped > 0) selection[2 * column + 1] = skipped;
  }
  return selection;
}

/** For each column, how many cells the kernel writes before its own. */
function cellNumbers(kinds: Uint8Array): number[] {
  let count = 0;
  return Array.from(kinds, (kind) => (kind === SKIP ? count : count++));
}

/** Renames blank and repeated names, never to a name that another column has. */
function uniqueNames(names: readonly string[]): string[] {
  const taken = new Set(names);
  return distinctNames(
    names.map((name, column) => (name.trim() === "" ? freeName(`column_${column + 1}`, taken) : name)),
  );
}

function freeName(name: string, taken: { has(name: string): boolean }): string {
  let free = name;
  for (let number = 2; taken.has(free); number++) free = `${name}_${number}`;
  return free;
}

function pick(names: string[], columns: readonly string[] | undefined): Map<string, number> {
  const all = new Map(names.map((name, column) => [name, column]));
  if (!columns) return all;
  const unknown = columns.filter((name) => !all.has(name));
  if (unknown.length === 0) return new Map(columns.map((name) => [name, all.get(name) as number]));
  throw unknownColumns("columns", unknown, names, names.length);
}
