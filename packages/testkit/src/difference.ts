/** Finds and words the first difference between two reads. */
import { inspect, isDeepStrictEqual } from "node:util";
import type { AnyRecord, InputError, RecordReader } from "@inputformat/core";

/** The value that stands for a bad record among the good ones. */
export class BadRecord {
  readonly code: string;

  constructor({ code }: InputError) {
    this.code = code;
  }
}

/** The batches of a reader, with each bad record as a batch of its own where it was reported. */
export async function* withBadRecords(
  open: (onBadRecord: (error: InputError) => void) => RecordReader<unknown, unknown>,
): AsyncGenerator<AnyRecord[]> {
  const bad: AnyRecord[][] = [];
  const reader = open((error) =>
    bad.push([{ key: error.offset, value: new BadRecord(error), path: error.path ?? "" }]),
  );
  for await (const batch of reader.batches()) yield* [...bad.splice(0), batch];
  yield* bad;
}

/** Where two reads first part ways. */
export interface Difference {
  /** How many records matched before it. */
  matched: number;
  what: string;
}

const show = ({ key, value }: AnyRecord): string =>
  value instanceof BadRecord
    ? `the bad record at byte ${key} (${value.code})`
    : inspect(
        { key, value },
        { depth: 3, breakLength: Infinity, maxStringLength: 120, maxArrayLength: 20, compact: true },
      );

/** Compares a read with the sequential one as both go, so that neither is held in memory. */
export async function firstDifference(
  expected: AsyncIterable<AnyRecord[]> | AnyRecord[][],
  actual: AsyncIterable<AnyRecord[]>,
): Promise<Difference | undefined> {
  const wanted = new Lookahead(expected);
  let matched = 0;
  let previous: AnyRecord | undefined;
  try {
    for await (const batch of actual) {
      for (const record of batch) {
        const next = wanted.peek() ?? (await wanted.fill());
        if (!isSame(record, next)) return { matched, what: await explain(record, previous, wanted) };
        previous = wanted.take();
        matched++;
      }
    }
    const lost = await wanted.fill();
    return lost && { matched, what: `this record is lost: ${show(lost)}` };
  } catch (error) {
    return { matched, what: `the read fails: ${error instanceof Error ? error.message : inspect(error)}` };
  } finally {
    await wanted.close();
  }
}

/** A format may make a class for each file or read, so equal members make equal values. */
function isSame(a: unknown, b: unknown): boolean {
  return (
    isDeepStrictEqual(a, b) || isDeepStrictEqual(withoutClasses(a, new Map()), withoutClasses(b, new Map()))
  );
}

function withoutClasses(value: unknown, copies: Map<unknown, unknown>): unknown {
  if (copies.has(value)) return copies.get(value);
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.length);
  if (value instanceof Map || value instanceof Set) return { entries: withoutClasses([...value], copies) };
  if (!Array.isArray(value) && Object.prototype.toString.call(value) !== "[object Object]") return value;
  const copy = Array.isArray(value) ? [] : Object.create(null);
  copies.set(value, copy);
  for (const [name, member] of Object.entries(value as object)) copy[name] = withoutClasses(member, copies);
  return copy;
}

async function explain(
  record: AnyRecord,
  previous: AnyRecord | undefined,
  wanted: Lookahead,
): Promise<string> {
  const next = wanted.take();
  if (isSame(record, previous)) return `this record is repeated: ${show(record)}`;
  if (!next) return `this record is extra: ${show(record)}`;
  if (isSame(record, await wanted.fill())) return `this record is lost: ${show(next)}`;
  return `a record is changed.\n  expected ${show(next)}\n  but got  ${show(record)}`;
}

class Lookahead {
  readonly #batches: AsyncGenerator<AnyRecord[]>;
  #batch: AnyRecord[] = [];
  #index = 0;

  constructor(batches: AsyncIterable<AnyRecord[]> | AnyRecord[][]) {
    this.#batches = (async function* () {
      yield* batches;
    })();
  }

  peek(): AnyRecord | undefined {
    return this.#batch[this.#index];
  }

  take(): AnyRecord | undefined {
    return this.#batch[this.#index++];
  }

  /** The next record, after reading on if need be. */
  async fill(): Promise<AnyRecord | undefined> {
    while (!this.peek()) {
      const { done, value } = await this.#batches.next();
      if (done) break;
      this.#batch = value;
      this.#index = 0;
    }
    return this.peek();
  }

  async close(): Promise<void> {
    await this.#batches.return(undefined);
  }
}
