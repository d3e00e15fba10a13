/** Turns the results of a fold into a job's output. */
import { JobError, runStep } from "./errors.ts";
import type { Output, Task } from "./executor.ts";
import type { FoldKey, Job } from "./job.ts";
import { LineBuffer } from "./json-lines.ts";
import { type OutputFolder, PartFile } from "./output.ts";
import { unlessStuck } from "./stuck.ts";

const BATCH = 512;

/** Yields the output, or writes it as the folder's one part. */
export async function* foldOutput(
  job: Job,
  results: Map<FoldKey, unknown>,
  form: Task["form"],
  folder?: OutputFolder,
): AsyncGenerator<Output> {
  const values = job.finish
    ? await unlessStuck(runStep("finish()", () => finishValues(job, results)))
    : pairsOf(results);
  if (!folder) return yield* inBatches(values, form);
  const part = new PartFile(folder.temporary("results"));
  try {
    for (const bytes of inBatches(values, "json")) await part.write(bytes as Uint8Array);
  } finally {
    await part.close();
  }
  await folder.commit(folder.temporary("results"), folder.part(0));
}

/** All of them first, so that a `finish` that throws half way has printed nothing. */
async function finishValues(job: Job, results: Map<FoldKey, unknown>): Promise<unknown[]> {
  const values = await job.finish?.(results);
  if (typeof values === "object" && values && Symbol.iterator in values) return [...values];
  throw new JobError(
    "JOB_THREW",
    "The job's finish() must return a list of values, or yield them. Put a single value in [ ].",
  );
}

function* pairsOf(results: Map<FoldKey, unknown>): Generator<unknown> {
  for (const [key, value] of results) yield { key, value };
}

function* inBatches(values: Iterable<unknown>, form: Task["form"]): Generator<Output> {
  const lines = form === "values" ? undefined : new LineBuffer(form);
  let batch: unknown[] = [];
  for (const value of values) {
    lines?.add(value);
    if (batch.push(value) < BATCH) continue;
    yield lines?.take() ?? batch;
    batch = [];
  }
  yield lines?.take() ?? batch;
}
