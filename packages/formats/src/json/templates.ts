/**
 * Most files repeat a few shapes of record, with the same keys in the same order and the same
 * spacing. A template is the text of one such record with holes for its values. The kernel matches
 * records against it and reads the holes, and an object literal builds the value. That takes less
 * than half the time of `JSON.parse`, which looks up every key and every short string.
 *
 * A template is true of any text that matches it, whichever file it was learned from.
 */
import { POOL_BUDGET, pooledTextAt, type Strings } from "../shared/kernel.ts";
import { compile, propertyKey, SPAN_VARIABLES, spanSource } from "../shared/literal.ts";

/** The kinds of hole in match.as.ts. */
const STRING = 0;
const SMALL_INTEGER = 1;
const WORD = 2;
const NUMBER = 3;
const LONG_INTEGER = 4;
const WORDS = [null, false, true];

/** It must fit in `TEMPLATE_SIZE` there, with room to read past its end. */
const MOST_BYTES = 8000;
const LONGEST_SAMPLE = 2 ** 16;
const TOKEN = /"(?:[^"\\]+|\\.)*"|[{}[\]:,]|[^\s{}[\]:,"]+/g;

type Parse = (text: string) => unknown;

export interface Template {
  /** In the form that the kernel reads. */
  bytes: Buffer;
  holes: number;
  /** Builds the record whose holes start at `words[at]`. Throws if a container in it is invalid. */
  build(words: Int32Array, at: number, strings: Strings, parse: Parse): unknown;
}

/** The template of a valid record, if one would pay. Objects are part of it, and arrays are holes. */
export function templateOf(text: string): Template | undefined {
  if (text.length > LONGEST_SAMPLE || !/^\s*\{/.test(text)) return undefined;
  const pieces: Buffer[] = [];
  const addLiteral = (literal: string, budget: number): void => {
    const bytes = Buffer.from(literal);
    pieces.push(Buffer.of(bytes.length, bytes.length >> 8, budget), bytes);
  };
  let [code, holes, arrays, depth, copied, isKey] = ["", 0, 0, 0, 0, false];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (depth > 0) {
      depth += Number(token === "[") - Number(token === "]");
      copied = index + token.length;
    } else if ("{}:,".includes(token)) {
      code += token;
      isKey = token === "{" || token === ",";
    } else if (isKey) {
      code += propertyKey(JSON.parse(token));
    } else {
      addLiteral(text.slice(copied, index), POOL_BUDGET);
      // The kind that the sample has here is written out, and any other goes through a call.
      const at = 3 * holes++;
      const [kind, read] =
        token[0] === '"' ? [STRING, spanSource(at + 1)] : [SMALL_INTEGER, `words[at + ${at + 1}]`];
      code += `words[at + ${at}] === ${kind} ? ${read} : holeAt(words, at + ${at}, strings, parse)`;
      copied = index + token.length;
      depth = Number(token === "[");
      arrays += depth;
    }
  }
  addLiteral(text.slice(copied), 0);
  const bytes = Buffer.concat(pieces);
  // Each array costs a call to JSON.parse of its own, which only several plain holes make up for.
  if (bytes.length > MOST_BYTES || arrays * 3 > holes) return undefined;
  const withReader = compile<(read: typeof holeAt) => Template["build"]>(
    "holeAt",
    `return (words, at, strings, parse) => { ${SPAN_VARIABLES} return ${code}; }`,
  );
  return withReader && { bytes, holes, build: withReader(holeAt) };
}

function holeAt(words: Int32Array, at: number, strings: Strings, parse: Parse): unknown {
  const kind = words[at];
  if (kind === SMALL_INTEGER) return words[at + 1];
  if (kind === WORD) return WORDS[words[at + 1]];
  const text = pooledTextAt(words, at + 1, strings) as string;
  if (kind === STRING) return text;
  if (kind !== NUMBER && kind !== LONG_INTEGER) return parse(text);
  const number = Number(text);
  return kind === NUMBER || Number.isSafeInteger(number) ? number : BigInt(text);
}
