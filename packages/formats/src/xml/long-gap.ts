/**
 * Divides a long comment, CDATA section, instruction or text between records into parts, so that it is never in memory whole.
 * Where a part ends depends on the bytes alone, so every reader finds the same parts and the same first fault.
 */
import type { Charset } from "@inputformat/core";
import { startsCharacter } from "../shared/bytes.ts";
import { closerEnd, tokenEnd } from "./tokens.ts";

/** About how long a part is. */
const PART_BYTES = 2 ** 16;
/** The bytes that must be in view to end a part, so that it never ends inside a closer. */
const PART_VIEW = PART_BYTES + 4;

/** For each opener, how to open a later part, what closes it, and what may not stand inside it. */
const KINDS = {
  "": { reopener: "", closer: "", banned: "]]>" },
  "<!--": { reopener: "<!--", closer: "-->", banned: "--" },
  "<![CDATA[": { reopener: "<![CDATA[", closer: "]]>", banned: "" },
  "<?": { reopener: "<?part ", closer: "?>", banned: "" },
};
export type Opener = keyof typeof KINDS;

/** A token or a part of one, which ends at the index `end`. */
export interface Part {
  end: number;
  /** What makes a whole token of it. */
  before: string;
  after: string;
  /** The opener of the token, if it goes on after this part. */
  goesOn?: Opener;
}

const OPENERS: Opener[] = ["<!--", "<![CDATA[", "<?"];

/** The token or part at `start`, or the next part of the token that `inside` opened. Gives `undefined` to ask for more of the text, which is latin1. */
export function partAt(
  text: string,
  start: number,
  atEnd: boolean,
  inside: Opener | undefined,
  charset: Charset,
): Part | undefined {
  const opener = inside ?? (text[start] === "<" ? OPENERS.find((one) => text.startsWith(one, start)) : "");
  const before = inside ? KINDS[inside].reopener : "";
  const from = inside ? start : start + (opener?.length ?? 0);
  const end = inside ? closerEnd(text, from, KINDS[inside].closer) : tokenEnd(text, start, atEnd);
  const isLong = (end < 0 ? text.length : end) - start >= PART_VIEW;
  if (isLong && opener !== undefined) {
    const { closer } = KINDS[opener];
    const length = partLength(text.slice(from, start + PART_VIEW), opener, charset);
    // The space keeps a last - or ] apart from the closer.
    if (length > 0) return { end: from + length, before, after: closer && ` ${closer}`, goesOn: opener };
  }
  return end < 0 ? undefined : { end, before, after: "" };
}

/** How much of a token's body can be checked by itself: whole characters and references, and the whole of a fault. */
function partLength(body: string, opener: Opener, charset: Charset): number {
  const { banned } = KINDS[opener];
  let length = body.length - (PART_VIEW - PART_BYTES);
  const fault = banned ? body.indexOf(banned) : -1;
  if (fault >= 0 && fault < length) return fault + banned.length;
  const reference = opener ? -1 : body.lastIndexOf("&", length - 1);
  if (reference >= 0 && !/[; \t\r\n]/.test(body.slice(reference, length))) return reference;
  while (length > 0 && !startsCharacter(body.charCodeAt(length), charset)) length--;
  return length;
}
