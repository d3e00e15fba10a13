/** The loop that every read and every walk runs. */
import { InputError, recordTooLarge } from "../base/errors.ts";
import type { Window } from "../content/window.ts";
import type { Scanner, Sink } from "./syntax.ts";

/** A chunk of this size fits the processor's cache, and its string stays below V8's limit for large objects. */
const DEFAULT_CHUNK_SIZE = 120 * 2 ** 10;
/** Three long chunks cover one read of a window. */
const LONG_CHUNK_SIZE = 350 * 2 ** 10;
/** How far past its end a split reads at first, to finish its last record. */
const TAIL = 2 ** 12;
/** Up to this length, and this many times, a record from a pipe is scanned again as soon as more bytes come. */
const EAGER_BYTES = 2 ** 20;
const EAGER_TRIES = 64;

interface CursorLimits {
  /** Where reading is expected to end. It bounds read-ahead, and nothing else. */
  horizon: number;
  maxRecordBytes: number;
  tooLargeAdvice?: string;
  /** Whether the end of the window may be in the middle of a record that is still being written. */
  isGrowing?: boolean;
  chunkSize?: number;
  signal?: AbortSignal;
}

/**
 * Feeds a scanner from a window, a chunk at a time.
 *
 * No chunk is longer than `maxRecordBytes` plus one byte for a terminator or the end of the file.
 * So whether a record fits depends on its own bytes, not on the cuts or the chunk size, and no
 * format has to count.
 */
export class Cursor<K, V, S> {
  /** The offset of the first byte that has not been consumed. */
  position: number;
  /** What was left out at the end of a growing file, if that is more than a line. */
  unfinished: { offset: number; length: number } | undefined;
  readonly scanner: Scanner<K, V, S>;
  readonly #window: Window;
  readonly #limits: CursorLimits;
  /** The length of the last chunk, if that held no whole record. */
  #tried = 0;
  /** The least length that the next chunk must have. */
  #needed = 1;
  /** How many chunks in a row have held no whole record. */
  #tries = 0;

  constructor(window: Window, scanner: Scanner<K, V, S>, position: number, limits: CursorLimits) {
    this.#window = window;
    this.scanner = scanner;
    this.position = position;
    this.#limits = limits;
  }

  /** Whether nothing is left that starts before the offset `stop`. */
  reached(stop: number): boolean {
    return this.position >= stop || this.position >= this.#window.size;
  }

  /** Skips all that starts before the offset `stop`. */
  async walk(stop: number): Promise<void> {
    while (!this.reached(stop)) await this.step(stop);
  }

  /** Scans one chunk of what starts before the offset `stop`. */
  async step(stop: number, sink?: Sink<K, V>): Promise<void> {
    const window = this.#window;
    while (!this.stepInMemory(stop, sink)) {
      try {
        await window.load(
          this.position,
          this.#needed,
          Math.max(this.#limits.horizon, this.position + 2 * this.#tried) + TAIL,
        );
      } catch (error) {
        // The bytes that a stream gave before it failed may finish the record. The next load fails again.
        this.#needed = this.#tried + 1;
        if (window.isSeekable || !window.holds(this.position, this.#needed)) throw error;
      }
    }
  }

  /** `step`, which gives `false` if the window must load more first. */
  stepInMemory(stop: number, sink?: Sink<K, V>): boolean {
    const {
      maxRecordBytes,
      tooLargeAdvice,
      isGrowing,
      signal,
      chunkSize = sink?.takesLongChunks ? LONG_CHUNK_SIZE : DEFAULT_CHUNK_SIZE,
    } = this.#limits;
    const window = this.#window;
    // `| 0` keeps small offsets as V8's integers, so the keys of records are not boxed.
    const offset = this.position < 2 ** 30 ? this.position | 0 : this.position;
    const longest = maxRecordBytes + 1;
    window.keepFrom = offset;
    while (true) {
      signal?.throwIfAborted();
      // The last few bytes of a file's window are mostly part of a record, and not worth a scan.
      const isFew = window.isSeekable && this.#tried === 0 && offset + TAIL < stop;
      if (isFew) this.#needed = Math.min(TAIL, chunkSize, longest);
      if (!window.holds(offset, this.#needed)) return false;
      const bytes = window.view(
        offset,
        Math.min(Math.max(chunkSize, 2 * this.#tried, this.#needed), longest),
      );
      if (bytes.length === 0) return true;
      const isLast = offset + bytes.length === window.size && bytes.length < longest;
      const atEnd = isLast && !isGrowing;
      const isCutOff = isLast && !atEnd;
      const chunk = {
        bytes,
        offset,
        stop: Math.min(stop - offset, bytes.length, chunkSize),
        atEnd,
        isCutOff,
      };
      const consumed = this.scanner.scan(chunk, sink);
      if (this.scanner.isPaused) return true;
      this.position += consumed;
      this.#tried = consumed > 0 ? 0 : bytes.length;
      this.#tries = consumed > 0 ? 0 : this.#tries + 1;
      // Doubling the chunk keeps the time for a long record linear. Until that matters, it is tried as soon as a pipe has more bytes.
      const isEager =
        this.#tried < TAIL || (!window.isSeekable && this.#tried < EAGER_BYTES && this.#tries < EAGER_TRIES);
      this.#needed = Math.min(isEager ? this.#tried + 1 : this.#tried * 2, longest);
      // A try just short of the limit would be one more copy of nearly as much.
      if (!isEager && this.#needed > 0.75 * longest) this.#needed = longest;
      if (consumed > 0) return true;
      if (isCutOff) {
        if (bytes.includes(0x0a)) this.unfinished = { offset, length: bytes.length };
        this.position = window.size;
        return true;
      }
      if (atEnd) throw truncated(offset);
      if (bytes.length === longest) throw recordTooLarge(offset, maxRecordBytes, tooLargeAdvice);
    }
  }
}

function truncated(offset: number): InputError {
  const reason = "The file ends inside the record that starts here. Get a complete copy of it.";
  return new InputError("TRUNCATED", reason, { offset });
}
