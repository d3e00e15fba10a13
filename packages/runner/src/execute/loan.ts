/** The calling thread's side of one thread's part in one run. `worker.ts` is the other side. */
import type { NoticeHandler } from "@inputformat/core";
import { type ErrorData, errorFromData, errorToData, JobError, uncaught, withPlace } from "../job/errors.ts";
import type { Survey } from "../job/survey.ts";
import { type Assignment, CLEANUP_GRACE_MS, CLOSE_GRACE_MS, type Task } from "./executor.ts";
import type { Thread, ThreadUser } from "./pool.ts";
import { CREDIT, decodeEvents, type FromWorker, type HelpRequest, type ToWorker } from "./protocol.ts";
import { placeOf } from "./session.ts";

/** How long after its own time limit a cancelled thread is stopped by force. */
const MARGIN_MS = 250;
/** A message wakes both threads, so credit is given in amounts of at least this. */
const LEAST_CREDIT = 2 ** 19;

/** What a loan tells its run. */
export interface LoanEvents {
  onSurvey(survey: Survey): void;
  onNotice: NoticeHandler;
  /** The task has succeeded, and its result is these bytes. */
  onDone(loan: Loan, assignment: Assignment, result: Uint8Array): void;
  onFailure(error: unknown): void;
  onEnd(loan: Loan, isReusable: boolean): void;
}

export class Loan implements ThreadUser {
  readonly thread: Thread;
  /** The splits that it has mapped, until the job's `close` has succeeded here. */
  readonly unclosed: number[] = [];
  /** What the job's `close` threw in this thread. */
  closeError: unknown;
  /** The callbacks of the requests for help that are under way, by their ids. */
  readonly helping: Map<number, (answer: { value?: unknown; error?: ErrorData }) => void> = new Map();
  #requests = 0;
  readonly #events: LoanEvents;
  #assignment: Assignment | undefined;
  /** The secrets that it was last sent. */
  #secrets: object | undefined;
  #questions = 0;
  /** The bytes that it has sent and has not been credited for, and those of them that have been taken. */
  #waitingBytes = 0;
  #takenBytes = 0;
  #state: "open" | "finishing" | "cancelled" | "ended" = "open";
  #isClosed = false;
  #killTimer: NodeJS.Timeout | undefined;

  constructor(thread: Thread, opening: ToWorker & { type: "open" }, events: LoanEvents) {
    this.thread = thread;
    this.#events = events;
    thread.user = this;
    thread.post(opening);
  }

  get isFree(): boolean {
    return this.#state === "open" && !this.#assignment;
  }

  get waitsForCaller(): boolean {
    return this.isFree || this.#questions > 0 || this.#waitingBytes > CREDIT;
  }

  start(assignment: Assignment, secrets: object): void {
    const { piece, ...task } = assignment.task;
    this.#assignment = assignment;
    this.#post({
      type: "task",
      task: JSON.stringify(task),
      piece,
      secrets: secrets === this.#secrets ? undefined : secrets,
    });
    this.#secrets = secrets;
  }

  /** Has the thread decode or pack a block, whose `bytes` are handed over. It gives `undefined` if the thread ends first. */
  help(request: HelpRequest, moved: Uint8Array[]): Promise<unknown> {
    const id = this.#requests++;
    this.#post(
      { type: "help", id, request },
      moved.map(({ buffer }) => buffer as ArrayBuffer),
    );
    return new Promise((resolve, reject) =>
      this.helping.set(id, ({ value, error }) => {
        this.helping.delete(id);
        if (error) reject(errorFromData(error));
        else resolve(value);
      }),
    );
  }

  finish(): void {
    if (this.#state !== "open") return;
    this.#post({ type: "finish" });
    this.#state = "finishing";
  }

  cancel(): void {
    if (this.#state === "cancelled" || this.#state === "ended") return;
    this.#post({ type: "cancel" });
    this.#state = "cancelled";
    this.#killAfter(CLEANUP_GRACE_MS);
  }

  receive(message: FromWorker): void {
    const link = this.#assignment?.link;
    if ("bytes" in message) {
      const sent = decodeEvents(message).map((event) => link?.send(event));
      this.#credit(message.bytes, sent.at(-1));
    }
    if (message.type === "survey") this.#events.onSurvey(message.survey);
    if (message.type === "progress") link?.progress(message.counts);
    if (message.type === "question") this.#answer(message);
    if (message.type === "helped") this.helping.get(message.id)?.(message);
    if (message.type === "done") this.#complete(message.result);
    if (message.type === "failed" && message.isFatal) this.cancel();
    if (message.type === "failed") this.#fail(errorFromData(message.error));
    if (message.type === "closing" && this.#state === "cancelled") this.#killAfter(CLOSE_GRACE_MS);
    if (message.type === "closed") this.#noteClosed(message.error && errorFromData(message.error));
    if (message.type === "notice")
      Promise.resolve(message.notice).then(this.#events.onNotice).catch(this.#events.onFailure);
    if (message.type === "ended") this.thread.keptFor = message.keptFor;
    if (message.type === "ended") this.#end(message.isReusable);
  }

  /** Some runtimes end a thread that has nothing left to do without a word, so that is no failure once it has closed. */
  onExit(status: number, crash: unknown): void {
    if (crash || status !== 0 || !this.#isClosed)
      this.#fail(workerDied(this.#assignment?.task, crash, status));
    this.#end(false);
  }

  #complete(result: Uint8Array): void {
    const assignment = this.#assignment;
    this.#assignment = undefined;
    // An empty event holds the result's place in the queue, so that waiting results count against the worker's credit.
    this.#credit(result, assignment?.link.send({ output: [] }));
    if (assignment) this.#events.onDone(this, assignment, result);
  }

  #noteClosed(error: Error | undefined): void {
    this.#isClosed = true;
    this.closeError = error;
    if (error) this.#fail(error);
    else this.unclosed.length = 0;
  }

  async #answer({ id, name, args }: FromWorker & { type: "question" }): Promise<void> {
    this.#questions++;
    try {
      const value = await this.#assignment?.link.ask(name, ...(args as []));
      this.#post(
        { type: "answer", id, value },
        value instanceof Uint8Array ? [value.buffer as ArrayBuffer] : [],
      );
    } catch (error) {
      this.#post({ type: "answer", id, error: errorToData(error) });
    }
    this.#questions--;
  }

  #credit({ length: size }: Uint8Array, taken: Promise<void> | undefined): void {
    this.#waitingBytes += size;
    taken?.then(() => {
      this.#takenBytes += size;
      if (this.#takenBytes < LEAST_CREDIT) return;
      this.#post({ type: "taken", size: this.#takenBytes });
      this.#waitingBytes -= this.#takenBytes;
      this.#takenBytes = 0;
    });
  }

  #fail(error: unknown): void {
    this.#assignment?.reject(error);
    this.#assignment = undefined;
    this.#events.onFailure(error);
  }

  #end(isReusable: boolean): void {
    this.#state = "ended";
    clearTimeout(this.#killTimer);
    for (const answer of this.helping.values()) answer({});
    this.#events.onEnd(this, isReusable);
  }

  /** Once the loan has ended, the thread may be serving another run. */
  #post(message: ToWorker, transfer?: ArrayBuffer[]): void {
    if (this.#state !== "ended") this.thread.post(message, transfer);
  }

  #killAfter(ms: number): void {
    clearTimeout(this.#killTimer);
    this.#killTimer = setTimeout(() => this.thread.worker.terminate(), ms + MARGIN_MS);
  }
}

function workerDied(task: Task | undefined, crash: unknown, status: number): JobError {
  let reason = `A worker exited with status ${status} before its work was done. Remove any process.exit() from the job.`;
  if ((crash as NodeJS.ErrnoException)?.code === "ERR_WORKER_OUT_OF_MEMORY") {
    reason = "A worker ran out of memory. Keep less in the job, or raise Node's --max-old-space-size.";
  } else if (crash) {
    reason = uncaught(crash, "uncaughtException").message;
  }
  return new JobError("WORKER_DIED", withPlace(task ? placeOf(task.split) : {}, reason), crash);
}
