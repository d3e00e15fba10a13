/** A format module like any user's, through which each thread makes the format that the flags name. */
import { FORMATS, type FormatEntry } from "@inputformat/formats/list";
import { type FileInputFormat, MultipleInputFormat } from "@inputformat/inputformat";

export type BuiltIn = {
  name: string;
  options: Record<string, unknown>;
  isCounting?: boolean;
  /** Set if the output is in the same format, so that values are copied as they are stored, but for these columns. */
  storedExcept?: readonly string[];
  /** Whether the job's params are options too, as they are for a plug-in. */
  takesJobParams?: boolean;
  /** For an input of several formats, the names of the others by their globs. */
  others?: Record<string, string>;
};

export default function builtInFormat(
  { name, options: own, isCounting, storedExcept, takesJobParams, others }: BuiltIn,
  jobParams?: object,
): FileInputFormat {
  const options = takesJobParams ? { ...jobParams, ...own } : own;
  const entry = FORMATS.find((other) => other.name === name) as FormatEntry;
  const format = entry.create(
    (isCounting && entry.forCounting?.(options)) ||
      (storedExcept && entry.copier?.asStored(options, storedExcept)) ||
      options,
  );
  if (!others) return format;
  const byGlob = Object.entries(others).map(([glob, other]) => [
    glob,
    builtInFormat({ name: other, options, isCounting }),
  ]);
  return new MultipleInputFormat({ ...Object.fromEntries(byGlob), "*": format });
}
