/** One run of a job: load it, plan it, run its tasks in order, and hand over or commit their output. */
import { availableParallelism } from "node:os";
import {
  type Input,
  InputError,
  type InputFormat,
  type InputSplit,
  isStream,
  type NoticeHandler,
  OptionError,
  STREAM_PATH,
  unfinishedNotice,
  warnOnce,
  withStream,
} from "@inputformat/core";
import type { Counts, Executor, Task, TaskLink } from "./execute/executor.ts";
import { InlineExecutor } from "./execute/inline.ts";
import { runInOrder } from "./execute/schedule.ts";
import { Seams } from "./execute/seams.ts";
import { TaskRunner } from "./execute/task.ts";
import { surveyOnThread, ThreadExecutor } from "./execute/threads.ts";
import type { FoldKey, Job } from "./job/define.ts";
import { JobError, runStep } from "./job/errors.ts";
import { unlessStuck } from "./job/event-loop.ts";
import { Fold } from "./job/fold.ts";
import { HeapGuard, outOfMemory } from "./job/heap.ts";
import type { Host } from "./job/host.ts";
import { codeIdentity, hashOf, objectIdentity } from "./job/identity.ts";
import {
  checkSameSources,
  isModule,
  type JobSource,
  type JobSpec,
  type LoadedJob,
  loadJob,
  modulePath,
  moduleSpec,
  prepareJob,
} from "./job/load.ts";
import type { Memo } from "./job/modules/memo.ts";
import type { Report, TaskResult } from "./job/outcome.ts";
import type { Survey } from "./job/survey.ts";
import { checkJobOptions, type JobInput, type JobOptions, type JobSummary } from "./options.ts";
import type { Output } from "./output/buffer.ts";
import type { Committer } from "./output/committer.ts";
import { foldOutput } from "./output/fold-output.ts";
import { type JobPlan, planJob } from "./plan.ts";

const NOT_SHARED =
  "With `redis`, the job must be a module, and the input files or URLs that every machine can open.";
const PART_FORMAT = "jsonl";

export class JobRun {
  readonly summary: JobSummary = { records: 0, bytes: 0, splits: 0 };
  /** Known once the job has loaded. */
  format: InputFormat | undefined;
  /** For a caller that owns the process: waits for stray work of the steps that ran in this thread. */
  waitForIdle: (() => Promise<void>) | undefined;
  readonly #host: Host;
  readonly #spec: JobSpec;
  readonly #input: Input | readonly InputSplit[];
  readonly #options: JobOptions & { onNotice: NoticeHandler };
  /** Stops the planner too, however the run ends. */
  readonly #ended = new AbortController();
  #executor: Executor | undefined;
  #committer: Committer | undefined;
  /** The files that the job loads, where its identity is needed. */
  #survey: Promise<Survey> | undefined;

  constructor(host: Host, job: JobSource, input: JobInput, options: JobOptions = {}) {
    checkJobOptions(options);
    const { params = {}, format, onNotice = warnOnce() } = options;
    this.#host = host;
    this.#spec = { job, params: JSON.parse(JSON.stringify(params)), format };
    this.#input = isStream(input) ? STREAM_PATH : input;
    this.#options = { ...options, onNotice, fs: isStream(input) ? withStream(input) : options.fs };
  }

  /** Runs the job, and gives its output whole: the Map of a fold without `finish`, and otherwise a list. */
  async results(): Promise<Map<FoldKey, unknown> | unknown[]> {
    const values: unknown[] = [];
    let folded: Map<FoldKey, unknown> | undefined;
    const heap = new HeapGuard();
    for await (const batch of this.#output(undefined, (results) => (folded = results))) {
      for (const value of batch) values.push(value);
      if (heap.isFull())
        throw outOfMemory("The job's output does not fit in memory", "Use streamJob or `out`");
    }
    return folded ?? values;
  }

  /** Runs the job, and yields its output in plan order, unless that goes to `out`. */
  output(): AsyncGenerator<unknown[]>;
  output(outputFormat: string): AsyncGenerator<Uint8Array>;
  output(outputFormat?: string): AsyncGenerator<Output> {
    return this.#output(outputFormat);
  }

  /** With `takeFolded`, the Map of a fold without `finish` goes there, and is not yielded. */
  async *#output(
    outputFormat?: string,
    takeFolded?: (results: Map<FoldKey, unknown>) => void,
  ): AsyncGenerator<Output> {
    const { signal } = this.#options;
    signal?.throwIfAborted();
    const cancel = (): void => this.#ended.abort(signal?.reason);
    signal?.addEventListener("abort", cancel);
    try {
      yield* this.#run(this.#options.out === undefined ? outputFormat : PART_FORMAT, takeFolded);
      this.#ended.signal.throwIfAborted();
      await this.#committer?.succeed();
      this.#ended.signal.throwIfAborted();
    } catch (thrown) {
      const error = this.#ended.signal.aborted ? this.#ended.signal.reason : thrown;
      // Work that was not awaited may belong to any split so far, so a resumed job must trust none.
      if (error instanceof JobError && error.code === "NOT_AWAITED") this.#committer?.discard();
      throw error;
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.#ended.abort();
      await this.#executor?.close();
      await this.#committer?.close().catch(() => {});
    }
  }

  async *#run(
    outputFormat?: string,
    takeFolded?: (results: Map<FoldKey, unknown>) => void,
  ): AsyncGenerator<Output> {
    const { out, resume, redis } = this.#options;
    const format = outputFormat === undefined ? undefined : this.#host.outputFormats[outputFormat];
    const committer =
      out !== undefined && format
        ? await (await import("./output/committer.ts")).Committer.open(out, format.extension, resume === true)
        : undefined;
    this.#committer = committer;
    this.#executor = await this.#startExecutor(await prepareJob(this.#host, this.#spec));
    const job = await this.#wait(loadJob(this.#host, this.#spec));
    this.format = job.format;
    if (this.#executor instanceof ThreadExecutor) this.#executor.sources = job.sources;
    const fold = job.steps.reduce && new Fold(job.steps);
    if (redis !== undefined && !fold && !committer) {
      throw new OptionError(
        "Redis carries no bulk output, so a job without reduce() needs `out`, on storage that every machine can reach.",
      );
    }
    const options = { ...this.#options, signal: this.#ended.signal };
    const plan = await this.#wait(
      runStep("format", () => planJob(job.format, this.#input, options, !fold && !committer)),
    );
    if (plan.hasStream && redis !== undefined) throw new OptionError(NOT_SHARED);
    if (this.#survey) checkSameSources(job.sources, (await this.#wait(this.#survey)).sources);
    if (committer) plan.splits = await this.#begin(committer, job, plan);
    if (committer?.isComplete) return;
    if (!this.#executor || plan.hasStream) {
      await this.#executor?.close();
      this.#executor = this.#inlineExecutor(job);
    }

    yield* this.#runTasks(job.steps, plan, this.#executor, fold, outputFormat);
    await this.#wait(this.#executor.finish());
    if (fold) {
      const results = fold.takeResults();
      const isTaken = takeFolded && !job.steps.finish;
      if (isTaken) takeFolded(results);
      if (committer || !isTaken) yield* foldOutput(job.steps, results, format, committer);
    }
    const ranHere = this.#executor instanceof InlineExecutor || job.steps.finish || job.steps.onBadRecord;
    if (ranHere && this.waitForIdle) await this.#wait(this.waitForIdle());
  }

  /** Waits for a step that may take any time, unless the run ends or gets stuck first. */
  #wait<T>(work: Promise<T>): Promise<T> {
    const { signal } = this.#ended;
    return new Promise((resolve, reject) => {
      const abort = (): void => reject(signal.reason);
      signal.addEventListener("abort", abort);
      if (signal.aborted) abort();
      unlessStuck(work)
        .then(resolve, reject)
        .finally(() => signal.removeEventListener("abort", abort));
    });
  }

  /** Starts worker threads or the Redis connection early. Gives `undefined` if the job must run in this thread. */
  async #startExecutor(memo: Memo): Promise<Executor | undefined> {
    const { job, params, format } = this.#spec;
    const { workers: threads = availableParallelism(), fs, redis, out } = this.#options;
    const spec = isModule(job) ? moduleSpec({ job, params, format }) : undefined;
    const canRunOnWorkers = spec && (!fs || fs.portable);
    if (canRunOnWorkers && redis === undefined) {
      const executor = new ThreadExecutor(this.#host, spec, {
        threads,
        memo,
        stopsAtFailure: true,
        surveys: out !== undefined,
      });
      if (out !== undefined) this.#survey = executor.survey;
      return executor;
    }
    if (!canRunOnWorkers && redis !== undefined) throw new OptionError(NOT_SHARED);
    const modules = spec ?? (format && { format: { ...format, module: modulePath(format.module) } });
    if (!modules || (out ?? redis) === undefined) return undefined;
    this.#survey = surveyOnThread(this.#host, modules);
    const identity = this.#survey.then(({ sources, imported }) => codeIdentity(sources, imported, format));
    identity.catch(() => {});
    if (redis === undefined) return undefined;
    const { RedisExecutor } = await import("./execute/redis/executor.ts");
    return new RedisExecutor(redis, identity, params, (error) => this.#ended.abort(error));
  }

  #inlineExecutor(job: LoadedJob): Executor {
    const onLateEmit = (error: JobError): void => {
      // If the run has already ended, nothing else will remove `_SUCCESS`.
      if (this.#ended.signal.aborted) this.#committer?.discard();
      this.#ended.abort(error);
    };
    return new InlineExecutor(new TaskRunner(this.#host, job, { fs: this.#options.fs, onLateEmit }));
  }

  async #begin(committer: Committer, { steps }: LoadedJob, plan: JobPlan): Promise<InputSplit[]> {
    if (committer.isResuming && plan.hasStream)
      throw new InputError(
        "NOT_A_FILE",
        "A job that reads a stream cannot be resumed. Save the stream to a file.",
      );
    const splits: InputSplit[] = [];
    for await (const split of plan.splits) splits.push(split);
    const { job, format } = this.#spec;
    const survey = await this.#survey;
    const identity = hashOf([
      survey && codeIdentity(survey.sources, survey.made, format),
      !isModule(job) && objectIdentity(this.#host, [job, steps]),
    ]);
    return committer.begin(identity, this.#spec, splits, steps.reduce !== undefined);
  }

  async *#runTasks(
    job: Job,
    plan: JobPlan,
    executor: Executor,
    fold: Fold | undefined,
    outputFormat?: string,
  ): AsyncGenerator<Output> {
    const { onProgress, onBadRecord } = this.#options;
    const committer = this.#committer;
    const takesBadRecords = Boolean(job.onBadRecord ?? onBadRecord);
    async function* tasks(): AsyncGenerator<Task> {
      let index = 0;
      for await (const split of plan.splits) {
        yield {
          index,
          split,
          takesBadRecords,
          outputFormat,
          file: fold ? undefined : committer?.temporary(index),
        };
        index++;
      }
    }
    const replaying = {
      get capacity() {
        return executor.capacity;
      },
      run: (task: Task, link: TaskLink): Promise<TaskResult> =>
        committer?.isFinished(task.index)
          ? committer.replay(task.index, link.send)
          : executor.run(task, link),
    };
    const onCounts = (counts: Counts): void => onProgress?.({ ...counts, totalBytes: plan.length });
    const seams = new Seams();
    for await (const step of runInOrder(replaying, tasks(), this.#ended.signal, onCounts)) {
      if ("seam" in step) {
        seams.add(step.seam);
      } else if ("output" in step) {
        const { output } = step;
        if (output.length > 0) yield output;
      } else if ("result" in step) {
        // The note is written first, since `reduce` may change what it is given.
        await committer?.commitSplit(step.task.index, step.result);
        await runStep("reduce()", () => fold?.addFlat(step.result.folded ?? []));
        this.summary.records += step.result.records;
        this.summary.bytes += step.task.split.length;
        this.summary.splits++;
      } else {
        await this.#deliver(job, step);
        await committer?.addReport(this.summary.splits, step);
      }
    }
  }

  async #deliver(job: Job, report: Report): Promise<unknown> {
    const { onBadRecord, onUnfinished, onNotice } = this.#options;
    if ("notice" in report) return onNotice(report.notice);
    if ("unfinished" in report)
      return onUnfinished ? onUnfinished(report.unfinished) : onNotice(unfinishedNotice(report.unfinished));
    const { badRecord } = report;
    // A bad record that is replayed from an earlier run is an error if this run has no handler.
    if (!job.onBadRecord && !onBadRecord) throw badRecord;
    await runStep("onBadRecord()", () => job.onBadRecord?.(badRecord), badRecord);
    return onBadRecord?.(badRecord);
  }
}
