/** The scanners for JSON Lines and for documents, and what each makes of an invalid record. */
import {
  type Charset,
  type Chunk,
  type InputError,
  invalidBytes,
  type Scanner,
  type Sink,
} from "@inputformat/core";
import { isSpace } from "../shared/bytes.ts";
import { MAX_DEPTH, tooDeep } from "../shared/nesting.ts";
import { TOO_DEEP } from "./constants.ts";
import { hasSureEnd, invalidRecord } from "./faults.ts";
import { type Framer, OPEN_ARRAY, OPEN_OBJECT } from "./framing.ts";
import { AT_TOP, Outline, type OutlineState, type Target } from "./outline.ts";

type ValueSink = Sink<number, unknown>;

/** Gives the framer for a chunk. */
export type Framers = (bytes: Buffer, charset: Charset) => Framer;

const IF_NOT_LINES = "If values span lines or share one, set `layout` to stream or array.";

/** Scans an array, a stream of values, or the arrays that `select` finds. */
export function documentScanner(
  framerFor: Framers,
  target: Target,
  charset: Charset,
  state: OutlineState,
): Scanner<number, unknown, OutlineState> {
  const outline = new Outline(target, charset, state);
  const rules = { charset, isDamage: (record: string) => !hasSureEnd(record) };
  return {
    state: () => ({ ...outline.state }),
    finish: (offset) => outline.finish(offset),
    scan(chunk, sink) {
      const framer = framerFor(chunk.bytes, charset);
      const ranges: number[] = [];
      let consumed: number;
      try {
        consumed = outline.walk(chunk, framer, sink && ranges);
      } finally {
        // Records before a fault are still delivered, and a fault in one of them comes first.
        if (sink) deliver(chunk, ranges, framer, rules, sink);
      }
      if (consumed === 0 && chunk.atEnd) throw invalidRecord(chunk.bytes, chunk.offset, charset);
      return consumed;
    },
  };
}

/** Scans JSON Lines. Each line is parsed by itself, since invalid lines can be valid together. */
export function linesScanner(
  framerFor: Framers,
  charset: Charset,
  mayBeStream: boolean,
): Scanner<number, unknown, OutlineState> {
  // The lines inside a pretty-printed value could pass for records.
  const rules = {
    charset,
    advice: IF_NOT_LINES,
    isDamage: (line: string) => mayBeStream && /^\s*[[{]\s*$/.test(line),
  };
  return {
    state: () => AT_TOP,
    scan(chunk, sink) {
      const { bytes, offset } = chunk;
      const lines: number[] = [];
      const framer = framerFor(bytes, charset);
      const consumed = framer.lines(chunk, lines);
      if (!sink || consumed === 0) return consumed;
      const ranges: number[] = [];
      for (let index = 0; index < lines.length; index += 2) {
        const start = lines[index];
        const end = lines[index + 1];
        let first = start;
        while (first < end && isSpace(bytes[first])) first++;
        const mayBeDeep =
          end - first > MAX_DEPTH && (bytes[first] === OPEN_ARRAY || bytes[first] === OPEN_OBJECT);
        if (mayBeDeep && framer.valueEnd(first, end, MAX_DEPTH) === TOO_DEEP) {
          // It waits to be the first of a chunk, so that the records before it come first.
          if (ranges.length === 0) sink.bad(tooDeep(offset + start, bytes.subarray(start, end)));
          deliver(chunk, ranges, framer, rules, sink);
          return ranges.length > 0 ? start : (lines[index + 2] ?? consumed);
        }
        if (first < end) ranges.push(start, end);
      }
      deliver(chunk, ranges, framer, rules, sink);
      return consumed;
    },
  };
}

/** What a layout makes of an invalid record. */
interface Rules {
  charset: Charset;
  advice?: string;
  isDamage(record: string): boolean;
}

function deliver(
  { bytes, offset }: Chunk,
  ranges: number[],
  framer: Framer,
  rules: Rules,
  sink: ValueSink,
): void {
  if (ranges.length === 0) return;
  const values = framer.values(ranges, rules.charset);
  for (let index = 0; index < values.length; index++) {
    const start = ranges[2 * index];
    if (values[index] !== undefined) sink.record(offset + start, values[index]);
    else sink.bad(faultIn(bytes.subarray(start, ranges[2 * index + 1]), offset + start, rules));
  }
}

/** Returns the error for a bad record, and throws that for damage. */
function faultIn(record: Buffer, offset: number, { charset, advice, isDamage }: Rules): InputError {
  const text = charset.decode(record);
  const error =
    text === undefined
      ? invalidBytes(charset, offset, record)
      : invalidRecord(record, offset, charset, advice);
  if (isDamage(text ?? record.toString("latin1"))) throw error;
  return error;
}
