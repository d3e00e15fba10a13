/**
 * Makes the `emit` of each task in one thread. V8 throws its optimised code away when `map` calls a new function, so tasks share
 * one where `map` cannot return a promise. A late value must never land in another split, so the shared one works only during a call of `map`.
 */
import { types } from "node:util";
import { Consumer } from "@inputformat/core";
import type { AnyEmit, Job } from "../job/define.ts";
import { Fold } from "../job/fold.ts";
import { type Collector, FoldCollector, OutputCollector } from "./collector.ts";
import type { TaskOutput } from "./task-output.ts";

type Take = (...values: unknown[]) => void;

/** The `emit` of a task that has failed. */
export const IGNORED: AnyEmit = Object.assign(() => {}, { count() {}, reject() {} });

export class Emitter {
  readonly consumer: Consumer;
  readonly #fold: Fold | undefined;
  readonly #shared: AnyEmit;
  readonly #mayShare: boolean;
  #collector!: Collector;

  constructor(job: Job) {
    this.consumer = new Consumer(job);
    // A job with `cleanup` may leave work going in `map` and wait for it there, so it needs an `emit` for each task.
    this.#mayShare = !job.cleanup && returnsNothing(job.map);
    this.#fold = job.reduce && new Fold(job);
    const current = (): Collector =>
      this.consumer.isMapping ? this.#collector : this.#collector.onLateEmit();
    const take: Take = (...values) => current().add(values[0], values[1], values.length);
    this.#shared = withExtras(this.#fold?.shortcut(this.consumer, take) ?? take, current);
  }

  /** Starts a split or a piece, and gives its collector and its own `emit`. A fold has no `output`. */
  begin(output: TaskOutput | undefined, onLateEmit: () => never): { collector: Collector; emit: AnyEmit } {
    const { consumer } = this;
    const shared = this.#shared;
    const collector = output
      ? new OutputCollector(output, onLateEmit)
      : new FoldCollector(this.#fold as Fold, onLateEmit);
    const take: Take = output
      ? (...values) => collector.add(values[0], values[1], values.length)
      : (key, value) =>
          consumer.isMapping && consumer.output === collector
            ? shared(key, value)
            : collector.add(key, value, 2);
    const emit = withExtras(take, () => collector);
    this.#collector = collector;
    consumer.output = collector;
    consumer.emit = this.#mayShare ? shared : emit;
    return { collector, emit };
  }
}

function withExtras(take: Take, collector: () => Collector): AnyEmit {
  return Object.assign(take, {
    count: (name: string, amount?: number) => collector().count(name, amount),
    reject: (reason: unknown) => collector().reject(reason),
  });
}

/**
 * Whether the text of `map` leaves it open that it rejects a record, itself or through what it hands `emit` to. Only then are the
 * bytes of each record kept at hand, which takes time. A wrong "no" leaves those out of the bad record.
 */
export function mayReject({ map }: Job): boolean {
  const text = Function.prototype.toString.call(map);
  const [, name = "emit"] = /,\s*([\w$]+)\s*(?:,\s*(?:[\w$]+|\{[^}]*\})\s*)?,?\s*\)/.exec(text) ?? [];
  const uses = new RegExp(`(?<![\\w$.])${name.replaceAll("$", "\\$")}(?![\\w$]|\\(|\\.count\\b)`, "g");
  return /reject|arguments|\(\.\.\.|\[native code]/.test(text) || (text.match(uses)?.length ?? 0) > 1;
}

/** Whether a function's text shows that it gives no value. A wrong "no" costs only time. */
function returnsNothing(step: object): boolean {
  const text = Function.prototype.toString.call(step);
  return (
    !types.isAsyncFunction(step) && text.endsWith("}") && !/\breturn\b(?!\s*[;}])|\[native code]/.test(text)
  );
}
