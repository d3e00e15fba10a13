/** Streams the rows of a sheet that hold any value. */
import type { XmlElement } from "../xml/element.ts";
import type { Book } from "./book.ts";
import { type Cell, damagedWorkbook, type Row } from "./options.ts";
import { elementsIn, isNamed, type Package, textOf, unescaped } from "./parts.ts";
import { shownAs } from "./styles.ts";

/** The size of Excel's sheets. */
const MAX_ROWS = 2 ** 20;
const MAX_COLUMNS = 2 ** 14;

/** `onNoResult` is told the row of each formula that has no saved result. */
export async function* rowsIn(
  parts: Package,
  part: string,
  book: Book,
  onNoResult?: (row: number) => void,
): AsyncGenerator<Row[]> {
  let number = 0;
  const rowOf = ({ attributes, children }: XmlElement): Row => {
    const stated = attributes.r === undefined ? number + 1 : Number(attributes.r);
    if (!(Number.isInteger(stated) && stated >= 1 && stated <= MAX_ROWS))
      throw damagedWorkbook(`a sheet may have ${MAX_ROWS} rows, and this has a row ${stated}`);
    number = stated;
    const cells: Cell[] = [];
    let column = -1;
    for (const cell of children) {
      if (!isNamed(cell, "c")) continue;
      column = cell.attributes.r === undefined ? column + 1 : columnOf(cell.attributes.r);
      if (column < 0 || column >= MAX_COLUMNS)
        throw damagedWorkbook(
          `a sheet may have ${MAX_COLUMNS} columns, and row ${number} has a cell outside those`,
        );
      const value = valueIn(cell, book);
      if (value === undefined) onNoResult?.(number);
      if (value === undefined || value === null || value === "") continue;
      while (cells.length < column) cells.push(null);
      cells[column] = value;
    }
    return { number, cells };
  };
  for await (const elements of elementsIn(parts, part, "row")) {
    const rows = elements.map(rowOf).filter(({ cells }) => cells.length > 0);
    if (rows.length > 0) yield rows;
  }
}

/** The index of a column, from a name such as `AB12`. */
function columnOf(name: string): number {
  let column = 0;
  for (let at = 0; name.charCodeAt(at) >= 0x41; at++) column = 26 * column + (name.charCodeAt(at) & 0x1f);
  return column - 1;
}

/** Gives `undefined` for a formula without a result. */
function valueIn(
  { attributes: { t: type = "n", s: style }, children }: XmlElement,
  book: Book,
): Cell | undefined {
  let text = "";
  let isFormula = false;
  for (const child of children) {
    if (isNamed(child, "v")) {
      const content = child.children[0] ?? "";
      if (typeof content !== "string" || child.children.length > 1)
        throw damagedWorkbook("a cell's value holds an element");
      text = content;
    } else if (isNamed(child, "is")) return textOf(child);
    else isFormula ||= isNamed(child, "f");
  }
  if (text === "") return isFormula && type !== "str" ? undefined : null;
  if (type === "b") return text === "1" || text === "true";
  if (type === "d") return isoValue(text, book);
  if (type !== "n" && type !== "s") return unescaped(text);
  const number = Number(text);
  const value = type === "s" ? book.strings[number] : number;
  if (value === undefined || Number.isNaN(value))
    throw damagedWorkbook(`a cell holds ${JSON.stringify(text.slice(0, 40))}`);
  const look = type === "n" && style !== undefined ? (book.looks[Number(style)] ?? "number") : "number";
  if (look === "number") return value;
  const shown = shownAs(look, number, book.is1904);
  if (look === "day" && shown instanceof Date && Number.isInteger(number)) book.days?.add(shown);
  return shown;
}

/** A time without an offset is in UTC, and a time of day stays text. */
function isoValue(text: string, { days }: Book): Cell {
  const date = new Date(/T[\d:.]+$/.test(text) ? `${text}Z` : text);
  if (!text.includes("T")) days?.add(date);
  return /^\d{4}-/.test(text) && !Number.isNaN(date.getTime()) ? date : text.replace(/^T/, "");
}
