/** Turns the bytes of a cell that `frameRow` has accepted into its text. */
import type { Charset } from "@inputformat/core";
import { NO_BYTE } from "../cells/layout.ts";
import { type Dialect, SPACE } from "./framing.ts";

/** The escapes of PostgreSQL's COPY and MySQL's OUTFILE that do not stand for their own letter. */
const DUMP_ESCAPES: Record<string, string> = {
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  Z: "\x1a",
};
const DUMP_ESCAPE = /[0-3][0-7]{2}|x[\da-fA-F]{1,2}|./sy;

export interface CellRules {
  charset: Charset;
  dialect: Dialect;
  trim: boolean;
}

/** The bytes of a cell, with its quotes, or without the spaces that `trim` drops. */
export function rawCell(bytes: Buffer, [from, to]: [number, number], { trim }: CellRules): Buffer {
  let start = from;
  let end = to;
  while (trim && start < end && bytes[start] === SPACE) start++;
  while (trim && start < end && bytes[end - 1] === SPACE) end--;
  return bytes.subarray(start, end);
}

export function isQuoted(bytes: Buffer, [start, end]: [number, number], { quote }: Dialect): boolean {
  return start < end && bytes[start] === quote;
}

export function cellText(bytes: Buffer, cell: [number, number], rules: CellRules): string {
  return decodeCell(rawCell(bytes, cell, rules), isQuoted(bytes, cell, rules.dialect), rules);
}

/** Invalid bytes, which the caller has checked for or does not mind, come out as latin1. */
export function decodeCell(raw: Buffer, hasQuotes: boolean, { charset, dialect }: CellRules): string {
  const { quote, escape: escaper } = dialect;
  // The escapes of a dump stand for bytes, several of which may make one character.
  const isEscaped = quote === NO_BYTE && escaper !== NO_BYTE && raw.includes(escaper);
  const bytes = isEscaped
    ? Buffer.from(unescapeText(raw.toString("latin1"), String.fromCharCode(escaper), true), "latin1")
    : raw;
  const text = charset.decode(bytes) ?? bytes.toString("latin1");
  if (!hasQuotes) return text;
  const inner = text.slice(1, -1);
  return escaper === NO_BYTE
    ? inner.replaceAll(text[0] + text[0], () => text[0])
    : unescapeText(inner, String.fromCharCode(escaper), false);
}

function unescapeText(text: string, escaper: string, isDump: boolean): string {
  let result = "";
  let copied = 0;
  for (let at = text.indexOf(escaper); at >= 0 && at + 1 < text.length; at = text.indexOf(escaper, copied)) {
    DUMP_ESCAPE.lastIndex = at + 1;
    const code = (isDump && DUMP_ESCAPE.exec(text)?.[0]) || text[at + 1];
    result += text.slice(copied, at) + (isDump ? dumpCharacter(code) : code);
    copied = at + 1 + code.length;
  }
  return result + text.slice(copied);
}

function dumpCharacter(code: string): string {
  if (code.length === 1 && code !== "0") return DUMP_ESCAPES[code] ?? code;
  return String.fromCharCode(code[0] === "x" ? Number.parseInt(code.slice(1), 16) : Number.parseInt(code, 8));
}
