// Finds lines (AssemblyScript). `framePlainLines` in plain-lines.ts is the reference for this.
import { CR, LF } from "../cells/layout";
import { byteAt, firstHighOfTwo, vectorAt, writeText } from "../cells/strings.as";

let count: u32 = 0;

export function lineCount(): u32 {
  return count;
}

/** Writes (start, cell) at `out` for each whole line that starts before `stop`, or (start, nothing, end) without `decodes`. Returns their end. */
export function findLines(length: u32, stop: u32, atEnd: bool, decodes: bool, out: usize): u32 {
  const lf = i8x16.splat(<i8>LF);
  const cr = i8x16.splat(<i8>CR);
  let start: u32 = 0;
  count = 0;
  while (start < stop) {
    let end = start;
    while (end < length) {
      const first = vectorAt(end);
      const second = vectorAt(end + 16);
      const inFirst = v128.or(i8x16.eq(first, lf), i8x16.eq(first, cr));
      const inSecond = v128.or(i8x16.eq(second, lf), i8x16.eq(second, cr));
      if (v128.any_true(v128.or(inFirst, inSecond))) {
        end += firstHighOfTwo(inFirst, inSecond);
        break;
      }
      end += 32;
    }
    end = min(end, length);
    const isCr = byteAt(end) === CR;
    if (!atEnd && end + u32(isCr) >= length) break;
    store<u32>(out, start);
    if (decodes) writeText(out + 4, start, end);
    else store<u32>(out, end, 8);
    out += 12;
    count++;
    start = end + 1 + u32(isCr && byteAt(end + 1) === LF);
  }
  return min(start, length);
}
