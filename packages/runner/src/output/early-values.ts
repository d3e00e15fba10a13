/** What a task emits before it knows the output's columns. */
import { isDeepStrictEqual } from "node:util";
import { type OutputBuffer, valueBuffer } from "./buffer.ts";
import type { Columns, Encoder, Known } from "./encoder.ts";

/**
 * Values are encoded at once, under the columns of the first, since the job may change an instance after it
 * has emitted it. Copies are kept for the rare case that an earlier task's columns differ.
 */
export class EarlyValues {
  /** The first value's columns or, if it gives none, why. That is no fault if an earlier task has settled them. */
  readonly proposal: { columns: Columns } | { error: unknown };
  readonly #copies = valueBuffer("encoder");
  #encoded: OutputBuffer | undefined;

  constructor(encoder: Encoder, first: unknown, known: Known) {
    try {
      this.proposal = { columns: encoder.columnsOf(first, known) };
      this.#encoded = encoder.buffer(this.proposal.columns);
    } catch (error) {
      this.proposal = { error };
    }
  }

  add(value: unknown): void {
    this.#copies.add(value);
    try {
      this.#encoded?.add(value);
    } catch {
      // The value may yet fit the real columns. If not, `settle` throws.
      this.#encoded = undefined;
    }
  }

  /** A buffer with the values in it. `empty` is one for the real columns. */
  settle(columns: Columns, empty: OutputBuffer): OutputBuffer {
    if (this.#encoded && isDeepStrictEqual({ columns }, this.proposal)) return this.#encoded;
    for (const value of this.#copies.take(true)) empty.add(value);
    return empty;
  }
}
