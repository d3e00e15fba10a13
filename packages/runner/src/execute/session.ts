/** One thread's part in one run: `open`, then `setup`, `map` and `cleanup` for each task, and `close`. */
import {
  type Column,
  type FileSystem,
  type InputSplit,
  type PackedBlock,
  type Place,
  partsOf,
} from "@inputformat/core";
import { type InnerTaskContext, SEND_NOTICE } from "../job/define.ts";
import { errorToData, type JobError, lateEmit, runStep } from "../job/errors.ts";
import { atMost, unlessStuck } from "../job/event-loop.ts";
import type { Host } from "../job/host.ts";
import type { Leftovers } from "../job/leftovers.ts";
import { computedImports, type LoadedJob } from "../job/load.ts";
import type { TaskResult } from "../job/outcome.ts";
import { Tally } from "../job/tally.ts";
import type { BlockEncoder } from "../output/block-encoder.ts";
import type { OutputChoice } from "../output/choice.ts";
import type { Encoder, OutputTarget, Packing } from "../output/encoder.ts";
import { encoderFor } from "../output/encoders.ts";
import type { SpillEncoder } from "../output/spill.ts";
import type { Assembly } from "../sink/assembly.ts";
import type { OutputFolder } from "../sink/folder.ts";
import { borrowFiles } from "./borrowed.ts";
import { Emitter, IGNORED } from "./emitter.ts";
import { CLEANUP_GRACE_MS, type Task, type TaskLink } from "./executor.ts";
import { Mapper } from "./mapper.ts";
import { TaskOutput } from "./task-output.ts";
import { walkFor } from "./walks.ts";

interface SessionOptions {
  fs?: FileSystem;
  outFs?: FileSystem;
  leftovers: Leftovers;
  /** Told of an emit that came too late, since the job may catch the error that it throws. */
  onLateEmit(error: JobError): void;
}

/** Runs tasks one at a time. */
export class Session {
  /** Whether a task has begun and not ended. */
  isBusy = false;
  readonly #host: Host;
  readonly #job: LoadedJob;
  readonly #options: SessionOptions;
  readonly #cancel = new AbortController();
  readonly #emitter: Emitter;
  #encoder: Promise<Encoder> | undefined;
  #opening: Promise<void> | undefined;
  #running: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;

  constructor(host: Host, job: LoadedJob, options: SessionOptions) {
    this.#host = host;
    this.#job = job;
    this.#options = options;
    this.#emitter = new Emitter(job.steps);
  }

  run(task: Task, link: TaskLink): Promise<TaskResult> {
    this.#cancel.signal.throwIfAborted();
    this.isBusy = true;
    const working = this.#run(task, link).finally(() => {
      this.isBusy = false;
    });
    const running = unlessStuck(working, placeOf(task.split));
    this.#running = running;
    return running;
  }

  /** Stops the running task, and gives it some time for its `cleanup`. */
  cancel(): Promise<void> {
    this.#cancel.abort();
    return atMost(CLEANUP_GRACE_MS, this.#running);
  }

  /** Calls the job's `close`, once, if the job has been opened here. */
  close(): Promise<void> {
    const close = (): Promise<void> =>
      this.#options.leftovers.closing(() => runStep("close()", () => this.#job.steps.close?.()));
    this.#closing ??= this.#opening ? unlessStuck(this.#opening.then(close, () => {})) : Promise.resolve();
    return this.#closing;
  }

  async pack({ choice, columns, fragments }: Packing): Promise<PackedBlock> {
    const { encoding } = (await this.#encoderFor(choice)) as BlockEncoder;
    return encoding.pack(fragments, columns as Column[]);
  }

  /** A run has one choice of output. */
  #encoderFor(choice: OutputChoice): Promise<Encoder> {
    this.#encoder ??= encoderFor(this.#host, this.#job.steps, choice);
    return this.#encoder;
  }

  async #folderAt(path: string): Promise<OutputFolder> {
    return (await import("../sink/folders.ts")).folderAt(path, this.#options.outFs);
  }

  async #outputFor(target: OutputTarget | undefined, link: TaskLink): Promise<TaskOutput> {
    const part = target?.file && (await this.#folderAt(target.file.folder)).create(target.file.name);
    return new TaskOutput(target, target && (await this.#encoderFor(target.choice)), part, link);
  }

  async #assemble(assembly: Assembly): Promise<TaskResult> {
    const { assemble } = await import("../sink/assembly.ts");
    const { inner } = (await this.#encoderFor(assembly.choice)) as SpillEncoder;
    return {
      records: 0,
      assembled: await assemble(assembly, await this.#folderAt(assembly.folder), inner, this.#cancel.signal),
    };
  }

  async #run(task: Task, link: TaskLink): Promise<TaskResult> {
    const { steps } = this.#job;
    const { signal } = this.#cancel;
    if (task.stretch) return { records: 0, walked: await walkFor(this.#job.format, task, signal) };
    if (task.assembly) return this.#assemble(task.assembly);
    this.#opening ??= this.#options.leftovers.opening(() => runStep("open()", () => steps.open?.()));
    await this.#opening;
    signal.throwIfAborted();

    const { piece, pieceSize, borrowed, output: target } = task;
    const fs = this.#options.fs ?? (borrowed && borrowFiles(borrowed, link.ask));
    const output = steps.reduce ? undefined : await this.#outputFor(target, link);
    const reading = { fs, signal, onColumns: output?.onColumns };
    const mapper = new Mapper(this.#job, task, link, reading, this.#emitter.consumer);
    const tally = new Tally(steps);
    try {
      let number = pieceSize ? (piece?.start ?? 0) / pieceSize : undefined;
      do {
        const result = await this.#runUnit(task, link, mapper, output, number);
        await runStep("reduce()", () => tally.add(result));
        if (number !== undefined) number++;
      } while (mapper.hasNextPiece);
      return {
        ...(await runStep("reduce()", () => tally.toResult())),
        census: mapper.census.toData(),
        part: await output?.finish(),
        imports: await computedImports(this.#job),
        needsClose: steps.close !== undefined,
      };
    } catch (error) {
      if (!task.mayBeDropped || signal.aborted) throw error;
      return { records: 0, failure: errorToData(error) };
    } finally {
      await mapper.close();
      await output?.close();
    }
  }

  /** Runs the job's steps over the split, or over one piece of it. */
  async #runUnit(
    { split, index }: Task,
    link: TaskLink,
    mapper: Mapper,
    output: TaskOutput | undefined,
    piece: number | undefined,
  ): Promise<TaskResult> {
    const { steps } = this.#job;
    const place = placeOf(split);
    const context: InnerTaskContext = {
      split,
      index,
      signal: this.#cancel.signal,
      ...(piece !== undefined && { piece }),
      [SEND_NOTICE]: (notice) => link.send({ notice }),
    };
    const state = await runStep("setup()", () => steps.setup?.(context), place);
    const onLateEmit = (): never => {
      const error = lateEmit(place);
      this.#options.onLateEmit(error);
      throw error;
    };
    const { collector, emit } = this.#emitter.begin(output, onLateEmit);
    let records: number | undefined;
    try {
      records = await runStep("format", () => mapper.map(state, collector), place);
      await runStep("cleanup()", () => steps.cleanup?.(state, emit), place);
      return { records, ...(await collector.finish()) };
    } catch (error) {
      // The first error is the one to report, whatever else fails after it.
      await collector.abandon();
      if (records === undefined)
        await runStep("cleanup()", () => steps.cleanup?.(state, IGNORED, error)).catch(() => {});
      throw error;
    }
  }
}

/** Where a split starts, for a message about it. */
export function placeOf(split: InputSplit): Place {
  const [first] = partsOf(split);
  return { path: first?.path, offset: first?.start || undefined };
}
