// Matches records against templates (AssemblyScript). See templates.ts. `JSON.parse` is the
// reference: what this accepts must be valid JSON, but for the containers that it only frames.

import { FALSE, FORMAT_TABLES, INPUT, INTEGER, NULL, RAW, TRUE } from "../cells/layout";
import { writePooled, writePooledText } from "../cells/pool.as";
import {
  appendPoint,
  appendRange,
  byteAt,
  NO_PAIRS,
  remember,
  rewind,
  vectorAt,
  wideLength,
  writeText,
} from "../cells/strings.as";
import { TEMPLATE_SIZE } from "./constants";
import { isDigit, valueEnd } from "./frame.as";

const NO_MATCH: u32 = 0;

/**
 * For each of `count` (start, end) ranges, writes the number of the template that it matches and
 * then a cell for each hole, or else -1 and a cell of its whole text. Returns how many matched none.
 */
export function matchAll(ranges: usize, count: u32, templates: u32, length: u32, out: usize): u32 {
  // A control character after the chunk ends every loop below.
  store<u8>(INPUT + length, 0);
  let misses: u32 = 0;
  let latest: u32 = 0;
  for (let range = ranges; range < ranges + count * 8; range += 8) {
    const start = load<u32>(range);
    const end = load<u32>(range, 4);
    let next: usize = NO_MATCH;
    remember();
    for (let tries: u32 = 0; tries < templates; tries++) {
      next = match(FORMAT_TABLES + latest * TEMPLATE_SIZE, start, end, out + 4);
      if (next !== NO_MATCH) break;
      rewind();
      latest = (latest + 1) % templates;
    }
    store<i32>(out, next === NO_MATCH ? -1 : latest);
    if (next === NO_MATCH) {
      writeRaw(start, end, out + 4);
      misses++;
    }
    out = next === NO_MATCH ? out + 12 : next;
  }
  return misses;
}

/** A template is a list of (length in two bytes, budget, that many literal bytes). A hole follows each whose budget is not 0. */
function match(template: usize, start: u32, end: u32, out: usize): usize {
  let piece = template;
  let at = start;
  while (true) {
    const length = <u32>load<u16>(piece);
    if (at + length > end) return NO_MATCH;
    let done: u32 = 0;
    for (; done + 8 < length; done += 8)
      if (load<u64>(piece + done, 3) !== load<u64>(at + done, INPUT)) return NO_MATCH;
    if ((load<u64>(piece + done, 3) ^ load<u64>(at + done, INPUT)) << (<u64>(64 - 8 * (length - done))) !== 0)
      return NO_MATCH;
    at += length;
    if (load<u8>(piece, 2) === 0) return at === end ? out : NO_MATCH;
    at = byteAt(at) === 0x22 ? readString(at + 1, out, piece + 2) : readOther(at, end, out);
    if (at === NO_MATCH) return NO_MATCH;
    piece += 3 + length;
    out += 8;
  }
}

/** The next quote, backslash or control character. */
// @inline
function nextSpecial(from: u32): u32 {
  let block = from;
  while (true) {
    const bytes = vectorAt(block);
    const marks = v128.or(i8x16.eq(bytes, i8x16.splat(0x22)), i8x16.eq(bytes, i8x16.splat(0x5c)));
    const hits = v128.or(marks, i8x16.lt_u(bytes, i8x16.splat(0x20)));
    const low = i64x2.extract_lane(hits, 0);
    if (low !== 0) return block + (<u32>ctz(low) >> 3);
    const high = i64x2.extract_lane(hits, 1);
    if (high !== 0) return block + 8 + (<u32>ctz(high) >> 3);
    block += 16;
  }
}

// @inline
function readString(start: u32, out: usize, budget: usize): u32 {
  const end = nextSpecial(start);
  if (byteAt(end) !== 0x22) return readEscapedString(start, out);
  writePooledText(out, start, end, budget);
  return end + 1;
}

function readEscapedString(start: u32, out: usize): u32 {
  store<i32>(out, ~wideLength());
  let at = start;
  while (true) {
    const end = nextSpecial(at);
    appendRange(at, end, NO_PAIRS);
    if (byteAt(end) === 0x22) {
      store<i32>(out, wideLength(), 4);
      return end + 1;
    }
    const unit = byteAt(end) === 0x5c ? escapedUnit(end + 1) : -1;
    if (unit < 0) return NO_MATCH;
    appendPoint(unit);
    at = end + (byteAt(end + 1) === 0x75 ? 6 : 2);
  }
}

/** What the escape whose letter is at `at` stands for, or -1. */
function escapedUnit(at: u32): i32 {
  const letter = byteAt(at);
  if (letter === 0x22 || letter === 0x5c || letter === 0x2f) return letter;
  if (letter === 0x6e) return 0x0a;
  if (letter === 0x72) return 0x0d;
  if (letter === 0x74) return 0x09;
  if (letter === 0x62) return 0x08;
  if (letter === 0x66) return 0x0c;
  if (letter !== 0x75) return -1;
  let unit: u32 = 0;
  for (let next = at + 1; next < at + 5; next++) {
    const fromA = (byteAt(next) | 0x20) - 0x61;
    if (fromA >= 6 && !isDigit(next)) return -1;
    unit = unit * 16 + (fromA < 6 ? fromA + 10 : byteAt(next) - 0x30);
  }
  return unit;
}

// @inline
function readOther(start: u32, limit: u32, out: usize): u32 {
  if (isDigit(start) || byteAt(start) === 0x2d) return readNumber(start, out);
  if ((byteAt(start) | 0x20) === 0x7b) {
    // The depth of the whole record has been checked.
    const end = valueEnd(start, limit, i32.MAX_VALUE);
    return end < 0 || <u32>end > limit ? NO_MATCH : writeRaw(start, end, out);
  }
  // "null", "fals" and "true", as little-endian words.
  const word = load<u32>(start, INPUT);
  const isFalse = word === 0x736c6166 && byteAt(start + 4) === 0x65;
  writePooled(out, isFalse ? FALSE : word === 0x65757274 ? TRUE : NULL);
  return isFalse || word === 0x65757274 || word === 0x6c6c756e ? start + 4 + u32(isFalse) : NO_MATCH;
}

// @inline
function readNumber(start: u32, out: usize): u32 {
  const first = start + u32(byteAt(start) === 0x2d);
  let at = first;
  let value = 0;
  for (; isDigit(at); at++) value = value * 10 + <i32>byteAt(at) - 0x30;
  const digits = at - first;
  if (digits === 0 || (digits > 1 && byteAt(first) === 0x30)) return NO_MATCH;
  if (byteAt(at) === 0x2e || (byteAt(at) | 0x20) === 0x65) return readFraction(start, at, out);
  if (digits > 9 || (value === 0 && first > start)) return writeRaw(start, at, out);
  store<i32>(out, first > start ? -value : value);
  store<i32>(out, INTEGER, 4);
  return at;
}

function readFraction(start: u32, from: u32, out: usize): u32 {
  let at = from;
  if (byteAt(at) === 0x2e) {
    if (!isDigit(++at)) return NO_MATCH;
    while (isDigit(at)) at++;
  }
  if ((byteAt(at) | 0x20) === 0x65) {
    at += byteAt(at + 1) === 0x2b || byteAt(at + 1) === 0x2d ? 2 : 1;
    if (!isDigit(at)) return NO_MATCH;
    while (isDigit(at)) at++;
  }
  return writeRaw(start, at, out);
}

function writeRaw(start: u32, end: u32, out: usize): u32 {
  writeText(out, start, end);
  store<i32>(out, load<i32>(out, 4) | RAW, 4);
  return end;
}
