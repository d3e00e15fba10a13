import { type Charset, type Chunk, invalidBytes, type Sink, type Syntax } from "@inputformat/core";
import { CR, indexOfLineEnd, LF, nextLine } from "../shared/bytes.ts";
import { Kernel, textAt } from "../shared/kernel.ts";
import { WASM } from "./kernel.generated.ts";

/** Takes decoded lines. */
export type LineSink = Pick<Sink<number, string>, "record" | "bad">;

interface LineKernel {
  scan(length: number, stop: number, atEnd: boolean, decodes: boolean, out: number): number;
  count(): number;
}

const kernel = new Kernel<LineKernel, "lines">(WASM, { lines: 12 });

/** Records that end with LF, CRLF or CR. */
export const lineSyntax: Syntax<number, string, Charset, null> = {
  framing: "lines/1",
  isText: true,
  markers: () => "\r\n",
  alignsAnywhere: true,
  tooLargeAdvice: "If records end with something other than a line end, set `delimiter`.",
  head: async (file) => ({ header: file.charset, first: { offset: file.start, state: null } }),
  align: async (file, cut, _, { end }) => ({ offset: await nextLine(file, cut - 1, end), state: null }),
  scanner: (charset) => ({ scan: (chunk, sink) => scanLines(chunk, charset, sink), state: () => null }),
};

/** `Scanner.scan` for lines. */
export function scanLines(chunk: Chunk, charset: Charset, sink?: LineSink): number {
  const { bytes, offset, stop, atEnd } = chunk;
  if (!kernel.load(bytes, charset)) return scanPlainLines(chunk, charset, sink);
  const consumed = kernel.exports.scan(bytes.length, stop, atEnd, sink !== undefined, kernel.tables.lines);
  if (!sink) return consumed;
  const strings = kernel.strings(consumed, charset);
  if (!strings) return scanPlainLines(chunk, charset, sink);
  const { words } = kernel;
  const first = kernel.tables.lines >> 2;
  const last = first + kernel.exports.count() * 3;
  for (let at = first; at < last; at += 3) {
    sink.record(offset + words[at], textAt(words, at + 1, strings));
  }
  return consumed;
}

/** The same, but it only adds the start and end of each line to `ranges`. */
export function frameLines(chunk: Chunk, charset: Charset, ranges: number[]): number {
  const { bytes, stop, atEnd } = chunk;
  if (!kernel.load(bytes, charset)) return framePlainLines(chunk, (start, end) => ranges.push(start, end));
  const consumed = kernel.exports.scan(bytes.length, stop, atEnd, false, kernel.tables.lines);
  const { words } = kernel;
  const first = kernel.tables.lines >> 2;
  const last = first + kernel.exports.count() * 3;
  for (let at = first; at < last; at += 3) ranges.push(words[at], words[at + 2]);
  return consumed;
}

function scanPlainLines(chunk: Chunk, charset: Charset, sink?: LineSink): number {
  return framePlainLines(
    chunk,
    (start, end) => sink && deliver(chunk.bytes.subarray(start, end), chunk.offset + start, charset, sink),
  );
}

/** The reference for the kernel, and the way to read what it declines. */
function framePlainLines({ bytes, stop, atEnd }: Chunk, visit: (start: number, end: number) => void): number {
  let start = 0;
  while (start < stop) {
    const found = indexOfLineEnd(bytes, start);
    const end = found < 0 ? bytes.length : found;
    if (!atEnd && (found < 0 || (bytes[end] === CR && end + 1 === bytes.length))) break;
    visit(start, end);
    start = end + (bytes[end] === CR && bytes[end + 1] === LF ? 2 : 1);
  }
  return Math.min(start, bytes.length);
}

/** Decodes one record of text into a sink. */
export function deliver(record: Buffer, offset: number, charset: Charset, sink: LineSink): void {
  const text = charset.decode(record);
  if (text === undefined) sink.bad(invalidBytes(charset, offset, record));
  else sink.record(offset, text);
}
