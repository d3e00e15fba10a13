import { InputError } from "../errors.ts";

/** A way to decompress. It reads every member or stream, and verifies their checksums. */
export interface Codec {
  /** Each piece of the input is valid only until the next is asked for. */
  stream(pieces: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array>;
  /** For small units inside a file. Output past `limit` bytes is an error. */
  whole(bytes: Buffer, limit: number): Buffer;
}

export function damaged(name: string, cause: unknown): InputError {
  if (cause instanceof InputError) return cause;
  const reason = `The ${name} data is damaged, cut short or not ${name} at all (${(cause as Error).message}).`;
  return new InputError(
    "COMPRESSION",
    `${reason} Get a complete copy of the file, or correct its extension.`,
    { cause },
  );
}

export function expandsTooFar(limit: number): InputError {
  return new InputError(
    "RECORD_TOO_LARGE",
    `This expands to more than ${limit} bytes. If that is right, raise \`maxRecordBytes\`.`,
  );
}

/** Drops the zeros that tapes and some writers pad a member with. */
export function afterZeros(bytes: Uint8Array): Uint8Array {
  const first = bytes.findIndex((byte) => byte !== 0);
  return bytes.subarray(first < 0 ? bytes.length : first);
}
