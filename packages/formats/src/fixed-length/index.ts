/** The format of binary records that all have one length. */
import {
  checkGiven,
  checkInteger,
  type FileFormatOptions,
  FileInputFormat,
  InputError,
  type Syntax,
} from "@inputformat/core";
import { checkEntryOptions, type FormatEntry } from "../shared/entry.ts";

/** The options of `FixedLengthInputFormat`. */
export interface FixedLengthOptions extends FileFormatOptions {
  /** In bytes. */
  recordLength: number;
}

/** Records of one length, as Buffers, keyed by offset. */
export class FixedLengthInputFormat extends FileInputFormat<number, Buffer> {
  constructor(options: FixedLengthOptions) {
    const recordLength = options?.recordLength;
    checkGiven("recordLength", recordLength, Number.isSafeInteger(recordLength), "a number of bytes");
    checkInteger("recordLength", recordLength, 1);
    checkEntryOptions(fixedLengthEntry, options, new.target !== FixedLengthInputFormat);
    super({ ...options, syntax: fixedLengthSyntax(recordLength) });
  }
}

function fixedLengthSyntax(length: number): Syntax<number, Buffer, null, null> {
  return {
    framing: `fixed-length/1 ${length}`,
    alignsAnywhere: true,
    takesAnyBytes: true,
    head: () => ({ header: null, first: { offset: 0, state: null } }),
    align: async (_, cut) => ({ offset: Math.ceil(cut / length) * length, state: null }),
    scanner: () => ({
      state: () => null,
      scan({ bytes, offset, stop, atEnd }, sink) {
        if (atEnd && bytes.length < length) {
          const reason = `The last record has ${bytes.length} of its ${length} bytes. Check \`recordLength\`, or get a complete copy of the file.`;
          throw new InputError("TRUNCATED", reason, { offset });
        }
        const end = Math.min(Math.ceil(stop / length), Math.floor(bytes.length / length)) * length;
        const copy = Buffer.from(bytes.subarray(0, end));
        for (let at = 0; at < end; at += length)
          sink?.record(offset + at, copy.subarray(at, at + length), offset + at + length);
        return end;
      },
    }),
  };
}

export const fixedLengthEntry: FormatEntry = {
  name: "fixed-length",
  extensions: [],
  flags: { recordLength: { type: "size", help: "the bytes in each record" } },
  create: (options) => new FixedLengthInputFormat(options as FixedLengthOptions),
};
