// Short strings that repeat, such as a city or a status, are made once (AssemblyScript).
//
// That saves making each again, and a Map that is keyed by one finds its hash ready. Each column
// has a budget of new strings, so that one which does not repeat soon stops asking.
import { FIRST_STRING, POOL, POOL_CAPACITY, POOLED } from "./layout";
import { vectorAt, writeText } from "./strings.as";

const SLOT_BITS = 14;
/** A hash table of entry numbers, and then the entries. Each is up to 15 bytes, and their count in the 16th. */
const SLOTS: usize = POOL;
const ENTRIES: usize = SLOTS + (2 << SLOT_BITS);

let entryCount: u32 = FIRST_STRING;

export function poolSize(): u32 {
  return entryCount;
}

export function poolEntry(number: u32): usize {
  return ENTRIES + number * 16;
}

export function clearPool(): void {
  memory.fill(SLOTS, 0, 2 << SLOT_BITS);
  entryCount = FIRST_STRING;
}

// @inline
export function writePooled(out: usize, number: u32): void {
  store<u64>(out, <u64>number | ((<u64>POOLED) << 32));
}

/** Like `writeText`. The byte at `budget` goes down with each new string, and at 1 the pool is not used. */
// @inline
export function writePooledText(out: usize, start: u32, end: u32, budget: usize): void {
  const number = load<u8>(budget) > 1 && end - start < 16 ? numberOf(start, end - start, budget) : 0;
  if (number === 0) writeText(out, start, end);
  else writePooled(out, number);
}

// @inline
function numberOf(start: u32, length: u32, budget: usize): u32 {
  const isInside = i8x16.lt_u(
    i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15),
    i8x16.splat(<i8>length),
  );
  const key = i8x16.replace_lane(v128.and(vectorAt(start), isInside), 15, <i8>length);
  const low = i64x2.extract_lane(key, 0);
  const high = i64x2.extract_lane(key, 1);
  let slot = <u32>(<u64>((low ^ rotl(high, 29)) * 0x1e3779b97f4a7c15) >> (64 - SLOT_BITS));
  while (true) {
    const number = <u32>load<u16>(slot << 1, SLOTS);
    if (number === 0) break;
    if (load<i64>(number << 4, ENTRIES) === low && load<i64>(number << 4, ENTRIES + 8) === high)
      return number;
    slot = (slot + 1) & ((1 << SLOT_BITS) - 1);
  }
  if (entryCount === POOL_CAPACITY) return 0;
  store<u8>(budget, load<u8>(budget) - 1);
  store<u16>(slot << 1, entryCount, SLOTS);
  v128.store(entryCount << 4, key, ENTRIES);
  return entryCount++;
}
