/** The errors of the Parquet reader. */
import { InputError } from "@inputformat/core";

export function invalid(what: string, cause: unknown, offset?: number): unknown {
  if (cause instanceof InputError) return offset === undefined || cause.path ? cause : cause.at({ offset });
  // A TypeError or a RangeError only says where the decoder tripped.
  const why = (cause as Error).name === "Error" ? ` (${(cause as Error).message})` : "";
  const reason = `${what} is damaged, or of a kind that cannot be read${why}. Get a sound copy of the file.`;
  return new InputError("INVALID_PARQUET", reason, { offset, cause });
}

/** Thrift stores each field's type with it, so a damaged number may be a boolean, a fraction or a list. */
export function isCount(value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 0;
}

export function checkSize(what: string, size: number, limit: number): void {
  if (!isCount(size)) throw new Error(`${what.toLowerCase()} has no size`);
  if (size <= limit) return;
  throw new InputError(
    "RECORD_TOO_LARGE",
    `${what} claims ${size} bytes, and the limit is ${limit}. If that is right, raise \`maxRecordBytes\`.`,
  );
}
