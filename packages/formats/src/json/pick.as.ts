// Checks a whole JSON value and finds the wanted fields in it, in one pass (AssemblyScript). What it
// does not take, valid or not, goes to `JSON.parse` and fields/json.ts, which are the reference.
import { budgetOf, cellOf, childOf, kindOf, root } from "../cells/keys.as";
import { AS_WHOLE, DESCEND, FORMAT_TABLES, INPUT, MISSING } from "../cells/layout";
import { byteAt, truncateWide, vectorAt, wideAddress, wideLength } from "../cells/strings.as";
import { BY_BYTES, BY_INDEX, BY_UTF16 } from "./constants";
import { appendString, INVALID, nextSpecial, readScalar, skipBare, skipString, writeRaw } from "./scalars.as";

/**
 * Records mostly have the keys of the one before, so each key is first compared with the one that stood in
 * its place. A guess has 32 bytes of text up to the colon, a mask of them, and these numbers. Guesses and
 * an array's index use the room for templates, since a format has either those or fields.
 */
const MASK = 32;
const NODE = 64;
const LENGTH = 68;
const CHILD = 72;
const GUESS_SIZE = 80;
const GUESS_COUNT = 256;
const GUESSES: usize = FORMAT_TABLES + 16;

let keyNumber: u32 = 0;
let foundChild: u32 = 0;
/** A bit for each byte that counts as white space. In JSON Lines, line ends do not. */
let spaces: u64 = 0;
let cells: usize = 0;

export function allowLineEnds(areAllowed: bool): void {
  spaces = areAllowed ? 0x100002600 : 0x100000200;
  // A guess may hold a line end, or be of another character set.
  for (let index = 0; root !== 0 && index < GUESS_COUNT; index++)
    store<u32>(GUESSES + index * GUESS_SIZE, 0, NODE);
}

// @inline
export function skipSpace(from: u32): u32 {
  let at = from;
  while (byteAt(at) <= 0x20 && ((spaces >> byteAt(at)) & 1) !== 0) at++;
  return at;
}

/** Fills in the cells at `out` from the value at `start`, and gives its end, or `INVALID`. */
// @inline
export function pick(start: u32, maxDepth: i32, out: usize): u32 {
  cells = out;
  keyNumber = 0;
  return readNode(start, root, maxDepth);
}

// @inline
function skipScalar(start: u32, first: u32): u32 {
  return first === 0x22 ? skipString(start + 1) : skipBare(start, first);
}

function readNode(start: u32, node: u32, depthLeft: i32): u32 {
  const kind = kindOf(node);
  const cell = cellOf(node, cells);
  const first = byteAt(start);
  const isContainer = (first | 0x20) === 0x7b;
  if (<i32>kind < AS_WHOLE && !isContainer) return readScalar(start, cell, kind, budgetOf(node));
  const inner = kind === DESCEND ? node : 0;
  // A key that comes twice would have to take back what was found under the first.
  if (inner !== 0 && load<i32>(cell, 4) !== MISSING) return INVALID;
  store<i32>(cell, 0, 4);
  let end: u32;
  if (isContainer)
    end = first === 0x7b ? readObject(start, inner, depthLeft) : readArray(start, inner, depthLeft);
  else end = skipScalar(start, first);
  if (end !== INVALID && inner === 0) writeRaw(start, end, cell);
  return end;
}

/** Passes a key and its colon. Unless `node` is 0, it sets `foundChild`. */
// @inline
function readKey(start: u32, node: u32): u32 {
  let at = start;
  if (byteAt(at) !== 0x22) {
    at = skipSpace(at);
    if (byteAt(at) !== 0x22) return INVALID;
  }
  const key = at + 1;
  at = nextSpecial(key);
  if (byteAt(at) === 0x22) {
    if (node !== 0) foundChild = childOf(node, BY_BYTES, INPUT + key, at - key);
    at++;
  } else {
    const before = wideLength();
    at = appendString(key);
    if (node !== 0) foundChild = childOf(node, BY_UTF16, wideAddress(before), (wideLength() - before) << 1);
    truncateWide(before);
    if (at === INVALID) return INVALID;
  }
  if (byteAt(at) === 0x3a) return at + 1;
  at = skipSpace(at);
  return byteAt(at) === 0x3a ? at + 1 : INVALID;
}

// @inline
function isGuessed(guess: usize, at: u32, node: u32): bool {
  const first = v128.and(v128.xor(vectorAt(at), v128.load(guess)), v128.load(guess, MASK));
  const second = v128.and(v128.xor(vectorAt(at + 16), v128.load(guess, 16)), v128.load(guess, MASK + 16));
  return !v128.any_true(v128.or(first, second)) && load<u32>(guess, NODE) === node;
}

/** Reads a key into a guess. One that is too long to compare gets no node, and so never matches. */
function learnKey(guess: usize, at: u32, node: u32): bool {
  const end = readKey(at, node);
  if (end === INVALID) return false;
  const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  v128.store(guess, vectorAt(at));
  v128.store(guess, vectorAt(at + 16), 16);
  v128.store(guess, i8x16.lt_s(lanes, i8x16.splat(<i8>(end - at))), MASK);
  v128.store(guess, i8x16.lt_s(lanes, i8x16.splat(<i8>(end - at - 16))), MASK + 16);
  store<u32>(guess, end - at <= 32 ? node : 0, NODE);
  store<u32>(guess, end - at, LENGTH);
  store<u32>(guess, foundChild, CHILD);
  return true;
}

/** With the node 0, this and `readArray` only check. */
function readObject(start: u32, node: u32, depthLeft: i32): u32 {
  if (depthLeft <= 0) return INVALID;
  let at = skipSpace(start + 1);
  if (byteAt(at) === 0x7d) return at + 1;
  while (true) {
    let child: u32 = 0;
    if (node === 0) {
      at = readKey(at, 0);
    } else {
      const guess = GUESSES + (keyNumber++ & (GUESS_COUNT - 1)) * GUESS_SIZE;
      if (!isGuessed(guess, at, node) && !learnKey(guess, at, node)) return INVALID;
      at += load<u32>(guess, LENGTH);
      child = load<u32>(guess, CHILD);
    }
    if (at === INVALID) return INVALID;
    at = skipSpace(at);
    const first = byteAt(at);
    if (child !== 0) at = readNode(at, child, depthLeft - 1);
    else if ((first | 0x20) !== 0x7b) at = skipScalar(at, first);
    else at = first === 0x7b ? readObject(at, 0, depthLeft - 1) : readArray(at, 0, depthLeft - 1);
    if (at === INVALID) return INVALID;
    if (byteAt(at) !== 0x2c) {
      at = skipSpace(at);
      if (byteAt(at) !== 0x2c) return byteAt(at) === 0x7d ? at + 1 : INVALID;
    }
    at++;
  }
}

function readArray(start: u32, node: u32, depthLeft: i32): u32 {
  if (depthLeft <= 0) return INVALID;
  let at = skipSpace(start + 1);
  if (byteAt(at) === 0x5d) return at + 1;
  let index = 0;
  while (true) {
    if (node !== 0) store<u32>(FORMAT_TABLES, index++);
    const child = node !== 0 ? childOf(node, BY_INDEX, FORMAT_TABLES, 4) : 0;
    const first = byteAt(at);
    if (child !== 0) at = readNode(at, child, depthLeft - 1);
    else if ((first | 0x20) !== 0x7b) at = skipScalar(at, first);
    else at = first === 0x7b ? readObject(at, 0, depthLeft - 1) : readArray(at, 0, depthLeft - 1);
    if (at === INVALID) return INVALID;
    at = skipSpace(at);
    if (byteAt(at) !== 0x2c) return byteAt(at) === 0x5d ? at + 1 : INVALID;
    at = skipSpace(at + 1);
  }
}
