import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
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
  readonly #active = new Set<QueueJob<Task>>();
  #isOver = false;

  constructor(redis: Redis, run: string, executor: Executor, threads: number) {
    this.#redis = redis;
    this.#run = run;
    this.#executor = executor;
    this.#queueWorker = new (queueWorkerClass())(run, (job) => this.#work(job), {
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

  /** Leaves a run that has ended or, without an `ending`, hands the splits that are under way back to it. */
  async leave(worker: string, ending?: "finish" | "cancel"): Promise<void> {
    this.#isOver = true;
    const closeQueue = async (): Promise<void> => {
      await this.#queueWorker.close(true);
      for (const job of ending ? [] : this.#active) await job.moveToWait(job.token);
    };
    const closeThreads = async (): Promise<void> => {
      // A split that was thought lost may still be running here, and is not waited for.
      if (ending === "finish" && this.#active.size === 0)
        await this.#executor.finish?.().catch((error) => this.answer({ failure: packError(error) }));
      await this.#executor.close();
    };
    await Promise.all([closeThreads(), atMost(CLEANUP_GRACE_MS, closeQueue())]);
    if (ending) await atMost(CLEANUP_GRACE_MS, deleteRun(this.#redis, this.#run));
    await atMost(CLEANUP_GRACE_MS, this.answer({ worker, hasLeft: true }));
  }

  /** To BullMQ every task succeeds, so that an error in the input or the job is not retried. */
  async #work(job: QueueJob<Task>): Promise<void> {
    const { data: task, stalledCounter } = job;
    this.#active.add(job);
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
    this.#active.delete(job);
    await this.#redis.rpush(outcomesKey(this.#run), Buffer.from(bytes)).catch(({ message }) => {
      const reason = `Redis did not take the result of split ${index} from ${hostname()} (${message}). Give it more memory.`;
      return this.answer({ failure: packError(new JobError("REDIS", reason)) });
    });
  }
}

/** BullMQ finishes a fetch that it began before `close`, and so would lock again a split that was handed back. */
function queueWorkerClass(): typeof QueueWorker<Task> {
  return class extends peer("bullmq").Worker<Task> {
    protected override async moveToActive(token: string, name?: string): Promise<QueueJob<Task>> {
      return this.closing ? (undefined as never) : super.moveToActive(token, name);
    }
  };
}

/** Each attempt writes a file of its own, and the run keeps one. A task can name no place but an output folder. */
function attemptAt(file: string): string {
  if (basename(dirname(file)) === "_temporary") return `${file}-${randomUUID()}`;
  throw new JobError("OUTPUT", `${file} is not in the output folder of a job.`);
}
