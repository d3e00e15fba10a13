/** The Parquet format. Its code, and hyparquet, are loaded when the first file is opened. */
import {
  DEFAULT_MAX_RECORD_BYTES,
  type Fields,
  type FileFormatOptions,
  FileInputFormat,
  fieldsOf,
  type SpellingOptions,
} from "@inputformat/core";
import { type BlockFormatDefinition, BlockInputFormat } from "../custom/blocks.ts";
import { FIELD_FLAGS } from "../fields/flag.ts";
import { type TypedRecord, typedLeaves } from "../fields/typed.ts";
import { checkEntryOptions, type FormatEntry } from "../shared/entry.ts";
import type { Footer, RowGroupBlock } from "./footer.ts";
import { ParquetOutputFormat } from "./output.ts";

const STORED_EXCEPT = Symbol("stored except");

/** The options of `ParquetInputFormat`. */
export interface ParquetOptions<F = Fields> extends FileFormatOptions, SpellingOptions {
  /** The values to keep of each row, with their types. Only their columns are fetched. */
  fields?: F;
}

/** The rows of Parquet files. Each has the offset of its row group as its key. */
export class ParquetInputFormat<const F extends Fields = Fields> extends BlockInputFormat<TypedRecord<F>> {
  constructor(options: ParquetOptions<F> = {}) {
    checkEntryOptions(parquetEntry, options, new.target !== ParquetInputFormat);
    const { maxRecordBytes: limit = DEFAULT_MAX_RECORD_BYTES } = options;
    const fields = fieldsOf(options);
    const reading = { fields, limit, storedExcept: Reflect.get(options, STORED_EXCEPT) };
    const definition: BlockFormatDefinition<unknown, Footer, RowGroupBlock> = {
      name: "Parquet",
      index: async (file) => (await import("./footer.ts")).readFooter(file, reading),
      async *readBatches(file, block, footer) {
        yield* (await import("./row-group.ts")).readRowGroup(file, block, footer) as AsyncGenerator<never>;
      },
    };
    super(definition as never, options);
    FileInputFormat.takesFields(this, {
      remake: (own) => new ParquetInputFormat({ ...options, ...own }),
      isTable: true,
    });
  }
}

export const parquetEntry: FormatEntry = {
  name: "parquet",
  extensions: [".parquet", ".parq", ".pq"],
  signature: /^PAR[1E]/,
  asText: [/^PAR1\cU/, "in Parquet. Read it with `format` parquet, from a file and not a pipe."],
  flags: FIELD_FLAGS,
  create: (options) => new ParquetInputFormat(options),
  copier: {
    asStored: (options, except) => ({ ...options, [STORED_EXCEPT]: except }),
    output: (isCompressed) => new ParquetOutputFormat({ compression: isCompressed ? "gzip" : "snappy" }),
  },
  describeValues: typedLeaves,
};
