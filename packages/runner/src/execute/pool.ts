/** A pool of worker threads. It lends each whole to one run at a time, and knows nothing of what runs do with them. */
import { existsSync } from "node:fs";
import type { Worker } from "node:worker_threads";
import { checkInteger, checkNames, checkOption, OptionError } from "@inputformat/core";
import { errorFromData, JobError } from "../job/errors.ts";
import type { Host } from "../job/host.ts";
import { Condition } from "./condition.ts";
import { usableCores } from "./cores.ts";
import { CLEANUP_GRACE_MS } from "./executor.ts";
import type { FromWorker, ToWorker } from "./protocol.ts";
import { spawn } from "./spawn.ts";

/** The options of `createPool`. */
export interface PoolOptions {
  /** How many threads it may have. Default: one for each core that the process may use. */
  workers?: number;
}

/** Threads that the runs of any jobs take turns at. While no run uses them, they do not keep the process alive. */
export interface Pool extends AsyncDisposable {
  /** Waits for the runs that have begun, and ends the threads. */
  close(): Promise<void>;
}

/** A run, as its pool sees it. */
export interface Borrower {
  /** How many threads it has now. */
  readonly held: number;
  readonly wants: boolean;
  accepts(thread: Thread): boolean;
  take(thread: Thread): void;
}

/** What a thread is lent to. */
export interface ThreadUser {
  /** Whether the thread can do nothing until the program that started the run does something. */
  readonly waitsForCaller: boolean;
  receive(message: FromWorker): void;
  onExit(status: number, crash: unknown): void;
}

/** How long all lent threads must have waited for their callers before a run that has none gets an extra one. */
const STALL_MS = 2000;

export class Thread {
  readonly worker: Worker;
  /** Resolves once it has exited, and all that it printed has been passed on. */
  readonly ended: Promise<unknown>;
  user: ThreadUser | undefined;
  /** Whether it has loaded no job. */
  isFresh = true;
  /** The only job that it may still serve, since that has left something in it which would hide the faults of another. */
  keptFor: string | undefined;
  /** Whether it has sent anything since the pool last looked. */
  wasHeard = false;

  constructor(entry: URL, onExit: (thread: Thread) => void) {
    const worker = spawn(entry);
    let crash: unknown;
    this.worker = worker;
    worker.on("message", (message: FromWorker) => {
      this.wasHeard = true;
      if (this.user) this.user.receive(message);
      // The run that left this work going has ended, so there is nothing to fail.
      else if (message.type === "failed") process.emitWarning(errorFromData(message.error));
    });
    worker.on("error", (error) => {
      crash = error;
    });
    const exited = new Promise<void>((resolve) =>
      worker.once("exit", (status) => {
        onExit(this);
        this.user?.onExit(status, crash);
        resolve();
      }),
    );
    const printed = [forward(worker.stdout, process.stdout), forward(worker.stderr, process.stderr)];
    this.ended = Promise.allSettled([exited, ...printed]);
  }

  post(message: ToWorker, transfer?: ArrayBuffer[]): void {
    this.worker.postMessage(message, transfer);
  }

  /** Asks it to exit, so that its `exit` handlers run, and stops it by force if it does not. */
  stop(): void {
    const timer = setTimeout(() => this.worker.terminate(), CLEANUP_GRACE_MS);
    this.post({ type: "exit" });
    this.ended.then(() => clearTimeout(timer));
  }
}

export class ThreadPool implements Pool {
  readonly size: number;
  readonly #entry: URL;
  /** The threads that are idle or lent. */
  readonly #threads = new Set<Thread>();
  readonly #idle: Thread[] = [];
  readonly #ending = new Set<Promise<unknown>>();
  readonly #borrowers = new Set<Borrower>();
  /** In the order in which they asked. */
  readonly #waiting = new Set<Borrower>();
  readonly #changed = new Condition();
  #stallTimer: NodeJS.Timeout | undefined;
  #closing: Promise<void> | undefined;

  constructor(host: Host, options: PoolOptions = {}) {
    // Other pools take a bare count, so this says more than `checkNames` would.
    checkOption("options", options, Object(options) === options, "an object, such as { workers: 4 }");
    checkNames(options, ["workers"]);
    checkInteger("workers", options.workers, 0);
    this.size = options.workers ?? usableCores();
    this.#entry = new URL("worker.cjs", host.folder);
  }

  join(borrower: Borrower): void {
    if (this.#closing) throw new OptionError("This `pool` has been closed. Make another with createPool().");
    if (!existsSync(this.#entry))
      throw new JobError(
        "JOB_LOAD",
        "inputformat cannot find its file worker.cjs, so it cannot start threads. If a bundler has taken the package in, mark inputformat as external. Or run the job in this thread, with `workers: 0`.",
      );
    this.#borrowers.add(borrower);
  }

  leave(borrower: Borrower): void {
    this.#borrowers.delete(borrower);
    this.#changed.notify();
    this.#lend();
  }

  /** Starts threads before they are needed. */
  warm(count: number): void {
    while (this.#threads.size < Math.min(count, this.size)) this.#idle.push(this.#spawn());
  }

  /** Gives a borrower threads for as long as it wants them, each as soon as one is free. */
  request(borrower: Borrower): void {
    if (borrower.wants) this.#waiting.add(borrower);
    this.#lend();
  }

  giveBack(thread: Thread, isReusable: boolean): void {
    thread.user = undefined;
    const isExtra = this.#threads.size > this.size && this.#idle.length > 0;
    if (isReusable && !isExtra && this.#threads.has(thread)) {
      thread.worker.unref();
      this.#idle.push(thread);
    } else {
      this.#drop(thread);
    }
    this.#lend();
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #close(): Promise<void> {
    while (this.#borrowers.size > 0) await this.#changed.wait();
    for (const thread of [...this.#threads]) this.#drop(thread);
    await Promise.all(this.#ending);
  }

  #lend(extra = 0): void {
    for (let borrower = this.#next(); borrower; borrower = this.#next()) {
      const at = this.#idle.findLastIndex(borrower.accepts, borrower);
      if (at < 0 && this.#idle.length > 0 && this.#threads.size >= this.size) this.#drop(this.#idle[0]);
      else if (at < 0 && this.#threads.size >= this.size && extra-- <= 0) break;
      const [thread] = at < 0 ? [this.#spawn()] : this.#idle.splice(at, 1);
      thread.worker.ref();
      thread.wasHeard = true;
      borrower.take(thread);
      thread.isFresh = false;
    }
    if (this.#waiting.size > 0) this.#stallTimer ??= setInterval(() => this.#relieveStall(), STALL_MS);
    else this.#stallTimer = void clearInterval(this.#stallTimer);
  }

  /** The first run that has no thread goes before those that want one more. */
  #next(): Borrower | undefined {
    let first: Borrower | undefined;
    for (const borrower of this.#waiting) {
      if (!borrower.wants) this.#waiting.delete(borrower);
      else if (borrower.held === 0) return borrower;
      else first ??= borrower;
    }
    return first;
  }

  /** A caller may wait for one run before it feeds or drains another, which would otherwise wait for each other for ever. */
  #relieveStall(): void {
    const lent = [...this.#threads].filter(({ user }) => user);
    const isStalled = lent.every(({ user, wasHeard }) => user?.waitsForCaller && !wasHeard);
    for (const thread of lent) thread.wasHeard = false;
    this.#lend(isStalled && this.#next()?.held === 0 ? 1 : 0);
  }

  #spawn(): Thread {
    const thread = new Thread(this.#entry, (gone) => this.#forget(gone));
    thread.worker.unref();
    this.#threads.add(thread);
    this.#ending.add(thread.ended);
    thread.ended.then(() => this.#ending.delete(thread.ended));
    return thread;
  }

  #drop(thread: Thread): void {
    if (this.#forget(thread)) thread.stop();
  }

  #forget(thread: Thread): boolean {
    if (this.#idle.includes(thread)) this.#idle.splice(this.#idle.indexOf(thread), 1);
    return this.#threads.delete(thread);
  }
}

/** Passes on what a job prints. Node's own pipe would stop for good at a failure, where `console` goes on. */
async function forward(from: Worker["stdout"] | null, to: NodeJS.WritableStream): Promise<void> {
  for await (const bytes of from?.unpipe(to) ?? []) await new Promise((written) => to.write(bytes, written));
}
