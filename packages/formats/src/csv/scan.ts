/** The CSV scanner. It cuts off the footer and padding, and hands the rows to the kernel or the plain scanner. */
import type { Chunk, Scanner } from "@inputformat/core";
import { CR, LF } from "../shared/bytes.ts";
import { isLineEnd, lastTotal, tableEnd } from "./footer.ts";
import type { CsvHeader } from "./head.ts";
import type { CsvKernel } from "./kernel.ts";
import { type RowSink, scanPlainRows } from "./plain-scan.ts";

/** The state is whether the last byte was a CR. */
export class CsvScanner implements Scanner<number, unknown, boolean> {
  readonly #kernel: CsvKernel;
  readonly #header: CsvHeader;
  #isAfterCr: boolean;

  constructor(kernel: CsvKernel, header: CsvHeader, isAfterCr: boolean) {
    this.#kernel = kernel;
    this.#header = header;
    this.#isAfterCr = isAfterCr;
  }

  state(): boolean {
    return this.#isAfterCr;
  }

  scan(chunk: Chunk, sink?: RowSink): number {
    const consumed = this.#scanTable(chunk, sink);
    if (consumed > 0) this.#isAfterCr = chunk.bytes[consumed - 1] === CR;
    return consumed;
  }

  #scanTable({ bytes: all, offset, stop: given, atEnd, isCutOff }: Chunk, sink?: RowSink): number {
    const header = this.#header;
    // The LF of a CRLF starts no line.
    if (header.skipFooter && this.#isAfterCr && all[0] === LF) return 1;
    const end = tableEnd(all, header.skipFooter ?? 0);
    if (end === 0) return atEnd ? all.length : 0;
    const bytes = end < all.length ? all.subarray(0, end) : all;
    let stop = Math.min(given, end);
    const mayEnd = sink && !isCutOff && header.skipFooter === undefined;
    const total = mayEnd ? lastTotal(bytes, header) : undefined;
    if (total && header.totalsAt.every((other) => other === offset + total.start)) {
      // The row waits to be the first of a chunk that shows whether the file ends with it.
      if (total.start > 0 || !atEnd) stop = Math.min(stop, total.start);
      else sink?.notice("TOTAL_ROW", totalAdvice(total.lines), offset);
    }
    const chunk = { bytes, offset, stop, atEnd, isAfterCr: this.#isAfterCr };
    const consumed =
      stop === 0 ? 0 : (this.#kernel.scan(chunk, header, sink) ?? scanPlainRows(chunk, header, sink));
    // Padding right after the last row is part of that row's line.
    return atEnd && consumed === end && !isLineEnd(bytes[end - 1]) ? all.length : consumed;
  }
}

function totalAdvice(lines: number): string {
  return `The last row looks like a total, and was read as a record. To leave it out, set \`skipFooter: ${lines}\`. If it is data, set \`skipFooter: 0\`.`;
}
