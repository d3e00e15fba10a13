import { isUtf8 } from "node:buffer";
import type { Charset } from "@inputformat/core";

/** Addresses that must equal those in strings.as.ts. */
const UPPER_HALF = 256;
const INPUT = 2 ** 18;
const PAGE = 2 ** 16;
const USUAL_CHUNK = 2 ** 17;
/** Kernels may touch this much past the end of the chunk and of each table. */
const PADDING = 320;
/** The tables for a longer chunk would not fit in 32 bits, so it is left to the plain scanners. */
const LONGEST_CHUNK = 2 ** 26;
/** WebAssembly memory never shrinks, so an instance that grew past this is not kept. */
const LONGEST_KEPT = 2 ** 22;

/** What every kernel exports, from strings.as.ts. */
interface StringExports {
  memory: WebAssembly.Memory;
  begin(length: number, wide: number, isSingleByte: boolean): void;
  wideLength(): number;
  asciiLength(): number;
}

/** What kernels may export, from masks.as.ts and pool.as.ts. */
interface OptionalExports {
  tuneForArm(isArm: boolean): void;
  poolSize(): number;
  poolEntry(number: number): number;
  clearPool(): void;
}

/** How many strings a column or a hole may add to the pool. */
export const POOL_BUDGET = 200;
/** Past this size, the pool is emptied before the next chunk. */
const FULL_POOL = 7000;

/** What all the spans of a chunk point into. */
export interface Strings {
  narrow: string;
  wide: string;
  pool: (string | null)[];
}

/** The text of the span at `words[at]`. `spanSource` in literal.ts must change with it. */
export function textAt(words: Int32Array, at: number, { narrow, wide }: Strings): string {
  const start = words[at];
  return start >= 0 ? narrow.substring(start, words[at + 1]) : wide.substring(~start, words[at + 1]);
}

/** The same, for a span that may be in the pool. */
export function pooledTextAt(words: Int32Array, at: number, strings: Strings): string | null {
  return words[at + 1] < 0 ? strings.pool[words[at]] : textAt(words, at, strings);
}

/**
 * A WebAssembly scan kernel and its memory, one for each thread. Scans are synchronous, so all
 * readers can share it.
 */
export class Kernel<Exports, Table extends string> {
  /** The address of each table, which is a multiple of 4. */
  readonly tables = {} as Record<Table | "wide", number>;
  /** Views of the whole memory. Like `tables`, they hold until the next `load`. */
  bytes!: Buffer;
  words!: Int32Array;
  exports!: Exports & StringExports & Partial<OptionalExports>;
  readonly #wasm: string;
  readonly #sizes: Record<string, number>;
  #module: WebAssembly.Module | undefined;
  #capacity = 0;
  #pool: Strings["pool"] = [null];
  #poolCharset: Charset | undefined;

  /** `sizes` gives the most bytes that each table can take for one byte of a chunk. */
  constructor(wasm: string, sizes: Record<Table, number>) {
    this.#wasm = wasm;
    this.#sizes = { wide: 2, ...sizes };
  }

  /** Copies a chunk in, unless it is too long. Tables are sized for at least `least` bytes. */
  load(chunk: Buffer, charset: Charset, least = 0): boolean {
    const { upperHalf } = charset;
    const length = Math.max(chunk.length, least, 1);
    if (length > LONGEST_CHUNK) return false;
    if (length > this.#capacity || (length <= USUAL_CHUNK && this.#capacity > LONGEST_KEPT))
      this.#resize(Math.max(2 ** Math.ceil(Math.log2(length)), USUAL_CHUNK));
    if (charset !== this.#poolCharset || this.#pool.length > FULL_POOL) {
      this.exports.clearPool?.();
      this.#pool = [null];
      this.#poolCharset = charset;
    }
    this.bytes.set(chunk, INPUT);
    if (upperHalf) this.bytes.write(upperHalf, UPPER_HALF, "utf16le");
    this.exports.begin(chunk.length, this.tables.wide, upperHalf !== undefined);
    return true;
  }

  /** The strings for the first `length` bytes of the chunk, unless it misread any character. */
  strings(length: number, charset: Charset): Strings | undefined {
    const ascii = this.exports.asciiLength();
    if (ascii < length && !wasReadRight(this.bytes.subarray(INPUT + ascii, INPUT + length), charset))
      return undefined;
    const { poolSize, poolEntry } = this.exports;
    for (let number = this.#pool.length; poolEntry && number < (poolSize?.() ?? 0); number++) {
      const entry = poolEntry(number);
      this.#pool.push(charset.decode(this.bytes.subarray(entry, entry + this.bytes[entry + 15])) ?? "");
    }
    const { wide } = this.tables;
    return {
      pool: this.#pool,
      narrow: this.bytes.toString("latin1", INPUT, INPUT + length),
      wide: this.bytes.toString("utf16le", wide, wide + 2 * this.exports.wideLength()),
    };
  }

  #resize(capacity: number): void {
    this.#module ??= new WebAssembly.Module(Buffer.from(this.#wasm, "base64"));
    this.exports = new WebAssembly.Instance(this.#module).exports as unknown as Exports & StringExports;
    this.exports.tuneForArm?.(process.arch.startsWith("arm"));
    this.#poolCharset = undefined;
    let end = INPUT + capacity + PADDING;
    for (const [name, size] of Object.entries(this.#sizes)) {
      this.tables[name as Table] = end;
      end += capacity * size + PADDING;
    }
    const { memory } = this.exports;
    memory.grow(Math.ceil((end - memory.buffer.byteLength) / PAGE));
    this.bytes = Buffer.from(memory.buffer);
    this.words = new Int32Array(memory.buffer);
    this.#capacity = capacity;
  }
}

/** Kernels know UTF-8 and single-byte encodings, and check neither. */
function wasReadRight(bytes: Buffer, charset: Charset): boolean {
  if (charset.isUtf8) return isUtf8(bytes);
  return (
    charset.upperHalf !== undefined &&
    (!charset.upperHalf.includes("\ufffd") || charset.decode(bytes) !== undefined)
  );
}
