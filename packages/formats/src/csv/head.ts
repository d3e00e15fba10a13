/** Reads the top of a CSV file: its dialect, its header and where its rows start. */
import {
  contentExtensionOf,
  type Field,
  type Head,
  InputError,
  invalidBytes,
  type Notice,
  noticeOf,
  noticesAbout,
  OptionError,
  quoted,
  recordTooLarge,
  type Source,
} from "@inputformat/core";
import { CR, LF } from "../shared/bytes.ts";
import { type CellRules, cellText } from "./cell-text.ts";
import { isLineEnd, isTotal } from "./footer.ts";
import { type Dialect, damageError, type Row, SPACE } from "./framing.ts";
import type { CsvOptions } from "./options.ts";
import { fieldsShape, rowShape, type Shape } from "./shape.ts";
import { bestFit, headerBelowPaddedTitle, tableBelow } from "./sniffing/recognise.ts";
import { reachOf, type Sample, type Trial, takeSample, textRows } from "./sniffing/sample.ts";
import { isSameRow, laterHeader, type TextRow } from "./sniffing/signs.ts";
import {
  endInDelimiter,
  hasBlankHeader,
  headerBelowTitle,
  noticeOnBlankHeader,
  noticesOnTop,
  type Top,
  widerRows,
} from "./sniffing/top.ts";

const DELIMITERS = [",", ";", "\t", "|", "\x01"];
const DELIMITER_BY_EXTENSION: Record<string, string> = { ".tsv": "\t", ".tab": "\t", ".psv": "|" };
/** Excel's way to name the delimiter. It pads the line when it saves the file again. */
const SEP_LINE = /^(?:sep=([ -~\t])|"sep=([ -~\t])")[,;\t|]*(?:\r|\n|$)/i;

export const TOO_LARGE_ADVICE = "A quote may be unclosed: fix it, or set `quote: false`.";
const TRIMMED =
  "A space follows each delimiter in the first rows, so the spaces around cells were dropped. If that is meant, set `trim: true`. To keep them, set `trim: false`.";

/** What holds for all rows of one file. */
export interface CsvHeader
  extends CellRules,
    Pick<CsvOptions, "ragged" | "emptyRows" | "repeatedHeaders" | "skipFooter"> {
  /** The delimiter as an option would give it. */
  delimiter: string | undefined;
  shape: Shape;
  nullValues: Buffer[];
  /** The header's own bytes, if a row that repeats them is to be skipped. */
  line: Buffer | undefined;
  /** The lines that a copy of the table needs above its rows: one that names the delimiter, and the header. */
  top: Buffer[];
  hasTrailingDelimiter: boolean;
  /** Whether a record of several lines may be the work of stray quotes. */
  checksQuotes: boolean;
  /** The offsets of the sample's rows that look like totals. If there are others, a last such row is taken for data. */
  totalsAt: number[];
  /** The offset where data rows start. */
  dataStart: number;
  /** What a row of the wrong width is measured against, as an error names it. */
  widthSource: string;
  /** A sentence for that error if a title may be the cause, or "". */
  widthAdvice: string;
}

/** Settles the dialect and the columns from the top of a file. */
export async function readHead(
  file: Source,
  options: CsvOptions,
  fields?: Field[],
): Promise<Head<CsvHeader, boolean>> {
  const { charset } = file;
  const { header = true, ragged = false, skipFooter, repeatedHeaders } = options;
  if (skipFooter && file.isGrowing)
    throw new OptionError(
      "`skipFooter` counts from the end of a file, which `growing` does not have. Leave one of them out.",
    );
  const { start, skipped, sep } = await skipTop(file, options.skipRows);
  const given = options.delimiter ?? sep;
  const sample = await takeSample(file, start, given ? [given] : [undefined, ...DELIMITERS], options);
  const { trial, suggested } = chooseTrial(sample, options, file);
  const { dialect, delimiter } = trial;
  if (trial.rows.length === 0) refuseUnfinished(trial, start, file);

  const bytes = Buffer.from(sample.bytes);
  const rows = textRows(bytes, trial, charset, skipped);
  const isUndecided = options.header === undefined && options.skipRows === undefined;
  const blank = isUndecided && trial.blank?.cells.length === rows[0]?.cells.length ? trial.blank : undefined;
  const topWith = (rest: TextRow[]): Top => ({
    first: rows[0],
    rest,
    options,
    isSplit: header === true && rows[0].cells.length > 1,
    suggested: suggested && rows[trial.rows.indexOf(suggested)],
    followsBlank: blank !== undefined,
  });
  const isBlank = blank && hasBlankHeader(topWith(rows.slice(1).filter((row) => !isSameRow(row, rows[0]))));
  const first: Row | undefined = isBlank ? blank : trial.rows[0];
  const line = header === true && first ? bytes.subarray(first.start, first.end) : undefined;
  if (line && charset.decode(line) === undefined) throw invalidBytes(charset, start + first.start, line);
  // The header alone decides, so that files with the same header have the same names.
  const trim = options.trim ?? hasSpacedCells(bytes, line ? [first] : trial.rows, dialect);
  const rules = { charset, dialect, trim };
  let names = typeof header === "boolean" ? undefined : header;
  if (line) names = first.cells.map((cell) => cellText(bytes, cell, rules));
  else if (header === true) names = options.columns;
  const width = names?.length ?? first?.cells.length ?? 1;
  let dataStart = start + (header === true ? Math.min(first ? first.end + 1 : Infinity, bytes.length) : 0);
  if (line && options.skipAfterHeader)
    dataStart = await skipLines(file, start + first.end, 1 + options.skipAfterHeader);

  const hasNames = line !== undefined && !isBlank;
  const data = rows.filter(
    (row, index) => start + trial.rows[index].start >= dataStart && !(hasNames && isSameRow(row, rows[0])),
  );
  const top = first && topWith(hasNames ? data : rows.slice(1));
  const notices = top && hasNames ? noticesOnTop(top, file.path) : [];
  if (top && isBlank) notices.push(noticeOnBlankHeader(top, file.path));
  if (trim && !line && options.trim === undefined) notices.push(noticeOf("TRIMMED", TRIMMED, file.path));
  const below = top && headerBelowTitle(top);
  // A file without rows has no records, whichever columns were asked for.
  const shape = fields
    ? fieldsShape(width, names, first || typeof header !== "boolean" ? fields : [], ragged)
    : rowShape(width, names, options);
  const nullValues = [options.nullValue ?? []].flat();
  if (options.delimiter && first?.cells.length === 1 && typeof header === "boolean")
    notices.push(...(await unusedDelimiter(file, start, options)));
  notices.push(...noticesAbout(file.path, shape.notices));
  return {
    first: { offset: dataStart, state: await isAfterCr(file, dataStart) },
    columns: fields?.map(({ name }) => name) ?? (shape.names?.length ? shape.names : undefined),
    typeOf: () => "string?",
    notices,
    header: {
      ...rules,
      delimiter,
      shape,
      ragged,
      skipFooter,
      repeatedHeaders,
      emptyRows: options.emptyRows ?? (nullValues.includes("") ? "keep" : undefined),
      nullValues: nullValues.map((text) => charset.encode(text)),
      line: hasNames && width > 1 && repeatedHeaders !== "keep" ? Buffer.from(line) : undefined,
      top: [...(sep ? [Buffer.from(`sep=${sep}`)] : []), ...(line ? [line] : [])],
      hasTrailingDelimiter: !ragged && header !== false && endInDelimiter(widerRows(width, data)),
      checksQuotes: delimiter === "\t" && options.quote === undefined && width > 1 && !ragged,
      totalsAt: trial.rows.filter((_, index) => isTotal(rows[index].cells)).map((row) => start + row.start),
      dataStart,
      widthSource: header ? "the header" : "the first row",
      widthAdvice: below
        ? `If the table starts on line ${below.line + 1}, below a title, set \`skipRows: ${below.line}\`.`
        : "",
    },
  };
}

/** Throws if a trial has no rows for a reason other than the end of the file. */
function refuseUnfinished({ damage, starvedAt, isInGap }: Trial, start: number, file: Source): void {
  if (damage) throw damageError(damage, start, "If this line is a title, skip it with `skipRows`.");
  if (starvedAt !== undefined) throw recordTooLarge(start + starvedAt, file.maxRecordBytes, TOO_LARGE_ADVICE);
  if (isInGap) {
    const reason = `The ${reachOf(file)} bytes from here hold only empty lines or comments. To look further for the first row, raise \`maxRecordBytes\`.`;
    throw new InputError("RECORD_TOO_LARGE", reason, { offset: start });
  }
}

/** Whether the byte before an offset is a CR, which is the state of a checkpoint there. */
export async function isAfterCr(file: Source, offset: number): Promise<boolean> {
  return offset > file.start && (await file.read(offset - 1, 1))[0] === CR;
}

/** Passes `skipRows` lines, or a `sep=` line, which counts as one of them. */
async function skipTop(
  file: Source,
  skipRows = 0,
): Promise<{ start: number; skipped: number; sep?: string }> {
  const match = SEP_LINE.exec((await file.read(file.start, 1024)).toString("latin1"));
  const skipped = Math.max(skipRows, match ? 1 : 0);
  return { start: await skipLines(file, file.start, skipped), skipped, sep: match?.[1] ?? match?.[2] };
}

/** The offset after so many lines, or that of the end of the file. */
async function skipLines(file: Source, from: number, count: number): Promise<number> {
  let [start, left] = [from, count];
  for (let size = 2 ** 10; left > 0; ) {
    const bytes = await file.read(start, size);
    const atEnd = bytes.length < size;
    let passed = 0;
    // A CR at the very end may be the first half of a CRLF.
    for (let at = 0; at < bytes.length - (atEnd ? 0 : 1) && left > 0; at++) {
      if (!isLineEnd(bytes[at])) continue;
      if (bytes[at] === CR && bytes[at + 1] === LF) at++;
      passed = at + 1;
      left--;
    }
    if (atEnd && left > 0) return start + bytes.length;
    if (passed === 0 && size > reachOf(file)) throw recordTooLarge(start, reachOf(file));
    if (passed === 0 || size < 2 ** 20) size *= 2;
    start += passed;
  }
  return start;
}

/** Picks the trial to read by, and the row of it that looks most like a header below a title. */
function chooseTrial(
  { bytes, trials }: Sample,
  options: CsvOptions,
  { path, charset }: Source,
): { trial: Trial; suggested?: Row } {
  const { header = true, skipRows } = options;
  const width = typeof header === "boolean" ? undefined : header.length;
  const fit = bestFit({ bytes, trials }, width, DELIMITER_BY_EXTENSION[contentExtensionOf(path)]);
  const table = skipRows === 0 || width === 1 ? undefined : tableBelow(trials, fit);
  const mayHaveTitle = header === true && skipRows === undefined;
  if (table) return { trial: mayHaveTitle ? table.trial : (fit ?? table.trial), suggested: table.top };
  const hasLaterHeader = (trial: Trial): boolean =>
    (laterHeader(textRows(bytes, trial, charset, 0), true)?.cells.length ?? 0) > 1;
  // Broken quotes in the first row must not make the file pass for one column.
  const trial =
    fit ??
    (mayHaveTitle ? trials.find(hasLaterHeader) : undefined) ??
    trials.find(({ rows }) => rows.length === 0) ??
    trials[0];
  return { trial, suggested: mayHaveTitle ? headerBelowPaddedTitle(trial, bytes) : undefined };
}

/** Whether a space follows every delimiter that comes before a filled cell. */
function hasSpacedCells(bytes: Buffer, rows: Row[], dialect: Dialect): boolean {
  const isSpaced = ([start]: [number, number]): boolean =>
    bytes[start] === SPACE || bytes[start - 1] === SPACE;
  const isFilled = ([start, end]: [number, number], column: number): boolean => column > 0 && end > start;
  return (
    !dialect.delimiter?.includes(SPACE) &&
    rows.every(({ cells }) => cells.every((cell, column) => !isFilled(cell, column) || isSpaced(cell))) &&
    rows.some(({ cells }) => cells.some(isFilled))
  );
}

async function unusedDelimiter(file: Source, start: number, options: CsvOptions): Promise<Notice[]> {
  const {
    trials: [own, ...others],
  } = await takeSample(file, start, [options.delimiter, ...DELIMITERS], options);
  const isEven = ({ rows, damage }: Trial): boolean =>
    !damage &&
    rows.length > 0 &&
    rows.every(({ cells }) => cells.length > 1 && cells.length === rows[0].cells.length);
  const other = own.rows.every(({ cells }) => cells.length === 1)
    ? others.find(isEven)?.delimiter
    : undefined;
  if (!other) return [];
  const reason = `The delimiter ${quoted(options.delimiter ?? "")} splits nothing, so each row is one cell. If that is not meant, set \`delimiter: ${quoted(other)}\`.`;
  return [noticeOf("UNUSED_DELIMITER", reason, file.path)];
}
