import { InputError } from "../errors.ts";
import type { FileSystem, FileVersion } from "../fs/file-system.ts";
import { fileSystemOf } from "../fs/registry.ts";
import type { Checkpoint, ReadOptions } from "../interfaces.ts";
import { bomLength, type Charset, UTF8 } from "./charset.ts";
import { Cursor, type CursorLimits } from "./cursor.ts";
import type { Aligned, Head, Source, Syntax } from "./syntax.ts";
import { fileChanged, isSameVersion, Window } from "./window.ts";

/** A file this small is read whole at once, and its head is not worth remembering. */
const SMALL_FILE = 2 ** 16;

/** A syntax, with the options that core applies for it. */
export interface Reading<K, V> {
  readonly syntax: Syntax<K, V>;
  readonly maxRecordBytes: number;
  /** The head of the last large file, so that its splits do not each read a long one again. */
  lastHead?: { fs: FileSystem; path: string; version: FileVersion; head: Head<unknown, unknown> };
}

/** A file that is open for one syntax: what the reader and the planner share. */
export class OpenedFile<K, V> implements Source {
  readonly path: string;
  readonly maxRecordBytes: number;
  readonly window: Window;
  start = 0;
  charset: Charset = UTF8;
  readonly #reading: Reading<K, V>;
  readonly #fs: FileSystem;
  #head!: Head<unknown, unknown>;

  /** Opens a file, which must still be at `version` if that is given. */
  static async open<K, V>(
    reading: Reading<K, V>,
    { path, version }: { path: string; version?: FileVersion },
    { fs = fileSystemOf(path), signal }: Pick<ReadOptions, "fs" | "signal">,
  ): Promise<OpenedFile<K, V>> {
    const file = await fs.open(path, signal);
    try {
      const status = await file.stat();
      if (status.type === "folder") {
        const reason = "Not a file. Plan splits for a folder with getSplits().";
        throw new InputError("NOT_A_FILE", reason, { path });
      }
      if (version && !isSameVersion(version, status.version)) {
        throw fileChanged(path, "it was planned");
      }
      return new OpenedFile(reading, path, fs, new Window(file, status));
    } catch (error) {
      await file.close();
      throw error;
    }
  }

  private constructor(reading: Reading<K, V>, path: string, fs: FileSystem, window: Window) {
    this.#reading = reading;
    this.#fs = fs;
    this.path = path;
    this.maxRecordBytes = reading.maxRecordBytes;
    this.window = window;
  }

  /** Where scanning starts. Known after `readHead`. */
  get first(): Checkpoint {
    return this.#head.first;
  }

  async read(offset: number, length: number): Promise<Buffer> {
    if (!this.window.holds(offset, length)) await this.window.load(offset, length);
    return this.window.view(offset, length);
  }

  /** Must come before `align` and `cursor`. With `mayReuse`, a remembered head will do. */
  async readHead(mayReuse: boolean): Promise<void> {
    const { syntax, lastHead } = this.#reading;
    const { version } = this.window.status;
    const isSmall = this.window.size <= SMALL_FILE;
    if (isSmall) await this.window.load(0, SMALL_FILE);
    if (syntax.isText) this.start = bomLength(await this.read(0, 3));
    const isSameFile = lastHead?.fs === this.#fs && lastHead.path === this.path;
    if (mayReuse && isSameFile && isSameVersion(lastHead.version, version)) {
      this.#head = lastHead.head;
      return;
    }
    this.#head = await syntax.head(this);
    if (isSmall || !version) return;
    this.#reading.lastHead = { fs: this.#fs, path: this.path, version, head: this.#head };
  }

  /** Asks the syntax for a checkpoint, from at most `lookBack` bytes before the cut. */
  async align(cut: number, end: number, lookBack: number): Promise<Aligned<unknown>> {
    const { header, first } = this.#head;
    if (cut <= first.offset) return first;
    const floor = Math.max(first.offset, cut - lookBack);
    return this.#reading.syntax.align?.(this, cut, header, { floor, end });
  }

  cursor(
    from: Checkpoint,
    limits: Pick<CursorLimits, "horizon" | "chunkSize" | "signal">,
  ): Cursor<K, V, unknown> {
    const { syntax, maxRecordBytes } = this.#reading;
    return new Cursor(this.window, syntax.scanner(this.#head.header, from.state), from.offset, {
      horizon: limits.horizon,
      chunkSize: limits.chunkSize,
      signal: limits.signal,
      maxRecordBytes,
      tooLargeAdvice: syntax.tooLargeAdvice,
    });
  }

  /** The record after a BOM counts as starting at 0, so a cut up to its first byte leaves it behind. */
  cutAt(offset: number): number {
    return offset > 0 && offset <= this.start ? this.start + 1 : offset;
  }

  /** The line that holds the byte at `offset`, where the file is text. */
  async lineAt(offset: number, signal?: AbortSignal): Promise<number | undefined> {
    return this.#reading.syntax.isText ? this.window.lineAt(offset, signal) : undefined;
  }
}
