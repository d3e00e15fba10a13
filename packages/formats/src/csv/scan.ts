import { type Chunk, countOf, InputError, invalidBytes, type Sink } from "@inputformat/core";
import { CR, LF } from "../shared/bytes.ts";
import { Kernel, pooledTextAt, type Strings } from "../shared/kernel.ts";
import { decodeRows } from "./decode.ts";
import { damageError, frameRow, isGap, isSimple, looksEmpty, NONE, type Row } from "./framing.ts";
import type { CsvHeader } from "./head.ts";
import { WASM } from "./kernel.generated.ts";
import type { Cell } from "./shape.ts";

interface CsvKernel {
  select(address: number, width: number, nullBytes: number): void;
  scan(
    length: number,
    stop: number,
    atEnd: boolean,
    delimiter: number,
    quote: number,
    markers: number,
    rows: number,
    cells: number,
  ): number;
  count(): number;
  damaged(): boolean;
}

type RowSink = Sink<number, unknown>;

const kernel = new Kernel<CsvKernel, "selection" | "markers" | "rows" | "cells">(WASM, {
  selection: 1,
  markers: 4,
  rows: 8,
  cells: 8,
});
/** In a small file, filling the pool would cost more than it saves. */
const WORTH_POOLING = 2 ** 15;
const KEEP_NOTHING = new Uint8Array(1);

/** `Scanner.scan` for CSV. */
export function scanRows(chunk: Chunk, header: CsvHeader, sink?: RowSink): number {
  const fast = isSimple(header.dialect) ? scanWithKernel(chunk, header, sink) : undefined;
  return fast ?? scanPlainRows(chunk, header, sink);
}

/** Gives `undefined` to leave the chunk, and the wording of its errors, to the plain scanner. */
function scanWithKernel(chunk: Chunk, header: CsvHeader, sink?: RowSink): number | undefined {
  const { bytes, stop, atEnd } = chunk;
  const { dialect, nullValue } = header;
  if (!sink && stop === bytes.length && (dialect.quote === NONE || !bytes.includes(dialect.quote))) {
    const lastLf = bytes.lastIndexOf(LF);
    if (lastLf >= 0 && !bytes.includes(CR, lastLf)) return lastLf + 1;
  }
  const isPooled = sink && bytes.length >= WORTH_POOLING;
  const keep = isPooled ? header.shape.budgets : sink ? header.shape.keep : KEEP_NOTHING;
  if (!kernel.load(bytes, header.charset, keep.length + (nullValue?.length ?? 0))) return undefined;
  const { selection, markers, rows, cells } = kernel.tables;
  kernel.bytes.set(keep, selection);
  if (nullValue) kernel.bytes.set(nullValue, selection + keep.length);
  kernel.exports.select(selection, keep.length - 1, nullValue?.length ?? -1);
  const delimiter = dialect.delimiter?.[0] ?? NONE;
  const consumed = kernel.exports.scan(
    bytes.length,
    stop,
    atEnd,
    delimiter,
    dialect.quote,
    markers,
    rows,
    cells,
  );
  if (isPooled) keep.set(kernel.bytes.subarray(selection, selection + keep.length));
  if (consumed === 0) return atEnd || kernel.exports.damaged() ? undefined : 0;
  if (!sink) return consumed;
  const strings = kernel.strings(consumed, header.charset);
  if (!strings) return undefined;
  deliverRows(chunk, header, strings, sink);
  return consumed;
}

function deliverRows({ bytes, offset }: Chunk, header: CsvHeader, strings: Strings, sink: RowSink): void {
  const { shape } = header;
  const { width, fromSpans } = shape;
  const { words } = kernel;
  const first = kernel.tables.rows >> 2;
  const last = first + kernel.exports.count() * 4;
  for (let row = first; row < last; row += 4) {
    const start = words[row];
    const found = words[row + 2];
    let span = words[row + 3];
    if (found === width) {
      sink.record(offset + start, fromSpans(words, span, strings));
    } else if (header.ragged) {
      const cells: Cell[] = [];
      for (let column = 0; column < found; column++) {
        const isKept = shape.isKept(column);
        cells.push(isKept ? pooledTextAt(words, span, strings) : "");
        if (isKept) span += 2;
      }
      sink.record(offset + start, shape.fromCells(cells));
    } else {
      refuseWidth(found, header, offset + start, bytes.subarray(start, words[row + 1]), sink);
    }
  }
}

/** The reference for the kernel, and the way to read every other dialect. */
function scanPlainRows(chunk: Chunk, header: CsvHeader, sink?: RowSink): number {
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
    const cells = decoded.next().value as Cell[];
    if (ranges.length !== shape.width && !header.ragged) {
      refuseWidth(ranges.length, header, offset + start, bytes.subarray(start, end), sink);
      continue;
    }
    for (const [column, [from, to]] of ranges.entries()) {
      const isNull = to - from === nullValue?.length && nullValue.compare(bytes, from, to) === 0;
      if (isNull && bytes[from] !== dialect.quote) cells[column] = null;
    }
    sink.record(offset + start, shape.fromCells(cells));
  }
}

function refuseWidth(found: number, header: CsvHeader, offset: number, bytes: Buffer, sink: RowSink): void {
  if (found === 1 && looksEmpty(bytes)) return;
  const { shape, widthSource, widthAdvice } = header;
  const reason = `This row has ${countOf(found, "cell")}, but ${widthSource} has ${shape.width}.`;
  const remedy = `Mend the row, or set \`ragged: true\` to allow rows of any width. ${widthAdvice}`;
  sink.bad(new InputError("FIELD_COUNT", `${reason} ${remedy}`.trimEnd(), { offset, bytes }));
}
