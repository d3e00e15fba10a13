/** Hadoop's arithmetic for cutting a file by size. */
import { InputError } from "../base/errors.ts";
import { checkInteger } from "../base/options.ts";
import type { FileStatus } from "../fs/file-system.ts";
import type { FileSplit } from "../read/split.ts";
import type { PlanOptions } from "./options.ts";

/** The last split of a file may be this many times the split size, which spares it a sliver. */
const SLOP = 1.1;
const MAX_SPLITS = 10_000_000;

/** A byte range of a file. */
export interface Range {
  start: number;
  length: number;
}

export function isOneSplit(length: number, size: number): boolean {
  return length / size <= SLOP;
}

/** Cuts `length` bytes into ranges of `size`, by Hadoop's rule. No bytes give one empty range. */
export function* cutBySize(length: number, size: number): Generator<Range> {
  let start = 0;
  for (; !isOneSplit(length - start, size); start += size) yield { start, length: size };
  yield { start, length: length - start };
}

/** Refuses a plan that would not fit in memory, before any of it is made. */
export function checkSplitCount(count: number, toRaise = "`maxSize` or `minSize`"): void {
  if (count <= MAX_SPLITS) return;
  const [found, limit] = [count, MAX_SPLITS].map((value) => value.toLocaleString("en-US"));
  const reason = `This plan would have about ${found} splits, and the limit is ${limit}.`;
  throw new InputError("TOO_MANY_SPLITS", `${reason} Raise ${toRaise}.`);
}

export function splitOf(file: FileStatus, start: number, length: number, hosts: string[]): FileSplit {
  const { path, version, partitions } = file;
  if (partitions) return { ...splitOf({ ...file, partitions: undefined }, start, length, hosts), partitions };
  if (file.type === "stream") return { path, start, length, hosts, isStream: true };
  return version ? { path, start, length, hosts, version } : { path, start, length, hosts };
}

export function checkSizes({ minSize, maxSize, numSplits }: PlanOptions): void {
  checkInteger("minSize", minSize, 0);
  checkInteger("maxSize", maxSize, 1);
  checkInteger("numSplits", numSplits, 0);
}
