/**
 * Most files repeat a few shapes of record, with the same keys in the same order and the same
 * spacing. A template is the text of one such record with holes for its values. The kernel matches
 * records against it and reads the holes, and an object literal builds the value. That takes less
 * than half the time of `JSON.parse`, which looks up every key and every short string.
 *
 * A template is true of any text that matches it, whichever file it was learned from.
 */
import { cellSource, compileBuilder, propertyKey } from "../cells/builder.ts";
import { type Builder, valueAt } from "../cells/kernel.ts";
import { POOL_BUDGET } from "../cells/layout.ts";
import { DEEPEST_HOLE, TEMPLATE_SIZE } from "./constants.ts";

/** The kernel reads a little past the end of a template. */
const MAX_BYTES = TEMPLATE_SIZE - 64;
const LONGEST_SAMPLE = 2 ** 16;
const TOKEN = /"(?:[^"\\]+|\\.)*"|[{}[\]:,]|[^\s{}[\]:,"]+/g;

type Parse = (text: string) => unknown;

interface Template {
  /** In the form that the kernel reads. */
  bytes: Buffer;
  holes: number;
  /** It throws if a container in the record is invalid. */
  builder: Builder;
}

/** The template of a valid record, if one would pay. Objects are part of it, and arrays are holes. */
export function templateOf(sample: Buffer, parse: Parse): Template | undefined {
  const text = sample.length > LONGEST_SAMPLE ? "" : sample.toString();
  if (!/^\s*\{/.test(text)) return undefined;
  const parts: Buffer[] = [];
  const addLiteral = (literal: string, budget: number): void => {
    const bytes = Buffer.from(literal);
    parts.push(Buffer.of(bytes.length, bytes.length >> 8, budget, budget >> 8), bytes);
  };
  const members: string[] = [];
  /** The code before each hole. */
  const between: string[] = [];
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
      between.push(code);
      code = "";
      members[holes] = cellSource(
        holes,
        token[0] === '"' ? ["pooled", "text"] : ["number", "pooled"],
        `valueAt(words, at + ${2 * holes}, store, parse)`,
      );
      holes++;
      copied = index + token.length;
      depth = Number(token === "[");
      arrays += depth;
    }
  }
  addLiteral(text.slice(copied), 0);
  const bytes = Buffer.concat(parts);
  // Each array costs a call to JSON.parse of its own, which only several plain holes make up for.
  if (bytes.length > MAX_BYTES || arrays * 3 > holes || `${between}${code}`.split("{").length > DEEPEST_HOLE)
    return undefined;
  const literalOf = (sources: string[]): string =>
    sources.map((source, at) => between[at] + source).join("") + code;
  const builder = compileBuilder({ members, literalOf }, { valueAt, parse });
  return builder && { bytes, holes, builder };
}
