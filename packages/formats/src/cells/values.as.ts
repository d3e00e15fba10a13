// Converts text to the types of `fields`, for all formats (AssemblyScript). It takes the usual spellings,
// and leaves the rest as text for core's fields/convert.ts, which is the reference for this.
import { AS_DATE, AS_NUMBER, AS_TEXT, DATE, FALSE, INPUT, NULL, TRUE } from "./layout";
import { writeNumber } from "./numbers.as";
import { writePooled, writePooledText } from "./pool.as";
import { byteAt, isDigit, isSpace, writeDouble, writeText, writeTimestamp } from "./strings.as";

/** Writes the cell of a range, as text, a number, a date or a boolean. */
// @inline
export function writeValue(out: usize, start: u32, end: u32, kind: u32, budget: usize): void {
  if (kind === AS_TEXT) writePooledText(out, start, end, budget);
  else if (kind !== AS_NUMBER || !writeNumber(out, start, end)) writeTrimmed(out, start, end, kind);
}

function writeTrimmed(out: usize, from: u32, to: u32, kind: u32): void {
  let start = from;
  let end = to;
  while (start < end && isSpace(byteAt(start))) start++;
  while (start < end && isSpace(byteAt(end - 1))) end--;
  let isWritten = start === end;
  if (isWritten) writePooled(out, NULL);
  else if (kind === AS_NUMBER) isWritten = writeNumber(out, start, end);
  else if (kind === AS_DATE) isWritten = writeDate(out, start, end);
  else isWritten = writeBoolean(out, start, end);
  if (!isWritten) writeText(out, from, to);
}

function writeBoolean(out: usize, start: u32, end: u32): bool {
  if (end - start > 5) return false;
  const first = byteAt(start);
  const isBit = end - start === 1 && (first | 1) === 0x31;
  // The letters in lower case, as a little-endian word.
  const word = (load<u64>(start, INPUT) | 0x2020202020) & (((<u64>1) << (8 * (end - start))) - 1);
  const isTrue = isBit ? first === 0x31 : word === 0x65757274 || word === 0x74 || word === 0x736579;
  writePooled(out, isTrue ? TRUE : FALSE);
  return isBit || isTrue || word === 0x65736c6166 || word === 0x66 || word === 0x6f6e;
}

/** Two digits, or a number too large for any part of a date. */
// @inline
function pairAt(at: u32): u32 {
  return isDigit(at) && isDigit(at + 1) ? byteAt(at) * 10 + byteAt(at + 1) - 11 * 0x30 : 10000;
}

function writeDate(out: usize, start: u32, end: u32): bool {
  const year = pairAt(start) * 100 + pairAt(start + 2);
  const month = pairAt(start + 5);
  const day = pairAt(start + 8);
  if (year > 9999 || month - 1 > 11 || byteAt(start + 4) !== 0x2d || byteAt(start + 7) !== 0x2d) return false;
  const days = daysBefore(year, month);
  if (day - 1 >= 28 && day - 1 >= <u32>(daysBefore(year, month + 1) - days)) return false;
  let at = start + 10;
  let milliseconds = 0;
  let nanoseconds = 0;
  if (at < end) {
    if ((byteAt(at) !== 0x54 && byteAt(at) !== 0x20) || !isClock(at + 1)) return false;
    milliseconds = minutesAt(at + 1) * 60000;
    at += 6;
    if (at < end && byteAt(at) === 0x3a) {
      if (pairAt(at + 1) > 59) return false;
      milliseconds += pairAt(at + 1) * 1000;
      at += 3;
      if (at < end && byteAt(at) === 0x2e && isDigit(at + 1)) {
        for (let unit = 100000000; isDigit(++at); unit /= 10) nanoseconds += unit * (byteAt(at) - 0x30);
        milliseconds += nanoseconds / 1000000;
        nanoseconds %= 1000000;
      }
    }
    const zone = at < end ? byteAt(at) : 0;
    if (zone === 0x5a) at++;
    if ((zone === 0x2b || zone === 0x2d) && isClock(at + 1)) {
      milliseconds += minutesAt(at + 1) * (zone === 0x2b ? -60000 : 60000);
      at += 6;
    }
  }
  if (at !== end) return false;
  const time = <f64>(days + <i32>day - 1) * 86400000 + milliseconds;
  if (nanoseconds === 0) writeDouble(out, time, DATE);
  else writeTimestamp(out, time, nanoseconds);
  return true;
}

// @inline
function isClock(at: u32): bool {
  return pairAt(at) < 24 && byteAt(at + 2) === 0x3a && pairAt(at + 3) < 60;
}

// @inline
function minutesAt(at: u32): i32 {
  return pairAt(at) * 60 + pairAt(at + 3);
}

/** The days from 1970 to the first of a month, from 1 to 13. Years start in March here, 400 years early, so that a leap day comes last. */
// @inline
function daysBefore(year: u32, month: u32): i32 {
  const years = year + 400 - u32(month <= 2);
  const months = month <= 2 ? month + 9 : month - 3;
  return years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 - 865565;
}
