/** Generates the functions that build records from cells. An object literal is several times as fast as a loop that adds properties. */
import { Timestamp } from "@inputformat/core";
import type { Builder, Entries, ScannedChunk } from "./kernel.ts";
import { DATE, DOUBLE, FIRST_STRING, INTEGER, MISSING, NULL, POOLED, RAW, TIMESTAMP } from "./layout.ts";
import { compile, compileLoop, type Loop } from "./loop.ts";

/** V8 takes too long and too much memory to compile a literal with more members than this. */
export const WIDEST_LITERAL = 1000;

/** A loop over wider records takes V8 longer to optimise than it saves. */
export const WIDEST_LOOP = 32;

/** A user's name as a key in generated code. It enters only as a JSON string, so it stays text. */
export function propertyKey(name: string): string {
  // Unless it is computed, this key would set the prototype.
  return name === "__proto__" ? '["__proto__"]' : JSON.stringify(name);
}

/** The source code that reads a cell of text. */
export const TEXT = "(start >= 0 ? narrow.substring(start, end) : wide.substring(~start, end))";

/** For each kind of value, the test of a cell and the value that it then has. They are written out, since V8 stops inlining after a few calls. */
const READS: Record<Read, string> = {
  text: `end >= 0 && end < ${RAW} ? ${TEXT}`,
  pooled: `end === ${POOLED} ? pool[start]`,
  pooledString: `end === ${POOLED} && start >= ${FIRST_STRING} ? pool[start]`,
  boolean: `end === ${POOLED} && start > ${NULL} && start < ${FIRST_STRING} ? pool[start]`,
  integer: `end === ${INTEGER} ? start`,
  number: `end === ${INTEGER} ? start : end === ${DOUBLE} ? doubles[start]`,
  date: `end === ${DATE} ? new Date(doubles[start]) : end === ${TIMESTAMP} ? new Timestamp(doubles[start], doubles[start + 1] | 0)`,
  nothing: `end === ${MISSING} || (end === ${POOLED} && start === ${NULL}) ? null`,
};

export type Read = "text" | "pooled" | "pooledString" | "boolean" | "integer" | "number" | "date" | "nothing";

/**
 * The source code that reads a record's cell by its number. It tries the kinds in `reads`, and then
 * evaluates `otherwise`. The defaults suit a cell that can only be text.
 */
export function cellSource(cell: number, reads: Read[] = ["pooled"], otherwise: string = TEXT): string {
  const choices = [...reads.map((read) => READS[read]), otherwise].join(" : ");
  return `(start = words[at + ${2 * cell}], end = words[at + ${2 * cell + 1}], ${choices})`;
}

/**
 * The source code of a record's value. A loop works out its `members` first, since V8 leaves
 * out the allocation of a literal only if nothing is called while that is half made.
 */
interface ValueSource {
  members: string[];
  /** The value, given the source of each member. */
  literalOf(members: string[]): string;
}

/** The source of an object, from the names of its members and their sources. */
export function objectSource(members: [name: string, source: string][]): ValueSource {
  return {
    members: members.map(([, source]) => source),
    literalOf: (sources) =>
      `{ ${members.map(([name], index) => `${propertyKey(name)}: ${sources[index]}`)} }`,
  };
}

/** A value that is one expression. */
export function sourceOf(expression: string): ValueSource {
  return { members: [expression], literalOf: ([source]) => source };
}

/** What a loop declares for each record, and the value that it then has. */
export function declared({ members, literalOf }: ValueSource): { declarations: string; literal: string } {
  return {
    declarations: members.map((member, index) => `const v${index} = ${member};`).join(""),
    literal: literalOf(members.map((_, index) => `v${index}`)),
  };
}

/** The builder for a value, which may call `helpers` by name. `keyCell` is that of the likeliest key of a fold. Gives `undefined` if Node has code generation turned off. */
export function compileBuilder(
  value: ValueSource,
  helpers: Record<string, unknown> = {},
  keyCell?: number,
): Builder | undefined {
  const scope = { ...helpers, Timestamp };
  const cells = "const { narrow, wide, pool, doubles } = store; let start, end";
  const build = compile<Builder["build"]>(
    `(words, at, store) => { ${cells}; return ${value.literalOf(value.members)}; }`,
    scope,
  );
  let loop: Loop<ScannedChunk> | undefined;
  const loopOver = ({ stride, test, at }: Entries): Loop<ScannedChunk> | undefined => {
    if (loop) return loop;
    const { declarations, literal } = declared(value);
    const setUp = `const { words, store, offset, table = words } = source; ${cells}; consumer.hints = pool`;
    const hint =
      keyCell === undefined
        ? ""
        : `; consumer.hint = words[at + ${2 * keyCell + 1}] === ${POOLED} ? words[at + ${2 * keyCell}] : 0`;
    const rows = {
      setUp,
      stride,
      test,
      each: `const at = ${at}${hint}; ${declarations}`,
      offset: "offset + table[row]",
    };
    loop = compileLoop(literal, rows, scope);
    return loop;
  };
  return build && (value.members.length > WIDEST_LOOP ? { build } : { build, loopOver });
}
