/** Tries a request again after failures that may pass. */
import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "@inputformat/core";
import type { Remote } from "./remote.ts";

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 30_000;

/** A failure that may pass. */
export class TransientError extends Error {
  readonly retryAfterMs: number;
  /** How often in a row to try again, unless the options say. */
  readonly retries: number;

  constructor(message: string, retryAfterMs = 0, retries = 4) {
    super(message);
    this.retryAfterMs = retryAfterMs;
    this.retries = retries;
  }
}

/** Gives `undefined` for an answer that will be the same next time. */
export function transientErrorOf({
  statusCode: status = 0,
  headers,
}: IncomingMessage): TransientError | undefined {
  const { "retry-after": after = "" } = headers;
  return status === 408 || status === 429 || status >= 500
    ? new TransientError(`status ${status}`, 1000 * Number(after) || Date.parse(after) - Date.now() || 0)
    : undefined;
}

export function endedEarly(): TransientError {
  return new TransientError("the answer ended early");
}

/** Repeats `attempt` while it throws a `TransientError`, with pauses that double. */
export async function withRetries<T>(
  { path, options, signal }: Remote,
  attempt: () => Promise<T>,
): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof TransientError)) throw error;
      if (failures >= (options.retries ?? error.retries)) {
        const reason = `The request failed ${failures + 1} times (${error.message}). Check the server, and run again.`;
        throw new InputError("HTTP", reason, { path });
      }
      // The random part keeps many workers from all coming back at once.
      const pause = Math.max(FIRST_PAUSE_MS * 2 ** failures * (1 + Math.random() / 2), error.retryAfterMs);
      await sleep(Math.min(pause, LONGEST_PAUSE_MS), undefined, { signal }).catch(() =>
        signal?.throwIfAborted(),
      );
    }
  }
}
