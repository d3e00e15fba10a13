/**
 * The grammar of a CSV row, in plain code and for every dialect. The kernel follows it,
 * and so does the proof for the dialects that it takes.
 */
import { type Charset, InputError } from "@inputformat/core";
import { NO_BYTE } from "../cells/layout.ts";
import { CR, hasAt, indexOfLineEnd, LF } from "../shared/bytes.ts";
import type { CsvOptions } from "./options.ts";

export const SPACE = 0x20;
export const TAB = 0x09;

/** A file's markers, as bytes. */
export interface Dialect {
  /** Left out in a file of one column. */
  delimiter: Buffer | undefined;
  quote: number;
  /** `NO_BYTE` where quotes are doubled. Without quotes, it acts anywhere. */
  escape: number;
  comment: Buffer | undefined;
  /** Whether runs of spaces and tabs take the place of the delimiter. */
  isAligned: boolean;
  relaxQuotes: boolean;
  /** The byte that may stand between a quoted cell and its delimiter: a space, unless the delimiter starts with one. */
  padding: number;
}

export function dialectOf(options: CsvOptions, given: string | undefined, charset: Charset): Dialect {
  const { quote = '"', escape: escaper = quote, comment, relaxQuotes = false } = options;
  const isAligned = given === "whitespace";
  const delimiter = given === undefined ? undefined : charset.encode(isAligned ? " " : given);
  return {
    delimiter,
    quote: quote ? quote.charCodeAt(0) : NO_BYTE,
    escape: escaper && escaper !== quote ? escaper.charCodeAt(0) : NO_BYTE,
    comment: comment === undefined ? undefined : charset.encode(comment),
    isAligned,
    relaxQuotes,
    padding: delimiter?.[0] === SPACE ? NO_BYTE : SPACE,
  };
}

/** Whether only the plain scanner knows the dialect. */
export function isRare({ isAligned, relaxQuotes, quote, escape: escaper }: Dialect): boolean {
  return isAligned || relaxQuotes || (quote === NO_BYTE && escaper !== NO_BYTE);
}

/** Whether five tokenizer states and single bytes describe the dialect. */
export function isSimple(dialect: Dialect): boolean {
  return (
    (dialect.delimiter?.length ?? 1) === 1 &&
    dialect.escape === NO_BYTE &&
    !dialect.comment &&
    !isRare(dialect)
  );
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
  const { delimiter, quote, comment, isAligned } = dialect;
  const cells: Row["cells"] = [];
  if (comment && hasAt(bytes, start, comment)) {
    const end = indexOfLineEnd(bytes, start);
    return end < 0 && !atEnd ? undefined : { start, end: end < 0 ? bytes.length : end, cells };
  }
  const firstByte = delimiter?.[0] ?? NO_BYTE;
  const escaper = quote === NO_BYTE ? dialect.escape : NO_BYTE;
  for (let from = isAligned ? skipBlanks(bytes, start) : start; ; ) {
    const opening = skipPadding(bytes, from, dialect);
    let to = from;
    if (bytes[opening] === quote) {
      const closed = afterClosingQuote(bytes, opening, dialect);
      if (closed < 0) return atEnd ? { code: "UNCLOSED_QUOTE", start: opening } : undefined;
      to = skipPadding(bytes, closed, dialect);
      if (endsCell(bytes, to, dialect)) cells.push([opening, closed]);
      else {
        const mayBeDelimiter = !atEnd && to + (delimiter?.length ?? 0) > bytes.length;
        if (mayBeDelimiter) return undefined;
        // After spaces, quotes that hide no delimiter or line end are text, as in ` "yes" she said`.
        // The cell then ends in the same place whether they are quotes or not, so the proof holds.
        to = opening;
        while (!endsCell(bytes, to, dialect)) to++;
        if (opening === from || to < closed) return { code: "TEXT_AFTER_QUOTE", start: opening };
        cells.push([from, to]);
      }
    } else {
      for (to = skipText(bytes, to, firstByte, escaper); !endsCell(bytes, to, dialect); )
        to = skipText(bytes, to + (bytes[to] === escaper ? 2 : 1), firstByte, escaper);
      to = Math.min(to, bytes.length);
      cells.push([from, to]);
    }
    if (isAligned) to = skipBlanks(bytes, to);
    if (to === bytes.length && !atEnd) return undefined;
    if (endsRow(bytes, to)) return { start, end: to, cells };
    from = isAligned ? to : to + (delimiter?.length ?? 0);
  }
}

/** Passes the bytes that cannot end a cell. As a function of its own, this loop is all that V8 must optimise to read the top of a file. */
function skipText(bytes: Buffer, from: number, firstByte: number, escaper: number): number {
  let at = from;
  while (at < bytes.length && bytes[at] > CR && bytes[at] !== firstByte && bytes[at] !== escaper) at++;
  return at;
}

function endsRow(bytes: Buffer, at: number): boolean {
  return at >= bytes.length || bytes[at] === LF || bytes[at] === CR;
}

function endsCell(bytes: Buffer, at: number, { delimiter, isAligned }: Dialect): boolean {
  return (
    endsRow(bytes, at) || (!!delimiter && hasAt(bytes, at, delimiter)) || (isAligned && bytes[at] === TAB)
  );
}

function skipPadding(bytes: Buffer, from: number, { padding }: Dialect): number {
  let at = from;
  while (bytes[at] === padding) at++;
  return at;
}

function skipBlanks(bytes: Buffer, from: number): number {
  let at = from;
  while (bytes[at] === SPACE || bytes[at] === TAB) at++;
  return at;
}

function afterClosingQuote(bytes: Buffer, opening: number, dialect: Dialect): number {
  const { quote, escape: escaper, relaxQuotes } = dialect;
  for (let at = opening + 1; at < bytes.length; at++) {
    if (bytes[at] === escaper) at++;
    else if (bytes[at] !== quote) continue;
    else if (relaxQuotes && !endsCell(bytes, skipPadding(bytes, at + 1, dialect), dialect)) continue;
    else if (escaper === NO_BYTE && bytes[at + 1] === quote) at++;
    else return at + 1;
  }
  return -1;
}

/** Whether a line holds only spaces and tabs, so that it looks empty. */
export function looksEmpty(line: Buffer): boolean {
  return line.every((byte) => byte === SPACE || byte === TAB);
}

/** Whether a tab-separated record is several lines of the full width, as two stray quotes would make it. */
export function swallowsRows(record: string, width: number): boolean {
  const lines = record.split(/\r\n?|\n/);
  return (
    lines.length > 1 && !record.includes('""') && lines.every((line) => line.split("\t").length === width)
  );
}

/** The error for damage in bytes that start at the offset `base`. */
export function damageError({ code, start }: Damage, base: number, advice = ""): InputError {
  const reason =
    code === "UNCLOSED_QUOTE"
      ? "The quote that opens here is never closed. Close it, or set `quote: false` if quotes are ordinary characters in this file."
      : "The quoted cell that starts here has text after its closing quote, so a quote is missing or not escaped. " +
        "If quotes inside cells are not doubled, set `relaxQuotes: true`. Otherwise fix the cell, or make `escape` say how this file writes a quote, or set `quote: false`.";
  return new InputError(code, `${reason} ${advice}`.trimEnd(), { offset: base + start });
}
