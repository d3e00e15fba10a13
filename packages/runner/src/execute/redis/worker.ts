/** A long-lived worker process: it listens for the runs of one job, and joins each. */
import { checkGiven, checkInteger, checkNames, type Notice } from "@inputformat/core";
import { JobError } from "../../job/errors.ts";
import type { Host } from "../../job/host.ts";
import { codeIdentity } from "../../job/identity.ts";
import {
  type FormatSource,
  haveChanged,
  isModule,
  type JobSpec,
  moduleSpec,
  prepareJob,
} from "../../job/load.ts";
import { usableCores } from "../cores.ts";
import { surveyOnThread, ThreadExecutor } from "../threads.ts";
import {
  checkRedisUrl,
  connect,
  type Ending,
  type Heartbeat,
  jobChannel,
  peer,
  runChannel,
  unreachable,
} from "./link.ts";
import { Membership } from "./membership.ts";

const CHECK_EVERY_MS = 2000;
/** A run whose process is gone for this many checks is cleared away. */
const MAX_ABSENCES = 2;

/** The options of `startWorker`. */
export interface WorkerOptions {
  /** A `redis:` or `rediss:` URL. */
  redis: string;
  /** How many threads to give each run. Default: one for each core. */
  workers?: number;
  /** The `format` of the runs that it is to serve. */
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
  const { redis: url, workers: threads = usableCores(), format, onStatus } = options;
  checkRedisUrl(url);
  checkInteger("workers", threads, 1);
  checkGiven("job", job, isModule(job), "the path or URL of a job module");
  const spec = moduleSpec({ job, params: {}, format }) as JobSpec<string>;
  peer("bullmq");
  // This also refuses a job that does not load, which would fail every run that it joined.
  const code = await prepareJob(host, spec);
  const { sources, imported } = await surveyOnThread(host, { ...spec, params: undefined }, code);
  const identity = codeIdentity(sources, imported, format);
  const commands = await connect(url, true);
  const heartbeats = await connect(url, true).catch((error) => {
    commands.disconnect();
    throw error;
  });
  const worker = crypto.randomUUID();
  const memberships = new Map<string, Membership>();
  let stop: (failure?: unknown) => void = () => {};
  const stopped = new Promise((resolve) => {
    stop = resolve;
  });

  async function leave(run: string, ending?: Ending): Promise<void> {
    const membership = memberships.get(run);
    await membership?.leave(ending);
    if (!membership || !memberships.delete(run)) return;
    onStatus?.(`Left run ${run}.`);
  }

  async function receive(heartbeat: Heartbeat): Promise<void> {
    const { run } = heartbeat;
    if ("ending" in heartbeat) {
      leave(run, heartbeat.ending);
    } else if (!memberships.has(run)) {
      if ((await haveChanged(sources)) || codeIdentity(sources, imported, format) !== identity)
        throw new JobError(
          "JOB_LOAD",
          `${spec.job}: The job has changed since this worker started. Start it again.`,
        );
      const onNotice = (notice: Notice): unknown => memberships.get(run)?.answer({ notice });
      const executor = new ThreadExecutor(host, { ...spec, params: heartbeat.params }, { threads, onNotice });
      executor.start(code);
      memberships.set(run, new Membership(commands, run, worker, executor));
      onStatus?.(`Joined run ${run}.`);
    }
    memberships.get(run)?.answer({ worker, threads });
  }

  async function checkRuns(): Promise<void> {
    for (const [run, membership] of memberships) {
      const [, listeners] = await commands.pubsub("NUMSUB", runChannel(run));
      membership.absences = listeners ? 0 : membership.absences + 1;
      if (membership.absences >= MAX_ABSENCES) await leave(run, "cancel");
    }
  }

  // Heartbeats are taken one at a time, so that no run is joined twice.
  let receiving: Promise<unknown> = Promise.resolve();
  heartbeats.on("message", (_, text) => {
    receiving = receiving.then(() => receive(JSON.parse(text))).catch(stop);
  });
  await heartbeats.subscribe(jobChannel(commands, identity)).catch((error) => {
    for (const connection of [commands, heartbeats]) connection.disconnect();
    throw unreachable(url, error);
  });
  const timer = setInterval(() => checkRuns().catch(() => {}), CHECK_EVERY_MS);

  const closed = stopped.then(async (failure) => {
    clearInterval(timer);
    heartbeats.disconnect();
    await receiving;
    await Promise.all([...memberships.keys()].map((run) => leave(run)));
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
