/**
 * Walks the part of a JSON file that is around the records, a token at a time, and checks it as
 * strictly as `JSON.parse` would. Its state is small and plain, so any token's end is a checkpoint.
 */
import { type Charset, type Chunk, InputError, invalidBytes, quoted } from "@inputformat/core";
import { INCOMPLETE } from "../cells/layout.ts";
import { BOM, hasAt, indexOfLineEnd, isSpace } from "../shared/bytes.ts";
import { MAX_DEPTH, tooDeep } from "../shared/nesting.ts";
import { TOO_DEEP } from "./constants.ts";
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  type Framer,
  isPunctuation,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  RECORD_SEPARATOR,
  scalarEnd,
} from "./framing.ts";

/** Where a file's records are. */
export interface Target {
  /** The keys that lead to the array of records. `"documents"` are records themselves. */
  records: readonly string[] | "documents" | "none";
  /** Whether more documents may follow the first. */
  allowsMany: boolean;
  /** Whether each document must end on the line where it starts. */
  isOneLine?: boolean;
  /** Whether the records are the members of an object, and not the elements of an array. */
  entries?: boolean;
  nonFinite?: boolean;
}

export interface OutlineState {
  /** The brackets that are open, outermost first. */
  open: string;
  expects: "value" | "first value" | "key" | "first key" | "colon" | "comma" | "nothing";
  /** How many steps of the path lead to here, and how many have been met in this document. */
  onPath: number;
  met: number;
  /** The index of the next element, in an array that the path goes through. */
  index: number;
  /** The name of the member that comes next, with `entries`. */
  name?: string;
  /** The first keys of the object in which the next step is being looked for, to list if it is not there. */
  keys?: string[];
}

export const AT_TOP: OutlineState = { open: "", expects: "value", onPath: 0, met: 0, index: 0 };

const MAX_LISTED_KEYS = 30;
export const REMEDY = "Fix the file, or get a complete copy of it.";
const SCALAR = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$/;

export class Outline {
  readonly state: OutlineState;
  /** The name of each record by its offset, with `entries`. The scanner clears it. */
  readonly names: Map<number, string> = new Map();
  readonly #target: Target;
  readonly #path: readonly string[];
  readonly #charset: Charset;
  /** How many brackets are open around a record. */
  readonly #recordDepth: number;

  constructor(target: Target, charset: Charset, state: OutlineState) {
    const { records } = target;
    this.state = { ...state };
    this.#target = target;
    this.#charset = charset;
    this.#path = typeof records === "string" ? [] : records;
    this.#recordDepth =
      typeof records === "string" ? { documents: 0, none: -1 }[records] : records.length + 1;
  }

  /** `Scanner.scan`, which adds each record to the framer's list unless this is the walk. */
  walk(chunk: Chunk, framer: Framer, isWalk = true): number {
    const { bytes, stop } = chunk;
    const { state } = this;
    let at = 0;
    while (at < stop) {
      const byte = bytes[at];
      let end = at + 1;
      if (byte === COMMA && state.expects === "comma") {
        state.expects = state.open.charCodeAt(state.open.length - 1) === OPEN_ARRAY ? "value" : "key";
      } else if (isSpace(byte)) {
        if (this.#target.isOneLine && state.open !== "") checkOneLine(chunk, at, end);
      } else if (
        state.open === "" &&
        (byte === RECORD_SEPARATOR || (this.#charset.isUtf8 && hasAt(bytes, at, BOM)))
      ) {
        end = at + (byte === RECORD_SEPARATOR ? 1 : BOM.length);
      } else if (
        this.#isRecordNext() &&
        (byte === OPEN_OBJECT || byte === OPEN_ARRAY || !isPunctuation(byte))
      ) {
        end = this.#records(chunk, framer, at, isWalk);
        if (end === INCOMPLETE) break;
        this.#afterValue();
      } else {
        end = this.#token(chunk, framer, at);
        if (end === INCOMPLETE) break;
      }
      at = end;
    }
    return at;
  }

  /** `Scanner.finish`. */
  finish(offset: number): void {
    const { open, expects } = this.state;
    if (open !== "") {
      const closer = open.endsWith("[") ? "]" : "}";
      throw new InputError("TRUNCATED", `The JSON ends before its closing ${closer}. ${REMEDY}`, { offset });
    }
    if (expects !== "nothing" && !this.#target.allowsMany) {
      throw new InputError("TRUNCATED", `The file holds no JSON document. ${REMEDY}`, { offset });
    }
  }

  #isRecordNext(): boolean {
    const { open, expects, onPath } = this.state;
    return (
      open.length === this.#recordDepth &&
      onPath === this.#path.length &&
      (expects === "value" || expects === "first value")
    );
  }

  /** Takes one record or more, and gives the end of the last. */
  #records(chunk: Chunk, framer: Framer, at: number, isWalk: boolean): number {
    const { open } = this.state;
    const { isOneLine, allowsMany, entries } = this.#target;
    if (entries && !isWalk) this.names.set(chunk.offset + at, this.state.name ?? "");
    const mayRun = !isOneLine && !entries && (open !== "" || allowsMany) && isPunctuation(chunk.bytes[at]);
    const runEnd = mayRun ? framer.run(at, chunk.stop, MAX_DEPTH - open.length, open !== "", isWalk) : at;
    if (runEnd > at) return runEnd;
    const end = this.#valueEnd(chunk, framer, at);
    if (end === INCOMPLETE) return end;
    if (isOneLine) checkOneLine(chunk, at, end);
    return isWalk || framer.add(at, end) ? end : INCOMPLETE;
  }

  #valueEnd({ bytes, offset, atEnd }: Chunk, framer: Framer, at: number): number {
    if (!isPunctuation(bytes[at]) && bytes[at] !== QUOTE) return scalarEnd(bytes, at, atEnd);
    const end = framer.valueEnd(at, bytes.length, MAX_DEPTH - this.state.open.length);
    if (end === TOO_DEEP) throw tooDeep(offset + at);
    return end;
  }

  #afterValue(): void {
    const { state } = this;
    if (state.open !== "") state.expects = "comma";
    else
      Object.assign(state, AT_TOP, state.keys && { keys: [] }, {
        expects: this.#target.allowsMany ? "value" : "nothing",
      });
  }

  /** Takes a token that is neither a record nor a comma in its place, and returns its end. */
  #token(chunk: Chunk, framer: Framer, at: number): number {
    const { state } = this;
    const { open, expects } = state;
    const byte = chunk.bytes[at];
    const offset = chunk.offset + at;
    const wantsValue = expects === "value" || expects === "first value";
    const wantsKey = expects === "key" || expects === "first key";
    const mayClose = expects === "comma" || expects === "first value" || expects === "first key";
    if (byte === COLON && expects === "colon") {
      state.expects = "value";
    } else if (mayClose && byte === (open.endsWith("[") ? CLOSE_ARRAY : CLOSE_OBJECT)) {
      this.#close(offset);
    } else if (wantsValue && (byte === OPEN_ARRAY || byte === OPEN_OBJECT)) {
      if (open.length === MAX_DEPTH) throw tooDeep(offset);
      this.#beforeValue(byte, offset);
      state.open += String.fromCharCode(byte);
      state.expects = byte === OPEN_ARRAY ? "first value" : "first key";
    } else if (wantsKey ? byte === QUOTE : wantsValue && !isPunctuation(byte)) {
      const end = this.#valueEnd(chunk, framer, at);
      if (end === INCOMPLETE) return end;
      const text = this.#scalar(chunk.bytes.subarray(at, end), offset);
      if (wantsKey) {
        this.#step(text, offset);
        state.expects = "colon";
      } else {
        this.#beforeValue(byte, offset);
        this.#afterValue();
      }
      return end;
    } else {
      throw this.#unexpected(byte, offset);
    }
    return at + 1;
  }

  /** Checks a string, number or word, and gives a string's text. */
  #scalar(bytes: Buffer, offset: number): string {
    const text = this.#charset.decode(bytes);
    if (text === undefined) throw invalidBytes(this.#charset, offset, bytes);
    if (bytes[0] !== QUOTE) {
      const isNonFinite = /^(NaN|-?Infinity)$/.test(text);
      if (SCALAR.test(text) || (isNonFinite && this.#target.nonFinite)) return text;
      if (isNonFinite)
        throw new InputError(
          "INVALID_JSON",
          `${quoted(text)} is not a JSON value. To read NaN as null, and the infinities as numbers, set \`nonFinite: true\`.`,
          { offset },
        );
      throw invalid(
        `${text.startsWith("\ufeff") ? "A byte order mark inside a value" : quoted(text)} is not a JSON value.`,
        offset,
      );
    }
    try {
      return JSON.parse(text);
    } catch {
      const cause = /[\n\r]/.test(text)
        ? "is not closed on its line"
        : "has a control character or a wrong escape";
      throw invalid(`The string that starts here ${cause}.`, offset);
    }
  }

  /** Follows the path into the member with this key, if that is its next step. */
  #step(key: string, offset: number): void {
    const { state } = this;
    const depth = state.open.length;
    if (this.#target.entries && depth === this.#recordDepth) state.name = key;
    if (state.onPath !== depth - 1 || depth > this.#path.length) return;
    const { keys = [] } = state;
    if (keys.length < MAX_LISTED_KEYS) state.keys = [...keys, quoted(key)];
    if (key !== this.#path[depth - 1]) return;
    state.keys = [];
    if (state.met >= depth)
      throw notSelected(`The key ${quoted(key)} comes twice, so it is not clear which is meant`, offset);
    state.onPath = state.met = depth;
    state.index = 0;
  }

  #beforeValue(byte: number, offset: number): void {
    const { state } = this;
    const depth = state.open.length;
    if (this.#recordDepth <= 0) return;
    if (state.open.endsWith("[") && state.onPath === depth - 1 && state.met < depth)
      this.#step(String(state.index++), offset);
    const isLast = depth === this.#path.length;
    const wanted = isLast && !this.#target.entries ? OPEN_ARRAY : OPEN_OBJECT;
    if (state.onPath !== depth || byte === wanted || (byte === OPEN_ARRAY && !isLast)) return;
    if (isLast && byte === OPEN_ARRAY)
      throw new InputError(
        "NO_ARRAY",
        "The records stand in an array here, and have no names. Leave out `entries`.",
        { offset },
      );
    const name =
      depth === 0 ? "The document" : `The value of ${quoted(this.#path.slice(0, depth).join("."), 200)}`;
    throw notSelected(
      `${name} is not ${wanted === OPEN_OBJECT ? "an object" : "an array"}${byte === OPEN_OBJECT ? ". If its members are the records, set `entries: true`" : ""}`,
      offset,
    );
  }

  #close(offset: number): void {
    const { state } = this;
    const depth = state.open.length;
    if (state.onPath === depth - 1 && state.met < depth && depth <= this.#path.length) {
      throw notSelected(
        `There is no ${quoted(this.#path.slice(0, depth).join("."), 200)} in the document. The keys there are: ${state.keys?.join(", ") || "none"}${state.keys?.length === MAX_LISTED_KEYS ? ", …" : ""}`,
        offset,
      );
    }
    state.open = state.open.slice(0, -1);
    state.onPath = Math.max(Math.min(state.onPath, depth - 2), 0);
    this.#afterValue();
  }

  #unexpected(byte: number, offset: number): InputError {
    const { open, expects } = this.state;
    const found = byte < 0x80 ? quoted(String.fromCharCode(byte)) : "other text";
    if (expects === "nothing") {
      const advice =
        this.#target.records === "none" ? "" : ' If the file holds several, set `layout: "stream"`.';
      return invalid(`Found ${found} after the end of the JSON document.${advice}`, offset);
    }
    const wanted =
      expects === "comma"
        ? `a comma or ${open.endsWith("[") ? "]" : "}"}`
        : `a ${expects.replace("first ", "").replace("key", "key in double quotes")}`;
    return invalid(`Found ${found} where JSON needs ${wanted}.`, offset);
  }
}

function checkOneLine({ bytes, offset }: Chunk, start: number, end: number): void {
  if (indexOfLineEnd(bytes.subarray(start, end)) < 0) return;
  throw invalid(
    'The line ends inside its document. If documents span lines, set `layout: "stream"`.',
    offset + start,
  );
}

function invalid(what: string, offset: number): InputError {
  return new InputError("INVALID_JSON", what.includes("`layout") ? what : `${what} ${REMEDY}`, { offset });
}

function notSelected(what: string, offset: number): InputError {
  return new InputError(
    "NO_ARRAY",
    `${what}. Give \`select\` the path to the array of records, as in data.items or pages.0.items.`,
    { offset },
  );
}
