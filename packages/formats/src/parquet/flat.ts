/** Reads a column that has one value or null for each row. Each step is a tight loop over a batch, and nested.ts is its reference. */
import { interned } from "../cells/kernel.ts";
import type { ChunkReader, OpenPage } from "./chunk.ts";
import type { PlainBytes, StoredValues } from "./encodings.ts";
import { TextKernel } from "./kernel.ts";
import { readNumbers, type StoredNumbers, timesOf } from "./numbers.ts";
import type { Dictionary } from "./page.ts";
import { type ColumnReader, Vector } from "./vector.ts";

/** A key column's dictionary of up to this size is interned, so that a fold meets the same strings in every row group. */
const FEW_KEYS = 2 ** 12;
const NO_HINTS: unknown[] = [];

/** The kernel keeps nothing from one call to the next, so a thread needs only one. */
const texts = new TextKernel();

export class FlatReader implements ColumnReader {
  readonly #chunk: ChunkReader;
  readonly #vector: Vector;
  readonly #isKey: boolean;
  /** The latest dictionary of numbers, as `readNumbers` gives it. */
  #numbers: { dictionary: Dictionary; entries: Float64Array } | undefined;

  /** `isKey` marks the likeliest key of a fold. */
  constructor(chunk: ChunkReader, mostRows: number, isKey: boolean) {
    this.#chunk = chunk;
    this.#vector = new Vector(mostRows);
    this.#isKey = isKey;
  }

  get rowsAtHand(): number {
    const { page } = this.#chunk;
    return page ? page.count - page.level : 0;
  }

  async turnPage(): Promise<void> {
    try {
      if (!(await this.#chunk.hasValues())) throw new Error("it has fewer rows than its row group");
    } catch (thrown) {
      throw this.#chunk.invalid(thrown);
    }
  }

  take(rows: number): Vector {
    const [chunk, vector] = [this.#chunk, this.#vector];
    const page = chunk.page as OpenPage;
    const isNumeric = chunk.leaf.shortcut?.kind === "number";
    const levels = page.hasNulls ? page.definitions.subarray(page.level, page.level + rows) : undefined;
    const count = levels ? sumOf(levels) : rows;
    try {
      chunk.memory.addValues(rows * chunk.leaf.valueBytes);
      vector.values = [null];
      vector.hints = NO_HINTS;
      if (count > 0 && isNumeric) this.#readNumbers(page, count);
      else if (count > 0 && !(page.isIndexed && this.#readCodes(page, count))) this.#readValues(page, count);
    } catch (thrown) {
      throw chunk.invalid(thrown);
    }
    if (levels) spread(vector, levels, count);
    page.level += rows;
    page.value += count;
    return vector;
  }

  #readNumbers(page: OpenPage, count: number): void {
    const { dictionary, leaf } = this.#chunk;
    const rules = leaf.shortcut as { divisor: number; bound: number };
    const { codes, values } = this.#vector;
    const numbers = this.#vector.numbers.subarray(0, count);
    if (page.isIndexed && this.#numbers?.dictionary !== dictionary) {
      this.#numbers = { dictionary, entries: new Float64Array(dictionary.count) };
      if (dictionary.count > 0)
        readNumbers(dictionary.values as StoredNumbers, 0, this.#numbers.entries, rules);
    }
    const isExact =
      page.isIndexed && this.#numbers
        ? gather(this.#numbers.entries, page.values as Uint32Array, page.value, numbers)
        : readNumbers(page.values as StoredNumbers, page.value, numbers, rules);
    if (isExact) return;
    for (let at = 0; at < count; at++)
      if (Number.isNaN(numbers[at])) codes[at] = values.push(this.#plainly(page, page.value + at)) - 1;
  }

  /** Gives `false` if the rows cannot share the dictionary's values. */
  #readCodes({ values, value: from }: OpenPage, count: number): boolean {
    const [chunk, vector] = [this.#chunk, this.#vector];
    const { shared } = chunk;
    if (chunk.leaf.shortcut?.kind !== "text" || shared.length === 1) return false;
    const indexes = (values as Uint32Array).subarray(from, from + count);
    for (
      let at = copyKnown(indexes, shared, vector.codes, 0);
      at < count;
      at = copyKnown(indexes, shared, vector.codes, at)
    ) {
      const text = chunk.lookUp(indexes[at]) as string;
      if (this.#isKey && shared.length < FEW_KEYS) shared[indexes[at] + 1] = interned(text);
    }
    vector.values = vector.hints = shared;
    return true;
  }

  #readValues(page: OpenPage, count: number): void {
    const { dictionary, leaf, memory } = this.#chunk;
    const { codes } = this.#vector;
    const values: unknown[] = new Array(count + 1).fill(null);
    const stored: StoredValues = page.isIndexed ? dictionary.values : page.values;
    const { shortcut } = leaf;
    const plain = shortcut?.kind === "text" && (page.values as { plain?: PlainBytes }).plain;
    const timeAt =
      shortcut?.kind === "time" && stored.length > 0
        ? timesOf(stored as BigInt64Array, shortcut.perMs)
        : undefined;
    for (let at = 0; at < count; at++) codes[at] = at + 1;
    for (let at = 0; at < count; at++) {
      if (plain) {
        const first = page.value + at;
        at = texts.fill(plain, first, values, at + 1) - 1;
        memory.addValues(plain.bounds[page.value + at] - plain.bounds[first]);
        if (at === count) break;
      }
      const index = page.value + at;
      const time = timeAt?.(page.isIndexed ? (page.values as Uint32Array)[index] : index);
      values[at + 1] = time ?? this.#plainly(page, index);
    }
    this.#vector.values = values;
  }

  /** A value as the reference makes it. */
  #plainly({ values, isIndexed }: OpenPage, index: number): unknown {
    return isIndexed
      ? this.#chunk.lookUp((values as Uint32Array)[index])
      : this.#chunk.valueAt(values, index);
  }
}

function sumOf(levels: Uint8Array): number {
  let sum = 0;
  for (let at = 0; at < levels.length; at++) sum += levels[at];
  return sum;
}

/** Gives `false` if any number is NaN, as that of an index past the entries is. */
function gather(entries: Float64Array, indexes: Uint32Array, from: number, output: Float64Array): boolean {
  for (let at = 0; at < output.length; at++) {
    const index = indexes[from + at];
    output[at] = index < entries.length ? entries[index] : Number.NaN;
  }
  return !output.includes(Number.NaN);
}

/** Turns indexes into codes, and stops at the first whose value has not been made. */
function copyKnown(indexes: Uint32Array, shared: unknown[], codes: Int32Array, from: number): number {
  let at = from;
  for (; at < indexes.length; at++) {
    const code = indexes[at] + 1;
    if (code >= shared.length || shared[code] === undefined) break;
    codes[at] = code;
  }
  return at;
}

/** Moves the first `count` values to their rows, and makes the other rows null. */
function spread({ numbers, codes }: Vector, levels: Uint8Array, count: number): void {
  for (let row = levels.length - 1, at = count; row >= at; row--) {
    const isNull = levels[row] === 0;
    if (!isNull) at--;
    numbers[row] = isNull ? Number.NaN : numbers[at];
    codes[row] = isNull ? 0 : codes[at];
  }
}
