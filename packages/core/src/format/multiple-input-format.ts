/** The format that gives each file to one of several others. */
import { createRequire } from "node:module";
import { sep } from "node:path";
import { InputError, publicPath, quoted } from "../base/errors.ts";
import { checkGiven } from "../base/options.ts";
import type { FileStatus } from "../fs/file-system.ts";
import { hintsOf, type Input, type ListOptions, type PlanOptions, withHints } from "../plan/options.ts";
import type { Range } from "../plan/sizes.ts";
import type { ReadOptions } from "../read/options.ts";
import type { RecordReader } from "../read/record-reader.ts";
import { type FileSplit, totalLength } from "../read/split.ts";
import { ABILITIES, type Abilities, abilitiesOf, vouchFor } from "./abilities.ts";
import { FileInputFormat, hasOwnPlan } from "./file-input-format.ts";

// biome-ignore lint/suspicious/noExplicitAny: any format will do, and its own types are kept
type Formats = Record<string, FileInputFormat<any, any>>;
type KeyOf<F> = F extends FileInputFormat<infer K, infer _> ? K : never;
type ValueOf<F> = F extends FileInputFormat<infer _, infer V> ? V : never;

/** Reads each file with the first format whose glob matches the end of its path. */
export class MultipleInputFormat<F extends Formats = Formats> extends FileInputFormat<
  KeyOf<F[keyof F]>,
  ValueOf<F[keyof F]>
> {
  /** The formats by their globs, as the constructor was given them. */
  readonly formats: Readonly<F>;
  readonly #choices: { matches(path: string): boolean; format: F[keyof F] }[];

  constructor(formats: F) {
    super();
    const entries = Object.entries(formats ?? {});
    const isValid =
      entries.length > 0 && entries.every(([glob, format]) => glob && format instanceof FileInputFormat);
    checkGiven(
      "formats",
      formats,
      isValid,
      'globs with file formats, such as { "*.csv": new CsvInputFormat() }',
    );
    const picomatch: typeof import("picomatch") = createRequire(import.meta.url)("picomatch");
    this.formats = { ...formats };
    // If one of the formats has a plan of its own, then so has this one, and no caller may skip it.
    if (Object.values(formats).some(hasOwnPlan))
      Object.defineProperty(this, "getSplits", { value: this.getSplits.bind(this) });
    this.#choices = entries.map(([glob, format]) => ({
      matches: picomatch(/^(\/|\w+:|!)/.test(glob) ? glob : `**/${glob.replace(/^\.\//, "")}`, {
        dot: true,
        flags: "s",
      }),
      format: format as F[keyof F],
    }));
  }

  override isSplittable(path: string): boolean {
    return this.#formatOf(path).isSplittable(path);
  }

  /** Each format may leave out some of its own files. */
  override async listFiles(input: Input, options: ListOptions = {}): Promise<FileStatus[]> {
    const listed: FileStatus[][] = [];
    for (const { format, files } of this.#runsOf(await super.listFiles(input, options)))
      listed.push(await format.listFiles(...asListed(files, options)));
    return listed.flat();
  }

  override async *splitFiles(all: FileStatus[], given: PlanOptions = {}): AsyncGenerator<FileSplit> {
    // A size that depends on the total is worked out for all the files, and not for those of one format.
    const { numSplits, ...options } = given;
    const share = numSplits && (Math.floor(totalLength(all) / numSplits) || 1);
    const hinted = hintsOf(given).splitSize;
    let size: number | undefined;
    const splitSize = hinted && ((): number => (size ??= hinted(all)));
    for (const { format, files } of this.#runsOf(all)) {
      const largest = options.maxSize ?? format.formatOptions.maxSize ?? Infinity;
      const sized = share ? { ...options, maxSize: Math.min(largest, share) } : options;
      const [input, own] = asListed(files, withHints(sized, { splitSize }));
      yield* hasOwnPlan(format) ? await format.getSplits(input, own) : format.splitFiles(files, own);
    }
  }

  override splitsAt(
    file: FileStatus,
    ranges: Iterable<Range>,
    options: PlanOptions,
  ): AsyncGenerator<FileSplit> {
    return this.#formatOf(file.path).splitsAt(file, ranges, options);
  }

  override createRecordReader(
    split: FileSplit,
    options?: ReadOptions,
  ): RecordReader<KeyOf<F[keyof F]>, ValueOf<F[keyof F]>> {
    return this.#formatOf(String(split?.path)).createRecordReader(split, options);
  }

  /** @internal */
  override [ABILITIES](path: string): Abilities<FileInputFormat> | undefined {
    const format = this.#match(path);
    return format && abilitiesOf(format, path);
  }

  #match(path: string): F[keyof F] | undefined {
    const name = publicPath(path).replaceAll(sep, "/");
    return this.#choices.find(({ matches }) => matches(name))?.format;
  }

  #formatOf(path: string): F[keyof F] {
    const format = this.#match(path);
    if (format) return format;
    const globs = Object.keys(this.formats).map((glob) => quoted(glob, 200));
    const reason = `This file matches none of ${globs.join(", ")}. Add a glob for it, or leave it out of the input.`;
    throw new InputError("NO_FORMAT", reason, { path });
  }

  /** Neighbours that have the same format. */
  #runsOf(all: FileStatus[]): { format: F[keyof F]; files: FileStatus[] }[] {
    const runs: { format: F[keyof F]; files: FileStatus[] }[] = [];
    for (const file of all) {
      const format = this.#formatOf(file.path);
      if (runs.at(-1)?.format !== format) runs.push({ format, files: [] });
      runs[runs.length - 1].files.push(file);
    }
    return runs;
  }
}

vouchFor(MultipleInputFormat.prototype.createRecordReader, MultipleInputFormat.prototype.isSplittable);

/** An input of these files, and options with which a format need not list them again. */
function asListed<Options extends ListOptions>(files: FileStatus[], options: Options): [Input, Options] {
  const input = files.map(({ path }) => path);
  return [input, withHints(options, { listed: { input, files } })];
}
