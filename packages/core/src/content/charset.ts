/** How the bytes of a text file become strings. */
import { isUtf8 } from "node:buffer";
import { InputError } from "../base/errors.ts";

/** The character set of the bytes that a syntax scans. */
export interface Charset {
  /** The file's encoding, for messages. A transcoded file keeps its name, though its bytes are UTF-8. */
  readonly name: string;
  readonly isUtf8: boolean;
  /** If each byte is a character, the characters of the bytes from 0x80 up, with U+FFFD for invalid ones. */
  readonly upperHalf?: string;
  /** Gives `undefined` for invalid bytes. A U+FEFF is kept. */
  decode(bytes: Buffer): string | undefined;
  /** The bytes of a marker, such as a delimiter. */
  encode(text: string): Buffer;
}

export const UTF8: Charset = {
  name: "UTF-8",
  isUtf8: true,
  decode(bytes) {
    const text = bytes.toString();
    return text.includes("\ufffd") && !isUtf8(bytes) ? undefined : text;
  },
  encode: (text) => Buffer.from(text),
};

/** The error for a record that `Charset.decode` refused. */
export function invalidBytes(charset: Charset, offset: number, bytes: Buffer): InputError {
  const remedy =
    charset === UTF8 ? "the file's real one, such as windows-1252" : "the file's real one, or fix the bytes";
  return new InputError(
    "ENCODING",
    `These bytes are not valid in the encoding ${charset.name}. Set \`encoding\` to ${remedy}.`,
    { offset, bytes },
  );
}
