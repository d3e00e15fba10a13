/** The XML scanner. It finds records, and checks all that lies between them a token at a time. */

import { isDeepStrictEqual } from "node:util";
import {
  type Charset,
  type Chunk,
  type Field,
  invalidBytes,
  recordOf,
  refuseMisfit,
  type Scanner,
  type Sink,
} from "@inputformat/core";
import { INCOMPLETE } from "../cells/layout.ts";
import { BOM, hasAt, isSpace } from "../shared/bytes.ts";
import { MAX_DEPTH } from "../shared/nesting.ts";
import { Checker, checkCharacters, type Entities, neverClosed, unfinished } from "./checker.ts";
import { NO_ROOM } from "./constants.ts";
import { decodeRecord, refuseDeepStart } from "./decode.ts";
import {
  applyDoctype,
  type Declarations,
  type Doctype,
  declarationsOf,
  doctypeOf,
  isPreserved,
} from "./doctype.ts";
import { withoutLayout, type XmlElement } from "./element.ts";
import { findIn, OWN_TEXT } from "./find.ts";
import { Fault } from "./grammar.ts";
import type { XmlKernel } from "./kernel.ts";
import { type Opener, partAt } from "./long-gap.ts";
import { prologAt } from "./prolog.ts";
import { endsName, mayStartName, plainRecordEnd } from "./tokens.ts";

const LESS = 0x3c;
const COLON = 0x3a;
/** This stands for the address of a record's tokens if the kernel wrote none. */
const NO_TOKENS = -1;
const LONG_CHUNK = 2 ** 22;
const NEEDS_CHECK = /&(?!(?:lt|gt|amp|quot|apos);)|]]>/;

export interface XmlHeader {
  charset: Charset;
  /** The entities that the user gave. */
  given: Entities;
  /** The first document's DOCTYPE. */
  doctype: Doctype;
  /** The record's name as bytes. Without one, the children of the root are the records. */
  tag: Buffer | undefined;
  fields: Field[] | undefined;
}

export interface XmlState {
  /** The names of the elements that are open around this place. */
  open: string[];
  hasRoot: boolean;
  /** For each open element, whether `xml:space` keeps the white space in it. */
  preserved: boolean[];
  /** The declarations of a later document, if they differ from the first one's. */
  declarations?: Declarations;
  /** The long comment, CDATA section or instruction that this place is in, and its offset. */
  inside?: { opener: Opener; offset: number };
}

export class XmlScanner implements Scanner<number, unknown, XmlState> {
  readonly #kernel: XmlKernel;
  readonly #header: XmlHeader;
  #checker: Checker;
  #doctype: Doctype;
  readonly #preserved: boolean[];
  /** Whether the chunk's records need their whole trees, for `applyDoctype`. */
  #needsTrees = false;
  /** Set by a token after which records are read in another way, so that they start a new scan. */
  #hasChanged = false;
  readonly #matchesAnyPrefix: boolean;
  #hasRoot: boolean;
  #inside: XmlState["inside"];
  /** The chunk as latin1, made only if something in it needs the plain code. */
  #text: string | undefined;

  constructor(kernel: XmlKernel, header: XmlHeader, state: XmlState) {
    const { open, hasRoot, preserved, declarations, inside } = state;
    this.#kernel = kernel;
    this.#header = header;
    this.#doctype = declarations ? doctypeOf(declarations, header.given, 0) : header.doctype;
    this.#checker = new Checker(this.#doctype.entities, open);
    this.#preserved = [...preserved];
    this.#matchesAnyPrefix = !header.tag?.includes(COLON);
    this.#hasRoot = hasRoot;
    this.#inside = inside;
  }

  state(): XmlState {
    return {
      open: [...this.#checker.open],
      hasRoot: this.#hasRoot,
      preserved: [...this.#preserved],
      ...(this.#doctype !== this.#header.doctype && { declarations: this.#doctype.declarations }),
      ...(this.#inside && { inside: this.#inside }),
    };
  }

  finish(offset: number): void {
    const { open } = this.#checker;
    if (open.length > 0) throw neverClosed(open, 0).toError(offset, 0);
    if (!this.#hasRoot) throw new Fault("The file has no root element.").toError(offset, 0);
  }

  scan(chunk: Chunk, sink?: Sink<number, unknown>): number {
    const { bytes, stop } = chunk;
    // A long chunk that starts with no record was asked for to finish one token, and is not worth a copy.
    const hasKernel =
      (bytes.length < LONG_CHUNK || this.#recordNameLength(bytes, 0) > 0) &&
      this.#kernel.begin(bytes, this.#header.charset, this.#doctype.entities);
    const seesLayout =
      this.#header.fields?.some(({ type, steps }) => type === "any" || steps.at(-1) === OWN_TEXT) ?? true;
    this.#needsTrees =
      sink !== undefined &&
      // Only an element shows whether its empty text is null.
      ((this.#header.fields !== undefined && bytes.includes(":nil")) ||
        this.#doctype.attributes.size > 0 ||
        (seesLayout && (this.#preserved.includes(true) || bytes.includes("xml:space"))));
    this.#hasChanged = false;
    /** The start, end, depth and token address of each record. The depth is inverted where white space is kept. */
    const found: number[] = [];
    this.#text = undefined;
    let at = 0;
    try {
      while (at < stop && !this.#hasChanged) {
        if (isSpace(bytes[at]) && !this.#inside) {
          at++;
          continue;
        }
        const nameLength = this.#inside ? 0 : this.#recordNameLength(bytes, at);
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
    if (!tag && depth !== 1) return 0;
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
    // The tokens of a long record take many times its size, so they wait until it is known to end.
    const mayTokenize =
      found &&
      hasKernel &&
      (bytes.length < LONG_CHUNK || kernel.exports.recordEnd(at, nameLength, bytes.length) >= 0);
    let tokens = mayTokenize ? kernel.exports.tokensEnd() >>> 0 : NO_TOKENS;
    let end =
      tokens === NO_TOKENS ? INCOMPLETE : kernel.exports.tokenize(at, MAX_DEPTH - depth, this.#needsTrees);
    // The next scan starts with empty tables.
    if (end === NO_ROOM && found?.length) return INCOMPLETE;
    if (end < 0) {
      tokens = NO_TOKENS;
      end = hasKernel
        ? kernel.exports.recordEnd(at, nameLength, bytes.length)
        : plainRecordEnd(this.#latin1(bytes), at, nameLength);
    }
    if (end === INCOMPLETE) {
      if (at === 0) refuseDeepStart(bytes, chunk.offset, depth, this.#context);
      // Decoding all that is left finds the first thing that is wrong with it. A long rest is only called truncated.
      if (chunk.atEnd && at === 0 && bytes.length < LONG_CHUNK)
        decodeRecord(bytes, chunk.offset, depth, this.#context, { bad: raise });
      return end;
    }
    found?.push(at, end, this.#preserved.at(-1) ? ~depth : depth, tokens);
    this.#hasRoot = true;
    return end;
  }

  get #context(): { charset: Charset; entities: Entities } {
    return { charset: this.#header.charset, entities: this.#doctype.entities };
  }

  /** Takes the declaration and the DOCTYPE of a later document. Where they change how records are read, it does so only as the first thing in a scan. */
  #prolog({ bytes, offset, atEnd }: Chunk, at: number): number {
    const { charset, given } = this.#header;
    const prolog = prologAt(bytes.subarray(at), atEnd, { start: offset + at, charset });
    if (!prolog) return INCOMPLETE;
    const declarations = declarationsOf(prolog);
    if (!isDeepStrictEqual(declarations, this.#doctype.declarations)) {
      if (at > 0) return INCOMPLETE;
      this.#doctype = doctypeOf(declarations, given, offset);
      this.#checker = new Checker(this.#doctype.entities);
      this.#hasChanged = true;
    }
    return prolog.end - offset;
  }

  #token(chunk: Chunk, at: number): number {
    const { bytes, offset, atEnd } = chunk;
    const { charset, tag } = this.#header;
    const text = this.#latin1(bytes);
    if (tag && this.#hasRoot && !this.#inside && this.#checker.open.length === 0) {
      if (charset.isUtf8 && hasAt(bytes, at, BOM)) return at + BOM.length;
      if (/^<(\?xml\s|!DOCTYPE)/.test(text.slice(at, at + 9))) return this.#prolog(chunk, at);
    }
    const start = this.#inside?.offset ?? offset + at;
    const part = partAt(text, at, atEnd, this.#inside?.opener, charset);
    if (!part && atEnd) throw unfinished().toError(start, 0);
    if (!part) return INCOMPLETE;
    const { end, before, after, goesOn } = part;
    const raw = text.slice(at, end);
    const token = /[\x80-\xff]/.test(raw) ? charset.decode(bytes.subarray(at, end)) : raw;
    if (token === undefined) throw invalidBytes(charset, offset + at, bytes.subarray(at, end));
    try {
      this.#checkOutsideRecords(before + token + after, end - at);
    } catch (fault) {
      if (!(fault instanceof Fault)) throw fault;
      const passed = token.slice(0, Math.max(fault.index - before.length, 0));
      throw fault.toError(offset + at, charset.encode(passed).length);
    }
    this.#inside = goesOn ? { opener: goesOn, offset: start } : undefined;
    return end;
  }

  #checkOutsideRecords(token: string, size: number): void {
    const isText = token[0] !== "<";
    if (this.#checker.open.length === 0) {
      if (isText || token.startsWith("<![")) throw new Fault("XML allows no text outside the root element.");
      const isStartTag = !"/!?".includes(token[1]);
      if (isStartTag && this.#hasRoot && !this.#header.tag)
        throw new Fault(
          "A second root element starts here, and XML allows one. To read many documents, or elements with no root, name the records with `tag`.",
        );
      this.#hasRoot ||= isStartTag;
    }
    // Rewriting text would be slow, and only its characters can be wrong unless it has other references.
    if (isText ? !NEEDS_CHECK.test(token) : token.startsWith("<![CDATA[")) return void checkCharacters(token);
    const rewritten = this.#checker.allowFor(size).token(token);
    this.#followSpace(rewritten);
    if (isText && rewritten.includes("<")) {
      throw new Fault(
        "An entity between the records brings in elements, which have no place of their own in the file. Write them out.",
      );
    }
  }

  #followSpace(rewritten: string): void {
    const { open } = this.#checker;
    if (open.length > this.#preserved.length) {
      const preset = this.#doctype.attributes.get(open[open.length - 1])?.get("xml:space")?.value;
      const keeps = isPreserved(
        / xml:space="(\w*)"/.exec(rewritten)?.[1] ?? preset,
        this.#preserved.at(-1) === true,
      );
      this.#preserved.push(keeps);
      this.#hasChanged ||= keeps && !this.#preserved.slice(0, -1).includes(true) && !this.#needsTrees;
    }
    this.#preserved.length = open.length;
  }

  #deliver({ bytes, offset }: Chunk, found: number[], hasKernel: boolean, sink: Sink<number, unknown>): void {
    const { fields } = this.#header;
    let isPreservedAround = false;
    const finish = (element: XmlElement): unknown => {
      applyDoctype(element, this.#doctype, isPreservedAround);
      return fields ? recordOf(fields, (field) => findIn([element], field, 0)) : withoutLayout(element);
    };
    const build = hasKernel
      ? this.#kernel.builder(found[found.length - 3], finish, this.#needsTrees)
      : undefined;
    const refuse = (thrown: unknown, index: number): void =>
      refuseMisfit(thrown, offset + found[index], bytes.subarray(found[index], found[index + 1]), sink);
    const listed = { table: found, offset, last: found.length, sink, refuse };
    const first = build && !this.#needsTrees ? this.#kernel.mapRecords(listed, 0) : 0;
    for (let index = first; index < found.length; index += 4) {
      const start = found[index];
      const depth = found[index + 2];
      const tokens = found[index + 3];
      isPreservedAround = depth < 0;
      try {
        if (build && tokens !== NO_TOKENS) {
          sink.record(offset + start, build(tokens), offset + found[index + 1]);
        } else {
          const element = decodeRecord(
            bytes.subarray(start, found[index + 1]),
            offset + start,
            depth < 0 ? ~depth : depth,
            this.#context,
            sink,
          );
          if (element) sink.record(offset + start, finish(element), offset + found[index + 1]);
        }
      } catch (thrown) {
        refuse(thrown, index);
      }
    }
  }

  #latin1(bytes: Buffer): string {
    this.#text ??= bytes.toString("latin1");
    return this.#text;
  }
}

function raise(error: Error): never {
  throw error;
}
