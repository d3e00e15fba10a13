/** The characters and names of XML 1.0, fifth edition. */
import { InputError, type InputErrorCode } from "@inputformat/core";

const NAME_START =
  ":A-Z_a-z\\xC0-\\xD6\\xD8-\\xF6\\xF8-\\u02FF\\u0370-\\u037D\\u037F-\\u1FFF\\u200C\\u200D\\u2070-\\u218F" +
  "\\u2C00-\\u2FEF\\u3001-\\uD7FF\\uF900-\\uFDCF\\uFDF0-\\uFFFD\\uD800-\\uDB7F\\uDC00-\\uDFFF";

/** Sources for patterns. They spell out surrogates, since under the `u` flag a long match overflows the stack. */
export const NAME: string = `[${NAME_START}][\\u0300-\\u036F${NAME_START}.\\d\\xB7\\u203F\\u2040-]*`;
export const SPACE = "[ \\t\\r\\n]";
export const LITERAL = `(?:"[^"]*"|'[^']*')`;

/** The text of the entities that need no declaration. */
export const BUILT_IN: ReadonlyMap<string, string> = new Map(
  Object.entries({ lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" }),
);

export const REMEDY = "Fix the file, or get a complete copy of it.";

const WHOLE_NAME = new RegExp(`^${NAME}$`);
export const BANNED_CHARACTER: RegExp = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;

export function isName(text: string): boolean {
  return WHOLE_NAME.test(text);
}

export function isBlank(text: string): boolean {
  return !/[^ \t\r\n]/.test(text);
}

/** The character of a reference such as `#233` or `#xE9`, if XML allows it. */
export function characterOf(reference: string): string | undefined {
  if (!/^#(?:\d+|x[\da-fA-F]+)$/.test(reference)) return undefined;
  const point = reference[1] === "x" ? Number.parseInt(reference.slice(2), 16) : Number(reference.slice(1));
  if (point > 0x10ffff) return undefined;
  const character = String.fromCodePoint(point);
  return BANNED_CHARACTER.test(character) ? undefined : character;
}

/** What is wrong with a token, and at which index of it. Whoever knows its offset makes the error, so this needs no stack trace. */
export class Fault {
  readonly message: string;
  readonly code: InputErrorCode;
  index: number;

  constructor(message: string, index = 0, code: InputErrorCode = "INVALID_XML") {
    this.message = code === "INVALID_XML" && !message.includes("`tag`") ? `${message} ${REMEDY}` : message;
    this.code = code;
    this.index = index;
  }

  /** Whether the rest of the file can still be trusted. */
  get isLocal(): boolean {
    return this.code === "INVALID_XML" || this.code === "UNKNOWN_ENTITY";
  }

  toError(offset: number, distance: number, bytes?: Buffer): InputError {
    return new InputError(this.code, this.message, { offset, distance, bytes });
  }
}
