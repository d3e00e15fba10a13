// Finds where a record ends (AssemblyScript). `plainRecordEnd` in tokens.ts is the reference.
import { INCOMPLETE, INPUT } from "../cells/layout";
import { byteAt, equal, firstHighLane, sameBytes, vectorAt } from "../cells/strings.as";
import { BANG, endsName, GREATER, LESS, QUESTION, SLASH, startsCdata, startsComment } from "./markup.as";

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
    } else if (startsComment(next)) {
      next = after(next + 4, length, 0x3e2d2d, 3);
    } else if (startsCdata(next)) {
      next = after(next + 9, length, 0x3e5d5d, 3);
    } else if (
      name + nameLength < length &&
      endsName(byteAt(name + nameLength)) &&
      sameBytes(INPUT + name, INPUT + start + 1, nameLength)
    ) {
      next = afterTag(name + nameLength, length);
      if (next > length) return INCOMPLETE;
      if (kind === SLASH) depth--;
      else if (byteAt(next - 2) !== SLASH) depth++;
      if (depth === 0) return next;
    } else {
      next++;
    }
  }
  return INCOMPLETE;
}
