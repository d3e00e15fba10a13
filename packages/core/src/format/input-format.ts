/** `InputFormat`, and the calls into one, which check what a user's own format gives back. */
import { InputError } from "../base/errors.ts";
import type { Input, PlanOptions } from "../plan/options.ts";
import type { ReadOptions } from "../read/options.ts";
import type { RecordReader } from "../read/record-reader.ts";
import type { InputSplit } from "../read/split.ts";

/** Plans splits, and reads the records of any one of them without talking to the others. */
export interface InputFormat<K = unknown, V = unknown, S extends InputSplit = InputSplit> {
  getSplits(input: Input, options?: PlanOptions): Promise<S[]>;
  createRecordReader(split: S, options?: ReadOptions): RecordReader<K, V>;
}

export async function planOf<S extends InputSplit>(
  format: InputFormat<unknown, unknown, S>,
  input: Input,
  options?: PlanOptions,
): Promise<S[]> {
  const splits = await format.getSplits(input, options);
  if (!Array.isArray(splits) || !splits.every((split) => split?.length >= 0)) {
    throw new InputError(
      "BAD_SPLIT",
      "The format's getSplits() must give a list of splits, each with a length and hosts.",
    );
  }
  try {
    JSON.stringify(splits[0]);
  } catch (cause) {
    throw new InputError(
      "BAD_SPLIT",
      `A split does not survive JSON (${(cause as Error).message}). Make it of plain data.`,
      { cause },
    );
  }
  return splits;
}

export function readerOf<K, V, S extends InputSplit>(
  format: InputFormat<K, V, S>,
  split: S,
  options?: ReadOptions,
): RecordReader<K, V> {
  const reader = format.createRecordReader(split, options);
  if (typeof reader?.batches === "function") return reader;
  throw new InputError(
    "CUSTOM_FORMAT",
    "The format's createRecordReader() must give a reader at once. Make one with RecordReader.from(iterable).",
  );
}
