import { randomUUID } from "node:crypto";
import { basename, dirname } from "node:path";
import type { Job as QueueJob, Worker as QueueWorker } from "bullmq";
import type { Redis } from "ioredis";
import { JobError, packError } from "../errors.ts";
import { atMost, CLEANUP_GRACE_MS, type Executor, type Task, type TaskLink } from "../executor.ts";
import { type PackedEvent, pack, packEvent } from "../protocol.ts";
import { type Answer, deleteRun, type Outcome, outcomesKey, PREFIX, peer, runChannel } from "./link.ts";

/** A lost worker's split is back in the queue after its lock and up to two checks: 9 s. */
const LOCK_MS = 5000;
const CHECK_MS = 2000;
/** A split that has taken this many workers with it is not given another. */
const MOST_LOSSES = 3;
const LARGEST_OUTCOME = 2 ** 26;

/** One worker's part in one run. Splits are read on threads, so this thread is always free to renew their locks. */
export class Shift {
  /** How many checks in a row have found the run's process gone. */
  absences = 0;
  readonly #redis: Redis;
  readonly #run: string;
  readonly #executor: Executor;
  readonly #queueWorker: QueueWorker<Task>;
  #isOver = false;

  constructor(redis: Redis, run: string, executor: Executor, threads: number) {
    this.#redis = redis;
    this.#run = run;
    this.#executor = executor;
    this.#queueWorker = new (peer("bullmq").Worker)<Task>(run, (job) => this.#work(job), {
      connection: redis,
      prefix: PREFIX,
      concurrency: threads,
      lockDuration: LOCK_MS,
      stalledInterval: CHECK_MS,
      maxStalledCount: Number.MAX_SAFE_INTEGER,
    });
    // It reconnects by itself, and the run reports a Redis that stays away.
    this.#queueWorker.on("error", () => {});
  }

  async answer(answer: Answer): Promise<void> {
    await this.#redis.publish(runChannel(this.#run), JSON.stringify(answer)).catch(() => {});
  }

  /** Cancels what still runs. If the run goes on, its queue then hands those splits to others. */
  async leave(worker: string, isRunOver: boolean): Promise<void> {
    this.#isOver = true;
    await Promise.all([this.#executor.close(), atMost(CLEANUP_GRACE_MS, this.#queueWorker.close(true))]);
    if (isRunOver) await atMost(CLEANUP_GRACE_MS, deleteRun(this.#redis, this.#run));
    await atMost(CLEANUP_GRACE_MS, this.answer({ worker, hasLeft: true }));
  }

  /** To BullMQ every task succeeds, so that an error in the input or the job is not retried. */
  async #work({ data: task, stalledCounter }: QueueJob<Task>): Promise<void> {
    const { index } = task;
    const events: PackedEvent[] = [];
    let size = 0;
    const link: TaskLink = {
      progress: (counts) => void this.answer({ index, counts }),
      async send(event) {
        const packed = packEvent(event);
        size += packed.bytes.length;
        if (size <= LARGEST_OUTCOME) events.push(packed);
      },
    };
    let bytes: Uint8Array;
    try {
      if (stalledCounter >= MOST_LOSSES) {
        throw new JobError(
          "WORKER_DIED",
          `Split ${index} has lost ${stalledCounter} workers. Look in their logs for why, and run again.`,
        );
      }
      const file = task.file === undefined ? undefined : attemptAt(task.file);
      const result = { ...(await this.#executor.run({ ...task, file }, link)), file };
      bytes = pack({ index, events, result } satisfies Outcome);
      if (Math.max(size, bytes.length) > LARGEST_OUTCOME) {
        throw new JobError(
          "REDIS",
          `The keys and bad records of split ${index} are past the limit of 64 MiB. Lower \`maxSize\`.`,
        );
      }
    } catch (error) {
      bytes = pack({ index, events, error: packError(error) } satisfies Outcome);
    }
    // A split that was cancelled here must look lost, and neither done nor failed.
    if (this.#isOver) return new Promise(() => {});
    await this.#redis.rpush(outcomesKey(this.#run), Buffer.from(bytes));
  }
}

/** Each attempt writes a file of its own, and the run keeps one. A task can name no place but an output folder. */
function attemptAt(file: string): string {
  if (basename(dirname(file)) === "_temporary") return `${file}-${randomUUID()}`;
  throw new JobError("OUTPUT", `${file} is not in the output folder of a job.`);
}
