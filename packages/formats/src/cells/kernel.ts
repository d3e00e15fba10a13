/** Runs a WebAssembly kernel over a chunk, and reads the cells that it writes. */
import { isUtf8 } from "node:buffer";
import type { Charset } from "@inputformat/core";
import { INPUT, POOL_CAPACITY, UPPER_HALF } from "./layout.ts";

const PAGE = 2 ** 16;
const USUAL_CHUNK = 2 ** 17;
/** Kernels may touch this much past the end of the chunk and of each table. */
const PADDING = 320;
/** The tables for a longer chunk would not fit in 32 bits, so it is left to the plain scanners. */
const LONGEST_CHUNK = 2 ** 26;
/** WebAssembly memory never shrinks, so an instance that grew past this is not kept. */
const LONGEST_KEPT = 2 ** 22;
/** Past this size, the pool is emptied before the next chunk. */
const FULL_POOL = 0.85 * POOL_CAPACITY;

/** What every kernel exports, from exports.as.ts. */
interface CommonExports {
  memory: WebAssembly.Memory;
  tuneForArm(isArm: boolean): void;
  begin(length: number, wide: number, isSingleByte: boolean): void;
  wideLength(): number;
  asciiLength(): number;
  poolSize(): number;
  poolEntry(number: number): number;
  clearPool(): void;
}

/** What the cells of a chunk point into. */
export interface Strings {
  narrow: string;
  wide: string;
  pool: (string | boolean | null)[];
}

/** The value of the cell at `words[at]`, which is text or in the pool. `cellSource` in builder.ts writes the same out. */
export function cellAt(
  words: Int32Array,
  at: number,
  { narrow, wide, pool }: Strings,
): string | boolean | null {
  const start = words[at];
  const end = words[at + 1];
  if (end < 0) return pool[start];
  return start >= 0 ? narrow.substring(start, end) : wide.substring(~start, end);
}

/** Compiled code holds no state, so all the instances in a thread share it. */
const modules = new Map<string, WebAssembly.Module>();

/**
 * An instance of a kernel, with its memory and what it has learned. Each format object has its own,
 * and makes it at its first chunk. Scans are synchronous, so that format's readers can share it.
 */
export class Kernel<Exports, Table extends string> {
  /** The address of each table, which is a multiple of 8. */
  readonly tables = {} as Record<Table | "wide", number>;
  /** Views of the whole memory. Like `tables`, they hold until the next `load`. */
  bytes!: Buffer;
  words!: Int32Array;
  exports!: Exports & CommonExports;
  /** The character set of the chunk. */
  charset!: Charset;
  readonly #wasm: string;
  readonly #sizes: Record<string, number>;
  #capacity = 0;
  #pool: Strings["pool"] = [];

  /** `sizes` gives the most bytes that each table can take for one byte of a chunk. */
  constructor(wasm: string, sizes: Record<Table, number>) {
    this.#wasm = wasm;
    this.#sizes = { wide: 2, ...sizes };
  }

  /** Copies a chunk in. It declines one that is too long, and all where Node has no WebAssembly, as with --jitless. */
  load(chunk: Buffer, charset: Charset, leastRoom = 0): boolean {
    const length = Math.max(chunk.length, leastRoom, 1);
    if (length > LONGEST_CHUNK || typeof WebAssembly === "undefined") return false;
    const isNew = length > this.#capacity || (length <= USUAL_CHUNK && this.#capacity > LONGEST_KEPT);
    if (isNew) this.#instantiate(Math.max(2 ** Math.ceil(Math.log2(length)), USUAL_CHUNK));
    const isChanged = isNew || charset !== this.charset;
    if (isChanged || this.#pool.length > FULL_POOL) {
      this.exports.clearPool();
      this.#pool = [null, false, true];
    }
    if (isChanged) {
      this.charset = charset;
      this.bytes.write(charset.upperHalf ?? "", UPPER_HALF, "utf16le");
      this.reset();
    }
    this.bytes.set(chunk, INPUT);
    this.exports.begin(chunk.length, this.tables.wide, charset.upperHalf !== undefined);
    return true;
  }

  /** The strings for the first `length` bytes of the chunk, unless the kernel has misread any character. */
  strings(length: number): Strings | undefined {
    const { bytes, exports, charset } = this;
    const ascii = exports.asciiLength();
    if (ascii < length && !wasReadRight(bytes.subarray(INPUT + ascii, INPUT + length), charset))
      return undefined;
    for (let number = this.#pool.length, size = exports.poolSize(); number < size; number++) {
      const entry = exports.poolEntry(number);
      this.#pool.push(charset.decode(bytes.subarray(entry, entry + bytes[entry + 15])) ?? "");
    }
    const { wide } = this.tables;
    return {
      pool: this.#pool,
      narrow: bytes.toString("latin1", INPUT, INPUT + length),
      wide: bytes.toString("utf16le", wide, wide + 2 * exports.wideLength()),
    };
  }

  /** Called when the instance or the character set is new, so that a subclass forgets what it has learned. */
  protected reset(): void {}

  #instantiate(capacity: number): void {
    const module = modules.get(this.#wasm) ?? new WebAssembly.Module(Buffer.from(this.#wasm, "base64"));
    modules.set(this.#wasm, module);
    this.exports = new WebAssembly.Instance(module).exports as unknown as Exports & CommonExports;
    this.exports.tuneForArm(process.arch.startsWith("arm"));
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
