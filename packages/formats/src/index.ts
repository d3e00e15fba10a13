/** The public names of the formats. */
export { CsvInputFormat, type CsvOptions, type CsvRow } from "./csv/index.ts";
export { JsonInputFormat, type JsonOptions, type JsonValue } from "./json/index.ts";
export { CombineTextInputFormat, TextInputFormat, type TextOptions } from "./text/index.ts";
export {
  type ToObjectOptions,
  toObject,
  type XmlElement,
  XmlInputFormat,
  type XmlObject,
  type XmlOptions,
} from "./xml/index.ts";
