// Numbers the names of elements and attributes, so that JavaScript checks and makes each once (AssemblyScript).
import { FORMAT_TABLES, INCOMPLETE, INPUT, POOL, POOL_BUDGET } from "../cells/layout";
import { byteAt } from "../cells/strings.as";
import { sameBytes } from "./markup.as";

// The fixed tables: open elements, a hash table of name numbers, each name's (address, length,
// last element that had it as an attribute), each name's budget in the pool, and the names' bytes.
export const STACK: usize = FORMAT_TABLES;
const SLOTS: usize = STACK + 1024 * 16;
const SLOT_COUNT: u32 = 4096;
export const NAMES: usize = SLOTS + SLOT_COUNT * 4;
const MOST_NAMES: u32 = 2048;
export const BUDGETS: usize = NAMES + MOST_NAMES * 16;
const TEXTS: usize = BUDGETS + MOST_NAMES;

let nameCount: u32 = 0;
let textsEnd: usize = TEXTS;

export function names(): u32 {
  return nameCount;
}

/** The address of a name's bytes. The next name's is where they end. */
export function nameAddress(name: u32): usize {
  return name === nameCount ? textsEnd : load<u32>(NAMES + name * 16);
}

/** Forgets all names once they fill half their room. */
export function makeRoomForNames(): void {
  if (nameCount < MOST_NAMES / 2 && textsEnd - TEXTS < (<usize>POOL - TEXTS) / 2) return;
  memory.fill(SLOTS, 0, TEXTS - SLOTS);
  nameCount = 0;
  textsEnd = TEXTS;
}

// @inline
export function numberOfName(start: u32, length: u32, hash: u32): i32 {
  let slot = (hash * 0x9e3779b1) >> 20;
  for (; load<u32>(SLOTS + slot * 4) !== 0; slot = (slot + 1) & (SLOT_COUNT - 1)) {
    const name = load<u32>(SLOTS + slot * 4) - 1;
    const entry = NAMES + name * 16;
    if (load<u32>(entry, 4) === length && sameBytes(load<u32>(entry), INPUT + start, length)) return name;
  }
  if (nameCount === MOST_NAMES || textsEnd + length > <usize>POOL) return INCOMPLETE;
  // To the walk, a quote starts a value, so a name that holds one would be framed in two ways.
  for (let at = start; at < start + length; at++)
    if (byteAt(at) === 0x22 || byteAt(at) === 0x27) return INCOMPLETE;
  memory.copy(textsEnd, INPUT + start, length);
  store<u32>(NAMES + nameCount * 16, <u32>textsEnd);
  store<u32>(NAMES + nameCount * 16, length, 4);
  store<u8>(BUDGETS + nameCount, POOL_BUDGET);
  store<u32>(SLOTS + slot * 4, nameCount + 1);
  textsEnd += length;
  return nameCount++;
}
