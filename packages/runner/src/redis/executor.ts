import { randomUUID } from "node:crypto";
import { deserialize } from "node:v8";
import type { Queue } from "bullmq";
import type { Redis } from "ioredis";
import { JobError, unpackError } from "../errors.ts";
import {
  atMost,
  CLEANUP_GRACE_MS,
  type Executor,
  type Task,
  type TaskLink,
  type TaskResult,
} from "../executor.ts";
import type { JobParams } from "../load.ts";
import { unpackEvent } from "../protocol.ts";
import {
  type Answer,
  type Call,
  connect,
  deleteRun,
  jobChannel,
  type Outcome,
  outcomesKey,
  PREFIX,
  peer,
  runChannel,
  unreachable,
} from "./link.ts";

const CALL_EVERY_MS = 500;
/** How many calls may go unanswered: before any worker has joined, and once all have gone. */
const FIRST_PATIENCE = 10;
const LATER_PATIENCE = 20;
const LOOK_AHEAD = 16;

interface Assignment {
  link: TaskLink;
  resolve(result: TaskResult): void;
  reject(error: unknown): void;
}

/** Runs tasks on the workers of a job, through a BullMQ queue. BullMQ hands a lost worker's task to another. */
export class RedisExecutor implements Executor {
  readonly #url: string;
  readonly #call: Call;
  readonly #identity: string;
  readonly #assignments = new Map<number, Assignment>();
  /** The threads of each worker, and the call that it last answered. */
  readonly #workers = new Map<string, { threads: number; call: number }>();
  readonly #connections: Redis[] = [];
  readonly #ready: Promise<Queue>;
  #calls = 0;
  #lastAnswered: number | undefined;
  #timer: NodeJS.Timeout | undefined;
  #failure: unknown;
  #lateFailure: unknown;
  /** Calls that Redis has not acknowledged, and checks in a row that found none of the open tasks in it. */
  #unacknowledged = 0;
  #emptyChecks = 0;
  readonly #onFailure: (error: unknown) => void;
  /** Told of each answer from a worker, and of a failure. */
  #onNews = (): void => {};
  #closing: Promise<void> | undefined;

  constructor(url: string, identity: string, params: JobParams, onFailure: (error: unknown) => void) {
    this.#onFailure = onFailure;
    peer("ioredis");
    this.#url = url;
    this.#identity = identity;
    this.#call = { run: randomUUID(), params };
    this.#ready = this.#start();
    this.#ready.catch((error) => this.#fail(error));
  }

  get capacity(): number {
    return LOOK_AHEAD * [...this.#workers.values()].reduce((sum, { threads }) => sum + threads, 1);
  }

  run(task: Task, link: TaskLink): Promise<TaskResult> {
    return new Promise((resolve, reject) => {
      if (this.#failure) return reject(this.#failure);
      this.#assignments.set(task.index, { link, resolve, reject });
      this.#ready
        .then((queue) =>
          this.#closing
            ? undefined
            : queue.add("split", task, { removeOnComplete: true, removeOnFail: true }),
        )
        .catch((error) => this.#fail(error));
    });
  }

  async finish(): Promise<void> {
    this.#closing ??= this.#stop("finish");
    await this.#closing;
    if (this.#lateFailure) throw this.#lateFailure;
  }

  close(): Promise<void> {
    this.#closing ??= this.#stop("cancel");
    this.#onNews();
    return this.#closing;
  }

  async #start(): Promise<Queue> {
    for (let count = 0; count < 3; count++) this.#connections.push(await connect(this.#url, false));
    const [commands, answers, outcomes] = this.#connections;
    const { run } = this.#call;
    for (const connection of this.#connections)
      connection.on("end", () => this.#fail(new Error("the connection was lost")));
    answers.on("message", (_, text) => this.#hear(JSON.parse(text)));
    await answers.subscribe(runChannel(run));
    this.#timer = setInterval(() => this.#callWorkers(), CALL_EVERY_MS);
    this.#callWorkers();
    this.#takeOutcomes(outcomes).catch((error) => this.#fail(error));
    // Loading BullMQ takes a while, which the workers use to start their threads.
    const { Queue } = peer("bullmq");
    // Nothing is stored until there is a worker to clear it away, should this process be killed.
    await this.#until(() => this.#lastAnswered !== undefined || Boolean(this.#failure ?? this.#closing));
    if (this.#lastAnswered === undefined) throw this.#failure ?? new Error("cancelled");
    const queue = new Queue(run, {
      connection: commands,
      prefix: PREFIX,
      streams: { events: { maxLen: 1 } },
    });
    return queue.on("error", (error) => this.#fail(error));
  }

  /** Counting calls and not seconds, a busy calling thread does not take its workers for dead. */
  #callWorkers(): void {
    if (++this.#unacknowledged > FIRST_PATIENCE) this.#fail(new Error("it has stopped answering"));
    this.#publish(this.#call)
      .then(() => {
        this.#unacknowledged = 0;
        return this.#checkTasksExist();
      })
      .catch((error) => this.#fail(error));
    const silent = ++this.#calls - (this.#lastAnswered ?? 0);
    if (silent <= (this.#lastAnswered === undefined ? FIRST_PATIENCE : LATER_PATIENCE)) return;
    const what = this.#lastAnswered === undefined ? "No worker has answered" : "No worker answers any more";
    const remedy =
      "Start some with: inputformat worker JOB --redis URL. They need the very same source of the job, and the same --format.";
    this.#fail(new JobError("REDIS", `${what}. ${remedy}`));
  }

  /** Workers would go on answering for ever if Redis had evicted or flushed a task. */
  async #checkTasksExist(): Promise<void> {
    if (this.#assignments.size === 0) return;
    const queue = await this.#ready;
    const stored =
      (await queue.getJobCountByTypes("waiting", "active")) +
      (await this.#connections[0].llen(outcomesKey(this.#call.run)));
    this.#emptyChecks = stored === 0 && this.#assignments.size > 0 ? this.#emptyChecks + 1 : 0;
    if (this.#emptyChecks > FIRST_PATIENCE)
      throw new JobError(
        "REDIS",
        "Redis has lost splits of this run. Keep it from evicting or flushing keys, and run again.",
      );
  }

  #until(isTrue: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      this.#onNews = () => isTrue() && resolve();
      this.#onNews();
    });
  }

  async #publish(call: Call): Promise<void> {
    const [commands] = this.#connections;
    await commands.publish(jobChannel(commands, this.#identity), JSON.stringify(call));
  }

  #hear(answer: Answer): void {
    if ("counts" in answer) {
      this.#assignments.get(answer.index)?.link.progress(answer.counts);
    } else if ("threads" in answer) {
      this.#lastAnswered = this.#calls;
      this.#workers.set(answer.worker, { threads: answer.threads, call: this.#calls });
    } else if ("failure" in answer) {
      this.#lateFailure ??= unpackError(answer.failure);
      this.#fail(this.#lateFailure);
    } else {
      this.#workers.delete(answer.worker);
    }
    this.#onNews();
  }

  async #takeOutcomes(connection: Redis): Promise<void> {
    while (!this.#closing) {
      const [, bytes] = (await connection.blpopBuffer(outcomesKey(this.#call.run), 0)) as [Buffer, Buffer];
      const outcome: Outcome = deserialize(bytes);
      this.#emptyChecks = 0;
      // A task that was thought lost may end twice. Only the first counts.
      const assignment = this.#assignments.get(outcome.index);
      this.#assignments.delete(outcome.index);
      for (const event of outcome.events) assignment?.link.send(unpackEvent(event));
      if ("error" in outcome) assignment?.reject(unpackError(outcome.error));
      else assignment?.resolve(outcome.result);
    }
  }

  #fail(error: unknown): void {
    this.#failure ??= error instanceof JobError ? error : unreachable(this.#url, error);
    for (const { reject } of this.#assignments.values()) reject(this.#failure);
    this.#assignments.clear();
    this.#onNews();
    if (!this.#closing) this.#onFailure(this.#failure);
  }

  async #stop(ending: "finish" | "cancel"): Promise<void> {
    const queue = await this.#ready.catch(() => undefined);
    clearInterval(this.#timer);
    if (queue) await atMost(5 * CLEANUP_GRACE_MS, this.#dismiss(queue, ending));
    for (const connection of this.#connections) connection.disconnect();
  }

  /** Keys are deleted after the workers have left, since a worker that is still there makes new ones. */
  async #dismiss(queue: Queue, ending: "finish" | "cancel"): Promise<void> {
    const { run } = this.#call;
    await this.#publish({ run, ending });
    await atMost(
      2 * CLEANUP_GRACE_MS,
      this.#until(() => [...this.#workers.values()].every(({ call }) => call < this.#calls - 2)),
    );
    await queue.waitUntilReady();
    await queue.close();
    await deleteRun(this.#connections[0], run);
  }
}
