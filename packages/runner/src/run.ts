import { availableParallelism } from "node:os";
import {
  checkInteger,
  checkOption,
  checkText,
  type Input,
  InputError,
  type InputFormat,
  type InputSplit,
  isStream,
  OptionError,
  STREAM_PATH,
  withStream,
} from "@inputformat/core";
import { runStep } from "./errors.ts";
import type { Counts, Executor, Output, Task } from "./executor.ts";
import { Fold } from "./fold.ts";
import { jobIdentity, paramsIdentity } from "./identity.ts";
import { InlineExecutor } from "./inline.ts";
import type { FoldKey, LoadedJob } from "./job.ts";
import { Journal } from "./journal.ts";
import type { LineStyle } from "./json-lines.ts";
import { type Host, isModule, type JobSource, type JobSpec, loadJob, moduleSpec } from "./load.ts";
import type { JobInput, JobOptions, JobSummary } from "./options.ts";
import { OutputFolder, type SavedPlan } from "./output.ts";
import { type JobPlan, planJob } from "./plan.ts";
import { RedisExecutor } from "./redis/executor.ts";
import { checkRedisUrl } from "./redis/link.ts";
import { foldOutput } from "./results.ts";
import { runInOrder } from "./schedule.ts";
import { Seams } from "./seams.ts";
import { unlessStuck } from "./stuck.ts";
import { ThreadExecutor } from "./threads.ts";

const NOT_SHARED =
  "With `redis`, the job must be a module, and the input files or URLs that every machine can open.";

/** One run of a job, from loading it to its last output. */
export class JobRun {
  readonly summary: JobSummary = { records: 0, bytes: 0, splits: 0 };
  /** The results of a job that has `reduce` and no `finish`, once it has ended. */
  folded: Map<FoldKey, unknown> | undefined;
  /** Known once the job has loaded. */
  format: InputFormat | undefined;
  readonly #host: Host;
  readonly #spec: JobSpec;
  readonly #input: Input | readonly InputSplit[];
  readonly #options: JobOptions;
  readonly #folder: OutputFolder | undefined;
  /** Stops the planner too, however the run ends. */
  readonly #ended = new AbortController();
  #executor: Executor | undefined;
  #journal: Journal | undefined;

  constructor(host: Host, job: JobSource, input: JobInput, options: JobOptions = {}) {
    const { workers, out, resume, params = {}, format } = options;
    checkInteger("workers", workers, 1);
    checkText("out", out);
    checkOption("resume", resume, !resume || out !== undefined, "left out unless `out` is set");
    if (options.redis !== undefined) checkRedisUrl(options.redis);
    this.#host = host;
    this.#spec = { job, params: JSON.parse(JSON.stringify(params)), format };
    this.#input = isStream(input) ? STREAM_PATH : input;
    this.#options = isStream(input) ? { ...options, fs: withStream(input) } : options;
    this.#folder = out === undefined ? undefined : new OutputFolder(out);
  }

  /** Runs the job, and yields its output in plan order, unless that goes to `out`. */
  output(form: "values"): AsyncGenerator<unknown[]>;
  output(form: LineStyle): AsyncGenerator<Uint8Array>;
  async *output(form: Task["form"]): AsyncGenerator<Output> {
    const { signal } = this.#options;
    signal?.throwIfAborted();
    const cancel = (): void => this.#ended.abort(signal?.reason);
    signal?.addEventListener("abort", cancel);
    try {
      yield* this.#run(form);
      this.#ended.signal.throwIfAborted();
      await this.#folder?.succeed();
    } catch (error) {
      throw signal?.aborted ? signal.reason : error;
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.#ended.abort();
      await this.#executor?.close();
      await this.#journal?.close().catch(() => {});
      await this.#folder?.tidy().catch(() => {});
    }
  }

  async *#run(form: Task["form"]): AsyncGenerator<Output> {
    const folder = this.#folder;
    const earlier = await folder?.earlierPlan(this.#options.resume === true);
    this.#executor = this.#startExecutor();
    const job = await unlessStuck(loadJob(this.#host, this.#spec));
    this.format = job.format;
    const fold = job.reduce && new Fold(job.reduce);
    if (this.#options.redis !== undefined && !fold && !folder) {
      throw new OptionError(
        "Redis carries no bulk output, so a job without reduce() needs `out`, on storage that every machine can reach.",
      );
    }
    const options = { ...this.#options, signal: this.#ended.signal };
    const plan = await unlessStuck(
      runStep("format", () => planJob(job.format, this.#input, options, !fold && !folder)),
    );
    if (plan.hasStream && options.redis !== undefined) throw new OptionError(NOT_SHARED);
    if (!this.#executor || plan.hasStream) {
      await this.#executor?.close();
      this.#executor = new InlineExecutor(job, options.fs);
    }
    if (folder) plan.splits = await this.#beginFolder(folder, plan, earlier);
    if (folder?.isComplete) return;

    yield* this.#runTasks(job, plan, this.#journal?.around(this.#executor) ?? this.#executor, fold, form);
    await this.#executor.finish?.();
    if (!fold) return;
    const results = fold.takeResults();
    if (!job.finish) this.folded = results;
    yield* foldOutput(job, results, form, folder);
  }

  /** A job that is an object, or that reads a file system that is one, cannot leave this thread. */
  #startExecutor(): Executor | undefined {
    const { job, params, format } = this.#spec;
    const { workers = availableParallelism(), fs, redis } = this.#options;
    if (!isModule(job) || (fs && !fs.portable)) {
      if (redis === undefined) return undefined;
      throw new OptionError(NOT_SHARED);
    }
    if (redis !== undefined)
      return new RedisExecutor(redis, jobIdentity(this.#spec), params, (error) => this.#ended.abort(error));
    return new ThreadExecutor(this.#host, moduleSpec({ job, params, format }), workers, {
      stopsAtFailure: true,
    });
  }

  async #beginFolder(
    folder: OutputFolder,
    plan: JobPlan,
    earlier: SavedPlan | undefined,
  ): Promise<InputSplit[]> {
    if (earlier && plan.hasStream)
      throw new InputError(
        "NOT_A_FILE",
        "A job that reads a stream cannot be resumed. Save the stream to a file.",
      );
    const planned: InputSplit[] = [];
    for await (const split of plan.splits) planned.push(split);
    const saved = {
      job: jobIdentity(this.#spec),
      params: paramsIdentity(this.#spec.params),
      splits: planned,
    };
    const { journal, splits } = await Journal.begin(folder, saved, earlier);
    this.#journal = journal;
    return splits;
  }

  async *#runTasks(
    job: LoadedJob,
    plan: JobPlan,
    executor: Executor,
    fold: Fold | undefined,
    form: Task["form"],
  ): AsyncGenerator<Output> {
    const { onProgress, onBadRecord, onUnfinished } = this.#options;
    const parts = fold ? undefined : this.#folder;
    const takesBadRecords = Boolean(job.onBadRecord ?? onBadRecord);
    async function* tasks(): AsyncGenerator<Task> {
      let index = 0;
      for await (const split of plan.splits) {
        yield { index, split, takesBadRecords, form: parts ? "json" : form, file: parts?.temporary(index) };
        index++;
      }
    }
    const onCounts = (counts: Counts): void => onProgress?.({ ...counts, totalBytes: plan.length });
    const seams = new Seams();
    for await (const step of runInOrder(executor, tasks(), this.#ended.signal, onCounts)) {
      if ("seam" in step) {
        seams.add(step.seam);
      } else if ("unfinished" in step) {
        await onUnfinished?.(step.unfinished);
      } else if ("badRecord" in step) {
        const { badRecord } = step;
        // One that an earlier run set aside is an error to a run that takes none.
        if (!takesBadRecords) throw badRecord;
        await runStep("onBadRecord()", () => job.onBadRecord?.(badRecord), badRecord);
        await onBadRecord?.(badRecord);
        await this.#journal?.addBadRecord(this.summary.splits, badRecord);
      } else if ("output" in step) {
        if (step.output.length > 0) yield step.output;
      } else {
        // The note is written first, since `reduce` may change what it is given.
        await this.#journal?.commit(step.task, step.result);
        await runStep("reduce()", () => fold?.addFlat(step.result.folded ?? []));
        this.summary.records += step.result.records;
        this.summary.bytes += step.task.split.length;
        this.summary.splits++;
      }
    }
  }
}
