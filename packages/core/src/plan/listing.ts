/** Turns an input (paths, folders and globs) into the list of files to read. */
import { sep } from "node:path";
import { mapAhead } from "../base/ahead.ts";
import { InputError, OptionError } from "../base/errors.ts";
import { warnOnce } from "../base/notices.ts";
import { isArchive, memberPath, splitMemberPath } from "../fs/archives.ts";
import type { FileStatus, FileSystem } from "../fs/file-system.ts";
import { withPartitions } from "../fs/partitions.ts";
import { GLOB_CHARACTERS, isHidden, isNameless, nameOf, realPathOf } from "../fs/paths.ts";
import { concurrencyOf, fileSystemFor } from "../fs/registry.ts";
import { asGrowing } from "../fs/versions.ts";
import { glob } from "./glob.ts";
import { hintsOf, type Input, type ListOptions } from "./options.ts";
import { NAMELESS, skippedNotices } from "./skipped.ts";
import { TableCheck } from "./tables.ts";

/** The files that a listing has found, and the entries that it has skipped for their names. */
export interface Found {
  files: FileStatus[];
  skipped: FileStatus[];
  /** How many files and folders the input itself names. */
  matches: number;
  tables: TableCheck;
  /** The files of the first run, if these are of a later one. */
  earlier?: FileStatus[];
}

/** The lists of files that go on from an earlier run, and so may hold nothing to read. */
const laterRuns = new WeakSet<FileStatus[]>();

/** The files of an input, in reading order and each once. Every input must match something. */
export async function listFiles(input: Input, options: ListOptions = {}): Promise<FileStatus[]> {
  const { listed } = hintsOf(options);
  return listed && listed.input === input
    ? listed.files
    : finishListing(await findAll(input, options), options);
}

/** The files to read of those that were found. It tells of any that were skipped and look like data. */
export async function finishListing(found: Found, options: ListOptions): Promise<FileStatus[]> {
  const { outputFolder } = hintsOf(options);
  const isInput = (status: FileStatus): boolean =>
    !`${realPathOf(status)}${sep}`.startsWith(outputFolder + sep);
  const [all, skipped] = [found.files, found.skipped].map((some) =>
    outputFolder ? some.filter(isInput) : some,
  );
  const mayRepeat = found.matches > 1 || all.some(({ realPath }) => realPath);
  const files = mayRepeat ? withoutRepeats(all) : all;
  const { onNotice = warnOnce() } = options;
  for await (const notice of skippedNotices(skipped, files, options, found.earlier)) await onNotice(notice);
  if (options.growing) {
    for (const [index, file] of files.entries())
      if (!splitMemberPath(file.path))
        files[index] = await asGrowing(fileSystemFor(file.path, options.fs), file, options.signal);
  }
  if (found.earlier) laterRuns.add(files);
  return files;
}

/** The same files, with the members of each archive that `opens` in its place. */
export async function withMembers(
  files: FileStatus[],
  options: ListOptions,
  opens: (path: string) => boolean,
): Promise<FileStatus[]> {
  const isOpened = ({ path, type }: FileStatus): boolean =>
    type === "file" &&
    isArchive(path) &&
    !splitMemberPath(path) &&
    options.fs?.hasData !== false &&
    opens(path);
  if (!files.some(isOpened)) return files;
  const found: Found = { files: [], skipped: [], matches: 0, tables: new TableCheck(options) };
  let hasBadFile = false;
  for (const file of files) {
    const top = isOpened(file) ? { ...file, type: "folder" as const, path: memberPath(file.path, "") } : file;
    const before = found.files.length;
    try {
      await collect(fileSystemFor(top.path, options.fs), top, found, { ...options, recursive: true });
    } catch (error) {
      if (!options.onBadFile || !(error instanceof InputError) || !/COMPRESSION|UNSUPPORTED/.test(error.code))
        throw error;
      hasBadFile = true;
      await options.onBadFile(error);
    }
    if (top === file) continue;
    const { partitions } = file;
    for (let at = before; partitions && at < found.files.length; at++)
      found.files[at] = { ...found.files[at], partitions };
    withPartitions(found.files, top.path, before);
  }
  if (found.files.length === 0 && !laterRuns.has(files) && !hasBadFile)
    throw nothingAt(files[0].path, true, false);
  const { onNotice = warnOnce() } = options;
  for await (const notice of skippedNotices(found.skipped, found.files, options)) await onNotice(notice);
  return withoutRepeats(found.files);
}

async function findAll(input: Input, options: ListOptions): Promise<Found> {
  const paths = [input].flat().map((path: unknown) => (path instanceof URL ? path.href : path)) as string[];
  if (paths.length === 0)
    throw new OptionError(
      "The input is an empty list, so there is nothing to read. Check what made the list.",
    );
  if (paths.some((path) => typeof path !== "string" || path === "")) {
    throw new OptionError(
      "The input must be a path, a folder or a glob, or a list of them. A read or a job also takes bytes, or a list of splits.",
    );
  }
  const found: Found = { files: [], skipped: [], matches: 0, tables: new TableCheck(options) };
  const unmatched: InputError[] = [];
  const { signal } = options;
  const stat = async (path: string): Promise<[string, FileSystem, FileStatus | undefined]> => {
    const fs = fileSystemFor(path, options.fs);
    return [path, fs, await fs.stat(path, { signal })];
  };
  const count = concurrencyOf(paths[paths.length - 1], options.fs);
  for await (const [path, fs, literal] of mapAhead(paths, count, stat)) {
    const isGlob = !literal && GLOB_CHARACTERS.test(path);
    const matches = literal
      ? [literal]
      : isGlob
        ? await glob(fs, path, found, { signal, concurrency: concurrencyOf(path, options.fs) })
        : [];
    const [before, skippedBefore] = [found.files.length, found.skipped.length];
    found.matches += matches.length;
    if (isGlob) found.tables.match(fs, matches);
    await listAhead(fs, matches, options);
    for (const match of matches) await collect(fs, match, found, options);
    if (literal?.type !== "file" && found.files.slice(before).some((file) => file.path.includes("="))) {
      const top = literal ?? (await topOf(path, options));
      if (top) withPartitions(found.files, top.path, before);
    }
    if (found.files.length > before) continue;
    const nameless = found.skipped.slice(skippedBefore).find(isNameless);
    if (nameless) unmatched.push(new InputError("NOT_FOUND", NAMELESS, { path: nameless.path }));
    else if (!(hintsOf(options).mayBeEmpty && (await topOf(path, options))))
      unmatched.push(nothingAt(path, matches.length > 0, isGlob));
  }
  await found.tables.finish();
  if (unmatched.length > 1) {
    const lines = unmatched.map(({ message }) => `\n  ${message}`).join("");
    throw new InputError("NOT_FOUND", `${unmatched.length} inputs match nothing:${lines}`);
  }
  if (unmatched.length === 1) throw unmatched[0];
  return found;
}

/** The folder that an input names, or in which its glob starts to look, if that exists. */
export async function topOf(input: string, { fs, signal }: ListOptions): Promise<FileStatus | undefined> {
  const stat = (path: string): Promise<FileStatus | undefined> =>
    fileSystemFor(path, fs).stat(path, { signal });
  const literal = input.slice(0, input.search(GLOB_CHARACTERS));
  const start = literal.slice(0, Math.max(literal.lastIndexOf("/"), literal.lastIndexOf(sep)) + 1) || ".";
  const top = (await stat(input)) ?? (GLOB_CHARACTERS.test(input) ? await stat(start) : undefined);
  return top?.type === "folder" ? top : undefined;
}

/** On a remote file system, gives folders their `entries` many at a time, level by level. */
async function listAhead(fs: FileSystem, tops: FileStatus[], options: ListOptions): Promise<void> {
  const { signal, recursive: isDeep = true } = options;
  const isFolder = ({ type }: FileStatus): boolean => type === "folder";
  const list = async (folder: FileStatus): Promise<FileStatus[]> =>
    (folder.entries ??= await fs.list(folder.path, { signal, isDeep }));
  let level = tops.filter(isFolder);
  const count = level.length > 0 ? concurrencyOf(level[0].path, options.fs) : 1;
  while (count > 1 && level.length > 0) {
    const next: FileStatus[] = [];
    for await (const entries of mapAhead(level, count, list))
      for (const entry of entries)
        if (isDeep && isFolder(entry) && !isHidden(nameOf(entry.path))) next.push(entry);
    level = next;
  }
}

async function collect(
  fs: FileSystem,
  status: FileStatus,
  found: Found,
  options: ListOptions,
): Promise<void> {
  options.signal?.throwIfAborted();
  if (takeFile(status, found)) return;
  const entries = status.entries ?? (await fs.list(status.path, { signal: options.signal }));
  await found.tables.enter(fs, status, entries);
  for (const entry of entries.sort((a, b) => (a.path < b.path ? -1 : 1)))
    if (!takeEntry(entry, found, options)) await collect(fs, entry, found, options);
}

/** Deals with an entry of a folder, and gives `false` for a folder to go into. */
export function takeEntry(entry: FileStatus, found: Found, options: ListOptions): boolean {
  if (isHidden(nameOf(entry.path)) || isNameless(entry)) {
    found.skipped.push(entry);
    return true;
  }
  if (entry.type !== "folder" || options.recursive !== false) return takeFile(entry, found);
  if (realPathOf(entry) === hintsOf(options).outputFolder) return true;
  const reason = "Not a file. Leave out `recursive: false` to read folders inside folders.";
  throw new InputError("NOT_A_FILE", reason, { path: entry.path });
}

/** Adds an entry to the files, and gives `false` for a folder. */
function takeFile(status: FileStatus, found: Found): boolean {
  const { path, type, problem = "" } = status;
  if (type === "broken") throw new InputError("UNREADABLE", problem, { path });
  if (type !== "folder") found.files.push(status);
  return type !== "folder";
}

/** Keeps the first name by which each file was reached. */
function withoutRepeats(files: FileStatus[]): FileStatus[] {
  const seen = new Set<string>();
  return files.filter((file) => {
    const path = realPathOf(file);
    if (seen.has(path)) return false;
    seen.add(path);
    return true;
  });
}

export function nothingAt(path: string, isFolder: boolean, isGlob: boolean): InputError {
  const hidden = "Names that start with _ or . are skipped unless you spell them out.";
  let reason = "No such file or folder. Check the path.";
  if (isGlob && /[*?[{].*!\//s.test(path))
    reason = "A pattern cannot stand before !/. Name one archive, or leave out the !/ and what follows it.";
  else if (isGlob) reason = `No file matches this pattern. ${hidden}`;
  else if (isFolder) reason = `This folder holds no files to read. ${hidden}`;
  return new InputError("NOT_FOUND", reason, { path });
}
