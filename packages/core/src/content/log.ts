/**
 * Content that can be decoded only once, held for several readers in memory that threads share.
 * It is decoded as far as any reader asks, and kept until it is released.
 */
import { type LineCount, LineCounter } from "./lines.ts";

const SEGMENT = 2 ** 20;

export class ContentLog {
  /** How much has been decoded. */
  #end = 0;
  readonly #read: (into: Uint8Array) => Promise<number>;
  /** The segments that are held, by their numbers from the start of the content. */
  readonly #segments = new Map<number, Buffer>();
  /** Shared memory is freed only once every thread has collected its garbage, so it is used again instead. */
  readonly #spare: Buffer[] = [];
  #isEnded = false;
  /** The read that is under way. It stays rejected after damage, so that every reader which gets that far meets it. */
  #pulling: Promise<void> | undefined;
  readonly #lines = new LineCounter();
  #counted = 0;

  /** `read` gives the next bytes of the content, and 0 at its end. */
  constructor(read: (into: Uint8Array) => Promise<number>) {
    this.#read = read;
  }

  /** Whether there is a byte at `offset`. */
  async reaches(offset: number): Promise<boolean> {
    while (offset >= this.#end && !this.#isEnded) {
      this.#pulling ??= this.#pull();
      await this.#pulling;
    }
    return offset < this.#end;
  }

  /** Views of what has been decoded between two offsets. */
  slices(from: number, to: number): Buffer[] {
    const slices: Buffer[] = [];
    for (let at = from; at < Math.min(to, this.#end); at += slices[slices.length - 1].length) {
      const segment = this.#segments.get(Math.floor(at / SEGMENT)) as Buffer;
      slices.push(segment.subarray(at % SEGMENT, (at % SEGMENT) + Math.min(to, this.#end) - at));
    }
    return slices;
  }

  /** Waits for the bytes from `position`, and gives some of them, or none at the end. */
  async read(position: number): Promise<Buffer[]> {
    await this.reaches(position);
    return this.slices(position, position + SEGMENT);
  }

  /** Whether so many bytes from `offset`, or all that the content has, are here now. */
  holds(offset: number, length: number): boolean {
    return (
      (this.#isEnded || offset + length <= this.#end) &&
      (offset >= this.#end || this.#segments.has(Math.floor(offset / SEGMENT)))
    );
  }

  /** The count of lines up to `offset`, which must not fall from one call to the next. */
  linesAt(offset: number): LineCount {
    for (const bytes of this.slices(this.#counted, offset)) this.#lines.add(bytes);
    this.#counted = offset;
    return { ...this.#lines };
  }

  release(before: number): void {
    for (const [number, segment] of this.#segments) {
      if ((number + 1) * SEGMENT > Math.min(before, this.#counted)) return;
      this.#segments.delete(number);
      this.#spare.push(segment);
    }
  }

  async #pull(): Promise<void> {
    const number = Math.floor(this.#end / SEGMENT);
    const at = this.#end % SEGMENT;
    if (at === 0)
      this.#segments.set(number, this.#spare.pop() ?? Buffer.from(new SharedArrayBuffer(SEGMENT)));
    const count = await this.#read((this.#segments.get(number) as Buffer).subarray(at));
    this.#end += count;
    this.#isEnded = count === 0;
    this.#pulling = undefined;
  }
}
