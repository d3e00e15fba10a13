/** The JSON format, in all its layouts. */
import {
  type Charset,
  checkOption,
  contentExtensionOf,
  FileInputFormat,
  type Source,
  type Syntax,
  type TextFormatOptions,
} from "@inputformat/core";
import { FIELDS_FLAG } from "../fields/flag.ts";
import { checkFields, type Field, type Fields, type FieldsValue } from "../fields/options.ts";
import { nextLine } from "../shared/bytes.ts";
import { checkEntryOptions, type FormatEntry, TEXT_FLAGS } from "../shared/entry.ts";
import { JsonKernel } from "./kernel.ts";
import { type Layout, recogniseLayout } from "./layout.ts";
import { AT_TOP, type OutlineState, type Target } from "./outline.ts";
import { documentScanner, linesScanner } from "./scan.ts";

/** What JSON holds. An integer outside the safe range is a BigInt. */
export type JsonValue =
  null | boolean | number | bigint | string | JsonValue[] | { [key: string]: JsonValue };

/** The options of `JsonInputFormat`. */
export interface JsonOptions<F = Fields> extends TextFormatOptions {
  /** The values to keep of each record, with their types. The rest is checked, and not decoded. */
  fields?: F;
  /** Default: `lines` for `.jsonl` and `.ndjson`, and otherwise recognised from the top of the file. */
  layout?: Layout;
  /** The dotted path, or the list of keys, to the array whose elements are the records. */
  select?: string | readonly string[];
}

type Value<V, F> = string extends keyof F ? V : FieldsValue<F, JsonValue>;

interface Header {
  charset: Charset;
  target: Target | "lines" | "lines so far";
}

const IF_ONE_DOCUMENT =
  "If it is one large document, give `select` the path to the array of records inside it.";
const LINES_EXTENSIONS = [".jsonl", ".ndjson"];

/** JSON values, keyed by offset. Their type follows from `fields`. Without those, `V` states it, and is not checked. */
export class JsonInputFormat<V = JsonValue, const F extends Fields = Fields> extends FileInputFormat<
  number,
  Value<V, F>
> {
  constructor(options: JsonOptions<F> = {}) {
    const { layout, select, fields } = options;
    checkEntryOptions(jsonEntry, options, new.target !== JsonInputFormat);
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
      syntax: jsonSyntax(layout, path, fields === undefined ? fields : checkFields(fields)) as Syntax<
        number,
        Value<V, F>
      >,
    });
  }
}

function jsonSyntax(
  layout: Layout | undefined,
  path: readonly string[] | undefined,
  fields: Field[] | undefined,
): Syntax<number, unknown, Header, OutlineState> {
  const { framerFor } = new JsonKernel(fields);
  async function targetOf(file: Source): Promise<Header["target"]> {
    const stated = layout ?? (LINES_EXTENSIONS.includes(contentExtensionOf(file.path)) ? "lines" : undefined);
    if (path)
      return {
        records: path,
        allowsMany: stated === "lines" || stated === "stream",
        isOneLine: stated === "lines",
      };
    const found = stated ?? (await recogniseLayout(file));
    return found === "lines" || found === "lines so far"
      ? found
      : { records: found === "array" ? [] : "documents", allowsMany: found === "stream" };
  }
  return {
    framing: `json/1 ${JSON.stringify({ layout, path })}`,
    isText: true,
    markers: () => '\r\n"\\[]{},:',
    tooLargeAdvice: path ? undefined : IF_ONE_DOCUMENT,
    adviseOn: (records, bytes) =>
      !path && records === 1 && bytes > 2 ** 20
        ? `The whole input is one record. ${IF_ONE_DOCUMENT}`
        : undefined,
    head: async (file) => ({
      header: { charset: file.charset, target: await targetOf(file) },
      first: { offset: file.start, state: AT_TOP },
    }),
    align: async (file, cut, { target }, { end }) =>
      typeof target === "string" ? { offset: await nextLine(file, cut - 1, end), state: AT_TOP } : undefined,
    scanner: ({ charset, target }, state) =>
      typeof target === "string"
        ? linesScanner({ framerFor, charset, fields }, target === "lines so far")
        : documentScanner({ framerFor, charset, fields }, target, state),
  };
}

export const jsonEntry: FormatEntry = {
  name: "json",
  extensions: [".json", ".geojson", ".topojson", ...LINES_EXTENSIONS],
  flags: {
    ...TEXT_FLAGS,
    layout: { type: "text", help: "lines, array or stream (default: recognised)" },
    fields: FIELDS_FLAG,
    select: { type: "path", help: "the dotted path to the array of records" },
  },
  create: (options) => new JsonInputFormat(options),
  forCounting: (options) => ({ fields: {}, ...options }),
};
