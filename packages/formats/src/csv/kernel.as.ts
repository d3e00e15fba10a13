// Frames CSV rows and finds their cells (AssemblyScript). `frameRow` in framing.ts is the
// reference for this, and the proof in proof.ts follows the same grammar: change all three together.
//
// Stage one lists the delimiters, quotes and line ends, 64 bytes at a time and without a branch
// for each. Stage two runs the tokenizer over that list. A quote in an unquoted cell is a literal,
// so the usual trick of masking quoted text by quote parity would be wrong here. Stage three converts
// the wanted cells. Each stage is exported, and so stays a small function whose values fit in registers.

import { AS_TEXT, CR, FORMAT_TABLES, INPUT, LF, NO_BYTE, NULL, POOL, SKIP } from "../cells/layout";
import { bitWeights, maskOf } from "../cells/masks.as";
import { writePooled } from "../cells/pool.as";
import { byteAt, sameBytes, vectorAt, writeCell, writeWideText } from "../cells/strings.as";
import { writeValue } from "../cells/values.as";
import { MARKER_ROOM, ODD, ORDINARY, SPANS_LINES } from "./constants";

export * from "../cells/exports.as";
export { beginNumbers } from "../cells/numbers.as";

const MARKER_TABLE: usize = FORMAT_TABLES - 16;
const DELIMITER: usize = FORMAT_TABLES;
const COMMENT: usize = DELIMITER + MARKER_ROOM;
const NULL_TEXT: usize = COMMENT + MARKER_ROOM;

const MAX_REGULAR_WIDTH: u32 = 4096;
/** For each wanted column of a regular row, its offset in `selection`. */
const WANTED: usize = POOL - 4 * (MAX_REGULAR_WIDTH + 1);

/** The low bits of an entry of `columns`. */
const QUOTED: u32 = 1;
const ESCAPED: u32 = 2;

/** As a constant, V8 would build this mask anew at each use. */
let lowBits: i8 = 0;
let rowCount: u32 = 0;
let cellsEnd: usize = 0;
let markersEnd: usize = 0;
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
  lowBits = 15;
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

/** With `byTable`, `delimiters` has each marker in the lane of its low four bits, so that one lookup finds them all. */
// @inline
function markersAt(at: u32, delimiters: v128, quotes: v128, escapes: v128, byTable: bool): v128 {
  const bytes = vectorAt(at);
  if (byTable) return i8x16.eq(i8x16.swizzle(delimiters, v128.and(bytes, quotes)), bytes);
  const ends = v128.or(i8x16.eq(bytes, i8x16.splat(<i8>LF)), i8x16.eq(bytes, i8x16.splat(<i8>CR)));
  const others = v128.or(i8x16.eq(bytes, quotes), i8x16.eq(bytes, escapes));
  return v128.or(v128.or(ends, i8x16.eq(bytes, delimiters)), others);
}

// @inline
function splatMarker(byte: u32): v128 {
  return i8x16.splat(<i8>(byte === NO_BYTE ? LF : byte));
}

/** Puts a marker into the table, unless another has its lane. A free lane holds a byte that is not of that lane. */
function addMarker(byte: u32): bool {
  const held = <u32>load<u8>(byte & 15, MARKER_TABLE);
  if (byte === NO_BYTE || held === byte) return true;
  store<u8>(byte & 15, byte, MARKER_TABLE);
  return (held & 15) !== (byte & 15);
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
  v128.store(MARKER_TABLE, i8x16(1, 0, 0, 0, 0, 0, 0, 0, 0, 0, <i8>LF, 0, 0, <i8>CR, 0, 0));
  if (addMarker(delimiterByte()) && addMarker(quoteByte) && addMarker(escapeByte))
    listEach(length, markers, true);
  else listEach(length, markers, false);
}

// @inline
function listEach(length: u32, out: usize, byTable: bool): void {
  const delimiters = byTable ? v128.load(MARKER_TABLE) : splatMarker(delimiterByte());
  const quotes = byTable ? i8x16.splat(lowBits) : splatMarker(quoteByte);
  const escapes = splatMarker(escapeByte);
  const weights = bitWeights();
  for (let block: u32 = 0; block <= length; block += 64) {
    let mask = maskOf(
      markersAt(block, delimiters, quotes, escapes, byTable),
      markersAt(block + 16, delimiters, quotes, escapes, byTable),
      markersAt(block + 32, delimiters, quotes, escapes, byTable),
      markersAt(block + 48, delimiters, quotes, escapes, byTable),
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
  markersEnd = out;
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

/** The last marker that `frameRegularRows` has passed. */
let regularEnd: usize = 0;

/**
 * Frames the rows at the start of a chunk that have the right width and no quotes, as `frameEach` would. Their
 * cells are at fixed places in the list of markers, so it takes no branch that a processor could not predict.
 */
function frameRegularRows(
  length: u32,
  stop: u32,
  selection: usize,
  width: u32,
  markers: usize,
  rows: usize,
  cells: usize,
  columns: usize,
): u32 {
  const delimiter = delimiterByte();
  const span = (<usize>width) << 2;
  const lastMarker = width > 1 && width <= MAX_REGULAR_WIDTH ? markersEnd - span : 0;
  let wantedEnd = WANTED;
  for (let column: usize = 0; column < span && lastMarker > 0; column += 4) {
    store<u32>(wantedEnd, <u32>column);
    wantedEnd += usize(load<u16>(selection + column) !== SKIP) << 2;
  }
  let marker = markers;
  let start: u32 = 0;
  let count: u32 = 0;
  while (start < stop && marker < lastMarker) {
    // The LF of a CRLF starts no row.
    if (load<u32>(marker) === start && byteAt(start) === LF) {
      marker += 4;
      start++;
      continue;
    }
    const last = marker + span - 4;
    const end = load<u32>(last);
    let others = u32(byteAt(end) !== LF) & u32(byteAt(end) !== CR);
    for (let at = marker; at < last; at += 4) others |= byteAt(load<u32>(at)) ^ delimiter;
    if (others !== 0 || end >= length) break;
    store<u32>(rows, start);
    store<u32>(rows, end, 4);
    store<u32>(rows, width, 8);
    store<u32>(rows, <u32>(cells >> 2), 12);
    for (let wanted = WANTED; wanted < wantedEnd; wanted += 4, cells += 8, columns += 4) {
      const column = <usize>load<u32>(wanted);
      writeCell(
        cells,
        select(start, load<u32>(marker + column - 4) + 1, column === 0),
        load<u32>(marker + column),
      );
      store<u32>(columns, <u32>(selection + column));
    }
    rows += 16;
    count++;
    marker += span;
    start = end + 1;
  }
  regularEnd = marker - 4;
  rowCount = count;
  cellsEnd = cells;
  return start;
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
  if (isSimple) {
    start = frameRegularRows(length, stop, selection, lastColumn, markers, rows, cells, columns);
    marker = regularEnd;
    rows += rowCount << 4;
    columns += (cellsEnd - cells) >> 1;
    cells = cellsEnd;
  }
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

/** Whether a row has only spaces and bytes of the delimiter. */
function isBlank(start: u32, end: u32): bool {
  for (let at = start; at < end; at++) {
    let isMark = byteAt(at) === 0x20;
    for (let index: u32 = 0; index < delimiterLength; index++)
      if (byteAt(at) === load<u8>(index, DELIMITER)) isMark = true;
    if (!isMark) return false;
  }
  return true;
}

/** Whether the last cell is surely empty. With a delimiter of several bytes, the plain code decides. */
function endsInDelimiter(end: u32): bool {
  let at = end - 1;
  while (isTrimmed && byteAt(at) === 0x20) at--;
  return delimiterLength === 1 && byteAt(at) === delimiterByte();
}

/**
 * Puts `ORDINARY` or `ODD` in place of each row's width, but for a ragged row. A row is odd if it may be empty,
 * repeat the header or start with a BOM, or if its width is wrong. `widthMask` says whether line ends in a row count against it.
 */
export function judgeRows(
  rows: usize,
  width: u32,
  widthMask: u32,
  hasTrailingDelimiter: bool,
  isRagged: bool,
  headerLength: u32,
  headerStart: u32,
): void {
  const delimiter = delimiterByte();
  const headerMask: u32 = headerLength < 4 ? (1 << (8 * headerLength)) - 1 : -1;
  for (const last = rows + (rowCount << 4); rows < last; rows += 16) {
    const start = load<u32>(rows);
    const end = load<u32>(rows, 4);
    const found = load<u32>(rows, 8) & widthMask;
    const word = load<u32>(start, INPUT);
    const first = word & 0xff;
    const mayBeNoRecord =
      ((first <= 0x20 || first === delimiter) && isBlank(start, end)) ||
      (word & 0xffffff) === 0xbfbbef ||
      (end - start === headerLength && ((word ^ headerStart) & headerMask) === 0);
    const fits = found === width || (hasTrailingDelimiter && found === width + 1 && endsInDelimiter(end));
    store<i32>(rows, mayBeNoRecord ? ODD : fits ? ORDINARY : isRagged && found > 1 ? found : ODD, 8);
  }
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
    if (isTrimmed && marks === 0) {
      while (start < end && byteAt(start) === 0x20) start++;
      while (start < end && byteAt(end - 1) === 0x20) end--;
    }
    if (marks > QUOTED) writeWideText(cell, start, end, escapeByte === NO_BYTE ? quoteByte : escapeByte);
    else if (hasRules && (marks === 0 || load<u16>(column) !== AS_TEXT) && isNullText(start, end - start))
      writePooled(cell, NULL);
    else writeValue(cell, start, end, load<u16>(column), column + 2);
  }
}
