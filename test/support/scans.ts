/** Helpers for the unit tests that hold a kernel to its plain scanner. */
import { Readable } from "node:stream";
import { type Charset, type Chunk, InputError, readRecords, type Sink, UTF8 } from "@inputformat/core";

export type Scan = (chunk: Chunk, sink?: Sink<number, never>) => number | undefined;

/** A chunk of these bytes that stops and ends anywhere. */
export function anyChunk(bytes: Buffer, { below }): Chunk {
  return {
    bytes,
    offset: 100,
    stop: below(3) ? bytes.length : below(bytes.length + 1),
    atEnd: below(2) === 0,
  };
}

/** All that one scan does: what it gives its sink, in order, and what it returns or throws. */
export function outcomeOf(scan: Scan, chunk: Chunk, isWalk = false): { found: unknown[]; consumed: unknown } {
  const found: unknown[] = [];
  const describe = ({ code, message, bytes }: InputError) => ({ code, message, bytes });
  const add = (key: number, value: unknown) => void found.push([key, value]);
  try {
    return {
      found,
      consumed: scan(
        chunk,
        isWalk
          ? undefined
          : {
              record: add,
              keyed: add,
              bad: (error) => found.push(describe(error)),
              notice: (...given) => found.push(given),
            },
      ),
    };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { found, consumed: describe(error) };
  }
}

/** The `Source` of a file with these bytes. */
export function sourceOf(bytes: Buffer, charset: Charset = UTF8) {
  return {
    path: "/input",
    start: 0,
    charset,
    maxRecordBytes: 2 ** 24,
    read: async (at: number, length: number) => bytes.subarray(at, at + length),
  };
}

export const LATIN1: Charset = {
  name: "latin1",
  isUtf8: false,
  upperHalf: String.fromCharCode(...Array.from({ length: 128 }, (_, index) => 128 + index)),
  decode: (bytes) => bytes.toString("latin1"),
  encode: (text) => Buffer.from(text, "latin1"),
};

/** The records that a format gives for some text. */
export async function recordsOf(format, text: string, options = {}) {
  const records = [];
  for await (const batch of readRecords(format, Readable.from(Buffer.from(text)), options).batches())
    records.push(...batch);
  return records;
}
