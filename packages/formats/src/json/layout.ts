/** Tells from the start of a file how its JSON records are laid out. */
import { InputError, type Source } from "@inputformat/core";
import { INCOMPLETE } from "../cells/layout.ts";
import { isSpace } from "../shared/bytes.ts";
import { MAX_DEPTH } from "../shared/nesting.ts";
import { tryParse } from "../shared/parse-json.ts";
import { TOO_DEEP } from "./constants.ts";
import { OPEN_ARRAY, plainFramer, plainValueEnd } from "./framing.ts";
import { AT_TOP, Outline } from "./outline.ts";

/** One value on each line, the elements of one array, or values that follow each other. */
export type Layout = "lines" | "array" | "stream";

/** The extensions that stand for the layout `lines`. */
export const LINES_EXTENSIONS: string[] = [".jsonl", ".ndjson", ".jsonlines", ".geojsonl"];

/** The sample grows while the first value is longer than it. */
const SAMPLE_SIZES = [2 ** 14, 2 ** 17, 2 ** 20];

/** Tells the layout from the top of the file. `"lines so far"` may yet turn out to be a stream. */
export async function recogniseLayout(file: Source): Promise<Layout | "lines so far"> {
  let isArray = false;
  for (const size of SAMPLE_SIZES) {
    const bytes = await file.read(file.start, size);
    const atEnd = bytes.length < size;
    const start = skipSpace(bytes, 0);
    if (start === SAMPLE_SIZES.at(-1)) {
      const reason = `The first ${start} bytes are white space, so they do not show how the records are laid out. Set \`layout\` to lines, array or stream.`;
      throw new InputError("INVALID_JSON", reason);
    }
    isArray = bytes[start] === OPEN_ARRAY;
    if (isArray) {
      const end = plainValueEnd(bytes, start, bytes.length, MAX_DEPTH);
      const isAlone = end === INCOMPLETE || end === TOO_DEEP || skipSpace(bytes, end) === bytes.length;
      if (isAlone && (atEnd || end === TOO_DEEP || spansLines(bytes, start, end))) return "array";
      if (isAlone) continue;
      // Anything but another value after it is damage to an array.
      if (!/["[{\dtfn-]/.test(String.fromCharCode(bytes[skipSpace(bytes, end)]))) return "array";
    }
    const lines = bytes
      .toString("latin1")
      .split(/[\r\n]+/)
      .slice(0, atEnd ? undefined : -1)
      .filter((line) => /[^ \t]/.test(line));
    if (lines.length === 0 && !atEnd) continue;
    const valid = lines.filter((line) => tryParse(JSON.parse, line) !== undefined);
    if (valid.length === lines.length) return "lines so far";
    // JSON Lines with a few broken lines must stay lines, where those are only bad records.
    const isMostlyLines = valid.filter((line) => /^\s*[[{]/.test(line)).length * 2 >= lines.length;
    return isMostlyLines && !isStream(bytes, atEnd, file) ? "lines" : "stream";
  }
  return isArray ? "array" : "stream";
}

function skipSpace(bytes: Buffer, from: number): number {
  let at = from;
  while (isSpace(bytes[at])) at++;
  return at;
}

/** An unfinished array that has already passed a line end is no line of JSON Lines. */
function spansLines(bytes: Buffer, start: number, end: number): boolean {
  return end === INCOMPLETE && bytes.includes("\n", start) && bytes.length >= SAMPLE_SIZES[1];
}

function isStream(bytes: Buffer, atEnd: boolean, { charset }: Source): boolean {
  const outline = new Outline({ records: "none", allowsMany: true }, charset, AT_TOP);
  try {
    const end = outline.walk({ bytes, offset: 0, stop: bytes.length, atEnd }, plainFramer(bytes));
    if (atEnd) outline.finish(end);
    return !atEnd || end === bytes.length;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}
