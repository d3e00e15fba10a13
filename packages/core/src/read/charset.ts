import { isUtf8 } from "node:buffer";
import { InputError } from "../errors.ts";

/** The character set of a text file. */
export interface Charset {
  readonly name: string;
  /** Gives `undefined` for invalid bytes. A U+FEFF is kept. */
  decode(bytes: Buffer): string | undefined;
  /** The bytes of a marker, such as a delimiter. */
  encode(text: string): Buffer;
}

export const UTF8: Charset = {
  name: "UTF-8",
  decode(bytes) {
    const text = bytes.toString();
    return text.includes("\ufffd") && !isUtf8(bytes) ? undefined : text;
  },
  encode: (text) => Buffer.from(text),
};

const UTF8_BOM = Buffer.from("\ufeff");

/** The length of the BOM that a file starts with, or 0. */
export function bomLength(firstBytes: Buffer): number {
  if (UTF8_BOM.equals(firstBytes.subarray(0, 3))) return 3;
  if (["fffe", "feff"].includes(firstBytes.toString("hex", 0, 2))) {
    const reason = "The file's encoding is UTF-16, which cannot be read. Save it as UTF-8.";
    throw new InputError("ENCODING", reason);
  }
  return 0;
}

/** The error for a record that `Charset.decode` refused. */
export function invalidBytes(charset: Charset, offset: number, bytes: Buffer): InputError {
  const reason = `These bytes are not valid ${charset.name}. Save the file in that encoding.`;
  return new InputError("ENCODING", reason, { offset, bytes });
}
