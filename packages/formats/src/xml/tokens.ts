/**
 * Where XML's tokens end, whether or not they are well-formed. It looks only at ASCII, so it works
 * on decoded text and on bytes seen as latin1 alike.
 */
import { INCOMPLETE } from "../cells/layout.ts";

const ENCLOSED = [
  ["<!--", "-->"],
  ["<![CDATA[", "]]>"],
  ["<?", "?>"],
];

/** The end of the text, tag, comment, CDATA section or instruction at `start`. */
export function tokenEnd(text: string, start: number, atEnd: boolean): number {
  if (text[start] !== "<") {
    const end = text.indexOf("<", start);
    return end < 0 && atEnd ? text.length : end;
  }
  // A stray < is a token by itself, so that a quote in the text after it hides nothing.
  if (
    start + 1 < text.length &&
    !mayStartName(text.charCodeAt(start + 1)) &&
    !"/!?".includes(text[start + 1])
  )
    return start + 1;
  return enclosedEnd(text, start) ?? tagEnd(text, start);
}

/** The end of the comment, CDATA section or instruction at `start`, if one starts there. */
export function enclosedEnd(text: string, start: number): number | undefined {
  if (text[start + 1] !== "!" && text[start + 1] !== "?") return undefined;
  const [opener, closer] = ENCLOSED.find(([candidate]) => text.startsWith(candidate, start)) ?? [];
  return opener ? closerEnd(text, start + opener.length, closer) : undefined;
}

export function closerEnd(text: string, from: number, closer: string): number {
  const end = text.indexOf(closer, from);
  return end < 0 ? INCOMPLETE : end + closer.length;
}

/** The index after the first of `enders` that is outside quotes. */
export function tagEnd(text: string, from: number, enders = ">"): number {
  for (let at = from; at < text.length; at++) {
    if (enders.includes(text[at])) return at + 1;
    if (text[at] === '"' || text[at] === "'") at = text.indexOf(text[at], at + 1);
    if (at < 0) break;
  }
  return INCOMPLETE;
}

/** Whether a character is an ASCII letter, `_` or `:`, or is not ASCII at all. */
export function mayStartName(code: number): boolean {
  return code >= 0x80 || ((code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a) || code === 0x5f || code === 0x3a;
}

/** Whether a name stops before this character: at white space or any of `/<=>`. */
export function endsName(code: number): boolean {
  return code <= 0x20 || code === 0x2f || (code >= 0x3c && code <= 0x3e);
}

/** The reference for the kernel's `recordEnd`: follows only the tags that have the element's own name. */
export function plainRecordEnd(text: string, start: number, nameLength: number): number {
  const name = text.slice(start + 1, start + 1 + nameLength);
  let depth = 0;
  for (let at = start; at >= 0; at = text.indexOf("<", at)) {
    const closes = text[at + 1] === "/";
    const nameStart = at + (closes ? 2 : 1);
    const isOwn = text.startsWith(name, nameStart) && endsName(text.charCodeAt(nameStart + nameLength));
    at = enclosedEnd(text, at) ?? (isOwn ? tagEnd(text, nameStart + nameLength) : at + 1);
    if (at === INCOMPLETE) break;
    if (isOwn && closes) depth--;
    else if (isOwn && text[at - 2] !== "/") depth++;
    if (depth === 0) return at;
  }
  return INCOMPLETE;
}
