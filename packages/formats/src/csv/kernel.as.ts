// Frames CSV rows and finds their cells (AssemblyScript). `frameRow` in framing.ts is the
// reference for this, and the proof in proof.ts follows the same grammar: change all three together.
//
// Stage one lists the delimiters, quotes and line ends, 64 bytes at a time and without a branch
// for each. Stage two runs the tokenizer over that list. A quote in an unquoted cell is a literal,
// so the usual trick of masking quoted text by quote parity would be wrong here. Stage three converts
// the wanted cells. Each stage is exported, and so stays a small function whose values fit in registers.

import { CR, FORMAT_TABLES, INPUT, LF, NO_BYTE, NULL, SKIP } from "../cells/layout";
import { bitWeights, maskOf } from "../cells/masks.as";
import { writePooled } from "../cells/pool.as";
import { byteAt, sameBytes, vectorAt, writeCell, writeWideText } from "../cells/strings.as";
import { writeValue } from "../cells/values.as";
import { MARKER_ROOM, SPANS_LINES } from "./constants";

export * from "../cells/exports.as";
export { beginNumbers } from "../cells/numbers.as";

const DELIMITER: usize = FORMAT_TABLES;
const COMMENT: usize = DELIMITER + MARKER_ROOM;
const NULL_TEXT: usize = COMMENT + MARKER_ROOM;

/** The low bits of an entry of `columns`. */
const QUOTED: u32 = 1;
const ESCAPED: u32 = 2;

let rowCount: u32 = 0;
let cellsEnd: usize = 0;
let isDamaged = false;
let quoteByte: u32 = 0;
let escapeByte: u32 = 0;
let delimiterLength: u32 = 0;
let commentLength: u32 = 0;
let paddingByte: u32 = 0;
let nullCount: u32 = 0;
let isTrimmed = false;
let wantsEmptyLines = false;

export function count(): u32 {
  return rowCount;
}

/** Whether the last scan stopped at text after a closing quote. */
export function damaged(): bool {
  return isDamaged;
}

export function setDialect(
  quote: u32,
  escaper: u32,
  padding: u32,
  nullTexts: u32,
  trims: bool,
  listsEmptyLines: bool,
): void {
  quoteByte = quote;
  escapeByte = escaper;
  paddingByte = padding;
  delimiterLength = lengthOf(DELIMITER);
  commentLength = lengthOf(COMMENT);
  nullCount = nullTexts;
  isTrimmed = trims;
  wantsEmptyLines = listsEmptyLines;
}

// @inline
function lengthOf(marker: usize): u32 {
  return load<u16>(marker + MARKER_ROOM - 2);
}

// @inline
function skipPadding(from: u32): u32 {
  let at = from;
  while (byteAt(at) === paddingByte) at++;
  return at;
}

// @inline
function isNullText(start: u32, length: u32): bool {
  for (let text = NULL_TEXT; text < NULL_TEXT + nullCount * MARKER_ROOM; text += MARKER_ROOM)
    if (lengthOf(text) === length && (length === 0 || sameBytes(INPUT + start, text, length))) return true;
  return false;
}

// @inline
function markersAt(at: u32, delimiters: v128, quotes: v128, escapes: v128, isSimple: bool): v128 {
  const bytes = vectorAt(at);
  const ends = v128.or(i8x16.eq(bytes, i8x16.splat(<i8>LF)), i8x16.eq(bytes, i8x16.splat(<i8>CR)));
  const usual = v128.or(ends, v128.or(i8x16.eq(bytes, delimiters), i8x16.eq(bytes, quotes)));
  return isSimple ? usual : v128.or(usual, i8x16.eq(bytes, escapes));
}

// @inline
function splatMarker(byte: u32): v128 {
  return i8x16.splat(<i8>(byte === NO_BYTE ? LF : byte));
}

/** Writes the index of the lowest marker in `mask` to a slot, and returns the mask without it. */
// @inline
function pop(mask: u64, block: u32, slot: usize): u64 {
  store<u32>(slot, block + <u32>ctz(mask));
  return mask & (mask - 1);
}

// @inline
function delimiterByte(): u32 {
  return delimiterLength === 0 ? NO_BYTE : load<u8>(DELIMITER);
}

export function listMarkers(length: u32, markers: usize): void {
  // A line end after the chunk stops every loop of the next stage.
  store<u8>(INPUT + length, LF);
  if (escapeByte === NO_BYTE) listEach(length, markers, true);
  else listEach(length, markers, false);
}

// @inline
function listEach(length: u32, out: usize, isSimple: bool): void {
  const delimiters = splatMarker(delimiterByte());
  const quotes = splatMarker(quoteByte);
  const escapes = splatMarker(escapeByte);
  const weights = bitWeights();
  for (let block: u32 = 0; block <= length; block += 64) {
    let mask = maskOf(
      markersAt(block, delimiters, quotes, escapes, isSimple),
      markersAt(block + 16, delimiters, quotes, escapes, isSimple),
      markersAt(block + 32, delimiters, quotes, escapes, isSimple),
      markersAt(block + 48, delimiters, quotes, escapes, isSimple),
      weights,
    );
    const next = out + ((<usize>popcnt(mask)) << 2);
    // Writing spare slots is cheaper than a loop whose length the processor cannot predict.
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
 * For each whole row that starts before `stop` and is no comment or unwanted empty line, writes (start, end, width, index of its first
 * cell) to `rows`, and (start, end, with quotes) of its wanted cells to `cells`. Returns where those rows end.
 * `selection` has two u16s for each of `width` columns, and for all later ones: a kind, and then a budget in the
 * pool or, with `SKIP`, how many columns in a row are skipped. `columns` gets each cell's address in `selection`.
 */
export function frameSimpleRows(
  length: u32,
  stop: u32,
  atEnd: bool,
  selection: usize,
  width: u32,
  markers: usize,
  rows: usize,
  cells: usize,
  columns: usize,
): u32 {
  return frameEach(length, stop, atEnd, selection, width, markers, rows, cells, columns, true);
}

/** The same for every dialect. The code is compiled twice, so that the usual dialects do not pay for the others. */
export function frameRows(
  length: u32,
  stop: u32,
  atEnd: bool,
  selection: usize,
  width: u32,
  markers: usize,
  rows: usize,
  cells: usize,
  columns: usize,
): u32 {
  return frameEach(length, stop, atEnd, selection, width, markers, rows, cells, columns, false);
}

/** Whether a marker that is no line end also fails to be a whole delimiter. */
// @inline
function isLiteral(at: u32, byte: u32, delimiter: u32): bool {
  return (
    byte !== LF && byte !== CR && (byte !== delimiter || !sameBytes(INPUT + at, DELIMITER, delimiterLength))
  );
}

// @inline
function frameEach(
  length: u32,
  stop: u32,
  atEnd: bool,
  selection: usize,
  lastColumn: u32,
  markers: usize,
  rows: usize,
  cells: usize,
  columns: usize,
  isSimple: bool,
): u32 {
  const delimiter = delimiterByte();
  const quote = quoteByte;
  const escaper = isSimple || escapeByte === NO_BYTE ? quote : escapeByte;
  let marker = markers - 4;
  let start: u32 = 0;
  rowCount = 0;
  isDamaged = false;
  cellsEnd = cells;
  while (start < stop) {
    const rowStart = start;
    const isComment = !isSimple && commentLength > 0 && sameBytes(INPUT + start, COMMENT, commentLength);
    let width: u32 = 0;
    let spans: u32 = 0;
    let end: u32;
    let ending: u32;
    do {
      const column = selection + (min(width, lastColumn) << 2);
      const isWanted = load<u16>(column) !== SKIP && !isComment;
      marker += 4;
      end = load<u32>(marker);
      ending = byteAt(end);
      if (isSimple && !isWanted) {
        for (const last = width + load<u16>(column, 2) - 1; ending === delimiter && width < last; width++) {
          start = end + 1;
          marker += 4;
          end = load<u32>(marker);
          ending = byteAt(end);
        }
      }
      let marks: u32 = 0;
      let closed: u32 = 0;
      if (ending !== delimiter || !isSimple) {
        if (ending === quote && (end === start || skipPadding(start) === end) && !isComment) {
          marks = QUOTED;
          start = end;
          while (true) {
            do {
              marker += 4;
              end = load<u32>(marker);
              if (end >= length) return rowStart;
              ending = byteAt(end);
              spans |= u32(ending === LF) | u32(ending === CR);
            } while (ending !== quote && (isSimple || ending !== escaper));
            end++;
            const isNextListed = load<u32>(marker, 4) === end;
            if (isNextListed) marker += 4;
            const isEscape = escaper === quote ? byteAt(end) === quote : ending === escaper;
            ending = byteAt(end);
            if (isEscape) {
              if (end >= length) return rowStart;
              marks = QUOTED | ESCAPED;
              continue;
            }
            closed = end;
            if (!isNextListed) {
              marker += 4;
              end = skipPadding(end);
              ending = byteAt(end);
            }
            if (load<u32>(marker) === end && !isLiteral(end, ending, delimiter)) break;
            isDamaged = true;
            return rowStart;
          }
        } else {
          while (isSimple ? ending === quote : isLiteral(end, ending, isComment ? NO_BYTE : delimiter)) {
            marker += 4;
            end = load<u32>(marker);
            ending = byteAt(end);
          }
        }
      }
      if (isWanted) {
        writeCell(cells, start, marks === 0 ? end : closed);
        store<u32>(columns, <u32>column | marks);
        cells += 8;
        columns += 4;
      }
      width++;
      start = end + 1;
      if (!isSimple && ending === delimiter) {
        start = end + delimiterLength;
        while (load<u32>(marker, 4) < start) marker += 4;
      }
    } while (ending === delimiter);
    if (end === length && !atEnd) return rowStart;
    if (!isComment && (end > rowStart || wantsEmptyLines)) {
      store<u32>(rows, rowStart);
      store<u32>(rows, end, 4);
      store<u32>(rows, width + spans * SPANS_LINES, 8);
      store<u32>(rows, <u32>(cellsEnd >> 2), 12);
      rows += 16;
      rowCount++;
    }
    cellsEnd = cells;
  }
  return min(start, length);
}

/** Turns the ranges that the rows have into cells. */
export function convertCells(cells: usize, columns: usize): void {
  const hasRules = isTrimmed || nullCount > 0;
  const last = cellsEnd;
  for (let cell = cells; cell < last; cell += 8, columns += 4) {
    const marks = load<u32>(columns) & (QUOTED | ESCAPED);
    const column = <usize>(load<u32>(columns) - marks);
    let start = load<u32>(cell) + (marks & QUOTED);
    let end = load<u32>(cell, 4) - (marks & QUOTED);
    const hasOwnRules = hasRules && marks === 0;
    if (hasOwnRules && isTrimmed) {
      while (start < end && byteAt(start) === 0x20) start++;
      while (start < end && byteAt(end - 1) === 0x20) end--;
    }
    if (marks > QUOTED) writeWideText(cell, start, end, escapeByte === NO_BYTE ? quoteByte : escapeByte);
    else if (hasOwnRules && isNullText(start, end - start)) writePooled(cell, NULL);
    else writeValue(cell, start, end, load<u16>(column), column + 2);
  }
}
