import { publicPath } from "./errors.ts";
import type { CombineFileSplit, FileSplit, InputSplit } from "./interfaces.ts";

/** The ranges of files that a split holds. A split of input that is not a file holds none. */
export function partsOf(split: InputSplit): FileSplit[] {
  const { parts, path } = split as Partial<CombineFileSplit & FileSplit>;
  if (Array.isArray(parts)) return parts;
  return typeof path === "string" ? [split as FileSplit] : [];
}

/** JSON in which every URL is as `publicPath` shows it. */
export function publicJson(value: unknown): string {
  return JSON.stringify(value, (_, item) => (typeof item === "string" ? publicPath(item) : item));
}

/** The sum of the lengths of splits or files. */
export function totalLength(items: readonly { length: number }[]): number {
  return items.reduce((sum, { length }) => sum + length, 0);
}
