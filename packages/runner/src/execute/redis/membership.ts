/** One worker's part in one run. Splits are read on threads, so this thread is always free to renew their leases. */
import { hostname } from "node:os";
import type { Job as QueueJob, Worker as QueueWorker } from "bullmq";
import type { Redis } from "ioredis";
import { toBytes } from "../../job/clone.ts";
import { errorToData, JobError } from "../../job/errors.ts";
import { atMost } from "../../job/event-loop.ts";
import { type Ask, CLEANUP_GRACE_MS, type Task, type TaskLink } from "../executor.ts";
import { type EncodedEvents, encodeEvents } from "../protocol.ts";
import type { ThreadExecutor } from "../threads.ts";
import {
  type Answer,
  deleteRun,
  type Ending,
  isRefusal,
  type Outcome,
  outcomesKey,
  peer,
  QUEUE_OPTIONS,
  runChannel,
} from "./link.ts";

/** A lost worker's split is back in the queue after its lease and up to two checks: 9 s. */
const LEASE_MS = 5000;
const CHECK_MS = 2000;
/** A split is not retried after this many workers have died while running it. */
const MAX_LOST_LEASES = 3;
const LARGEST_OUTCOME = 2 ** 26;

export class Membership {
  /** How many checks in a row have found the run's process gone. */
  absences = 0;
  readonly #redis: Redis;
  readonly #run: string;
  readonly #executor: ThreadExecutor;
  readonly #worker: string;
  readonly #queueWorker: QueueWorker<Task>;
  readonly #active = new Set<QueueJob<Task>>();
  #leaving: Promise<void> | undefined;

  constructor(redis: Redis, run: string, worker: string, executor: ThreadExecutor) {
    this.#worker = worker;
    this.#redis = redis;
    this.#run = run;
    this.#executor = executor;
    this.#queueWorker = new (queueWorkerClass())(run, (job) => this.#work(job), {
      ...QUEUE_OPTIONS,
      connection: redis,
      concurrency: executor.threads,
      lockDuration: LEASE_MS,
      stalledInterval: CHECK_MS,
      maxStalledCount: Number.MAX_SAFE_INTEGER,
    });
    // BullMQ makes a lost connection again, but it would repeat a refused command without a pause.
    this.#queueWorker.on("error", (error) => {
      if (!isRefusal(error) || this.#queueWorker.closing) return;
      this.#queueWorker.close(true).catch(() => {});
      this.#reportFailure(
        new JobError(
          "REDIS",
          `Redis refused the worker on ${hostname()} (${error.message}). Check the rights of its user.`,
        ),
      );
    });
  }

  async answer(answer: Answer): Promise<void> {
    await this.#redis.publish(runChannel(this.#run), JSON.stringify(answer)).catch(() => {});
  }

  /** Leaves a run that has ended or, without an `ending`, hands the splits that are under way back to it. */
  leave(ending?: Ending): Promise<void> {
    // This cuts short a `close` that an earlier "finish" is waiting for.
    if (this.#leaving && ending !== "finish") this.#executor.close();
    this.#leaving ??= this.#leave(ending);
    return this.#leaving;
  }

  async #leave(ending?: Ending): Promise<void> {
    const closeQueue = async (): Promise<void> => {
      await this.#queueWorker.close(true);
      for (const job of ending ? [] : this.#active) await job.moveToWait(job.token);
    };
    const closeThreads = async (): Promise<void> => {
      // A split that was thought lost may still be running here, and is not waited for.
      if (ending === "finish" && this.#active.size === 0)
        await this.#executor.finish().catch((error) => this.#reportFailure(error));
      await this.#executor.close();
      // The run goes on without this worker, and must not count on what a failed `close` has lost.
      if (!ending && this.#executor.closeError) await this.#reportFailure(this.#executor.closeError);
    };
    await Promise.all([closeThreads(), atMost(CLEANUP_GRACE_MS, closeQueue())]);
    if (ending) await atMost(CLEANUP_GRACE_MS, deleteRun(this.#redis, this.#run));
    await atMost(
      CLEANUP_GRACE_MS,
      this.answer({ worker: this.#worker, unclosed: [...this.#executor.unclosed] }),
    );
  }

  #reportFailure(error: unknown): Promise<void> {
    return this.answer({ failure: errorToData(error) });
  }

  /** To BullMQ every task succeeds, so that an error in the input or the job is not retried. */
  async #work(job: QueueJob<Task>): Promise<void> {
    const { data: task, stalledCounter } = job;
    this.#active.add(job);
    const { index } = task;
    const worker = this.#worker;
    const events: EncodedEvents[] = [];
    let size = 0;
    let columns = task.output?.columns;
    const link: TaskLink = {
      // Such a task can ask only for the columns. Until those are settled it runs alone, so the ones that it proposes are final.
      ask: (async () => columns) as Ask,
      progress: (counts) => void this.answer({ index, counts }),
      async send(event) {
        if ("columns" in event) columns ??= event.columns;
        const encoded = encodeEvents([event]);
        size += encoded.bytes.length;
        if (size <= LARGEST_OUTCOME) events.push(encoded);
      },
    };
    let bytes: Uint8Array;
    try {
      if (stalledCounter >= MAX_LOST_LEASES)
        throw new JobError(
          "WORKER_DIED",
          `Split ${index} has lost ${stalledCounter} workers. Look in their logs for why, and run again.`,
        );
      const result = await this.#executor.run(task, link);
      bytes = toBytes({ index, worker, events, result } satisfies Outcome);
      if (Math.max(size, bytes.length) > LARGEST_OUTCOME)
        throw new JobError(
          "REDIS",
          `The keys and bad records of split ${index} are past the limit of 64 MiB. Lower \`maxSize\`.`,
        );
    } catch (error) {
      bytes = toBytes({ index, worker, events, error: errorToData(error) } satisfies Outcome);
    }
    // A split that was cancelled here must look lost, and neither done nor failed.
    if (this.#leaving) return new Promise(() => {});
    this.#active.delete(job);
    await this.#redis.rpush(outcomesKey(this.#run), Buffer.from(bytes)).catch(({ message }) => {
      const reason = `Redis did not take the result of split ${index} from ${hostname()} (${message}). Give it more memory.`;
      return this.#reportFailure(new JobError("REDIS", reason));
    });
  }
}

/** BullMQ finishes a fetch that it began before `close`, and so would lease again a split that was handed back. */
function queueWorkerClass(): typeof QueueWorker<Task> {
  return class extends peer("bullmq").Worker<Task> {
    protected override async moveToActive(token: string, name?: string): Promise<QueueJob<Task>> {
      return this.closing ? (undefined as never) : super.moveToActive(token, name);
    }
  };
}
