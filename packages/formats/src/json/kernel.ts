/** Frames and decodes JSON with the kernel, which learns templates for the shapes of record that repeat. */
import type { Charset, Chunk } from "@inputformat/core";
import { Kernel, type Strings } from "../cells/kernel.ts";
import { FORMAT_TABLES, INCOMPLETE, INPUT } from "../cells/layout.ts";
import type { LineExports } from "../text/lines.ts";
import { MOST_TEMPLATES, TEMPLATE_SIZE } from "./constants.ts";
import { type Framer, plainFramer } from "./framing.ts";
import { WASM } from "./kernel.generated.ts";
import { parseExactly } from "./parse.ts";
import { type Template, templateOf, valueAt } from "./templates.ts";

interface JsonExports extends LineExports {
  valueEnd(start: number, length: number, maxDepth: number): number;
  hasLongInteger(length: number): boolean;
  matchAll(ranges: number, count: number, templates: number, length: number, out: number): number;
}

/** Learning a template costs about as much as parsing this many records. */
const MISSES_TO_LEARN = 64;

export class JsonKernel extends Kernel<JsonExports, "ranges" | "tape"> implements Framer {
  #templates: Template[] = [];
  /** How many records have matched no template since the last was learned. */
  #misses = 0;
  /** With the room full, templates are learned anew after this many misses, and twice as many each time. */
  #missesToStartOver = 2 ** 13;
  #length = 0;
  /** Whether the chunk may hold an integer outside the safe range, once that has been asked. */
  #hasBigInts: boolean | undefined;

  constructor() {
    super(WASM, { ranges: 8, tape: 12 });
  }

  /** The framer for a chunk, which holds until this is called again. It is the kernel, unless that declines. */
  framerFor(bytes: Buffer, charset: Charset): Framer {
    this.#length = bytes.length;
    this.#hasBigInts = undefined;
    return this.load(bytes, charset) ? this : plainFramer(bytes);
  }

  lines({ bytes, stop, atEnd }: Chunk, ranges: number[]): number {
    const { exports, tables, words } = this;
    const consumed = exports.findLines(bytes.length, stop, atEnd, false, tables.tape);
    const last = (tables.tape >> 2) + exports.lineCount() * 3;
    for (let at = tables.tape >> 2; at < last; at += 3) ranges.push(words[at], words[at + 2]);
    return consumed;
  }

  valueEnd(start: number, end: number, maxDepth: number): number {
    const found = this.exports.valueEnd(start, end, maxDepth);
    return found > end ? INCOMPLETE : found;
  }

  values(ranges: number[], charset: Charset): unknown[] {
    const { exports, tables } = this;
    const count = ranges.length / 2;
    this.words.set(ranges, tables.ranges >> 2);
    this.#misses += exports.matchAll(tables.ranges, count, this.#templates.length, this.#length, tables.tape);
    const strings = this.strings(ranges[ranges.length - 1]);
    if (!strings) return plainFramer(this.bytes.subarray(INPUT)).values(ranges, charset);
    const values = new Array(count);
    const sample = this.#build(values, strings);
    if (sample >= 0 && charset.isUtf8 && this.#misses >= MISSES_TO_LEARN)
      this.#learn(this.bytes.toString("utf8", INPUT + ranges[2 * sample], INPUT + ranges[2 * sample + 1]));
    return values;
  }

  protected override reset(): void {
    this.#templates = [];
  }

  readonly #parse = (text: string): unknown => {
    this.#hasBigInts ??= Boolean(this.exports.hasLongInteger(this.#length));
    return this.#hasBigInts ? parseExactly(text) : JSON.parse(text);
  };

  /** Fills in the values from the tape. Gives the index of a valid one that matched no template, or -1. */
  #build(values: unknown[], strings: Strings): number {
    const { words } = this;
    let sample = -1;
    for (let index = 0, at = this.tables.tape >> 2; index < values.length; index++) {
      const template: Template | undefined = words[at] < 0 ? undefined : this.#templates[words[at]];
      try {
        values[index] = template
          ? template.build(words, at + 1, strings)
          : valueAt(words, at + 1, strings, this.#parse);
        if (!template) sample = index;
      } catch {
        values[index] = undefined;
      }
      at += 1 + 2 * (template ? template.holes : 1);
    }
    return sample;
  }

  #learn(sample: string): void {
    if (this.#templates.length === MOST_TEMPLATES) {
      if (this.#misses < this.#missesToStartOver) return;
      this.#missesToStartOver *= 2;
      this.#templates = [];
    }
    const template = templateOf(sample, this.#parse);
    // A record that has no template is likely to have many like it.
    this.#misses = template ? 0 : -16 * MISSES_TO_LEARN;
    if (template)
      this.bytes.set(template.bytes, FORMAT_TABLES + (this.#templates.push(template) - 1) * TEMPLATE_SIZE);
  }
}
