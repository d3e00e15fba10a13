/** The functions that run jobs. */
import {
  type FoldKey,
  type JobInput,
  type JobOptions,
  JobRun,
  type JobSource,
  type JobSummary,
  type JobWorker,
  type Pool,
  type PoolOptions,
  ThreadPool,
  type WorkerOptions,
} from "@inputformat/runner";
import { host } from "./host.ts";

/** What `runJob` resolves to. */
export interface JobResult<Results> extends JobSummary {
  /**
   * A Map for a job with `reduce` and no `finish`. Otherwise the output as an array, which is
   * empty if that went to `out` or `outFile`.
   */
  results: Results;
}

// biome-ignore lint/suspicious/noExplicitAny: as with JSON.parse, only the caller can know
type Unknowable = any;
type ListOf<Item> = unknown extends Item ? Unknowable : Item[];

/** The type of a job's `results`, as far as the job's own type shows it. */
type ResultsOf<J> = J extends (params: never) => infer Made
  ? ResultsOf<Awaited<Made>>
  : J extends {
        reduce(...values: never[]): infer Folded;
        finish?(results: never): Iterable<infer Out> | Promise<Iterable<infer Out>>;
      }
    ? "finish" extends keyof J
      ? [Out] extends [never]
        ? Map<FoldKey, Folded>
        : ListOf<Out>
      : Map<FoldKey, Folded>
    : J extends { map(record: never, emit: infer Emit, ...rest: never[]): unknown }
      ? ListOf<Emit extends (value: infer Out) => void ? Out : unknown>
      : Unknowable;

/** What `streamJob` yields in place of such `results`. */
type ItemOf<Results> = unknown extends Results
  ? unknown
  : Results extends Map<infer Key, infer Value>
    ? { key: Key; value: Value }
    : Results extends (infer Item)[]
      ? Item
      : unknown;

/**
 * Runs a job to its end. A job module runs on worker threads, and so does a job object that has a `url`.
 * The type of `results` follows from a job object. For a module, `Results` lets you state it.
 */
export async function runJob<Results = never, J extends JobSource = JobSource>(
  job: J,
  input: JobInput,
  options?: JobOptions,
): Promise<JobResult<[Results] extends [never] ? ResultsOf<J> : Results>> {
  const run = new JobRun(host, job, input, options);
  const results = (await run.results()) as Unknowable;
  return { results, ...run.summary };
}

/**
 * Runs a job, and yields its output in input order: `{ key, value }` after `reduce`. The job waits
 * for a slow consumer, and leaving the loop cancels it. With `outFormat` it yields bytes.
 */
export function streamJob<J extends JobSource, Input extends JobInput, Output = ItemOf<ResultsOf<J>>>(
  job: J,
  input: Input,
  options?: JobOptions & { outFormat?: undefined },
): AsyncGenerator<Output, void>;
/** `streamJob<Output>` states the type. Such a call comes here since the signature above needs two type arguments. */
export function streamJob<Output = unknown>(
  job: JobSource,
  input: JobInput,
  options?: JobOptions,
): AsyncGenerator<Output, void>;
export async function* streamJob<Output>(
  job: JobSource,
  input: JobInput,
  options?: JobOptions,
): AsyncGenerator<Output, void> {
  for await (const batch of new JobRun(host, job, input, options).output(options?.outFormat !== undefined)) {
    for (const value of Array.isArray(batch) ? batch : [batch]) {
      options?.signal?.throwIfAborted();
      yield value as Output;
    }
  }
}

/** Makes a pool of threads for the option `pool`, which saves each run from starting its own. They start as they are needed. */
export function createPool(options?: PoolOptions): Pool {
  return new ThreadPool(host, options);
}

/** Starts serving the runs of a job module that are given `redis`. Resolves once it is listening. */
export async function startWorker(job: string | URL, options: WorkerOptions): Promise<JobWorker> {
  const { serveRuns } = await import("@inputformat/runner/redis");
  return serveRuns(host, job, options);
}
