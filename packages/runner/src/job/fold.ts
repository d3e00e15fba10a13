/** The table of a job with `reduce`. Each task folds its own split, and the calling thread merges the tables in plan order. */
import { inspect } from "node:util";
import { countOf, OptionError } from "@inputformat/core";
import { Copier } from "./copy.ts";
import type { FoldKey, Job } from "./define.ts";
import { HEAP_CHECK_BYTES, HeapGuard, outOfMemory } from "./heap.ts";

/** V8's limit on the size of a Map. */
const MAX_KEYS = 2 ** 24;
/** What one more value is taken to cost, besides its copy. */
const VALUE_BYTES = 64;
/** What a Map needs for each entry while it doubles, beyond what `HeapGuard` allows for. */
const GROWTH_BYTES = 42;
/** With fewer keys than this, the message about memory blames the values. */
const MANY_KEYS = 10_000;
const KEY_TYPES = ["string", "number", "bigint", "boolean"];

/** The folded value of each key, in the order in which keys first came. */
export class Fold {
  /** A box lets one lookup both read and write. */
  readonly #boxes = new Map<FoldKey, { value: unknown }>();
  readonly #job: Required<Pick<Job, "reduce">>;
  readonly #copier = new Copier();
  readonly #heap = new HeapGuard();

  /** The job must have `reduce`. */
  constructor(job: Job) {
    this.#job = job as Required<Job>;
  }

  /** Folds in an emitted value. Every value is copied, since `reduce` may keep any part of it. */
  add(key: FoldKey, value: unknown): void {
    if (value === undefined)
      throw new OptionError("With reduce(), emit(key, value) needs a value, and this one is undefined");
    this.#fold(key, typeof value === "number" ? value : this.#copier.copy(value));
  }

  /** Keys and values in turn, which crosses threads faster than pairs. */
  toFlat(): unknown[] {
    const flat: unknown[] = [];
    for (const [key, { value }] of this.#boxes) flat.push(key, value);
    return flat;
  }

  /** Merges another fold's `toFlat`. */
  addFlat(flat: unknown[]): void {
    for (let at = 0; at < flat.length; at += 2) this.#fold(flat[at] as FoldKey, flat[at + 1]);
    this.#checkRoom();
  }

  /** Ends the fold. Its own Map is reused, as a large one has no room for a copy. */
  takeResults(): Map<FoldKey, unknown> {
    const results: Map<FoldKey, unknown> = this.#boxes;
    for (const [key, { value }] of this.#boxes) results.set(key, value);
    return results;
  }

  #fold(key: FoldKey, value: unknown): void {
    this.#copier.bytes += VALUE_BYTES;
    if (this.#copier.bytes > this.#heap.interval) this.#checkRoom();
    const box = this.#boxes.get(key);
    if (box === undefined) return void this.#insert(key, value);
    const folded = this.#job.reduce(box.value, value);
    if (folded === undefined)
      throw new OptionError("reduce() returned nothing. It must return the folded value");
    box.value = folded;
  }

  #insert(key: FoldKey, value: unknown): void {
    if (!KEY_TYPES.includes(typeof key)) {
      const found = inspect(key, { depth: 0, breakLength: Infinity });
      const remedy = key === undefined ? "Check the name of the field" : "Join its parts into a string";
      throw new OptionError(`A key must be a string, number, BigInt or boolean, not ${found}. ${remedy}`);
    }
    this.#boxes.set(this.#copier.copy(key) as FoldKey, { value });
  }

  #checkRoom(): void {
    this.#copier.bytes = 0;
    const { size } = this.#boxes;
    if (size + HEAP_CHECK_BYTES / VALUE_BYTES < MAX_KEYS && !this.#heap.isFull(size * GROWTH_BYTES)) return;
    const what = size < MANY_KEYS ? "values that are too large" : "too many keys and values";
    throw outOfMemory(
      `The fold has ${what} to fit in memory, with ${countOf(size, "key")} so far`,
      "Keep less, leave out reduce() and group the output elsewhere",
    );
  }
}
