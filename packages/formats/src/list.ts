/** The one list of the input and output formats. */
import { type BlockOutputFormat, nameAsUnreadable, type OutputFormat } from "@inputformat/core";
import { avroEntry } from "./avro/index.ts";
import { csvEntry } from "./csv/index.ts";
import { CsvOutputFormat } from "./csv/writer.ts";
import { fixedLengthEntry } from "./fixed-length/index.ts";
import { fixedWidthEntry } from "./fixed-width/index.ts";
import { jsonEntry } from "./json/index.ts";
import { jsonArrayOutput, jsonLinesOutput } from "./json/writer.ts";
import { keyValueEntry } from "./key-value/index.ts";
import { nlineEntry } from "./nline/index.ts";
import { parquetEntry } from "./parquet/index.ts";
import { ParquetOutputFormat } from "./parquet/output.ts";
import { sequenceFileEntry } from "./sequence-file/index.ts";
import type { FormatEntry } from "./shared/entry.ts";
import { textEntry } from "./text/index.ts";
import { textOutput } from "./text/writer.ts";
import { wholeFileEntry } from "./whole-file/index.ts";
import { xlsxEntry } from "./xlsx/entry.ts";
import { xmlEntry } from "./xml/index.ts";

export { fieldNames, inTextOrder } from "./fields/flag.ts";
export type { FileSample, Inspection } from "./shared/describer.ts";
export {
  COMMON_FLAGS,
  type Flag,
  type FormatEntry,
  type JoinedLayout,
  VALUE_OPTIONS,
} from "./shared/entry.ts";

const entries: FormatEntry[] = [];
/** The registered formats. The first serves unknown extensions, and of two that claim one the later has it. */
export const FORMATS: readonly FormatEntry[] = entries;

export function addFormat(entry: FormatEntry): void {
  const known = entries.findIndex(({ name }) => name === entry.name);
  entries.splice(known < 0 ? entries.length : known, 1, entry);
  if (entry.asText) nameAsUnreadable(...entry.asText);
}

for (const entry of [
  textEntry,
  fixedWidthEntry,
  csvEntry,
  jsonEntry,
  xmlEntry,
  parquetEntry,
  avroEntry,
  xlsxEntry,
  keyValueEntry,
  nlineEntry,
  fixedLengthEntry,
  wholeFileEntry,
  sequenceFileEntry,
])
  addFormat(entry);

/** The formats that a job can write, by name. The first is the default, and an extension chooses the first that has it. */
export const OUTPUT_FORMATS: Readonly<Record<string, OutputFormat | BlockOutputFormat>> = {
  jsonl: jsonLinesOutput,
  json: jsonArrayOutput,
  csv: new CsvOutputFormat(),
  tsv: new CsvOutputFormat({ delimiter: "\t" }),
  excel: new CsvOutputFormat({ excel: true }),
  text: textOutput,
  parquet: new ParquetOutputFormat(),
};

export { Conversion } from "./shared/conversion.ts";
export { stringify } from "./shared/stringify.ts";
