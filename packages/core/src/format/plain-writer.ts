/** The writer of an output format that has only `encode`, and the reference for any other. */
import { inspect } from "node:util";
import { OptionError } from "../base/errors.ts";
import type { Encoded, OutputFormat, RecordWriter } from "./output-format.ts";

const EMPTY = Buffer.alloc(0);
const utf8 = new TextEncoder();

/** The bytes of several slices, in a buffer of their own. */
export function joinBytes(slices: readonly Encoded[]): Uint8Array {
  const parts = slices.map((slice) => (typeof slice === "string" ? utf8.encode(slice) : slice));
  const joined = Buffer.allocUnsafeSlow(parts.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

export class PlainWriter implements RecordWriter {
  /** What goes before the next value. */
  protected separator = "";
  readonly #format: OutputFormat;
  readonly #columns: readonly string[];
  /** What is waiting: these bytes, and then this text. */
  #buffer: Buffer = EMPTY;
  #bytes = 0;
  #text = "";

  constructor(format: OutputFormat, columns: readonly string[]) {
    this.#format = format;
    this.#columns = columns;
  }

  get size(): number {
    return this.#bytes + this.#text.length;
  }

  write(value: unknown): void {
    const encoded = this.#format.encode(value, this.#columns);
    if (typeof encoded === "string") {
      this.#text += this.separator + encoded;
    } else {
      if (!(encoded instanceof Uint8Array))
        throw new OptionError(
          `encode() must give a string or bytes, and gave ${inspect(encoded, { depth: 0 })}`,
        );
      this.#text += this.separator;
      this.append(encoded);
    }
    this.separator = this.#format.separator ?? "";
  }

  take(): Uint8Array {
    this.#encodeText();
    const taken = this.#bytes > 0 ? this.#buffer.subarray(0, this.#bytes) : new Uint8Array(0);
    this.#buffer = EMPTY;
    this.#bytes = 0;
    return taken;
  }

  /** Adds a copy of some bytes. */
  protected append(bytes: Uint8Array): void {
    this.#encodeText();
    this.#reserve(bytes.length).set(bytes, this.#bytes);
    this.#bytes += bytes.length;
  }

  #encodeText(): void {
    const text = this.#text;
    this.#text = "";
    if (text) this.#bytes += this.#reserve(Buffer.byteLength(text)).write(text, this.#bytes);
  }

  /** Each new buffer takes time, so a small one grows fast. */
  #reserve(more: number): Buffer {
    const needed = this.#bytes + more;
    if (needed <= this.#buffer.length) return this.#buffer;
    const buffer = Buffer.allocUnsafeSlow(
      this.#bytes === 0 ? needed : Math.max(2 * needed, Math.min(8 * needed, 2 ** 16)),
    );
    this.#buffer.copy(buffer, 0, 0, this.#bytes);
    this.#buffer = buffer;
    return buffer;
  }
}
