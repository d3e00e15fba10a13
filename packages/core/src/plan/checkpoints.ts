/** Finds the checkpoints that the splits of a file need. */
import { mapAhead } from "../base/ahead.ts";
import { InputError } from "../base/errors.ts";
import { Pacer } from "../base/pacer.ts";
import type { FileStatus } from "../fs/file-system.ts";
import { concurrencyOf } from "../fs/registry.ts";
import type { Checkpoint, PlannedCheckpoint } from "../read/split.ts";
import type { Source } from "../read/syntax.ts";
import { openStored, type ReaderConfig, SyntaxFile } from "../read/syntax-file.ts";
import { hintsOf, type PlanOptions } from "./options.ts";
import type { Range } from "./sizes.ts";
import { checkpointOf } from "./stretches.ts";
import { GuessChain, SHORTEST_STRETCH } from "./walkers.ts";

/** The planner always tries a proof over this many bytes, however small the splits are. */
export const SHORT_PROOF: number = 2 ** 15;

/** A proof may look a little past its cut. */
const PAST_CUT = 2 ** 10;
/** The planner walks this far itself before the workers guess, to learn the usual state for them. */
const SAMPLE = 2 ** 12;
/** Only this many files are planned at a time, since each has several requests of its own under way. */
const FILES_AHEAD = 8;

export interface PlannedRange extends Range {
  checkpoint?: PlannedCheckpoint;
}

/**
 * Makes each range of a file cheap to start. A range whose reader can prove its own first record
 * is left as it is; any other gets a checkpoint from a walk, which passes over no byte twice.
 *
 * Damage makes the rest of the file one range, whose reader then reports it in its turn.
 */
export async function* withCheckpoints<K, V>(
  reading: ReaderConfig<K, V>,
  status: FileStatus,
  given: Iterable<Range>,
  options: PlanOptions,
): AsyncGenerator<PlannedRange> {
  const { fs, signal, checkpoints = true } = options;
  const walkers = reading.syntax.guess && hintsOf(options).walkersFor?.(status, reading);
  const ranges = walkers ? [...given] : given;
  const stored = await openStored(status, { fs, signal });
  const { framing, alignsAnywhere } = reading.syntax;
  const pacer = new Pacer();
  let pending: PlannedRange | undefined;
  try {
    // The reader of the first split gives the notices about the head.
    const file = await SyntaxFile.open(reading, stored, { fs, signal, onNotice() {} }, false);
    if (!file.content.isSplittable) return yield { start: 0, length: status.length };
    let known: Checkpoint = file.head.first;
    let splitSize = 0;
    let index = -1;
    const cuts = Array.isArray(ranges) && ranges.map(({ start }) => file.cutAt(start));
    const chain = walkers && cuts && new GuessChain(walkers, [...cuts, status.length]);
    /** Gives `undefined` at the unfinished last record of a growing file. */
    const walkHere = async (cut: number): Promise<Checkpoint | undefined> => {
      const cursor = file.cursor(known, cut);
      await cursor.walk(cut);
      return cursor.unfinished ? undefined : checkpointOf(cursor);
    };
    const walkTo = async (cut: number): Promise<Checkpoint | undefined> => {
      if (!chain || splitSize < SHORTEST_STRETCH || known.offset >= cut) return walkHere(cut);
      if (known.offset === file.head.first.offset)
        known = (await walkHere(Math.min(known.offset + SAMPLE, cut))) ?? known;
      // A walk that has failed elsewhere is made again here, to tell damage from any other fault.
      return (await chain.walkTo(index, known)) ?? walkHere(cut);
    };
    const count = checkpoints && !alignsAnywhere && reading.syntax.align ? concurrencyOf(status.path, fs) : 1;
    const withRead = async (range: Range): Promise<[Range, Source["read"]?]> =>
      count > 1 && range.start > 0
        ? [range, await fetchAround(file, status, range, { fs, signal })]
        : [range];
    for await (const [range, read] of mapAhead(ranges, count, withRead)) {
      splitSize ||= range.length;
      index++;
      signal?.throwIfAborted();
      if (pacer.isDue()) await pacer.pause();
      const cut = file.cutAt(range.start);
      const end = file.cutAt(range.start + range.length);
      let checkpoint: PlannedCheckpoint | undefined;
      if (checkpoints && !alignsAnywhere) {
        const aligned = await file.align(cut, end, SHORT_PROOF, read);
        const isLongProofCheap = aligned === "farther" && splitSize >= reading.maxRecordBytes;
        if (typeof aligned === "object") {
          if (aligned.offset < end) known = aligned;
        } else if (!isLongProofCheap) {
          const walked = await walkTo(cut);
          // The split that holds an unfinished last record takes the rest, and reports it.
          if (!walked) return yield restFrom(pending, status);
          known = walked;
          file.learn(known.offset);
          checkpoint = { ...known, framing, cut: range.start };
        }
      }
      if (pending) yield pending;
      pending = checkpoint ? { ...range, checkpoint } : range;
    }
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    pending = restFrom(pending, status);
  } finally {
    await stored.close();
  }
  if (pending) yield pending;
}

/** Fetches what a short proof reads, on a connection of its own, and gives the way to read the file with that. */
async function fetchAround<K, V>(
  file: SyntaxFile<K, V>,
  status: FileStatus,
  { start: cut, length }: Range,
  options: PlanOptions,
): Promise<Source["read"]> {
  // Most proofs need far less than they may have, so small splits do not fetch it all.
  const before = Math.min(Math.ceil(length / 64) + PAST_CUT, SHORT_PROOF);
  const start = Math.max(cut - before, 0);
  const window = await openStored(status, options);
  try {
    await window.load(start, cut + PAST_CUT - start);
    const near = Buffer.from(window.view(start, Infinity));
    return async (offset, length) =>
      offset >= start && Math.min(offset + length, status.length) <= start + near.length
        ? near.subarray(offset - start, offset - start + length)
        : file.read(offset, length);
  } finally {
    await window.close();
  }
}

/**
 * Yields the plan of each file. On a remote file system the next few have been started, which takes
 * their first requests.
 */
export function planAhead<S>(
  files: FileStatus[],
  { fs }: PlanOptions,
  plan: (file: FileStatus, index: number) => AsyncGenerator<S>,
): AsyncGenerator<AsyncGenerator<S>> {
  const count = files.length > 0 ? Math.min(concurrencyOf(files[0].path, fs), FILES_AHEAD) : 1;
  async function start([index, file]: [number, FileStatus]): Promise<AsyncGenerator<S>> {
    const splits = plan(file, index);
    const first = await splits.next();
    async function* all(): AsyncGenerator<S | undefined> {
      try {
        yield;
        if (!first.done) yield first.value;
        yield* splits;
      } finally {
        await splits.return(undefined);
      }
    }
    // Only a generator that has started runs its `finally`.
    const started = all();
    await started.next();
    return started as AsyncGenerator<S>;
  }
  return mapAhead(files.entries(), count, start, (splits) => splits.return(undefined));
}

function restFrom(range: PlannedRange | undefined, { length }: FileStatus): PlannedRange {
  const start = range?.start ?? 0;
  return { ...range, start, length: length - start };
}
