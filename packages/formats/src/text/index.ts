import {
  CombineFileInputFormat,
  type CombineOptions,
  checkText,
  type FileFormatOptions,
  FileInputFormat,
} from "@inputformat/core";
import { checkEntryOptions, type FormatEntry } from "../shared/entry.ts";
import { delimitedSyntax } from "./delimited.ts";
import { lineSyntax } from "./lines.ts";

/** The options of `TextInputFormat`. */
export interface TextOptions extends FileFormatOptions {
  /** What ends a record. Default: LF, CRLF or CR. */
  delimiter?: string;
}

/** Lines of text without their terminators, keyed by offset. */
export class TextInputFormat extends FileInputFormat<number, string> {
  constructor(options: TextOptions = {}) {
    const { delimiter } = options;
    checkEntryOptions(textEntry, options, new.target !== TextInputFormat);
    checkText("delimiter", delimiter);
    super(delimiter === undefined ? lineSyntax : delimitedSyntax(delimiter), options);
  }
}

/** `CombineFileInputFormat` over text. It takes the options of both. */
export class CombineTextInputFormat extends CombineFileInputFormat<number, string> {
  constructor({
    maxSize,
    minSizePerNode,
    minSizePerRack,
    pools,
    ...text
  }: TextOptions & CombineOptions = {}) {
    super(new TextInputFormat(text), { maxSize, minSizePerNode, minSizePerRack, pools });
  }
}

export const textEntry: FormatEntry = {
  name: "text",
  extensions: [".txt", ".log"],
  flags: { delimiter: { type: "marker", help: "what ends a record (default: LF, CRLF or CR)" } },
  create: (options) => new TextInputFormat(options),
};
