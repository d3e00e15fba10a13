/** A user's name as a key in generated code. It enters only as a JSON string, so it stays text. */
export function propertyKey(name: string): string {
  // Unless it is computed, this key would set the prototype.
  return name === "__proto__" ? '["__proto__"]' : JSON.stringify(name);
}

/** Declares what `spanSource` uses, in a function of `words`, `at` and `strings`. */
export const SPAN_VARIABLES = "const { narrow, wide, pool } = strings; let start, end;";

/** `pooledTextAt(words, at + index, strings)` written out, since V8 stops inlining after a few calls. */
export function spanSource(index: number): string {
  const text = "start >= 0 ? narrow.substring(start, end) : wide.substring(~start, end)";
  return `(start = words[at + ${index}], end = words[at + ${index + 1}], end < 0 ? pool[start] : ${text})`;
}

/** A function made from source text, unless Node was started with code generation turned off. */
export function compile<F>(parameters: string, body: string): F | undefined {
  try {
    return new Function(parameters, body) as F;
  } catch (error) {
    if (error instanceof EvalError) return undefined;
    throw error;
  }
}
