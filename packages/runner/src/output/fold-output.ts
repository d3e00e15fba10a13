/** Turns the results of a fold into a job's output. */
import type { OutputFormat } from "@inputformat/core";
import type { FoldKey, Job } from "../job/define.ts";
import { JobError, runStep } from "../job/errors.ts";
import { unlessStuck } from "../job/event-loop.ts";
import { bufferFor, type Output } from "./buffer.ts";
import type { Committer } from "./committer.ts";
import { DurableFile } from "./durable-file.ts";

/** Yields the output, or commits it as the folder's one part. */
export async function* foldOutput(
  job: Job,
  results: Map<FoldKey, unknown>,
  format: OutputFormat | undefined,
  committer: Committer | undefined,
): AsyncGenerator<Output> {
  // All that `finish` gives is taken first, so that one which throws half way has printed nothing.
  const batches = job.finish
    ? await unlessStuck(
        runStep("finish()", async () => [...inBatches(await finishValues(job, results), format)]),
      )
    : inBatches(pairsOf(results), format);
  if (!committer) return yield* batches;
  const part = new DurableFile(committer.temporary("results"));
  try {
    for (const bytes of batches) await part.write(bytes as Uint8Array);
    await committer.commitPart(0, { records: 0, part: await part.finish() });
  } finally {
    await part.close();
  }
}

async function finishValues(job: Job, results: Map<FoldKey, unknown>): Promise<Iterable<unknown>> {
  const values = await job.finish?.(results);
  if (typeof values === "object" && values && Symbol.iterator in values) return values;
  throw new JobError(
    "JOB_THREW",
    "The job's finish() must return a list of values, or yield them. Put a single value in [ ].",
  );
}

function* pairsOf(results: Map<FoldKey, unknown>): Generator<unknown> {
  for (const [key, value] of results) yield { key, value };
}

function* inBatches(values: Iterable<unknown>, format: OutputFormat | undefined): Generator<Output> {
  const buffer = bufferFor(format);
  for (const value of values) if (buffer.add(value)) yield buffer.take();
  yield buffer.take();
}
