/** The executor that runs tasks on threads, which it borrows from a pool as it has work for them. */
import { type Helpers, hasOwnBuffer, type NoticeHandler, type PackedBlock } from "@inputformat/core";
import { fromBytes } from "../job/clone.ts";
import { HEAP_CHECK_BYTES, HeapGuard, outOfMemory } from "../job/heap.ts";
import type { Host } from "../job/host.ts";
import type { JobCode } from "../job/load.ts";
import type { TaskResult } from "../job/outcome.ts";
import type { Survey, SurveySpec } from "../job/survey.ts";
import type { Packing } from "../output/encoder.ts";
import { Condition } from "./condition.ts";
import { type Assignment, type Executor, LOOK_AHEAD, type Task, type TaskLink } from "./executor.ts";
import { Loan, type LoanEvents } from "./loan.ts";
import { type Borrower, type Thread, ThreadPool } from "./pool.ts";

/** About how much more room values take on the heap than in V8's serialisation. */
const EXPANSION = 3;
/** This many threads start at once, and load the job while the calling thread loads it too and plans. */
const EAGER_THREADS = 2;

interface ThreadOptions {
  /** The most threads to use. Default: all that the pool has. */
  threads?: number;
  /** Without one, it makes a pool of its own. */
  pool?: ThreadPool;
  /** Whether to skip the queued tasks once one has failed. */
  stopsAtFailure?: boolean;
  /** Whether the input is likely to be one task. */
  isSmall?: boolean;
  onNotice?: NoticeHandler;
}

export class ThreadExecutor implements Executor, Borrower {
  readonly capacity: number;
  readonly threads: number;
  readonly helpers: Helpers;
  readonly unclosed: Set<number> = new Set();
  /** The first error that the job's `close` threw. */
  closeError: unknown;
  readonly #host: Host;
  readonly #spec: SurveySpec;
  readonly #options: ThreadOptions;
  readonly #pool: ThreadPool;
  readonly #loans = new Set<Loan>();
  readonly #queue: Assignment[] = [];
  readonly #heap = new HeapGuard();
  readonly #changed = new Condition();
  #code: JobCode | undefined;
  /** How many threads it wants even without tasks for them. */
  #least = 0;
  #survey: Survey | "wanted" | "under way" | undefined;
  #failure: unknown;
  #isStopping = false;
  #turns = 0;

  constructor(host: Host, spec: SurveySpec, options: ThreadOptions) {
    this.#host = host;
    this.#spec = spec;
    this.#options = options;
    this.#pool = options.pool ?? new ThreadPool(host, { workers: options.threads });
    this.threads = Math.min(options.threads ?? Infinity, this.#pool.size);
    this.capacity = this.threads * LOOK_AHEAD;
    this.helpers = { count: this.threads, decode: this.#decode };
    this.#pool.join(this);
    // The threads of a shared pool serve other runs until this one has tasks for them.
    if (!options.pool) this.#least = options.isSmall ? 1 : EAGER_THREADS;
    this.#pool.warm(this.#least);
  }

  get held(): number {
    return this.#loans.size;
  }

  get wants(): boolean {
    if (!this.#code || this.#isStopping || this.held >= this.threads) return false;
    return this.#survey === "wanted" || this.#queue.length > 0 || this.held < this.#least;
  }

  accepts({ isFresh, keptFor }: Thread): boolean {
    return this.#survey === "wanted" ? isFresh : keptFor === undefined || keptFor === this.#spec.job;
  }

  /** Lets the threads load the job. With `surveys`, the first also finds out which files that loads. */
  start(code: JobCode, surveys = false): void {
    this.#code = code;
    if (surveys) this.#survey = "wanted";
    this.#dispatch();
  }

  async survey(): Promise<Survey> {
    while (typeof this.#survey !== "object") {
      if (this.#failure) throw this.#failure;
      await this.#changed.wait();
    }
    return this.#survey;
  }

  take(thread: Thread): void {
    const surveys = this.#survey === "wanted";
    if (surveys) this.#survey = "under way";
    const opening = { type: "open", spec: this.#spec, code: this.#code as JobCode, surveys } as const;
    this.#loans.add(new Loan(thread, opening, this.#events));
    this.#assign();
  }

  run(task: Task, link: TaskLink): Promise<TaskResult> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ task, link, resolve, reject });
      this.#dispatch();
    });
  }

  async finish(): Promise<void> {
    await this.#stop("finish");
    if (this.#failure) throw this.#failure;
  }

  close(): Promise<void> {
    return this.#stop("cancel");
  }

  readonly #events: LoanEvents = {
    onSurvey: (survey) => {
      this.#survey = survey;
      this.#changed.notify();
    },
    onNotice: (notice) => this.#options.onNotice?.(notice),
    onDone: (loan, { task, resolve, reject }, bytes) => {
      if (bytes.length > HEAP_CHECK_BYTES && this.#heap.isFull(bytes.length * EXPANSION)) {
        const error = outOfMemory("The fold has too many keys and values to fit in memory", "Keep less");
        reject(error);
        this.#events.onFailure(error);
        return;
      }
      const result = fromBytes<TaskResult>(bytes);
      if (result.needsClose) loan.unclosed.push(task.index);
      resolve(result);
      this.#dispatch();
    },
    onFailure: (error) => {
      this.#failure ??= error;
      this.#least = 0;
      this.#changed.notify();
      this.#dispatch();
    },
    onEnd: (loan, isReusable) => {
      this.#loans.delete(loan);
      for (const index of loan.unclosed) this.unclosed.add(index);
      this.closeError ??= loan.closeError;
      this.#pool.giveBack(loan.thread, isReusable);
      this.#changed.notify();
      this.#dispatch();
    },
  };

  /** Without a thread, the block is left to the caller. */
  readonly #decode: Helpers["decode"] = async (extension, block) => {
    if (!this.#isStopping && !this.#failure) this.#least = this.threads;
    return this.#helper()?.help({ extension, block }, [block.bytes]) as ReturnType<Helpers["decode"]>;
  };

  pack(packing: Packing): Promise<PackedBlock> | undefined {
    const fragments = packing.fragments.map((bytes) => (hasOwnBuffer(bytes) ? bytes : new Uint8Array(bytes)));
    return this.#helper()
      ?.help({ ...packing, fragments }, fragments)
      .then((block) => (block as PackedBlock | undefined) ?? Promise.reject(this.#failure));
  }

  /** The thread with the least help to give. They take turns where that is even. */
  #helper(): Loan | undefined {
    if (this.#isStopping || this.#failure) return undefined;
    this.#dispatch();
    const loans = [...this.#loans];
    const first = this.#turns++ % loans.length;
    return [...loans.slice(first), ...loans.slice(0, first)].sort(
      (a, b) => a.helping.size - b.helping.size,
    )[0];
  }

  #dispatch(): void {
    if ((this.#failure && this.#options.stopsAtFailure) || this.#isStopping)
      for (const { reject } of this.#queue.splice(0)) reject(this.#failure);
    this.#assign();
    if (this.wants) this.#pool.request(this);
  }

  #assign(): void {
    for (const loan of this.#loans)
      if (loan.isFree && this.#queue.length > 0)
        loan.start(this.#queue.shift() as Assignment, this.#host.exportSecrets());
  }

  async #stop(how: "finish" | "cancel"): Promise<void> {
    this.#isStopping = true;
    this.#dispatch();
    for (const loan of this.#loans) loan[how]();
    while (this.#loans.size > 0) await this.#changed.wait();
    this.#pool.leave(this);
    if (!this.#options.pool) await this.#pool.close();
  }
}

/** Surveys a job on a thread that is started for that alone. */
export async function surveyOnThread(host: Host, spec: SurveySpec, code: JobCode): Promise<Survey> {
  const executor = new ThreadExecutor(host, spec, { threads: 1 });
  executor.start(code, true);
  return executor.survey().finally(() => executor.close());
}
