/** `RecordReader`: what a caller iterates over, on top of a simple feed of batches. */
import type { InputError } from "../base/errors.ts";
import { checkGiven, checkInteger } from "../base/options.ts";
import type { Consumer } from "./consumer.ts";
import type { Position } from "./position.ts";

/** What a reader delivers. */
export interface InputRecord<K, V> {
  /** The offset of the record's first byte, unless the format has keys of its own. */
  key: K;
  value: V;
  /** The file that it came from. */
  path: string;
}

export type AnyRecord = InputRecord<unknown, unknown>;

/** The records of one split, in order. Leaving a loop over it early closes it. */
export interface RecordReader<K, V> extends AsyncIterableIterator<InputRecord<K, V>>, AsyncDisposable {
  /**
   * The same records in arrays, which is the fast way. With `size`, every array but the last has
   * that many; without, each has as many as came at once.
   */
  batches(size?: number): AsyncIterable<InputRecord<K, V>[]>;
  /** From 0 to 1, by bytes. */
  readonly progress: number;
  /** Stands after the last record that was delivered. Before the first, and for a stream, it is `undefined`. */
  readonly position?: Position | undefined;
  /** The line where the latest record, or one of the latest batch, starts. It is `undefined` where the format has no lines. */
  lineOf?(record: InputRecord<K, V>): Promise<number | undefined>;
  close(): Promise<void>;
}

/** What a reader is built on. Its caller waits for each call before the next, and closes it once. */
export interface Feed<K, V> {
  /** The next records, at least one, or `undefined` after the last. If it has given them to `consumer`, it gives `CONSUMED`. */
  next(consumer?: Consumer): Promise<InputRecord<K, V>[] | undefined>;
  /**
   * `next`, if that needs no waiting, and otherwise `undefined`. It never throws. Any other empty array says that
   * the feed has ended, and has closed itself.
   */
  poll?(consumer?: Consumer): InputRecord<K, V>[] | undefined;
  readonly progress: number;
  /** A feed that wraps others gives that of the one which made the latest batch. */
  readonly origin?: Origin<K, V> | undefined;
  close(): Promise<void>;
}

/** The reader from which records really come, which alone knows where they are. */
export interface Origin<K, V> {
  lineOf(record: InputRecord<K, V>): Promise<number | undefined>;
  /** The position after a record of the latest batch. Records must be asked about in order. */
  positionAfter?(record: InputRecord<K, V>): Position | undefined;
  /** After the end of a piece, goes on to the next, if there is one. */
  nextPiece?(): boolean;
  /** The line of the bad record that is being reported, if text has lines. It is 0 where finding it takes a read from the top. */
  lineOfBad?(error: InputError): number | undefined;
  /** The bad record that is being reported, with its line. */
  withLine?(error: InputError): Promise<InputError>;
  /** `lineOf` for some records of the latest batch, which goes on working after the reader has moved on. */
  keepLines?(records: InputRecord<K, V>[]): LineOf<K, V> | undefined;
  /** Where a record of the latest batch stands, if the feed was asked to keep that. Records must be asked about in order. */
  sourceOf?(record: InputRecord<K, V>): RecordSource | undefined;
}

export type LineOf<K, V> = (record: InputRecord<K, V>) => Promise<number | undefined>;

export interface RecordSource {
  /** Counted as keys are. */
  offset: number | undefined;
  /** For a format that numbers its records itself. */
  line?: number;
  end?: number;
  /** Without a terminator. They are valid until the next batch. */
  bytes?: Buffer;
}

interface Passed<K, V> {
  records: InputRecord<K, V>[];
  lineOf: LineOf<K, V> | undefined;
}

const DONE = { done: true, value: undefined } as const;

/** Implements `RecordReader` on top of a `Feed`. */
export class FeedReader<K, V> implements RecordReader<K, V> {
  readonly #feed: Feed<K, V>;
  readonly #signal: AbortSignal | undefined;
  #batch: InputRecord<K, V>[] = [];
  #index = 0;
  #pulling: Promise<void> | undefined;
  #closing: Promise<void> | undefined;
  #hasStarted = false;
  #isComplete = false;
  /** An error that waits for the short batch before it to be delivered. */
  #heldBack: { error: unknown } | undefined;

  /** The parts of the latest batch of a given size that the feed has moved on from. */
  #passed: Passed<K, V>[] = [];

  /** The last record that was delivered, until `#position` has been worked out for it. */
  #last: InputRecord<K, V> | undefined;
  #position: Position | undefined;

  constructor(feed: Feed<K, V>, { signal, from }: { signal?: AbortSignal; from?: Position } = {}) {
    this.#feed = feed;
    this.#signal = signal;
    this.#position = from;
  }

  /** Unwraps an unused reader, which saves an async layer for each small file. The caller must follow the rules of `Feed`. */
  static feedOf<K, V>(reader: RecordReader<K, V>): Feed<K, V> {
    if (#feed in reader && !reader.#hasStarted) return (reader as unknown as FeedReader<K, V>).#feed;
    const batches = reader.batches()[Symbol.asyncIterator]();
    return {
      get progress() {
        return reader.progress;
      },
      next: async () => (await batches.next()).value,
      origin: { lineOf: async (record) => reader.lineOf?.(record) },
      close: () => reader.close(),
    };
  }

  get progress(): number {
    return this.#isComplete ? 1 : this.#feed.progress;
  }

  get position(): Position | undefined {
    this.#notePosition();
    return this.#position;
  }

  next(): Promise<IteratorResult<InputRecord<K, V>, undefined>> {
    if (this.#index < this.#batch.length && !this.#pulling && !this.#signal?.aborted) {
      this.#last = this.#batch[this.#index++];
      return Promise.resolve({ done: false, value: this.#last });
    }
    return this.#take(1).then((records) => (records ? { done: false, value: records[0] } : DONE));
  }

  batches(size?: number): AsyncIterableIterator<InputRecord<K, V>[]> {
    checkInteger("size", size, 1);
    const batches: AsyncIterableIterator<InputRecord<K, V>[]> = {
      next: async () => {
        const value = await (size === undefined ? this.#take(Infinity) : this.#takeExactly(size));
        return value ? { done: false, value } : DONE;
      },
      return: () => this.return(),
      [Symbol.asyncIterator]: () => batches,
    };
    return batches;
  }

  async lineOf(record: InputRecord<K, V>): Promise<number | undefined> {
    const passed = this.#passed.find(({ records }) => records.includes(record));
    if (passed) return passed.lineOf?.(record);
    return this.#closing ? undefined : this.#feed.origin?.lineOf(record);
  }

  async return(): Promise<typeof DONE> {
    await this.close();
    return DONE;
  }

  close(): Promise<void> {
    this.#notePosition();
    this.#batch = [];
    const release = (): Promise<void> => this.#feed.close();
    this.#closing ??= this.#pulling ? this.#pulling.then(release, release) : release();
    return this.#closing;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Up to `most` records of one batch. */
  async #take(most: number): Promise<InputRecord<K, V>[] | undefined> {
    try {
      while (true) {
        if (this.#closing) return undefined;
        this.#signal?.throwIfAborted();
        if (!this.#pulling && this.#index < this.#batch.length) break;
        if (this.#isComplete) {
          await this.close();
          return undefined;
        }
        this.#pulling ??= this.#pull();
        await this.#pulling;
      }
    } catch (error) {
      await this.close();
      throw error;
    }
    const from = this.#index;
    this.#index = Math.min(from + most, this.#batch.length);
    this.#last = this.#batch[this.#index - 1];
    // The caller may change the array that it gets.
    this.#notePosition();
    if (this.#index - from < this.#batch.length) return this.#batch.slice(from, this.#index);
    const whole = this.#batch;
    this.#batch = [];
    return whole;
  }

  async #takeExactly(size: number): Promise<InputRecord<K, V>[] | undefined> {
    if (this.#heldBack) throw this.#heldBack.error;
    const passed: Passed<K, V>[] = [];
    const all: InputRecord<K, V>[] = [];
    let records = await this.#take(size);
    while (records) {
      for (const record of records) all.push(record);
      if (all.length === size) break;
      passed.push({ records, lineOf: this.#feed.origin?.keepLines?.(records) });
      records = await this.#take(size - all.length).catch((error) => {
        this.#heldBack = { error };
        return undefined;
      });
    }
    if (all.length > 0) this.#passed = passed;
    return all.length > 0 ? all : undefined;
  }

  #notePosition(): void {
    if (this.#last) this.#position = this.#feed.origin?.positionAfter?.(this.#last);
    this.#last = undefined;
  }

  async #pull(): Promise<void> {
    try {
      this.#hasStarted = true;
      this.#notePosition();
      const batch = await this.#feed.next();
      this.#isComplete = !batch;
      this.#batch = batch && !this.#closing ? batch : [];
      this.#index = 0;
    } finally {
      this.#pulling = undefined;
    }
  }
}

/** What an iterable gives `RecordReader.from`. `path` defaults to "". */
type LooseRecord<K, V> = { key: K; value: V; path?: string };

export type AnyIterable<T> = AsyncIterable<T> | Iterable<T>;

/** Makes readers for formats that have no `Syntax`. Closing one returns its iterator. */
export const RecordReader: {
  /** A reader over the records that an iterable yields. */
  from<K, V>(records: AnyIterable<LooseRecord<K, V>>): RecordReader<K, V>;
  /** The same for arrays of whole records, which is faster. `lineOf` gives a record's line, if it has one. */
  fromBatches<K, V>(
    batches: AnyIterable<InputRecord<K, V>[]>,
    options?: { signal?: AbortSignal; lineOf?(record: InputRecord<K, V>): number | undefined },
  ): RecordReader<K, V>;
} = {
  from(records) {
    return readerOver(records, (record) => {
      checkGiven("record", record, "value" in Object(record), "{ key, value }");
      return [{ key: record.key, value: record.value, path: record.path ?? "" }];
    });
  },
  fromBatches(batches, options) {
    return readerOver(
      batches,
      (batch) => {
        checkGiven("batch", batch, Array.isArray(batch), "an array of records");
        return batch;
      },
      options,
    );
  },
};

function readerOver<T, K, V>(
  items: AnyIterable<T>,
  batchOf: (item: T) => InputRecord<K, V>[],
  {
    signal,
    lineOf: find,
  }: { signal?: AbortSignal; lineOf?(record: InputRecord<K, V>): number | undefined } = {},
): RecordReader<K, V> {
  const iterator = Symbol.asyncIterator in items ? items[Symbol.asyncIterator]() : items[Symbol.iterator]();
  const lineOf: LineOf<K, V> = async (record) => find?.(record);
  const feed: Feed<K, V> = {
    progress: 0,
    origin: {
      lineOf,
      keepLines: () => lineOf,
      sourceOf: (record) => find && { offset: undefined, line: find(record) },
    },
    async next() {
      for (let step = await iterator.next(); !step.done; step = await iterator.next()) {
        const batch = batchOf(step.value);
        if (batch.length > 0) return batch;
      }
      return undefined;
    },
    async close() {
      await iterator.return?.();
    },
  };
  return new FeedReader(feed, { signal });
}
