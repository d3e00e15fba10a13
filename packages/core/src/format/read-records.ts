/** Reads a whole input in order, without a plan. */
import { warnOnce } from "../base/notices.ts";
import { checkFormatOption, checkNames, checkSpelling, INPUT_OPTIONS } from "../base/options.ts";
import { isStream, STREAM_PATH, withStream } from "../fs/registry.ts";
import type { Input, ListOptions } from "../plan/options.ts";
import { splitOf } from "../plan/sizes.ts";
import type { ReadOptions } from "../read/options.ts";
import type { RecordReader } from "../read/record-reader.ts";
import type { InputSplit } from "../read/split.ts";
import { readInTurn } from "./chain-feed.ts";
import { FileInputFormat, hasOwnPlan } from "./file-input-format.ts";
import { type InputFormat, planOf } from "./input-format.ts";

/** Reads files, folders, globs or a stream of bytes in one pass, in order, on this thread. */
export function readRecords<K, V, S extends InputSplit>(
  format: InputFormat<K, V, S>,
  input: Input | AsyncIterable<Uint8Array>,
  given: ListOptions & ReadOptions = {},
): RecordReader<K, V> {
  checkFormatOption(format);
  // A format with a plan of its own may take options of its own.
  (hasOwnPlan(format) ? checkSpelling : checkNames)(given, INPUT_OPTIONS);
  const options = { ...given, onNotice: given.onNotice ?? warnOnce() };
  if (isStream(input)) {
    return readRecords(format, STREAM_PATH, { ...options, fs: withStream(input) });
  }
  const plan = async (): Promise<InputSplit[]> => {
    if (!(format instanceof FileInputFormat) || hasOwnPlan(format)) return planOf(format, input, options);
    const files = await format.listFiles(input, options);
    return files.map((file) => splitOf(file, 0, file.length, []));
  };
  return readInTurn(format, plan as () => Promise<S[]>, options);
}
