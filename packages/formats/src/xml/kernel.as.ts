// Frames XML records, and tokenizes the plain ones (AssemblyScript).
//
// `plainRecordEnd` in tokens.ts is the reference for `recordEnd`. `tokenize` must accept only
// what checker.ts accepts, and declines all that is rare: comments, processing instructions, and
// entities beyond XML's own five. Names are left for tree.ts to check, once each.
import {
  appendPoint,
  appendRange,
  byteAt,
  CR,
  firstHighLane,
  INPUT,
  LF,
  NO_PAIRS,
  remember,
  rewind,
  vectorAt,
  wideLength,
  writeSpan,
} from "../shared/strings.as";

export { asciiLength, begin, wideLength } from "../shared/strings.as";

const DECLINED = -1;
const TEXT = -1;
const END = -2;

const TAB: u32 = 0x09;
const BANG: u32 = 0x21;
const AMPERSAND: u32 = 0x26;
const SLASH: u32 = 0x2f;
const LESS: u32 = 0x3c;
const EQUALS: u32 = 0x3d;
const GREATER: u32 = 0x3e;
const QUESTION: u32 = 0x3f;
const BRACKET: u32 = 0x5d;

// The fixed tables: open elements, a hash table of name numbers, each name's (address, length,
// last element that had it as an attribute), and the names' bytes.
const STACK: usize = 1024;
const SLOTS: usize = STACK + 1024 * 16;
const SLOT_COUNT: u32 = 4096;
const NAMES: usize = SLOTS + SLOT_COUNT * 4;
const MOST_NAMES: u32 = 2048;
const POOL: usize = NAMES + MOST_NAMES * 16;

let nameCount: u32 = 0;
let poolEnd: usize = POOL;
let elementNumber: u64 = 0;
/** Where reading has come to, and where the next token goes. */
let at: u32 = 0;
let out: usize = 0;
let isBlank = false;

// @inline
function equal(bytes: v128, byte: u32): v128 {
  return i8x16.eq(bytes, i8x16.splat(<i8>byte));
}

// @inline
function isSpace(byte: u32): bool {
  return byte === 0x20 || byte === LF || byte === TAB || byte === CR;
}

// @inline
function endsName(byte: u32): bool {
  return byte <= 0x20 || byte === SLASH || byte - LESS <= GREATER - LESS;
}

// @inline
function sameBytes(a: usize, b: usize, length: u32): bool {
  let done: u32 = 0;
  for (; done + 8 < length; done += 8) if (load<u64>(a + done) !== load<u64>(b + done)) return false;
  return (load<u64>(a + done) ^ load<u64>(b + done)) << (<u64>(64 - 8 * (length - done))) === 0;
}

/** The index after the first `width` bytes from `from` that equal the little-endian `marker`. */
function after(from: u32, length: u32, marker: u32, width: u32): u32 {
  const mask = (1 << (8 * width)) - 1;
  for (let block = from; block < length; block += 16) {
    for (let hits = i8x16.bitmask(equal(vectorAt(block), marker & 0xff)); hits !== 0; hits &= hits - 1) {
      const hit = block + ctz(hits);
      if ((load<u32>(hit, INPUT) & mask) === marker) return hit + width;
    }
  }
  return length + 1;
}

/** The index after the `>` of the tag that `from` is in. */
function afterTag(from: u32, length: u32): u32 {
  for (let next = from; next < length; ) {
    const byte = byteAt(next++);
    if (byte === GREATER) return next;
    if (byte === 0x22 || byte === 0x27) next = after(next, length, byte, 1);
  }
  return length + 1;
}

/**
 * Where the element at `start` ends, or -1. No `<` may stand in an attribute, so only tags of its
 * own name and the markup that can hide them matter, and the search skips all else.
 */
export function recordEnd(start: u32, nameLength: u32, length: u32): i32 {
  const initial = byteAt(start + 1);
  let depth = 0;
  let next = start;
  while (next < length) {
    const second = vectorAt(next + 1);
    const closes = v128.and(equal(second, SLASH), equal(vectorAt(next + 2), initial));
    const matters = v128.or(
      v128.or(equal(second, initial), closes),
      v128.or(equal(second, BANG), equal(second, QUESTION)),
    );
    const hits = v128.and(equal(vectorAt(next), LESS), matters);
    if (!v128.any_true(hits)) {
      next += 16;
      continue;
    }
    next += firstHighLane(hits);
    const kind = byteAt(next + 1);
    const name = next + 1 + u32(kind === SLASH);
    if (kind === QUESTION) {
      next = after(next + 2, length, 0x3e3f, 2);
    } else if (load<u32>(next, INPUT) === 0x2d2d213c) {
      next = after(next + 4, length, 0x3e2d2d, 3);
    } else if (startsCdata(next)) {
      next = after(next + 9, length, 0x3e5d5d, 3);
    } else if (
      name + nameLength < length &&
      endsName(byteAt(name + nameLength)) &&
      sameBytes(INPUT + name, INPUT + start + 1, nameLength)
    ) {
      next = afterTag(name + nameLength, length);
      if (next > length) return DECLINED;
      if (kind === SLASH) depth--;
      else if (byteAt(next - 2) !== SLASH) depth++;
      if (depth === 0) return next;
    } else {
      next++;
    }
  }
  return DECLINED;
}

// @inline
function startsCdata(index: u32): bool {
  // "<![C", "DATA" and "["
  return (
    load<u32>(index, INPUT) === 0x435b213c &&
    load<u32>(index + 4, INPUT) === 0x41544144 &&
    byteAt(index + 8) === 0x5b
  );
}

export function names(): u32 {
  return nameCount;
}

/** The address of a name's bytes. The next name's is where they end. */
export function nameAddress(name: u32): usize {
  return name === nameCount ? poolEnd : load<u32>(NAMES + name * 16);
}

/** Starts a chunk's tokens at `table`. Forgets all names once they fill half their room. */
export function beginTokens(table: usize, length: u32): void {
  out = table;
  // A control character after the chunk makes every loop below decline.
  store<u8>(INPUT + length, 0);
  if (nameCount < MOST_NAMES / 2 && poolEnd - POOL < (INPUT - POOL) / 2) return;
  memory.fill(SLOTS, 0, POOL - SLOTS);
  nameCount = 0;
  poolEnd = POOL;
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
  const length = end - start;
  if (length === 0) return DECLINED;
  let slot = (hash * 0x9e3779b1) >> 20;
  for (; load<u32>(SLOTS + slot * 4) !== 0; slot = (slot + 1) & (SLOT_COUNT - 1)) {
    const name = load<u32>(SLOTS + slot * 4) - 1;
    const entry = NAMES + name * 16;
    if (load<u32>(entry, 4) === length && sameBytes(load<u32>(entry), INPUT + start, length)) return name;
  }
  if (nameCount === MOST_NAMES || poolEnd + length > INPUT) return DECLINED;
  memory.copy(poolEnd, INPUT + start, length);
  store<u32>(NAMES + nameCount * 16, <u32>poolEnd);
  store<u32>(NAMES + nameCount * 16, length, 4);
  store<u32>(SLOTS + slot * 4, nameCount + 1);
  poolEnd += length;
  return nameCount++;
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

/** Reads an attribute's value up to `quote`, or with `BRACKET` text up to a tag, and writes its span. */
function readText(span: usize, quote: u32): bool {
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
      writeSpan(span, start, end);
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
  store<i32>(span, ~wideStart);
  store<i32>(span, wideLength(), 4);
  return true;
}

/** Reads a start tag up to its `/` or `>`. Writes (name, attributes, children, keeps text), and (name, span) for each attribute. */
function readStartTag(): bool {
  const element = out;
  at++;
  const name = readName();
  if (name === DECLINED) return false;
  store<i32>(element, name);
  store<u32>(element, 0, 4);
  store<u64>(element, 0, 8);
  out += 16;
  elementNumber++;
  while (isSpace(byteAt(at))) {
    skipSpace();
    if (byteAt(at) === SLASH || byteAt(at) === GREATER) break;
    const attribute = readName();
    if (attribute === DECLINED || load<u64>(NAMES + attribute * 16, 8) === elementNumber) return false;
    store<u64>(NAMES + attribute * 16, elementNumber, 8);
    skipSpace();
    if (byteAt(at++) !== EQUALS) return false;
    skipSpace();
    const quote = byteAt(at++);
    if ((quote !== 0x22 && quote !== 0x27) || !readText(out + 4, quote)) return false;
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
  return DECLINED;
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
      if (!readText(out + 4, BRACKET)) return false;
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
