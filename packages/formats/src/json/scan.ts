import { type Charset, type Chunk, invalidBytes, type Scanner, type Sink } from "@inputformat/core";
import { indexOfLineEnd, isSpace } from "../shared/bytes.ts";
import { MAX_DEPTH, tooDeep } from "../shared/nesting.ts";
import { scanLines } from "../text/lines.ts";
import { hasSureEnd, invalidRecord } from "./faults.ts";
import { type Framer, fastFramer, OPEN_ARRAY, OPEN_OBJECT, TOO_DEEP } from "./framing.ts";
import { AT_TOP, Outline, type OutlineState, type Target } from "./outline.ts";
import { parseExactly } from "./parse.ts";

type ValueSink = Sink<number, unknown>;

const IF_NOT_LINES = "If values span lines or share one, set `layout` to stream or array.";

/** Scans an array, a stream of values, or the arrays that `select` finds. */
export function documentScanner(
  target: Target,
  charset: Charset,
  state: OutlineState,
): Scanner<number, unknown, OutlineState> {
  const outline = new Outline(target, charset, state);
  return {
    state: () => ({ ...outline.state }),
    finish: (offset) => outline.finish(offset),
    scan(chunk, sink) {
      const framer = fastFramer(chunk.bytes, charset);
      const ranges: number[] = [];
      let consumed: number;
      try {
        consumed = outline.walk(chunk, framer, sink && ranges);
      } finally {
        // Records before a fault are still delivered, and a fault in one of them comes first.
        if (sink && ranges.length > 0) deliver(chunk, ranges, framer, charset, sink);
      }
      if (consumed === 0 && chunk.atEnd) throw invalidRecord(chunk.bytes, chunk.offset, charset);
      return consumed;
    },
  };
}

function deliver(
  { bytes, offset }: Chunk,
  ranges: number[],
  framer: Framer,
  charset: Charset,
  sink: ValueSink,
): void {
  const parse = framer.mayHaveBigInts() ? parseExactly : JSON.parse;
  const texts = framer.texts(ranges, charset);
  for (let index = 0; index < texts.length; index++) {
    const text = texts[index];
    const start = ranges[2 * index];
    const value = text === undefined ? undefined : tryParse(parse, text);
    if (value !== undefined) {
      sink.record(offset + start, value);
      continue;
    }
    const record = bytes.subarray(start, ranges[2 * index + 1]);
    const error =
      text === undefined
        ? invalidBytes(charset, offset + start, record)
        : invalidRecord(record, offset + start, charset);
    if (!hasSureEnd(text ?? record.toString("latin1"))) throw error;
    sink.bad(error);
  }
}

/** Scans JSON Lines. Each line is parsed by itself, since invalid lines can be valid together. */
export function linesScanner(charset: Charset, mayBeStream: boolean): Scanner<number, unknown, OutlineState> {
  return {
    state: () => AT_TOP,
    scan(chunk, sink) {
      if (!sink) return scanLines(chunk, charset);
      const { bytes } = chunk;
      const framer = fastFramer(bytes, charset);
      const parse = framer.mayHaveBigInts() ? parseExactly : JSON.parse;
      const lineAt = (offset: number): Buffer => {
        const end = indexOfLineEnd(bytes, offset - chunk.offset);
        return bytes.subarray(offset - chunk.offset, end < 0 ? undefined : end);
      };
      return scanLines(chunk, charset, {
        bad: (error) => sink.bad(error),
        record(offset, text) {
          if (text.length === 0 || (isSpace(text.charCodeAt(0)) && !/[^ \t]/.test(text))) return;
          if (text.length > MAX_DEPTH && isTooDeep(lineAt(offset), offset - chunk.offset, framer)) {
            return sink.bad(tooDeep(offset, lineAt(offset)));
          }
          const value = tryParse(parse, text);
          if (value !== undefined) return sink.record(offset, value);
          const error = invalidRecord(lineAt(offset), offset, charset, IF_NOT_LINES);
          // The lines inside a pretty-printed value could pass for records.
          if (mayBeStream && /^\s*[[{]\s*$/.test(text)) throw error;
          sink.bad(error);
        },
      });
    },
  };
}

function isTooDeep(line: Buffer, start: number, framer: Framer): boolean {
  const first = line.findIndex((byte) => !isSpace(byte));
  if (line[first] !== OPEN_ARRAY && line[first] !== OPEN_OBJECT) return false;
  return framer.valueEnd(start + first, start + line.length, MAX_DEPTH) === TOO_DEEP;
}

function tryParse(parse: (text: string) => unknown, text: string): unknown {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}
