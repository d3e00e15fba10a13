/** The format whose splits each hold a number of lines. */
import {
  checkInteger,
  checkSplitCount,
  FileInputFormat,
  type FileSplit,
  type FileStatus,
  InputError,
  type PlanOptions,
  type Range,
  splitOf,
  type TextFormatOptions,
} from "@inputformat/core";
import { checkEntryOptions, type FormatEntry, TEXT_FLAGS } from "../shared/entry.ts";
import { lineSyntax } from "../text/lines.ts";

/** The options of `NLineInputFormat`. */
export interface NLineOptions extends TextFormatOptions {
  /** Default: 1. */
  linesPerSplit?: number;
}

/** Lines of text, planned by count and not by size. It suits input in which each line is a lot of work. */
export class NLineInputFormat extends FileInputFormat<number, string> {
  readonly #linesPerSplit: number;

  constructor(options: NLineOptions = {}) {
    checkEntryOptions(nlineEntry, options, new.target !== NLineInputFormat);
    const { linesPerSplit = 1 } = options;
    checkInteger("linesPerSplit", linesPerSplit, 1);
    super({ ...options, syntax: { ...lineSyntax(), tooLargeAdvice: undefined } });
    this.#linesPerSplit = linesPerSplit;
  }

  override async *splitFiles(files: FileStatus[], options: PlanOptions = {}): AsyncGenerator<FileSplit> {
    if (options.fs?.hasData === false) return yield* super.splitFiles(files, options);
    let count = 0;
    for (const file of files) {
      const starts =
        file.type === "file" && this.isSplittable(file.path)
          ? await this.#splitStarts(file, count, options)
          : [0];
      count += starts.length;
      if (starts.length === 1) yield splitOf(file, 0, file.length, []);
      else yield* this.splitsAt(file, rangesFrom(starts, file.length), options);
    }
  }

  async #splitStarts(file: FileStatus, earlier: number, { fs, signal }: PlanOptions): Promise<number[]> {
    const starts = [0];
    let lines = 0;
    const count = (offset: number): void => {
      if (lines > 0 && lines % this.#linesPerSplit === 0 && offset < file.length) starts.push(offset);
      lines++;
    };
    const reader = super.createRecordReader(splitOf(file, 0, file.length, []), {
      fs,
      signal,
      onBadRecord: ({ offset = 0 }) => count(offset),
    });
    try {
      for await (const batch of reader.batches()) {
        for (const { key } of batch) count(key);
        checkSplitCount(earlier + starts.length, "`linesPerSplit`");
      }
    } catch (error) {
      // The last split's reader reports this in its turn.
      if (!(error instanceof InputError && error.code === "RECORD_TOO_LARGE")) throw error;
    }
    return starts;
  }
}

function* rangesFrom(starts: number[], end: number): Generator<Range> {
  for (const [index, start] of starts.entries()) yield { start, length: (starts[index + 1] ?? end) - start };
}

export const nlineEntry: FormatEntry = {
  name: "nline",
  extensions: [],
  flags: { ...TEXT_FLAGS, linesPerSplit: { type: "count", help: "the lines in each split (default: 1)" } },
  create: (options) => new NLineInputFormat(options),
};
