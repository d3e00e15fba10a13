/** The end of a CSV file: padding, the lines that `skipFooter` drops, and a last row that looks like a total. */
import { CR, LF } from "../shared/bytes.ts";
import { type CellRules, cellText } from "./cell-text.ts";
import { frameRow, SPACE } from "./framing.ts";

const CONTROL_Z = 0x1a;
/** A total's row is looked for in this many bytes at the end. */
const TOTAL_REACH = 2 ** 12;

export function isLineEnd(byte: number): boolean {
  return byte === LF || byte === CR;
}

/** Where the table ends if these bytes end the file. If more follow, it ends no earlier. */
export function tableEnd(bytes: Buffer, footerLines: number): number {
  let end = bytes.length;
  while (end > 0 && (bytes[end - 1] === 0 || bytes[end - 1] === CONTROL_Z)) end--;
  for (let left = footerLines; left > 0 && end > 0; left--) {
    if (bytes[end - 1] === LF) end--;
    if (bytes[end - 1] === CR) end--;
    while (end > 0 && !isLineEnd(bytes[end - 1])) end--;
  }
  return end;
}

/** Whether a row's first filled cell says that it is a total. */
export function isTotal(cells: string[]): boolean {
  return /^(totals?|grand total)$/i.test(cells.find((cell) => cell.trim() !== "")?.trim() ?? "");
}

/** If the last line that holds a value is a total's, its index and the number of lines from there on. */
export function lastTotal(bytes: Buffer, rules: CellRules): { start: number; lines: number } | undefined {
  const floor = Math.max(bytes.length - TOTAL_REACH, 0);
  let start = bytes.length;
  while (start > floor && (bytes[start - 1] <= SPACE || rules.dialect.delimiter?.includes(bytes[start - 1])))
    start--;
  while (start > floor && !isLineEnd(bytes[start - 1])) start--;
  const rest = bytes.toString("latin1", start);
  const row =
    rest.length < TOTAL_REACH && /total/i.test(rest)
      ? frameRow(bytes, start, true, rules.dialect)
      : undefined;
  if (!row || "code" in row || !isTotal(row.cells.map((cell) => cellText(bytes, cell, rules))))
    return undefined;
  return { start, lines: rest.replace(/(\r\n?|\n)$/, "").split(/\r\n?|\n/).length };
}
