// The hash table in which the JSON and XML kernels look up keys and names (AssemblyScript). keys.ts fills it.
import { DESCEND, KIND_BITS, MISSING, SPACE_BITS } from "./layout";
import { sameBytes, writeCell } from "./strings.as";

/** Each slot is (where the key leads from, its length, its address, the node that it leads to). */
let slots: usize = 0;
let slotBits: u32 = 0;
let budgets: usize = 0;
let cellCount: u32 = 0;
/** The node of a whole record, or 0 where no fields are wanted. */
export let root: u32 = 0;

export function beginKeys(table: usize, bits: u32, poolBudgets: usize, cells: u32, rootNode: u32): void {
  slots = table;
  slotBits = bits;
  budgets = poolBudgets;
  cellCount = cells;
  root = rootNode;
  memory.fill(table, 0, 16 << bits);
}

export function addKey(from: u32, address: usize, length: u32, node: u32): void {
  const slot = slotOf(from, address, length);
  store<u32>(slot, from);
  store<u32>(slot, length, 4);
  store<u32>(slot, <u32>address, 8);
  store<u32>(slot, node, 12);
}

/** The slot that holds a key, or the empty one that would. */
// @inline
export function slotOf(from: u32, address: usize, length: u32): usize {
  const first = load<u64>(address);
  const word =
    length > 7 ? first ^ rotl(load<u64>(address + length - 8), 23) : first & (((<u64>1) << (8 * length)) - 1);
  let index = <u32>(((word + ((<u64>(from * 64 + length)) << 27)) * 0x1e3779b97f4a7c15) >> (64 - slotBits));
  while (true) {
    const slot = slots + (index << 4);
    if (load<u32>(slot, 12) === 0) return slot;
    if (load<u32>(slot) === from && load<u32>(slot, 4) === length) {
      if (length === 0 || sameBytes(load<u32>(slot, 8), address, length)) return slot;
    }
    index = (index + 1) & ((1 << slotBits) - 1);
  }
}

/** The node that a key leads to, or 0. */
// @inline
export function childOf(node: u32, space: u32, address: usize, length: u32): u32 {
  return load<u32>(slotOf(((node >> KIND_BITS) << SPACE_BITS) | space, address, length), 12);
}

// @inline
export function kindOf(node: u32): u32 {
  return node & DESCEND;
}

/** Where a node's cell is, among the cells of a record. */
// @inline
export function cellOf(node: u32, cells: usize): usize {
  return cells + ((node >> KIND_BITS) << 3);
}

// @inline
export function budgetOf(node: u32): usize {
  return budgets + ((node >> KIND_BITS) << 1);
}

/** Marks all the cells of a record as missing, and gives their end. */
// @inline
export function clearCells(cells: usize): usize {
  const end = cells + (cellCount << 3);
  for (let cell = cells; cell < end; cell += 8) writeCell(cell, 0, MISSING);
  return end;
}
