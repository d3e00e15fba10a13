/** A format module like any user's, through which each thread makes the format that the flags name. */

import { FORMATS, type FormatEntry } from "@inputformat/formats/list";
import type { FileInputFormat } from "@inputformat/inputformat";

export type BuiltIn = { name: string; options: Record<string, unknown>; isCounting?: boolean };

export default function builtInFormat({ name, options, isCounting }: BuiltIn): FileInputFormat {
  const entry = FORMATS.find((other) => other.name === name) as FormatEntry;
  return entry.create((isCounting && entry.forCounting?.(options)) || options);
}
