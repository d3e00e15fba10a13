/** Fetches small remote files many at a time, ahead of the reader that takes them one after another. */
import type { FileStatus, FileSystem, OpenFile } from "../fs/file-system.ts";
import { concurrencyOf, fileSystemOf } from "../fs/registry.ts";
import { readFully } from "../fs/stream.ts";
import { checkVersion, fileChanged } from "../fs/versions.ts";
import type { ReadOptions } from "../read/options.ts";
import type { FileSplit, InputSplit } from "../read/split.ts";
import { abilitiesOf } from "./abilities.ts";
import { FileInputFormat } from "./file-input-format.ts";

/** The most that waits in memory. */
const BUDGET = 2 ** 25;
/** A larger file takes longer to arrive than to be asked for. */
const LARGEST = 2 ** 22;
/** A format without a syntax may want only some of a file, as Parquet does. */
const LARGEST_FOR_OWN_READER = 2 ** 17;

export class Prefetcher {
  readonly #format: FileInputFormat;
  readonly #splits: FileSplit[];
  readonly #options: ReadOptions;
  readonly #cancel = new AbortController();
  readonly #onAbort = (): void => this.#cancel.abort(this.#options.signal?.reason);
  /** The files that have been asked for, by the indexes of their splits. */
  readonly #fetches = new Map<number, Promise<OpenFile>>();
  #bytes = 0;
  #next = 0;

  /** Gives `undefined` where there is nothing to gain. */
  static of(format: object, splits: InputSplit[], options: ReadOptions): Prefetcher | undefined {
    const isRemote = ({ path }: Partial<FileSplit>): boolean =>
      typeof path === "string" && concurrencyOf(path, options.fs) > 1;
    return format instanceof FileInputFormat && splits.length > 1 && splits.some(isRemote)
      ? new Prefetcher(format, splits as FileSplit[], options)
      : undefined;
  }

  private constructor(format: FileInputFormat, splits: FileSplit[], options: ReadOptions) {
    this.#format = format;
    this.#splits = splits;
    this.#options = options;
    options.signal?.addEventListener("abort", this.#onAbort);
  }

  /** The file system with which to read a split. Indexes must rise from one call to the next. */
  fileSystemAt(index: number): FileSystem | undefined {
    const { fs } = this.#options;
    const { path, length } = this.#splits[index];
    this.#next = Math.max(this.#next, index);
    const end = Math.min(index + concurrencyOf(path, fs), this.#splits.length);
    for (; this.#next < end; this.#next++) {
      const split = this.#splits[this.#next];
      if (!this.#isWorthFetching(split)) continue;
      if (this.#bytes + split.length > BUDGET) break;
      const fetching = this.#fetch(split);
      // A failure is reported by the reader of its file, in its turn.
      fetching.catch(() => {});
      this.#fetches.set(this.#next, fetching);
      this.#bytes += split.length;
    }
    const fetched = this.#fetches.get(index);
    if (!fetched) return fs;
    this.#fetches.delete(index);
    this.#bytes -= length;
    const under = (other: string): FileSystem => fs ?? fileSystemOf(other);
    return {
      stat: (other, options) => under(other).stat(other, options),
      list: (other, options) => under(other).list(other, options),
      open: (other, options) => (other === path ? fetched : under(other).open(other, options)),
      getBlockLocations: (file) => under(file.path).getBlockLocations(file),
    };
  }

  close(): void {
    this.#options.signal?.removeEventListener("abort", this.#onAbort);
    this.#cancel.abort();
    this.#fetches.clear();
  }

  #isWorthFetching({ path, start, length, version }: FileSplit): boolean {
    if (
      start !== 0 ||
      length !== version?.size ||
      version.growing ||
      concurrencyOf(path, this.#options.fs) < 2
    )
      return false;
    return length <= (abilitiesOf(this.#format, path)?.reading ? LARGEST : LARGEST_FOR_OWN_READER);
  }

  async #fetch({ path, length, version }: FileSplit): Promise<OpenFile> {
    const file = await (this.#options.fs ?? fileSystemOf(path)).open(path, {
      signal: this.#cancel.signal,
      version,
    });
    try {
      const bytes = await readFully(file, Buffer.allocUnsafe(length), 0);
      const status: FileStatus = { ...(await file.stat()), path };
      if (bytes.length < length) throw fileChanged(path, version);
      if (version) await checkVersion(file, status, version);
      return {
        stat: async () => status,
        read: async (into, position) => (position < length ? bytes.copy(into, 0, position) : 0),
        async close() {},
      };
    } finally {
      await file.close();
    }
  }
}
