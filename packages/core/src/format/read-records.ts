/** Reads a whole input in order, without a plan. */
import { warnOnce } from "../base/notices.ts";
import { checkFormatOption, checkNames, INPUT_OPTIONS } from "../base/options.ts";
import { asFile, type ByteInput } from "../fs/given.ts";
import type { Input, ListOptions } from "../plan/options.ts";
import { splitOf } from "../plan/sizes.ts";
import { Census } from "../read/census.ts";
import { withContext } from "../read/context.ts";
import type { ReadOptions } from "../read/options.ts";
import type { RecordReader } from "../read/record-reader.ts";
import { type InputSplit, isSplitList } from "../read/split.ts";
import { unmistakable } from "./bad-files.ts";
import { readInTurn } from "./chain-feed.ts";
import { FileInputFormat, hasOwnPlan } from "./file-input-format.ts";
import { type InputFormat, planOf } from "./input-format.ts";

/** The options of `readRecords`. */
export interface ReadRecordsOptions extends ListOptions, ReadOptions {
  /** For a stream, bytes or one file, what stands in for a file's name. It is the records' `path`, and its extension counts. */
  name?: string;
}

/** Reads files, folders, globs, splits, bytes or a stream of them in one pass, in order, on this thread. */
export function readRecords<K, V, S extends InputSplit>(
  format: InputFormat<K, V, S>,
  input: Input | ByteInput | readonly NoInfer<S>[],
  readOptions: ReadRecordsOptions = {},
): RecordReader<K, V> {
  checkFormatOption(format);
  checkNames(readOptions, [...INPUT_OPTIONS, "name"], hasOwnPlan(format));
  const { name, ...given } = readOptions;
  const file = asFile(input, name, given.fs);
  // A read that goes on from a position does not see the records before that.
  const census = given.from ? undefined : new Census();
  const options = {
    ...given,
    onNotice: given.onNotice ?? warnOnce(),
    ...(given.onBadFile && {
      onBadRecord: unmistakable(given.onBadRecord),
      onBadFile: unmistakable(given.onBadFile),
    }),
    ...(file ? { fs: file.fs } : name && { name }),
  };
  withContext(options, { census });
  const plan = async (): Promise<readonly InputSplit[]> => {
    if (isSplitList(input)) return input;
    const paths = file?.path ?? (input as Input);
    if (!(format instanceof FileInputFormat) || hasOwnPlan(format)) return planOf(format, paths, options);
    return (await format.listFiles(paths, options)).map((file) => splitOf(file, 0, file.length, []));
  };
  const onEnd = (): unknown => {
    const notice = census?.notice();
    return notice && options.onNotice(notice);
  };
  return readInTurn(format, plan as () => Promise<S[]>, options, onEnd);
}
