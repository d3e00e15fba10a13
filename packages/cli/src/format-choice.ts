import { type FileInputFormat, OptionError } from "@inputformat/inputformat";
import { FORMATS, type FormatEntry } from "@inputformat/inputformat/tooling";

/** A format as JSON, so that each worker can make it. */
export type FormatChoice = { name: string; options: Record<string, unknown> };

export function createFormat({ name, options }: FormatChoice): FileInputFormat {
  return entryNamed(name).create(options);
}

export function entryNamed(name: string): FormatEntry {
  const entry = FORMATS.find((format) => format.name === name);
  if (entry) return entry;
  throw new OptionError(
    `There is no format "${name}". Give --format one of: ${FORMATS.map((format) => format.name).join(", ")}.`,
  );
}
