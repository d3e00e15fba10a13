/**
 * A job's `map`, offered to a scanner. A scanner that generates its loop can call that as it builds each
 * record, and V8 then inlines the job and allocates no record at all. Any other ignores the offer.
 */

type AnyRecord = { key: unknown; value: unknown; path: string };

/** What a feed gives when the consumer has had all the records that it found. */
export const CONSUMED: never[] = [];

/** How a call of `map` ended, if that has to be dealt with before the next. */
export type Outcome = { returned: unknown } | { thrown: unknown };

/** How many scans in a row may stop before scanners are no longer offered the consumer. */
export const FULL_CREDIT = 4;

export class Consumer {
  /** A scanner calls `job.map(record, emit, state)`. */
  readonly job: { map(record: AnyRecord, emit: never, state: unknown): unknown };
  emit: unknown;
  state: unknown;
  /** A scanner stops after the call that has filled this, returned a promise or thrown. */
  output: { readonly isFull: boolean } = { isFull: false };
  /** The records' path, and the offset that has the key 0. The reader sets these. */
  path = "";
  start = 0;
  /** Whether the latest chunk was scanned without making a string of it. Chunks are short only to keep that string small. */
  takesLongChunks = false;
  /** Whether `map` is being called. */
  isMapping = false;
  /** The number of a string of the latest record in `hints`, or 0. It may well be the key of a fold, which then needs no lookup. */
  hint = 0;
  hints: readonly unknown[] = [];
  /** How many records `map` has had, not counting that of `stop`. */
  count = 0;
  /** The call at which a scanner has stopped. The reader delivers its record next, without a value, and the caller clears this. */
  stop: (Outcome & { record: AnyRecord }) | undefined;

  /** The credit falls with each scan that stops. At 0 the consumer is no longer offered, since the plain code then does most of the work anyway. */
  credit: number = FULL_CREDIT;

  constructor(job: Consumer["job"]) {
    this.job = job;
  }

  stopAt(offset: number, outcome: Outcome): void {
    // The caller may come to a promise only after it has been rejected.
    if ("returned" in outcome && outcome.returned instanceof Promise) outcome.returned.catch(() => {});
    this.stop = {
      ...outcome,
      record: { key: offset === this.start ? 0 : offset, value: undefined, path: this.path },
    };
  }
}
