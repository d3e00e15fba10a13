/** A unit of reading: some content, a checkpoint and an end. A split, a piece and a position each open as one. */
import { publicPath } from "../base/errors.ts";
import { unfinishedNotice, warnOnce } from "../base/notices.ts";
import type { Content } from "../content/content.ts";
import type { FileVersion } from "../fs/file-system.ts";
import { contextOf } from "./context.ts";
import type { Cursor } from "./cursor.ts";
import type { ReadOptions } from "./options.ts";
import type { Position } from "./position.ts";
import type { Sink } from "./syntax.ts";
import type { SyntaxFile } from "./syntax-file.ts";

/** Finds records step by step. `UnitFeed` does all that follows from there. */
export interface Unit<K, V> {
  readonly path: string;
  /** Left out for a stream, which has no positions. */
  readonly version: FileVersion | undefined;
  /** What is scanned, unless the format reads the file in a way of its own. */
  readonly content?: Content;
  /** Whether the content has lines. */
  readonly isText?: boolean;
  /** Whether a record belongs to the split that holds its offset, and not always to the file's first. */
  readonly isCut: boolean;
  /** Whether the file has been read whole, so that ending and closing need no waiting. */
  readonly isInMemory?: boolean;
  readonly isFinished: boolean;
  readonly progress: number;
  step(sink: Sink<K, V>): Promise<void>;
  /** `step`, which gives `false` if it would have to wait. */
  stepInMemory?(sink: Sink<K, V>): boolean;
  /** Where the next step starts. */
  checkpoint?(): Position["checkpoint"];
  /** After the end of a piece, goes on to the next, if there is one. */
  nextPiece?(): boolean;
  close(): Promise<void>;
}

/** How a file is shared among units. */
export interface UnitBounds {
  /** Records that start here or later are another unit's. It is infinite in a file's last split. */
  end: number;
  isCut: boolean;
  /** Whether the cursor has walked to a cut, and so may have passed the end already. */
  isAfterCut: boolean;
  isInMemory: boolean;
}

/** The unit of a format that has a syntax. */
export class ScanUnit<K, V> implements Unit<K, V> {
  readonly path: string;
  readonly version: FileVersion | undefined;
  readonly content: Content;
  readonly isText: boolean | undefined;
  readonly isCut: boolean;
  readonly isInMemory: boolean;
  isFinished = false;
  readonly #file: SyntaxFile<K, V>;
  readonly #cursor: Cursor<K, V, unknown>;
  readonly #range: { start: number; length: number };
  readonly #options: ReadOptions;
  /** Whether a record of an earlier unit covers all of this one. */
  readonly #isCovered: boolean;
  #end: number;
  #hasNextPiece = false;

  /** `range` is the split's, in stored bytes. */
  constructor(
    file: SyntaxFile<K, V>,
    cursor: Cursor<K, V, unknown>,
    { end, isCut, isAfterCut, isInMemory }: UnitBounds,
    range: { start: number; length: number },
    options: ReadOptions,
  ) {
    const { content, head, syntax } = file;
    this.path = content.stored.path;
    this.version = content.stored.version;
    this.content = content;
    this.isText = syntax.isText;
    this.isCut = isCut;
    this.isInMemory = isInMemory;
    this.#file = file;
    this.#cursor = cursor;
    this.#range = range;
    this.#options = options;
    this.#isCovered = isAfterCut && cursor.reached(end);
    this.#end = end;
    contextOf(options).onHead?.(head, content);
    if (head.columns) options.onColumns?.(head.columns, publicPath(this.path), head.typeOf);
  }

  get progress(): number {
    const { stored, isSplittable } = this.content;
    const { start, length } = this.#range;
    const share = isSplittable
      ? (this.#cursor.position - start) / (Math.min(this.#end, stored.size) - start)
      : stored.keepFrom / (stored.isSeekable ? stored.size : length || Infinity);
    return Math.min(Math.max(share || 0, 0), 1);
  }

  step(sink: Sink<K, V>): Promise<void> {
    return this.#cursor.reached(this.#end) ? this.#finish(sink) : this.#cursor.step(this.#end, sink);
  }

  stepInMemory(sink: Sink<K, V>): boolean {
    const cursor = this.#cursor;
    if (!cursor.reached(this.#end)) return cursor.stepInMemory(this.#end, sink);
    if (!this.isInMemory) return false;
    this.isFinished = true;
    cursor.scanner.finish?.(cursor.position, sink);
    return true;
  }

  checkpoint(): Position["checkpoint"] {
    const { position: offset, scanner } = this.#cursor;
    return { offset, state: structuredClone(scanner.state()), framing: this.#file.syntax.framing };
  }

  nextPiece(): boolean {
    if (!this.#hasNextPiece) return false;
    this.#end += contextOf(this.#options).pieceSize as number;
    this.isFinished = this.#hasNextPiece = false;
    return true;
  }

  close(): Promise<void> {
    return this.content.stored.close();
  }

  async #finish(sink: Sink<K, V>): Promise<void> {
    const { path, content } = this;
    const [cursor, end] = [this.#cursor, this.#end];
    const { onUnfinished, onNotice = warnOnce() } = this.#options;
    const { piece, pieceSize, onSeam } = contextOf(this.#options);
    const isByPieces = (piece ?? pieceSize) !== undefined;
    this.isFinished = true;
    if (cursor.unfinished) {
      const part = { path: publicPath(path), ...cursor.unfinished };
      cursor.unfinished = undefined;
      await (onUnfinished ? onUnfinished(part) : onNotice(unfinishedNotice(part)));
    }
    const isLast = end === Infinity || (isByPieces && !(await content.bytes.reaches(end)));
    if (isLast && !content.isGrowing) cursor.scanner.finish?.(cursor.position, sink);
    this.#hasNextPiece = !isLast && pieceSize !== undefined;
    if (this.#hasNextPiece) return;
    if (!isLast && !this.#isCovered) {
      if (!isByPieces) this.#file.learn(cursor.position);
      await onSeam?.({ path, cut: end, side: "end", offset: cursor.position });
    }
    if (content.stored.mayHaveChanged) await content.stored.verify();
  }
}
