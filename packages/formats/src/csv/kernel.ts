/** Reads CSV with the kernel, which takes the dialects of single bytes. */
import type { Chunk } from "@inputformat/core";
import { type Builder, compileBuilder } from "../cells/builder.ts";
import { cellAt, Kernel, type Strings } from "../cells/kernel.ts";
import { CR, LF, NO_BYTE } from "../cells/layout.ts";
import { isSimple } from "./framing.ts";
import type { CsvHeader } from "./head.ts";
import { WASM } from "./kernel.generated.ts";
import { type RowSink, refuseWidth } from "./plain-scan.ts";
import type { Cell, Shape } from "./shape.ts";

interface CsvExports {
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

/** In a small file, filling the pool would cost more than it saves. */
const WORTH_POOLING = 2 ** 15;
const KEEP_NOTHING = new Uint8Array(1);

export class CsvKernel extends Kernel<CsvExports, "selection" | "markers" | "rows" | "cells"> {
  /** Many small files mostly share one header, and so can share its optimised code. */
  #latest: { source: string; build: Builder | undefined } | undefined;

  constructor() {
    super(WASM, { selection: 1, markers: 4, rows: 8, cells: 8 });
  }

  /** `Scanner.scan`. It gives `undefined` to leave the chunk, and the wording of its errors, to the plain scanner. */
  scan(chunk: Chunk, header: CsvHeader, sink?: RowSink): number | undefined {
    const { bytes, stop, atEnd } = chunk;
    const { dialect, nullValue, shape } = header;
    if (!isSimple(dialect)) return undefined;
    if (!sink && stop === bytes.length && (dialect.quote === NO_BYTE || !bytes.includes(dialect.quote))) {
      const lastLf = bytes.lastIndexOf(LF);
      if (lastLf >= 0 && !bytes.includes(CR, lastLf)) return lastLf + 1;
    }
    const isPooled = sink && bytes.length >= WORTH_POOLING;
    const keep = isPooled ? shape.budgets : sink ? shape.keep : KEEP_NOTHING;
    if (!this.load(bytes, header.charset, keep.length + (nullValue?.length ?? 0))) return undefined;
    const { exports } = this;
    const { selection, markers, rows, cells } = this.tables;
    this.bytes.set(keep, selection);
    if (nullValue) this.bytes.set(nullValue, selection + keep.length);
    exports.select(selection, keep.length - 1, nullValue?.length ?? -1);
    const delimiter = dialect.delimiter?.[0] ?? NO_BYTE;
    const consumed = exports.scan(bytes.length, stop, atEnd, delimiter, dialect.quote, markers, rows, cells);
    if (isPooled) keep.set(this.bytes.subarray(selection, selection + keep.length));
    if (consumed === 0) return atEnd || exports.damaged() ? undefined : 0;
    if (!sink) return consumed;
    const strings = this.strings(consumed);
    if (strings) this.#deliver(chunk, header, strings, sink);
    return strings && consumed;
  }

  #deliver({ bytes, offset }: Chunk, header: CsvHeader, strings: Strings, sink: RowSink): void {
    const { shape } = header;
    const { words } = this;
    const { width, source } = shape;
    if (this.#latest?.source !== source) this.#latest = { source, build: compileBuilder(source) };
    const { build } = this.#latest;
    const last = (this.tables.rows >> 2) + this.exports.count() * 4;
    for (let row = this.tables.rows >> 2; row < last; row += 4) {
      const start = words[row];
      const found = words[row + 2];
      if (found === width && build) sink.record(offset + start, build(words, words[row + 3], strings));
      else if (found === width || header.ragged)
        sink.record(offset + start, buildInLoop(shape, found, words, words[row + 3], strings));
      else refuseWidth(found, header, offset + start, bytes.subarray(start, words[row + 1]), sink);
    }
  }
}

function buildInLoop(shape: Shape, width: number, words: Int32Array, at: number, strings: Strings): unknown {
  let kept = 0;
  const cellOf = (_: unknown, column: number): Cell =>
    shape.isKept(column) ? (cellAt(words, at + 2 * kept++, strings) as Cell) : "";
  return shape.fromCells(Array.from({ length: width }, cellOf));
}
