/** Holds a job's output until it is sent on: as copies of the values, or as the bytes of an output format. */
import { describeThrown, type OutputFormat } from "@inputformat/core";
import { Copier } from "../job/copy.ts";
import { JobError } from "../job/errors.ts";
import { HeapGuard, outOfMemory } from "../job/heap.ts";

const FULL_BYTES = 2 ** 16;
/** A buffer grows past full only while one record emits, and is then checked against the heap this often. */
const CHECK_BYTES = 2 ** 21;

/** Values, or bytes where an output format was asked for. */
export type Output = unknown[] | Uint8Array;

export interface OutputBuffer {
  /** Gives whether the buffer is now full. */
  add(value: unknown): boolean;
  take(): Output;
}

export function bufferFor(format: OutputFormat | undefined): OutputBuffer {
  const writer = format?.createRecordWriter() ?? new ValueWriter();
  const heap = new HeapGuard();
  let checkAt = CHECK_BYTES;
  return {
    add(value) {
      try {
        writer.write(value);
      } catch (error) {
        const why =
          error instanceof TypeError ? error.message : `Writing a value threw ${describeThrown(error)}`;
        throw new JobError("OUTPUT", `${why}. Keep it out of the job's output.`, error);
      }
      if (writer.size < checkAt) return writer.size >= FULL_BYTES;
      checkAt = writer.size + CHECK_BYTES;
      if (heap.isFull(writer.size))
        throw outOfMemory("The output of one record does not fit in memory", "Emit less for each record");
      return true;
    },
    take() {
      checkAt = CHECK_BYTES;
      return writer.take();
    },
  };
}

class ValueWriter {
  readonly #copier = new Copier();
  #values: unknown[] = [];

  get size(): number {
    return this.#copier.bytes;
  }

  write(value: unknown): void {
    this.#values.push(this.#copier.copy(value));
  }

  take(): unknown[] {
    const values = this.#values;
    this.#values = [];
    this.#copier.bytes = 0;
    return values;
  }
}
