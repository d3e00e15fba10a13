/** One run of a job, from its options to its committed output: load, plan, deliver, commit. */
import { setMaxListeners } from "node:events";
import {
  asFile,
  checkOption,
  type Input,
  type InputFormat,
  type InputSplit,
  isUrl,
  OptionError,
  warnOnce,
} from "@inputformat/core";
import { deliver } from "./deliver.ts";
import { type Executor, SILENT } from "./execute/executor.ts";
import { InlineExecutor } from "./execute/inline.ts";
import { Session } from "./execute/session.ts";
import type { FoldKey } from "./job/define.ts";
import { JobError, runStep } from "./job/errors.ts";
import { unlessStuck } from "./job/event-loop.ts";
import { HeapGuard, outOfMemory } from "./job/heap.ts";
import { homeOf, noteRunEnded } from "./job/home.ts";
import type { Host } from "./job/host.ts";
import { Leftovers } from "./job/leftovers.ts";
import { isModule, type JobSource, type JobSpec, loadJob } from "./job/load.ts";
import { refuseNestedRun } from "./job/nesting.ts";
import { Tally } from "./job/tally.ts";
import {
  type CommandOptions,
  checkJobOptions,
  type JobInput,
  type JobOptions,
  type JobSummary,
  type RunOptions,
} from "./options.ts";
import type { Fragment } from "./output/buffer.ts";
import { foldOutput } from "./output/fold-output.ts";
import { looksSmall, planJob } from "./plan.ts";
import { Reports } from "./reports.ts";
import { sinkFor } from "./sink/open.ts";
import type { OutputSink, SinkWorkers } from "./sink/sink.ts";
import { NOT_SHARED, Workers } from "./workers.ts";

type TakeFolded = (results: Map<FoldKey, unknown>) => void;

export class JobRun {
  readonly summary: JobSummary = { records: 0, bytes: 0, splits: 0, counters: {}, badRecords: {} };
  /** The job's format, once the job has loaded. */
  format: InputFormat | undefined;
  readonly #host: Host;
  readonly #spec: JobSpec;
  readonly #input: Input | readonly InputSplit[];
  readonly #options: RunOptions;
  /** The caller's own signal. */
  readonly #signal: AbortSignal | undefined;
  /** Stops the planner too, however the run ends. */
  readonly #ended = new AbortController();
  readonly #workers: Workers;
  readonly #isSmall: boolean;
  #sink: OutputSink | undefined;

  constructor(
    host: Host,
    job: JobSource,
    input: JobInput,
    options: JobOptions = {},
    more: CommandOptions = {},
  ) {
    checkJobOptions(options);
    const { params = {}, format, onNotice = warnOnce() } = options;
    const home = isModule(job) ? undefined : homeOf(Object(job));
    refuseNestedRun(home?.path);
    const file = asFile(input, options.name, options.fs);
    if (options.append && file?.fs && typeof input !== "string")
      throw new OptionError(
        "`append` knows a file by its path, so it cannot take bytes or a stream. Save them to a file.",
      );
    const { signal } = this.#ended;
    // Many tasks may be waited for at once, and Node would take more than ten for a leak.
    setMaxListeners(0, signal);
    this.#host = host;
    this.#spec = { job, params: JSON.parse(JSON.stringify(params)), format, home };
    this.#input = file?.path ?? (input as Input | readonly InputSplit[]);
    this.#isSmall = looksSmall(input);
    this.#signal = options.signal;
    this.#options = {
      ...options,
      ...more,
      onNotice,
      fs: file?.fs ?? options.fs,
      lentPath: file?.path,
      outFs: options.fs?.writer && isUrl(options.out ?? options.outFile ?? "") ? options.fs : undefined,
      signal,
    };
    this.#workers = new Workers(host, this.#spec, this.#options);
  }

  /** Runs the job, and gives its output whole: the Map of a fold without `finish`, and otherwise a list. */
  async results(): Promise<Map<FoldKey, unknown> | unknown[]> {
    const { out, outFile, outFormat } = this.#options;
    checkOption(
      "outFormat",
      outFormat,
      (out ?? outFile) !== undefined,
      "left out unless `out` or `outFile` is set",
    );
    const values: unknown[] = [];
    let folded: Map<FoldKey, unknown> | undefined;
    const takeFolded: TakeFolded = (results) => {
      folded = results;
    };
    const heap = new HeapGuard();
    for await (const batch of this.output(false, takeFolded)) {
      for (const value of batch) values.push(value);
      if (heap.isFull())
        throw outOfMemory("The job's output does not fit in memory", "Use streamJob or `out`");
    }
    return folded ?? values;
  }

  /**
   * Runs the job, and yields its output in plan order, unless that goes to `out` or `outFile`.
   * With `takeFolded`, the Map of a fold without `finish` goes there, and is not yielded.
   */
  async *output(asBytes: boolean, takeFolded?: TakeFolded): AsyncGenerator<Fragment> {
    const signal = this.#signal;
    signal?.throwIfAborted();
    const cancel = (): void => this.#ended.abort(signal?.reason);
    signal?.addEventListener("abort", cancel);
    let failure: unknown;
    try {
      yield* this.#run(asBytes, takeFolded);
      this.#ended.signal.throwIfAborted();
      await this.#sink?.commit(this.#ended.signal);
    } catch (thrown) {
      failure = this.#ended.signal.aborted ? this.#ended.signal.reason : thrown;
      throw failure;
    } finally {
      signal?.removeEventListener("abort", cancel);
      await this.#close(failure);
    }
  }

  async *#run(asBytes: boolean, takeFolded?: TakeFolded): AsyncGenerator<Fragment> {
    const [host, options, workers, { summary }] = [this.#host, this.#options, this.#workers, this];
    const code = await workers.start(this.#isSmall, (error) => this.#ended.abort(error));
    const job = await this.#wait(loadJob(host, this.#spec, code));
    const { steps } = job;
    this.format = job.format;
    const sink = await sinkFor({ host, spec: this.#spec, job: steps, input: this.#input }, options, asBytes);
    this.#sink = sink;
    await sink.open();

    if (options.redis !== undefined && !steps.reduce && !sink.hasParts)
      throw new OptionError(
        "Redis carries no bulk output, so a job without reduce() needs `out`, on storage that every machine can reach.",
      );
    const reports = new Reports(steps, options);
    const planning = { ...options, onBadFile: reports.onBadFile };
    const plan = await this.#wait(
      runStep("format", () => planJob(job, this.#input, planning, sink, workers.executor)),
    );
    if (options.redis !== undefined && plan.hasStreams) throw new OptionError(NOT_SHARED);
    const splits = await sink.begin({
      ...plan,
      inputs: () => [...plan.paths(), ...Object.keys(code.sources)],
      identity: () => this.#wait(workers.identity(job)),
    });
    if (!splits) return;

    const leftovers = new Leftovers();
    const runsStepsHere = Boolean(!workers.executor || steps.finish || steps.onBadRecord || steps.onBadFile);
    workers.executor ??= new InlineExecutor(
      new Session(host, job, {
        fs: options.fs,
        outFs: options.outFs,
        leftovers,
        onLateEmit: this.#onLateEmit,
      }),
    );
    const { executor } = workers;
    const total = new Tally(steps);
    sink.workers = this.#workersFor(executor);
    yield* deliver(splits, { job: steps, plan, executor, sink, options, reports, total, summary });
    yield* await sink.drain();
    sink.workers = undefined;
    await this.#wait(executor.finish());

    const isTaken = steps.reduce && takeFolded && !steps.finish;
    if (isTaken) takeFolded(total.fold.toMap());
    if (steps.reduce && (sink.encoder || !isTaken))
      yield* sink.addWhole(await foldOutput(steps, total.fold, (first) => sink.bufferFor(first)));
    yield* await sink.end();
    // Only a caller that owns the process can tell what the job has left going in this thread.
    if (!runsStepsHere || !options.beforeIdle) return;
    options.beforeIdle();
    await executor.close();
    await this.#wait(leftovers.wait(options.onNotice, options.signal));
  }

  #workersFor(executor: Executor): SinkWorkers {
    // Redis knows a task by its index, and those of the splits and the walks are taken.
    let index = 2 ** 32;
    return {
      threads: executor.threads,
      get capacity() {
        return executor.capacity;
      },
      pack:
        executor.pack &&
        ((packing) => {
          const packed = executor.pack?.(packing);
          return packed && this.#wait(packed);
        }),
      assemble: async (assembly) => {
        const task = { index: index++, split: { length: 0, hosts: [] }, takesBadRecords: false, assembly };
        return (await this.#wait(executor.run(task, SILENT))).assembled ?? [];
      },
    };
  }

  async #close(failure: unknown): Promise<void> {
    const { executor } = this.#workers;
    this.#ended.abort();
    try {
      // Work that was not awaited may belong to any split so far, so a resumed job must trust none.
      const isSuspect = failure instanceof JobError && failure.code === "NOT_AWAITED";
      await Promise.all([isSuspect && this.#sink?.distrust(), executor?.close()]);
      if (failure !== undefined && executor?.unclosed.size) await this.#sink?.distrust(executor.unclosed);
    } finally {
      noteRunEnded(this.#spec.job);
      await this.#sink?.close();
    }
  }

  readonly #onLateEmit = (error: JobError): void => {
    // If the run has already ended, nothing else will remove `_SUCCESS`.
    if (this.#ended.signal.aborted) this.#sink?.distrust().catch(() => {});
    this.#ended.abort(error);
  };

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
}
