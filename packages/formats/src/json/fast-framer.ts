import type { Charset } from "@inputformat/core";
import { Kernel, type Strings, textAt } from "../shared/kernel.ts";
import { type Framer, INCOMPLETE, plainFramer } from "./framing.ts";
import { WASM } from "./kernel.generated.ts";
import { Learner } from "./learner.ts";
import { parseExactly, tryParse } from "./parse.ts";

interface JsonKernel {
  valueEnd(start: number, length: number, maxDepth: number): number;
  hasLongInteger(length: number): boolean;
  matchAll(ranges: number, count: number, templates: number, length: number, out: number): number;
  templateAddress(number: number): number;
}

const kernel = new Kernel<JsonKernel, "ranges" | "tape">(WASM, { ranges: 8, tape: 12 });
let learner = new Learner();
/** The instance of the kernel that holds its templates. */
let owner: unknown;

/** The kernel, if it takes the chunk. The framer holds until this is called again. */
export function fastFramer(bytes: Buffer, charset: Charset): Framer {
  if (!kernel.load(bytes, charset)) return plainFramer(bytes);
  if (owner !== kernel.exports) [owner, learner] = [kernel.exports, new Learner()];
  return { valueEnd, values: (ranges) => valuesIn(bytes, ranges, charset) };
}

function valueEnd(start: number, end: number, maxDepth: number): number {
  const found = kernel.exports.valueEnd(start, end, maxDepth);
  return found > end ? INCOMPLETE : found;
}

function valuesIn(bytes: Buffer, ranges: number[], charset: Charset): unknown[] {
  const { exports, tables, words } = kernel;
  const count = ranges.length / 2;
  words.set(ranges, tables.ranges >> 2);
  learner.misses += exports.matchAll(
    tables.ranges,
    count,
    charset.isUtf8 ? learner.templates.length : 0,
    bytes.length,
    tables.tape,
  );
  const strings = kernel.strings(ranges[ranges.length - 1], charset);
  if (!strings) return plainFramer(bytes).values(ranges, charset);

  let hasBigInts: boolean | undefined;
  const parse = (text: string): unknown => {
    hasBigInts ??= Boolean(exports.hasLongInteger(bytes.length));
    return hasBigInts ? parseExactly(text) : JSON.parse(text);
  };
  const values = new Array(count);
  const sample = build(values, strings, parse);
  const learned = sample !== undefined && charset.isUtf8 && learner.learn(sample);
  if (learned) kernel.bytes.set(learned.bytes, exports.templateAddress(learner.templates.length - 1));
  return values;
}

/** Fills in the values from the tape. Returns the text of a valid one that matched no template. */
function build(values: unknown[], strings: Strings, parse: (text: string) => unknown): string | undefined {
  const { words } = kernel;
  const { templates } = learner;
  let sample: string | undefined;
  let at = kernel.tables.tape >> 2;
  for (let index = 0; index < values.length; index++) {
    const number = words[at++];
    if (number < 0) {
      const text = textAt(words, at, strings);
      values[index] = tryParse(parse, text);
      if (values[index] !== undefined) sample = text;
      at += 2;
      continue;
    }
    const template = templates[number];
    try {
      values[index] = template.build(words, at, strings, parse);
    } catch {
      values[index] = undefined;
    }
    at += 3 * template.holes;
  }
  return sample;
}
