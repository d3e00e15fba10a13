/** The Avro format. */
import {
  DEFAULT_MAX_RECORD_BYTES,
  type Fields,
  type FileFormatOptions,
  FileInputFormat,
  fieldsOf,
  type SpellingOptions,
  type Syntax,
} from "@inputformat/core";
import { CustomSyntax } from "../custom/syntax.ts";
import { FIELD_FLAGS } from "../fields/flag.ts";
import { type TypedRecord, typedLeaves } from "../fields/typed.ts";
import { checkEntryOptions, type FormatEntry } from "../shared/entry.ts";
import { avroDefinition, decodeBlock } from "./container.ts";

/** The options of `AvroInputFormat`. */
export interface AvroOptions<F = Fields> extends FileFormatOptions, SpellingOptions {
  /** The values to keep of each record, with their types. */
  fields?: F;
}

/** The records of Avro container files. Each has the offset of its block as its key. */
export class AvroInputFormat<const F extends Fields = Fields> extends FileInputFormat<
  number,
  TypedRecord<F>
> {
  constructor(options: AvroOptions<F> = {}) {
    checkEntryOptions(avroEntry, options, new.target !== AvroInputFormat);
    const { maxRecordBytes = DEFAULT_MAX_RECORD_BYTES } = options;
    const syntax = new CustomSyntax(avroDefinition(fieldsOf(options), maxRecordBytes), decodeBlock);
    const head: typeof syntax.head = async (file) => {
      const found = await CustomSyntax.prototype.head.call(syntax, file);
      const { loadCodec, table } = Object(found.header.head);
      await loadCodec?.();
      return { ...found, ...table };
    };
    // A file with only a header is valid Avro, so the advice for a custom format without records is turned off.
    super({
      ...options,
      syntax: Object.assign(syntax as Syntax<number, never>, { head, adviseOn: undefined }),
    });
    FileInputFormat.takesFields(this, {
      remake: (own) => new AvroInputFormat({ ...options, ...own }),
      isTable: true,
    });
  }
}

export const avroEntry: FormatEntry = {
  name: "avro",
  extensions: [".avro"],
  signature: /^Obj\cA/,
  asText: [/^Obj\cA/, "in Avro. Read it with `format` avro."],
  flags: FIELD_FLAGS,
  create: (options) => new AvroInputFormat(options),
  describeValues: typedLeaves,
};
