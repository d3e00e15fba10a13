/** Checks the options that users give. */
import { inspect } from "node:util";
import { OptionError, quoted } from "./errors.ts";

/** Throws unless the option is left out or `isValid`. */
export function checkOption(name: string, value: unknown, isValid: boolean, wanted: string): void {
  if (value === undefined || isValid) return;
  throw new OptionError(
    `\`${name}\` must be ${wanted}, not ${inspect(value, { depth: 1, breakLength: Infinity })}.`,
  );
}

/** As `checkOption`, for one that may not be left out. */
export function checkGiven(name: string, value: unknown, isValid: boolean, wanted: string): void {
  if (value === undefined) throw new OptionError(`\`${name}\` must be ${wanted}, and is missing.`);
  checkOption(name, value, isValid, wanted);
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

/** The names of `ListOptions`, `PlanOptions` and `ReadOptions`. */
export const LIST_OPTIONS: readonly string[] = ["recursive", "growing", "onNotice", "fs", "signal"];
export const PLAN_OPTIONS: readonly string[] = [
  "minSize",
  "maxSize",
  "numSplits",
  "checkpoints",
  ...LIST_OPTIONS,
];
/** Planning and reading take each other's options, so that one object can serve both. */
export const INPUT_OPTIONS: readonly string[] = [
  ...PLAN_OPTIONS,
  "onBadRecord",
  "onBadFile",
  "onColumns",
  "onUnfinished",
  "chunkSize",
  "from",
];

/** Throws for a misspelt option, which would otherwise be ignored in silence. Where a user's code `mayHaveOthers`, only a near miss counts. */
export function checkNames(options: object, names: readonly string[], mayHaveOthers = false): void {
  checkGiven("options", options, Object(options) === options, "an object");
  const unknown = Object.keys(options).find(
    (name) => !names.includes(name) && (!mayHaveOthers || nearMiss(name, names)),
  );
  if (unknown === undefined) return;
  const meant = nearMiss(unknown, names);
  const remedy = meant ? `Did you mean ${meant}?` : `The options are: ${names.join(", ")}.`;
  throw new OptionError(`There is no option ${quoted(unknown)}. ${remedy}`);
}

/** The name that `given` is likely a slip for: it differs in letter case and separators, and by one edit at most. */
export function nearMiss(given: string, names: readonly string[]): string | undefined {
  const plain = (name: string): string => name.toLowerCase().replace(/(?<=.)[-_]/g, "");
  return names.find((name) => isOneEditApart(plain(given), plain(name)));
}

function isOneEditApart(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const matchesAfter = (inA: number, inB: number): boolean => a.slice(at + inA) === b.slice(at + inB);
  const isSwap = a[at] === b[at + 1] && a[at + 1] === b[at] && matchesAfter(2, 2);
  // A changed letter in a short word mostly makes another word, as clone is to close.
  const isChange = b.length > 5 && matchesAfter(1, 1);
  // A leading underscore marks a member as private on purpose.
  return a[0] !== "_" && (matchesAfter(1, 0) || matchesAfter(0, 1) || isSwap || isChange);
}

export function checkFormatOption(format: unknown, name = "format"): void {
  const { getSplits, createRecordReader } = Object(format);
  const isFormat = typeof getSplits === "function" && typeof createRecordReader === "function";
  checkGiven(name, format, isFormat, "a format, such as new CsvInputFormat()");
}

/** A copy without the options that are left out, so that it can be spread over defaults. */
export function withoutUndefined<T extends object>(options: T): Partial<T> {
  const copy = { ...options };
  for (const name in copy) if (copy[name] === undefined) delete copy[name];
  return copy;
}
