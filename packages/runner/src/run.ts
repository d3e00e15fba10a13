import { availableParallelism } from "node:os";
import {
  type CombineOptions,
  checkInteger,
  checkText,
  type Input,
  type InputFormat,
  type InputSplit,
  isStream,
  type PlanOptions,
  STREAM_PATH,
  withStream,
} from "@inputformat/core";
import { JobError, runStep } from "./errors.ts";
import type { Counts, Executor, Output, Task } from "./executor.ts";
import { Fold } from "./fold.ts";
import { InlineExecutor } from "./inline.ts";
import type { FoldKey, LoadedJob } from "./job.ts";
import { LineBuffer, type LineStyle } from "./json-lines.ts";
import {
  type FormatSource,
  type Host,
  isModule,
  type JobParams,
  type JobSource,
  loadJob,
  modulePath,
} from "./load.ts";
import { OutputFolder, PartFile } from "./output.ts";
import { type JobPlan, planJob } from "./plan.ts";
import { runInOrder } from "./schedule.ts";
import { Seams } from "./seams.ts";
import { ThreadExecutor } from "./threads.ts";

/** Files, folders and globs, a stream of bytes, or the splits of a plan. */
export type JobInput = Input | AsyncIterable<Uint8Array> | readonly InputSplit[];

/** How far a job has come. */
export interface JobProgress extends Counts {
  totalBytes: number;
}

/** The options of `runJob` and `streamJob`. */
export interface JobOptions extends PlanOptions {
  /** How many threads a job module runs on. Default: one for each core. */
  workers?: number;
  /** JSON for a job that is a function of its parameters. */
  params?: JobParams;
  /** Write the output as JSON Lines into this folder, which must be new or empty. */
  out?: string;
  /** Plan as `CombineFileInputFormat` does, over the job's file format. */
  combine?: boolean | CombineOptions;
  /** A format module to use in place of the job's own format. */
  format?: FormatSource;
  onProgress?(progress: JobProgress): void;
}

/** What a job read. */
export interface JobSummary extends Counts {
  /** How many splits it ran. */
  splits: number;
}

/** One run of a job, from loading it to its last output. */
export class JobRun {
  readonly summary: JobSummary = { records: 0, bytes: 0, splits: 0 };
  /** The results of a job that has `reduce` and no `finish`, once it has ended. */
  folded: Map<FoldKey, unknown> | undefined;
  /** Known once the job has loaded. */
  format: InputFormat | undefined;
  readonly #host: Host;
  readonly #source: JobSource;
  readonly #input: Input | readonly InputSplit[];
  readonly #options: JobOptions;

  constructor(host: Host, source: JobSource, input: JobInput, options: JobOptions = {}) {
    this.#host = host;
    this.#source = source;
    this.#input = isStream(input) ? STREAM_PATH : input;
    this.#options = isStream(input) ? { ...options, fs: withStream(input) } : options;
  }

  /** Runs the job, and yields its output in plan order, unless that goes to `out`. */
  output(form: "values"): AsyncGenerator<unknown[]>;
  output(form: LineStyle): AsyncGenerator<Uint8Array>;
  async *output(form: Task["form"]): AsyncGenerator<Output> {
    const { workers, out, signal: given, fs } = this.#options;
    checkInteger("workers", workers, 1);
    checkText("out", out);
    given?.throwIfAborted();
    const params: JobParams = JSON.parse(JSON.stringify(this.#options.params ?? {}));
    const folder = out === undefined ? undefined : new OutputFolder(out);
    await folder?.checkEmpty();

    // Stops the planner too, however the run ends.
    const ended = new AbortController();
    const cancel = (): void => ended.abort(given?.reason);
    given?.addEventListener("abort", cancel);
    let executor = this.#startThreads(params);
    try {
      const job = await loadJob(this.#host, { job: this.#source, params, format: this.#options.format });
      this.format = job.format;
      const fold = job.reduce && new Fold(job.reduce);
      const plan = await this.#plan(job, !fold && !folder, ended.signal);
      if (!executor || plan.hasStream) {
        await executor?.close();
        executor = new InlineExecutor(job, fs);
      }
      yield* this.#runTasks({ job, plan, executor, fold, folder, params, form, signal: ended.signal });
      await executor.finish?.();
      if (fold) yield* this.#finish(job, fold.takeResults(), folder, form);
      ended.signal.throwIfAborted();
      await folder?.succeed();
    } finally {
      given?.removeEventListener("abort", cancel);
      ended.abort();
      await executor?.close();
      await folder?.tidy().catch(() => {});
    }
  }

  /** A job that is an object, or that reads a file system that is one, cannot leave this thread. */
  #startThreads(params: JobParams): Executor | undefined {
    const source = this.#source;
    const { workers = availableParallelism(), fs, format } = this.#options;
    if (!isModule(source) || (fs && !fs.portable)) return undefined;
    return new ThreadExecutor(
      new URL("worker.js", this.#host.folder),
      { job: modulePath(source), params, format: format && { ...format, module: modulePath(format.module) } },
      workers,
    );
  }

  async #plan({ format }: LoadedJob, isStreaming: boolean, signal: AbortSignal): Promise<JobPlan> {
    try {
      return await runStep("format", () =>
        planJob(format, this.#input, { ...this.#options, signal }, isStreaming),
      );
    } finally {
      signal.throwIfAborted();
    }
  }

  async *#runTasks({
    job,
    plan,
    executor,
    fold,
    folder,
    params,
    form,
    signal,
  }: Stage): AsyncGenerator<Output> {
    let { splits } = plan;
    if (folder) {
      const all: InputSplit[] = [];
      for await (const split of splits) all.push(split);
      await folder.begin(all, params);
      splits = all;
    }
    const parts = fold ? undefined : folder;
    async function* tasks(): AsyncGenerator<Task> {
      let index = 0;
      for await (const split of splits) {
        yield { index, split, form: parts ? "json" : form, file: parts?.temporaryPart(index) };
        index++;
      }
    }
    const onCounts = (counts: Counts): void =>
      this.#options.onProgress?.({ ...counts, totalBytes: plan.length });
    const seams = new Seams();
    for await (const step of runInOrder(executor, tasks(), signal, onCounts)) {
      if ("seam" in step) {
        seams.add(step.seam);
      } else if ("badRecord" in step) {
        await runStep("onBadRecord()", () => job.onBadRecord?.(step.badRecord), step.badRecord);
      } else if ("output" in step) {
        if (step.output.length > 0) yield step.output;
      } else {
        const { task, result } = step;
        await runStep("reduce()", () => fold?.addFlat(result.folded ?? []));
        await parts?.commit(task.index);
        this.summary.records += result.records;
        this.summary.bytes += task.split.length;
        this.summary.splits++;
      }
    }
  }

  async *#finish(
    job: LoadedJob,
    results: Map<FoldKey, unknown>,
    folder: OutputFolder | undefined,
    form: Task["form"],
  ): AsyncGenerator<Output> {
    if (!job.finish) this.folded = results;
    const values = job.finish
      ? await runStep("finish()", () => finishValues(job, results))
      : pairsOf(results);
    if (!folder) return yield* inBatches(values, form);
    const part = new PartFile(folder.temporaryPart(0));
    try {
      for (const bytes of inBatches(values, "json")) await part.write(bytes as Uint8Array);
    } finally {
      await part.close();
    }
    await folder.commit(0);
  }
}

interface Stage {
  job: LoadedJob;
  plan: JobPlan;
  executor: Executor;
  fold: Fold | undefined;
  folder: OutputFolder | undefined;
  params: JobParams;
  form: Task["form"];
  signal: AbortSignal;
}

/** All of them first, so that a `finish` that throws half way has printed nothing. */
async function finishValues(job: LoadedJob, results: Map<FoldKey, unknown>): Promise<unknown[]> {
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
    if (batch.push(value) < 512) continue;
    yield lines?.take() ?? batch;
    batch = [];
  }
  yield lines?.take() ?? batch;
}
