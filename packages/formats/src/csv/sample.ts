/** Tries dialects on the first rows of a file. */
import { type Charset, LineCounter, type Source } from "@inputformat/core";
import { cellText, isQuoted } from "./cell-text.ts";
import { tableEnd } from "./footer.ts";
import { type Damage, type Dialect, dialectOf, frameRow, isGap, looksEmpty, type Row } from "./framing.ts";
import type { CsvOptions } from "./options.ts";
import type { TextRow } from "./signs.ts";

const FIRST_READ = 2 ** 14;
const MAX_ROWS = 50;
/** The sample grows until it has this many rows, or this many bytes and a header and a row. */
const ENOUGH_ROWS = 10;
const ENOUGH_BYTES = 2 ** 18;
/** Empty lines or comments without end must not make it grow for ever. */
const MAX_BYTES = 2 ** 24;

/** The first rows of a file, as one delimiter frames them. */
export interface Trial {
  delimiter: string | undefined;
  dialect: Dialect;
  rows: Row[];
  /** What ended the rows early: broken quotes, or the index of a row that runs past the sample. */
  damage?: Damage;
  starvedAt?: number;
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
  for (let size = FIRST_READ; ; size *= 4) {
    const all = await file.read(start, size);
    const atEnd = all.length < size;
    const bytes = all.subarray(0, tableEnd(all, options.skipFooter ?? 0));
    const trials = delimiters.map((delimiter) =>
      frameRows(bytes, atEnd, delimiter, dialectOf(options, delimiter, file.charset)),
    );
    const enough = size < ENOUGH_BYTES ? ENOUGH_ROWS : 2;
    const wantsMore = ({ rows, starvedAt }: Trial): boolean =>
      starvedAt !== undefined &&
      rows.length < enough &&
      size - starvedAt <= file.maxRecordBytes &&
      starvedAt <= Math.max(file.maxRecordBytes, MAX_BYTES);
    if (!trials.some(wantsMore)) return { bytes, trials };
  }
}

function frameRows(bytes: Buffer, atEnd: boolean, delimiter: string | undefined, dialect: Dialect): Trial {
  const trial: Trial = { delimiter, dialect, rows: [] };
  // If the delimiter never occurs, every row has one cell, so one row is enough.
  const isAbsent = dialect.delimiter && !dialect.isAligned && !bytes.includes(dialect.delimiter);
  for (let at = 0; trial.rows.length < (isAbsent ? 1 : MAX_ROWS) && (at < bytes.length || !atEnd); ) {
    const row = frameRow(bytes, at, atEnd, dialect);
    if (!row) return { ...trial, starvedAt: at };
    if ("code" in row) return { ...trial, damage: row };
    const isStrayLine =
      (delimiter || trial.rows.length === 0) &&
      row.cells.length === 1 &&
      looksEmpty(bytes.subarray(at, row.end));
    if (!isGap(row) && !isStrayLine) trial.rows.push(row);
    at = row.end + 1;
    if (at > ENOUGH_BYTES && trial.rows.length >= 2) break;
  }
  return trial;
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
  return rows.map(({ start, cells }, index) => {
    const between = latin1
      .slice(rows[index - 1]?.end ?? start, start)
      .split(/\r\n?|\n/)
      .slice(1, -1);
    const isComment = (line: string): boolean =>
      dialect.comment !== undefined && line.startsWith(dialect.comment.toString("latin1"));
    return {
      cells: cells.map(textOf),
      line: skipped + lines.add(bytes.subarray(rows[index - 1]?.start ?? 0, start)).line - 1,
      followsEmpty: !between.every(isComment),
    };
  });
}
