// Numbers the names of elements and attributes, so that each is checked and made a string once (AssemblyScript).
import { FORMAT_TABLES, INCOMPLETE, INPUT, POOL, POOL_BUDGET } from "../cells/layout";
import { byteAt, sameBytes } from "../cells/strings.as";
import { COLON, isNamePart, isNameStart } from "./markup.as";

// The fixed tables: the open elements, a hash table of name numbers, an entry for each name, and the names' bytes.
export const STACK: usize = FORMAT_TABLES;
const SLOTS: usize = STACK + 1024 * 32;
const SLOT_COUNT: u32 = 4096;
const NAMES: usize = SLOTS + SLOT_COUNT * 4;
const MAX_NAMES: u32 = 2048;
const TEXTS: usize = NAMES + MAX_NAMES * 32;

/** The members of an entry. `LAST_OWNER` is the last element that had the name as an attribute. */
export const ADDRESS = 0;
export const LENGTH = 4;
export const LAST_OWNER = 8;
export const PREFIX_LENGTH = 16;
export const BUDGET = 20;

let nameCount: u32 = 0;
let textsEnd: usize = TEXTS;

export function names(): u32 {
  return nameCount;
}

// @inline
export function entryOf(name: u32): usize {
  return NAMES + name * 32;
}

/** The address of a name's bytes. The next name's is where they end. */
export function nameAddress(name: u32): usize {
  return name === nameCount ? textsEnd : load<u32>(entryOf(name), ADDRESS);
}

export function forgetNames(): void {
  memory.fill(SLOTS, 0, TEXTS - SLOTS);
  nameCount = 0;
  textsEnd = TEXTS;
}

/** Forgets all names once they fill half their room. */
export function makeRoomForNames(): void {
  if (nameCount >= MAX_NAMES / 2 || textsEnd - TEXTS >= (<usize>POOL - TEXTS) / 2) forgetNames();
}

// @inline
export function numberOfName(start: u32, length: u32): i32 {
  const first = load<u64>(start, INPUT);
  const word =
    length > 7 ? first ^ rotl(load<u64>(start + length - 8, INPUT), 23) : first << (64 - 8 * length);
  let slot = <u32>((((word ^ (word >> 32)) + length) * 0x1e3779b97f4a7c15) >> 52);
  for (; load<u32>(SLOTS + slot * 4) !== 0; slot = (slot + 1) & (SLOT_COUNT - 1)) {
    const name = load<u32>(SLOTS + slot * 4) - 1;
    const entry = entryOf(name);
    if (load<u32>(entry, LENGTH) === length && sameBytes(load<u32>(entry, ADDRESS), INPUT + start, length))
      return name;
  }
  return addName(slot, start, length);
}

/** Declines a name with ASCII that XML does not allow there. Its other characters are for kernel.ts to check. */
function addName(slot: u32, start: u32, length: u32): i32 {
  if (nameCount === MAX_NAMES || textsEnd + length > <usize>POOL) return INCOMPLETE;
  let prefixLength: u32 = 0;
  for (let index: u32 = 0; index < length; index++) {
    const byte = byteAt(start + index);
    if (byte < 0x80 && !(index === 0 ? isNameStart(byte) : isNamePart(byte))) return INCOMPLETE;
    if (byte === COLON) prefixLength = index + 1;
  }
  const entry = entryOf(nameCount);
  memory.copy(textsEnd, INPUT + start, length);
  store<u32>(entry, <u32>textsEnd, ADDRESS);
  store<u32>(entry, length, LENGTH);
  store<u32>(entry, prefixLength, PREFIX_LENGTH);
  store<u16>(entry, POOL_BUDGET, BUDGET);
  store<u32>(SLOTS + slot * 4, nameCount + 1);
  textsEnd += length;
  return nameCount++;
}
