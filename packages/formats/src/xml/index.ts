/** The XML format. */
import {
  checkOption,
  type Field,
  type Fields,
  type FieldsValue,
  FileInputFormat,
  fieldsOf,
  quoted,
  type SpellingOptions,
  type Syntax,
  type TextFormatOptions,
} from "@inputformat/core";
import { withCensus } from "../fields/census.ts";
import { FIELD_FLAGS } from "../fields/flag.ts";
import { checkEntryOptions, type FormatEntry, TEXT_FLAGS } from "../shared/entry.ts";
import { escapeText } from "./checker.ts";
import { xmlDescriber } from "./describe.ts";
import { declarationsOf, doctypeOf } from "./doctype.ts";
import { readDtd } from "./dtd.ts";
import { isElement, toObject, type XmlElement } from "./element.ts";
import { membersOf, xmlFields } from "./find.ts";
import { isName } from "./grammar.ts";
import { XmlKernel } from "./kernel.ts";
import { declaredEncoding, readProlog } from "./prolog.ts";
import { type XmlHeader, XmlScanner, type XmlState } from "./scan.ts";

/** The options of `XmlInputFormat`. */
export interface XmlOptions<F = Fields> extends TextFormatOptions, SpellingOptions {
  /** The values to keep of each record, with their types. The rest is checked, and not decoded. */
  fields?: F;
  /** The name of the records. Without a prefix it matches under any. Default: the root's children. */
  tag?: string;
  /** The text of entities that the file uses but does not declare, or declares as external. */
  entities?: Readonly<Record<string, string>> | ReadonlyMap<string, string>;
}

type Value<F> = string extends keyof F ? XmlElement : FieldsValue<F, XmlElement | string>;

/** XML elements at any depth, keyed by offset. Nothing external is ever loaded. */
export class XmlInputFormat<const F extends Fields = Fields> extends FileInputFormat<number, Value<F>> {
  constructor(options: XmlOptions<F> = {}) {
    checkEntryOptions(xmlEntry, options, new.target !== XmlInputFormat);
    const { tag, entities = {} } = options;
    const fields = fieldsOf(options);
    checkOption(
      "tag",
      tag,
      typeof tag === "string" && isName(tag),
      "the name of an element, without < and >",
    );
    const given: [string, string][] =
      entities instanceof Map ? [...entities] : Object.entries(entities ?? {});
    const isMap =
      typeof entities === "object" && given.every(([name, text]) => isName(name) && typeof text === "string");
    checkOption("entities", entities, isMap, "an object that gives a string for each name, without & and ;");
    super({
      ...options,
      syntax: xmlSyntax(tag, given, fields && xmlFields(fields)) as Syntax<number, Value<F>>,
    });
    FileInputFormat.takesFields(this, {
      remake: (own) => new XmlInputFormat({ ...options, ...own }),
      isTable: false,
    });
  }
}

function xmlSyntax(
  tag: string | undefined,
  given: [string, string][],
  fields: Field[] | undefined,
): Syntax<number, unknown, XmlHeader & { path: string }, XmlState> {
  const kernel = new XmlKernel(fields);
  const givenEntities = new Map(given.map(([name, text]) => [name, escapeText(text)]));
  return {
    framing: `xml/3 ${tag ?? ""}`,
    isText: true,
    markers: () => `<>/!?"'=[]-&${tag ?? ""}`,
    declaredEncoding,
    tooLargeAdvice: "An element may be unclosed, or `tag` may need to name the smaller ones inside it.",
    adviseOn: (records) =>
      tag && records === 0
        ? `No element is named ${quoted(tag)}, so there are no records. Check \`tag\`, and its letter case.`
        : undefined,
    async head(file) {
      const { charset } = file;
      const prolog = await readProlog(file);
      const doctype = doctypeOf(declarationsOf(prolog), givenEntities, file.start);
      return {
        header: {
          path: file.path,
          charset,
          given: givenEntities,
          doctype,
          fields,
          tag: tag === undefined ? undefined : charset.encode(tag),
        },
        first: { offset: prolog.end, state: { open: [], hasRoot: false, preserved: [] } },
      };
    },
    // The walk from a start tag inside a record fails at that record's end, and so finds the next.
    guess(bytes, offset, _, { inside, ...usual }) {
      const index = bytes.toString("latin1").search(/<[^/!?]/);
      return index < 0 ? undefined : { offset: offset + index, state: usual };
    },
    scanner: (header, state) =>
      withCensus(new XmlScanner(kernel, header, state), fields, {
        path: header.path,
        scanner: (from) => new XmlScanner(new XmlKernel(), { ...header, fields: undefined }, from),
        membersOf,
      }),
  };
}

export const xmlEntry: FormatEntry = {
  name: "xml",
  extensions: [".xml", ".atom", ".rss", ".osm", ".gpx", ".kml"],
  flags: {
    ...TEXT_FLAGS,
    tag: { type: "text", help: "the name of the records (default: the root's children)" },
    ...FIELD_FLAGS,
    entities: {
      type: "json",
      help: 'a DTD file, or the text of undeclared entities, such as {"nbsp":" "}',
      parse: (text) => readDtd(text),
    },
    objects: { type: "switch", help: "print attributes as @name, and children by name", isForPrinting: true },
    arrays: {
      type: "list",
      help: "like --objects, and these children are always arrays (* for all)",
      isForPrinting: true,
    },
  },
  create: ({ objects: _objects, arrays: _arrays, ...options }: Record<string, unknown>) =>
    new XmlInputFormat(options),
  get describer() {
    return xmlDescriber;
  },
  forCounting: (options) => ({ fields: {}, ...options }),
  presenter({ objects, arrays, fields }: { objects?: boolean; arrays?: string[]; fields?: Fields }) {
    if (!objects && !arrays) return undefined;
    const present = (value: unknown): unknown => {
      if (Array.isArray(value)) return value.map(present);
      const { name, attributes, children, ...partitions } = Object(value);
      const element = { name, attributes, children };
      if (!isElement(element)) return value;
      const object = toObject(element, { arrays: arrays?.includes("*") || arrays });
      if (Object.keys(partitions).length === 0) return object;
      const own = typeof object === "string" ? { "#text": object } : object;
      return { ...own, ...partitions, ...own };
    };
    return fields
      ? (record) =>
          Object.fromEntries(Object.entries(record as object).map(([name, value]) => [name, present(value)]))
      : present;
  },
};
