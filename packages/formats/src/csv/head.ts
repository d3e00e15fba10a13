/** Reads the top of a CSV file: its dialect, its header and where its rows start. */
import {
  type Charset,
  contentExtensionOf,
  type Head,
  InputError,
  invalidBytes,
  LineCounter,
  noticeOf,
  recordTooLarge,
  type Source,
} from "@inputformat/core";
import type { Field } from "../fields/options.ts";
import { nextLine } from "../shared/bytes.ts";
import { type Dialect, damageError, type Row, unquote } from "./framing.ts";
import type { CsvOptions } from "./options.ts";
import { bestFit, headerBelowPaddedTitle, tableBelow } from "./recognise.ts";
import { type Sample, type Trial, takeSample } from "./sample.ts";
import { fieldsShape, rowShape, type Shape } from "./shape.ts";

const DELIMITERS = [",", ";", "\t", "|"];
const DELIMITER_BY_EXTENSION: Record<string, string> = { ".tsv": "\t", ".tab": "\t", ".psv": "|" };
/** Excel's way to name the delimiter. It pads the line when it saves the file again. */
const SEP_LINE = /^(?:sep=([ -~\t])|"sep=([ -~\t])")[,;\t|]*(?:\r|\n|$)/i;

export const TOO_LARGE_ADVICE = "A quote may be unclosed: fix it, or set `quote: false`.";

/** What holds for all rows of one file. */
export interface CsvHeader {
  charset: Charset;
  dialect: Dialect;
  shape: Shape;
  ragged: boolean;
  nullValue: Buffer | undefined;
  /** The offset where data rows start. */
  dataStart: number;
  /** What a row of the wrong width is measured against, and what else may be the cause. */
  widthSource: string;
  widthAdvice: string;
}

/** Settles the dialect and the columns from the top of a file. */
export async function readHead(
  file: Source,
  options: CsvOptions,
  fields?: Field[],
): Promise<Head<CsvHeader, null>> {
  const { charset } = file;
  const { header = true, ragged = false, nullValue } = options;
  const { start, skipped, sep } = await skipTop(file, options.skipRows);
  const given = options.delimiter ?? sep;
  const sample = await takeSample(file, start, given ? [given] : [undefined, ...DELIMITERS], options);
  const { trial, widthAdvice } = judge(sample, options, skipped, file.path);
  const [first] = trial.rows;

  let names = typeof header === "boolean" ? undefined : header;
  let dataStart = start;
  if (!first && trial.damage) {
    throw damageError(trial.damage, start, "If this line is a title, skip it with `skipRows`.");
  }
  if (!first && trial.starvedAt !== undefined) {
    throw recordTooLarge(start + trial.starvedAt, file.maxRecordBytes, TOO_LARGE_ADVICE);
  }
  if (header === true) {
    // A file without rows has no records, whichever columns were asked for.
    names = first ? namesIn(sample.bytes, first, trial.dialect, start, charset) : options.columns;
    dataStart = start + Math.min(first ? first.end + 1 : 0, sample.bytes.length);
  }
  const width = names?.length ?? first?.cells.length ?? 1;
  const isEmpty = !first && typeof header === "boolean" && trial.starvedAt === undefined;
  const shape = fields
    ? fieldsShape(width, names, isEmpty ? [] : fields, ragged)
    : rowShape(width, names, options);
  return {
    first: { offset: dataStart, state: null },
    notices: shape.lacking.map((reason) => noticeOf("MISSING_COLUMN", reason, file.path)),
    header: {
      charset,
      dialect: trial.dialect,
      shape,
      ragged,
      nullValue: nullValue === undefined ? undefined : charset.encode(nullValue),
      dataStart,
      widthSource: header ? "the header" : "the first row",
      widthAdvice,
    },
  };
}

/** Passes `skipRows` lines, or a `sep=` line, which counts as one of them. */
async function skipTop(
  file: Source,
  skipRows = 0,
): Promise<{ start: number; skipped: number; sep?: string }> {
  const match = SEP_LINE.exec((await file.read(file.start, 1024)).toString("latin1"));
  const skipped = Math.max(skipRows, match ? 1 : 0);
  let start = file.start;
  for (let line = 0; line < skipped; line++) {
    const next = await nextLine(file, start);
    if (next === start) break;
    start = next;
  }
  return { start, skipped, sep: match?.[1] ?? match?.[2] };
}

/** Picks the trial to read by. Throws where going on could take a title for the header unnoticed. */
function judge(
  { bytes, trials }: Sample,
  options: CsvOptions,
  skipped: number,
  path: string,
): { trial: Trial; widthAdvice: string } {
  const { header = true, skipRows } = options;
  const width = typeof header === "boolean" ? undefined : header.length;
  const fit = bestFit(trials, width, DELIMITER_BY_EXTENSION[contentExtensionOf(path)]);
  const table = skipRows === 0 || width === 1 ? undefined : tableBelow(trials, fit);
  // Broken quotes in the first row must not make the file pass for one column.
  const trial = fit ?? table?.trial ?? trials.find(({ rows }) => rows.length === 0) ?? trials[0];
  const mayHaveTitle = header === true && skipRows === undefined;
  const padded = mayHaveTitle && !table ? headerBelowPaddedTitle(trial, bytes) : undefined;
  const top = table?.top ?? padded;
  if (!top) return { trial, widthAdvice: "" };

  const above = skipped + new LineCounter().add(bytes.subarray(0, top.start)).line - 1;
  const skip = `set \`skipRows: ${above}\``;
  // With `ragged`, a narrow header above wide rows is allowed. Without it, the next row reports the mismatch.
  if (!mayHaveTitle || (table && table.trial === fit)) {
    return { trial, widthAdvice: `If the table starts on line ${above + 1}, below a title, ${skip}.` };
  }
  const reason = `The first row looks like a title, with the header on line ${above + 1}. If so, ${skip}.`;
  throw new InputError("TITLE_ROW", `${reason} If the first row is the header, set \`skipRows: 0\`.`);
}

function namesIn(bytes: Buffer, row: Row, dialect: Dialect, base: number, charset: Charset): string[] {
  const raw = bytes.subarray(row.start, row.end);
  if (charset.decode(raw) === undefined) throw invalidBytes(charset, base + row.start, raw);
  return row.cells.map(([start, end]) => unquote(charset.decode(bytes.subarray(start, end)) ?? "", dialect));
}
