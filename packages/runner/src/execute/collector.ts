/** Takes what one task emits: into a fold, or into a buffer that is sent on or written to a part. */
import { inspect } from "node:util";
import { OptionError } from "@inputformat/core";
import { detach } from "../job/copy.ts";
import type { FoldKey } from "../job/define.ts";
import type { Fold } from "../job/fold.ts";
import type { Groups, TaskResult } from "../job/outcome.ts";
import type { OutputBuffer } from "../output/buffer.ts";
import type { EarlyValues } from "../output/early-values.ts";
import type { TaskOutput } from "./task-output.ts";

/** Its members are methods, and not closures, so that code which V8 has optimised for one task serves the next. */
export abstract class Collector {
  /** Whether the task should stop before it maps another record, to `flush` or to report a rejection. */
  isFull = false;
  /** Set by `emit.reject`, until the task has reported it. */
  rejection: string | Error | undefined;
  /** Throws for an `emit` that comes after its step. */
  readonly onLateEmit: () => never;
  /** What is emitted once it is abandoned is dropped with the rest. */
  protected state: "open" | "finished" | "abandoned" = "open";
  readonly #counters = new Map<string, { sum: number }>();

  constructor(onLateEmit: () => never) {
    this.onLateEmit = onLateEmit;
  }

  /** Takes the first two arguments of `emit`, and how many it was given. */
  abstract add(first: unknown, second: unknown, count: number): void;
  /** If values wait for the columns, encodes them, and so fails as `emit` would have. */
  abstract release(): Promise<void> | undefined;
  abstract flush(): Promise<void>;
  /** Ends a task that has failed. */
  abstract abandon(): Promise<void>;
  /** Hands over the rest, which for a fold is all. */
  protected abstract takeRest(): Promise<Groups[] | undefined>;

  count(name: string, amount = 1): void {
    if (this.state === "finished") this.onLateEmit();
    checkCount(name, amount);
    const counter = this.#counters.get(name);
    if (counter) counter.sum += amount;
    else this.#counters.set(detach(name), { sum: amount });
  }

  reject(reason: unknown): void {
    if (this.state === "finished") this.onLateEmit();
    this.rejection ??= reason instanceof Error ? reason : String(reason ?? "no reason given");
    this.isFull = true;
  }

  /** From the moment that it is called, `add` calls `onLateEmit`. */
  async finish(): Promise<Pick<TaskResult, "groups" | "counters">> {
    if (this.rejection !== undefined)
      throw new OptionError("emit.reject() is for a record, so only map() can call it.");
    this.state = "finished";
    return {
      groups: await this.takeRest(),
      counters: [...this.#counters].map(([name, { sum }]) => [name, sum]),
    };
  }
}

export class FoldCollector extends Collector {
  readonly #fold: Fold;

  constructor(fold: Fold, onLateEmit: () => never) {
    super(onLateEmit);
    this.#fold = fold;
  }

  add(key: unknown, value: unknown): void {
    if (this.state === "open") this.#fold.add(key as FoldKey, value);
    else if (this.state === "finished") this.onLateEmit();
  }

  release(): undefined {}

  async flush(): Promise<void> {
    this.isFull = this.rejection !== undefined;
  }

  async abandon(): Promise<void> {
    this.state = "abandoned";
    this.#fold.clear();
  }

  protected async takeRest(): Promise<Groups[]> {
    return this.#fold.take();
  }
}

/** Takes the output of a split, or of one piece of it. */
export class OutputCollector extends Collector {
  readonly #output: TaskOutput;
  #buffer: OutputBuffer | undefined;
  /** What was emitted before the columns were known. */
  #early: EarlyValues | undefined;

  constructor(output: TaskOutput, onLateEmit: () => never) {
    super(onLateEmit);
    this.#output = output;
    this.#buffer = output.startRun();
  }

  add(value: unknown, _: unknown, count: number): void {
    if (this.state === "finished") this.onLateEmit();
    // A key and a value would lose the value. Three arguments are fine, since `list.forEach(emit)` passes three.
    if (count === 2) throw new OptionError("emit(key, value) needs reduce(). Without it, emit one value");
    if (this.state !== "open") return;
    if (this.#buffer) {
      if (this.#buffer.add(value)) this.isFull = true;
      return;
    }
    this.#early ??= this.#output.hold(value);
    this.#early.add(value);
    this.isFull = true;
  }

  release(): Promise<void> | undefined {
    return this.#buffer ? undefined : this.#early && this.#settle(this.#early);
  }

  flush(): Promise<void> {
    return this.#send(false);
  }

  async abandon(): Promise<void> {
    this.state = "abandoned";
    // The output of the records before a failure is still delivered.
    await this.#send(true).catch(() => {});
  }

  protected async takeRest(): Promise<undefined> {
    await this.#send(true);
  }

  async #settle(early: EarlyValues): Promise<void> {
    const columns = await this.#output.settle(early).finally(() => {
      this.#early = undefined;
    });
    // If a value does not fit, those before it are in this buffer, and are still delivered.
    this.#buffer = this.#output.startRun() as OutputBuffer;
    this.#buffer = early.settle(columns, this.#buffer);
  }

  async #send(isLast: boolean): Promise<void> {
    if (!this.#buffer) await this.release();
    this.isFull = this.rejection !== undefined;
    const fragment = this.#buffer?.take(isLast) ?? [];
    if (fragment.length > 0) await this.#output.send(fragment);
  }
}

export function checkCount(name: unknown, amount: unknown = 1): void {
  if (typeof name !== "string" || !Number.isFinite(amount))
    throw new OptionError(
      `emit.count() takes a name and, if wanted, a number, and not ${inspect([name, amount]).slice(2, -2)}`,
    );
}
