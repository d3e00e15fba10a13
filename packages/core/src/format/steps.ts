/** `format.map` and its kin: formats that plan as another does, and pass its records through functions. */
import { types } from "node:util";
import { InputError, type InputErrorDetails, OptionError } from "../base/errors.ts";
import { checkGiven } from "../base/options.ts";
import { describeThrown } from "../base/thrown.ts";
import { Misfit } from "../fields/convert.ts";
import { contextOf, hasContext, withContext } from "../read/context.ts";
import type { ReadOptions } from "../read/options.ts";
import {
  type AnyRecord,
  type Feed,
  FeedReader,
  type Origin,
  type RecordReader,
} from "../read/record-reader.ts";
import type { InputSplit } from "../read/split.ts";
import { vouchFor } from "./abilities.ts";
import { Expansion } from "./expansion.ts";
import { type InputFormat, readerOf } from "./input-format.ts";

/** What the function of `map`, `filter` or `flatMap` is told about a value. */
export interface StepContext<K> {
  key: K;
  path: string;
}

export interface Step {
  name: "map" | "filter" | "flatMap" | "withFields";
  apply(value: never, context: StepContext<never>): unknown;
}

/** A step of the library's own, which depends on the split. It gives `undefined` for one that needs none. */
export interface SplitStep {
  name: "withFields";
  /** What it was made from, for a job's identity. */
  settings: unknown;
  forSplit(split: never, options: ReadOptions): Step["apply"] | undefined;
}

/**
 * Makes a new format read `inner` through a step, and take the `borrowed` methods from it. So
 * whatever a subclass overrides still holds, and the result is of the class that jobs plan best.
 */
export function withStep<F extends object>(
  blank: F,
  inner: InputFormat,
  step: Step | SplitStep,
  borrowed: string[],
): F {
  if ("apply" in step) {
    const isPlain = typeof step.apply === "function" && !types.isAsyncFunction(step.apply);
    checkGiven(step.name, step.apply, isPlain, "given a function that is not async");
  }
  const define = (method: string, value: object): void => {
    vouchFor(value);
    Object.defineProperty(blank, method, { value, writable: true, configurable: true });
  };
  for (const method of borrowed) define(method, Reflect.get(inner, method).bind(inner));
  define("createRecordReader", (split: InputSplit, options: ReadOptions = {}) => {
    const apply = "apply" in step ? step.apply : step.forSplit(split as never, options);
    const open = (given: ReadOptions): RecordReader<unknown, unknown> => readerOf(inner, split, given);
    return apply ? steppedReader(open, { name: step.name, apply }, options) : open(options);
  });
  // These members are part of a job's identity.
  return Object.assign(blank, { wraps: { inner, step } });
}

/** The readers of many small files share one object of options. A user may change theirs between readers, so only the library's are kept here. */
const innerOptions = new WeakMap<ReadOptions, ReadOptions>();

export function steppedReader(
  open: (options: ReadOptions) => RecordReader<unknown, unknown>,
  step: Step,
  options: ReadOptions,
): RecordReader<unknown, unknown> {
  const inner =
    innerOptions.get(options) ?? withContext({ ...options }, { ...contextOf(options), keepsRanges: true });
  if (hasContext(options)) innerOptions.set(options, inner);
  return new FeedReader(new StepFeed(FeedReader.feedOf(open(inner)), step, options), options);
}

/** Stands for a promise that a step gave, which is a fault of the program and not of the record. */
class Unawaited {
  constructor(promise: Promise<unknown>) {
    promise.catch(() => {});
  }
}

/** Changes records in place, so that the feed below still knows them. */
class StepFeed implements Feed<unknown, unknown> {
  readonly #inner: Feed<unknown, unknown>;
  readonly #step: Step;
  readonly #options: ReadOptions;
  readonly #expansion: Expansion | undefined;
  #batch: AnyRecord[] = [];
  #index = 0;
  /** A record for which the step threw. It is reported once the records before it have been taken. */
  #rejected: { record: AnyRecord; thrown: unknown } | undefined;

  constructor(inner: Feed<unknown, unknown>, step: Step, options: ReadOptions) {
    this.#inner = inner;
    this.#step = step;
    this.#options = options;
    this.#expansion = step.name === "flatMap" ? new Expansion(inner, options.from) : undefined;
  }

  get origin(): Origin<unknown, unknown> | undefined {
    return this.#expansion ?? this.#inner.origin;
  }

  get progress(): number {
    return this.#inner.progress;
  }

  async next(): Promise<AnyRecord[] | undefined> {
    while (true) {
      if (this.#rejected) await this.#report(this.#rejected);
      if (this.#index >= this.#batch.length) {
        const batch = await this.#inner.next();
        if (!batch) return undefined;
        this.#batch = batch;
        this.#index = 0;
      }
      const records = this.#applyStep();
      if (records.length > 0) return records;
    }
  }

  poll(): AnyRecord[] | undefined {
    if (this.#rejected || this.#index < this.#batch.length) return undefined;
    const batch = this.#inner.poll?.();
    if (!batch?.length) return batch;
    this.#batch = batch;
    this.#index = 0;
    const records = this.#applyStep();
    return records.length > 0 ? records : undefined;
  }

  close(): Promise<void> {
    return this.#inner.close();
  }

  /** The records that pass, up to the first that is rejected. */
  #applyStep(): AnyRecord[] {
    const { apply, name } = this.#step;
    const batch = this.#batch;
    const kept: AnyRecord[] = [];
    this.#expansion?.begin();
    try {
      while (this.#index < batch.length) {
        const record = batch[this.#index++];
        const result = apply(record.value as never, { key: record.key as never, path: record.path });
        if (result instanceof Promise) throw new Unawaited(result);
        if (name === "flatMap") this.#expansion?.add(record, result, kept);
        else if (name !== "filter") record.value = result;
        if (name === "filter" ? result : name !== "flatMap") kept.push(record);
      }
    } catch (thrown) {
      this.#rejected = { record: batch[this.#index - 1], thrown };
    }
    return kept;
  }

  async #report({ record, thrown }: { record: AnyRecord; thrown: unknown }): Promise<void> {
    this.#rejected = undefined;
    if (thrown instanceof Unawaited)
      throw new OptionError(
        `The function of a format's ${this.#step.name}() gave a promise. Do the waiting in a job's map().`,
      );
    if (thrown instanceof OptionError && this.#expansion?.fault === thrown) throw thrown;
    const { origin } = this.#inner;
    const { key, path } = record;
    const {
      offset = typeof key === "number" ? key : undefined,
      bytes,
      line,
    } = origin?.sourceOf?.(record) ?? {};
    const place = { path, offset, bytes, line };
    const error = thrown instanceof Misfit ? thrown.toError(place) : this.#rejection(thrown, place);
    const { onBadRecord } = this.#options;
    if (!onBadRecord)
      throw error.at({
        canBeSkipped: true,
        line: origin?.lineOfBad?.(error) || (await origin?.lineOf(record)),
      });
    await onBadRecord((await origin?.withLine?.(error)) ?? error);
  }

  #rejection(cause: unknown, place: InputErrorDetails): InputError {
    // Validators such as zod spread their message over many lines.
    const why = describeThrown(cause).replace(/\s*\n\s*/g, " ");
    const reason = `The format's ${this.#step.name}() rejected this record with ${why}. Fix the record, or the function.`;
    return new InputError("REJECTED", reason, { ...place, cause });
  }
}
