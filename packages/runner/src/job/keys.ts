/**
 * The keys of a fold, on their way between threads. A Map of a million strings spends its time waiting for
 * memory, so keys travel as one text, and the calling thread looks them up in typed arrays.
 */
import { free } from "@inputformat/core";
import type { FoldKey } from "./define.ts";
import type { Groups } from "./outcome.ts";

/** What `typeof` gives for each kind of key, with the way back from its text. */
const KEY_TYPES: [type: string, parse: (text: string) => FoldKey][] = [
  ["string", String],
  ["number", Number],
  ["bigint", BigInt],
  ["boolean", (text) => text === "true"],
  ["object", () => null],
];
const KEY_TYPE_BITS = 3;
const TYPE_MASK = (1 << KEY_TYPE_BITS) - 1;
const FEW = 2 ** 12;
/** Groups end at about this length of text, which is far below V8's limit on a string. */
const LONGEST_NAMES = 2 ** 22;
/** How many 16-bit units come before the text of a stored key: two for its shape, and two for its number. */
const PREFIX = 4;
/** How many keys are fetched together, and how many units are decoded together. */
const AHEAD = 128;
const BLOCK = 2 ** 12;

/** Gives -1 for what cannot be a key. */
export function keyTypeOf(key: unknown): number {
  if (typeof key === "string") return 0;
  return typeof key === "object" && key !== null ? -1 : KEY_TYPES.findIndex(([type]) => type === typeof key);
}

export function toGroups(keys: FoldKey[], values: unknown[]): Groups[] {
  const all: Groups[] = [];
  const shapes = new Uint32Array(keys.length);
  for (let from = 0, to = 0; from < keys.length; from = to) {
    let names = "";
    for (; to < keys.length && names.length < LONGEST_NAMES; to++) {
      const key = keys[to];
      const name = typeof key === "string" ? key : String(key);
      shapes[to] = (name.length << KEY_TYPE_BITS) | (name === key ? 0 : keyTypeOf(key));
      names += name;
    }
    all.push({ names, shapes: shapes.slice(from, to), values: values.slice(from, to) });
  }
  return all;
}

/** Numbers keys from 0, in the order in which they first come. */
export class KeyTable {
  #count = 0;
  /** The numbers of the keys that are strings, while there are few. */
  readonly #few = new Map<string, number>();
  /** Open addressing, with two entries for each place: a hash, and where its key is in `#units`, or 0. */
  #places = new Uint32Array(2 ** 8);
  #units = new Uint16Array(2 ** 8);
  #unitsEnd = 1;
  /** `#fetchAhead` stores what it reads here, so that V8 does not drop those reads. */
  #fetched = 0;
  /** A random seed keeps input from being crafted to collide. The order of the keys does not depend on it. */
  readonly #seed = (Math.random() * 2 ** 32) | 0;

  /** About how much of the heap the keys will take once they are made. */
  get bytes(): number {
    return 2 * this.#unitsEnd;
  }

  /** The keys in order. They are made only now, so that they need not all be in memory at once. */
  *keys(): Generator<FoldKey> {
    const units = this.#units;
    const bytes = Buffer.from(units.buffer);
    // Slicing a block of text costs far less than decoding each key.
    let [block, from] = ["", 0];
    for (let at = 1; at < this.#unitsEnd; ) {
      const shape = units[at] | (units[at + 1] << 16);
      const start = at + PREFIX;
      at = start + (shape >>> KEY_TYPE_BITS);
      if (at > from + block.length)
        [block, from] = [bytes.toString("utf16le", 2 * start, 2 * (at + BLOCK)), start];
      yield KEY_TYPES[shape & TYPE_MASK][1](block.substring(start - from, at - from));
    }
  }

  /** The number of each key. */
  numbersOf(groups: Groups): Int32Array {
    const { names, shapes } = groups;
    if (this.#count + shapes.length > FEW) return this.#lookUp(groups);
    // Most folds have the same few strings in each task. V8 would take longer to optimise `#lookUp` than a Map takes for those.
    const known = this.#knownNumbers(groups);
    if (known) return known;
    const numbers = this.#lookUp(groups);
    for (let index = 0, from = 0; index < shapes.length; from += shapes[index++] >>> KEY_TYPE_BITS)
      if ((shapes[index] & TYPE_MASK) === 0)
        this.#few.set(names.substr(from, shapes[index] >>> KEY_TYPE_BITS), numbers[index]);
    return numbers;
  }

  #knownNumbers({ names, shapes }: Groups): Int32Array | undefined {
    const numbers = new Int32Array(shapes.length);
    for (let index = 0, from = 0; index < shapes.length; from += shapes[index++] >>> KEY_TYPE_BITS) {
      const number = this.#few.get(names.substr(from, shapes[index] >>> KEY_TYPE_BITS));
      if (number === undefined || shapes[index] & TYPE_MASK) return undefined;
      numbers[index] = number;
    }
    return numbers;
  }

  #lookUp({ names, shapes }: Groups): Int32Array {
    const given = new Uint16Array(names.length);
    Buffer.from(given.buffer).write(names, "utf16le");
    this.#makeRoom(shapes.length, names.length);
    const hashes = this.#hashesOf(given, shapes);
    const [places, units] = [this.#places, this.#units];
    const mask = places.length - 2;
    const numbers = new Int32Array(shapes.length);
    for (let index = 0, from = 0; index < shapes.length; index++) {
      if (index % AHEAD === 0) this.#fetchAhead(hashes.subarray(index, index + AHEAD));
      const shape = shapes[index];
      const length = shape >>> KEY_TYPE_BITS;
      let place = hashes[index] & mask;
      while (
        places[place + 1] !== 0 &&
        !(places[place] === hashes[index] && holds(units, places[place + 1], shape, given, from))
      )
        place = (place + 2) & mask;
      if (places[place + 1] === 0) {
        places[place] = hashes[index];
        places[place + 1] = this.#store(shape, given, from);
      }
      const at = places[place + 1];
      numbers[index] = units[at + 2] | (units[at + 3] << 16);
      from += length;
    }
    return numbers;
  }

  /** Reads that do not depend on each other wait for memory together, and leave in the cache what the lookups need. */
  #fetchAhead(hashes: Uint32Array): void {
    const places = this.#places;
    const units = this.#units;
    let fetched = this.#fetched;
    for (let index = 0; index < hashes.length; index++)
      fetched ^= units[places[(hashes[index] & (places.length - 2)) + 1]];
    this.#fetched = fetched;
  }

  #hashesOf(given: Uint16Array, shapes: Uint32Array): Uint32Array {
    const hashes = new Uint32Array(shapes.length);
    for (let index = 0, at = 0; index < shapes.length; index++) {
      let hash = this.#seed ^ shapes[index];
      for (const end = at + (shapes[index] >>> KEY_TYPE_BITS); at < end; at++) {
        hash = Math.imul(hash ^ given[at], 0x9e3779b1);
        hash ^= hash >>> 15;
      }
      hashes[index] = hash;
    }
    return hashes;
  }

  #store(shape: number, given: Uint16Array, from: number): number {
    const units = this.#units;
    const at = this.#unitsEnd;
    const length = shape >>> KEY_TYPE_BITS;
    units[at] = shape;
    units[at + 1] = shape >>> 16;
    units[at + 2] = this.#count;
    units[at + 3] = this.#count++ >>> 16;
    for (let unit = 0; unit < length; unit++) units[at + PREFIX + unit] = given[from + unit];
    this.#unitsEnd += PREFIX + length;
    return at;
  }

  /** Makes sure that so many keys fit, even if all are new. */
  #makeRoom(count: number, length: number): void {
    const needed = this.#unitsEnd + PREFIX * count + length;
    if (needed > this.#units.length) {
      const units = new Uint16Array(Math.max(needed, Math.min(2 * needed, 2 ** 31)));
      units.set(this.#units.subarray(0, this.#unitsEnd));
      free(new Uint8Array(this.#units.buffer));
      this.#units = units;
    }
    const old = this.#places;
    const size = 2 ** Math.ceil(Math.log2(3 * (this.#count + count)));
    if (size <= old.length) return;
    const places = new Uint32Array(size);
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let place = old[from] & (size - 2);
      while (places[place + 1] !== 0) place = (place + 2) & (size - 2);
      places[place] = old[from];
      places[place + 1] = old[from + 1];
    }
    free(new Uint8Array(old.buffer));
    this.#places = places;
  }
}

function holds(units: Uint16Array, at: number, shape: number, given: Uint16Array, from: number): boolean {
  if ((units[at] | (units[at + 1] << 16)) >>> 0 !== shape) return false;
  for (let unit = (shape >>> KEY_TYPE_BITS) - 1; unit >= 0; unit--)
    if (units[at + PREFIX + unit] !== given[from + unit]) return false;
  return true;
}
