import { deserialize } from "node:v8";
import type { Worker } from "node:worker_threads";
import { describePlace, describeThrown } from "@inputformat/core";
import { JobError, unpackError } from "./errors.ts";
import { CLEANUP_GRACE_MS, type Executor, type Task, type TaskLink, type TaskResult } from "./executor.ts";
import type { Host, JobSpec } from "./load.ts";
import { type FromWorker, type ToWorker, unpackEvent } from "./protocol.ts";
import { spawn } from "./spawn.ts";
import { placeOf } from "./task.ts";

/** These start at once, and load the job while the calling thread loads it too and plans. */
const EAGER_THREADS = 2;
/** How far, in tasks for each thread, the job may run ahead of a slow split. */
const LOOK_AHEAD = 16;

interface Assignment {
  task: Task;
  link: TaskLink;
  resolve(result: TaskResult): void;
  reject(error: unknown): void;
}

interface Thread {
  worker: Worker;
  assignment?: Assignment;
  exited: Promise<unknown>;
  printed: Promise<unknown>;
}

/** Runs tasks on worker threads, each of which imports the job once. */
export class ThreadExecutor implements Executor {
  readonly capacity: number;
  readonly #entry: URL;
  readonly #setup: JobSpec<string>;
  readonly #size: number;
  readonly #threads = new Set<Thread>();
  readonly #queue: Assignment[] = [];
  readonly #stopsAtFailure: boolean;
  #failure: unknown;
  #isStopping = false;

  /** Tasks that come in plan order cannot count after one has failed, and with `stopsAtFailure` are not started. */
  constructor(
    host: Host,
    setup: JobSpec<string>,
    size: number,
    { stopsAtFailure }: { stopsAtFailure: boolean },
  ) {
    this.#entry = new URL("worker.js", host.folder);
    this.#stopsAtFailure = stopsAtFailure;
    this.#setup = setup;
    this.#size = size;
    this.capacity = size * LOOK_AHEAD;
    while (this.#threads.size < Math.min(size, EAGER_THREADS)) this.#spawn();
  }

  run(task: Task, link: TaskLink): Promise<TaskResult> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ task, link, resolve, reject });
      this.#dispatch();
    });
  }

  async finish(): Promise<void> {
    await this.#stopAll("finish");
    if (this.#failure) throw this.#failure;
  }

  async close(): Promise<void> {
    const timer = setTimeout(() => {
      for (const { worker } of this.#threads) worker.terminate();
    }, CLEANUP_GRACE_MS);
    await this.#stopAll("cancel");
    clearTimeout(timer);
  }

  async #stopAll(type: "finish" | "cancel"): Promise<void> {
    this.#isStopping = true;
    const threads = [...this.#threads];
    for (const thread of threads) post(thread, { type });
    await Promise.all(
      threads.map(({ exited, printed }) => (type === "finish" ? Promise.all([exited, printed]) : exited)),
    );
  }

  #dispatch(): void {
    if ((this.#failure && this.#stopsAtFailure) || this.#isStopping) {
      for (const { reject } of this.#queue.splice(0)) reject(this.#failure);
    }
    while (this.#queue.length > 0) {
      let thread = [...this.#threads].find(({ assignment }) => !assignment);
      if (!thread && this.#threads.size >= this.#size) return;
      thread ??= this.#spawn();
      thread.assignment = this.#queue.shift() as Assignment;
      post(thread, { type: "task", task: JSON.stringify(thread.assignment.task) });
    }
  }

  #spawn(): Thread {
    const worker = spawn(this.#entry);
    worker.postMessage(this.#setup);
    const thread: Thread = {
      worker,
      exited: new Promise((resolve) => worker.once("exit", resolve)),
      printed: Promise.allSettled([
        forward(worker.stdout, process.stdout),
        forward(worker.stderr, process.stderr),
      ]),
    };
    let crash: unknown;
    worker.on("message", (message: FromWorker) => this.#receive(thread, message));
    worker.on("error", (error) => {
      crash = error;
    });
    worker.on("exit", (status) => {
      this.#threads.delete(thread);
      if (crash || !this.#isStopping) this.#fail(thread, workerDied(thread.assignment?.task, crash, status));
    });
    this.#threads.add(thread);
    return thread;
  }

  #receive(thread: Thread, message: FromWorker): void {
    const { assignment } = thread;
    if (!assignment) return;
    const refund = (size: number) => (): void => post(thread, { type: "taken", size });
    if (message.type === "progress") {
      assignment.link.progress(message.counts);
    } else if (message.type === "failed") {
      this.#fail(thread, unpackError(message.error));
    } else if (message.type === "done") {
      // An empty event marks the result's place in the queue, so that results count against credit.
      assignment.link.send({ output: [] }).then(refund(message.result.length));
      assignment.resolve(deserialize(message.result));
      thread.assignment = undefined;
      this.#dispatch();
    } else {
      assignment.link.send(unpackEvent(message)).then(refund(message.bytes.length));
    }
  }

  #fail(thread: Thread, error: unknown): void {
    this.#failure ??= error;
    thread.assignment?.reject(error);
    thread.assignment = undefined;
    this.#dispatch();
  }
}

function post({ worker }: Thread, message: ToWorker): void {
  worker.postMessage(message);
}

function workerDied(task: Task | undefined, crash: unknown, status: number): JobError {
  let reason = `A worker exited with status ${status} before its work was done. Remove any process.exit() from the job.`;
  if ((crash as NodeJS.ErrnoException)?.code === "ERR_WORKER_OUT_OF_MEMORY") {
    reason = "A worker ran out of memory. Keep less in the job, or raise Node's --max-old-space-size.";
  } else if (crash) {
    reason = `The job threw ${describeThrown(crash)} outside its steps. Return or await every promise that it starts.`;
  }
  const place = task ? describePlace(placeOf(task.split)) : "";
  return new JobError("WORKER_DIED", place ? `${place}: ${reason}` : reason, crash);
}

/** Passes on what a job prints. If that fails, it is dropped and the job goes on, as with `console`. */
async function forward(from: AsyncIterable<Buffer>, to: NodeJS.WritableStream): Promise<void> {
  for await (const bytes of from) await new Promise((written) => to.write(bytes, written));
}
