import type { FileSystem } from "@inputformat/core";
import {
  atMost,
  CLEANUP_GRACE_MS,
  type Executor,
  type Task,
  type TaskLink,
  type TaskResult,
} from "./executor.ts";
import type { LoadedJob } from "./job.ts";
import { unlessStuck } from "./stuck.ts";
import { placeOf, runTask } from "./task.ts";

/** Runs tasks one at a time in the calling thread. */
export class InlineExecutor implements Executor {
  readonly capacity = 1;
  readonly #job: LoadedJob;
  readonly #fs: FileSystem | undefined;
  readonly #cancel = new AbortController();
  #running: Promise<TaskResult> | undefined;

  constructor(job: LoadedJob, fs: FileSystem | undefined) {
    this.#job = job;
    this.#fs = fs;
  }

  run(task: Task, link: TaskLink): Promise<TaskResult> {
    this.#running = unlessStuck(
      runTask(this.#job, task, link, { fs: this.#fs, signal: this.#cancel.signal }),
      placeOf(task.split),
    );
    return this.#running;
  }

  close(): Promise<void> {
    this.#cancel.abort();
    return atMost(CLEANUP_GRACE_MS, Promise.resolve(this.#running));
  }
}
