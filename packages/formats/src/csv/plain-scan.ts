/** Reads CSV in plain code: the reference for the kernel, and the way to read what it declines. */
import { createRequire } from "node:module";
import { type Charset, type Chunk, countOf, InputError, invalidBytes, type Sink } from "@inputformat/core";
import { NO_BYTE } from "../cells/layout.ts";
import { refuseMisfit } from "../fields/convert.ts";
import { type Dialect, damageError, frameRow, isGap, looksEmpty, type Row } from "./framing.ts";
import type { CsvHeader } from "./head.ts";

export type RowSink = Sink<number, unknown>;

export function scanPlainRows(chunk: Chunk, header: CsvHeader, sink?: RowSink): number {
  const { bytes, offset, stop, atEnd } = chunk;
  const rows: Row[] = [];
  let start = 0;
  while (start < stop) {
    const row = frameRow(bytes, start, atEnd, header.dialect);
    // The rows before damage are delivered first, and the next scan meets it again.
    if (row && "code" in row && start === 0) throw damageError(row, offset);
    if (!row || "code" in row) break;
    if (sink && !isGap(row)) rows.push(row);
    start = row.end + 1;
  }
  if (sink) deliverPlainRows(chunk, rows, header, sink);
  return Math.min(start, bytes.length);
}

function deliverPlainRows({ bytes, offset }: Chunk, rows: Row[], header: CsvHeader, sink: RowSink): void {
  const { charset, dialect, shape, nullValue } = header;
  const texts = rows.map(({ start, end }) => charset.decode(bytes.subarray(start, end)));
  const decoded = decodeRows(
    texts.filter((text) => text !== undefined),
    dialect,
    charset,
  ).values();
  for (const [index, { start, end, cells: ranges }] of rows.entries()) {
    if (texts[index] === undefined) {
      sink.bad(invalidBytes(charset, offset + start, bytes.subarray(start, end)));
      continue;
    }
    const cells = decoded.next().value as (string | null)[];
    if (ranges.length !== shape.width && !header.ragged) {
      refuseWidth(ranges.length, header, offset + start, bytes.subarray(start, end), sink);
      continue;
    }
    for (const [column, [from, to]] of ranges.entries()) {
      const isNull = to - from === nullValue?.length && nullValue.compare(bytes, from, to) === 0;
      if (isNull && bytes[from] !== dialect.quote) cells[column] = null;
    }
    try {
      sink.record(offset + start, shape.fromCells(cells));
    } catch (thrown) {
      refuseMisfit(thrown, offset + start, bytes.subarray(start, end), sink);
    }
  }
}

export function refuseWidth(
  found: number,
  header: CsvHeader,
  offset: number,
  bytes: Buffer,
  sink: RowSink,
): void {
  if (found === 1 && looksEmpty(bytes)) return;
  const { shape, widthSource, widthAdvice } = header;
  const reason = `This row has ${countOf(found, "cell")}, but ${widthSource} has ${shape.width}.`;
  const remedy = `Fix the row, or set \`ragged: true\` to allow rows of any width. ${widthAdvice}`;
  sink.bad(new InputError("FIELD_COUNT", `${reason} ${remedy}`.trimEnd(), { offset, bytes }));
}

/** No UTF-8 text holds this byte. csv-parse needs a delimiter even for one column. */
const NO_DELIMITER = Buffer.of(0xff);

/**
 * Splits rows into cells with csv-parse. It is lenient enough to merge broken rows without a
 * word, so it is given only rows that `frameRow` has accepted.
 */
function decodeRows(rows: string[], dialect: Dialect, charset: Charset): string[][] {
  if (rows.length === 0) return [];
  const { delimiter, quote, escape: escaper } = dialect;
  const { parse } = createRequire(import.meta.url)("csv-parse/sync") as typeof import("csv-parse/sync");
  return parse(`${rows.join("\n")}\n`, {
    delimiter: delimiter ? charset.decode(delimiter) : NO_DELIMITER,
    quote: quote !== NO_BYTE && String.fromCharCode(quote),
    escape: quote !== NO_BYTE && String.fromCharCode(escaper === NO_BYTE ? quote : escaper),
    record_delimiter: "\n",
    relax_quotes: true,
    relax_column_count: true,
  });
}
