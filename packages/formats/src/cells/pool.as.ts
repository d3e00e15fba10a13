// Short strings that repeat, such as a city or a status, are made once (AssemblyScript).
//
// That saves making each again, and a Map that is keyed by one finds its hash ready. Each column
// has a budget of new strings, so that one which does not repeat soon stops asking.
import { FIRST_STRING, INPUT, POOL, POOL_CAPACITY, POOL_TEXT_SIZE, POOLED } from "./layout";
import { vectorAt, writeCell, writeText } from "./strings.as";

const SLOT_BITS = 15;
/** A hash table of entry numbers, a key of 16 bytes for each entry, and each entry's text. */
const SLOTS: usize = POOL;
const KEYS: usize = SLOTS + (2 << SLOT_BITS);
const TEXTS: usize = KEYS + POOL_CAPACITY * 16;
const MIXER: u64 = 0x1e3779b97f4a7c15;

let entryCount: u32 = FIRST_STRING;

export function poolSize(): u32 {
  return entryCount;
}

/** The address of an entry's text. */
export function poolEntry(number: u32): usize {
  return TEXTS + number * POOL_TEXT_SIZE;
}

export function clearPool(): void {
  memory.fill(SLOTS, 0, 2 << SLOT_BITS);
  entryCount = FIRST_STRING;
}

// @inline
export function writePooled(out: usize, number: u32): void {
  writeCell(out, number, POOLED);
}

/** Like `writeText`. The u16 at `budget` goes down with each new string, and at 1 the pool is not used. */
// @inline
export function writePooledText(out: usize, start: u32, end: u32, budget: usize): void {
  let number: u32 = 0;
  if (load<u16>(budget) > 1) {
    const length = end - start;
    if (length < 16) number = numberOfShort(start, length, budget);
    else if (length < <u32>POOL_TEXT_SIZE) number = numberOfLong(start, length, budget);
  }
  if (number === 0) writeText(out, start, end);
  else writePooled(out, number);
}

/** The key of a short string is its bytes and its length. */
// @inline
function numberOfShort(start: u32, length: u32, budget: usize): u32 {
  const isInside = i8x16.lt_u(
    i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15),
    i8x16.splat(<i8>length),
  );
  const key = i8x16.replace_lane(v128.and(vectorAt(start), isInside), 15, <i8>length);
  return numberOf(i64x2.extract_lane(key, 0), i64x2.extract_lane(key, 1), start, length, budget, false);
}

/** The key of a long string is a hash and its length. Four vectors, which may overlap, cover it without a loop. */
function numberOfLong(start: u32, length: u32, budget: usize): u32 {
  let hash = vectorAt(start);
  hash = i32x4.add(i32x4.mul(hash, i32x4.splat(0x2c1b3c6d)), vectorAt(start + min<u32>(16, length - 16)));
  hash = i32x4.add(i32x4.mul(hash, i32x4.splat(0x297a2d39)), vectorAt(start + min<u32>(32, length - 16)));
  hash = i32x4.add(i32x4.mul(hash, i32x4.splat(0x2c1b3c6d)), vectorAt(start + length - 16));
  const low = i64x2.extract_lane(hash, 0) ^ rotl(i64x2.extract_lane(hash, 1) * MIXER, 32);
  return numberOf(low, (<u64>length) << 56, start, length, budget, true);
}

// @inline
function differences(text: usize, start: u32, offset: u32): v128 {
  return v128.xor(v128.load(text + offset), vectorAt(start + offset));
}

// @inline
function isLongText(text: usize, start: u32, length: u32): bool {
  const ends = v128.or(differences(text, start, 0), differences(text, start, length - 16));
  const middle = v128.or(
    differences(text, start, min<u32>(16, length - 16)),
    differences(text, start, min<u32>(32, length - 16)),
  );
  return !v128.any_true(v128.or(ends, middle));
}

// @inline
function numberOf(low: u64, high: u64, start: u32, length: u32, budget: usize, isLong: bool): u32 {
  let slot = <u32>(((low ^ rotl(high, 29)) * MIXER) >> (64 - SLOT_BITS));
  while (true) {
    const number = <u32>load<u16>(slot << 1, SLOTS);
    if (number === 0) break;
    if (load<u64>(number << 4, KEYS) === low && load<u64>(number << 4, KEYS + 8) === high) {
      if (!isLong || isLongText(poolEntry(number), start, length)) return number;
    }
    slot = (slot + 1) & ((1 << SLOT_BITS) - 1);
  }
  return addEntry(slot, low, high, start, length, budget);
}

function addEntry(slot: u32, low: u64, high: u64, start: u32, length: u32, budget: usize): u32 {
  store<u16>(budget, load<u16>(budget) - 1);
  if (entryCount === POOL_CAPACITY) return 0;
  store<u16>(slot << 1, entryCount, SLOTS);
  store<u64>(entryCount << 4, low, KEYS);
  store<u64>(entryCount << 4, high, KEYS + 8);
  memory.copy(poolEntry(entryCount), INPUT + start, length);
  store<u8>(poolEntry(entryCount), length, POOL_TEXT_SIZE - 1);
  return entryCount++;
}
