// Tokenizes plain records (AssemblyScript). It must accept only what checker.ts accepts, and
// declines all that is rare: comments, processing instructions, and entities beyond XML's own five.
// Names are left for kernel.ts to check.
import { CR, INCOMPLETE, INPUT, LF } from "../cells/layout";
import { writePooledText } from "../cells/pool.as";
import {
  appendPoint,
  appendRange,
  byteAt,
  equal,
  firstHighLane,
  NO_PAIRS,
  remember,
  rewind,
  vectorAt,
  wideLength,
} from "../cells/strings.as";
import { END, TEXT } from "./constants";
import {
  AMPERSAND,
  BANG,
  BRACKET,
  EQUALS,
  endsName,
  GREATER,
  isSpace,
  LESS,
  QUESTION,
  SLASH,
  sameBytes,
  startsCdata,
  TAB,
} from "./markup.as";
import { BUDGETS, makeRoomForNames, NAMES, numberOfName, STACK } from "./names.as";

let elementNumber: u64 = 0;
/** Where reading has come to, and where the next token goes. */
let at: u32 = 0;
let out: usize = 0;
let isBlank = false;

/** Starts a chunk's tokens at `table`. */
export function beginTokens(table: usize, length: u32): void {
  out = table;
  // A control character after the chunk makes every loop below decline.
  store<u8>(INPUT + length, 0);
  makeRoomForNames();
}

export function tokensEnd(): usize {
  return out;
}

/** Reads a name, and gives its number. */
function readName(): i32 {
  const start = at;
  let end = start;
  let hash: u32 = 0;
  for (; !endsName(byteAt(end)); end++) hash = hash * 31 + byteAt(end);
  at = end;
  return end === start ? INCOMPLETE : numberOfName(start, end - start, hash);
}

// @inline
function skipSpace(): void {
  while (isSpace(byteAt(at))) at++;
}

/** Reads a reference to a character or to one of XML's five entities. Gives 0 for any other. */
function readReference(): u32 {
  const word = load<u32>(at + 1, INPUT);
  const isLong = byteAt(at + 5) === 0x3b;
  if ((word & 0xffffff) === 0x3b746c) return pass(4, LESS);
  if ((word & 0xffffff) === 0x3b7467) return pass(4, GREATER);
  if (word === 0x3b706d61) return pass(5, AMPERSAND);
  if (word === 0x746f7571 && isLong) return pass(6, 0x22);
  if (word === 0x736f7061 && isLong) return pass(6, 0x27);
  if (byteAt(at + 1) !== 0x23) return 0;
  const base: u32 = byteAt(at + 2) === 0x78 ? 16 : 10;
  let point: u32 = 0;
  for (at += base === 16 ? 3 : 2; byteAt(at) !== 0x3b; at++) {
    const letter = (byteAt(at) | 0x20) - 0x61;
    const digit = letter < 6 ? letter + 10 : byteAt(at) - 0x30 < 10 ? byteAt(at) - 0x30 : base;
    point = point * base + digit;
    if (digit >= base || point > 0x10ffff) return 0;
  }
  const isBanned = (point < 0x20 && !isSpace(point)) || point - 0xd800 < 0x800 || (point | 1) === 0xffff;
  return pass(1, isBanned ? 0 : point);
}

// @inline
function pass(length: u32, point: u32): u32 {
  at += length;
  return point;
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
function noteBlank(start: u32, end: u32): void {
  for (let next = start; isBlank && next < end; next++) isBlank = isSpace(byteAt(next));
}

/** Reads an attribute's value up to `quote`, or with `BRACKET` text up to a tag, and writes its cell. `name` pays for the pool. */
function readText(cell: usize, quote: u32, name: i32): bool {
  const isAttribute = quote !== BRACKET;
  const wideStart = wideLength();
  let start = at;
  let isCdata = false;
  isBlank = !isAttribute;
  while (true) {
    const end = nextSpecial(at, quote);
    const byte = byteAt(end);
    const isLast = isAttribute ? byte === quote : byte === LESS && !isCdata && !startsCdata(end);
    const endsCdata = !isAttribute && (load<u32>(end, INPUT) & 0xffffff) === 0x3e5d5d;
    at = end + 1;
    if (byte === 0xef && (load<u16>(end + 1, INPUT) | 0x100) === 0xbfbf) return false;
    if (byte === 0xef || (!isLast && !endsCdata && byte > 0x20 && (isCdata || byte === BRACKET))) continue;
    noteBlank(start, end);
    at = end;
    if (isLast && wideLength() === wideStart) {
      if (end > start) writePooledText(cell, start, end, BUDGETS + name);
      else store<u64>(cell, 0);
      return true;
    }
    appendRange(start, end, NO_PAIRS);
    if (isLast) break;
    if (endsCdata || byte === LESS) {
      if (isAttribute || endsCdata !== isCdata) return false;
      at += isCdata ? 3 : 9;
      isCdata = !isCdata;
    } else if (byte === AMPERSAND) {
      const point = readReference();
      if (point === 0) return false;
      appendPoint(point);
      isBlank = isBlank && isSpace(point);
    } else {
      if (!isSpace(byte)) return false;
      at += byte === CR && byteAt(end + 1) === LF ? 2 : 1;
      appendPoint(isAttribute ? 0x20 : LF);
    }
    start = at;
  }
  store<i32>(cell, ~wideStart);
  store<i32>(cell, wideLength(), 4);
  return true;
}

/** Reads a start tag up to its `/` or `>`. Writes (name, attributes, children, keeps text), and (name, cell) for each attribute. */
function readStartTag(): bool {
  const element = out;
  at++;
  const name = readName();
  if (name === INCOMPLETE) return false;
  store<i32>(element, name);
  store<u32>(element, 0, 4);
  store<u64>(element, 0, 8);
  out += 16;
  elementNumber++;
  while (isSpace(byteAt(at))) {
    skipSpace();
    if (byteAt(at) === SLASH || byteAt(at) === GREATER) break;
    const attribute = readName();
    if (attribute === INCOMPLETE || load<u64>(NAMES + attribute * 16, 8) === elementNumber) return false;
    store<u64>(NAMES + attribute * 16, elementNumber, 8);
    skipSpace();
    if (byteAt(at++) !== EQUALS) return false;
    skipSpace();
    const quote = byteAt(at++);
    if ((quote !== 0x22 && quote !== 0x27) || !readText(out + 4, quote, attribute)) return false;
    at++;
    store<i32>(out, attribute);
    store<u32>(element, load<u32>(element, 4) + 1, 4);
    out += 12;
  }
  return true;
}

/** Writes the tokens of the element at `start`, and gives its end, or declines it. */
export function tokenize(start: u32, maxDepth: u32): i32 {
  const first = out;
  at = start;
  remember();
  if (readElement(maxDepth)) return at;
  out = first;
  rewind();
  return INCOMPLETE;
}

function readElement(maxDepth: u32): bool {
  // Each open element has (its token, child elements, pieces of text, whether any is not blank).
  let top = STACK - 16;
  do {
    if (byteAt(at + 1) === SLASH) {
      const entry = NAMES + load<u32>(load<u32>(top)) * 16;
      const length = load<u32>(entry, 4);
      if (!sameBytes(load<u32>(entry), INPUT + at + 2, length)) return false;
      at += 2 + length;
      skipSpace();
      if (byteAt(at++) !== GREATER) return false;
      top = close(top);
    } else {
      if (top + 16 >= STACK + maxDepth * 16 || byteAt(at + 1) === BANG || byteAt(at + 1) === QUESTION)
        return false;
      if (top >= STACK) store<u32>(top, load<u32>(top, 4) + 1, 4);
      top += 16;
      v128.store(top, i32x4.replace_lane(i32x4.splat(0), 0, <i32>out));
      if (!readStartTag()) return false;
      if (byteAt(at) === SLASH) {
        at++;
        top = close(top);
      }
      if (byteAt(at++) !== GREATER) return false;
    }
    if (top >= STACK && (byteAt(at) !== LESS || byteAt(at + 1) === BANG)) {
      if (!readText(out + 4, BRACKET, load<i32>(load<u32>(top)))) return false;
      const start = load<i32>(out, 4);
      if ((start < 0 ? ~start : start) === load<i32>(out, 8)) continue;
      store<i32>(out, TEXT);
      out += 12;
      store<u32>(top, load<u32>(top, 8) + 1, 8);
      if (!isBlank) store<u32>(top, 1, 12);
    }
  } while (top >= STACK);
  return true;
}

// @inline
function close(top: usize): usize {
  const element = <usize>load<u32>(top);
  const elements = load<u32>(top, 4);
  const keepsText = elements === 0 || load<u32>(top, 12) !== 0;
  store<u32>(element, elements + (keepsText ? load<u32>(top, 8) : 0), 8);
  store<u32>(element, u32(keepsText), 12);
  store<i32>(out, END);
  out += 4;
  return top - 16;
}
