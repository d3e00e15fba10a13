import { resolve, sep } from "node:path";
import {
  CombineFileInputFormat,
  type CombineFileSplit,
  type CombineOptions,
  choosesSizes,
  type FileInputFormat,
  type FileSplit,
  type Input,
  type InputFormat,
  type InputSplit,
  type PlanOptions,
  planOf,
  plansByFile,
  totalLength,
} from "@inputformat/core";

/** Opening a file costs about as much as reading this many bytes. */
const OPEN_COST = 2 ** 12;
const SMALLEST = 2 ** 18;
const LARGEST = 2 ** 25;
/** Output waits in memory for its turn, so the splits of a job that streams it are smaller. */
const LARGEST_WHEN_STREAMING = 2 ** 21;

export interface JobPlan {
  /** The sum of the splits' lengths. */
  length: number;
  /** Whether it reads a pipe, which only the calling thread can wait on and still be cancelled. */
  hasStream?: boolean;
  splits: Iterable<InputSplit> | AsyncIterable<InputSplit>;
}

/**
 * The splits of a job. Without size options, a job over files cuts large ones and joins small
 * neighbours. The sizes depend on the input alone, never on the number of workers, so that a fold
 * of floating-point numbers gives the same bits on any machine.
 */
export async function planJob(
  format: InputFormat,
  input: Input | readonly InputSplit[],
  options: PlanOptions & { combine?: boolean | CombineOptions; out?: string },
  isStreaming: boolean,
): Promise<JobPlan> {
  if (isSplits(input)) return { length: totalLength(input), splits: input };
  if (options.combine && !(format instanceof CombineFileInputFormat)) {
    const combined = new CombineFileInputFormat(
      format as FileInputFormat,
      options.combine === true ? {} : options.combine,
    );
    return planJob(combined, input, options, isStreaming);
  }
  if (!plansByFile(format)) {
    const splits = await planOf(format, input, options);
    return { length: totalLength(splits), splits };
  }
  // A job that is resumed inside its input folder must not read its own parts.
  const own = options.out === undefined ? "\0" : resolve(options.out) + sep;
  const files = (await format.listFiles(input, options)).filter(({ path }) => !path.startsWith(own));
  const listed = {
    length: totalLength(files),
    hasStream: files.some(({ type, path }) => type === "stream" && !path.includes("://")),
  };
  if ((options.minSize ?? options.maxSize ?? options.numSplits) !== undefined || choosesSizes(format))
    return { ...listed, splits: format.splitFiles(files, options) };

  // From 32 splits of 8 MiB on, both their number and their size grow with the input.
  const cost = listed.length + files.length * OPEN_COST;
  const balanced = Math.ceil(Math.min(cost / 32, 512 * Math.sqrt(cost)));
  const maxSize = Math.min(Math.max(balanced, SMALLEST), isStreaming ? LARGEST_WHEN_STREAMING : LARGEST);
  return { ...listed, splits: joinNeighbours(format.splitFiles(files, { ...options, maxSize }), maxSize) };
}

function isSplits(input: Input | readonly InputSplit[]): input is readonly InputSplit[] {
  return Array.isArray(input) && typeof input[0] === "object" && !(input[0] instanceof URL);
}

async function* joinNeighbours(
  splits: AsyncIterable<FileSplit>,
  size: number,
): AsyncGenerator<FileSplit | CombineFileSplit> {
  let parts: FileSplit[] = [];
  let cost = 0;
  const take = (): FileSplit | CombineFileSplit => {
    const joined = parts.length === 1 ? parts[0] : { length: totalLength(parts), hosts: [], parts };
    parts = [];
    cost = 0;
    return joined;
  };
  for await (const split of splits) {
    if (parts.length > 0 && (split.start > 0 || cost + split.length > size)) yield take();
    parts.push(split);
    cost += split.length + OPEN_COST;
    if (cost >= size) yield take();
  }
  if (parts.length > 0) yield take();
}
