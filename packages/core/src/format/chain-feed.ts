/** Reads several splits in turn as one. */
import { warnOnce } from "../base/notices.ts";
import { CONSUMED, type Consumer } from "../read/consumer.ts";
import type { ReadOptions } from "../read/options.ts";
import { checkPosition, indexOfPosition, type Position } from "../read/position.ts";
import {
  type Feed,
  FeedReader,
  type InputRecord,
  type Origin,
  type RecordReader,
} from "../read/record-reader.ts";
import { type FileSplit, type InputSplit, totalLength } from "../read/split.ts";
import { setFileAside } from "./bad-files.ts";
import { FileInputFormat } from "./file-input-format.ts";
import { type InputFormat, readerOf } from "./input-format.ts";
import { Prefetcher } from "./prefetcher.ts";

/** A long run of empty files must not keep the event loop waiting. */
const MAX_SPLITS_PER_POLL = 64;

/** Reads splits one after another, with one of them open at a time. `onEnd` is called after the last record. */
export function readInTurn<K, V, S extends InputSplit>(
  format: InputFormat<K, V, S>,
  plan: () => S[] | Promise<S[]>,
  options: ReadOptions = {},
  onEnd?: () => unknown,
): RecordReader<K, V> {
  checkPosition(options.from);
  const shared = options.onNotice ? options : { ...options, onNotice: warnOnce() };
  return new FeedReader(new ChainFeed(format, plan, shared, onEnd), options);
}

class ChainFeed<K, V, S extends InputSplit> implements Feed<K, V> {
  readonly #format: InputFormat<K, V, S>;
  readonly #plan: () => S[] | Promise<S[]>;
  readonly #options: ReadOptions;
  readonly #onEnd: (() => unknown) | undefined;
  /** The position to go on from, until its split has been opened. */
  #from: Position | undefined;
  #splits: S[] | undefined;
  #prefetcher: Prefetcher | undefined;
  #index = 0;
  #current: Feed<K, V> | undefined;
  /** One feed serves a whole run of local files, if it can. */
  #last: Feed<K, V> | undefined;
  /** What a format threw when `poll` asked it for a reader. */
  #failure: { error: unknown } | undefined;
  /** The files whose faults `onBadFile` has taken, and the latest split that has given a record. */
  readonly #badPaths = new Set<string | undefined>();
  #delivering: S | undefined;
  #totalLength = 0;
  #doneLength = 0;

  constructor(
    format: InputFormat<K, V, S>,
    plan: () => S[] | Promise<S[]>,
    options: ReadOptions,
    onEnd?: () => unknown,
  ) {
    this.#onEnd = onEnd;
    this.#format = format;
    this.#plan = plan;
    this.#from = options.from;
    this.#options = options.from ? { ...options, from: undefined } : options;
  }

  get origin(): Origin<K, V> | undefined {
    return this.#current?.origin;
  }

  get progress(): number {
    const current = (this.#current?.progress ?? 0) * (this.#splits?.[this.#index]?.length ?? 0);
    return (this.#doneLength + current) / this.#totalLength || 0;
  }

  async next(consumer?: Consumer): Promise<InputRecord<K, V>[] | undefined> {
    if (!this.#splits) {
      this.#splits = await this.#plan();
      this.#totalLength = totalLength(this.#splits);
      this.#prefetcher = Prefetcher.of(this.#format, this.#splits, this.#options);
      this.#index = this.#from ? indexOfPosition(this.#splits, this.#from) : 0;
      this.#doneLength = totalLength(this.#splits.slice(0, this.#index));
    }
    while (this.#index < this.#splits.length) {
      const split = this.#splits[this.#index];
      const batch = await this.#nextOf(split, consumer);
      if (batch?.length || batch === CONSUMED) return batch;
      if (batch) continue;
      const feed = this.#current;
      this.#current = undefined;
      await feed?.close();
      this.#doneLength += split.length;
      this.#index++;
    }
    await this.#onEnd?.();
    return undefined;
  }

  poll(consumer?: Consumer): InputRecord<K, V>[] | undefined {
    if (!this.#splits || this.#failure) return undefined;
    const end = Math.min(this.#index + MAX_SPLITS_PER_POLL, this.#splits.length);
    while (this.#index < end) {
      const split = this.#splits[this.#index];
      if (this.#badPaths.size > 0 && this.#badPaths.has(Object(split).path)) return undefined;
      try {
        const batch = this.#feedFor(split).poll?.(consumer);
        if (batch?.length || batch === CONSUMED) this.#delivering = split;
        if (!batch || batch.length > 0 || batch === CONSUMED) return batch;
      } catch (error) {
        this.#failure = { error };
        break;
      }
      this.#current = undefined;
      this.#doneLength += split.length;
      this.#index++;
    }
    return undefined;
  }

  /** Gives `undefined` after a split's last record, or its fault if `onBadFile` has taken that. */
  async #nextOf(split: S, consumer: Consumer | undefined): Promise<InputRecord<K, V>[] | undefined> {
    const { path } = split as Partial<FileSplit>;
    if (this.#badPaths.has(path)) return undefined;
    try {
      if (this.#failure) throw this.#failure.error;
      const batch = await this.#feedFor(split).next(consumer);
      if (batch) this.#delivering = split;
      return batch;
    } catch (error) {
      await setFileAside(error, this.#format, split, this.#delivering === split, this.#options);
      this.#failure = undefined;
      this.#badPaths.add(path);
      return undefined;
    }
  }

  #feedFor(split: S): Feed<K, V> {
    if (this.#current) return this.#current;
    let options = this.#from ? { ...this.#options, from: this.#from } : this.#options;
    if (this.#prefetcher) options = { ...options, fs: this.#prefetcher.fileSystemAt(this.#index) };
    const last = this.#last;
    const isReopened = last && FileInputFormat.reopen(this.#format, last, split as never, options);
    this.#current = isReopened ? last : FeedReader.feedOf(readerOf(this.#format, split, options));
    this.#last = this.#prefetcher ? undefined : this.#current;
    this.#from = undefined;
    return this.#current;
  }

  async close(): Promise<void> {
    this.#prefetcher?.close();
    await this.#current?.close();
  }
}
