// Frames JSON values (AssemblyScript). `plainValueEnd` in framing.ts is the reference for this.

import { INCOMPLETE } from "../cells/layout";
import { bitWeights, maskOf } from "../cells/masks.as";
import { byteAt, equal, isDigit, vectorAt } from "../cells/strings.as";
import { TOO_DEEP } from "./constants";

/** Square and curly brackets differ in one bit. */
// @inline
function brackets(bytes: v128): v128 {
  const curly = v128.or(bytes, i8x16.splat(0x20));
  return v128.or(equal(curly, 0x7b), equal(curly, 0x7d));
}

/** Sets each bit that has an odd number of set bits at or below it. */
// @inline
function prefixParity(bits: u64): u64 {
  let parity = bits ^ (bits << 1);
  parity ^= parity << 2;
  parity ^= parity << 4;
  parity ^= parity << 8;
  parity ^= parity << 16;
  return parity ^ (parity << 32);
}

/** The state that one block of 64 bytes leaves to the next. */
let escapedNext: u64 = 0;

// @inline
function hasBackslash(a: v128, b: v128, c: v128, d: v128): bool {
  return v128.any_true(
    v128.or(v128.or(equal(a, 0x5c), equal(b, 0x5c)), v128.or(equal(c, 0x5c), equal(d, 0x5c))),
  );
}

/** The bytes of a block that come after a backslash which is not itself escaped. */
// @inline
function escapedIn(a: v128, b: v128, c: v128, d: v128, weights: v128): u64 {
  let escaped = escapedNext;
  escapedNext = 0;
  if (!hasBackslash(a, b, c, d)) return escaped;
  let backslashes =
    maskOf(equal(a, 0x5c), equal(b, 0x5c), equal(c, 0x5c), equal(d, 0x5c), weights) & ~escaped;
  while (backslashes !== 0) {
    const lowest = backslashes & -backslashes;
    escaped |= lowest << 1;
    escapedNext = lowest >> 63;
    backslashes &= ~(lowest | escaped);
  }
  return escaped;
}

/** Where the object, array or string at `start` ends. */
export function valueEnd(start: u32, length: u32, maxDepth: i32): i32 {
  return findEnd(start, length, maxDepth, false);
}

/**
 * The walk over many records at once: gives the end of the last object or array from `start` on that
 * closes before `stop`, inside the same container. What lies between them is for their reader to check.
 */
export function skipRun(start: u32, stop: u32, maxDepth: i32): i32 {
  return findEnd(start, stop, maxDepth, true);
}

// @inline
function findEnd(start: u32, length: u32, maxDepth: i32, isRun: bool): i32 {
  const isString = !isRun && byteAt(start) === 0x22;
  const weights = bitWeights();
  let lastEnd = start;
  let depth = 0;
  let inString: u64 = 0;
  escapedNext = 0;
  for (let block = start + u32(isString); block < length; block += 64) {
    const a = vectorAt(block);
    const b = vectorAt(block + 16);
    const c = vectorAt(block + 32);
    const d = vectorAt(block + 48);
    const escaped = escapedIn(a, b, c, d, weights);
    const quotes = maskOf(equal(a, 0x22), equal(b, 0x22), equal(c, 0x22), equal(d, 0x22), weights) & ~escaped;
    if (isString) {
      if (quotes !== 0) return block + <u32>ctz(quotes) + 1;
      continue;
    }
    const quoted = prefixParity(quotes) ^ inString;
    inString = <u64>(<i64>quoted >> 63);
    // Between records a backslash escapes nothing, so a run stops at one that is outside a string.
    if (isRun && (escaped & ~quoted) !== 0) break;
    let found = maskOf(brackets(a), brackets(b), brackets(c), brackets(d), weights) & ~(quoted | escaped);
    for (; found !== 0; found &= found - 1) {
      const at = block + <u32>ctz(found);
      // Opening brackets have bit 1 set, and closing ones do not.
      depth += <i32>(byteAt(at) & 2) - 1;
      if (!isRun && depth === 0) return at + 1;
      if (<u32>depth > <u32>maxDepth || (isRun && at >= length)) return isRun ? lastEnd : TOO_DEEP;
      if (isRun) lastEnd = select(at + 1, lastEnd, depth === 0);
    }
  }
  return isRun ? lastEnd : INCOMPLETE;
}

/** Whether a range may hold more than so many opening brackets. It is far quicker than finding their depth. */
export function hasManyBrackets(start: u32, end: u32, most: i32): bool {
  let total = 0;
  for (let at = start; at < end && total <= most; ) {
    let counts = i8x16.splat(0);
    for (const last = min(at + 2048, end); at < last; at += 16)
      counts = i8x16.sub(counts, equal(v128.or(vectorAt(at), i8x16.splat(0x20)), 0x7b));
    const fours = i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(counts));
    const halves = i64x2.extract_lane(fours, 0) + i64x2.extract_lane(fours, 1);
    total += <i32>halves + <i32>(halves >> 32);
  }
  return total > most;
}

// @inline
function mayPrecedeNumber(byte: u32): bool {
  const curly = byte | 0x20;
  return byte <= 0x22 || byte === 0x2c || byte === 0x2d || byte === 0x3a || curly === 0x7b || curly === 0x7d;
}

/** Whether the chunk has 16 digits in a row where a number may start. Any such run fills an aligned word. */
export function hasLongInteger(length: u32): bool {
  for (let at: u32 = 0; at < length; at += 16) {
    const digits = i8x16.lt_u(i8x16.sub(vectorAt(at), i8x16.splat(0x30)), i8x16.splat(10));
    const full = i64x2.eq(digits, i64x2.splat(-1));
    if (!v128.any_true(full)) continue;
    for (let word = at; word < at + 16; word += 8) {
      let start = word;
      let end = word;
      while (start > 0 && isDigit(start - 1)) start--;
      while (isDigit(end)) end++;
      if (end - start >= 16 && (start === 0 || mayPrecedeNumber(byteAt(start - 1)))) return true;
      // Passing a long fraction whole keeps this linear.
      if (end > at + 32) at = (end & ~15) - 16;
      if (end > word + 16) break;
    }
  }
  return false;
}
