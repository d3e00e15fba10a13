/** The encoder of a format whose file is its values end to end. Each task compresses its own. */
import { gzipSync } from "node:zlib";
import {
  type Encoded,
  joinBytes,
  type OutputFormat,
  PlainWriter,
  type RecordWriter,
} from "@inputformat/core";
import { FULL_BYTES, GuardedBuffer, type OutputBuffer, writingValue } from "./buffer.ts";
import type { OutputChoice } from "./choice.ts";
import { type Columns, type Encoder, type Joiner, type Known, NOTHING, RunJoiner } from "./encoder.ts";

/** Each gzip member holds this much, so that the bytes do not depend on when output is sent. */
const MEMBER_BYTES = 2 ** 20;

export class PlainEncoder implements Encoder {
  readonly choice: OutputChoice;
  readonly extension: string;
  readonly given: Known;
  readonly hasColumns: boolean;
  readonly fullBytes: number;
  readonly #format: OutputFormat;

  constructor(format: OutputFormat, choice: OutputChoice) {
    this.choice = choice;
    this.extension = format.extension + (choice.isGzipped ? ".gz" : "");
    this.given = format.columns?.map((name) => ({ name }));
    this.hasColumns = (format.columnsOf ?? format.columns) !== undefined;
    this.fullBytes = choice.isGzipped ? MEMBER_BYTES : FULL_BYTES;
    this.#format = format;
  }

  columnsFrom(known: Known): Columns | undefined {
    return this.hasColumns ? known?.map(({ name }) => name) : [];
  }

  columnsOf(first: unknown, known: Known): Columns {
    return this.columnsFrom(known) ?? writingValue(() => [...(this.#format.columnsOf?.(first) ?? [])]);
  }

  accepts(): boolean {
    return true;
  }

  buffer(columns: Columns): OutputBuffer<Uint8Array> {
    const [format, names] = [this.#format, columns as string[]];
    const writer: RecordWriter = format.createRecordWriter?.(names) ?? new PlainWriter(format, names);
    if (!this.choice.isGzipped) return new GuardedBuffer(writer, this.fullBytes, () => writer.take());
    let waiting = NOTHING;
    return new GuardedBuffer(writer, this.fullBytes, (isLast) => {
      waiting = waiting.length > 0 ? joinBytes([waiting, writer.take()]) : writer.take();
      const members: Uint8Array[] = [];
      while (waiting.length >= MEMBER_BYTES || (isLast && waiting.length > 0)) {
        members.push(gzipSync(waiting.subarray(0, MEMBER_BYTES)));
        waiting = waiting.subarray(MEMBER_BYTES);
      }
      return joinBytes(members);
    });
  }

  joiner(): Joiner {
    const format = this.#format;
    const header = (columns: Columns): Encoded =>
      writingValue(() => format.header?.(columns as string[]) ?? "");
    const footer = (): Encoded => writingValue(() => format.footer?.() ?? "");
    return new RunJoiner({
      header: (columns) => this.#packed(header(columns)),
      separator: () => this.separator(),
      footer: () => this.#packed(footer()),
      // A file of no bytes would not be gzip, so even an empty one gets a member.
      empty: (columns) => this.#packed(joinBytes([header(columns), footer()]), true),
    });
  }

  separator(): Uint8Array {
    return this.#packed(this.#format.separator ?? "");
  }

  #packed(encoded: Encoded, isWholeFile = false): Uint8Array {
    return this.choice.isGzipped && (encoded.length > 0 || isWholeFile)
      ? gzipSync(encoded)
      : joinBytes([encoded]);
  }
}
