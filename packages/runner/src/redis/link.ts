/**
 * What a run and its workers share in Redis.
 *
 * A run has a BullMQ queue of its own for tasks and a list for their outcomes, and deletes both
 * when it ends. All else goes by publish and subscribe, so nothing is stored between runs. The run
 * calls on the channel of its job's identity, and workers of that job answer on the run's channel.
 */
import { createRequire } from "node:module";
import { OptionError, publicPath } from "@inputformat/core";
import type { Redis } from "ioredis";
import { JobError, type PackedError } from "../errors.ts";
import type { Counts, TaskResult } from "../executor.ts";
import type { JobParams } from "../load.ts";
import type { PackedEvent } from "../protocol.ts";

/** It holds the version of these messages, so that releases which differ do not hear each other. */
export const PREFIX = "inputformat1";
const CONNECT_MS = 3000;

export type Call = { run: string; params: JobParams } | { run: string; ending: "finish" | "cancel" };
export type Answer =
  | { worker: string; threads: number }
  | { worker: string; hasLeft: true }
  | { failure: PackedError }
  | { index: number; counts: Counts };
export type Outcome = { index: number; events: PackedEvent[] } & (
  | { result: TaskResult }
  | { error: PackedError }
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
  const require = createRequire(import.meta.url);
  try {
    for (const each of ["bullmq", "ioredis"]) require.resolve(each);
  } catch (cause) {
    throw new JobError(
      "REDIS",
      "Running over Redis needs two more packages. Install them with: npm install bullmq ioredis",
      cause,
    );
  }
  return require(name);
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
  const redis = new (peer("ioredis").Redis)(url, {
    lazyConnect: true,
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
    // A database that cannot be selected only shows as an event.
    if (failure) throw failure;
    hasConnected = true;
    return redis;
  } catch {
    redis.disconnect();
    throw unreachable(url, failure ?? new Error("no answer"));
  } finally {
    clearTimeout(timer);
  }
}

/** The error is not kept as the cause, since that of a failed login holds the password. */
export function unreachable(url: string, error: unknown): JobError {
  const { message, code } = error as NodeJS.ErrnoException;
  return new JobError(
    "REDIS",
    `Cannot use Redis at ${publicPath(url)} (${message || code}). Check the URL, and that the server is running.`,
  );
}

export async function deleteRun(redis: Redis, run: string): Promise<void> {
  for await (const keys of redis.scanStream({ match: `${PREFIX}:${run}:*`, count: 5000 })) {
    if (keys.length > 0) await redis.unlink(keys);
  }
}
