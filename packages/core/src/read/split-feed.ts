import { InputError, publicPath } from "../errors.ts";
import type { Checkpoint, FileSplit, InputRecord, ReadOptions, Seam } from "../interfaces.ts";
import { unfinishedNotice, warnOnce } from "../notices.ts";
import type { Cursor } from "./cursor.ts";
import { OpenedFile, type Reading } from "./opened-file.ts";
import type { Feed } from "./record-reader.ts";
import type { Sink } from "./syntax.ts";

/**
 * The one split reader. It starts from the split's checkpoint, else from what `align` proves,
 * else from the top, walks to the split's start, and then delivers each record that starts
 * before the split's end.
 */
export class SplitFeed<K, V> implements Feed<K, V>, Sink<K, V> {
  readonly #reading: Reading<K, V>;
  readonly #split: FileSplit;
  /** What its records show. */
  readonly #path: string;
  readonly #isSplittable: boolean;
  readonly #options: ReadOptions;
  #file: OpenedFile<K, V> | undefined;
  #cursor: Cursor<K, V, unknown> | undefined;
  /** Records that start here or later are another split's. Infinite in a file's last split. */
  #stop = 0;
  #batch: InputRecord<K, V>[] = [];
  #badRecords: InputError[] = [];
  #keysAreOffsets = true;
  #isFinished = false;
  /** Whether a record of an earlier split covers all of this one. */
  #isCovered = false;
  /** Held back until the records before it have been delivered. */
  #failure: { error: unknown } | undefined;

  constructor(reading: Reading<K, V>, split: FileSplit, isSplittable: boolean, options: ReadOptions) {
    this.#reading = reading;
    this.#split = split;
    this.#path = publicPath(split.path);
    this.#isSplittable = isSplittable;
    this.#options = options;
  }

  get progress(): number {
    if (!this.#file || !this.#cursor) return 0;
    const { stored, window } = this.#file;
    if (window !== stored) return stored.keepFrom / stored.size || 0;
    const { start } = this.#split;
    const share = (this.#cursor.position - start) / (Math.min(this.#stop, this.#file.window.size) - start);
    return Math.min(Math.max(share || 0, 0), 1);
  }

  async next(): Promise<InputRecord<K, V>[] | undefined> {
    try {
      if (this.#failure) throw this.#failure.error;
      this.#cursor ??= await this.#open();
      const cursor = this.#cursor;
      if (!cursor || this.#isFinished) return undefined;
      while (!cursor.reached(this.#stop)) {
        const batch: InputRecord<K, V>[] = [];
        this.#batch = batch;
        try {
          await cursor.step(this.#stop, this);
        } catch (error) {
          this.#failure = { error };
        }
        if (this.#badRecords.length > 0) await this.#reportBadRecords();
        if (batch.length > 0) return batch;
        if (this.#failure) throw this.#failure.error;
      }
      return await this.#finish(cursor);
    } catch (error) {
      throw await this.#locate(error);
    }
  }

  async lineOf({ key }: InputRecord<K, V>): Promise<number | undefined> {
    if (!this.#keysAreOffsets) return undefined;
    return this.#file?.lineAt(key as number, this.#options.signal);
  }

  close(): Promise<void> {
    return this.#file?.close() ?? Promise.resolve();
  }

  record(offset: number, value: V): void {
    this.#batch.push({ key: this.#keyAt(offset) as K, value, path: this.#path });
  }

  keyed(key: K, value: V): void {
    this.#keysAreOffsets = false;
    this.#batch.push({ key, value, path: this.#path });
  }

  bad(error: InputError): void {
    if (!this.#options.onBadRecord) throw error;
    this.#badRecords.push(error);
  }

  #keyAt(offset: number): number {
    return offset === this.#file?.start ? 0 : offset;
  }

  /** Gives a cursor at the split's first record, or nothing if the split can own none. */
  async #open(): Promise<Cursor<K, V, unknown> | undefined> {
    // A stream's split holds all of it, even if it now proves to be a file of known size.
    const { start, isStream } = this.#split;
    const length = isStream ? Infinity : this.#split.length;
    const { signal, chunkSize } = this.#options;
    signal?.throwIfAborted();
    const file = await OpenedFile.open(this.#reading, this.#split, this.#options);
    this.#file = file;
    const { size, isSeekable } = file.stored;
    const holdsNothing = start >= size || (length === 0 && isSeekable);
    if (start > 0 ? !this.#isSplittable || !isSeekable || holdsNothing : holdsNothing && size > 0)
      return undefined;

    file.chunkSize = chunkSize;
    await file.readHead(start > 0);
    const isWhole = !this.#isSplittable || !file.window.isSeekable;
    if (isWhole && start > 0) return undefined;
    const cut = file.cutAt(start);
    const end = isWhole || start + length >= size ? Infinity : file.cutAt(start + length);
    this.#stop = end;
    const cursor = file.cursor(start === 0 ? file.first : await this.#checkpoint(file, cut), {
      horizon: end,
      chunkSize,
      signal,
    });
    if (!cursor.reached(cut)) await cursor.walk(cut);
    if (start > 0) {
      const seam: Seam = {
        path: this.#split.path,
        cut,
        side: "start",
        offset: cursor.position,
        end: Math.min(end, size),
      };
      await this.#options.onSeam?.(seam);
      this.#isCovered = cursor.reached(end);
    }
    return cursor;
  }

  async #finish(cursor: Cursor<K, V, unknown>): Promise<InputRecord<K, V>[] | undefined> {
    this.#isFinished = true;
    if (cursor.unfinished) {
      const { onUnfinished, onNotice = warnOnce() } = this.#options;
      const part = { path: this.#path, ...cursor.unfinished };
      await (onUnfinished ? onUnfinished(part) : onNotice(unfinishedNotice(part)));
    }
    this.#batch = [];
    if (this.#stop === Infinity) {
      if (!this.#file?.isGrowing) cursor.scanner.finish?.(cursor.position, this);
    } else if (!this.#isCovered)
      await this.#options.onSeam?.({
        path: this.#split.path,
        cut: this.#stop,
        side: "end",
        offset: cursor.position,
      });
    if (this.#file?.stored.mayHaveChanged) await this.#file.stored.verify();
    return this.#batch.length > 0 ? this.#batch : undefined;
  }

  async #checkpoint(file: OpenedFile<K, V>, cut: number): Promise<Checkpoint> {
    const { checkpoint, start } = this.#split;
    if (checkpoint?.framing === this.#reading.syntax.framing && checkpoint.cut <= start) return checkpoint;
    const aligned = await file.align(cut, this.#stop, Infinity);
    return typeof aligned === "object" ? aligned : file.first;
  }

  async #reportBadRecords(): Promise<void> {
    for (const error of this.#badRecords.splice(0)) {
      const offset = this.#keyAt(error.offset ?? 0);
      await this.#options.onBadRecord?.(error.at({ path: this.#split.path, offset }));
    }
  }

  /** Gives an error the path and line that its thrower could not know. */
  async #locate(error: unknown): Promise<unknown> {
    if (!(error instanceof InputError) || error.line !== undefined) return error;
    const { path } = this.#split;
    if (error.path !== undefined && error.offset === undefined) return error;
    // What looks like damage may be a write that happened under the reader.
    await this.#file?.stored.verify();
    if (error.offset === undefined) return error.at({ path });
    const line = await this.#file?.lineAt(error.offset + error.distance, this.#options.signal);
    return error.at({ path, line, offset: this.#keyAt(error.offset) });
  }
}
