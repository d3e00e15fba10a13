/** Feeds the records of one task to the job's `map`. */
import {
  type AnyRecord,
  Census,
  CONSUMED,
  type CombineFileSplit,
  type Consumer,
  type Feed,
  FeedReader,
  FileInputFormat,
  type InputError,
  type InputFormat,
  type InputSplit,
  Pacer,
  type ReadOptions,
  type RecordReader,
  readerOf,
  readInTurn,
  setFileAside,
  withContext,
} from "@inputformat/core";
import type { LoadedJob } from "../job/load.ts";
import type { Report } from "../job/outcome.ts";
import { Calls } from "./calls.ts";
import type { Collector } from "./collector.ts";
import { mayReject } from "./emitter.ts";
import type { Task, TaskLink } from "./executor.ts";
import { type Site, sitesOf } from "./sites.ts";

const PROGRESS_EVERY_MS = 100;

/** Keeps the last reader alive. Otherwise a garbage collection between tasks would drop its hidden classes, and deoptimise the code. */
const latest: { reader?: unknown } = {};

/** The record that a task is at, and how many came before its batch. */
interface Progress {
  batch: AnyRecord[];
  index: number;
  earlier: number;
}

export class Mapper {
  /** Whether the last call of `map` stopped at the end of a piece that another follows. */
  hasNextPiece = false;
  readonly census: Census = new Census();
  readonly #job: LoadedJob;
  readonly #task: Task;
  readonly #link: TaskLink;
  readonly #options: ReadOptions;
  readonly #at: Progress = { batch: [], index: 0, earlier: 0 };
  readonly #consumer: Consumer;
  /** Whether the bytes of each record are kept at hand, so that no scanner may map its records by itself. */
  readonly #keepsRanges: boolean;
  #feed: Feed<unknown, unknown> | undefined;
  #readOptions: ReadOptions | undefined;
  #collector: Collector | undefined;
  #calls: Calls | undefined;
  #rejected = 0;
  #reportedAt = Date.now();

  constructor(job: LoadedJob, task: Task, link: TaskLink, options: ReadOptions, consumer: Consumer) {
    this.#job = job;
    this.#task = task;
    this.#link = link;
    this.#options = options;
    this.#consumer = consumer;
    this.#keepsRanges = task.takesBadRecords && mayReject(job.steps);
    this.#consumer.count = 0;
    this.#consumer.stop = undefined;
  }

  /** Maps the split, or its next piece, and gives the number of records. After the last, or a failure, the reader is closed. */
  async map(state: unknown, collector: Collector): Promise<number> {
    const before = this.#count - this.#rejected;
    this.#collector = collector;
    this.#consumer.state = state;
    this.hasNextPiece = false;
    this.#readOptions ??= this.#makeOptions();
    try {
      this.#feed ??= this.#open(this.#readOptions);
      const isConcurrent = (this.#job.steps.concurrency ?? 1) > 1;
      await (isConcurrent
        ? this.#mapConcurrently(this.#feed, collector)
        : this.#mapAll(this.#feed, collector));
      this.hasNextPiece = this.#feed.origin?.nextPiece?.() ?? false;
    } catch (thrown) {
      await setFileAside(
        thrown,
        this.#job.format,
        this.#task.split,
        this.#count > 0 && !this.#task.dropsBadFiles,
        this.#readOptions,
      );
    } finally {
      if (!this.hasNextPiece) await this.close();
    }
    return this.#count - this.#rejected - before;
  }

  async close(): Promise<void> {
    const feed = this.#feed;
    this.#feed = undefined;
    await feed?.close();
  }

  get #count(): number {
    return this.#consumer.count + this.#at.earlier + this.#at.batch.length;
  }

  #open(options: ReadOptions): Feed<unknown, unknown> {
    const reader = openReader(this.#job.format, this.#task.split, options);
    latest.reader = reader;
    return FeedReader.feedOf(reader);
  }

  #makeOptions(): ReadOptions {
    const { takesBadRecords, takesBadFiles, output, isOwnPlan, piece, pieceSize } = this.#task;
    const link = this.#link;
    const report = async (fault: Report): Promise<void> => {
      const calls = this.#calls;
      if (!calls) await this.#report(fault);
      else if (await calls.hasRoom()) calls.inTurn(() => this.#report(fault));
      else await calls.end();
    };
    const onBadRecord = (badRecord: InputError): Promise<void> =>
      report({ badRecord, line: this.#feed?.origin?.lineOfBad?.(badRecord) });
    const read = async (position: number): Promise<Uint8Array[]> => {
      const ready = position === piece?.checkpoint.offset ? piece.ready : undefined;
      return ready?.length ? ready : link.ask("content", position);
    };
    // A spread would give each task's options a new shape, and V8 would compile the reader again.
    const options: ReadOptions = {
      fs: this.#options.fs,
      signal: this.#options.signal,
      onBadRecord: takesBadRecords ? onBadRecord : undefined,
      onBadFile: takesBadFiles ? (badFile) => report({ badFile }) : undefined,
      onColumns: output?.takesHeader ? this.#options.onColumns : undefined,
      onNotice: (notice) => link.send({ notice }),
      onUnfinished: (unfinished) => link.send({ unfinished }),
    };
    return withContext(options, {
      onSeam: (seam) => link.send({ seam }),
      leavesLines: true,
      keepsRanges: this.#keepsRanges,
      census: this.census,
      skipsPositions: true,
      isOwnPlan,
      piece: piece && { ...piece, read },
      pieceSize: piece ? undefined : pieceSize,
    });
  }

  /** The output of the records before a fault goes first, since the job may end at that. */
  async #report(fault: Report): Promise<void> {
    if (this.#task.output?.file === undefined) await this.#collector?.flush();
    await this.#link.send(fault);
  }

  async #mapAll(feed: Feed<unknown, unknown>, collector: Collector): Promise<void> {
    const { split, limit } = this.#task;
    const { signal } = this.#options;
    const at = this.#at;
    const consumer = this.#consumer;
    const isOffered = limit === undefined && !this.#keepsRanges;
    const pacer = new Pacer();
    const site = (): Site => {
      const record = at.batch[Math.min(at.index, at.batch.length - 1)];
      return sitesOf(feed.origin, [record])(record);
    };
    while (true) {
      if (at.index >= at.batch.length) {
        // A stream has no length, and its next batch may be a long time coming.
        if (split.length === 0) await collector.flush();
        const batch = this.#count === limit ? undefined : await feed.next(isOffered ? consumer : undefined);
        if (!batch) return;
        startBatch(at, limit === undefined ? batch : batch.slice(0, limit - this.#count));
      }
      try {
        const pending = mapUntilPause(isOffered ? feed : undefined, at, consumer, pacer);
        if (pending) await pending;
        const releasing = collector.release();
        if (releasing) await releasing;
      } catch (thrown) {
        signal?.throwIfAborted();
        throw await site().threw(thrown);
      }
      if (collector.rejection !== undefined) await this.#reject(collector, site());
      at.index++;
      signal?.throwIfAborted();
      if (collector.isFull) await collector.flush();
      if (pacer.isDue()) await pacer.pause();
      if (this.#tellProgress(feed)) await collector.flush();
    }
  }

  async #mapConcurrently(feed: Feed<unknown, unknown>, collector: Collector): Promise<void> {
    const { signal } = this.#options;
    const at = this.#at;
    const pacer = new Pacer();
    const calls = new Calls(this.#job.steps, this.#consumer.state, collector, async (site) => {
      if (collector.rejection !== undefined) await this.#reject(collector, site);
      if (this.#tellProgress(feed) || collector.isFull || this.#task.split.length === 0)
        await collector.flush();
    });
    this.#calls = calls;
    try {
      for (let batch = await feed.next(); batch; batch = await feed.next()) {
        const siteOf = sitesOf(feed.origin, batch);
        for (startBatch(at, batch); at.index < batch.length; at.index++) {
          if (!(await calls.hasRoom())) return;
          signal?.throwIfAborted();
          calls.start(batch[at.index], siteOf(batch[at.index]));
          if (pacer.isDue()) await pacer.pause();
        }
      }
    } finally {
      this.#calls = undefined;
      // What a call throws comes before a later fault of the input.
      await calls.end();
    }
  }

  async #reject(collector: Collector, site: Site): Promise<void> {
    const { takesBadRecords } = this.#task;
    const { badRecord, line } = await site.rejected(collector.rejection as string | Error, takesBadRecords);
    collector.rejection = undefined;
    if (!takesBadRecords) throw badRecord.at({ line, canBeSkipped: true });
    this.#rejected++;
    await this.#report({ badRecord, line });
  }

  /** Reports progress if that is due, and gives whether it was. */
  #tellProgress(feed: Feed<unknown, unknown>): boolean {
    if (Date.now() - this.#reportedAt < PROGRESS_EVERY_MS) return false;
    const { split, piece } = this.#task;
    const { batch, index, earlier } = this.#at;
    this.#reportedAt = Date.now();
    const records = this.#consumer.count + earlier + Math.min(index, batch.length);
    this.#link.progress({ records, bytes: piece ? 0 : Math.round(feed.progress * split.length) });
    return true;
  }
}

function startBatch(at: Progress, batch: AnyRecord[]): void {
  at.earlier += at.batch.length;
  at.batch = batch;
  at.index = 0;
}

/** Maps as many batches as come without waiting. V8 takes far longer to optimise an async loop, and to run one for each small file. */
function mapUntilPause(
  feed: Feed<unknown, unknown> | undefined,
  at: Progress,
  consumer: Consumer,
  pacer: Pacer,
): PromiseLike<unknown> | undefined {
  while (true) {
    const pending = consumer.stop ? takeStop(consumer) : mapBatch(at, consumer);
    const batch = at.index < at.batch.length || pacer.isDue() ? undefined : feed?.poll?.(consumer);
    if (!batch || (batch.length === 0 && batch !== CONSUMED)) return pending;
    startBatch(at, batch);
  }
}

/** Maps the rest of a batch. It stops with `at.index` on the record whose `map` threw, returned a promise, or filled the collector. */
function mapBatch(at: Progress, consumer: Consumer): PromiseLike<unknown> | undefined {
  const { job, emit, state, output } = consumer;
  consumer.isMapping = true;
  try {
    for (const { batch } = at; at.index < batch.length; at.index++) {
      const returned = job.map(batch[at.index], emit as never, state) as PromiseLike<unknown> | undefined;
      if (typeof returned?.then === "function") return returned;
      if (output.isFull) break;
    }
    return undefined;
  } finally {
    consumer.isMapping = false;
  }
}

/** Ends as `mapBatch` would have, for a record that a scanner has mapped. */
function takeStop(consumer: Consumer): PromiseLike<unknown> | undefined {
  const stop = consumer.stop as NonNullable<Consumer["stop"]>;
  consumer.stop = undefined;
  if ("thrown" in stop) throw stop.thrown;
  const returned = stop.returned as PromiseLike<unknown> | undefined;
  return typeof returned?.then === "function" ? returned : undefined;
}

function openReader(
  format: InputFormat,
  split: InputSplit,
  options: ReadOptions,
): RecordReader<unknown, unknown> {
  const { parts } = split as Partial<CombineFileSplit>;
  if (parts && format instanceof FileInputFormat) return readInTurn(format, () => parts, options);
  return readerOf(format, split, options);
}
