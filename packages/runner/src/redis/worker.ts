import { randomUUID } from "node:crypto";
import { availableParallelism } from "node:os";
import { checkInteger, checkNames } from "@inputformat/core";
import { JobError } from "../errors.ts";
import { jobIdentity } from "../identity.ts";
import { checkJob } from "../job.ts";
import { type FormatSource, type Host, loadModule, moduleSpec } from "../load.ts";
import { ThreadExecutor } from "../threads.ts";
import { type Call, checkRedisUrl, connect, jobChannel, peer, runChannel } from "./link.ts";
import { Shift } from "./shift.ts";

const CHECK_EVERY_MS = 2000;
/** A run whose process is gone for this many checks is cleared away. */
const MOST_ABSENCES = 2;

/** The options of `startWorker`. */
export interface WorkerOptions {
  /** A `redis:` or `rediss:` URL. */
  redis: string;
  /** How many threads to give each run. Default: one for each core. */
  workers?: number;
  /** As for the runs that it is to serve. */
  format?: FormatSource;
  /** Told when it joins and leaves a run. */
  onStatus?(message: string): void;
}

/** A worker that is serving runs. */
export interface JobWorker {
  /** Resolves after `close`, and rejects if the worker has to stop by itself. */
  readonly closed: Promise<void>;
  /** Splits that are under way go back to the queue. */
  close(): Promise<void>;
}

/** Serves every run of this very job source, until it is closed. No code comes through Redis. */
export async function serveRuns(host: Host, job: string | URL, options: WorkerOptions): Promise<JobWorker> {
  checkNames(options, ["redis", "workers", "format", "onStatus"]);
  const { redis: url, workers: threads = availableParallelism(), format, onStatus } = options;
  checkRedisUrl(url);
  checkInteger("workers", threads, 1);
  const spec = moduleSpec({ job, params: {}, format });
  const identity = jobIdentity(spec);
  peer("bullmq");
  // A worker that cannot load its job would fail every run that it joined.
  await loadModule(host, spec.job, (exported) => typeof exported === "function" || checkJob(exported));
  const commands = await connect(url, true);
  const calls = await connect(url, true).catch((error) => {
    commands.disconnect();
    throw error;
  });
  const worker = randomUUID();
  const shifts = new Map<string, Shift>();
  let stop: (failure?: unknown) => void = () => {};
  const stopped = new Promise((resolve) => {
    stop = resolve;
  });

  async function leave(run: string, ending?: "finish" | "cancel"): Promise<void> {
    const shift = shifts.get(run);
    if (!shifts.delete(run)) return;
    await shift?.leave(worker, ending);
    onStatus?.(`Left run ${run}.`);
  }

  function hear(call: Call): void {
    const { run } = call;
    if ("ending" in call) return void leave(run, call.ending);
    if (!shifts.has(run)) {
      if (jobIdentity(spec) !== identity)
        throw new JobError(
          "JOB_LOAD",
          `${spec.job}: The job has changed since this worker started. Start it again.`,
        );
      const executor = new ThreadExecutor(host, { ...spec, params: call.params }, threads, {
        stopsAtFailure: false,
      });
      shifts.set(run, new Shift(commands, run, executor, threads));
      onStatus?.(`Joined run ${run}.`);
    }
    shifts.get(run)?.answer({ worker, threads });
  }

  async function checkRuns(): Promise<void> {
    for (const [run, shift] of shifts) {
      const [, listeners] = await commands.pubsub("NUMSUB", runChannel(run));
      shift.absences = listeners ? 0 : shift.absences + 1;
      if (shift.absences >= MOST_ABSENCES) await leave(run, "cancel");
    }
  }

  calls.on("message", (_, text) => {
    try {
      hear(JSON.parse(text));
    } catch (error) {
      stop(error);
    }
  });
  await calls.subscribe(jobChannel(commands, identity));
  const timer = setInterval(() => checkRuns().catch(() => {}), CHECK_EVERY_MS);

  const closed = stopped.then(async (failure) => {
    clearInterval(timer);
    calls.disconnect();
    await Promise.all([...shifts.keys()].map((run) => leave(run)));
    commands.disconnect();
    if (failure) throw failure;
  });
  return {
    closed,
    close() {
      stop();
      return closed;
    },
  };
}
