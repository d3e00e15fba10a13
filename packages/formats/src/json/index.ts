/** The JSON format, in all its layouts. */
import {
  type Charset,
  checkOption,
  contentExtensionOf,
  type Field,
  type Fields,
  type FieldsValue,
  FileInputFormat,
  fieldsOf,
  type Scanner,
  type Source,
  type SpellingOptions,
  type Syntax,
  type TextFormatOptions,
} from "@inputformat/core";
import { watched, withCensus } from "../fields/census.ts";
import { FIELD_FLAGS } from "../fields/flag.ts";
import { nextLine } from "../shared/bytes.ts";
import { checkEntryOptions, type FormatEntry, TEXT_FLAGS } from "../shared/entry.ts";
import { jsonDescriber } from "./describe.ts";
import { plainFramer } from "./framing.ts";
import { guessPlace } from "./guess.ts";
import { JsonKernel } from "./kernel.ts";
import { type Layout, LINES_EXTENSIONS, recogniseLayout } from "./layout.ts";
import { AT_TOP, type OutlineState, type Target } from "./outline.ts";
import { type Decoding, documentScanner, linesScanner } from "./scan.ts";

/** What JSON holds. An integer outside the safe range is a BigInt. */
export type JsonValue =
  null | boolean | number | bigint | string | JsonValue[] | { [key: string]: JsonValue };

/** The options of `JsonInputFormat`. */
export interface JsonOptions<F = Fields, E = boolean> extends TextFormatOptions, SpellingOptions {
  /** The values to keep of each record, with their types. The rest is checked, and not decoded. */
  fields?: F;
  /** Default: `lines` for `.jsonl` and `.ndjson`, and otherwise recognised from the top of the file. */
  layout?: Layout;
  /** The dotted path, or the list of keys, to the array whose elements are the records. */
  select?: string | readonly string[];
  /** The records are the members of the top object, or of the one that `select` finds, and their keys are the names. */
  entries?: E;
  /** Reads `NaN` as null, and `Infinity` and `-Infinity` as numbers. */
  nonFinite?: boolean;
}

type Value<V, F> = string extends keyof F ? V : FieldsValue<F, JsonValue>;

type Key<E> = [E] extends [true] ? string : number;

interface Header {
  path: string;
  charset: Charset;
  target: Target | "lines" | "lines so far";
}

const IF_ONE_DOCUMENT =
  "If it is one large document, give `select` the path to the array of records inside it, or set `entries`.";

/** JSON values, keyed by offset. Their type follows from `fields`. Without those, `V` states it, and is not checked. */
export class JsonInputFormat<
  V = JsonValue,
  const F extends Fields = Fields,
  E extends boolean = boolean,
> extends FileInputFormat<Key<E>, Value<V, F>> {
  constructor(options: JsonOptions<F, E> = {}) {
    checkEntryOptions(jsonEntry, options, new.target !== JsonInputFormat);
    const { layout, select, entries, nonFinite } = options;
    const fields = fieldsOf(options);
    for (const [name, value] of Object.entries({ entries, nonFinite }))
      checkOption(name, value, typeof value === "boolean", "true or false");
    checkOption(
      "layout",
      layout,
      ["lines", "array", "stream"].includes(layout as string),
      '"lines", "array" or "stream"',
    );
    const path = typeof select === "string" ? select.split(".") : select;
    const isPath = Array.isArray(path) && path.every((key) => typeof key === "string");
    checkOption("select", select, isPath && select !== "", "a dotted path or a list of keys");
    super({
      ...options,
      syntax: jsonSyntax(
        { layout, entries, nonFinite },
        path ?? (entries ? [] : undefined),
        fields && watched(fields, ({ isOptional }) => isOptional),
      ) as Syntax<Key<E>, Value<V, F>>,
    });
    FileInputFormat.takesFields(this, {
      remake: (own) => new JsonInputFormat({ ...options, ...own }),
      isTable: false,
    });
  }
}

function jsonSyntax(
  { layout, entries, nonFinite }: JsonOptions,
  path: readonly string[] | undefined,
  fields: Field[] | undefined,
): Syntax<number, unknown, Header, OutlineState> {
  const { framerFor } = new JsonKernel(fields);
  async function targetOf(file: Source): Promise<Header["target"]> {
    const stated = layout ?? (LINES_EXTENSIONS.includes(contentExtensionOf(file.path)) ? "lines" : undefined);
    if (path)
      return {
        records: path,
        entries,
        nonFinite,
        allowsMany: stated === "lines" || stated === "stream",
        isOneLine: stated === "lines",
      };
    const found = stated ?? (await recogniseLayout(file));
    return found === "lines" || found === "lines so far"
      ? found
      : { records: found === "array" ? [] : "documents", allowsMany: found === "stream" };
  }
  return {
    framing: `json/1 ${JSON.stringify({ layout, path, entries: entries || undefined })}`,
    isText: true,
    markers: () => '\r\n"\\[]{},:',
    tooLargeAdvice: path ? undefined : IF_ONE_DOCUMENT,
    adviseOn: (records, bytes) =>
      !path && records === 1 && bytes > 2 ** 20
        ? `The whole input is one record. ${IF_ONE_DOCUMENT}`
        : undefined,
    head: async (file) => ({
      header: { path: file.path, charset: file.charset, target: await targetOf(file) },
      first: { offset: file.start, state: AT_TOP },
    }),
    align: async (file, cut, { target }, { end }) =>
      typeof target === "string" ? { offset: await nextLine(file, cut - 1, end), state: AT_TOP } : undefined,
    guess: (bytes, offset, { target }, usual) =>
      typeof target === "string" ? undefined : guessPlace(bytes, offset, target, usual),
    scanner: ({ path, charset, target }, state) =>
      withCensus(scannerOf({ framerFor, charset, fields, nonFinite }, target, state), fields, {
        path,
        scanner: (from) =>
          scannerOf({ framerFor: plainFramer, charset, fields: undefined, nonFinite }, target, from),
        membersOf: (value) =>
          Array.isArray(value) || typeof value !== "object" ? [] : Object.entries(value ?? {}),
      }),
  };
}

function scannerOf(
  decoding: Decoding,
  target: Header["target"],
  state: OutlineState,
): Scanner<number, unknown, OutlineState> {
  return typeof target === "string"
    ? linesScanner(decoding, target === "lines so far")
    : documentScanner(decoding, target, state);
}

export const jsonEntry: FormatEntry = {
  name: "json",
  extensions: [".json", ".geojson", ".geojsons", ".topojson", ...LINES_EXTENSIONS],
  flags: {
    ...TEXT_FLAGS,
    layout: { type: "text", help: "lines, array or stream (default: recognised)" },
    ...FIELD_FLAGS,
    select: { type: "path", help: "the dotted path to the array of records" },
    entries: { type: "switch", help: "the records are the members of an object, keyed by name" },
    nonFinite: { type: "switch", help: "read NaN as null, and Infinity as a number" },
  },
  create: (options) => new JsonInputFormat(options),
  get describer() {
    return jsonDescriber;
  },
  joiner: { layoutOf: ({ target }: Header) => (typeof target === "string" ? { kind: "" } : undefined) },
  forCounting: (options) => ({ fields: {}, ...options }),
};
