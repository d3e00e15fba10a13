/** Turns the results of a fold into a job's output. */
import type { FoldKey, Job } from "../job/define.ts";
import { JobError, runStep } from "../job/errors.ts";
import { unlessStuck } from "../job/event-loop.ts";
import type { MergedFold } from "../job/fold.ts";
import type { Fragment, OutputBuffer } from "./buffer.ts";

/** Gives the buffer for the output that starts with this value. */
type BufferFor = (first: unknown) => OutputBuffer;

/** The fragments of one run of values. */
export async function foldOutput(
  job: Job,
  fold: MergedFold,
  bufferFor: BufferFor,
): Promise<Iterable<Fragment>> {
  if (!job.finish) return inBatches(fold.pairs(), bufferFor);
  // All that `finish` gives is taken first, so that one which throws half way has printed nothing.
  return unlessStuck(
    runStep("finish()", async () => [...inBatches(await finishValues(job, fold.toMap()), bufferFor)]),
  );
}

async function finishValues(job: Job, results: Map<FoldKey, unknown>): Promise<Iterable<unknown>> {
  const values = await job.finish?.(results);
  if (typeof values === "object" && values && Symbol.iterator in values) return values;
  throw new JobError(
    "JOB_THREW",
    "The job's finish() must return a list of values, or yield them. Put a single value in [ ].",
  );
}

function* inBatches(values: Iterable<unknown>, bufferFor: BufferFor): Generator<Fragment> {
  let buffer: OutputBuffer | undefined;
  for (const value of values) {
    buffer ??= bufferFor(value);
    if (buffer.add(value)) yield buffer.take(false);
  }
  if (buffer) yield buffer.take(true);
}
