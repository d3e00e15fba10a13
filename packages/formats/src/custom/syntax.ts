/** The `Syntax` behind `defineFormat`, which checks all that the user's functions return. */
import { isUtf8 } from "node:buffer";
import { crc32 } from "node:zlib";
import {
  type AlignBounds,
  type Aligned,
  type Chunk,
  describeThrown,
  type Head,
  InputError,
  invalidBytes,
  noticesAbout,
  publicPath,
  recordTooLarge,
  type Scanner,
  type Sink,
  type Source,
  type Syntax,
} from "@inputformat/core";
import { PausingScanner } from "../shared/pausing.ts";
import { BATCH_BYTES, type Sized } from "../shared/room.ts";
import {
  batchDecoderOf,
  type DecodeBatches,
  type FormatDefinition,
  type FoundHead,
  type FrameContext,
} from "./definition.ts";
import { WrongResult } from "./values.ts";

const FIRST_HEAD = 2 ** 12;
/** With small chunks, as in the split check, `head` is shown only this many bytes at first. */
const SHORTEST_HEAD = 64;
/** The first window is small, so that `align` meets windows that start in mid-record even in a small sample. */
const FIRST_WINDOW = 64;
const LARGEST_WINDOW = 2 ** 24;

interface Header<H> {
  head: H;
  file: Pick<Source, "maxRecordBytes" | "start" | "charset" | "path">;
}

export class CustomSyntax<V, H> implements Syntax<number, V, Header<H>, null> {
  readonly framing: string;
  readonly isFramingPartial: boolean;
  readonly alignsAnywhere: boolean;
  readonly isText: boolean;
  readonly takesAnyBytes: boolean | undefined;
  readonly guess: Syntax<number, V, Header<H>, null>["guess"];
  readonly #definition: FormatDefinition<V, H>;
  readonly #decodeBatches: DecodeBatches<V, H> | undefined;
  readonly #name: string;

  constructor(
    definition: FormatDefinition<V, H>,
    decodeBatches: DecodeBatches<V, H> | undefined = batchDecoderOf(definition),
  ) {
    const { name, framing, head, frame, guess } = definition;
    this.framing = `custom/1 ${name ?? crc32(`${head}${frame}`)}${framing === undefined ? "" : ` ${JSON.stringify(framing)}`}`;
    // The functions may close over settings, which their text does not show.
    this.isFramingPartial = framing === undefined;
    this.alignsAnywhere = definition.alignsAnywhere === true;
    this.isText = definition.isText ?? definition.encoding !== undefined;
    this.takesAnyBytes = definition.takesAnyBytes;
    if (guess)
      this.guess = (bytes, offset, header) => {
        const index = this.#call("guess", offset, () => guess(bytes, header.head));
        return Number.isInteger(index) ? { offset: offset + (index as number), state: null } : undefined;
      };
    this.#definition = definition;
    this.#decodeBatches = decodeBatches;
    this.#name = name === undefined ? "custom format" : `format ${name}`;
  }

  adviseOn(records: number, bytes: number): string | undefined {
    return records === 0 && bytes > 0
      ? `The ${this.#name} gave no records. Check that decode() returns a value.`
      : undefined;
  }

  async head(file: Source): Promise<Head<Header<H>, null>> {
    const { start, maxRecordBytes, charset } = file;
    const { end, value, notices } = await this.#readHead(file);
    return {
      header: { head: value, file: { start, maxRecordBytes, charset, path: publicPath(file.path) } },
      first: { offset: start + end, state: null },
      notices: noticesAbout(file.path, notices),
    };
  }

  async align(
    file: Source,
    cut: number,
    { head }: Header<H>,
    { floor }: AlignBounds,
  ): Promise<Aligned<null>> {
    const { align } = this.#definition;
    if (!align) return undefined;
    const largest = Math.max(LARGEST_WINDOW, this.alignsAnywhere ? 8 * file.maxRecordBytes : 0);
    for (let size = FIRST_WINDOW; size <= largest; size *= 8) {
      const from = Math.max(cut - size, floor);
      const bytes = await file.read(from, cut - from);
      const index = this.#call("align", cut, () => align(bytes, head));
      if (index !== undefined && !(Number.isInteger(index) && index >= 0 && index <= bytes.length)) {
        throw this.#fault(
          `align() returned ${index}. It must give an index into its ${bytes.length} bytes, or undefined`,
          cut,
        );
      }
      if (index !== undefined) return { offset: from + index, state: null };
      if (from === floor) break;
    }
    return undefined;
  }

  scanner(header: Header<H>): Scanner<number, V, null> {
    const decodeBatches = this.#decodeBatches;
    if (decodeBatches)
      return new PausingScanner((chunk, sink) => this.#scanBatches(decodeBatches, header, chunk, sink));
    return { state: () => null, scan: (chunk, sink) => this.#scan(header, chunk, sink) };
  }

  #scan(header: Header<H>, chunk: Chunk, sink: Sink<number, V> | undefined): number {
    const { decode } = this.#definition;
    const { bytes, offset, stop } = chunk;
    /** Core reuses the chunk's memory, and values may keep their bytes. */
    let copy: Buffer | undefined;
    let start = 0;
    for (let end: number | undefined; start < stop; start = end) {
      end = this.#frame(header, chunk, start);
      if (end === undefined) break;
      const key = offset + start;
      if (!sink || (this.isText && refusesText(header, bytes.subarray(start, end), key, sink))) continue;
      copy ??= Buffer.from(bytes);
      let value: V | undefined;
      try {
        value = decode?.(copy.subarray(start, end), contextOf(header, key));
      } catch (thrown) {
        sink.bad(this.#threw("decode", thrown, key, bytes.subarray(start, end)));
      }
      if (value instanceof InputError) sink.bad(value.at({ offset: key, bytes: copy.subarray(start, end) }));
      else if (value !== undefined) this.#deliver(value, key, offset + end, sink);
    }
    return this.#consumed(chunk, start);
  }

  #deliver(value: V, offset: number, end: number | undefined, sink: Sink<number, V>): void {
    const { key: keyOf } = this.#definition;
    let key: unknown;
    try {
      key = keyOf?.(value as never);
    } catch (thrown) {
      sink.bad(this.#threw("key", thrown, offset));
      return;
    }
    if (keyOf) sink.keyed(key as number, value, offset, end);
    else sink.record(offset, value, end);
  }

  *#scanBatches(
    decode: DecodeBatches<V, H>,
    header: Header<H>,
    given: Chunk,
    sink: Sink<number, V> | undefined,
  ): Generator<void, number> {
    const chunk = sink ? { ...given, bytes: Buffer.from(given.bytes) } : given;
    let start = 0;
    let waiting = 0;
    for (let end: number | undefined; start < chunk.stop; start = end) {
      end = this.#frame(header, chunk, start);
      if (end === undefined) break;
      if (!sink) continue;
      const key = chunk.offset + start;
      const frame = chunk.bytes.subarray(start, end);
      if (this.isText && refusesText(header, frame, key, sink)) continue;
      for (const { values, size } of this.#batchesOf(decode, frame, contextOf(header, key), key)) {
        for (const value of values) {
          if (value instanceof InputError) sink.bad(value.at({ offset: key }));
          else if (value !== undefined) this.#deliver(value, key, undefined, sink);
        }
        waiting += size;
        if (waiting < BATCH_BYTES) continue;
        waiting = 0;
        yield;
      }
    }
    return this.#consumed(chunk, start);
  }

  /** What is thrown becomes a bad record, in a batch of its own. */
  *#batchesOf(
    decode: DecodeBatches<V, H>,
    frame: Buffer,
    context: FrameContext<H>,
    key: number,
  ): Generator<Sized<V | InputError>> {
    try {
      yield* decode(frame, context);
    } catch (thrown) {
      yield { values: [this.#threw("decodeMany", thrown, key, frame)], size: 0 };
    }
  }

  /** Where the frame at `start` ends, or `undefined` if that is not in the chunk. */
  #frame({ head, file }: Header<H>, { bytes, offset, atEnd }: Chunk, start: number): number | undefined {
    const { frame } = this.#definition;
    const key = offset + start;
    let end: number | undefined;
    try {
      end = frame(bytes, start, atEnd, head);
    } catch (thrown) {
      throw this.#threw("frame", thrown, key);
    }
    if (end === undefined) return undefined;
    if (!Number.isInteger(end) || end <= start) {
      throw this.#fault(
        `frame() returned ${end} for start ${start}. It must give the index where the record ends, which is above start, or undefined`,
        key,
      );
    }
    if (end - start > file.maxRecordBytes)
      throw recordTooLarge(key, file.maxRecordBytes, `That is what the ${this.#name} framed.`);
    return end > bytes.length ? undefined : end;
  }

  /** The result of a scan that framed `length` bytes. */
  #consumed({ offset, atEnd }: Chunk, length: number): number {
    if (length > 0 || !atEnd) return length;
    const reason = `The file ends inside the record that starts here, as the ${this.#name} frames it.`;
    throw new InputError(
      "TRUNCATED",
      `${reason} If the file is complete, frame() must give the last record's end when atEnd is true.`,
      { offset },
    );
  }

  async #readHead(file: Source): Promise<FoundHead<H>> {
    const { head } = this.#definition;
    const nothing = { end: 0, value: undefined as H };
    if (!head) return nothing;
    const firstSize = Math.min(Math.max(file.chunkSize ?? FIRST_HEAD, SHORTEST_HEAD), FIRST_HEAD);
    for (let size = firstSize; ; size *= 4) {
      const bytes = Buffer.from(await file.read(file.start, size));
      if (bytes.length === 0) return nothing;
      const atEnd = bytes.length < size;
      const found = this.#call("head", 0, () => head(bytes, atEnd));
      if (found !== undefined && !(Number.isInteger(found?.end) && found.end >= 0)) {
        throw this.#fault("head() must return { end, value }, or undefined to ask for more bytes", 0);
      }
      if (found && found.end <= bytes.length) return found;
      if (atEnd)
        throw new InputError(
          "TRUNCATED",
          `The file ends inside the header of the ${this.#name}. Get a complete copy of it.`,
        );
      if (size > file.maxRecordBytes)
        throw recordTooLarge(0, file.maxRecordBytes, `The ${this.#name} found no end to the header.`);
    }
  }

  #call<T>(step: string, offset: number, call: () => T): T {
    try {
      return call();
    } catch (thrown) {
      throw this.#threw(step, thrown, offset);
    }
  }

  #threw(step: string, cause: unknown, offset: number, bytes?: Buffer): InputError {
    if (cause instanceof InputError) return cause.at({ offset, bytes });
    if (cause instanceof WrongResult)
      return this.#fault(`${step}() ${cause.message}`, offset, { bytes, cause });
    const isShortRead =
      !step.startsWith("decode") &&
      /OUT_OF_(RANGE|BOUNDS)/.test(String((cause as NodeJS.ErrnoException)?.code));
    const remedy = isShortRead
      ? "Where too few bytes are left, it must return undefined"
      : "Fix the file, or the format";
    return this.#fault(`${step}() threw ${describeThrown(cause)}. ${remedy}`, offset, { bytes, cause });
  }

  #fault(what: string, offset: number, details?: { bytes?: Buffer; cause: unknown }): InputError {
    return new InputError("CUSTOM_FORMAT", `In the ${this.#name}, at offset ${offset}, ${what}.`, {
      offset,
      ...details,
    });
  }
}

function contextOf<H>({ head, file }: Header<H>, offset: number): FrameContext<H> {
  return { head, key: offset === file.start ? 0 : offset, path: file.path };
}

/** Reports a frame as bad if it is not UTF-8, and gives whether it did. */
function refusesText<H>(
  { file }: Header<H>,
  frame: Buffer,
  offset: number,
  sink: Pick<Sink<number, never>, "bad">,
): boolean {
  if (isUtf8(frame)) return false;
  sink.bad(invalidBytes(file.charset, offset, frame));
  return true;
}
