import { inspect } from "node:util";
import { OptionError, quoted } from "./errors.ts";

/** Throws unless the option is left out or `isValid`. */
export function checkOption(name: string, value: unknown, isValid: boolean, wanted: string): void {
  if (value === undefined || isValid) return;
  throw new OptionError(
    `\`${name}\` must be ${wanted}, not ${inspect(value, { depth: 1, breakLength: Infinity })}.`,
  );
}

/** Throws unless the option is left out or a whole number of at least `least`. */
export function checkInteger(name: string, value: number | undefined, least: number): void {
  const isValid = (Number.isInteger(value) || value === Infinity) && (value as number) >= least;
  checkOption(name, value, isValid, `a whole number from ${least} up`);
}

/** Throws unless the option is left out or a string of at least one character. */
export function checkText(name: string, value: unknown): void {
  checkOption(name, value, typeof value === "string" && value !== "", "a string that is not empty");
}

/** Throws for a misspelt option, which would otherwise be ignored in silence. */
export function checkNames(options: object, names: readonly string[]): void {
  const unknown = Object.keys(options).find((name) => !names.includes(name));
  if (unknown === undefined) return;
  throw new OptionError(`There is no option ${quoted(unknown)}. The options are: ${names.join(", ")}.`);
}

export function checkFormatOption(format: unknown, name = "format"): void {
  const { getSplits, createRecordReader } = Object(format);
  const isFormat = typeof getSplits === "function" && typeof createRecordReader === "function";
  checkOption(name, format ?? null, isFormat, "a format, such as new CsvInputFormat()");
}

/** A copy without the options that are left out, so that it can be spread over defaults. */
export function withoutUndefined<T extends object>(options: T): Partial<T> {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Partial<T>;
}
