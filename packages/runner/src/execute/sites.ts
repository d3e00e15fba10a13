/** Where a record stands, for an error about it. A site stays true after its reader has moved on. */
import { type AnyRecord, describeThrown, InputError, type Origin } from "@inputformat/core";
import { type JobError, jobThrew } from "../job/errors.ts";

export interface Site {
  /** The error for what `map` threw there. */
  threw(thrown: unknown): Promise<JobError>;
  /** The bad record that `emit.reject` makes. With `mayLeaveLine`, its line is 0 where finding it takes a read from the top. */
  rejected(reason: string | Error, mayLeaveLine: boolean): Promise<{ badRecord: InputError; line?: number }>;
}

/** Gives the sites of some records of the latest batch. They must be asked for in order, and before the next batch. */
export function sitesOf(
  origin: Origin<unknown, unknown> | undefined,
  records: AnyRecord[],
): (record: AnyRecord) => Site {
  const lineOf = origin?.keepLines ? origin.keepLines(records) : origin?.lineOf.bind(origin);
  const [{ key: first }] = records;
  const isFar =
    typeof first === "number" && origin?.lineOfBad?.({ offset: first, distance: 0 } as InputError) === 0;
  return (record) => {
    const { path, key } = record;
    const {
      offset = typeof key === "number" ? key : undefined,
      bytes: view,
      line,
    } = origin?.sourceOf?.(record) ?? {};
    const bytes = view && Buffer.from(view);
    return {
      threw: async (thrown) => jobThrew("map()", thrown, { path, key, line: await lineOf?.(record) }),
      async rejected(reason, mayLeaveLine) {
        const why = typeof reason === "string" ? reason : describeThrown(reason).replace(/\s*\n\s*/g, " ");
        const cause = typeof reason === "string" ? new Error(reason) : reason;
        const text = `The job rejected this record: ${why.replace(/\.?$/, ".")}`;
        const badRecord = new InputError("REJECTED", text, { path, offset, bytes, cause });
        return { badRecord, line: line ?? (isFar && mayLeaveLine ? 0 : await lineOf?.(record)) };
      },
    };
  };
}
