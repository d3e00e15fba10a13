/** What the author of a format gives `defineFormat`. */
import type { FileNotice, InputError, TextFormatOptions } from "@inputformat/core";
import { OBJECT_BYTES, type Sized } from "../shared/room.ts";
import { checkValues } from "./values.ts";

/** What `decode` and `decodeMany` are told about a frame. */
export interface FrameContext<H> {
  head: H;
  key: number;
  path: string;
}

/** What `head` gives. */
export interface FoundHead<H> {
  end: number;
  value: H;
  notices?: readonly FileNotice[];
}

/** How to read a format from the top. Positions are indexes into `bytes`. */
export interface FormatDefinition<V, H, K = unknown> extends TextFormatOptions {
  /** What messages call it. */
  name?: string;
  /** Names every setting that moves record boundaries. With it, the checkpoints of a saved plan can be trusted. */
  framing?: string;
  /** Whether files are text: a BOM is skipped, any `encoding` arrives as UTF-8, and errors have line numbers. */
  isText?: boolean;
  /** Whether a file may be an archive, or start as gzip does, without being unpacked. */
  takesAnyBytes?: boolean;
  /** Whether `align` always finds a place within a record's length of a cut, so that planning need not open the file. */
  alignsAnywhere?: boolean;
  /** Reads a file's header: where it ends, and what the other functions need of it. `undefined` asks for more bytes. */
  head?(bytes: Buffer, atEnd: boolean): FoundHead<H> | undefined;
  /**
   * Where the record at `start` ends, which may be past `bytes`. `undefined` asks for more bytes,
   * and with `atEnd` means that the file is truncated.
   */
  frame(bytes: Buffer, start: number, atEnd: boolean, head: H): number | undefined;
  /** Gets exactly one record, and may keep its bytes. `undefined` is a gap, comment or trailer. A throw makes a bad record, and so does an `InputError` that it returns. */
  decode?(bytes: Buffer, context: FrameContext<H>): V | undefined;
  /** In place of `decode`, for a frame that holds many records. A throw makes it one bad record, and so is each `InputError` that it yields. */
  decodeMany?(bytes: Buffer, context: FrameContext<H>): Iterable<V | InputError>;
  /** A record's key, in place of its offset. A throw makes a bad record. */
  key?(value: Exclude<V, InputError>): K;
  /** Any place that is certain to start a record, in a window that ends at a cut. Without it, planning walks the file. */
  align?(bytes: Buffer, head: H): number | undefined;
  /** Where a record probably starts, in the bytes after a cut. With it, a job's workers share the walk. A wrong guess costs only time. */
  guess?(bytes: Buffer, head: H): number | undefined;
}

/** Decodes a frame that holds many records, as they are needed. */
export type DecodeBatches<V, H> = (
  bytes: Buffer,
  context: FrameContext<H>,
) => Iterable<Sized<V | InputError>>;

/** So many values of a frame are held back, and so dropped if `decodeMany` throws. */
const HELD_VALUES = 2 ** 16;

/** The definition's `decodeMany`, if it has one, in batches. */
export function batchDecoderOf<V, H>({
  decodeMany,
}: FormatDefinition<V, H>): DecodeBatches<V, H> | undefined {
  if (!decodeMany) return undefined;
  return function* (bytes, context) {
    let values: (V | InputError)[] = [];
    for (const value of checkValues(decodeMany(bytes, context))) {
      if (values.push(value) < HELD_VALUES) continue;
      yield { values, size: OBJECT_BYTES * values.length };
      values = [];
    }
    yield { values, size: OBJECT_BYTES * values.length };
  };
}
