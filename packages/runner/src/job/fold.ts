/** The tables of a job with `reduce`. Each task folds its own split, and the calling thread merges the tables in plan order. */
import { inspect } from "node:util";
import { type Consumer, countOf, OptionError } from "@inputformat/core";
import { Copier, checkFolded } from "./copy.ts";
import type { FoldKey, Job } from "./define.ts";
import { HEAP_CHECK_BYTES, HeapGuard, outOfMemory } from "./heap.ts";
import { KeyTable, keyTypeOf, toGroups } from "./keys.ts";
import type { Groups } from "./outcome.ts";

/** V8's limit on the size of a Map. */
const MAX_KEYS = 2 ** 24;
/** What one more value is taken to cost, besides its copy. */
const VALUE_BYTES = 64;
/** What a Map needs for each entry while it doubles, beyond what `HeapGuard` allows for. */
const GROWTH_BYTES = 42;
/** With fewer keys than this, the message about memory blames the values. */
const MANY_KEYS = 10_000;

/** How many of a scanner's hints, which are the numbers of its pooled strings, a fold remembers. */
const HINTS = 2 ** 13;

type Reducer = Required<Pick<Job, "reduce">>;

/**
 * The folded value of each key, in the order in which keys first came. A thread uses one for task after task,
 * and none of its members is ever replaced, so that V8 can keep the code that it has optimised.
 */
export class Fold {
  /** An index into `#values` lets one lookup both read and write. */
  readonly #indexes = new Map<FoldKey, number>();
  /** It starts as an array of doubles, since V8 would otherwise optimise again once a sum outgrew its small integers. */
  readonly #values: unknown[] = [0.5].slice(1);
  /** For each hint, the key that last came with it, and that key's index or -1. */
  readonly #hintedKeys: unknown[] = new Array(HINTS).fill("");
  readonly #hintedIndexes = new Int32Array(HINTS).fill(-1);
  readonly #job: Reducer;
  readonly #copier = new Copier("fold");
  readonly #heap = new HeapGuard();

  /** The job must have `reduce`. */
  constructor(job: Job) {
    this.#job = job as Reducer;
  }

  /** Folds in an emitted value. Every value is copied, since `reduce` may keep any part of it. */
  add(key: FoldKey, emitted: unknown): void {
    if (emitted === undefined)
      throw new OptionError("With reduce(), emit(key, value) needs a value, and this one is undefined");
    const value = typeof emitted === "number" ? emitted : this.#copier.copy(emitted);
    this.#countValue();
    const index = this.#indexes.get(key);
    if (index === undefined) this.#insert(key, value);
    else this.#values[index] = checked(this.#job.reduce(this.#values[index], value));
  }

  /**
   * An `emit` that does as `add` for the usual case, a number for a known key during a call of `map`, and leaves all else to
   * `otherwise`. If the record has come with a hint, it needs no lookup.
   */
  shortcut(consumer: Consumer, otherwise: (key: unknown, value: unknown) => void): typeof otherwise {
    const [job, indexes, values] = [this.#job, this.#indexes, this.#values];
    const [hintedKeys, hintedIndexes] = [this.#hintedKeys, this.#hintedIndexes];
    // V8 would box every number, if a new key's were passed on as it came.
    const first = new Float64Array(1);
    /** Gives -1 if it has dealt with the value itself. It is apart so that V8 compiles little for a job whose keys are hinted. */
    const indexOf = (key: unknown, slot: number): number => {
      const { hint, hints } = consumer;
      const index = indexes.get(key as FoldKey) ?? -1;
      // A string of `hints` itself holds on to no chunk of the file, and so needs no copy.
      const isHinted = slot > 0 && hint < hints.length && hints[hint] === key;
      const isNew = isHinted && index < 0 && values.length < HINTS;
      if (isHinted) {
        hintedKeys[slot] = hints[hint];
        hintedIndexes[slot] = isNew ? values.length : index;
      }
      if (isNew) indexes.set(hints[hint] as FoldKey, values.push(first[0]) - 1);
      else if (index < 0) otherwise(key, first[0]);
      return index;
    };
    return (key, emitted) => {
      if (typeof emitted !== "number" || consumer.isMapping !== true) return otherwise(key, emitted);
      const slot = consumer.hint & (HINTS - 1);
      let index = slot > 0 && hintedKeys[slot] === key ? hintedIndexes[slot] : -1;
      if (index < 0) {
        first[0] = emitted;
        index = indexOf(key, slot);
        if (index < 0) return;
      }
      const value = job.reduce(values[index], emitted);
      values[index] = typeof value === "number" ? value : checked(value);
      if (typeof value !== "number") this.#countValue();
    };
  }

  /** Gives all that has been folded, and starts anew. */
  take(): Groups[] {
    try {
      checkFolded(this.#values);
      return toGroups([...this.#indexes.keys()], this.#values);
    } finally {
      this.clear();
    }
  }

  clear(): void {
    this.#indexes.clear();
    this.#values.length = 0;
    this.#hintedIndexes.fill(-1);
  }

  #countValue(): void {
    this.#copier.bytes += VALUE_BYTES;
    if (this.#copier.bytes <= this.#heap.interval) return;
    this.#copier.bytes = 0;
    checkRoom(this.#heap, this.#indexes.size);
  }

  #insert(key: FoldKey, value: unknown): void {
    if (keyTypeOf(key) < 0) {
      const found = inspect(key, { depth: 0, breakLength: Infinity });
      const remedy = key === undefined ? "Check the name of the field" : "Join its parts into a string";
      throw new OptionError(
        `A key must be a string, number, BigInt, boolean or null, not ${found}. ${remedy}`,
      );
    }
    this.#indexes.set(this.#copier.copy(key) as FoldKey, this.#values.push(value) - 1);
  }
}

/** The folds of all tasks, as one. */
export class MergedFold {
  readonly #table = new KeyTable();
  readonly #values: unknown[] = [];
  readonly #job: Reducer;
  readonly #heap = new HeapGuard();

  constructor(job: Job) {
    this.#job = job as Reducer;
  }

  add(groups: Groups[]): void {
    for (const some of groups) this.#merge(this.#table.numbersOf(some), some.values);
  }

  *pairs(): Generator<{ key: FoldKey; value: unknown }> {
    let index = 0;
    for (const key of this.#table.keys()) yield { key, value: this.#values[index++] };
  }

  toGroups(): Groups[] {
    checkFolded(this.#values);
    return toGroups([...this.#table.keys()], this.#values);
  }

  /** Making the Map takes longer than the merge, so it is made only on request. */
  toMap(): Map<FoldKey, unknown> {
    const results = new Map<FoldKey, unknown>();
    for (const { key, value } of this.pairs()) results.set(key, value);
    return results;
  }

  #merge(numbers: Int32Array, added: unknown[]): void {
    const values = this.#values;
    for (let index = 0, bytes = 0; index < numbers.length; index++) {
      const number = numbers[index];
      values[number] =
        number < values.length ? checked(this.#job.reduce(values[number], added[index])) : added[index];
      bytes += VALUE_BYTES;
      if (bytes < this.#heap.interval) continue;
      bytes = 0;
      checkRoom(this.#heap, values.length, this.#table.bytes);
    }
    checkRoom(this.#heap, values.length, this.#table.bytes);
  }
}

function checked(value: unknown): unknown {
  if (value === undefined)
    throw new OptionError("reduce() returned nothing. It must return the folded value");
  return value;
}

function checkRoom(heap: HeapGuard, size: number, keyBytes = 0): void {
  if (size + HEAP_CHECK_BYTES / VALUE_BYTES < MAX_KEYS && !heap.isFull(size * GROWTH_BYTES + keyBytes))
    return;
  const what = size < MANY_KEYS ? "values that are too large" : "too many keys and values";
  throw outOfMemory(
    `The fold has ${what} to fit in memory, with ${countOf(size, "key")} so far`,
    "Keep less, leave out reduce() and group the output elsewhere",
  );
}
