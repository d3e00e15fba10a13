/** The reader behind `defineBlockFormat`, which checks all that the user's functions give. */
import type { AnyIterable } from "@inputformat/core";
import {
  describeThrown,
  type FileFormatOptions,
  type FileNotice,
  type FileSplit,
  type FileSystem,
  type FileVersion,
  fileChanged,
  InputError,
  isSameVersion,
  noticesAbout,
  openSplit,
  type ReadOptions,
  type Sink,
  type SplitFile,
  type TypeOfColumn,
  type Unit,
  warnOnce,
} from "@inputformat/core";
import { checkValues, WrongResult } from "./values.ts";

/** A part of a file that can be read by itself. It may have any other members. */
export interface Block {
  /** The offset of its first byte. It is the key of its records, and the split that holds it reads them. */
  start: number;
  length: number;
}

/** How to read a file that lists its blocks. */
export interface BlockFormatDefinition<V, H, B extends Block>
  extends Omit<FileFormatOptions, "maxRecordBytes"> {
  /** What messages call it. */
  name?: string;
  /** Lists the blocks. `head` is whatever `read` needs to know of the whole file. */
  index(file: SplitFile): Promise<{ head?: H; blocks: readonly B[]; notices?: readonly FileNotice[] }>;
  /** Yields the values of one block. An `InputError` that it yields is a bad record, and a throw ends the read. */
  read?(file: SplitFile, block: B, head: H): AnyIterable<V | InputError>;
  /** In place of `read`, yields the same in arrays, which is faster. */
  readBatches?(file: SplitFile, block: B, head: H): AnyIterable<readonly (V | InputError)[]>;
}

export const DELIVER: unique symbol = Symbol("deliver");

/** What a built-in format may yield in place of an array, so that it can hand its records straight to a job. */
export interface Rows<V> {
  [DELIVER](sink: Sink<number, V>, offset: number, path: string): void;
}

type Values<V> = readonly (V | InputError)[] | Rows<V>;

export interface Index<H, B> {
  head: H;
  blocks: B[];
  notices?: readonly FileNotice[];
  /** A built-in format gives these, for `onColumns`. */
  columns?: readonly string[];
  typeOf?: TypeOfColumn;
}

/** Values that `read` yields one by one are gathered into batches of this size. */
const BATCH_SIZE = 64;

/** What a block format reads with. */
export interface BlockReading<V, H, B extends Block> {
  definition: BlockFormatDefinition<V, H, B>;
  /** The index of the last file, so that its splits do not each read it again. */
  latest?: { path: string; fs: FileSystem | undefined; version: FileVersion; index: Index<H, B> };
}

/** The blocks that start in a split. */
export class BlockUnit<V, H, B extends Block> implements Unit<number, V> {
  readonly path: string;
  readonly version: FileVersion | undefined;
  readonly isCut = true;
  isFinished = false;
  progress = 0;
  readonly #reading: BlockReading<V, H, B>;
  readonly #file: SplitFile;
  readonly #options: ReadOptions;
  readonly #batches: AsyncGenerator<[offset: number, values: Values<V>], undefined>;

  /** With `isWhole`, the split at the start of the file has all its blocks. */
  static async open<V, H, B extends Block>(
    reading: BlockReading<V, H, B>,
    split: FileSplit,
    isWhole: boolean,
    options: ReadOptions,
  ): Promise<Unit<number, V> | undefined> {
    const { path, start, length } = split;
    if (isWhole && start > 0) return undefined;
    const range = { path, start, end: isWhole ? Infinity : start + length };
    return new BlockUnit(reading, await openSplit(split, options), range, options);
  }

  private constructor(
    reading: BlockReading<V, H, B>,
    file: SplitFile,
    { path, start, end }: { path: string; start: number; end: number },
    options: ReadOptions,
  ) {
    this.path = path;
    this.version = file.version;
    this.#reading = reading;
    this.#file = file;
    this.#options = options;
    this.#batches = this.#readAll(start, end);
  }

  async step(sink: Sink<number, V>): Promise<void> {
    const { done, value: [offset, values] = [0, []] } = await this.#batches.next();
    this.isFinished = done === true;
    this.#options.signal?.throwIfAborted();
    if (DELIVER in values) return values[DELIVER](sink, offset, this.path);
    for (const value of values) {
      if (value instanceof InputError) sink.bad(value.at({ path: this.path, offset }));
      else if (value !== undefined) sink.record(offset, value);
    }
  }

  async close(): Promise<void> {
    await this.#batches.return(undefined).finally(() => this.#file.close());
  }

  async *#readAll(start: number, end: number): AsyncGenerator<[number, Values<V>], undefined> {
    const file = this.#file;
    const { from, onNotice = warnOnce() } = this.#options;
    if (from && !isSameVersion(from.version, file.version)) throw fileChanged(this.path, undefined);
    if (file.length === 0) return;
    const { head, blocks, notices, columns, typeOf } = await this.#indexOf(file);
    if (columns) this.#options.onColumns?.(columns, file.path, typeOf);
    if (start === 0 && !from) for (const notice of noticesAbout(this.path, notices)) await onNotice(notice);
    const owned = blocks.filter((block) => block.start >= (from?.offset ?? start) && block.start < end);
    for (const [number, block] of owned.entries()) {
      this.progress = number / owned.length;
      for await (const values of this.#batchesOf(file, block, head)) yield [block.start, values];
    }
  }

  async *#batchesOf(file: SplitFile, block: B, head: H): AsyncGenerator<Values<V>> {
    const { definition } = this.#reading;
    const values: (V | InputError)[] = [];
    try {
      if (definition.read) {
        for await (const value of checkValues(await definition.read(file, block, head))) {
          values.push(value);
          if (values.length === BATCH_SIZE) yield values.splice(0);
        }
      } else {
        for await (const batch of checkValues(await definition.readBatches?.(file, block, head)) ?? []) {
          if (!Array.isArray(batch) && !(DELIVER in Object(batch)))
            throw new WrongResult(batch, "yield arrays");
          yield batch;
        }
      }
      yield values.splice(0);
    } catch (thrown) {
      // The values before the throw are still delivered.
      yield values;
      throw this.#threw(definition.read ? "read" : "readBatches", thrown, block.start);
    }
  }

  async #indexOf(file: SplitFile): Promise<Index<H, B>> {
    const { latest } = this.#reading;
    const { path } = this;
    const { fs } = this.#options;
    if (latest?.path === path && latest.fs === fs && isSameVersion(latest.version, file.version))
      return latest.index;
    let index: Index<H, B>;
    try {
      const found = await this.#reading.definition.index(file);
      index = { ...found, head: found?.head as H, blocks: checkedBlocks(found?.blocks, file.length) };
    } catch (thrown) {
      throw this.#threw("index", thrown);
    }
    this.#reading.latest = file.version && { path, fs, version: file.version, index };
    return index;
  }

  #threw(step: string, cause: unknown, offset?: number): unknown {
    const { path } = this;
    if (this.#options.signal?.aborted) return this.#options.signal.reason;
    if (cause instanceof InputError) return cause.at({ path, offset: cause.offset ?? offset });
    const { name } = this.#reading.definition;
    const what =
      cause instanceof WrongResult
        ? cause.message
        : `threw ${describeThrown(cause)}. Fix the file, or the format`;
    const reason = `In the ${name === undefined ? "custom format" : `format ${name}`}, ${step}() ${what}.`;
    return new InputError("CUSTOM_FORMAT", reason, { path, offset, cause });
  }
}

/** Sorts and checks the blocks, since one outside the file, or two with the same start, would lose records in silence. */
function checkedBlocks<B extends Block>(given: readonly B[], size: number): B[] {
  if (!Array.isArray(given)) throw new WrongResult(given, "give { head, blocks }, where blocks is an array");
  const blocks = given.toSorted((a, b) => Number(a?.start) - Number(b?.start));
  for (const [number, block] of blocks.entries()) {
    const { start, length } = block ?? {};
    if (typeof start !== "number" || typeof length !== "number")
      throw new WrongResult(block, "give each block a start and a length that are numbers");
    if (!(Number.isInteger(start) && start >= 0 && start < size && length >= 0 && start + length <= size))
      throw new WrongResult({ start, length }, `give blocks that are inside the file's ${size} bytes`);
    if (start === blocks[number - 1]?.start)
      throw new WrongResult({ start }, "not give two blocks one start");
  }
  return blocks;
}
