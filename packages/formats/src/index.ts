/** The public names of the formats. */
export { CsvInputFormat, type CsvOptions, type CsvRow } from "./csv/index.ts";
export { TextInputFormat, type TextOptions } from "./text/index.ts";
