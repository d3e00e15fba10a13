/** What the headers of a response say about the file. */
import type { IncomingMessage } from "node:http";
import { extensionOf, InputError, nameOf } from "@inputformat/core";
import { HOW_TO_SIGN_IN } from "./request.ts";

/** Object stores pass on what an uploader put into `Content-Encoding`, and these say nothing about compression. */
const NO_CODING = /^(|identity|aws-chunked|none|binary|utf-?8)$/;
const PAGE_EXTENSION = /^(|\.([sx]?html?|php|aspx?|jsp|cgi|do))$/;
const PAGE_START = /^(\ufeff)?\s*<(!doctype html|!--|(html|head|body|script|meta|title|form|h1|div|p)[\s>])/i;

/** What tells one state of a file from another, or "" if the server gives nothing. */
export function tagOf({ headers }: IncomingMessage): string {
  return strongTag(headers.etag || headers["last-modified"] || "");
}

/** A cache may mark an ETag as weak in one answer and not in the next. */
export function strongTag(tag: string): string {
  return tag.replace(/^W\//, "");
}

/** How the server has compressed the body, or "" if it has not. */
export function encodingOf({ headers }: IncomingMessage): string {
  const codings = (headers["content-encoding"] ?? "")
    .toLowerCase()
    .split(",")
    .map((coding) => coding.trim());
  return codings
    .filter((coding) => !NO_CODING.test(coding))
    .join(", ")
    .replace(/^x-gzip$/, "gzip");
}

/** The numbers of the answer's Content-Range, which are NaN if it has none. */
export function rangeOf({ headers }: IncomingMessage): { first: number; last: number; size: number } {
  const [, first, last, size] = /^bytes (\d+)-(\d+)\/(\d+)$/.exec(headers["content-range"] ?? "") ?? [];
  return { first: Number(first), last: Number(last), size: Number(size) };
}

export function isPlainRange(response: IncomingMessage): boolean {
  return response.statusCode === 206 && encodingOf(response) === "";
}

/** Whether the answer calls itself a web page, though the URL does not name one. */
export function mayBeWrongPage(path: string, { headers }: IncomingMessage): boolean {
  return (
    /^(text\/html|application\/xhtml)/i.test(headers["content-type"] ?? "") &&
    !/html?$/.test(extensionOf(path))
  );
}

/** Throws if such an answer, which came from `url` and starts with `top`, is a page in place of the file. */
export function refuseWrongPage(path: string, url: URL, top: Buffer | undefined): void {
  const lastName = ({ pathname }: URL): string => nameOf(pathname.replace(/\/$/, ""));
  const isMovedToPage =
    lastName(url) !== lastName(new URL(path)) && PAGE_EXTENSION.test(extensionOf(url.href));
  // Scripts often send data as text/html, so the type alone proves nothing.
  const start = top?.toString("utf8", 0, 512) ?? "";
  const startsAsPage = PAGE_START.test(start);
  const hasMarkup = /<\/?(html|body|form|script|a)[\s>]/i.test(start) || /^\s*(<|$)/.test(start);
  const namesData = !PAGE_EXTENSION.test(extensionOf(path));
  if (!(namesData ? (isMovedToPage && hasMarkup) || startsAsPage : isMovedToPage && startsAsPage)) return;
  const from = isMovedToPage ? `, from ${url.origin}${url.pathname},` : "";
  const reason = `The server sent an HTML page${from} in place of the file. It may ask you to sign in. ${HOW_TO_SIGN_IN}.`;
  throw new InputError("HTTP", reason, { path });
}
