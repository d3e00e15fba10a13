/** Makes the records of `flatMap`, and knows the place of each by the record that it came from. */
import { type InputError, OptionError } from "../base/errors.ts";
import type { Position } from "../read/position.ts";
import type { AnyRecord, Feed, LineOf, Origin, RecordSource } from "../read/record-reader.ts";

export class Expansion implements Origin<unknown, unknown> {
  /** A result that was no list, which is a fault of the program and not of the record. */
  fault: OptionError | undefined;
  readonly #inner: Feed<unknown, unknown>;
  /** For each record of the latest batch but the last of each source, that source and how many it had made by then. */
  readonly #sources = new Map<AnyRecord, { source: AnyRecord; made: number }>();
  /** How many values of the first record an earlier read has delivered. */
  #delivered: number;

  constructor(inner: Feed<unknown, unknown>, from: Position | undefined) {
    this.#inner = inner;
    this.#delivered = inner.origin instanceof Expansion ? 0 : (from?.made ?? 0);
  }

  begin(): void {
    this.#sources.clear();
  }

  /** The source itself takes the last value, so that the feed below knows it. */
  add(source: AnyRecord, result: unknown, kept: AnyRecord[]): void {
    if (typeof result !== "object" || !(Symbol.iterator in Object(result))) {
      this.fault = new OptionError(
        "The function of a format's flatMap() must give an array, or another iterable.",
      );
      throw this.fault;
    }
    const values = [...(result as Iterable<unknown>)];
    for (let made = this.#delivered + 1; made <= values.length; made++) {
      const record = made === values.length ? source : { ...source };
      record.value = values[made - 1];
      if (record !== source) this.#sources.set(record, { source, made });
      kept.push(record);
    }
    this.#delivered = 0;
  }

  /** Inside a record that an earlier `flatMap` has made, there is no position. */
  positionAfter(record: AnyRecord): Position | undefined {
    const { origin } = this.#inner;
    const { source = record, made } = this.#sources.get(record) ?? {};
    const position = origin?.positionAfter?.(source);
    if (made === undefined) return position;
    return origin instanceof Expansion
      ? undefined
      : position && { ...position, count: position.count - 1, made };
  }

  sourceOf(record: AnyRecord): RecordSource | undefined {
    return this.#inner.origin?.sourceOf?.(this.#sources.get(record)?.source ?? record);
  }

  async lineOf(record: AnyRecord): Promise<number | undefined> {
    return this.#inner.origin?.lineOf(record);
  }

  keepLines(records: AnyRecord[]): LineOf<unknown, unknown> | undefined {
    return this.#inner.origin?.keepLines?.(records);
  }

  lineOfBad(error: InputError): number | undefined {
    return this.#inner.origin?.lineOfBad?.(error);
  }

  async withLine(error: InputError): Promise<InputError> {
    return this.#inner.origin?.withLine?.(error) ?? error;
  }

  nextPiece(): boolean {
    return this.#inner.origin?.nextPiece?.() ?? false;
  }
}
