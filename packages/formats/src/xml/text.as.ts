// Reads text and the values of attributes, with their references, CDATA sections, comments and
// instructions (AssemblyScript). It must accept only what checker.ts accepts. Each function gives
// where it stopped, or `DECLINED`. A control character after the chunk ends every loop.
import { slotOf } from "../cells/keys.as";
import { CR, INPUT, LF } from "../cells/layout";
import {
  appendPoint,
  appendRange,
  appendUnits,
  byteAt,
  equal,
  firstHighLane,
  isDigit,
  isSpace,
  NO_ESCAPE,
  truncateWide,
  vectorAt,
  wideLength,
} from "../cells/strings.as";
import { writeValue } from "../cells/values.as";
import { BY_ENTITY, EXPANSION_RATIO, FREE_EXPANSION, MAX_EXPANSION } from "./constants";
import {
  AMPERSAND,
  BANG,
  BRACKET,
  endsName,
  GREATER,
  isNamePart,
  isNameStart,
  LESS,
  QUESTION,
  SEMICOLON,
  startsCdata,
  startsComment,
  TAB,
} from "./markup.as";

export const DECLINED: u32 = 0;

/** Whether the text that was last read into a cell is all white space. */
export let isBlank = false;
/** Whether the record was declined because its entities do not fit. */
export let isOutOfRoom = false;
/** How many more characters entities may add to the chunk's text. */
let room: i32 = 0;
let recordStart: u32 = 0;
let expansion: u64 = 0;

export function beginText(characters: i32): void {
  room = characters;
}

// @inline
export function beginRecord(start: u32): void {
  recordStart = start;
  expansion = 0;
  isOutOfRoom = false;
}

/** The next byte that may not stand for itself. 0xef can start U+FFFE or U+FFFF, which XML bans. */
// @inline
function nextSpecial(from: u32, quote: u32): u32 {
  // In text, `]` takes the place of the quote, and tabs and line feeds are plain.
  const spaces = i8x16.splat(quote === BRACKET ? -1 : 0);
  let block = from;
  while (true) {
    const bytes = vectorAt(block);
    const plain = v128.and(spaces, v128.or(equal(bytes, LF), equal(bytes, TAB)));
    const controls = v128.andnot(i8x16.lt_u(bytes, i8x16.splat(0x20)), plain);
    const markup = v128.or(
      v128.or(equal(bytes, LESS), equal(bytes, AMPERSAND)),
      v128.or(equal(bytes, quote), equal(bytes, 0xef)),
    );
    const lane = firstHighLane(v128.or(controls, markup));
    if (lane < 16) return block + lane;
    block += 16;
  }
}

// @inline
export function startsTag(at: u32): bool {
  return byteAt(at) === LESS && byteAt(at + 1) !== BANG && byteAt(at + 1) !== QUESTION;
}

// @inline
function isBanned(at: u32): bool {
  const byte = byteAt(at);
  return byte === 0xef ? (load<u16>(at + 1, INPUT) | 0x100) === 0xbfbf : byte < 0x20 && !isSpace(byte);
}

// @inline
function noteBlank(start: u32, end: u32): void {
  for (let next = start; isBlank && next < end; next++) isBlank = isSpace(byteAt(next));
}

/** Reads an attribute's value up to `quote`, or with `BRACKET` text up to a tag. It writes a cell of this kind, unless `cell` is 0. */
// @inline
export function readText(start: u32, quote: u32, cell: usize, kind: u32, budget: usize): u32 {
  const end = nextSpecial(start, quote);
  if (quote === BRACKET ? !startsTag(end) : byteAt(end) !== quote)
    return readMarkedText(start, quote, cell, kind, budget);
  if (cell !== 0) writePlain(start, end, cell, kind, budget);
  return end;
}

function writePlain(start: u32, end: u32, cell: usize, kind: u32, budget: usize): void {
  isBlank = true;
  noteBlank(start, end);
  if (end > start) writeValue(cell, start, end, kind, budget);
  else store<u64>(cell, 0);
}

function readMarkedText(from: u32, quote: u32, cell: usize, kind: u32, budget: usize): u32 {
  const isAttribute = quote !== BRACKET;
  const wideStart = wideLength();
  let start = from;
  let at = from;
  let isCdata = false;
  isBlank = true;
  while (true) {
    const end = nextSpecial(at, quote);
    const byte = byteAt(end);
    const isLast = isAttribute ? byte === quote : !isCdata && startsTag(end);
    const endsCdata = !isAttribute && (load<u32>(end, INPUT) & 0xffffff) === 0x3e5d5d;
    at = end + 1;
    if (isBanned(end)) return DECLINED;
    if (byte === 0xef || (!isLast && !endsCdata && byte > 0x20 && (isCdata || byte === BRACKET))) continue;
    if (isLast && wideLength() === wideStart) {
      if (cell !== 0) writePlain(start, end, cell, kind, budget);
      return end;
    }
    if (cell !== 0) {
      noteBlank(start, end);
      appendRange(start, end, NO_ESCAPE);
    }
    if (isLast) break;
    if (endsCdata || byte === LESS) {
      if (isAttribute || endsCdata !== isCdata) return DECLINED;
      const isMark = endsCdata || startsCdata(end);
      at = isMark ? end + (isCdata ? 3 : 9) : skipAside(end);
      if (isMark) isCdata = !isCdata;
    } else if (byte === AMPERSAND) {
      at = readReference(end, isAttribute);
    } else {
      at += u32(byte === CR && byteAt(at) === LF);
      appendPoint(isAttribute ? 0x20 : LF);
    }
    if (at === DECLINED) return DECLINED;
    if (cell === 0) truncateWide(wideStart);
    start = at;
  }
  store<i32>(cell, ~wideStart);
  store<i32>(cell, wideLength(), 4);
  return at - 1;
}

/** Passes a comment, or an instruction whose name is in ASCII. */
function skipAside(start: u32): u32 {
  const isComment = startsComment(start);
  let at = start + 4;
  if (!isComment) {
    if (byteAt(start + 1) !== QUESTION || !isNameStart(byteAt(start + 2))) return DECLINED;
    for (at = start + 2; isNamePart(byteAt(at)); ) at++;
    const isDeclaration =
      at === start + 5 && ((load<u32>(start + 2, INPUT) | 0x202020) & 0xffffff) === 0x6c6d78;
    if (isDeclaration || !(isSpace(byteAt(at)) || load<u16>(at, INPUT) === 0x3e3f)) return DECLINED;
  }
  // A comment ends at "--", which > must follow, and an instruction at "?>".
  for (const closer: u16 = isComment ? 0x2d2d : 0x3e3f; load<u16>(at, INPUT) !== closer; at++)
    if (isBanned(at)) return DECLINED;
  if (!isComment) return at + 2;
  return byteAt(at + 2) === GREATER ? at + 3 : DECLINED;
}

/** Appends what the reference at `start` stands for. */
function readReference(start: u32, isAttribute: bool): u32 {
  // "lt;", "gt;", "amp;", "quot" and "apos", as little-endian words.
  const word = load<u32>(start + 1, INPUT);
  const isLong = byteAt(start + 5) === SEMICOLON;
  if ((word & 0xffffff) === 0x3b746c) return append(LESS, start + 4);
  if ((word & 0xffffff) === 0x3b7467) return append(GREATER, start + 4);
  if (word === 0x3b706d61) return append(AMPERSAND, start + 5);
  if (word === 0x746f7571 && isLong) return append(0x22, start + 6);
  if (word === 0x736f7061 && isLong) return append(0x27, start + 6);
  if (byteAt(start + 1) !== 0x23) return readEntity(start + 1, isAttribute);
  const base: u32 = byteAt(start + 2) === 0x78 ? 16 : 10;
  let point: u32 = 0;
  let at = start + (base === 16 ? 3 : 2);
  for (; byteAt(at) !== SEMICOLON; at++) {
    const letter = (byteAt(at) | 0x20) - 0x61;
    const digit = letter < 6 ? letter + 10 : isDigit(at) ? byteAt(at) - 0x30 : base;
    point = point * base + digit;
    if (digit >= base || point > 0x10ffff) return DECLINED;
  }
  const isAllowed = (point >= 0x20 || isSpace(point)) && point - 0xd800 >= 0x800 && (point | 1) !== 0xffff;
  return isAllowed ? append(point, at + 1) : DECLINED;
}

// @inline
function append(point: u32, end: u32): u32 {
  appendPoint(point);
  isBlank = isBlank && isSpace(point);
  return end;
}

/** After an entity's name in the keys come (its cost, its bytes, whether it is blank, whether it suits an attribute), and its text. */
function readEntity(name: u32, isAttribute: bool): u32 {
  let end = name;
  while (byteAt(end) !== SEMICOLON && !endsName(byteAt(end))) end++;
  const slot = slotOf(BY_ENTITY, INPUT + name, end - name);
  if (load<u32>(slot, 12) === 0 || byteAt(end) !== SEMICOLON) return DECLINED;
  const entity = <usize>load<u32>(slot, 8) + (end - name);
  const bytes = load<u32>(entity, 4);
  expansion += load<u32>(entity);
  // The record is at least this long, so the plain code allows at least this much.
  const allowance = min<u64>(FREE_EXPANSION + EXPANSION_RATIO * <u64>(end - recordStart), MAX_EXPANSION);
  isOutOfRoom = <i32>(bytes >> 1) > room;
  if (isOutOfRoom || expansion > allowance || (isAttribute && load<u32>(entity, 12) === 0)) return DECLINED;
  room -= bytes >> 1;
  appendUnits(entity + 16, bytes);
  isBlank = isBlank && load<u32>(entity, 8) !== 0;
  return end + 1;
}
