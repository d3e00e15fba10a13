/** The XML scanner. It finds records, and checks all that lies between them a token at a time. */

import { type Charset, type Chunk, invalidBytes, type Scanner, type Sink } from "@inputformat/core";
import { INCOMPLETE } from "../cells/layout.ts";
import { recordOf, refuseMisfit } from "../fields/convert.ts";
import type { Field } from "../fields/options.ts";
import { hasAt, isSpace } from "../shared/bytes.ts";
import { MAX_DEPTH } from "../shared/nesting.ts";
import { Checker, type Entities, neverClosed, unfinished } from "./checker.ts";
import { NO_ROOM } from "./constants.ts";
import { decodeRecord, refuseDeepStart } from "./decode.ts";
import { withoutLayout } from "./element.ts";
import { findIn } from "./find.ts";
import { Fault } from "./grammar.ts";
import type { XmlKernel } from "./kernel.ts";
import { endsName, mayStartName, plainRecordEnd, tokenEnd } from "./tokens.ts";

const LESS = 0x3c;
const COLON = 0x3a;
/** In place of the address of a record's tokens. */
const NO_TOKENS = -1;

export interface XmlHeader {
  charset: Charset;
  entities: Entities;
  /** The record's name as bytes. Without one, the children of the root are the records. */
  tag: Buffer | undefined;
  fields: Field[] | undefined;
}

export interface XmlState {
  /** The names of the elements that are open around this place. */
  open: string[];
  hasRoot: boolean;
}

export class XmlScanner implements Scanner<number, unknown, XmlState> {
  readonly #kernel: XmlKernel;
  readonly #header: XmlHeader;
  readonly #checker: Checker;
  readonly #matchesAnyPrefix: boolean;
  #hasRoot: boolean;
  /** The chunk as latin1, made only if something in it needs the plain code. */
  #text: string | undefined;

  constructor(kernel: XmlKernel, header: XmlHeader, { open, hasRoot }: XmlState) {
    this.#kernel = kernel;
    this.#header = header;
    this.#checker = new Checker(header.entities, open);
    this.#matchesAnyPrefix = !header.tag?.includes(COLON);
    this.#hasRoot = hasRoot;
  }

  state(): XmlState {
    return { open: [...this.#checker.open], hasRoot: this.#hasRoot };
  }

  finish(offset: number): void {
    const { open } = this.#checker;
    if (open.length > 0) throw neverClosed(open, 0).toError(offset, 0);
    if (!this.#hasRoot) throw new Fault("The file has no root element.").toError(offset, 0);
  }

  scan(chunk: Chunk, sink?: Sink<number, unknown>): number {
    const { bytes, stop } = chunk;
    const hasKernel = this.#kernel.begin(bytes, this.#header.charset, this.#header.entities);
    /** The start, end, depth and token address of each record. */
    const found: number[] = [];
    this.#text = undefined;
    let at = 0;
    try {
      while (at < stop) {
        if (isSpace(bytes[at])) {
          at++;
          continue;
        }
        const nameLength = this.#recordNameLength(bytes, at);
        const end =
          nameLength > 0
            ? this.#record(chunk, at, nameLength, hasKernel, sink && found)
            : this.#token(chunk, at);
        if (end === INCOMPLETE) break;
        at = end;
      }
    } finally {
      // Records before a fault are still delivered, and a fault in one of them comes first.
      if (sink && found.length > 0) this.#deliver(chunk, found, hasKernel, sink);
    }
    return at;
  }

  /** The length of the name if a record starts at `at`, and otherwise 0. */
  #recordNameLength(bytes: Buffer, at: number): number {
    const { tag } = this.#header;
    const depth = this.#checker.open.length;
    if (bytes[at] !== LESS || !mayStartName(bytes[at + 1])) return 0;
    if (depth === 0 ? this.#hasRoot || !tag : depth > 1 && !tag) return 0;
    let end = at + 1;
    while (end < bytes.length && !endsName(bytes[end])) end++;
    const length = end < bytes.length ? end - at - 1 : 0;
    if (!tag) return length;
    const isWhole = length === tag.length;
    const isLocalPart =
      this.#matchesAnyPrefix && length > tag.length && bytes[end - tag.length - 1] === COLON;
    return (isWhole || isLocalPart) && hasAt(bytes, end - tag.length, tag) ? length : 0;
  }

  #record(chunk: Chunk, at: number, nameLength: number, hasKernel: boolean, found?: number[]): number {
    const { bytes } = chunk;
    const kernel = this.#kernel;
    const depth = this.#checker.open.length;
    let tokens = found && hasKernel ? kernel.exports.tokensEnd() >>> 0 : NO_TOKENS;
    let end = tokens === NO_TOKENS ? INCOMPLETE : kernel.exports.tokenize(at, MAX_DEPTH - depth);
    // The next scan starts with empty tables.
    if (end === NO_ROOM && found?.length) return INCOMPLETE;
    if (end < 0) {
      tokens = NO_TOKENS;
      end = hasKernel
        ? kernel.exports.recordEnd(at, nameLength, bytes.length)
        : plainRecordEnd(this.#latin1(bytes), at, nameLength);
    }
    if (end === INCOMPLETE) {
      if (at === 0) refuseDeepStart(bytes, chunk.offset, depth, this.#header);
      // Decoding all that is left finds the first thing that is wrong with it.
      if (chunk.atEnd && at === 0) decodeRecord(bytes, chunk.offset, depth, this.#header, { bad: raise });
      return end;
    }
    found?.push(at, end, depth, tokens);
    this.#hasRoot = true;
    return end;
  }

  #token({ bytes, offset, atEnd }: Chunk, at: number): number {
    const { charset } = this.#header;
    const text = this.#latin1(bytes);
    const end = tokenEnd(text, at, atEnd);
    if (end === INCOMPLETE && atEnd) throw unfinished().toError(offset + at, 0);
    if (end === INCOMPLETE) return end;
    const raw = text.slice(at, end);
    const token = /[\x80-\xff]/.test(raw) ? charset.decode(bytes.subarray(at, end)) : raw;
    if (token === undefined) throw invalidBytes(charset, offset + at, bytes.subarray(at, end));
    try {
      this.#checkOutsideRecords(token, end - at);
    } catch (fault) {
      throw fault instanceof Fault
        ? fault.toError(offset + at, charset.encode(token.slice(0, fault.index)).length)
        : fault;
    }
    return end;
  }

  #checkOutsideRecords(token: string, size: number): void {
    const isText = token[0] !== "<";
    if (this.#checker.open.length === 0) {
      if (isText || token.startsWith("<![")) throw new Fault("XML allows no text outside the root element.");
      const isStartTag = !"/!?".includes(token[1]);
      if (isStartTag && this.#hasRoot)
        throw new Fault("A second root element starts here, and XML allows one. Wrap them all in another.");
      this.#hasRoot ||= isStartTag;
    }
    const rewritten = this.#checker.allowFor(size).token(token);
    if (isText && rewritten.includes("<")) {
      throw new Fault(
        "An entity between the records brings in elements, which have no place of their own in the file. Write them out.",
      );
    }
  }

  #deliver({ bytes, offset }: Chunk, found: number[], hasKernel: boolean, sink: Sink<number, unknown>): void {
    const build = hasKernel ? this.#kernel.builder(found[found.length - 3]) : undefined;
    for (let index = 0; index < found.length; index += 4) {
      const start = found[index];
      const tokens = found[index + 3];
      try {
        if (build && tokens !== NO_TOKENS) sink.record(offset + start, build(tokens));
        else
          this.#decodePlainly(
            bytes.subarray(start, found[index + 1]),
            offset + start,
            found[index + 2],
            sink,
          );
      } catch (thrown) {
        refuseMisfit(thrown, offset + start, bytes.subarray(start, found[index + 1]), sink);
      }
    }
  }

  #decodePlainly(record: Buffer, offset: number, depth: number, sink: Sink<number, unknown>): void {
    const { fields } = this.#header;
    const element = decodeRecord(record, offset, depth, this.#header, sink);
    if (element)
      sink.record(
        offset,
        fields ? recordOf(fields, (field) => findIn([element], field, 0)) : withoutLayout(element),
      );
  }

  #latin1(bytes: Buffer): string {
    this.#text ??= bytes.toString("latin1");
    return this.#text;
  }
}

function raise(error: Error): never {
  throw error;
}
