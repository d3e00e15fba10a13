/** Holds a job's output until it is sent on: as copies of the values, or as the bytes of an output format. */
import { describeThrown, type RecordWriter } from "@inputformat/core";
import { Copier } from "../job/copy.ts";
import { JobError } from "../job/errors.ts";
import { HeapGuard, outOfMemory } from "../job/heap.ts";

export const FULL_BYTES: number = 2 ** 16;
/** A buffer grows past full only while one record emits, and is then checked against the heap this often. */
const CHECK_BYTES = 2 ** 21;

/** Some of a run of values, as bytes if an output format was asked for. */
export type Fragment = unknown[] | Uint8Array;

export interface OutputBuffer<Taken extends Fragment = Fragment> {
  /** Gives whether the buffer is now full. */
  add(value: unknown): boolean;
  /** About how many bytes it held after the last `add`. */
  readonly size: number;
  /** Hands over what the buffer holds. Without `isLast`, some of it may stay behind. */
  take(isLast: boolean): Taken;
}

export function valueBuffer(purpose: "output" | "encoder" = "output"): OutputBuffer<unknown[]> {
  const copier = new Copier(purpose);
  let values: unknown[] = [];
  const writer = {
    get size() {
      return copier.bytes;
    },
    write: (value: unknown) => values.push(copier.copy(value)),
  };
  return new GuardedBuffer(writer, FULL_BYTES, () => {
    const taken = values;
    values = [];
    copier.bytes = 0;
    return taken;
  });
}

/** A buffer around a writer, which words its errors and keeps it from filling the heap. */
export class GuardedBuffer<Taken extends Fragment> implements OutputBuffer<Taken> {
  size = 0;
  readonly #take: (isLast: boolean) => Taken;
  readonly #writer: Omit<RecordWriter, "take">;
  readonly #fullBytes: number;
  #heap: HeapGuard | undefined;
  #checkAt: number;

  constructor(writer: Omit<RecordWriter, "take">, fullBytes: number, take: (isLast: boolean) => Taken) {
    this.#writer = writer;
    this.#fullBytes = fullBytes;
    this.#take = take;
    this.#checkAt = fullBytes + CHECK_BYTES;
  }

  add(value: unknown): boolean {
    try {
      this.#writer.write(value);
    } catch (error) {
      throw unwritable(error);
    }
    const { size } = this.#writer;
    this.size = size;
    if (size < this.#checkAt) return size >= this.#fullBytes;
    this.#checkAt = size + CHECK_BYTES;
    this.#heap ??= new HeapGuard();
    if (this.#heap.isFull(size))
      throw outOfMemory("The output of one record does not fit in memory", "Emit less for each record");
    return true;
  }

  take(isLast: boolean): Taken {
    this.#checkAt = this.#fullBytes + CHECK_BYTES;
    return this.#take(isLast);
  }
}

/** Makes what an output format throws an `OUTPUT` error. */
export function writingValue<T>(write: () => T): T {
  try {
    return write();
  } catch (error) {
    throw unwritable(error);
  }
}

function unwritable(error: unknown): JobError {
  if (error instanceof JobError) return error;
  const isRefusal = error instanceof TypeError && / cannot (hold|be emitted)\b/.test(error.message);
  const why = isRefusal ? error.message : `Writing a value threw ${describeThrown(error)}`;
  return new JobError("OUTPUT", why.endsWith(".") ? why : `${why}. Keep it out of the output.`, error);
}
