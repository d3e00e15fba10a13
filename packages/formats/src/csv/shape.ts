/** The columns of a CSV file: their names, which of them are kept, and how a row becomes a value. */
import { InputError, quoted } from "@inputformat/core";
import { cellSource, propertyKey } from "../cells/builder.ts";
import { POOL_BUDGET } from "../cells/layout.ts";
import type { CsvOptions } from "./options.ts";

export type Cell = string | null;

/** How the cells of a file's rows become values. */
export class Shape {
  readonly width: number;
  /** 1 for each column whose cells are wanted, and one more flag for all cells past the width. */
  readonly keep: Uint8Array;
  /** The same flags, as what is left of each column's budget in the kernel's pool. */
  readonly budgets: Uint8Array;
  /** The expression that builds a row of the right width from the kernel's cells. */
  readonly source: string;
  /** The name and column of each property. Left out where rows are arrays. */
  readonly #fields: Map<string, number> | undefined;

  /** `names` is `undefined` where rows are arrays. */
  constructor(width: number, names: readonly string[] | undefined, { columns, ragged }: CsvOptions) {
    this.width = width;
    this.#fields = names && pick(uniqueNames(names), columns);
    this.keep = new Uint8Array(width + 1).fill(columns ? 0 : 1);
    for (const column of this.#fields?.values() ?? []) this.keep[column] = 1;
    this.keep[width] = ragged && !columns ? 1 : 0;
    this.budgets = this.keep.map((isKept) => isKept * POOL_BUDGET);
    this.source = this.#literal();
  }

  isKept(column: number): boolean {
    return this.keep[Math.min(column, this.width)] === 1;
  }

  /** Builds a row of any width from its cells by column. Those not kept may be left out. */
  fromCells(cells: Cell[]): unknown {
    while (cells.length < this.width) cells.push("");
    if (!this.#fields) return cells;
    const row = new Map([...this.#fields].map(([name, column]) => [name, cells[column]]));
    for (let column = this.width; column < cells.length && this.isKept(column); column++) {
      row.set(freeName(`column_${column + 1}`, row), cells[column]);
    }
    return Object.fromEntries(row);
  }

  #literal(): string {
    let kept = 0;
    const reads = Array.from(this.keep.subarray(0, this.width), (isKept) =>
      isKept ? cellSource(kept++) : "",
    );
    const property = ([name, column]: [string, number]): string => `${propertyKey(name)}: ${reads[column]}`;
    return this.#fields ? `{ ${[...this.#fields].map(property)} }` : `[${reads}]`;
  }
}

/** Renames blank and repeated names, never to a name that another column has. */
function uniqueNames(names: readonly string[]): string[] {
  const taken = new Set(names);
  /** For each name met so far, the number to try when it comes again. */
  const nextNumber = new Map<string, number>();
  return names.map((name, column) => {
    let unique = name;
    let number = nextNumber.get(name);
    if (name.trim() === "") unique = freeName(`column_${column + 1}`, taken);
    else if (number !== undefined) while (taken.has(unique)) unique = `${name}_${number++}`;
    nextNumber.set(name, number ?? 2);
    taken.add(unique);
    return unique;
  });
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
  const list = (some: string[]): string =>
    some
      .slice(0, 250)
      .map((name) => quoted(name, 80))
      .join(", ") + (some.length > 250 ? ", …" : "");
  const reason = `There is no column ${list(unknown)}. Give \`columns\` names from these: ${list(names)}.`;
  throw new InputError("UNKNOWN_COLUMN", reason);
}
