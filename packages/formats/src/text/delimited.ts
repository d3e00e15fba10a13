/** Text records that end in a delimiter of the user's choice. */
import type { Charset, Source, Syntax } from "@inputformat/core";
import { searchForward } from "../shared/bytes.ts";
import { deliver } from "./plain-lines.ts";

interface Header {
  charset: Charset;
  marker: Buffer;
}

/** Records that end with `delimiter`, matched from the left without overlap. */
export function delimitedSyntax(delimiter: string): Syntax<number, string, Header, null> {
  const canOverlap = overlapsItself(delimiter);
  return {
    framing: `delimited/1 ${delimiter}`,
    isText: true,
    markers: () => delimiter,
    alignsAnywhere: !canOverlap,
    tooLargeAdvice: "Check that `delimiter` is what ends the records.",

    async head({ charset, start }) {
      const header = { charset, marker: charset.encode(delimiter) };
      return { header, first: { offset: start, state: null } };
    },

    async align(file, cut, { marker }, { floor, end }) {
      const range = { from: Math.max(cut - marker.length, file.start), end, width: marker.length };
      const { isFound, offset } = await searchForward(file, range, (bytes) => bytes.indexOf(marker));
      if (!isFound) return { offset, state: null };
      const match = canOverlap ? await startOfRun(file, offset, marker, floor) : offset;
      return match === undefined ? undefined : { offset: match + marker.length, state: null };
    },

    scanner: ({ charset, marker }) => ({
      state: () => null,
      scan({ bytes, offset, stop, atEnd }, sink) {
        let start = 0;
        while (start < stop) {
          const found = bytes.indexOf(marker, start);
          if (found < 0 && !atEnd) break;
          const end = found < 0 ? bytes.length : found;
          if (sink) deliver(bytes.subarray(start, end), offset + start, charset, sink);
          start = end + marker.length;
        }
        return Math.min(start, bytes.length);
      },
    }),
  };
}

function overlapsItself(text: string): boolean {
  for (let shift = 1; shift < text.length; shift++) {
    if (text.startsWith(text.slice(shift))) return true;
  }
  return false;
}

/**
 * In a run of occurrences that overlap, such as `\n\n` in five line feeds, only the first is sure
 * to be a match. Follows the run back from the one at `offset`, unless it goes below `floor`.
 */
async function startOfRun(
  file: Source,
  offset: number,
  marker: Buffer,
  floor: number,
): Promise<number | undefined> {
  const reach = marker.length - 1;
  let match = offset;
  for (let size = 512; ; size = Math.min(size * 4, 2 ** 16)) {
    const from = Math.max(match - reach - size, Math.min(floor, match));
    const bytes = await file.read(from, match + reach - from);
    for (let at = match - from; at >= reach || from === file.start; match = from + at) {
      const earlier = at > 0 ? bytes.lastIndexOf(marker, at - 1) : -1;
      if (earlier < 0 || at - earlier > reach) return match;
      at = earlier;
    }
    if (from <= floor) return undefined;
  }
}
