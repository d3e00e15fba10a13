/** Takes paths and URLs apart, in the same way on every file system. */
import { sep } from "node:path";
import { OptionError, publicPath } from "../base/errors.ts";
import type { FileStatus } from "./file-system.ts";

/** The last name in a path or URL. */
export function nameOf(given: string): string {
  const path = given.startsWith("/") ? given : publicPath(given);
  const slash = path.lastIndexOf("/");
  return path.slice((sep === "/" ? slash : Math.max(slash, path.lastIndexOf(sep))) + 1);
}

/** The last extension of a path in lower case, with its dot, or "" if it has none. */
export function extensionOf(path: string): string {
  const name = nameOf(path);
  const dot = name.lastIndexOf(".");
  return dot > 0 ? name.slice(dot).toLowerCase() : "";
}

export function schemeOf(path: string): string | undefined {
  return /^([a-z][a-z\d+.-]+):\/\//i.exec(path)?.[1].toLowerCase();
}

export function isUrl(path: string): boolean {
  return schemeOf(path) !== undefined;
}

/** Throws for a URL, which would be taken for a folder with a name such as `s3:`. */
export function checkLocalPath(name: string, path: string | undefined): void {
  if (path !== undefined && isUrl(path))
    throw new OptionError(`\`${name}\` must be a local path. Write it here, and upload it.`);
}

/** Whether a path is in an object store or on a web server, where no host is nearer to the data than another. */
export function isObjectUrl(path: string): boolean {
  return /^(s3[an]?|https?|gs|abfss?|wasbs?):\/\//i.test(path);
}

/** Consoles and Hadoop mark a folder of an object store with an empty object, named as the folder is or with a suffix. */
export function isFolderMarker(
  { path, type, length }: FileStatus,
  folders: ReadonlyMap<string, unknown>,
): boolean {
  return type === "file" && length === 0 && (folders.has(path) || path.endsWith("_$folder$"));
}

/** Whether this is an object that holds data, although its key ends in a slash as a folder's does. */
export function isNameless({ type, path }: FileStatus): boolean {
  return type === "file" && path.endsWith("/") && nameOf(path) === "";
}

/** The characters that make a path a glob, unless it exists. */
export const GLOB_CHARACTERS: RegExp = /[*?[{(]/;

/** Whether listings skip this name, as they do `_SUCCESS` and `.git`. As in Spark, `_day=1` is a partition. */
export function isHidden(name: string): boolean {
  return name.startsWith(".") || (name.startsWith("_") && !name.includes("="));
}

/** Orders by character code, folder by folder: `a/x` comes before `a-b`. */
export function sortByPath<T extends { path: string }>(entries: T[]): T[] {
  return entries
    .map((entry) => ({ entry, rank: entry.path.replaceAll(sep, "/").replaceAll("/", "\0") }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1))
    .map(({ entry }) => entry);
}

/** The path of an entry with all links followed. */
export function realPathOf({ path, realPath }: { path: string; realPath?: string }): string {
  return realPath ?? path;
}
