/** The writer for output formats that have one line of UTF-8 for each value. */
import type { RecordWriter } from "@inputformat/core";

const encoder = new TextEncoder();

export class LineWriter implements RecordWriter {
  readonly #lineOf: (value: unknown) => string;
  #text = "";

  constructor(lineOf: (value: unknown) => string) {
    this.#lineOf = lineOf;
  }

  get size(): number {
    return this.#text.length;
  }

  write(value: unknown): void {
    this.#text += this.#lineOf(value);
    this.#text += "\n";
  }

  take(): Uint8Array {
    const bytes = encoder.encode(this.#text);
    this.#text = "";
    return bytes;
  }
}
