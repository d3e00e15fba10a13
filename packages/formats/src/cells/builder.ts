/** Generates the functions that build records from cells. An object literal is several times as fast as a loop that adds properties. */
import type { Strings } from "./kernel.ts";

/** Builds the record whose cells start at `words[at]`. */
export type Builder = (words: Int32Array, at: number, strings: Strings) => unknown;

/** A user's name as a key in generated code. It enters only as a JSON string, so it stays text. */
export function propertyKey(name: string): string {
  // Unless it is computed, this key would set the prototype.
  return name === "__proto__" ? '["__proto__"]' : JSON.stringify(name);
}

/** `cellAt` for the record's cell of this number, written out, since V8 stops inlining after a few calls. */
export function cellSource(cell: number): string {
  const text = "start >= 0 ? narrow.substring(start, end) : wide.substring(~start, end)";
  return `(start = words[at + ${2 * cell}], end = words[at + ${2 * cell + 1}], end < 0 ? pool[start] : ${text})`;
}

/** The builder for an expression, which may call `helpers` by name. Gives `undefined` if Node has code generation turned off. */
export function compileBuilder(
  expression: string,
  helpers: Record<string, unknown> = {},
): Builder | undefined {
  const body = `const { narrow, wide, pool } = strings; let start, end; return ${expression};`;
  try {
    return new Function(...Object.keys(helpers), `return (words, at, strings) => { ${body} }`)(
      ...Object.values(helpers),
    );
  } catch (error) {
    if (error instanceof EvalError) return undefined;
    throw error;
  }
}
