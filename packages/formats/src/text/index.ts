/** The text format, whose records are lines by default. */
import { types } from "node:util";
import {
  CombineFileInputFormat,
  type CombineOptions,
  checkNames,
  checkOption,
  checkText,
  FileInputFormat,
  type Syntax,
  type TextFormatOptions,
} from "@inputformat/core";
import { checkEntryOptions, type FormatEntry, TEXT_FLAGS } from "../shared/entry.ts";
import { delimitedSyntax } from "./delimited.ts";
import { lineSyntax } from "./lines.ts";
import { recordStartSyntax } from "./record-start.ts";

/** The options of `TextInputFormat`. */
export interface TextOptions extends TextFormatOptions {
  /** What ends a record. Default: LF, CRLF or CR. */
  delimiter?: string;
  /** Lines that do not match this join the record above, as those of a stack trace should. */
  recordStart?: RegExp;
}

/** Lines of text without their terminators, keyed by offset. */
export class TextInputFormat extends FileInputFormat<number, string> {
  constructor(options: TextOptions = {}) {
    checkEntryOptions(textEntry, options, new.target !== TextInputFormat);
    const { delimiter, recordStart } = options;
    checkText("delimiter", delimiter);
    checkOption("recordStart", recordStart, types.isRegExp(recordStart), "a RegExp");
    checkOption("recordStart", recordStart, delimiter === undefined, "left out when `delimiter` is set");
    super({ ...options, syntax: textSyntax(options) });
  }
}

function textSyntax({ delimiter, recordStart }: TextOptions): Syntax<number, string> {
  if (recordStart) return recordStartSyntax(recordStart);
  return delimiter ? delimitedSyntax(delimiter) : lineSyntax();
}

/** `CombineFileInputFormat` over text. It takes the options of both. */
export class CombineTextInputFormat extends CombineFileInputFormat<number, string> {
  constructor(options: TextOptions & CombineOptions = {}) {
    checkNames(options, ["maxSize", "minSizePerNode", "minSizePerRack", "pools"], true);
    const { maxSize, minSizePerNode, minSizePerRack, pools, ...text } = options;
    super(new TextInputFormat(text), { maxSize, minSizePerNode, minSizePerRack, pools });
  }
}

export const textEntry: FormatEntry = {
  name: "text",
  extensions: [".txt", ".log"],
  flags: {
    ...TEXT_FLAGS,
    delimiter: { type: "marker", help: "what ends a record (default: LF, CRLF or CR)" },
    recordStart: { type: "pattern", help: "lines that do not match this join the record above" },
  },
  joiner: { layoutOf: ({ marker }: { marker?: Buffer }) => ({ kind: "", terminator: marker }) },
  create: ({ recordStart, ...options }: { recordStart?: string }) =>
    new TextInputFormat({
      ...options,
      recordStart: recordStart === undefined ? undefined : new RegExp(recordStart),
    }),
};
