/** Reads CSV with the kernel. */
import type { Chunk } from "@inputformat/core";
import type { Builder } from "../cells/builder.ts";
import { type CellStore, Kernel, valueAt } from "../cells/kernel.ts";
import { CR, FORMAT_TABLES, LF, NO_BYTE, SKIP } from "../cells/layout.ts";
import { refuseMisfit } from "../fields/convert.ts";
import { MARKER_ROOM } from "./constants.ts";
import { isSimple } from "./framing.ts";
import type { CsvHeader } from "./head.ts";
import { WASM } from "./kernel.generated.ts";
import { type RowSink, refuseWidth } from "./plain-scan.ts";
import type { Shape } from "./shape.ts";

interface CsvExports {
  beginNumbers(decimalMark: number): void;
  setDialect(
    quote: number,
    escaper: number,
    delimiterBytes: number,
    commentBytes: number,
    nullBytes: number,
  ): void;
  listMarkers(length: number, markers: number): void;
  frameRows(
    length: number,
    stop: number,
    atEnd: boolean,
    selection: number,
    width: number,
    markers: number,
    rows: number,
    cells: number,
    columns: number,
  ): number;
  frameSimpleRows: CsvExports["frameRows"];
  convertCells(cells: number, columns: number): void;
  count(): number;
  damaged(): boolean;
}

/** In a small file, filling the pool would cost more than it saves. */
const WORTH_POOLING = 2 ** 15;
const SKIP_ALL = Uint16Array.of(SKIP, 0xffff);

export class CsvKernel extends Kernel<CsvExports, "selection" | "markers" | "rows" | "cells" | "columns"> {
  readonly #decimalMark: number;
  /** What the kernel has been given for a large file, and need not be given again. */
  #header: CsvHeader | undefined;
  #selected: Uint16Array | undefined;
  /** Many small files mostly share one header, and so can share its optimised code. */
  #latest: { signature: string; build: Builder | undefined } | undefined;

  constructor(decimal = ".") {
    super(WASM, { selection: 1, numbers: 4, markers: 4, rows: 8, cells: 8, columns: 4 });
    this.#decimalMark = decimal < "\x80" ? decimal.charCodeAt(0) : NO_BYTE;
  }

  /** `Scanner.scan`. It gives `undefined` to leave the chunk, and the wording of its errors, to the plain scanner. */
  scan(chunk: Chunk, header: CsvHeader, sink?: RowSink): number | undefined {
    const { bytes, stop, atEnd } = chunk;
    const { quote } = header.dialect;
    if (!sink && stop === bytes.length && (quote === NO_BYTE || !bytes.includes(quote))) {
      const lastLf = bytes.lastIndexOf(LF);
      if (lastLf >= 0 && !bytes.includes(CR, lastLf)) return lastLf + 1;
    }
    const wanted = sink ? header.shape.selection : SKIP_ALL;
    if (!this.load(bytes, header.charset, wanted.byteLength)) return undefined;
    if (wanted !== this.#selected || header !== this.#header) {
      if (!this.#select(header, wanted, bytes.length >= WORTH_POOLING)) return undefined;
    }
    const { exports } = this;
    const { selection, markers, rows, cells, columns } = this.tables;
    const frameRows = isSimple(header.dialect) ? exports.frameSimpleRows : exports.frameRows;
    exports.listMarkers(bytes.length, markers);
    const consumed = frameRows(
      bytes.length,
      stop,
      atEnd,
      selection,
      wanted.length / 2 - 1,
      markers,
      rows,
      cells,
      columns,
    );
    if (consumed === 0) return atEnd || exports.damaged() ? undefined : 0;
    if (!sink) return consumed;
    exports.convertCells(cells, columns);
    const store = this.store(consumed);
    if (store) this.#deliver(chunk, header, store, sink);
    return store && consumed;
  }

  protected override reset(): void {
    this.#selected = undefined;
    this.exports.beginNumbers(this.#decimalMark);
  }

  /** Loads a file's dialect and the wanted columns. Declines markers that do not fit, and an escape that is part of the delimiter. */
  #select(header: CsvHeader, wanted: Uint16Array, isPooled: boolean): boolean {
    const { dialect, nullValue } = header;
    // The budgets that are left go back, so that a column whose values do not repeat stays out of the pool.
    this.#selected?.set(new Uint16Array(this.bytes.buffer, this.tables.selection, this.#selected.length));
    this.#selected = undefined;
    const loaded = new Uint16Array(this.bytes.buffer, this.tables.selection, wanted.length);
    loaded.set(wanted);
    for (let at = 0; at < loaded.length && !isPooled; at += 2) if (loaded[at] !== SKIP) loaded[at + 1] = 0;
    const { delimiter, quote, escape: escaper, comment } = dialect;
    for (const [index, marker] of [delimiter, comment, nullValue].entries()) {
      if (marker && marker.length > MARKER_ROOM) return false;
      if (marker) this.bytes.set(marker, FORMAT_TABLES + index * MARKER_ROOM);
    }
    this.exports.setDialect(
      quote,
      escaper,
      delimiter?.length ?? 0,
      comment?.length ?? 0,
      nullValue?.length ?? -1,
    );
    if (escaper !== NO_BYTE && delimiter?.includes(escaper)) return false;
    if (isPooled) [this.#header, this.#selected] = [header, wanted];
    return true;
  }

  #deliver({ bytes, offset }: Chunk, header: CsvHeader, store: CellStore, sink: RowSink): void {
    const { shape } = header;
    const { words } = this;
    const { width, signature } = shape;
    if (this.#latest?.signature !== signature) this.#latest = { signature, build: shape.compile() };
    const { build } = this.#latest;
    const last = (this.tables.rows >>> 2) + this.exports.count() * 4;
    for (let row = this.tables.rows >>> 2; row < last; row += 4) {
      const start = words[row];
      const found = words[row + 2];
      try {
        if (found === width && build) sink.record(offset + start, build(words, words[row + 3], store));
        else if (found === width || header.ragged)
          sink.record(offset + start, buildInLoop(shape, found, words, words[row + 3], store));
        else refuseWidth(found, header, offset + start, bytes.subarray(start, words[row + 1]), sink);
      } catch (thrown) {
        refuseMisfit(thrown, offset + start, bytes.subarray(start, words[row + 1]), sink);
      }
    }
  }
}

function buildInLoop(
  { selection, fromCells }: Shape,
  width: number,
  words: Int32Array,
  at: number,
  store: CellStore,
): unknown {
  const cells = new Array(width);
  for (let column = 0, cell = 0; column < width; column++)
    if (selection[Math.min(2 * column, selection.length - 2)] !== SKIP)
      cells[column] = valueAt(words, at + 2 * cell++, store);
  return fromCells(cells);
}
