/**
 * Walks one stretch of a file, between two cuts, from a place that is known or guessed. Any thread or machine can do that for a
 * planner. `walkers.ts` checks the guesses, so only a walk from a known place has to be right.
 */
import { InputError } from "../base/errors.ts";
import type { Cursor } from "../read/cursor.ts";
import type { ReadOptions } from "../read/options.ts";
import type { Checkpoint, FileSplit } from "../read/split.ts";
import { openStored, type ReaderConfig, SyntaxFile } from "../read/syntax-file.ts";

/** The part of a file that one walk covers. It is plain JSON. */
export interface Stretch {
  /** The cuts at its two ends, and the one after those. */
  cuts: [from: number, to: number, next: number];
  /** The latest place that the planner is sure of. A guess takes its state for the usual one. */
  known: Checkpoint;
  /** Whether to start at a guess, and not at `known`. */
  isGuessed: boolean;
}

export interface Walked {
  start: Checkpoint;
  /** The first place from the cut `to` on. It is left out if the walk failed. */
  end?: Checkpoint;
  /** Where the walk came to when it went on as far as the next stretch's guess. */
  landing?: Checkpoint;
}

/** A guess is tried over a sixteenth of its stretch, up to this many bytes. */
const LONGEST_TRIAL = 2 ** 17;
const MAX_TRIES = 64;

/** Gives `undefined` if there was no guess. It never fails, since the planner can meet a fault itself. */
export async function walkStretch<K, V>(
  reading: ReaderConfig<K, V>,
  split: Pick<FileSplit, "path" | "version">,
  { cuts: [from, to, next], known, isGuessed }: Stretch,
  options: ReadOptions,
): Promise<Walked | undefined> {
  let walked: Walked | undefined;
  const stored = await openStored(split, options).catch(() => undefined);
  if (!stored) return undefined;
  try {
    const file = await SyntaxFile.open(reading, stored, { ...options, onNotice() {} }, true);
    const start = isGuessed ? await guessIn(file, from, to, known.state) : known;
    if (!start) return undefined;
    walked = { start };
    const cursor = file.cursor(start, to, undefined, isGuessed ? longestIn(from, to) : undefined);
    await cursor.walk(to);
    if (cursor.unfinished) return walked;
    walked.end = checkpointOf(cursor);
    const guess = await guessIn(file, to, next, known.state);
    if (guess) await cursor.walk(guess.offset);
    walked.landing = checkpointOf(cursor);
  } catch {
    // What has been found so far stands.
  } finally {
    await stored.close();
  }
  return walked;
}

/** A wrong guess may take the rest of the file for one record, so a walk from a guess gives up at a long one. */
function longestIn(from: number, to: number): number {
  return Math.floor((to - from) / 4);
}

/**
 * Tries each of the syntax's guesses with a short walk. Most wrong ones fail in that, and the others tend to fall into step
 * with the true records. So the better guess is where the trial ends.
 */
async function guessIn<K, V>(
  file: SyntaxFile<K, V>,
  cut: number,
  end: number,
  usual: unknown,
): Promise<Checkpoint | undefined> {
  const trial = Math.min(Math.floor((end - cut) / 16), LONGEST_TRIAL);
  for (let from = cut, tries = 0; tries < MAX_TRIES && from < cut + longestIn(cut, end); tries++) {
    const guess = file.syntax.guess?.(await file.read(from, trial), from, file.head.header, usual);
    if (!guess || !(guess.offset >= from && guess.offset <= from + trial)) {
      from += trial;
      continue;
    }
    const cursor = file.cursor(guess, guess.offset + trial, undefined, longestIn(cut, end));
    try {
      await cursor.walk(guess.offset + trial);
      return cursor.position < end ? checkpointOf(cursor) : undefined;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      from = Math.max(guess.offset + 1, error.offset ?? 0);
    }
  }
  return undefined;
}

export function checkpointOf({ position, scanner }: Cursor<unknown, unknown, unknown>): Checkpoint {
  return { offset: position, state: scanner.state() };
}
