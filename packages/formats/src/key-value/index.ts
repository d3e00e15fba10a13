/** The format of lines that hold a key and a value. */
import {
  type Charset,
  checkText,
  FileInputFormat,
  type Syntax,
  type TextFormatOptions,
} from "@inputformat/core";
import { checkEntryOptions, type FormatEntry, TEXT_FLAGS } from "../shared/entry.ts";
import { mappedLineSyntax } from "../text/lines.ts";

/** The options of `KeyValueTextInputFormat`. */
export interface KeyValueOptions extends TextFormatOptions {
  /** What ends the key. Default: a tab. */
  separator?: string;
}

/** Lines cut at their first separator into a key and a value. A line without one is all key. */
export class KeyValueTextInputFormat extends FileInputFormat<string, string> {
  constructor(options: KeyValueOptions = {}) {
    checkEntryOptions(keyValueEntry, options, new.target !== KeyValueTextInputFormat);
    const { separator = "\t" } = options;
    checkText("separator", separator);
    super({ ...options, syntax: keyValueSyntax(separator) });
  }
}

function keyValueSyntax(separator: string): Syntax<string, string, Charset, null> {
  return mappedLineSyntax((sink) => (offset, line, end) => {
    const at = line.indexOf(separator);
    if (at < 0) sink.keyed(line, "", offset, end);
    else sink.keyed(line.slice(0, at), line.slice(at + separator.length), offset, end);
  });
}

export const keyValueEntry: FormatEntry = {
  name: "key-value",
  extensions: [],
  flags: { ...TEXT_FLAGS, separator: { type: "marker", help: "what ends the key (default: a tab)" } },
  create: (options) => new KeyValueTextInputFormat(options),
};
