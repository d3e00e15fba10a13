/** Runs the work of a plan, and takes what each gives in plan order: output to the sink, reports to the user, and results to the total. */
import type { InputSplit } from "@inputformat/core";
import { BadFiles } from "./bad-files.ts";
import type { Counts } from "./execute/executor.ts";
import { runInOrder } from "./execute/schedule.ts";
import { Seams } from "./execute/seams.ts";
import type { Job } from "./job/define.ts";
import { errorFromData, runStep } from "./job/errors.ts";
import type { TaskResult } from "./job/outcome.ts";
import { Tally } from "./job/tally.ts";
import type { JobSummary } from "./options.ts";
import type { Fragment } from "./output/buffer.ts";
import type { Reports } from "./reports.ts";
import type { Splits } from "./sink/sink.ts";
import { type Work, type WorkSetting, workOf } from "./work.ts";

interface Delivery extends Omit<WorkSetting, "takesBadRecords" | "badFiles" | "recordsLeft"> {
  job: Job;
  reports: Reports;
  /** The total and the summary grow as splits end. */
  total: Tally;
  summary: JobSummary;
}

/** Yields the output that is for the caller. */
export async function* deliver(splits: Splits, delivery: Delivery): AsyncGenerator<Fragment> {
  const { job, plan, executor, sink, options, reports, total, summary } = delivery;
  const { limit, signal, onProgress, onNotice } = options;
  const badFiles = reports.onBadFile && new BadFiles(signal);
  const seams = new Seams();
  /** The work that has been started and not taken, in order. */
  const started: Work[] = [];
  const scheduled = {
    // Only a task that runs alone can know how many records are still wanted, or settle the columns without asking.
    get capacity() {
      const mustAsk = !job.reduce && !sink.columns;
      const isAlone =
        limit !== undefined ||
        (mustAsk && executor.threads === 0) ||
        (badFiles && sink.hasProvisionalColumns);
      return isAlone ? 1 : executor.capacity;
    },
    run: (work: Work, link: Parameters<Work["run"]>[0]) => started[started.push(work) - 1].run(link),
  };
  const work = workOf(splits, {
    ...delivery,
    takesBadRecords: reports.takesBadRecords,
    badFiles,
    recordsLeft: () => (limit === undefined ? undefined : limit - summary.records),
  });
  const onCounts = (counts: Counts): void => onProgress?.({ ...counts, totalBytes: plan.length });
  let tally = new Tally(job);
  /** The results that count only if their files turn out sound. */
  const provisional: [InputSplit, TaskResult][] = [];
  /** Whether the split whose turn it is comes after a fault in its file. */
  let isDropped: boolean | undefined;
  try {
    for await (const step of runInOrder(scheduled, work, signal, onCounts)) {
      const [{ index, split, isPiece, isReplay }] = started;
      isDropped ??= !isReplay && badFiles?.covers(split);
      // A task that proposes columns waits for them, even if its output is dropped.
      if ("columns" in step) {
        sink.propose(step.columns);
        if (step.failure && !sink.columns) throw errorFromData(step.failure);
        continue;
      }
      if (isDropped && !("result" in step)) continue;
      if ("seam" in step) {
        seams.add(step.seam);
      } else if ("output" in step) {
        const { output } = step;
        if (output.length > 0) for (const fragment of await sink.add(index, output)) yield fragment;
      } else if (!("result" in step)) {
        if ("badFile" in step) badFiles?.add(step.badFile, split);
        await reports.deliver(step, split);
        if (!isReplay) await sink.addReport(index, step);
      } else {
        started.shift();
        const result: TaskResult = isDropped ? { records: 0 } : step.result;
        if (result.failure) throw errorFromData(result.failure);
        // The sink comes first each time, since `reduce` may change what it is given.
        if (isPiece && !isReplay) await sink.endPiece(index, result);
        await runStep("reduce()", () => tally.add(result));
        if (isPiece) continue;
        if (!isReplay) await sink.endSplit(index, tally, result.part);
        if (badFiles && sink.dropsBadFiles) provisional.push([split, tally.toResult()]);
        else await runStep("reduce()", () => total.absorb(tally));
        tally = new Tally(job);
        isDropped = undefined;
        badFiles?.endSplit(split);
        summary.records = total.records;
        summary.bytes += split.length;
        summary.splits++;
        if (summary.records === limit) break;
      }
    }
  } finally {
    await reports.close();
  }
  for (const [split, result] of provisional) if (!badFiles?.covers(split)) total.add(result);
  summary.records = total.records;
  summary.counters = Object.fromEntries(total.counters);
  summary.badRecords = reports.counts;
  reports.checkShare(total.records);
  const notice = total.records === limit ? undefined : total.census?.notice();
  if (notice) await onNotice(notice);
}
