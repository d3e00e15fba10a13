/** Waits for the timers, sockets and requests that a run has left going, as Node waits for those of a script. */
import { type NoticeHandler, noticeOf } from "@inputformat/core";
import { JobError } from "./errors.ts";
import { whenIdle } from "./event-loop.ts";

const NOTICE_MS = 2000;
const LIMIT_MS = 30_000;
const LONGEST_PAUSE_MS = 50;
/** These kinds of resource end by themselves. */
const PASSING = /Req|^Immediate$/;

/** Node lists what is open by kind, and not one by one, so each list here has a kind as often as it counts. */
export class Leftovers {
  readonly #atStart = lasting();
  /** What `open` has added, and `close` has not yet taken away. */
  #opened: string[] = [];

  async opening(open: () => unknown): Promise<void> {
    await open();
    this.#opened = without(lasting(), this.#atStart);
  }

  async closing(close: () => unknown): Promise<void> {
    const before = lasting();
    await close();
    this.#opened = without(this.#opened, without(before, lasting()));
  }

  /**
   * Resolves to `true` once nothing is open but what was before the first split. After `signal` has aborted, it soon
   * resolves to `false` instead.
   */
  wait(onNotice: NoticeHandler, signal: AbortSignal): Promise<boolean> {
    const allowed = [...this.#atStart, ...this.#opened];
    const startedAt = Date.now();
    let isNoticed = false;
    let timer: NodeJS.Timeout | undefined;
    let forget = (): void => {};
    return new Promise<boolean>((resolve, reject) => {
      const look = (pause: number): unknown => {
        const active = process.getActiveResourcesInfo();
        const open = without(active, allowed);
        const waited = Date.now() - startedAt;
        // An empty event loop is the surer sign, since the list leaves out work on Node's own threads.
        if (open.length === 0 && active.length > 0) return resolve(true);
        if (signal.aborted && waited >= LONGEST_PAUSE_MS) return resolve(false);
        if (waited >= LIMIT_MS) return reject(new JobError("NOT_AWAITED", stillBusy(open, LIMIT_MS)));
        if (waited >= NOTICE_MS && !isNoticed) {
          isNoticed = true;
          Promise.resolve(noticeOf("STILL_BUSY", stillBusy(open, NOTICE_MS), ""))
            .then(onNotice)
            .catch(reject);
        }
        timer = setTimeout(look, pause, Math.min(2 * pause, LONGEST_PAUSE_MS)).unref();
        return undefined;
      };
      forget = whenIdle(() => resolve(true));
      look(1);
    }).finally(() => {
      forget();
      clearTimeout(timer);
    });
  }
}

/** Whether something keeps the event loop from emptying, or takes uncaught errors besides the worker's own handler. */
export function hidesFaults(): boolean {
  const handlers = process.listenerCount("uncaughtException") + process.listenerCount("unhandledRejection");
  return handlers > 1 || lasting().length > 0;
}

function lasting(): string[] {
  return process.getActiveResourcesInfo().filter((kind) => !PASSING.test(kind));
}

/** Takes out one of `kinds` for each of `others`. */
function without(kinds: string[], others: string[]): string[] {
  const counts = new Map<string, number>();
  for (const kind of others) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return kinds.filter((kind) => (counts.set(kind, (counts.get(kind) ?? 0) - 1).get(kind) as number) < 0);
}

function stillBusy(open: string[], ms: number): string {
  const kinds = [...new Set(open)].map((kind) => kind.replace(/Wrap$/, "")).join(", ");
  return `The job still has work going ${ms / 1000} s after its last split${kinds && ` (${kinds})`}. Return or await every promise that it starts, and end its timers and connections in close().`;
}
