/** What a codec is, and what all codecs share. */
import { InputError } from "../../base/errors.ts";

/** A way to decompress. It reads every member or stream, and verifies their checksums. */
export interface Codec {
  /** In lower case, with their dots. */
  readonly extensions: readonly string[];
  /** The ways that its files start, as latin1, if those are certain enough to go by. */
  readonly signatures?: readonly string[];
  /** Each slice of the input, and of the output, is valid only until the next is asked for. */
  decompress(slices: AsyncIterable<Uint8Array>, helpers?: Helpers): AsyncIterable<Uint8Array>;
  /** The work that `decompress` hands to helpers. */
  decodeBlock?(block: BlockRequest): DecodedBlock;
  /** For small units inside a file. Output past `limit` bytes is an error. */
  whole?(bytes: Buffer, limit: number): Buffer;
}

export type WholeCodec = Codec & Required<Pick<Codec, "whole">>;

/** Other threads, to which a slow codec may hand its blocks. */
export interface Helpers {
  readonly count: number;
  /** Gives `undefined` if the block cannot be decoded. */
  decode(extension: string, block: BlockRequest): Promise<DecodedBlock | undefined>;
}

export interface BlockRequest {
  bytes: Uint8Array;
  /** The bit at which the block starts. */
  bit: number;
}

export interface DecodedBlock {
  content: Uint8Array;
  /** How many of the request's bytes it took, the last of them perhaps in part. */
  consumed: number;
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

/** Passes content on, and gives any damage the offset up to which it could be decoded. */
export async function* placingDamage(content: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let offset = 0;
  try {
    for await (const bytes of content) {
      offset += bytes.length;
      yield bytes;
    }
  } catch (error) {
    const isUnplaced =
      error instanceof InputError && error.code === "COMPRESSION" && error.offset === undefined;
    throw isUnplaced && offset > 0 ? error.at({ offset }) : error;
  }
}

export function expandsTooFar(limit: number): InputError {
  return new InputError(
    "RECORD_TOO_LARGE",
    `This expands to more than ${limit} bytes. If that is right, raise \`maxRecordBytes\`.`,
  );
}

/** Drops what may pad a member: the zeros that tapes add, and the white space that scripts and editors do. */
export function afterPadding(bytes: Uint8Array): Uint8Array {
  const first = bytes.findIndex((byte) => !PADDING.includes(byte));
  return bytes.subarray(first < 0 ? bytes.length : first);
}

const PADDING = [0x00, 0x09, 0x0a, 0x0d, 0x20];
