/** A format module like any user's, through which each thread makes the format that the flags name. */

import { FORMATS, type FormatEntry } from "@inputformat/formats/list";
import type { FileInputFormat } from "@inputformat/inputformat";

export type BuiltIn = { name: string; options: Record<string, unknown> };

export default function builtInFormat({ name, options }: BuiltIn): FileInputFormat {
  return (FORMATS.find((entry) => entry.name === name) as FormatEntry).create(options);
}
