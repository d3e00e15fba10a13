/** The end of a CSV file: padding, the lines that `skipFooter` drops, and a last row that looks like a total. */
import { CR, LF } from "../shared/bytes.ts";

const CONTROL_Z = 0x1a;
/** A total's row is looked for in so many bytes at the end. */
const TOTAL_REACH = 2 ** 12;
const TOTAL = /^(?:[ "]*[,;\t|\cA])*[ "]*(?:totals?|grand total)[ "]*(?:[,;\t|\cA]|$)/i;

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

export function isTotal(line: string): boolean {
  return TOTAL.test(line);
}

/** If the last line that holds a value is a total's, its index and the number of lines from there on. */
export function lastTotal(bytes: Buffer): { start: number; lines: number } | undefined {
  const floor = Math.max(bytes.length - TOTAL_REACH, 0);
  let start = bytes.length;
  while (
    start > floor &&
    (bytes[start - 1] <= 0x20 || bytes[start - 1] === 0x2c || bytes[start - 1] === 0x3b)
  )
    start--;
  while (start > floor && !isLineEnd(bytes[start - 1])) start--;
  if (bytes.length - start >= TOTAL_REACH) return undefined;
  const lines = bytes
    .toString("latin1", start)
    .replace(/(\r\n?|\n)$/, "")
    .split(/\r\n?|\n/);
  return isTotal(lines[0]) ? { start, lines: lines.length } : undefined;
}
