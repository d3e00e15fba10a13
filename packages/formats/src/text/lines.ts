/** Records that end with LF, CRLF or CR. */
import type { Charset, Chunk, Sink, Syntax } from "@inputformat/core";
import { cellSource, compileBuilder, sourceOf } from "../cells/builder.ts";
import { cellAt, Kernel } from "../cells/kernel.ts";
import { nextLine } from "../shared/bytes.ts";
import { WASM } from "./kernel.generated.ts";
import { type LineSink, scanPlainLines } from "./plain-lines.ts";

interface LineExports {
  findLines(length: number, stop: number, atEnd: boolean, out: number): number;
  lineCount(): number;
}

const ENTRIES = { stride: 4, test: "true", at: "row + 1" };

export class LineKernel extends Kernel<LineExports, "lines"> {
  readonly #builder = compileBuilder(sourceOf(cellSource(0, [])));

  constructor() {
    super(WASM, { lines: 16 });
  }

  /** `Scanner.scan`, which gives `undefined` to decline the chunk. */
  scan({ bytes, offset, stop, atEnd }: Chunk, charset: Charset, sink?: LineSink): number | undefined {
    if (!this.load(bytes, charset)) return undefined;
    const { exports, tables, words } = this;
    const consumed = exports.findLines(bytes.length, stop, atEnd, sink ? tables.lines : 0);
    if (!sink) return consumed;
    const store = this.store(consumed);
    if (!store) return undefined;
    const last = (tables.lines >>> 2) + exports.lineCount() * 4;
    const scanned = { words, store, offset, last, sink, refuse() {} };
    for (let at = this.mapRun(this.#builder, ENTRIES, scanned, tables.lines >>> 2); at < last; at += 4)
      sink.record(offset + words[at], cellAt(words, at + 1, store) as string, offset + words[at + 3]);
    return consumed;
  }
}

/** `Scanner.scan` for lines, with a kernel of its own. */
export function lineScanner(): (chunk: Chunk, charset: Charset, sink?: LineSink) => number {
  const kernel = new LineKernel();
  return (chunk, charset, sink) => kernel.scan(chunk, charset, sink) ?? scanPlainLines(chunk, charset, sink);
}

export function lineSyntax(): Syntax<number, string, Charset, null> {
  const scanLines = lineScanner();
  return {
    framing: "lines/1",
    isText: true,
    markers: () => "\r\n",
    alignsAnywhere: true,
    tooLargeAdvice: "If records end with something other than a line end, set `delimiter`.",
    head: (file) => ({ header: file.charset, first: { offset: file.start, state: null } }),
    align: async (file, cut, _, { end }) => ({ offset: await nextLine(file, cut - 1, end), state: null }),
    scanner: (charset) => ({ scan: (chunk, sink) => scanLines(chunk, charset, sink), state: () => null }),
  };
}

/** Lines as the records of another format. `takerFor` gives the function that takes each decoded line of a chunk. */
export function mappedLineSyntax<K, V>(
  takerFor: (sink: Sink<K, V>, chunk: Chunk) => LineSink["record"],
): Syntax<K, V, Charset, null> {
  const scanLines = lineScanner();
  return {
    ...lineSyntax(),
    tooLargeAdvice: undefined,
    scanner: (charset) => ({
      state: () => null,
      scan: (chunk, sink) =>
        scanLines(chunk, charset, sink && { bad: (error) => sink.bad(error), record: takerFor(sink, chunk) }),
    }),
  };
}
