/** Lets a long synchronous loop give way to the event loop. */
import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;

/** Lets timers, messages and signals run during a long loop that never really waits. */
export class Pacer {
  #dueAt = Date.now() + SLICE_MS;

  isDue(): boolean {
    return Date.now() >= this.#dueAt;
  }

  async pause(): Promise<void> {
    await setImmediate();
    this.#dueAt = Date.now() + SLICE_MS;
  }
}
