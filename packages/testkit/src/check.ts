/** The split check: a format must give the same records however a file is cut. */
import { inspect } from "node:util";
import {
  type AnyRecord,
  asFile,
  bytesOf,
  CombineFileInputFormat,
  checkFormatOption,
  checkInteger,
  checkNames,
  countOf,
  FileInputFormat,
  type FileSplit,
  type FileStatus,
  type FileSystem,
  fileSystemFor,
  hasOwnPlan,
  type Input,
  InputError,
  type InputFormat,
  type InputSplit,
  LIST_OPTIONS,
  type ListOptions,
  Pacer,
  publicPath,
  readInTurn,
  readRecords,
  totalLength,
  warnOnce,
} from "@inputformat/core";
import { BadRecord, type Difference, firstDifference, withBadRecords } from "./difference.ts";
import { type GuessReport, tryGuesses } from "./guesses.ts";
import { chunkSizes, cutListCount, cutLists, EVERY_CUT_UP_TO, planOptions } from "./trials.ts";
import { uncutSplits } from "./uncut.ts";

/** The options of `checkFormat`. */
export interface CheckOptions extends ListOptions {
  /** Chooses the cuts of a large file. Default: 1. */
  seed?: number;
  /** For bytes, what stands in for a file's name. */
  name?: string;
  /** Told how many of the reads are done. */
  onProgress?(progress: { done: number; total: number }): void;
}

/** What a check that passed has covered. */
export interface CheckReport {
  records: number;
  /** How many reads were compared with the sequential one. */
  reads: number;
  /** How many hand-built cuts those held. */
  cuts: number;
  /** For a format that has `guess`. A wrong one costs a job only time, so it fails no check. */
  guesses?: GuessReport;
}

/** A sample within these counts of records and batches is read once and kept. */
const MAX_KEPT = 50_000;
const MAX_KEPT_BATCHES = 256;

/**
 * Reads a sample with many chunk sizes, plans and cuts, and rejects with the first record that is
 * lost, repeated or changed. Splits go through JSON. It needs no particular test runner.
 */
export async function checkFormat<K, V, S extends InputSplit>(
  format: InputFormat<K, V, S>,
  sample: Input | Uint8Array,
  options: CheckOptions = {},
): Promise<CheckReport> {
  checkFormatOption(format);
  checkNames(options, ["seed", "name", "onProgress", ...LIST_OPTIONS]);
  const { seed = 1, name, onProgress, onNotice = warnOnce(), ...rest } = options;
  const file = asFile(sample, name, rest.fs);
  const input = file?.path ?? (sample as Input);
  if (file) rest.fs = file.fs;
  checkInteger("seed", seed, 0);
  // Only this listing raises notices, so that the many reads do not repeat them.
  if (plansByFile(format)) await format.listFiles(input, { ...rest, onNotice });
  return new Check(format, { ...rest, onNotice() {} }, seed, onProgress).run(input);
}

/** A sequential read, to hold others to. */
interface Baseline {
  count: number;
  /** Some of its keys, where they may be offsets. */
  edges: number[];
  records(): AsyncIterable<AnyRecord[]> | AnyRecord[][];
}

class Check {
  readonly #format: InputFormat;
  readonly #options: ListOptions;
  readonly #seed: number;
  readonly #onProgress: CheckOptions["onProgress"];
  #totalReads = 0;
  readonly #pacer = new Pacer();
  readonly #report: CheckReport = { records: 0, reads: 0, cuts: 0 };

  constructor(
    format: InputFormat,
    options: ListOptions,
    seed: number,
    onProgress: CheckOptions["onProgress"],
  ) {
    this.#onProgress = onProgress;
    this.#seed = seed;
    this.#format = format;
    this.#options = options;
  }

  async run(input: Input): Promise<CheckReport> {
    const format = this.#format;
    const listed = plansByFile(format) ? await format.listFiles(input, this.#options) : [];
    const stream = listed.find(({ type }) => type === "stream");
    if (stream)
      throw new InputError("NOT_A_FILE", "A sample is read many times, so save it to a file.", {
        path: stream.path,
      });
    const whole = await this.#baseline(input);
    this.#report.records = whole.count;
    if (whole.count < 2) throw tooSmall(`it has ${countOf(whole.count, "record")}`);

    const plan = await format.getSplits(input, this.#options);
    const size = totalLength(plan);
    const files = plansByFile(format) ? listed.filter(({ path }) => format.isSplittable(path)) : [];
    this.#totalReads =
      chunkSizes(size).length +
      planOptions(size).length +
      files.reduce((sum, { length }) => sum + cutListCount(length), 0);
    for (const chunkSize of chunkSizes(size))
      await this.#hold(whole, plan, `With a chunk size of ${chunkSize}`, chunkSize);

    let mostSplits = 0;
    for (const sizes of planOptions(size)) {
      const splits = await format.getSplits(input, { ...this.#options, ...sizes });
      mostSplits = Math.max(mostSplits, splits.length);
      await this.#hold(whole, splits, `In the plan for ${inspect(sizes)}`);
    }
    if (mostSplits < 2)
      throw tooSmall("every plan for it is one split", "Give a larger one, in UTF-8 and not compressed");

    let mostRecords = 0;
    for (const file of files) mostRecords = Math.max(mostRecords, await this.#cut(file));
    if (files.length > 0 && mostRecords < 2) throw tooSmall("none of its files has two records");
    if (files.length > 0) {
      const largest = files.reduce((a, b) => (b.length > a.length ? b : a));
      const guesses = await tryGuesses(format as FileInputFormat, largest, this.#options);
      if (guesses) this.#report.guesses = guesses;
    }
    return this.#report;
  }

  /** Tries hand-built cuts of one file, and gives its number of records. */
  async #cut({ path, length: size }: FileStatus): Promise<number> {
    const whole = await this.#baseline(path);
    const fs =
      size <= EVERY_CUT_UP_TO ? await inMemory(fileSystemFor(path, this.#options.fs), path) : undefined;
    const hold = (cuts: number[]): Promise<void> => {
      const edges = [0, ...cuts, size];
      const splits = edges
        .slice(1)
        .map(
          (end, index): FileSplit => ({ path, start: edges[index], length: end - edges[index], hosts: [] }),
        );
      return this.#hold(
        whole,
        splits,
        `With ${cuts.length === 1 ? `a cut at byte ${cuts[0]}` : "hand-built splits"}`,
        undefined,
        fs,
      );
    };
    for (const cuts of cutLists(size, whole.edges, this.#seed)) {
      await hold(cuts).catch(async (error) => {
        // One cut that fails by itself is the easier to look into.
        if (cuts.length > 1 && error.code === "CHECK_FAILED") for (const cut of cuts) await hold([cut]);
        throw error;
      });
      this.#report.cuts += cuts.length;
    }
    return whole.count;
  }

  async #baseline(input: Input): Promise<Baseline> {
    const format = this.#format instanceof CombineFileInputFormat ? this.#format.inner : this.#format;
    const uncut = plansByFile(format) ? undefined : await uncutSplits(format, input, this.#options);
    if (uncut === undefined && !plansByFile(format))
      throw tooSmall(
        "no plan for it is uncut, and a plan that is compared with itself hides a record that each cut repeats or loses",
        "Have getSplits() give one split for `numSplits: 1` or for a large `maxSize`",
      );
    const read = (): AsyncIterable<AnyRecord[]> =>
      withBadRecords((onBadRecord) => {
        const options = { ...this.#options, onBadRecord };
        return uncut ? readInTurn(format, () => uncut, options) : readRecords(format, input, options);
      });
    const kept: AnyRecord[][] = [];
    const edges: number[] = [];
    let count = 0;
    let bad = 0;
    let isKept = true;
    for await (const batch of read()) {
      count += batch.length;
      if (batch[0].value instanceof BadRecord) bad++;
      isKept &&= count < MAX_KEPT && kept.length < MAX_KEPT_BATCHES;
      if (isKept) kept.push(batch);
      for (const { key } of batch.slice(-20)) if (Number.isInteger(key)) edges.push(key as number);
    }
    return { count: count - bad, edges, records: isKept ? () => kept : read };
  }

  /** Throws unless the splits, after a trip through JSON, give the baseline's records. */
  async #hold(
    baseline: Baseline,
    splits: InputSplit[],
    trial: string,
    chunkSize?: number,
    fs = this.#options.fs,
  ): Promise<void> {
    const format = this.#format;
    const { signal } = this.#options;
    let current = splits[0];
    const tracking: InputFormat = {
      getSplits: async () => [],
      createRecordReader(split, options) {
        current = split;
        return format.createRecordReader(split, options);
      },
    };
    const compare = (plan: () => InputSplit[]): Promise<Difference | undefined> =>
      firstDifference(
        baseline.records(),
        withBadRecords((onBadRecord) =>
          readInTurn(tracking, plan, { fs, signal, chunkSize, onBadRecord, onNotice() {} }),
        ),
      );

    this.#report.reads++;
    this.#onProgress?.({ done: Math.min(this.#report.reads, this.#totalReads), total: this.#totalReads });
    if (this.#pacer.isDue()) await this.#pacer.pause();
    const difference = await compare(() => JSON.parse(JSON.stringify(splits)));
    signal?.throwIfAborted();
    if (!difference) return;
    const split = current;
    const survivesJson = (await compare(() => splits)) !== undefined;
    const lines = [
      `${survivesJson ? trial : "A split does not survive JSON. After a trip through it"}, ${countOf(difference.matched, "record")} of the sequential read ${difference.matched === 1 ? "comes" : "come"}, and then ${difference.what}`,
      await this.#bytesAround(split as Partial<FileSplit>),
      `The split being read was ${inspect(split, { breakLength: Infinity, depth: 3, compact: true }).replace(/https?:[^']+/g, publicPath)}.`,
      `To repeat it, give that to createRecordReader${chunkSize ? ` with { chunkSize: ${chunkSize} }` : ""}, or run this check again with \`seed: ${this.#seed}\`.`,
    ];
    throw new InputError("CHECK_FAILED", lines.filter(Boolean).join("\n"), {
      path: (split as Partial<FileSplit>).path,
    });
  }

  async #bytesAround({ path, start }: Partial<FileSplit>): Promise<string> {
    if (typeof path !== "string" || start === undefined || !plansByFile(this.#format)) return "";
    const file = await fileSystemFor(path, this.#options.fs).open(path);
    const from = Math.max(start - 32, 0);
    const bytes = Buffer.alloc(start - from + 32);
    const end = await file.read(bytes, from).finally(() => file.close());
    const show = (a: number, b: number): string =>
      inspect(bytes.toString("latin1", a, b), { breakLength: Infinity });
    return `Around its start, at byte ${start}: ${show(0, start - from)} | ${show(start - from, end)}`;
  }
}

/** Whether any range of a file is a split that the format can read. */
function plansByFile(format: InputFormat): format is FileInputFormat {
  return format instanceof FileInputFormat && !hasOwnPlan(format);
}

function tooSmall(why: string, remedy = "Give a larger one, with the awkward cases in it"): InputError {
  return new InputError("CHECK_FAILED", `The sample proves nothing, since ${why}. ${remedy}.`);
}

/** Thousands of reads of one small file need not each open it. */
async function inMemory(fs: FileSystem, path: string): Promise<FileSystem> {
  const status = (await fs.stat(path)) as FileStatus;
  let bytes = Buffer.alloc(0);
  for await (const slice of bytesOf(fs, path)) bytes = Buffer.concat([bytes, slice]);
  const file = {
    stat: async () => status,
    read: async (into: Uint8Array, position: number) => bytes.copy(into, 0, Math.min(position, bytes.length)),
    close: async () => {},
  };
  return {
    stat: (other) => fs.stat(other),
    list: (other) => fs.list(other),
    getBlockLocations: (other) => fs.getBlockLocations(other),
    open: async (other) => (other === path ? file : fs.open(other)),
  };
}
