/** CSV as the output of a job. */
import { checkNames, checkOption, countOf, type OutputFormat, quoted } from "@inputformat/core";
import { checkWellFormed, refusal, Unwritable } from "../shared/stringify.ts";
import { swallowsRows } from "./framing.ts";
import { isLabel, isNumber } from "./sniffing/signs.ts";
import { rowOf, textOf } from "./table-row.ts";

/** The options of `CsvOutputFormat`. */
export interface CsvOutputOptions {
  /** Default: the keys of the first value. A missing key is an empty cell, and any other key is an error. */
  columns?: readonly string[];
  /** Default: a comma. */
  delimiter?: string;
  /** For spreadsheets: a BOM, CRLF, and no text that would run as a formula. */
  excel?: boolean;
}

/** What a reader would take for the end of a cell or of the file, or would trim. */
const SPECIAL = String.raw`["\0-\x08\n-\x1f]|^\s|\s$|^$`;
/** Text that a spreadsheet would evaluate, which a number with a sign is not. */
const FORMULA = /^(?![-+](?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$)(?:[\t\r\n]|\s*[-=+@－＝＋＠])/;
const LIST_THEM = "List all the keys in the columns option of CsvOutputFormat, or in --out-columns.";

/** What is worked out once for a list of columns. */
interface Table {
  columns: readonly string[];
  indexes: Map<string, number>;
  needsQuotes: RegExp;
  header: string;
  /** The columns whose names are years, dates or percentages. */
  labelled: number[];
}

/** Rows of CSV that read back as the same cells: null is an empty cell, and an empty string is `""`. */
export class CsvOutputFormat implements OutputFormat<unknown> {
  readonly extension: string;
  readonly columns: readonly string[] | undefined;
  readonly delimiter: string;
  readonly excel: boolean;
  #table: Table | undefined;

  constructor(options: CsvOutputOptions = {}) {
    checkNames(options, ["columns", "delimiter", "excel"]);
    const { columns, delimiter = ",", excel = false } = options;
    const areNames = Array.isArray(columns) && columns.every((name) => typeof name === "string");
    checkOption(
      "columns",
      columns,
      areNames && columns.length > 0 && new Set(columns).size === columns.length,
      "a list of different names",
    );
    checkOption(
      "delimiter",
      delimiter,
      typeof delimiter === "string" && /^[^"\r\n]+$/.test(delimiter),
      "text without quotes and line ends",
    );
    checkOption("excel", excel, typeof excel === "boolean", "true or false");
    this.extension = delimiter === "\t" ? ".tsv" : ".csv";
    this.columns = columns && [...columns];
    this.delimiter = delimiter;
    this.excel = excel;
  }

  /** Arrays have no columns, and so no header. */
  columnsOf(first: unknown): string[] {
    try {
      const row = rowOf(first);
      if ("plain" in row) return ["value"];
      if (!("names" in row)) return [];
      const names = row.names.filter((_, index) => typeof row.items[index] !== "function");
      if (names.length === 0) throw new Unwritable("an object without keys as its first row", LIST_THEM);
      for (const name of names) checkWellFormed(name);
      return names;
    } catch (thrown) {
      throw refusal("CSV", first, thrown);
    }
  }

  header(columns: readonly string[]): string {
    return (
      (this.excel ? "\ufeff" : "") + (columns.length > 0 ? this.#ended(this.#tableOf(columns).header) : "")
    );
  }

  encode(value: unknown, columns: readonly string[]): string {
    const table = this.#tableOf(columns);
    try {
      const cells = this.#cellsOf(value, table);
      // Below a name that is a year, a date or a percentage, quotes mark such values, so that a reader still sees a header.
      for (const column of table.labelled)
        if (isLabel(cells[column])) cells[column] = inQuotes(cells[column]);
      let line = cells.join(this.delimiter);
      // Quotes around every cell show that those around a cell of several lines are not stray.
      if (this.delimiter === "\t" && line.includes('"') && swallowsRows(line, cells.length))
        line = cells.map((cell) => cell && inQuotes(cell)).join(this.delimiter);
      // Quotes keep a row from being taken for an empty line, or for the header again.
      if (line === "" || line === table.header) {
        const bare = Math.max(
          cells.findIndex((cell) => cell[0] !== '"'),
          0,
        );
        cells[bare] = inQuotes(cells[bare] ?? "");
        line = cells.join(this.delimiter);
      }
      return this.#ended(line);
    } catch (thrown) {
      throw refusal("CSV", value, thrown);
    }
  }

  #cellsOf(value: unknown, { columns, indexes, needsQuotes }: Table): string[] {
    const row = rowOf(value);
    const items = "plain" in row ? [row.plain] : row.items;
    const names = "names" in row ? row.names : undefined;
    if (names && columns.length === 0) throw new Unwritable("an object among rows that are arrays");
    if ("plain" in row && columns.length > 1)
      throw new Unwritable("a single value among rows of several columns");
    if (!names && columns.length > 0 && items.length > columns.length)
      throw new Unwritable(`an array of ${items.length} values in ${countOf(columns.length, "column")}`);
    const cells: string[] = new Array(columns.length || items.length).fill("");
    for (let index = 0; index < items.length; index++) {
      const item = items[index];
      // As in JSON, a method or an undefined member is no data.
      if (item === undefined || (names && typeof item === "function")) continue;
      const column = !names || names[index] === columns[index] ? index : indexes.get(names[index]);
      if (column === undefined)
        throw new Unwritable(
          `the key ${quoted(names?.[index] ?? "", 200)}, for which it has no column`,
          LIST_THEM,
        );
      try {
        cells[column] = this.#cell(textOf(item), needsQuotes);
      } catch (thrown) {
        if (thrown instanceof Unwritable && !("plain" in row))
          thrown.keys.push(columns[column] ?? String(column));
        throw thrown;
      }
    }
    return cells;
  }

  #cell(given: string | null, needsQuotes: RegExp): string {
    if (given === null) return "";
    const text = this.excel && FORMULA.test(given) ? `'${given}` : given;
    return needsQuotes.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }

  #ended(line: string): string {
    return line + (this.excel ? "\r\n" : "\n");
  }

  #tableOf(columns: readonly string[]): Table {
    if (this.#table?.columns === columns) return this.#table;
    // Any character of the delimiter counts, since a cell that ends in a part of it would move the next cell's start.
    const own = [...this.delimiter].map((mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`).join("");
    // Other delimiters are quoted wherever a reader could take them for this file's.
    const [strict, usual] = [`${own},;|\\t`, own].map((marks) => new RegExp(`[${marks}]|${SPECIAL}`, "u"));
    const isClear = columns.length > 1 && !this.excel;
    const names = columns.map((name) => this.#cell(name, strict));
    this.#table = {
      columns,
      indexes: new Map(columns.map((name, index) => [name, index])),
      needsQuotes: isClear ? usual : strict,
      // Quotes keep a name that is a number from being taken for data.
      header: names
        .map((name) => (isNumber(name) && !isLabel(name) ? inQuotes(name) : name))
        .join(this.delimiter),
      labelled: [...names.keys()].filter((column) => isNumber(names[column]) && isLabel(names[column])),
    };
    return this.#table;
  }
}

/** Quotes a cell that has been written, unless it is quoted already. */
function inQuotes(cell: string): string {
  return cell[0] === '"' ? cell : `"${cell}"`;
}
