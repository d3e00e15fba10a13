// Checks and reads JSON's strings, numbers and words (AssemblyScript). `JSON.parse` is the reference.
// Each function gives where its value ends, or `INVALID`. A control character after the chunk ends every loop.
import { AS_ANY, AS_TEXT, FALSE, INPUT, NULL, RAW, TRUE } from "../cells/layout";
import { nonDigits, writeNumber } from "../cells/numbers.as";
import { writePooled } from "../cells/pool.as";
import {
  appendPoint,
  appendRange,
  byteAt,
  isDigit,
  NO_ESCAPE,
  vectorAt,
  wideLength,
  writeText,
} from "../cells/strings.as";
import { writeValue } from "../cells/values.as";

export const INVALID: u32 = 0;

/** The next quote, backslash or control character. */
// @inline
export function nextSpecial(from: u32): u32 {
  let block = from;
  while (true) {
    const bytes = vectorAt(block);
    // Flipping one bit puts the quote just above the control characters.
    const hits = v128.or(
      i8x16.lt_u(v128.xor(bytes, i8x16.splat(2)), i8x16.splat(0x21)),
      i8x16.eq(bytes, i8x16.splat(0x5c)),
    );
    const low = i64x2.extract_lane(hits, 0);
    if (low !== 0) return block + (<u32>ctz(low) >> 3);
    const high = i64x2.extract_lane(hits, 1);
    if (high !== 0) return block + 8 + (<u32>ctz(high) >> 3);
    block += 16;
  }
}

/** Passes the string whose text starts at `start`. */
// @inline
export function skipString(start: u32): u32 {
  let at = nextSpecial(start);
  while (byteAt(at) !== 0x22) {
    if (byteAt(at) !== 0x5c || escapedUnit(at + 1) < 0) return INVALID;
    at = nextSpecial(at + 2);
  }
  return at + 1;
}

/** Transcodes the string whose text starts at `start` onto the end of the UTF-16 buffer. */
export function appendString(start: u32): u32 {
  let at = start;
  while (true) {
    const end = nextSpecial(at);
    appendRange(at, end, NO_ESCAPE);
    if (byteAt(end) === 0x22) return end + 1;
    const unit = byteAt(end) === 0x5c ? escapedUnit(end + 1) : -1;
    if (unit < 0) return INVALID;
    appendPoint(unit);
    at = end + (byteAt(end + 1) === 0x75 ? 6 : 2);
  }
}

/** What the escape whose letter is at `at` stands for, or -1. */
// @inline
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

/** Passes a run of digits, eight bytes at a time. */
// @inline
function skipDigits(from: u32): u32 {
  let at = from;
  while (true) {
    const others = nonDigits(load<u64>(at, INPUT));
    if (others !== 0) return at + (<u32>ctz(others) >> 3);
    at += 8;
  }
}

/** Passes a number, true, false or null, whose first byte is `first`. */
// @inline
export function skipBare(start: u32, first: u32): u32 {
  if (first > 0x39) {
    // "null", "true" and "fals", as little-endian words.
    const word = load<u32>(start, INPUT);
    if (word === 0x6c6c756e || word === 0x65757274) return start + 4;
    return word === 0x736c6166 && byteAt(start + 4) === 0x65 ? start + 5 : INVALID;
  }
  const whole = start + u32(first === 0x2d);
  let at = skipDigits(whole);
  if (at === whole || (at > whole + 1 && byteAt(whole) === 0x30)) return INVALID;
  if (byteAt(at) === 0x2e) {
    if (!isDigit(++at)) return INVALID;
    at = skipDigits(at);
  }
  if ((byteAt(at) | 0x20) === 0x65) {
    at += byteAt(at + 1) === 0x2b || byteAt(at + 1) === 0x2d ? 2 : 1;
    if (!isDigit(at)) return INVALID;
    while (isDigit(at)) at++;
  }
  return at;
}

/** Writes the cell of the value at `start`, which is no object or array, as this kind. */
// @inline
export function readScalar(start: u32, out: usize, kind: u32, budget: usize): u32 {
  const first = byteAt(start);
  if (first === 0x22) {
    const quote = nextSpecial(start + 1);
    if (byteAt(quote) === 0x22) {
      writeValue(out, start + 1, quote, kind === AS_ANY ? AS_TEXT : kind, budget);
      return quote + 1;
    }
    store<i32>(out, ~wideLength());
    const after = appendString(start + 1);
    store<i32>(out, wideLength(), 4);
    return after;
  }
  const end = skipBare(start, first);
  if (end === INVALID) return end;
  if (first > 0x39) writePooled(out, first === 0x6e ? NULL : first === 0x74 ? TRUE : FALSE);
  else if (kind !== AS_ANY) writeValue(out, start, end, kind, budget);
  else if (!writeNumber(out, start, end)) writeRaw(start, end, out);
  return end;
}

export function writeRaw(start: u32, end: u32, out: usize): void {
  writeText(out, start, end);
  store<i32>(out, load<i32>(out, 4) | RAW, 4);
}
