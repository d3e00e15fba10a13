/** Finds where JSON values end, by their brackets and quotes alone. `JSON.parse` checks the rest. */
import type { Charset, Chunk } from "@inputformat/core";
import { INCOMPLETE } from "../cells/layout.ts";
import { isSpace } from "../shared/bytes.ts";
import { framePlainLines } from "../text/plain-lines.ts";
import { TOO_DEEP } from "./constants.ts";
import { parseExactly, tryParse } from "./parse.ts";

export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const COLON = 0x3a;
export const OPEN_ARRAY = 0x5b;
export const CLOSE_ARRAY = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
const BACKSLASH = 0x5c;

/** Frames and decodes the values of one chunk. */
export interface Framer {
  /** Adds the start and end of each whole line to `ranges`, and gives where they end. */
  lines(chunk: Chunk, ranges: number[]): number;
  /** Where the object, array or string at `start` ends, or `INCOMPLETE` at `end`, or `TOO_DEEP`. */
  valueEnd(start: number, end: number, maxDepth: number): number;
  /** The value of each range, given as starts and ends in turn. `undefined` stands for an invalid one. */
  values(ranges: number[], charset: Charset): unknown[];
}

/** The reference for the kernel, and the way to read what it declines. */
export function plainFramer(bytes: Buffer): Framer {
  return {
    lines: (chunk, ranges) => framePlainLines(chunk, (start, end) => ranges.push(start, end)),
    valueEnd: (start, end, maxDepth) => plainValueEnd(bytes, start, end, maxDepth),
    values: (ranges, charset) =>
      Array.from({ length: ranges.length / 2 }, (_, index) =>
        tryParse(
          parseExactly,
          charset.decode(bytes.subarray(ranges[2 * index], ranges[2 * index + 1])) ?? "",
        ),
      ),
  };
}

function plainValueEnd(bytes: Buffer, start: number, end: number, maxDepth: number): number {
  let depth = 0;
  let inString = false;
  for (let at = start; at < end; at++) {
    const byte = bytes[at];
    if (byte === BACKSLASH) at++;
    else if (byte === QUOTE) inString = !inString;
    else if (inString) continue;
    else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) depth++;
    else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
    if (depth === 0 && !inString) return at + 1;
    if (depth > maxDepth) return TOO_DEEP;
  }
  return INCOMPLETE;
}

export function isPunctuation(byte: number): boolean {
  const curly = byte | 0x20;
  return byte === COMMA || byte === COLON || curly === OPEN_OBJECT || curly === CLOSE_OBJECT;
}

/** Where the number or word at `start` ends, or `INCOMPLETE`. */
export function scalarEnd(bytes: Buffer, start: number, atEnd: boolean): number {
  for (let at = start; at < bytes.length; at++) {
    if (isSpace(bytes[at]) || isPunctuation(bytes[at]) || bytes[at] === QUOTE) return at;
  }
  return atEnd ? bytes.length : INCOMPLETE;
}
