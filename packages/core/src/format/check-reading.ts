/** Checks the arguments of `createRecordReader`. */
import { InputError } from "../base/errors.ts";
import { checkInteger, checkNames, INPUT_OPTIONS } from "../base/options.ts";
import type { ReadOptions } from "../read/options.ts";
import { checkPosition, indexOfPosition } from "../read/position.ts";
import type { FileSplit } from "../read/split.ts";

const checked = new WeakSet<ReadOptions>();

export function checkReading(split: FileSplit, options: ReadOptions): void {
  checkSplit(split);
  // The readers of many small files share one object of options.
  if (!checked.has(options)) checkNames(options, INPUT_OPTIONS, true);
  checked.add(options);
  checkInteger("chunkSize", options.chunkSize, 1);
  if (options.from === undefined) return;
  checkPosition(options.from);
  indexOfPosition([split], options.from);
}

export function checkSplit(split: FileSplit): void {
  const isCount = (value: number): boolean => value >= 0 && Math.floor(value) === value;
  const { path, start, length } = split ?? {};
  if (typeof path === "string" && isCount(start) && isCount(length)) return;
  const reason = "A file split needs a path, and a start and a length in whole bytes.";
  throw new InputError("BAD_SPLIT", `${reason} Take splits from a plan of this format.`);
}
