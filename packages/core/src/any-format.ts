/** Calls into a format that may be a user's own, and says what is wrong with what comes back. */
import { InputError } from "./errors.ts";
import type { Input, InputFormat, InputSplit, PlanOptions, ReadOptions } from "./interfaces.ts";
import type { RecordReader } from "./read/record-reader.ts";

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
