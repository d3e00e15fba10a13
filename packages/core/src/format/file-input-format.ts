/** The base class of every format that reads files. */
import { OptionError } from "../base/errors.ts";
import { checkInteger, checkNames, checkOption, INPUT_OPTIONS } from "../base/options.ts";
import { isCompressed } from "../content/compression.ts";
import { isEncoding } from "../content/encodings.ts";
import { checkFields, type Fields, type FieldsValue, type SpellingOptions } from "../fields/options.ts";
import { splitMemberPath } from "../fs/archives.ts";
import type { FileStatus } from "../fs/file-system.ts";
import { localFileSystem } from "../fs/local.ts";
import { fileSystemFor } from "../fs/registry.ts";
import { type PlannedRange, planAhead, withCheckpoints } from "../plan/checkpoints.ts";
import { hostsOf } from "../plan/hosts.ts";
import { listFiles, withMembers } from "../plan/listing.ts";
import { hintsOf, type Input, type ListOptions, type PlanOptions } from "../plan/options.ts";
import { runsOf } from "../plan/runs.ts";
import { checkSizes, checkSplitCount, cutBySize, isOneSplit, type Range, splitOf } from "../plan/sizes.ts";
import { openUnit } from "../read/open-unit.ts";
import type { ReadOptions } from "../read/options.ts";
import { FeedReader, type RecordReader } from "../read/record-reader.ts";
import { type FileSplit, totalLength } from "../read/split.ts";
import type { Syntax } from "../read/syntax.ts";
import type { ReaderConfig } from "../read/syntax-file.ts";
import { UnitFeed } from "../read/unit-feed.ts";
import { ABILITIES, type Abilities, abilitiesOf, vouchFor } from "./abilities.ts";
import { checkReading, checkSplit } from "./check-reading.ts";
import { FieldAdapter, type Remaking } from "./field-adapter.ts";
import { addPartitions, pickingStep } from "./field-steps.ts";
import type { InputFormat } from "./input-format.ts";
import { type SplitStep, type Step, type StepContext, withStep } from "./steps.ts";

/** The options that every file format takes. */
export interface FileFormatOptions {
  /** The default `minSize` of this format's plans. */
  minSize?: number;
  /** The default `maxSize` of this format's plans. */
  maxSize?: number;
  /** A longer record is an error. Default: 16 MiB for CSV, and 256 MiB otherwise. */
  maxRecordBytes?: number;
  /** Adds a file's Hive partitions to each record that is an object, as text or null. A real column wins. */
  partitions?: boolean;
}

/** The options that every text format takes. */
export interface TextFormatOptions extends FileFormatOptions {
  /** Any name that iconv-lite knows. Default: what the BOM or an XML declaration says, else UTF-8. */
  encoding?: string;
}

export const DEFAULT_MAX_RECORD_BYTES: number = 256 * 2 ** 20;

/** Lists files, cuts them by Hadoop's size rule, and reads any range of them with a syntax. */
export class FileInputFormat<K = unknown, V = unknown> implements InputFormat<K, V, FileSplit> {
  /** The options given to the constructor. */
  readonly formatOptions: Readonly<TextFormatOptions>;
  readonly #reading: ReaderConfig<K, V> | undefined;
  #adapter: FieldAdapter | undefined;

  /** A subclass that gives no `syntax` overrides `createRecordReader`. */
  constructor(options: TextFormatOptions & { syntax?: Syntax<K, V> } = {}) {
    checkNames(options, ["syntax", "encoding", "maxRecordBytes", "partitions", "minSize", "maxSize"], true);
    const { syntax, ...rest } = options;
    const { encoding, maxRecordBytes = DEFAULT_MAX_RECORD_BYTES } = options;
    checkOption("partitions", options.partitions, typeof options.partitions === "boolean", "true or false");
    checkOption(
      "encoding",
      encoding,
      encoding === undefined || isEncoding(encoding),
      "a known one, such as windows-1252, utf-16le or gbk",
    );
    checkSizes(options);
    checkInteger("maxRecordBytes", maxRecordBytes, 1);
    this.formatOptions = rest;
    this.#adapter = options.partitions ? new FieldAdapter(rest) : undefined;
    this.#reading = syntax && {
      syntax,
      maxRecordBytes,
      encoding,
      knownPlaces: syntax.isFramingPartial ? new Set() : undefined,
    };
  }

  /** @internal The syntax that a format was made with, if any. */
  static syntaxOf(format: object): Syntax<unknown, unknown> | undefined {
    return #reading in format ? format.#reading?.syntax : undefined;
  }

  /** @internal Lets the `fields` among a built-in format's options name partitions, and have aliases. */
  static takesFields(format: FileInputFormat<unknown, unknown>, remaking: Remaking): void {
    if (Object(format.formatOptions).fields)
      format.#adapter = new FieldAdapter(format.formatOptions, remaking);
  }

  /** @internal The reader that `open` gives, with the partitions and aliases that the format's options ask for. */
  static adapted<K, V>(
    format: FileInputFormat<K, V>,
    split: FileSplit,
    options: ReadOptions,
    open: (split: FileSplit, options: ReadOptions) => RecordReader<K, V>,
  ): RecordReader<K, V> {
    checkReading(split, options);
    const adapter = format.#adapter;
    return adapter?.wants(split)
      ? (adapter.open(split, options, open) as RecordReader<K, V>)
      : open(split, options);
  }

  /** Whether a file may be cut. If not, the split that starts at 0 owns all its records. */
  isSplittable(path: string): boolean {
    return !isCompressed(path) && !splitMemberPath(path);
  }

  /** The size to cut a file by. `maxSize` is already no more than `total / numSplits`, or is the size that a job would choose. */
  computeSplitSize(blockSize: number, minSize: number, maxSize: number): number {
    return Math.max(minSize, Math.min(maxSize, blockSize));
  }

  /** The files of an input, in reading order. To a format with a syntax, a zip archive is a folder. */
  listFiles(input: Input, options: ListOptions = {}): Promise<FileStatus[]> {
    checkNames(options, INPUT_OPTIONS, true);
    return listFiles(input, options).then((files) => this.#withMembers(files, options));
  }

  /** @internal `listFiles` in runs, each of which can be planned by itself. An override sees all files at once. */
  static async *runsOf(
    format: FileInputFormat,
    input: Input,
    options: PlanOptions,
  ): AsyncGenerator<FileStatus[]> {
    const isUsual = (name: "listFiles" | "splitFiles"): boolean =>
      format[name] === FileInputFormat.prototype[name];
    const runs =
      isUsual("listFiles") && isUsual("splitFiles") && !options.numSplits && (await runsOf(input, options));
    if (!runs) yield await format.listFiles(input, options);
    else for await (const files of runs) yield await format.#withMembers(files, options);
  }

  /** @internal */
  [ABILITIES](_path: string): Abilities<FileInputFormat> | undefined {
    return { reader: this, reading: this.#reading, readsPieces: this.#reading !== undefined };
  }

  async getSplits(input: Input, options: PlanOptions = {}): Promise<FileSplit[]> {
    checkNames(options, INPUT_OPTIONS, hasOwnPlan(this));
    const splits: FileSplit[] = [];
    const files = await this.listFiles(input, options);
    for await (const some of FileInputFormat.batchesOf(this, files, options))
      for (const split of some) splits.push(split);
    return splits;
  }

  /** The plan for listed files, split by split, so that work can start while a walk goes on. */
  async *splitFiles(files: FileStatus[], options: PlanOptions = {}): AsyncGenerator<FileSplit> {
    for await (const splits of this.#splitInBatches(files, options)) yield* splits;
  }

  /** @internal `splitFiles`, without a wait for each small file. */
  static async *batchesOf(
    format: FileInputFormat,
    files: FileStatus[],
    options: PlanOptions,
  ): AsyncGenerator<FileSplit[]> {
    if (format.splitFiles === FileInputFormat.prototype.splitFiles)
      yield* format.#splitInBatches(files, options);
    else for await (const split of format.splitFiles(files, options)) yield [split];
  }

  async *#splitInBatches(files: FileStatus[], options: PlanOptions): AsyncGenerator<FileSplit[]> {
    const sizes = this.#splitSizes(files, options);
    const isCut = (file: FileStatus, index: number): boolean => !isOneSplit(file.length, sizes[index]);
    const cutSizes = sizes.filter((_, index) => isCut(files[index], index));
    const plans = planAhead(files.filter(isCut), options, (file, index) =>
      this.splitsAt(file, cutBySize(file.length, cutSizes[index]), options),
    );
    /** The splits of the local files from this one on that are not cut. They have no hosts to ask for. */
    const wholeFrom = (first: number): FileSplit[] => {
      const splits: FileSplit[] = [];
      for (let at = first; at < files.length && !isCut(files[at], at); at++) {
        if (fileSystemFor(files[at].path, options.fs) !== localFileSystem) break;
        splits.push(splitOf(files[at], 0, files[at].length, []));
      }
      return splits;
    };
    try {
      for (let index = 0; index < files.length; ) {
        options.signal?.throwIfAborted();
        const whole = wholeFrom(index);
        const file = files[index];
        if (whole.length > 0) {
          yield whole;
        } else {
          const blocks = await fileSystemFor(file.path, options.fs).getBlockLocations(file);
          const splits = isCut(file, index)
            ? (await plans.next()).value
            : [splitOf(file, 0, file.length, [])];
          for await (const split of splits) {
            split.hosts = hostsOf(blocks, split);
            yield [split];
          }
        }
        index += whole.length || 1;
      }
    } finally {
      await plans.return(undefined);
    }
  }

  /**
   * Splits without hosts for ranges that cover a file in order, with checkpoints where they need
   * them. Ranges from the first place that cannot be cut on become one.
   */
  async *splitsAt(
    file: FileStatus,
    ranges: Iterable<Range>,
    options: PlanOptions,
  ): AsyncGenerator<FileSplit> {
    const planned: Iterable<PlannedRange> | AsyncIterable<PlannedRange> =
      options.fs?.hasData === false || !this.#reading
        ? ranges
        : withCheckpoints(this.#reading, file, ranges, options);
    for await (const { start, length, checkpoint } of planned) {
      const split = splitOf(file, start, length, []);
      yield checkpoint ? { ...split, checkpoint } : split;
    }
  }

  createRecordReader(split: FileSplit, options: ReadOptions = {}): RecordReader<K, V> {
    const reading = this.#reading;
    if (!reading)
      throw new OptionError(
        "A subclass of FileInputFormat needs a `syntax`, or its own createRecordReader().",
      );
    return FileInputFormat.adapted(this, split, options, (split, options) => {
      const opening = { reading, split, mayBeCut: this.isSplittable(split.path), options };
      return new FeedReader(new UnitFeed(() => openUnit(opening), options), options);
    });
  }

  /** @internal Has a feed of this format that is done with its split read the next, if a new reader would do no more. */
  static reopen(format: object, feed: object, split: FileSplit, options: ReadOptions): boolean {
    const reading = #reading in format ? format.#reading : undefined;
    const own = format as FileInputFormat;
    if (!reading || own.createRecordReader !== FileInputFormat.prototype.createRecordReader) return false;
    checkSplit(split);
    if (own.#adapter?.wants(split)) return false;
    const opening = { reading, split, mayBeCut: own.isSplittable(split.path), options };
    return feed instanceof UnitFeed && feed.reopen(() => openUnit(opening));
  }

  /** Whether a zip archive stands for its members. By default it does, unless the format has a reader of its own or takes any bytes. */
  opensArchive(path: string): boolean {
    const abilities = this[ABILITIES](path);
    return !abilities || (abilities.reading !== undefined && !abilities.reading.syntax.takesAnyBytes);
  }

  /** Gives a hint if this count of records, for a whole input, suggests a wrong option. */
  adviseOn(records: number, bytes: number): string | undefined {
    return this.#reading?.syntax.adviseOn?.(records, bytes);
  }

  /** A format with the same plans and keys, whose values have been through `change`. If that throws, the record is a bad one. */
  map<W>(change: (value: V, context: StepContext<K>) => W): FileInputFormat<K, W> {
    return this.#withStep({ name: "map", apply: change });
  }

  /** A format with the same plans, and only the records that pass `test`. If that throws, the record is a bad one. */
  filter<W extends V>(test: (value: V, context: StepContext<K>) => value is W): FileInputFormat<K, W>;
  filter(test: (value: V, context: StepContext<K>) => unknown): FileInputFormat<K, V>;
  filter(test: (value: V, context: StepContext<K>) => unknown): FileInputFormat<K, V> {
    return this.#withStep({ name: "filter", apply: test });
  }

  /** A format with the same plans, in which each record becomes as many as `expand` gives values. They all have its key. */
  flatMap<W>(expand: (value: V, context: StepContext<K>) => Iterable<W> & object): FileInputFormat<K, W> {
    return this.#withStep({ name: "flatMap", apply: expand });
  }

  /** A format with the same plans and keys, which takes typed fields from values that are objects. One that does not fit is a bad record. */
  withFields<const F extends Fields>(
    fields: F,
    spelling: SpellingOptions = {},
  ): FileInputFormat<K, FieldsValue<F>> {
    checkNames(spelling, ["decimal", "thousands", "dateOrder", "timeZone"]);
    const checked = checkFields(fields, spelling);
    const forSplit = (split: FileSplit, options: ReadOptions): Step["apply"] =>
      pickingStep(checked, split, options);
    return this.#withStep({ name: "withFields", settings: [fields, spelling], forSplit });
  }

  /** @internal The option `partitions`, for a format that was made without it. */
  static withPartitions<K, V>(format: FileInputFormat<K, V>): FileInputFormat<K, V> {
    const forSplit = ({ partitions }: FileSplit): Step["apply"] | undefined =>
      partitions && ((value) => addPartitions(value, partitions));
    return format.#withStep({ name: "withFields", settings: "partitions", forSplit });
  }

  #withMembers(files: FileStatus[], options: ListOptions): Promise<FileStatus[]> {
    return withMembers(files, options, (path) => this.opensArchive(path));
  }

  #withStep<W>(step: Step | SplitStep): FileInputFormat<K, W> {
    const borrowed = ["isSplittable", "computeSplitSize", "listFiles", "splitFiles", "splitsAt"];
    if (hasOwnPlan(this)) borrowed.push("getSplits");
    // Advice goes by the count of records, which the other steps change.
    if (step.name === "map" || step.name === "withFields") borrowed.push("adviseOn");
    const { minSize, maxSize } = this.formatOptions;
    const stepped = new FileInputFormat<K, W>({ minSize, maxSize });
    Object.defineProperty(stepped, ABILITIES, { value: (path: string) => abilitiesOf(this, path) });
    return withStep(stepped, this, step, borrowed);
  }

  #splitSizes(files: FileStatus[], options: PlanOptions): number[] {
    checkSizes(options);
    const { minSize = this.formatOptions.minSize, maxSize = this.formatOptions.maxSize, numSplits } = options;
    const hinted =
      (minSize ?? maxSize ?? numSplits) === undefined ? hintsOf(options).splitSize?.(files) : undefined;
    const largest =
      hinted ?? Math.min(maxSize ?? Infinity, Math.floor(totalLength(files) / (numSplits || 1)));
    const sizes = files.map(({ path, blockSize }) =>
      this.isSplittable(path)
        ? Math.max(1, Math.floor(this.computeSplitSize(blockSize, minSize ?? 1, largest)))
        : Infinity,
    );
    // Cutting by NaN would never end.
    if (sizes.includes(Number.NaN))
      throw new OptionError(
        "The split size is not a number. The format's computeSplitSize() must give one, and the file system a blockSize for each file.",
      );
    checkSplitCount(files.reduce((sum, file, i) => sum + (Math.ceil(file.length / sizes[i]) || 1), 0));
    return sizes;
  }
}

vouchFor(FileInputFormat.prototype.createRecordReader, FileInputFormat.prototype.isSplittable);

/**
 * Whether only a format's `getSplits` can give its plan. Otherwise the plan is `splitFiles` over
 * `listFiles`, which a caller may take split by split.
 */
export function hasOwnPlan({ getSplits }: Pick<InputFormat, "getSplits">): boolean {
  return getSplits !== FileInputFormat.prototype.getSplits;
}
