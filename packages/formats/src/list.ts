import { csvEntry } from "./csv/index.ts";
import { fixedLengthEntry } from "./fixed-length/index.ts";
import { jsonEntry } from "./json/index.ts";
import { keyValueEntry } from "./key-value/index.ts";
import { nlineEntry } from "./nline/index.ts";
import { sequenceFileEntry } from "./sequence-file/index.ts";
import type { FormatEntry } from "./shared/entry.ts";
import { textEntry } from "./text/index.ts";
import { wholeFileEntry } from "./whole-file/index.ts";
import { xmlEntry } from "./xml/index.ts";

export { COMMON_FLAGS, type Flag, type FormatEntry } from "./shared/entry.ts";

/** The formats that the command line offers. The first serves unknown extensions. */
export const FORMATS: readonly FormatEntry[] = [
  textEntry,
  csvEntry,
  jsonEntry,
  xmlEntry,
  keyValueEntry,
  nlineEntry,
  fixedLengthEntry,
  wholeFileEntry,
  sequenceFileEntry,
];
