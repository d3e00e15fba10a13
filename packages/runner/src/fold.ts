import { totalmem } from "node:os";
import { inspect } from "node:util";
import { getHeapStatistics } from "node:v8";
import { OptionError } from "@inputformat/core";
import { lateEmit } from "./errors.ts";
import type { FoldKey } from "./job.ts";

/** V8's limit on the size of a Map. */
const MAX_KEYS = 2 ** 24;
/** Shorter strings are never slices. */
const SHORTEST_SLICE = 13;
const CHECK_EVERY = 2 ** 14;
/** What a Map takes for each entry while it doubles. */
const GROWTH_BYTES = 56;
const KEY_TYPES = ["string", "number", "bigint", "boolean"];

/**
 * Copies a string. Values are slices of a chunk of the file, and each keeps its whole chunk in
 * memory, so detach the few that you keep from a large input.
 */
export function detach(text: string): string {
  // Joining and slicing makes V8 flatten into a new string, which is all that the result holds.
  return text.length < SHORTEST_SLICE ? text : ` ${text}`.slice(1);
}

/** The folded value of each key, in the order in which keys first came. */
export class Fold {
  /** A box lets one lookup both read and write. */
  readonly #boxes = new Map<FoldKey, { value: unknown }>();
  #isSealed = false;
  readonly add: (key: FoldKey, value: unknown) => void;

  constructor(reduce: (a: unknown, b: unknown) => unknown) {
    const boxes = this.#boxes;
    this.add = (key, given) => {
      if (given === undefined)
        throw new OptionError("With reduce(), emit(key, value) needs a value, and this one is undefined");
      const value = typeof given === "string" ? detach(given) : given;
      const box = boxes.get(key);
      if (box === undefined) return this.#insert(key, value);
      const folded = reduce(box.value, value);
      if (folded === undefined)
        throw new OptionError("reduce() returned nothing. It must return the folded value");
      box.value = folded;
    };
  }

  /** Keys and values in turn, which crosses threads faster than pairs. */
  toFlat(): unknown[] {
    const flat: unknown[] = [];
    for (const [key, { value }] of this.#boxes) flat.push(key, value);
    return flat;
  }

  addFlat(flat: unknown[]): void {
    for (let at = 0; at < flat.length; at += 2) this.add(flat[at] as FoldKey, flat[at + 1]);
  }

  /** Makes any later `add` an error, since its value would be lost. */
  seal(): void {
    this.#boxes.clear();
    this.#isSealed = true;
  }

  /** Ends the fold. Its own Map is reused, as a large one has no room for a copy. */
  takeResults(): Map<FoldKey, unknown> {
    const results: Map<FoldKey, unknown> = this.#boxes;
    for (const [key, { value }] of this.#boxes) results.set(key, value);
    return results;
  }

  #insert(key: FoldKey, value: unknown): void {
    if (this.#isSealed) throw lateEmit();
    if (!KEY_TYPES.includes(typeof key)) {
      const found = inspect(key, { depth: 0, breakLength: Infinity });
      const remedy = key === undefined ? "Check the name of the field" : "Join its parts into a string";
      throw new OptionError(`A key must be a string, number, BigInt or boolean, not ${found}. ${remedy}`);
    }
    const { size } = this.#boxes;
    if (size % CHECK_EVERY === CHECK_EVERY - 1 && (size >= MAX_KEYS - 1 || isHeapNearlyFull(size))) {
      const remedy = "Use fewer, or leave out reduce() and group the output elsewhere";
      throw new OptionError(`The fold has too many keys to fit in memory, with ${size} so far. ${remedy}`);
    }
    this.#boxes.set(typeof key === "string" ? detach(key) : key, { value });
  }
}

/** A full heap would abort the process, with no message that helps. */
function isHeapNearlyFull(keys: number): boolean {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  // The limit counts the young generation, and a heap full of something else is not the fold's doing.
  return used + keys * GROWTH_BYTES > 0.9 * (limit - youngGeneration()) && keys * 1000 > used / 2;
}

/** The most that V8 sets aside for new objects. It does not report this, but sizes it by the machine's memory. */
function youngGeneration(): number {
  const largest = (Number.parseInt(process.versions.v8, 10) >= 13 ? 192 : 48) * 2 ** 20;
  return Math.min(largest, (process.constrainedMemory() || totalmem()) / 20);
}
