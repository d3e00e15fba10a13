/**
 * What a run and its workers share in Redis.
 *
 * A run has a BullMQ queue of its own for tasks and a list for their outcomes, and deletes both
 * when it ends. All else goes by publish and subscribe, so nothing is stored between runs. The run
 * sends heartbeats on the channel of its job's identity, and workers of that job answer on the run's channel.
 */
import { createRequire } from "node:module";
import { isIP } from "node:net";
import { type Notice, OptionError, publicPath } from "@inputformat/core";
import type { Redis } from "ioredis";
import { type ErrorData, JobError } from "../../job/errors.ts";
import type { JobParams } from "../../job/load.ts";
import type { TaskResult } from "../../job/outcome.ts";
import type { Counts } from "../executor.ts";
import type { EncodedEvents } from "../protocol.ts";

/** The prefix holds the version of these messages, so that releases which differ do not hear each other. */
const PREFIX = "inputformat4";
const CONNECT_MS = 3000;

/** BullMQ's check of the server's version uses INFO, which a restricted user may not have. */
export const QUEUE_OPTIONS: { prefix: string; skipVersionCheck: boolean } = {
  prefix: PREFIX,
  skipVersionCheck: true,
};

export type Ending = "finish" | "cancel";
/** A run sends this twice a second, and each of its workers answers with its `threads`. One that leaves gives its `unclosed` splits. */
export type Heartbeat = { run: string; params: JobParams } | { run: string; ending: Ending };
export type Answer =
  | { worker: string; threads: number }
  | { worker: string; unclosed: number[] }
  | { notice: Notice }
  | { failure: ErrorData }
  | { index: number; counts: Counts };
export type Outcome = { index: number; worker: string; events: EncodedEvents[] } & (
  | { result: TaskResult }
  | { error: ErrorData }
);

/** Channels are shared by all of a server's databases. */
export const jobChannel = (redis: Redis, identity: string): string =>
  `${PREFIX}:${redis.options.db}:job:${identity}`;
export const runChannel = (run: string): string => `${PREFIX}:run:${run}`;
export const outcomesKey = (run: string): string => `${PREFIX}:${run}:outcomes`;

interface Peers {
  bullmq: typeof import("bullmq");
  ioredis: typeof import("ioredis");
}

/** Loads an optional peer dependency, once both are known to be there. */
export function peer<Name extends keyof Peers>(name: Name): Peers[Name] {
  const load = createRequire(import.meta.url);
  try {
    for (const each of ["bullmq", "ioredis"]) load.resolve(each);
  } catch (cause) {
    throw new JobError(
      "REDIS",
      "Running over Redis needs two more packages. Install them with: npm install bullmq ioredis",
      cause,
    );
  }
  return load(name);
}

export function checkRedisUrl(url: string): void {
  if (URL.canParse(url) && /^rediss?:\/\//.test(url) && /^\/?\d*$/.test(new URL(url).pathname)) return;
  throw new OptionError(
    "`redis` must be a URL such as redis://host:6379/0, with any password percent-encoded.",
  );
}

/** Connects, or fails within seconds. With `reconnects`, a connection that is lost later is made again. */
export async function connect(url: string, reconnects: boolean): Promise<Redis> {
  let hasConnected = false;
  let failure: unknown;
  const { protocol, hostname } = new URL(url);
  const hasName = protocol === "rediss:" && !isIP(hostname.replace(/^\[|\]$/g, ""));
  const redis = new (peer("ioredis").Redis)(url, {
    lazyConnect: true,
    // A host that serves many databases picks one by this name, and ioredis does not send it by itself.
    ...(hasName && { tls: { servername: hostname } }),
    // The check uses INFO, which a restricted user may not have.
    enableReadyCheck: false,
    maxRetriesPerRequest: null,
    retryStrategy: () => (reconnects && hasConnected ? 1000 : null),
    disconnectTimeout: 100,
  });
  redis.on("error", (error) => {
    failure = error;
  });
  const timer = setTimeout(() => redis.disconnect(), CONNECT_MS);
  try {
    await redis.connect();
    // A missing password shows only at the first command. A user who may not ping has signed in all the same.
    await redis.ping().catch((error) => (/^NOPERM/.test(error.message) ? undefined : Promise.reject(error)));
    // A database that cannot be selected only shows as an event.
    if (failure) throw failure;
    hasConnected = true;
    return redis;
  } catch (error) {
    redis.disconnect();
    throw unreachable(url, failure ?? (isRefusal(error) ? error : new Error("no answer")));
  } finally {
    clearTimeout(timer);
  }
}

/** Whether Redis itself has refused a command, which trying again will not change. */
export function isRefusal(error: unknown): boolean {
  return Object(error).name === "ReplyError";
}

/** The error is not kept as the cause, since that of a failed login holds the password. */
export function unreachable(url: string, error: unknown): JobError {
  const { message, code } = error as NodeJS.ErrnoException;
  const remedy = isRefusal(error)
    ? "Check the URL, and the rights of its user"
    : "Check the URL, and that the server is running";
  return new JobError("REDIS", `Cannot use Redis at ${publicPath(url)} (${message || code}). ${remedy}.`);
}

export async function deleteRun(redis: Redis, run: string): Promise<void> {
  for await (const keys of redis.scanStream({ match: `${PREFIX}:${run}:*`, count: 5000 })) {
    if (keys.length > 0) await redis.unlink(keys);
  }
}
