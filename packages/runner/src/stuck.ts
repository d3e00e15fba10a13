import { describePlace, type Place } from "@inputformat/core";
import { JobError } from "./errors.ts";

const waiting = new Set<() => void>();

function giveUpOnAll(): void {
  for (const giveUp of waiting) giveUp();
}

/** Rejects if the thread runs out of things to wait for first. Node would otherwise exit as if all were well. */
export function unlessStuck<T>(work: Promise<T>, place: Place = {}): Promise<T> {
  return new Promise((resolve, reject) => {
    const reason =
      "The job waits on a promise that can never settle. Make sure that each one resolves or rejects.";
    const forget = (): void => {
      if (waiting.delete(giveUp) && waiting.size === 0) process.off("beforeExit", giveUpOnAll);
    };
    const giveUp = (): void => {
      forget();
      reject(new JobError("WORKER_DIED", [describePlace(place), reason].filter(Boolean).join(": ")));
    };
    if (waiting.size === 0) process.on("beforeExit", giveUpOnAll);
    waiting.add(giveUp);
    work.then(resolve, reject).finally(forget);
  });
}
