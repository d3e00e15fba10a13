/** What a file format can do with a file, beyond reading a split of it. */
import type { ReaderConfig } from "../read/syntax-file.ts";
import type { InputFormat } from "./input-format.ts";

export interface Abilities<Format> {
  /** The format that really reads the file, where one passes files on to others. */
  reader: Format;
  /** Its syntax, if it has one, with the options that core applies for it. */
  reading: ReaderConfig<unknown, unknown> | undefined;
  /** Whether it can read a piece of the file in place of a split. */
  readsPieces: boolean;
}

/** The method by which a format declares its abilities. It gives `undefined` for a file that the format does not read. */
export const ABILITIES: unique symbol = Symbol("abilities");

interface Declaring<Format> extends InputFormat {
  [ABILITIES](path: string): Abilities<Format> | undefined;
  isSplittable(path: string): boolean;
}

/** The library's own methods. A format's declaration holds only while it has these. */
const vouched = new WeakSet<object>();

/** Marks methods that do as their format declares. */
export function vouchFor(...methods: object[]): void {
  for (const method of methods) vouched.add(method);
}

/** What a format declares, less what may no longer hold because a user has overridden or replaced its methods. */
export function abilitiesOf<Format>(
  format: Format & Declaring<Format>,
  path: string,
): Abilities<Format> | undefined {
  const declared: Abilities<Format> | undefined = format[ABILITIES](path);
  if (!declared) return undefined;
  // A reader of the user's own may drop the context, or count on seeing the file whole.
  if (!vouched.has(format.createRecordReader)) return { ...declared, reader: format, readsPieces: false };
  return vouched.has(format.isSplittable) || format.isSplittable(path)
    ? declared
    : { ...declared, readsPieces: false };
}
