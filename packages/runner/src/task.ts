import {
  type CombineFileSplit,
  FileInputFormat,
  type InputRecord,
  type InputSplit,
  Pacer,
  type Place,
  partsOf,
  type ReadOptions,
  type RecordReader,
  readerOf,
  readInTurn,
} from "@inputformat/core";
import { type Collector, collectorFor } from "./collector.ts";
import { jobThrew, runStep } from "./errors.ts";
import type { Task, TaskLink, TaskResult } from "./executor.ts";
import type { LoadedJob } from "./job.ts";

const PROGRESS_EVERY_MS = 100;

/** If no reader were alive between tasks, a collection there would drop its shapes, and the code optimised for them. */
const latest: { reader?: unknown } = {};

type AnyRecord = InputRecord<unknown, unknown>;

/** Runs a job over one split, in this thread. */
export async function runTask(
  job: LoadedJob,
  task: Task,
  link: TaskLink,
  options: Pick<ReadOptions, "fs"> & { signal: AbortSignal },
): Promise<TaskResult> {
  const { split, index } = task;
  const place = placeOf(split);
  const state = await runStep("setup()", () => job.setup?.({ split, index, signal: options.signal }), place);
  const collector = collectorFor(job, task, link);
  try {
    let records: number;
    try {
      const read = (): Promise<number> => mapSplit(job, task, state, collector, link, options);
      records = await runStep("format", read, place);
    } catch (error) {
      // The first error is the one to report, whatever else fails after it.
      await collector.flush().catch(() => {});
      await runStep("cleanup()", () => job.cleanup?.(state, () => {}, error)).catch(() => {});
      throw error;
    }
    await runStep("cleanup()", () => job.cleanup?.(state, collector.emit), place);
    await collector.flush();
    return { records, folded: collector.fold?.toFlat() };
  } finally {
    await collector.close();
  }
}

/** Where a split starts, for a message about it. */
export function placeOf(split: InputSplit): Place {
  const [first] = partsOf(split);
  return { path: first?.path, offset: first?.start || undefined };
}

async function mapSplit(
  job: LoadedJob,
  { split, takesBadRecords }: Task,
  state: unknown,
  collector: Collector,
  link: TaskLink,
  options: ReadOptions,
): Promise<number> {
  const onBadRecord: ReadOptions["onBadRecord"] = takesBadRecords
    ? (badRecord) => link.send({ badRecord })
    : undefined;
  // A spread would give each task's options a new shape, and V8 would compile the reader again.
  const reader = openReader(job, split, {
    fs: options.fs,
    signal: options.signal,
    onBadRecord,
    onSeam: (seam) => link.send({ seam }),
    onUnfinished: (unfinished) => link.send({ unfinished }),
  });
  latest.reader = reader;
  const pacer = new Pacer();
  const at = { index: 0 };
  let records = 0;
  let reportedAt = Date.now();
  for await (const batch of reader.batches()) {
    for (at.index = 0; at.index < batch.length; at.index++) {
      try {
        const pending = mapUntilPause(job, batch, at, collector, state);
        if (pending) await pending;
      } catch (thrown) {
        options.signal?.throwIfAborted();
        const record = batch[at.index];
        throw jobThrew("map()", thrown, { path: record.path, line: await reader.lineOf?.(record) });
      }
      options.signal?.throwIfAborted();
      if (collector.isFull) await collector.flush();
      if (pacer.isDue()) await pacer.pause();
      if (Date.now() - reportedAt >= PROGRESS_EVERY_MS) {
        reportedAt = Date.now();
        link.progress({ records: records + at.index, bytes: Math.round(reader.progress * split.length) });
        await collector.flush();
      }
    }
    records += batch.length;
    // A stream has no length, and its next batch may be a long time coming.
    if (split.length === 0) await collector.flush();
  }
  return records;
}

/**
 * The hot loop, kept free of `await`. It stops with `at.index` on the record whose `map` threw,
 * returned a promise, or filled the collector.
 */
function mapUntilPause(
  job: LoadedJob,
  batch: AnyRecord[],
  at: { index: number },
  collector: Collector,
  state: unknown,
): PromiseLike<unknown> | undefined {
  const { emit } = collector;
  for (; at.index < batch.length; at.index++) {
    const returned = job.map(batch[at.index], emit, state) as PromiseLike<unknown> | undefined;
    if (typeof returned?.then === "function") return returned;
    if (collector.isFull) break;
  }
  return undefined;
}

function openReader(
  { format }: LoadedJob,
  split: InputSplit,
  options: ReadOptions,
): RecordReader<unknown, unknown> {
  const { parts } = split as Partial<CombineFileSplit>;
  if (parts && format instanceof FileInputFormat) return readInTurn(format, () => parts, options);
  return readerOf(format, split, options);
}
