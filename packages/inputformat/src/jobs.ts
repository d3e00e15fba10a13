import {
  type JobInput,
  type JobOptions,
  JobRun,
  type JobSource,
  type JobSummary,
  type JobWorker,
  serveRuns,
  type WorkerOptions,
} from "@inputformat/runner";
import { host } from "./host.ts";

/** What `runJob` resolves to. */
export interface JobResult<Results> extends JobSummary {
  /**
   * A Map for a job with `reduce` and no `finish`. Otherwise the output as an array, which is
   * empty if that went to `out`.
   */
  results: Results;
}

/**
 * Runs a job to its end. A job module runs on worker threads, and a job object in this thread.
 * The runner cannot see a module's types, so `Results` lets you state them.
 */
// biome-ignore lint/suspicious/noExplicitAny: as with JSON.parse, only the caller can know
export async function runJob<Results = any>(
  job: JobSource,
  input: JobInput,
  options?: JobOptions,
): Promise<JobResult<Results>> {
  const run = new JobRun(host, job, input, options);
  const results = (await run.results()) as Results;
  return { results, ...run.summary };
}

/**
 * Runs a job, and yields its output in input order: `{ key, value }` after `reduce`. The job waits
 * for a slow consumer, and leaving the loop cancels it.
 */
export async function* streamJob<Output = unknown>(
  job: JobSource,
  input: JobInput,
  options?: JobOptions,
): AsyncGenerator<Output, void> {
  for await (const batch of new JobRun(host, job, input, options).output()) {
    for (const value of batch) {
      options?.signal?.throwIfAborted();
      yield value as Output;
    }
  }
}

/** Starts serving the runs of a job module that are given `redis`. Resolves once it is listening. */
export function startWorker(job: string | URL, options: WorkerOptions): Promise<JobWorker> {
  return serveRuns(host, job, options);
}
