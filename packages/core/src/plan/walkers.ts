/**
 * Has other threads walk a file's stretches all at once, each from a guess, and follows the chain from the top. A stretch
 * counts only if the walk before it has landed on its guess, in the same state. So a wrong guess costs time, and never a record.
 */
import { isDeepStrictEqual } from "node:util";
import type { Checkpoint } from "../read/split.ts";
import type { Stretch, Walked } from "./stretches.ts";

/** The workers that can walk one file for a planner. */
export interface Walkers {
  /** How many stretches are worth having under way. */
  readonly count: number;
  /** Runs `walkStretch` on a worker. */
  walk(stretch: Stretch): Promise<Walked | undefined>;
}

/** A shorter stretch takes less time to walk than to hand over. */
export const SHORTEST_STRETCH: number = 2 ** 16;
/** Guessing stops once this many more guesses have been wrong than right. */
const PATIENCE = 3;

export class GuessChain {
  readonly #walkers: Walkers;
  readonly #cuts: number[];
  /** The walks from guesses, by the index of the cut at which each ends. */
  readonly #guessed = new Map<number, Promise<Walked | undefined>>();
  #landing: Checkpoint | undefined;
  #patience = PATIENCE;

  /** `cuts` starts with 0, and ends with the size of the file. */
  constructor(walkers: Walkers, cuts: number[]) {
    this.#walkers = walkers;
    this.#cuts = cuts;
  }

  /** What a walk from `known` to the cut of this index would give, or `undefined` if it would fail. Indexes must rise. */
  async walkTo(index: number, known: Checkpoint): Promise<Checkpoint | undefined> {
    const guessing = this.#guessed.get(index);
    const first = guessing ? undefined : this.#walk(index, known, false);
    for (const earlier of this.#guessed.keys()) if (earlier <= index) this.#guessed.delete(earlier);
    const last = Math.min(index + this.#walkers.count, this.#cuts.length - 2);
    for (let later = index + 1; later <= last && this.#patience > 0; later++)
      if (!this.#guessed.has(later)) this.#guessed.set(later, this.#walk(later, known, true));

    const guessed = await guessing;
    const isRight = guessed?.end !== undefined && isDeepStrictEqual(guessed.start, this.#landing);
    if (guessed) this.#patience += isRight ? 1 : -1;
    const walked = isRight ? guessed : await (first ?? this.#walk(index, known, false));
    this.#landing = walked?.landing;
    return walked?.end;
  }

  #walk(index: number, known: Checkpoint, isGuessed: boolean): Promise<Walked | undefined> {
    const [from, to, next] = this.#cuts.slice(index - 1, index + 2);
    const walking = this.#walkers.walk({ cuts: [from, to, next], known, isGuessed });
    // A guess may never be asked about.
    walking.catch(() => {});
    return walking;
  }
}
