/** Decodes input that cannot be cut, in one thread, and finds the checkpoints from which others read its pieces. */
import { InputError } from "../base/errors.ts";
import type { Helpers } from "../content/codecs/codec.ts";
import type { LineCount } from "../content/lines.ts";
import { ContentLog } from "../content/log.ts";
import { Window } from "../content/window.ts";
import { locate } from "../read/locate.ts";
import type { ReadOptions } from "../read/options.ts";
import type { Piece, PieceBytes } from "../read/piece.ts";
import type { Checkpoint, FileSplit } from "../read/split.ts";
import { openStored, type ReaderConfig, SyntaxFile } from "../read/syntax-file.ts";
import { SHORT_PROOF } from "./checkpoints.ts";
import { checkpointOf } from "./stretches.ts";

/** A piece, with its content. That is kept until `release`. */
export interface CutPiece extends PieceBytes {
  piece: Piece;
  /** The stored bytes that were decoded since the piece before. */
  storedBytes: number;
  /** As much of its content as has been decoded by now. */
  ready(): Uint8Array[];
  release(): void;
}

interface CutOptions extends ReadOptions {
  size: number;
  /** How many pieces at the start to pass over. */
  skip: number;
  /** The most pieces that may be waiting for their release. */
  ahead: number;
  helpers?: Helpers;
  signal: AbortSignal;
}

/** What stands at a cut. */
type Found = "piece" | "end" | "damage";

/** A reader mostly needs no more than this after its piece, to finish its last record. */
const TAIL = 2 ** 14;
/** Each file that is cut takes the next number, for `Piece.file`. */
let nextFile = 0;

/** Yields the pieces, those of a pipe as soon as their starts are known, and ends when all have been released. A file that can be cut has none. */
export async function* cutPieces<K, V>(
  reading: ReaderConfig<K, V>,
  split: FileSplit,
  options: CutOptions,
): AsyncGenerator<CutPiece> {
  const stored = await openStored(split, options);
  try {
    const file = await SyntaxFile.open(reading, stored, options, false, options.helpers).catch(
      async (error) => {
        throw await locate(error, { path: split.path, stored, isText: reading.syntax.isText });
      },
    );
    if (!file.content.isSplittable) yield* new Cutter(file, options).pieces();
  } finally {
    await stored.close();
  }
}

class Cutter<K, V> {
  readonly #file: SyntaxFile<K, V>;
  readonly #options: CutOptions;
  readonly #log: ContentLog;
  readonly #top: Uint8Array;
  readonly #open = new Set<Piece>();
  /** The latest place that is known to be between records. */
  #known: Checkpoint;
  #lines!: LineCount;
  /** Set once the walk has met a record that is too long, so that its reader need not hold it too. */
  #tooLarge: InputError | undefined;
  #onRelease = (): void => {};

  constructor(file: SyntaxFile<K, V>, options: CutOptions) {
    const { bytes, stored } = file.content;
    const top = bytes.view(0, Infinity);
    this.#file = file;
    this.#options = options;
    this.#known = file.head.first;
    this.#top = new Uint8Array(new SharedArrayBuffer(top.length));
    this.#top.set(top);
    this.#log = new ContentLog(async (into) => {
      const count = await bytes.readOn(into);
      if (count === 0) await stored.verify();
      return count;
    });
  }

  async *pieces(): AsyncGenerator<CutPiece> {
    const { size, skip, ahead } = this.#options;
    const { stored, start: afterBom, charset, isGrowing, compression } = this.#file.content;
    const content = {
      start: afterBom,
      encoding: charset.name,
      isUtf8: charset.isUtf8,
      isGrowing,
      compression,
    };
    const log = this.#log;
    const file = nextFile++;
    await log.reaches(this.#known.offset - 1);
    this.#lines = log.linesAt(this.#known.offset);
    let decoded = 0;
    let next: Found | undefined = "piece";
    for (let start = 0; ; start += size) {
      const found: Found = next ?? (await this.#findStart(start));
      next = undefined;
      if (found === "end") break;
      // The reader of what follows damage meets that again, and reports it in its turn.
      const end = found === "damage" ? undefined : start + size;
      const piece: Piece = { file, start, end, checkpoint: this.#known, lines: this.#lines, content };
      if (start < skip * size && end) {
        this.#release();
        continue;
      }
      this.#open.add(piece);
      // A file does not pause, so its piece goes out whole, in one message. A worker that keeps up then gets them all.
      if (stored.version) await log.reaches(start + size + TAIL).catch(() => {});
      if (stored.version && end) next = await this.#findStart(end);
      yield {
        piece,
        top: this.#top,
        storedBytes: stored.keepFrom - decoded,
        ready: () => log.slices(piece.checkpoint.offset, start + size + TAIL),
        read: (position) => this.#read(position),
        release: () => this.#release(piece),
      };
      decoded = stored.keepFrom;
      if (!end) break;
      await this.#whileOpen(ahead);
    }
    await this.#whileOpen(1);
  }

  async #read(position: number): Promise<Uint8Array[]> {
    if (position > (this.#tooLarge?.offset ?? Infinity) + TAIL) throw this.#tooLarge;
    return this.#log.read(position);
  }

  async #findStart(start: number): Promise<Found> {
    const [cut, end] = [this.#file.cutAt(start), this.#file.cutAt(start + this.#options.size)];
    try {
      if (!(await this.#log.reaches(cut))) return "end";
      if (this.#known.offset < cut) this.#known = (await this.#prove(cut, end)) ?? (await this.#walk(cut));
      this.#lines = this.#log.linesAt(this.#known.offset);
      return "piece";
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (error.code === "RECORD_TOO_LARGE") this.#tooLarge = error;
      return "damage";
    }
  }

  /** A proof may read ahead. It gets only what has been decoded, since a pipe that has paused would keep it waiting. */
  async #prove(cut: number, end: number): Promise<Checkpoint | undefined> {
    const [log, from] = [this.#log, this.#known.offset];
    const read = async (offset: number, length: number): Promise<Buffer> => {
      if (!log.holds(offset, length)) throw new RangeError("A proof has looked too far.");
      return Buffer.concat(log.slices(offset, offset + length));
    };
    // Whatever keeps a proof from its answer, the walk finds the answer or the fault.
    const aligned = await this.#file
      .align(cut, end, Math.min(SHORT_PROOF, cut - from), read)
      .catch(() => undefined);
    return typeof aligned === "object" && aligned.offset >= from && aligned.offset < end
      ? aligned
      : undefined;
  }

  async #walk(cut: number): Promise<Checkpoint> {
    const window = Window.ofContent(this.#file.content.stored.path, this.#known.offset, this.#lines, (at) =>
      this.#log.read(at),
    );
    try {
      const cursor = this.#file.cursor(this.#known, cut, window);
      await cursor.walk(cut);
      return checkpointOf(cursor);
    } finally {
      await window.close();
    }
  }

  #release(piece?: Piece): void {
    if (piece) this.#open.delete(piece);
    const [oldest = { checkpoint: this.#known }] = this.#open;
    this.#log.release(oldest.checkpoint.offset - SHORT_PROOF);
    this.#onRelease();
  }

  /** Waits while at least so many pieces are open. */
  async #whileOpen(count: number): Promise<void> {
    const { signal } = this.#options;
    const wake = (): void => this.#onRelease();
    signal.addEventListener("abort", wake);
    while (this.#open.size >= count && !signal.aborted)
      await new Promise<void>((resolve) => (this.#onRelease = resolve));
    signal.removeEventListener("abort", wake);
    signal.throwIfAborted();
  }
}
