/** The options of the CSV format, and their checks. */
import { checkInteger, checkOption, checkText, OptionError, type TextFormatOptions } from "@inputformat/core";

/** The options of `CsvInputFormat`. */
export interface CsvOptions extends TextFormatOptions {
  /** What separates cells. Default: recognised among `,` `;` tab `|`. */
  delimiter?: string;
  /** With `false`, every quote is a literal. Default: `"`. */
  quote?: string | false;
  /** Inside quotes, makes the next character a literal. Default: quotes are doubled. */
  escape?: string;
  /** A line that starts with this, where a row would start, is skipped. */
  comment?: string;
  /** With `false`, rows are arrays. A list names the columns of a file that has no header. */
  header?: boolean | readonly string[];
  /** Lines to skip at the top, empty ones too. With 0, the first row is never taken for a title. */
  skipRows?: number;
  /** The columns to keep. The others are not decoded. */
  columns?: readonly string[];
  /** Allows rows of any width: missing cells are empty, and extra ones are `column_N`. */
  ragged?: boolean;
  /** An unquoted cell with this text is `null`. */
  nullValue?: string;
}

type CellOf<O> = "nullValue" extends keyof O ? string | null : string;

/** The value that a `CsvInputFormat` with these options delivers. */
export type CsvRow<O extends CsvOptions> = O extends { header: false }
  ? CellOf<O>[]
  : O extends { columns: readonly (infer Name extends string)[] }
    ? Record<Name, CellOf<O>>
    : O extends { header: readonly (infer Name extends string)[] }
      ? Record<Name | (O extends { ragged: true } ? `column_${number}` : never), CellOf<O>>
      : Record<string, CellOf<O>>;

export function checkCsvOptions(options: CsvOptions): void {
  const { delimiter, quote = '"', escape: escaper, comment, header, columns, ragged, nullValue } = options;
  const character = "one ASCII character that is not a line end";
  checkOption("quote", quote, quote === false || isCharacter(quote), `false, or ${character}`);
  checkOption("escape", escaper, isCharacter(escaper), character);
  for (const [name, marker] of Object.entries({ delimiter, comment })) {
    checkText(name, marker);
    const isClear = !["\n", "\r", quote].some((other) => other && marker?.includes(other));
    checkOption(name, marker, isClear, "free of line ends and of the quote character");
  }
  checkOption(
    "header",
    header,
    typeof header === "boolean" || isNames(header),
    "true, false or a list of names",
  );
  checkOption("columns", columns, isNames(columns), "a list of names");
  checkOption("ragged", ragged, typeof ragged === "boolean", "true or false");
  checkOption("nullValue", nullValue, typeof nullValue === "string", "a string");
  checkInteger("skipRows", options.skipRows, 0);
  if (columns && header === false) {
    throw new OptionError("`columns` picks by name, so give `header` a list of names instead of false.");
  }
}

function isCharacter(value: unknown): boolean {
  return typeof value === "string" && /^[^\n\r\x80-\uffff]$/.test(value);
}

function isNames(value: unknown): boolean {
  return Array.isArray(value) && value.length > 0 && value.every((name) => typeof name === "string");
}
