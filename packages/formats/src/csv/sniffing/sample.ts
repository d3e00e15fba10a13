/** Tries dialects on the first rows of a file. */
import { type Charset, LineCounter, type Source } from "@inputformat/core";
import { CR, hasAt, LF } from "../../shared/bytes.ts";
import { cellText, isQuoted } from "../cell-text.ts";
import { isLineEnd, tableEnd } from "../footer.ts";
import { type Damage, type Dialect, dialectOf, frameRow, type Row, SPACE, TAB } from "../framing.ts";
import type { CsvOptions } from "../options.ts";
import type { Quotes, TextRow } from "./signs.ts";

const FIRST_READ = 2 ** 14;
const MAX_ROWS = 50;
/** The sample grows until it has this many rows, or this many bytes and a header and a row. */
const ENOUGH_ROWS = 10;
const ENOUGH_BYTES = 2 ** 18;
/** The sample passes this many bytes of empty lines and comments, so that endless ones do not make it grow for ever. */
const MAX_GAP = 2 ** 24;

interface SampledRow extends Row {
  /** Whether a line without values, other than a comment, stands between it and the row above. */
  followsEmpty?: boolean;
}

/** The first rows of a file, as one delimiter frames them. */
export interface Trial {
  delimiter: string | undefined;
  dialect: Dialect;
  rows: SampledRow[];
  /** The line of bare delimiters or spaces above the first row, if there is just one. */
  blank?: Row;
  /** What ended the rows early: broken quotes, or the index of a row that runs past the sample. */
  damage?: Damage;
  starvedAt?: number;
  /** Whether it gave up among empty lines or comments. */
  isInGap?: boolean;
}

export interface Sample {
  bytes: Buffer;
  /** One for each delimiter asked about. */
  trials: Trial[];
}

/** Frames the first rows from the offset `start`. What it reads depends on the file alone. */
export async function takeSample(
  file: Source,
  start: number,
  delimiters: (string | undefined)[],
  options: CsvOptions,
): Promise<Sample> {
  const reach = reachOf(file);
  for (let size = FIRST_READ; ; ) {
    const all = await file.read(start, size);
    const atEnd = all.length < size;
    const bytes = all.subarray(0, tableEnd(all, options.skipFooter ?? 0));
    const trials = delimiters.map((delimiter) =>
      frameRows({ bytes, atEnd, reach }, delimiter, dialectOf(options, delimiter, file.charset)),
    );
    const enough = size < ENOUGH_BYTES ? ENOUGH_ROWS : 2;
    const wantsMore = ({ rows, starvedAt }: Trial): boolean =>
      starvedAt !== undefined && rows.length < enough && size - starvedAt <= file.maxRecordBytes;
    const starts = trials.filter(wantsMore).map(({ starvedAt = 0 }) => starvedAt);
    if (starts.length === 0) return { bytes, trials };
    // A large sample grows only as far as the row that it ends in may reach.
    size = Math.min(size * 4, size < MAX_GAP ? Infinity : Math.max(...starts) + file.maxRecordBytes + 1);
  }
}

/** How far from its start a sample looks for a row. */
export function reachOf({ maxRecordBytes }: Source): number {
  return Math.max(maxRecordBytes, MAX_GAP);
}

function frameRows(
  { bytes, atEnd, reach }: { bytes: Buffer; atEnd: boolean; reach: number },
  delimiter: string | undefined,
  dialect: Dialect,
): Trial {
  const rows: SampledRow[] = [];
  const trial: Trial = { delimiter, dialect, rows };
  // If the delimiter never occurs, every row has one cell, so one row is enough.
  const isAbsent = dialect.delimiter && !dialect.isAligned && !bytes.includes(dialect.delimiter);
  let followsEmpty = false;
  let blanks = 0;
  for (let at = 0; rows.length < (isAbsent ? 1 : MAX_ROWS) && (at < bytes.length || !atEnd); ) {
    if (at > ENOUGH_BYTES && rows.length >= 2) break;
    if (at > reach) return { ...trial, isInGap: true };
    const isComment = dialect.comment !== undefined && hasAt(bytes, at, dialect.comment);
    const end = isComment
      ? lineEnd(bytes, at)
      : blankEnd(bytes, at, dialect, !!delimiter || rows.length === 0);
    if (end === bytes.length && !atEnd) return { ...trial, starvedAt: at };
    if (end >= 0) {
      followsEmpty ||= !isComment && !(bytes[at] === LF && bytes[at - 1] === CR);
      if (!isComment && end > at && rows.length === 0)
        trial.blank = blanks++ === 0 ? (frameRow(bytes, at, true, dialect) as Row) : undefined;
      at = end + 1;
      continue;
    }
    const row = frameRow(bytes, at, atEnd, dialect);
    if (!row) return { ...trial, starvedAt: at };
    if ("code" in row) return { ...trial, damage: row };
    rows.push(followsEmpty && rows.length > 0 ? { ...row, followsEmpty } : row);
    followsEmpty = false;
    at = row.end + 1;
  }
  return trial;
}

function lineEnd(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length && !isLineEnd(bytes[at])) at++;
  return at;
}

/** Where the line ends if it holds only delimiters or, with `skipsSpaces`, only spaces and tabs. Otherwise -1. It makes no object, since there may be millions. */
function blankEnd(
  bytes: Buffer,
  start: number,
  { delimiter, isAligned }: Dialect,
  skipsSpaces: boolean,
): number {
  if (isLineEnd(bytes[start])) return start;
  const marker = isAligned ? undefined : delimiter;
  let at = start;
  while (marker && hasAt(bytes, at, marker)) at += marker.length;
  if (at === start && skipsSpaces)
    while ((bytes[at] === SPACE || bytes[at] === TAB) && !(marker && hasAt(bytes, at, marker))) at++;
  return at >= bytes.length || isLineEnd(bytes[at]) ? at : -1;
}

/** The rows of a trial as trimmed text. `skipped` lines stand above the sample. */
export function textRows(
  bytes: Buffer,
  { rows, dialect }: Trial,
  charset: Charset,
  skipped: number,
): TextRow[] {
  const lines = new LineCounter();
  const rules = { charset, dialect, trim: false };
  // Slicing one string is far quicker than decoding each cell.
  const latin1 = bytes.toString("latin1", 0, rows.at(-1)?.end ?? 0);
  const textOf = (cell: [number, number]): string => {
    const text = latin1.slice(...cell);
    return (
      isQuoted(bytes, cell, dialect) || /[\x80-\xff]/.test(text) ? cellText(bytes, cell, rules) : text
    ).trim();
  };
  const quotesOf = (cell: [number, number]): Quotes => {
    if (!isQuoted(bytes, cell, dialect)) return "none";
    return /,|^\s|\s$/.test(cellText(bytes, cell, rules)) ? "needed" : "needless";
  };
  return rows.map(({ start, cells, followsEmpty = false }, index) => ({
    cells: cells.map(textOf),
    quotesAt: (column) => quotesOf(cells[column]),
    line: skipped + lines.add(bytes.subarray(rows[index - 1]?.start ?? 0, start)).line - 1,
    followsEmpty,
  }));
}
