/**
 * The grammar of a CSV row, in plain code and for every dialect. The kernel follows it,
 * and so does the proof for the dialects that it takes.
 */
import { type Charset, InputError } from "@inputformat/core";
import { NO_BYTE } from "../cells/layout.ts";
import { CR, hasAt, indexOfLineEnd, LF } from "../shared/bytes.ts";
import type { CsvOptions } from "./options.ts";

/** A file's markers, as bytes. */
export interface Dialect {
  /** Left out in a file of one column. */
  delimiter: Buffer | undefined;
  quote: number;
  /** `NO_BYTE` where quotes are doubled. */
  escape: number;
  comment: Buffer | undefined;
}

export function dialectOf(options: CsvOptions, delimiter: string | undefined, charset: Charset): Dialect {
  const { quote = '"', escape: escaper = quote, comment } = options;
  return {
    delimiter: delimiter === undefined ? undefined : charset.encode(delimiter),
    quote: quote ? quote.charCodeAt(0) : NO_BYTE,
    escape: quote && escaper && escaper !== quote ? escaper.charCodeAt(0) : NO_BYTE,
    comment: comment === undefined ? undefined : charset.encode(comment),
  };
}

/** Whether five tokenizer states and single bytes describe the dialect. */
export function isSimple({ delimiter, escape: escaper, comment }: Dialect): boolean {
  return (delimiter?.length ?? 1) === 1 && escaper === NO_BYTE && !comment;
}

/** A row or comment, by index. Its terminator, if it has one, is the byte at `end`. */
export interface Row {
  start: number;
  end: number;
  /** The start and end of each cell, with its quotes. */
  cells: [number, number][];
}

/** A cell whose quotes hide where its row ends. */
export interface Damage {
  code: "UNCLOSED_QUOTE" | "TEXT_AFTER_QUOTE";
  /** The index of its opening quote. */
  start: number;
}

/** Frames the row at `start`. Gives `undefined` if it needs more bytes. */
export function frameRow(
  bytes: Buffer,
  start: number,
  atEnd: boolean,
  dialect: Dialect,
): Row | Damage | undefined {
  const { delimiter, quote, comment } = dialect;
  const cells: Row["cells"] = [];
  if (comment && hasAt(bytes, start, comment)) {
    const end = indexOfLineEnd(bytes, start);
    return end < 0 && !atEnd ? undefined : { start, end: end < 0 ? bytes.length : end, cells };
  }
  const firstByte = delimiter?.[0];
  const endsRow = (at: number): boolean => at >= bytes.length || bytes[at] === LF || bytes[at] === CR;
  const endsCell = (at: number): boolean => endsRow(at) || (!!delimiter && hasAt(bytes, at, delimiter));
  for (let from = start; ; ) {
    let to = from;
    if (bytes[from] === quote) {
      to = afterClosingQuote(bytes, from, dialect);
      if (to < 0) return atEnd ? { code: "UNCLOSED_QUOTE", start: from } : undefined;
      if (!endsCell(to)) {
        const mayBeDelimiter = !atEnd && to + (delimiter?.length ?? 0) > bytes.length;
        return mayBeDelimiter ? undefined : { code: "TEXT_AFTER_QUOTE", start: from };
      }
    }
    // Most bytes are passed without a call, since this runs on each file before V8 has optimised it.
    while ((bytes[to] > CR && bytes[to] !== firstByte) || !endsCell(to)) to++;
    if (to === bytes.length && !atEnd) return undefined;
    cells.push([from, to]);
    if (endsRow(to)) return { start, end: to, cells };
    from = to + (delimiter?.length ?? 0);
  }
}

function afterClosingQuote(bytes: Buffer, opening: number, { quote, escape: escaper }: Dialect): number {
  for (let at = opening + 1; at < bytes.length; at++) {
    if (bytes[at] === escaper) at++;
    else if (bytes[at] !== quote) continue;
    else if (escaper === NO_BYTE && bytes[at + 1] === quote) at++;
    else return at + 1;
  }
  return -1;
}

/** The text of a cell that `frameRow` has accepted, without its quotes. */
export function unquote(cell: string, { quote, escape: escaper }: Dialect): string {
  if (cell.charCodeAt(0) !== quote) return cell;
  let text = "";
  for (let at = 1; at < cell.length - 1; at++)
    text += cell[cell.charCodeAt(at) === (escaper === NO_BYTE ? quote : escaper) ? ++at : at];
  return text;
}

/** Whether a row is no record: a comment, an empty line, or bare delimiters. */
export function isGap(row: Row): boolean {
  return row.cells.every(([start, end]) => start === end);
}

/** Whether a line holds only spaces and tabs, so that it looks empty. */
export function looksEmpty(line: Buffer): boolean {
  return line.every((byte) => byte === 0x20 || byte === 0x09);
}

/** The error for damage in bytes that start at the offset `base`. */
export function damageError({ code, start }: Damage, base: number, advice = ""): InputError {
  const reason =
    code === "UNCLOSED_QUOTE"
      ? "The quote that opens here is never closed. Close it, or set `quote: false` if quotes are ordinary characters in this file."
      : "The quoted cell that starts here has text after its closing quote, so a quote is missing or not escaped. " +
        "Fix the cell, or make `escape` say how this file writes a quote, or set `quote: false`.";
  return new InputError(code, `${reason} ${advice}`.trimEnd(), { offset: base + start });
}
