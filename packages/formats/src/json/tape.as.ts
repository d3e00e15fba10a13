// Lists the records of a chunk on a tape (AssemblyScript). Each entry is (start, end, how it was read),
// and then its cells: those of `fields`, those of a template's holes, one for its whole text, or none.
import { clearCells, root } from "../cells/keys.as";
import { CR, FORMAT_TABLES, INPUT, LF } from "../cells/layout";
import { byteAt, remember, rewind } from "../cells/strings.as";
import { afterLineEnd, lineEnd } from "../text/lines.as";
import { DECLINED, PICKED, TEMPLATE_SIZE, TOO_DEEP, UNMATCHED } from "./constants";
import { hasManyBrackets, valueEnd } from "./frame.as";
import { match } from "./match.as";
import { allowLineEnds, pick, skipSpace } from "./pick.as";
import { INVALID, writeRaw } from "./scalars.as";

let out: usize = 0;
/** No entry may start past this address. */
let limit: usize = 0;
let length: u32 = 0;
let lastRecordEnd: u32 = 0;
let templateCount: u32 = 0;
let latestTemplate: u32 = 0;

export function beginTape(tape: usize, tapeLimit: usize, chunkLength: u32, templates: u32): void {
  out = tape;
  limit = tapeLimit;
  length = chunkLength;
  templateCount = templates;
  latestTemplate = 0;
  allowLineEnds(true);
  store<u8>(INPUT + length, 0);
}

export function tapeEnd(): usize {
  return out;
}

export function recordsEnd(): u32 {
  return lastRecordEnd;
}

// @inline
function addEntry(start: u32, end: u32, how: i32, next: usize): void {
  store<u32>(out, start);
  store<u32>(out, end, 4);
  store<i32>(out, how, 8);
  out = next;
  lastRecordEnd = end;
}

/** Adds a record that has been framed. Gives `false` if the tape is full. */
export function addRecord(start: u32, end: u32, maxDepth: i32): bool {
  if (out > limit) return false;
  if (root === 0) {
    addWhole(start, end, maxDepth, false);
    return true;
  }
  remember();
  const next = clearCells(out + 12);
  if (pick(start, maxDepth, out + 12) === end) addEntry(start, end, PICKED, next);
  else decline(start, end);
  return true;
}

// @inline
function decline(start: u32, end: u32): void {
  rewind();
  addEntry(start, end, DECLINED, out + 12);
}

function addWhole(start: u32, end: u32, maxDepth: i32, mayBeDeep: bool): void {
  remember();
  for (let tries: u32 = 0; tries < templateCount; tries++) {
    const next = match(FORMAT_TABLES + latestTemplate * TEMPLATE_SIZE, start, end, out + 12);
    if (next !== 0) {
      addEntry(start, end, latestTemplate, next);
      return;
    }
    rewind();
    latestTemplate = (latestTemplate + 1) % templateCount;
  }
  if (
    mayBeDeep &&
    hasManyBrackets(start, end, maxDepth) &&
    valueEnd(skipSpace(start), end, maxDepth) === TOO_DEEP
  ) {
    decline(start, end);
    return;
  }
  writeRaw(start, end, out + 12);
  addEntry(start, end, UNMATCHED, out + 20);
}

/** Adds the whole lines that start before `stop` and are not blank. Gives where they end. */
export function addLines(stop: u32, atEnd: bool, maxDepth: i32): u32 {
  allowLineEnds(false);
  let start: u32 = 0;
  while (start < stop && out <= limit) {
    const first = skipSpace(start);
    let cellsEnd: usize = 0;
    let end = INVALID;
    if (root !== 0) {
      remember();
      cellsEnd = clearCells(out + 12);
      end = pick(first, maxDepth, out + 12);
      if (end !== INVALID) end = skipSpace(end);
    }
    const isPicked = end !== INVALID && (byteAt(end) === LF || byteAt(end) === CR || end === length);
    if (!isPicked) end = lineEnd(first, length);
    const next = afterLineEnd(end, length, atEnd);
    if (next === 0) break;
    if (isPicked) addEntry(start, end, PICKED, cellsEnd);
    else if (first < end && root !== 0) decline(start, end);
    else if (first < end) addWhole(start, end, maxDepth, <i32>(end - first) > maxDepth);
    start = next;
  }
  return start;
}

/** Adds the objects and arrays that follow each other from `from` on, and start before `stop`. Gives the end of the last. */
export function addRun(from: u32, stop: u32, maxDepth: i32, hasCommas: bool): u32 {
  let lastEnd = from;
  for (let start = from; start < stop && (byteAt(start) | 0x20) === 0x7b && out <= limit; ) {
    if (root !== 0) {
      remember();
      const next = clearCells(out + 12);
      const picked = pick(start, maxDepth, out + 12);
      if (picked === INVALID) {
        rewind();
        break;
      }
      addEntry(start, picked, PICKED, next);
      lastEnd = picked;
    } else {
      const end = valueEnd(start, length, maxDepth);
      if (end < 0) break;
      addWhole(start, end, maxDepth, false);
      lastEnd = end;
    }
    start = skipSpace(lastEnd);
    if (hasCommas && byteAt(start) !== 0x2c) break;
    if (hasCommas) start = skipSpace(start + 1);
  }
  return lastEnd;
}
