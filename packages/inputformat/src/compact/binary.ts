/** Keeps binary files from being joined as lines, which would change their bytes. */
import { contentExtensionOf, InputError } from "@inputformat/core";
import { FORMATS, type FormatEntry } from "@inputformat/formats/list";

/** The control characters that text does not hold, which are all but those of layout and colour. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: They are what it looks for.
const CONTROL = /[\x00-\x06\x0e-\x1a\x1c-\x1f]/;
/** A PDF may be all ASCII, but it holds the offsets of its own parts. */
const PDF = "%PDF-";

/**
 * Gives a check that throws for a record which shows that its file is binary. The file's name and `--format` each vouch for
 * text: one of them excuses other control characters, and it takes both to excuse a NUL.
 */
export function binaryCheck(
  path: string,
  { name, extensions }: FormatEntry,
  isFormatGiven: boolean,
): (record: Buffer, offset: number) => void {
  const isNamedAsText = FORMATS.some((format) => format.extensions.includes(contentExtensionOf(path)));
  if (isNamedAsText && isFormatGiven) return () => {};
  const holdsControl = (record: Buffer): boolean =>
    isNamedAsText || isFormatGiven ? record.includes(0) : CONTROL.test(record.toString("latin1"));
  return (record, offset) => {
    if (!holdsControl(record) && !(offset === 0 && record.toString("latin1", 0, PDF.length) === PDF)) return;
    const remedy = isFormatGiven ? `end its name in ${extensions[0]}` : `give \`format: ${name}\``;
    const reason = `This file looks binary, and joining it as lines would spoil it. Narrow the input with a glob. If it is text, ${remedy}.`;
    throw new InputError("NO_FORMAT", reason, { path, offset });
  };
}
