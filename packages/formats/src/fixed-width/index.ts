/** The format of text whose columns stand at fixed places in each line. */
import {
  bindColumns,
  type Charset,
  checkInteger,
  checkOption,
  type Fields,
  type FieldsValue,
  FileInputFormat,
  fieldsOf,
  InputError,
  noticesAbout,
  OptionError,
  quoted,
  type SpellingOptions,
  type Syntax,
  type TextFormatOptions,
} from "@inputformat/core";
import { FIELD_FLAGS } from "../fields/flag.ts";
import { nextLine } from "../shared/bytes.ts";
import { checkEntryOptions, type FormatEntry, TEXT_FLAGS } from "../shared/entry.ts";
import { mappedLineSyntax } from "../text/lines.ts";
import { fixedWidthDescriber } from "./describe.ts";

/** The characters of a column, counted from 0 without the end. Without an end, it has the rest of the line. */
export type CharacterRange = readonly [start: number, end?: number];

/** The options of `FixedWidthInputFormat`. */
export interface FixedWidthOptions extends TextFormatOptions, SpellingOptions {
  /** The place of each column, by its name. */
  ranges: Readonly<Record<string, CharacterRange>>;
  /** Lines to skip at the top, such as a header. */
  skipRows?: number;
  /** The columns to keep, with their types. */
  fields?: Fields;
}

type Row<O extends FixedWidthOptions> = O extends { fields: infer F extends Fields }
  ? FieldsValue<F, string>
  : Record<keyof O["ranges"], string>;

/** Lines that are cut into trimmed cells, keyed by offset. A short line gives empty cells, and a blank one no record. */
export class FixedWidthInputFormat<const O extends FixedWidthOptions> extends FileInputFormat<
  number,
  Row<O>
> {
  constructor(
    options: O & Pick<FixedWidthOptions, "fields"> & Record<Exclude<keyof O, keyof FixedWidthOptions>, never>,
  ) {
    const own: FixedWidthOptions = { ...options };
    const ranges = Object.values(Object(own.ranges));
    const isRange = (range: unknown): boolean => {
      const [start, end = Infinity] = Array.isArray(range) ? range : [];
      return (
        Number.isSafeInteger(start) &&
        start >= 0 &&
        (end === Infinity || Number.isSafeInteger(end)) &&
        end > start
      );
    };
    checkEntryOptions(fixedWidthEntry, own, new.target !== FixedWidthInputFormat);
    if (own.ranges === undefined)
      throw new OptionError(
        "Fixed-width text needs `ranges`, the start and the end of each column. The command describe proposes them.",
      );
    checkOption(
      "ranges",
      own.ranges,
      ranges.length > 0 && ranges.every(isRange),
      "the start and the end of each column, such as { plant: [0, 14] }",
    );
    checkInteger("skipRows", own.skipRows, 0);
    super({ ...own, syntax: fixedWidthSyntax(own) as Syntax<number, Row<O>> });
    FileInputFormat.takesFields(this, {
      remake: (other) => new FixedWidthInputFormat({ ...own, ...other }),
      isTable: true,
    });
  }
}

function fixedWidthSyntax(options: FixedWidthOptions): Syntax<number, unknown, Charset, null> {
  const { ranges, skipRows = 0 } = options;
  const [names, places] = [Object.keys(ranges), Object.values(ranges)];
  // An object lists names such as 2020 first, wherever they were written.
  const columns = names.some((name) => /^\d+$/.test(name))
    ? names.toSorted((a, b) => ranges[a][0] - ranges[b][0])
    : names;
  const fields = fieldsOf(options);
  const blank: Record<string, string> = Object.fromEntries(names.map((name) => [name, ""]));
  let valueFor = (cells: string[]): unknown => {
    const record = { ...blank };
    for (let at = 0; at < names.length; at++) record[names[at]] = cells[at];
    return record;
  };
  return {
    ...mappedLineSyntax<number, unknown>((sink, chunk) => (offset, line, end) => {
      // DOS ends a file with control-Z.
      if (line.trim() === "" || line === "\x1a") return;
      const value = valueFor(cellsOf(line, places));
      if (value instanceof InputError) {
        const bytes = chunk.bytes.subarray(offset - chunk.offset, Number(end) - chunk.offset);
        sink.bad(value.at({ offset, bytes }));
      } else sink.record(offset, value, end);
    }),
    framing: `fixed-width/1 ${skipRows}`,
    async head(file) {
      // A field may name a partition, so only a file's reader can tell that a column is lacking.
      const bound = options.fields && bindColumns(options.fields, names, options);
      if (bound) valueFor = bound.pick;
      let offset = file.start;
      for (let left = skipRows, before = -1; left > 0 && offset > before; left--)
        [before, offset] = [offset, await nextLine(file, offset)];
      return {
        header: file.charset,
        first: { offset, state: null },
        columns: fields?.map(({ name }) => name) ?? columns,
        typeOf: () => "string?",
        notices: noticesAbout(file.path, bound?.notices),
      };
    },
  };
}

function cellsOf(line: string, places: CharacterRange[]): string[] {
  if (!/[\ud800-\udbff]/.test(line)) return places.map(([start, end]) => line.slice(start, end).trim());
  const characters = [...line];
  return places.map(([start, end]) => characters.slice(start, end).join("").trim());
}

function parseRanges(text: string): FixedWidthOptions["ranges"] {
  const entries = text.split(",").map((item) => {
    const [, name, start, end] = /^(.+)=(\d+)-(\d*)$/s.exec(item.trim()) ?? [];
    if (name === undefined)
      throw new OptionError(
        `In \`ranges\`, ${quoted(item)} is no range. Write them as in plant=0-14,kg=14-20.`,
      );
    return [name, end === "" ? [Number(start)] : [Number(start), Number(end)]];
  });
  const twice = entries.find(([name], at) => entries.findIndex(([other]) => other === name) < at);
  if (twice) throw new OptionError(`In \`ranges\`, two columns have the name ${quoted(String(twice[0]))}.`);
  return Object.fromEntries(entries);
}

function writeRanges(ranges: FixedWidthOptions["ranges"]): string | undefined {
  const items = Object.entries(ranges).map(([name, [start, end = ""]]) => `${name}=${start}-${end}`);
  return Object.keys(ranges).some((name) => /^[{\s]|,/.test(name)) ? undefined : items.join(",");
}

export const fixedWidthEntry: FormatEntry = {
  name: "fixed-width",
  extensions: [".fwf"],
  flags: {
    ...TEXT_FLAGS,
    ranges: {
      type: "json",
      help: "the characters of each column, as in plant=0-14,kg=14-20",
      parse: parseRanges,
      write: writeRanges,
    },
    skipRows: { type: "count", help: "lines to skip at the top" },
    ...FIELD_FLAGS,
  },
  create: (options) => new FixedWidthInputFormat(options as FixedWidthOptions),
  get describer() {
    return fixedWidthDescriber;
  },
};
