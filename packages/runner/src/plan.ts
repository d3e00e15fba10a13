/** Plans the splits of a job. */

import { statSync } from "node:fs";
import { resolve } from "node:path";
import {
  type AnyIterable,
  abilitiesOf,
  CombineFileInputFormat,
  FileInputFormat,
  type FileSplit,
  type FileStatus,
  followLinks,
  hasOwnPlan,
  type Input,
  type InputSplit,
  isCompressed,
  isOneSplit,
  isSlowToDecode,
  isSplitList,
  isUrl,
  joinNeighbours,
  OPEN_COST,
  OptionError,
  PLAN_OPTIONS,
  type PlanHints,
  type PlanOptions,
  partsOf,
  planOf,
  type ReaderConfig,
  totalLength,
  withHints,
} from "@inputformat/core";
import type { Executor } from "./execute/executor.ts";
import { walkersOn } from "./execute/walks.ts";
import type { Job } from "./job/define.ts";
import type { LoadedJob } from "./job/load.ts";
import type { JobInput, JobOptions, RunOptions } from "./options.ts";
import type { OutputSink } from "./sink/sink.ts";

const SPLIT_MEMBERS = ["path", "start", "length", "hosts", "version", "checkpoint", "isStream", "partitions"];
const SMALLEST = 2 ** 18;
/** A job with `concurrency` spends its time waiting, so even a small input is worth sharing. */
const SMALLEST_WHEN_WAITING = 2 ** 14;
const LARGEST = 2 ** 25;
/** Output waits in memory for its turn, so the splits of a job that streams it are smaller. */
const LARGEST_WHEN_STREAMING = 2 ** 21;
const DEFAULT_PIECE_SIZE = 2 ** 21;

export interface JobPlan {
  /** The sum of the splits' lengths, as far as their files have been listed. */
  length: number;
  /** Whether it reads a pipe, or any other stream that is not a URL's. */
  hasStreams: boolean;
  /** The files of a split that only the calling thread can read, if it has any. */
  borrowedBy(split: InputSplit): string[] | undefined;
  /** Whether the job's own format has made the plan in this run. */
  isOwn: boolean;
  /** For a file that the plan leaves whole and that is to be mapped in pieces, how to read it. */
  piecesOf(split: InputSplit): ReaderConfig<unknown, unknown> | undefined;
  pieceSize: number;
  /** The paths of the files that it reads. */
  paths(): string[];
  splits: AnyIterable<InputSplit>;
}

/**
 * The splits of a job. Without size options, a job over files cuts large ones and joins small
 * neighbours. The sizes depend on the input alone, never on the number of workers, so that a fold
 * of floating-point numbers gives the same bits on any machine.
 */
export async function planJob(
  { format: given, steps }: LoadedJob,
  input: Input | readonly InputSplit[],
  jobOptions: RunOptions,
  sink: OutputSink,
  executor: Executor | undefined,
): Promise<JobPlan> {
  const { combine, out, lentPath, mapsNothing } = jobOptions;
  const isStreaming = !steps.reduce && !sink.hasParts;
  const smallest = (steps.concurrency ?? 1) > 1 ? SMALLEST_WHEN_WAITING : SMALLEST;
  // What a bad file has given can be dropped only with whole splits.
  const keepsFilesApart = sink.dropsBadFiles && jobOptions.onBadFile !== undefined;
  const pieceSize = pieceSizeOf(steps, jobOptions);
  function borrowedBy(split: InputSplit): string[] | undefined {
    const paths =
      lentPath === undefined
        ? partsOf(split)
            .filter(isLocalStream)
            .map(({ path }) => path)
        : [lentPath];
    return paths.length > 0 ? paths : undefined;
  }
  if (isSplitList(input))
    return { ...planOfSplits(input), isOwn: false, piecesOf: () => undefined, pieceSize, borrowedBy };
  const format =
    combine && !(given instanceof CombineFileInputFormat)
      ? new CombineFileInputFormat(given as FileInputFormat, combine === true ? {} : combine)
      : given;
  /** The size of the splits. It stays unset if the format or the options choose the sizes. */
  let chosenSize: number | undefined;
  /** The cost of the runs of files before the one that is being planned. */
  let earlierCost = 0;
  const options = withHints(planOptionsOf(jobOptions), {
    ...listingHintsOf(jobOptions),
    walkersFor: walkersOn(executor, given, jobOptions),
    splitSize(files) {
      const share = balancedSize(earlierCost + costOf(files), smallest, isStreaming);
      // A split of very many files would hold their statuses for so long that they outlived V8's young generation.
      const size = earlierCost > 0 ? Math.min(share, Math.max(costOf(files), SMALLEST)) : share;
      if (format instanceof FileInputFormat && format.computeSplitSize(size, 1, size) === size)
        chosenSize = size;
      return size;
    },
  });
  const readingOf = (path: string): ReaderConfig<unknown, unknown> | undefined => {
    // Handing out pieces costs more than counting their records, so a count gains only where the threads share the decoding.
    const wantsPieces = pieceSize > 0 && (!mapsNothing || isSlowToDecode(path));
    const abilities =
      wantsPieces && format instanceof FileInputFormat ? abilitiesOf(format, path) : undefined;
    return abilities?.readsPieces ? abilities.reading : undefined;
  };
  const piecesOf = (split: InputSplit): ReaderConfig<unknown, unknown> | undefined => {
    const { path, start, length, version, isStream } = split as FileSplit;
    if (chosenSize === undefined || start !== 0 || !(isStream || length === version?.size)) return undefined;
    return isStream || isCompressed(path) || !isOneSplit(length, chosenSize) ? readingOf(path) : undefined;
  };
  const joinedSize = (): number | undefined => (keepsFilesApart ? undefined : chosenSize);
  const own = { isOwn: true, piecesOf, pieceSize, borrowedBy };
  if (!(format instanceof FileInputFormat) || hasOwnPlan(format)) {
    const splits = await selected(
      await planOf(format, input, options),
      sink,
      keepsFilesApart,
      jobOptions.signal,
    );
    // A job may count on the members that an override has added, which a joined split would hide.
    const areUsual = splits.every((split) =>
      Object.keys(split).every((name) => SPLIT_MEMBERS.includes(name)),
    );
    return {
      ...planOfSplits(splits),
      ...own,
      splits: areUsual ? joinNeighbours([splits as FileSplit[]], joinedSize) : splits,
    };
  }
  // The parts of a folder are numbered beforehand, so nothing is gained there by planning run by run.
  const listing = out === undefined ? FileInputFormat.runsOf(format, input, options) : undefined;
  const first: FileStatus[] = listing ? (await listing.next()).value : await format.listFiles(input, options);
  const runs = [(await sink.select?.(first, jobOptions.signal)) ?? first];
  if (listing && needsAllFiles(jobOptions)) for await (const files of listing) runs.push(files);
  const plan: JobPlan = {
    ...own,
    length: runs.reduce((sum, files) => sum + totalLength(files), 0),
    paths: () => runs.flat().map(({ path }) => path),
    hasStreams: runs.flat().some(({ type, path }) => isLocalStream({ path, isStream: type === "stream" })),
    splits: joinNeighbours(splitsOfRuns(format), joinedSize),
  };
  async function* splitsOfRuns(planner: FileInputFormat): AsyncGenerator<FileSplit[]> {
    for (let files = runs[0], next = 1; files; ) {
      yield* FileInputFormat.batchesOf(planner, files, options);
      earlierCost += costOf(files);
      files = runs[next++] ?? (await listing?.next())?.value;
      if (files && next > runs.length) plan.length += totalLength(files);
    }
  }
  return plan;
}

/** A job whose output is inside its input folder must not read its own parts, and a job that appends may find no files. */
export function listingHintsOf({ out, append }: Pick<JobOptions, "out" | "append">): PlanHints {
  const outputFolder = out && (isUrl(out) ? out.replace(/\/+$/, "") : followLinks(resolve(out)));
  return { outputFolder, mayBeEmpty: append };
}

/** What the sink wants of the splits that a format has planned by itself. */
async function selected(
  splits: InputSplit[],
  sink: OutputSink,
  keepsFilesApart: boolean,
  signal: AbortSignal,
): Promise<InputSplit[]> {
  if (!sink.select) return splits;
  if (splits.some((split) => partsOf(split).length === 0))
    throw new OptionError("`append` knows what is new by the files, and this format's splits name none.");
  const wanted = new Set(await sink.select(splits.flatMap(partsOf), signal));
  return splits.flatMap((split): InputSplit[] => {
    const parts = partsOf(split).filter((part) => wanted.has(part));
    if (!("parts" in split)) return parts;
    const groups = keepsFilesApart ? parts.map((part) => [part]) : [parts];
    return groups
      .filter(({ length }) => length > 0)
      .map((some) => ({ ...split, parts: some, length: totalLength(some) }));
  });
}

/** Whether the listing must end before the first task: for the total of the progress, to spare the input, or to refuse its streams. */
function needsAllFiles({ onProgress, outFile, redis }: RunOptions): boolean {
  return (onProgress ?? outFile ?? redis) !== undefined;
}

/** Whether an input is surely too small to be cut, as far as a look at its size can tell. */
export function looksSmall(input: JobInput): boolean {
  const sizeOf = (one: unknown): number => {
    if (typeof one !== "string") return Object(one).byteLength ?? Object(one).size ?? Infinity;
    try {
      const stats = statSync(one);
      return stats.isFile() && !isCompressed(one) ? stats.size : Infinity;
    } catch {
      return Infinity;
    }
  };
  const all = [input].flat();
  return (
    all.length * OPEN_COST < SMALLEST && all.reduce((sum: number, one) => sum + sizeOf(one), 0) <= SMALLEST
  );
}

function planOfSplits(
  splits: readonly InputSplit[],
): Pick<JobPlan, "length" | "hasStreams" | "splits" | "paths"> {
  const hasStreams = splits.some((split) => partsOf(split).some(isLocalStream));
  const paths = (): string[] => splits.flatMap(partsOf).map(({ path }) => path);
  return { length: totalLength(splits), hasStreams, splits, paths };
}

/** Gives 0 for a job that gets no pieces. */
function pieceSizeOf({ pieces, setup, cleanup }: Job, { limit }: RunOptions): number {
  if (limit !== undefined) return 0;
  if (typeof pieces === "number") return pieces;
  // A job with a state for each split may count on seeing a whole file.
  return (pieces ?? !(setup ?? cleanup)) ? DEFAULT_PIECE_SIZE : 0;
}

function isLocalStream({ path, isStream }: { path: string; isStream?: boolean }): boolean {
  return isStream === true && !path.includes("://");
}

/** Leaves out the options that are the job's own, and keeps any hints. */
function planOptionsOf(options: JobOptions): PlanOptions {
  const kept: Record<string, unknown> = { ...options };
  for (const name of Object.keys(kept))
    if (!PLAN_OPTIONS.includes(name) && !(name === "onBadFile" && kept[name])) delete kept[name];
  return kept;
}

function costOf(files: FileStatus[]): number {
  return totalLength(files) + files.length * OPEN_COST;
}

/** Aims for 32 splits. Above 256 MiB, the size grows with the square root of the input. */
function balancedSize(cost: number, smallest: number, isStreaming: boolean): number {
  const balanced = Math.ceil(Math.min(cost / 32, 512 * Math.sqrt(cost)));
  return Math.min(Math.max(balanced, smallest), isStreaming ? LARGEST_WHEN_STREAMING : LARGEST);
}
