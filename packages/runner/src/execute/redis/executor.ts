/** The executor that runs tasks on a job's workers, through a BullMQ queue. BullMQ hands a lost worker's task to another. */
import { append, type NoticeHandler } from "@inputformat/core";
import type { Queue } from "bullmq";
import type { Redis } from "ioredis";
import { fromBytes } from "../../job/clone.ts";
import { errorFromData, JobError } from "../../job/errors.ts";
import { atMost } from "../../job/event-loop.ts";
import type { JobParams } from "../../job/load.ts";
import type { TaskResult } from "../../job/outcome.ts";
import {
  type Assignment,
  CLEANUP_GRACE_MS,
  type Executor,
  LOOK_AHEAD,
  type Task,
  type TaskLink,
} from "../executor.ts";
import { decodeEvents } from "../protocol.ts";
import {
  type Answer,
  connect,
  deleteRun,
  type Ending,
  type Heartbeat,
  jobChannel,
  type Outcome,
  outcomesKey,
  peer,
  QUEUE_OPTIONS,
  runChannel,
  unreachable,
} from "./link.ts";

const HEARTBEAT_MS = 500;
/** Time is counted in heartbeats, so that a busy calling thread does not take its workers for dead. */
const BEATS_TO_JOIN = 10;
const BEATS_TO_LOSE_ALL = 20;
const BEATS_TO_LOSE_ONE = 4;
const BEATS_TO_LOSE_REDIS = 10;

export class RedisExecutor implements Executor {
  /** No task may wait for an answer here. If that depended on a task whose worker is lost, it would hold the thread that the lost task needs. */
  readonly threads = 0;
  /** The splits of each worker that it has not yet said to be closed. */
  readonly #unclosed = new Map<string, number[]>();
  readonly #url: string;
  readonly #assignments = new Map<number, Assignment>();
  /** The threads of each worker, and the heartbeat that it last answered. */
  readonly #workers = new Map<string, { threads: number; beat: number }>();
  readonly #connections: Redis[] = [];
  readonly #ready: Promise<Queue>;
  readonly #onFailure: (error: unknown) => void;
  readonly #onNotice: NoticeHandler;
  #heartbeat: Heartbeat;
  #channel = "";
  #beats = 0;
  #lastAnswered: number | undefined;
  #timer: NodeJS.Timeout | undefined;
  #failure: unknown;
  /** Heartbeats that Redis has not acknowledged, and checks in a row that found none of the open tasks in it. */
  #unacknowledged = 0;
  #emptyChecks = 0;
  /** Called at each heartbeat, each answer from a worker, and a failure. */
  #onChange = (): void => {};
  #isCancelled = false;
  #closing: Promise<void> | undefined;

  constructor(
    url: string,
    identity: Promise<string>,
    params: JobParams,
    { onFailure, onNotice }: { onFailure(error: unknown): void; onNotice: NoticeHandler },
  ) {
    peer("ioredis");
    this.#url = url;
    this.#onFailure = onFailure;
    this.#onNotice = onNotice;
    this.#heartbeat = { run: crypto.randomUUID(), params };
    this.#ready = this.#start(identity);
    this.#ready.catch((error) => this.#fail(error));
  }

  get capacity(): number {
    return LOOK_AHEAD * [...this.#workers.values()].reduce((sum, { threads }) => sum + threads, 1);
  }

  get unclosed(): Set<number> {
    return new Set([...this.#unclosed.values()].flat());
  }

  run(task: Task, link: TaskLink): Promise<TaskResult> {
    return new Promise((resolve, reject) => {
      if (this.#failure) return reject(this.#failure);
      this.#assignments.set(task.index, { task, link, resolve, reject });
      this.#ready
        .then((queue) =>
          this.#isCancelled
            ? undefined
            : queue.add("split", task, { removeOnComplete: true, removeOnFail: true }),
        )
        .catch((error) => this.#fail(error));
    });
  }

  /** Waits for each worker that still answers, since the job's `close` or a late emit may yet fail there. */
  async finish(): Promise<void> {
    if (this.#lastAnswered !== undefined) await this.#dismissWorkers("finish");
    if (this.#failure) throw this.#failure;
  }

  close(): Promise<void> {
    this.#isCancelled = true;
    this.#onChange();
    this.#closing ??= this.#stop();
    return this.#closing;
  }

  async #start(identity: Promise<string>): Promise<Queue> {
    for (let count = 0; count < 3; count++) this.#connections.push(await connect(this.#url, false));
    const [commands, answers, outcomes] = this.#connections;
    const { run } = this.#heartbeat;
    for (const connection of this.#connections)
      connection.on("end", () => this.#fail(new Error("the connection was lost")));
    answers.on("message", (_, text) => this.#receive(JSON.parse(text)));
    await answers.subscribe(runChannel(run));
    this.#channel = jobChannel(commands, await identity);
    this.#timer = setInterval(() => this.#beat(), HEARTBEAT_MS);
    this.#beat();
    this.#takeOutcomes(outcomes).catch((error) => this.#fail(error));
    // Loading BullMQ takes a while, which the workers use to start their threads.
    const { Queue } = peer("bullmq");
    // Nothing is stored until there is a worker to clear it away, should this process be killed.
    await this.#until(() => this.#lastAnswered !== undefined || this.#isCancelled || Boolean(this.#failure));
    if (this.#lastAnswered === undefined) throw this.#failure ?? new Error("cancelled");
    const queue = new Queue(run, {
      ...QUEUE_OPTIONS,
      connection: commands,
      streams: { events: { maxLen: 1 } },
    });
    return queue.on("error", (error) => this.#fail(error));
  }

  #beat(): void {
    this.#unacknowledged++;
    if (this.#unacknowledged > BEATS_TO_LOSE_REDIS) this.#fail(new Error("it has stopped answering"));
    this.#connections[0]
      .publish(this.#channel, JSON.stringify(this.#heartbeat))
      .then(() => {
        this.#unacknowledged = 0;
        return this.#checkTasksExist();
      })
      .catch((error) => this.#fail(error));
    this.#beats++;
    const silent = this.#beats - (this.#lastAnswered ?? 0);
    this.#onChange();
    if (silent <= (this.#lastAnswered === undefined ? BEATS_TO_JOIN : BEATS_TO_LOSE_ALL)) return;
    const what = this.#lastAnswered === undefined ? "No worker has answered" : "No worker answers any more";
    const remedy =
      "Start some with: inputformat worker JOB --redis URL. They need the very same source of the job and of the packages that it loads, and the same --format.";
    this.#fail(new JobError("REDIS", `${what}. ${remedy}`));
  }

  /** Workers would go on answering for ever if Redis had evicted or flushed a task. */
  async #checkTasksExist(): Promise<void> {
    if (this.#assignments.size === 0) return;
    const queue = await this.#ready;
    const stored =
      (await queue.getJobCountByTypes("waiting", "active")) +
      (await this.#connections[0].llen(outcomesKey(this.#heartbeat.run)));
    this.#emptyChecks = stored === 0 && this.#assignments.size > 0 ? this.#emptyChecks + 1 : 0;
    if (this.#emptyChecks > BEATS_TO_LOSE_REDIS)
      throw new JobError(
        "REDIS",
        "Redis has lost splits of this run. Keep it from evicting or flushing keys, and run again.",
      );
  }

  /** Waits for a condition. Only one wait can be under way, since each replaces `#onChange`. */
  #until(isTrue: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      this.#onChange = () => isTrue() && resolve();
      this.#onChange();
    });
  }

  #receive(answer: Answer): void {
    if ("counts" in answer) {
      this.#assignments.get(answer.index)?.link.progress(answer.counts);
    } else if ("threads" in answer) {
      this.#lastAnswered = this.#beats;
      this.#workers.set(answer.worker, { threads: answer.threads, beat: this.#beats });
    } else if ("failure" in answer) {
      this.#fail(errorFromData(answer.failure));
    } else if ("notice" in answer) {
      Promise.resolve(answer.notice).then(this.#onNotice).catch(this.#onFailure);
    } else {
      this.#unclosed.set(answer.worker, answer.unclosed);
      this.#workers.delete(answer.worker);
    }
    this.#onChange();
  }

  async #takeOutcomes(connection: Redis): Promise<void> {
    while (!this.#isCancelled) {
      const [, bytes] = (await connection.blpopBuffer(outcomesKey(this.#heartbeat.run), 0)) as [
        Buffer,
        Buffer,
      ];
      const outcome: Outcome = fromBytes(bytes);
      this.#emptyChecks = 0;
      // A task that was thought lost may end twice. Only the first counts.
      const assignment = this.#assignments.get(outcome.index);
      this.#assignments.delete(outcome.index);
      for (const event of outcome.events.flatMap(decodeEvents)) assignment?.link.send(event);
      if ("error" in outcome) assignment?.reject(errorFromData(outcome.error));
      else assignment?.resolve(outcome.result);
      if ("result" in outcome && outcome.result.needsClose && this.#workers.has(outcome.worker))
        append(this.#unclosed, outcome.worker, outcome.index);
    }
  }

  #fail(error: unknown): void {
    this.#failure ??= error instanceof JobError ? error : unreachable(this.#url, error);
    for (const { reject } of this.#assignments.values()) reject(this.#failure);
    this.#assignments.clear();
    this.#onChange();
    if (!this.#isCancelled) this.#onFailure(this.#failure);
  }

  #dismissWorkers(ending: Ending): Promise<void> {
    this.#heartbeat = { run: this.#heartbeat.run, ending };
    this.#beat();
    const haveLeft = (): boolean =>
      [...this.#workers.values()].every(({ beat }) => beat < this.#beats - BEATS_TO_LOSE_ONE);
    return this.#until(
      () => haveLeft() || (ending === "finish" && (this.#isCancelled || Boolean(this.#failure))),
    );
  }

  /** Keys are deleted after the workers have left, since a worker that is still there makes new ones. */
  async #stop(): Promise<void> {
    const queue = await this.#ready.catch(() => undefined);
    if (queue) {
      await atMost(2 * CLEANUP_GRACE_MS, this.#dismissWorkers("cancel"));
      const closed = queue.waitUntilReady().then(() => queue.close());
      await atMost(
        3 * CLEANUP_GRACE_MS,
        closed.then(() => deleteRun(this.#connections[0], this.#heartbeat.run)),
      );
    }
    clearInterval(this.#timer);
    for (const connection of this.#connections) connection.disconnect();
  }
}
