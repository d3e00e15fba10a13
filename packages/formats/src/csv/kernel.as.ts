// Frames CSV rows and finds their cells (AssemblyScript). `frameRow` in framing.ts is the
// reference for this, and the proof in proof.ts follows the same grammar: change all three together.
//
// Stage one lists the delimiters, quotes and line ends, 64 bytes at a time and without a branch
// for each. Stage two runs the tokenizer over that list. A quote in an unquoted cell is a literal,
// so the usual trick of masking quoted text by quote parity would be wrong here.

import { CR, INPUT, LF, NO_BYTE, NULL } from "../cells/layout";
import { bitWeights, maskOf } from "../cells/masks.as";
import { writePooled, writePooledText } from "../cells/pool.as";
import { byteAt, vectorAt, writeWideText } from "../cells/strings.as";

export * from "../cells/exports.as";

let rowCount: u32 = 0;
let isDamaged = false;
let keep: usize = 0;
let keepLength: u32 = 0;
let nullText: usize = 0;
let nullLength: i32 = -1;

export function count(): u32 {
  return rowCount;
}

/** Whether the last scan stopped at text after a closing quote. */
export function damaged(): bool {
  return isDamaged;
}

/**
 * Chooses the columns that get cells. At `address` are a flag for each of `width` columns, one for
 * all later columns, and then the text of a null cell, if `nullBytes` is not negative. A flag
 * is 0 to skip a cell, and otherwise its column's budget in the pool.
 */
export function select(address: usize, width: u32, nullBytes: i32): void {
  keep = address;
  keepLength = width;
  nullText = address + width + 1;
  nullLength = nullBytes;
}

// @inline
function markersAt(at: u32, delimiters: v128, quotes: v128): v128 {
  const bytes = vectorAt(at);
  const ends = v128.or(i8x16.eq(bytes, i8x16.splat(<i8>LF)), i8x16.eq(bytes, i8x16.splat(<i8>CR)));
  const others = v128.or(i8x16.eq(bytes, delimiters), i8x16.eq(bytes, quotes));
  return v128.or(ends, others);
}

/** Writes the index of the lowest marker in `mask` to a slot, and returns the mask without it. */
// @inline
function pop(mask: u64, block: u32, slot: usize): u64 {
  store<u32>(slot, block + <u32>ctz(mask));
  return mask & (mask - 1);
}

function listMarkers(length: u32, delimiter: u32, quote: u32, out: usize): void {
  const delimiters = i8x16.splat(<i8>(delimiter === NO_BYTE ? LF : delimiter));
  const quotes = i8x16.splat(<i8>(quote === NO_BYTE ? LF : quote));
  const weights = bitWeights();
  for (let block: u32 = 0; block <= length; block += 64) {
    let mask = maskOf(
      markersAt(block, delimiters, quotes),
      markersAt(block + 16, delimiters, quotes),
      markersAt(block + 32, delimiters, quotes),
      markersAt(block + 48, delimiters, quotes),
      weights,
    );
    const next = out + ((<usize>popcnt(mask)) << 2);
    // Writing too many is cheaper than a loop whose length the processor cannot predict.
    do {
      mask = pop(pop(pop(pop(mask, block, out), block, out + 4), block, out + 8), block, out + 12);
      out += 16;
      mask = pop(pop(pop(pop(mask, block, out), block, out + 4), block, out + 8), block, out + 12);
      out += 16;
    } while (mask !== 0);
    out = next;
  }
}

/**
 * For each whole row that starts before `stop` and is not blank, writes (start, end, width,
 * index of its first cell) to `rows`, and its selected cells to `cells`. Returns where those rows end.
 */
export function scan(
  length: u32,
  stop: u32,
  atEnd: bool,
  delimiter: u32,
  quote: u32,
  markers: usize,
  rows: usize,
  cells: usize,
): u32 {
  // A line end after the chunk stops every loop below.
  store<u8>(INPUT + length, LF);
  listMarkers(length, delimiter, quote, markers);
  rowCount = 0;
  isDamaged = false;
  const flags = keep;
  const lastFlag = keepLength;
  const nullBytes = nullLength;
  let marker = markers - 4;
  let start: u32 = 0;
  while (start < stop) {
    const rowStart = start;
    const rowCells = cells;
    let width: u32 = 0;
    let end: u32;
    let ending: u32;
    do {
      const flag = flags + min(width, lastFlag);
      const isKept = load<u8>(flag) !== 0;
      marker += 4;
      end = load<u32>(marker);
      ending = byteAt(end);
      if (ending === quote && end === start) {
        let quotePairs = -1;
        do {
          do {
            marker += 4;
            end = load<u32>(marker);
            if (end >= length) return rowStart;
          } while (byteAt(end) !== quote);
          marker += 4;
          end++;
          if (load<u32>(marker) !== end) {
            isDamaged = true;
            return rowStart;
          }
          ending = byteAt(end);
          quotePairs++;
        } while (ending === quote);
        if (isKept) {
          if (quotePairs > 0) writeWideText(cells, start + 1, end - 1, quote);
          else writePooledText(cells, start + 1, end - 1, flag);
          cells += 8;
        }
      } else {
        while (ending === quote) {
          marker += 4;
          end = load<u32>(marker);
          ending = byteAt(end);
        }
        if (isKept) {
          writePooledText(cells, start, end, flag);
          if (<i32>(end - start) === nullBytes) {
            if (memory.compare(INPUT + start, nullText, nullBytes) === 0) writePooled(cells, NULL);
          }
          cells += 8;
        }
      }
      width++;
      start = end + 1;
    } while (ending === delimiter);
    if (end === length && !atEnd) return rowStart;
    if (end - rowStart < width) continue;
    store<u32>(rows, rowStart);
    store<u32>(rows, end, 4);
    store<u32>(rows, width, 8);
    store<u32>(rows, <u32>(rowCells >> 2), 12);
    rows += 16;
    rowCount++;
  }
  return min(start, length);
}
