import { JobError } from "./errors.ts";

/** How output values become lines: all as JSON, or strings as they are. */
export type LineStyle = "json" | "text";

const encoder = new TextEncoder();
/** Deeper than any record that a format delivers, so a value this deep is taken to be a cycle. */
const DEEPEST = 2500;

/** Collects values as lines of UTF-8. */
export class LineBuffer {
  readonly #style: LineStyle;
  #text = "";

  constructor(style: LineStyle) {
    this.#style = style;
  }

  /** The number of characters collected. */
  get length(): number {
    return this.#text.length;
  }

  add(value: unknown): void {
    this.#text += this.#style === "text" && typeof value === "string" ? value : toJson(value);
    this.#text += "\n";
  }

  take(): Uint8Array {
    const bytes = encoder.encode(this.#text);
    this.#text = "";
    return bytes;
  }
}

/**
 * `JSON.stringify` that loses nothing in silence: a BigInt is its digits, a Map an object, a Set
 * an array, bytes are `{"base64": …}`, and NaN is an error.
 */
function toJson(value: unknown): string {
  return (isPlain(value, 0) ? JSON.stringify(value) : writeWithCare(value, 0)) ?? "null";
}

/** A look first is much cheaper than a replacer. */
function isPlain(value: unknown, depth: number): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object" || value === null) return typeof value !== "bigint";
  checkDepth(depth);
  if (Array.isArray(value)) return value.every((item) => isPlain(item, depth + 1));
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const key in value) {
    const item = (value as Record<string, unknown>)[key];
    if (typeof item !== "string" && !isPlain(item, depth + 1)) return false;
  }
  return true;
}

function writeWithCare(value: unknown, depth: number): string | undefined {
  if (typeof value === "bigint") return String(value);
  if (Number.isNaN(value)) throw unwritable("NaN, which comes of arithmetic on a missing field or on text");
  if (value === Infinity || value === -Infinity) return value > 0 ? "1e999" : "-1e999";
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  checkDepth(depth);
  if (value instanceof Uint8Array) return `{"base64":"${Buffer.from(value).toString("base64")}"}`;
  if ("toJSON" in value && typeof value.toJSON === "function")
    return writeWithCare(value.toJSON(), depth + 1);
  const items: string[] = [];
  if (Array.isArray(value) || value instanceof Set || ArrayBuffer.isView(value)) {
    for (const item of value as Iterable<unknown>) items.push(writeWithCare(item, depth + 1) ?? "null");
    return `[${items}]`;
  }
  for (const [key, item] of value instanceof Map ? value : Object.entries(value)) {
    const json = writeWithCare(item, depth + 1);
    if (json !== undefined)
      items.push(`${JSON.stringify(typeof key === "object" ? toJson(key) : String(key))}:${json}`);
  }
  return `{${items}}`;
}

function checkDepth(depth: number): void {
  if (depth > DEEPEST) throw unwritable("a value that contains itself");
}

function unwritable(what: string): JobError {
  return new JobError("OUTPUT", `JSON cannot hold ${what}. Keep it out of the job's output.`);
}
