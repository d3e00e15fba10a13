/** Which files of an input an output has taken already. */
import { sep } from "node:path";
import {
  append,
  type FileSystem,
  fileSystemFor,
  type Input,
  InputError,
  isWebUrl,
  nameOf,
  publicPath,
  storedPathOf,
  topOf,
  withoutMachine,
} from "@inputformat/core";
import type { TakenFile } from "./manifest.ts";
import type { InputFile } from "./sink.ts";

/** The folders below which the files of an input are named. */
export async function topsOf(input: Input, fs: FileSystem | undefined): Promise<string[]> {
  const tops: string[] = [];
  for (const path of [input].flat().map(String)) {
    const top = await topOf(path, { fs });
    if (top) tops.push(top.path.replace(/[\\/]*$/, ""));
  }
  return tops;
}

export function topAbove(path: string, tops: string[]): string | undefined {
  return tops.find((top) => path.startsWith(top) && /[\\/]/.test(path[top.length]));
}

/** A file that is named by itself has only its own name. */
export function entryOf(
  { path: given, version }: InputFile,
  tops: string[],
  fs: FileSystem | undefined,
): TakenFile {
  const path = publicPath(given);
  if (!version)
    throw new InputError(
      "NOT_A_FILE",
      "`append` knows a file by its size and its time, and has neither for a pipe, or for a URL whose server sends no ranges. Save it to a file.",
      { path },
    );
  const [top, stored] = [topAbove(path, tops), storedPathOf(path)];
  const name = top === undefined ? nameOf(stored) + path.slice(stored.length) : path.slice(top.length + 1);
  const checksum = fileSystemFor(stored, fs).hasContentTags ? 0 : undefined;
  const stamp = version.stamp && withoutMachine(version.stamp);
  return { name, path, size: version.size, tag: version.tag, checksum, stamp };
}

/**
 * Gives the files that are not among the `taken`, and notes in an entry where its file has moved to. Each entry stands for one file at most.
 * The surest signs go first: its path, the path at which it was last found, its inode, and then its name below the input, so that the input may move.
 */
export function newAmong(files: TakenFile[], taken: TakenFile[]): TakenFile[] {
  const fresh = new Map<string | undefined, TakenFile>(files.map((file) => [file.path, file]));
  const unfound = new Set(taken);
  function pair(entry: TakenFile, file: TakenFile | undefined): void {
    if (!file) return;
    // A file that was empty when it was taken has given nothing that could come twice.
    if (entry.size === 0 && versionOf(file) !== versionOf(entry)) return void unfound.delete(entry);
    const { checksum, inode, stamp } = file;
    if (versionOf(file) !== versionOf(entry) || checksum !== (entry.checksum ?? checksum))
      throw changed(file, entry);
    Object.assign(entry, { checksum, inode, stamp });
    if (file.path !== entry.path) entry.foundAt = file.path;
    fresh.delete(file.path);
    unfound.delete(entry);
  }
  for (const entry of unfound) pair(entry, fresh.get(entry.path));
  correctNotes([...unfound], fresh);
  for (const entry of unfound) pair(entry, fresh.get(entry.foundAt));
  if (fresh.size === 0 || unfound.size === 0) return [...fresh.values()];
  const byInode = new Map([...fresh.values()].map((file) => [file.inode, file]));
  for (const entry of unfound) {
    const file = entry.inode && byInode.get(entry.inode);
    if (!file || !fresh.has(file.path)) continue;
    // A new name is how a user says that a file which has changed holds only new records.
    if (contentOf(file) === contentOf(entry) || nameOf(file.path) === nameOf(entry.path)) pair(entry, file);
  }

  // Without a checksum, nothing tells a file that has moved from a new one.
  const unproven = [...unfound].filter(({ checksum }) => checksum === undefined);
  const alike = [...fresh.values()].map((file) => ({ ...file, checksum: undefined }));
  const [doubt] = pairsOf(alike, unproven, endingsOf);
  if (doubt) throw unsure(...doubt);

  // The second round is for an input that has moved and is also named from higher up, or from lower down.
  const versions = new Set([...fresh.values()].map(versionOf));
  const suspects = [...unfound].filter((entry) => versions.has(versionOf(entry)));
  for (const namesOf of [({ name }: TakenFile) => [slashed(name)], endingsOf]) {
    const pairs = pairsOf(
      [...fresh.values()],
      suspects.filter((entry) => unfound.has(entry)),
      namesOf,
    );
    for (const [entry, file] of pairs) pair(entry, file);
    // If a file that is left fits an entry too, nothing tells which of the two files is the new one.
    const [twin] = pairsOf([...fresh.values()], [...pairs.keys()], namesOf);
    if (twin) throw twins(...twin, pairs.get(twin[0]) as TakenFile);
  }

  // An entry and a file that still share a name have two versions, for which `pair` throws.
  // URLs such as `day-1/x.csv` and `day-2/x.csv` cannot be named by their folder, so two of them clash only if their bytes agree too.
  const keyOf = ({ name, path, size, checksum }: TakenFile): string =>
    isWebUrl(path) ? `${size} ${checksum} ${name}` : name;
  const byName = new Map([...fresh.values()].reverse().map((file) => [keyOf(file), file]));
  for (const entry of unfound) pair(entry, byName.get(keyOf(entry)));
  return [...fresh.values()];
}

/**
 * Moves each `foundAt` that is on the wrong one of several entries with the same content. If `a/x` and `b/x` were taken and have moved,
 * a run on the folder `b` sees only `x`, and may note it for `a/x`. A later run on both folders then accounts for more files by
 * their names alone than by the notes, and so gives each noted file to the entry that its name fits.
 */
function correctNotes(entries: TakenFile[], files: Map<string | undefined, TakenFile>): void {
  const notes = new Set(entries.map(({ foundAt }) => foundAt).filter((path) => files.has(path)));
  if (notes.size === 0 || notes.size === entries.length) return;
  const all = [...files.values()];
  const byNames = pairsOf(all, entries, endingsOf);
  const besideNotes = pairsOf(
    all.filter(({ path }) => !notes.has(path)),
    entries.filter(({ foundAt }) => !notes.has(foundAt)),
    endingsOf,
  );
  const corrected = [...byNames].filter(([, { path }]) => notes.has(path));
  if (corrected.length < notes.size || byNames.size <= notes.size + besideNotes.size) return;
  for (const entry of entries) if (notes.has(entry.foundAt)) entry.foundAt = undefined;
  for (const [entry, { path }] of corrected) entry.foundAt = path;
}

/**
 * Gives the file of each entry that has one. The two have one content, and the name of one is among the `namesOf` the other.
 * Longer names choose first, since they fit fewer others.
 */
function pairsOf(
  files: TakenFile[],
  entries: TakenFile[],
  namesOf: (file: TakenFile) => string[],
): Map<TakenFile, TakenFile> {
  const pairs = new Map<TakenFile, TakenFile>();
  if (files.length === 0 || entries.length === 0) return pairs;
  const [filesByKey, entriesByKey] = [files, entries].map((some) => {
    const byKey = new Map<string, TakenFile[]>();
    for (const one of some.toReversed())
      for (const name of namesOf(one)) append(byKey, `${contentOf(one)} ${name}`, one);
    return byKey;
  });
  const [isEntry, paired] = [new Set(entries), new Set<TakenFile>()];
  for (const one of [...entries, ...files].sort((a, b) => b.name.length - a.name.length)) {
    if (paired.has(one)) continue;
    const others = (isEntry.has(one) ? filesByKey : entriesByKey).get(
      `${contentOf(one)} ${slashed(one.name)}`,
    );
    let other = others?.pop();
    while (other && paired.has(other)) other = others?.pop();
    if (!other) continue;
    paired.add(one).add(other);
    if (isEntry.has(one)) pairs.set(one, other);
    else pairs.set(other, one);
  }
  return pairs;
}

/** The names that a file would have below each of the folders above it. */
function endingsOf({ path }: TakenFile): string[] {
  return slashed(path)
    .split("/")
    .map((_, at, names) => names.slice(at).join("/"));
}

function slashed(path: string): string {
  return path.replaceAll(sep, "/");
}

export function versionOf({ size, tag }: TakenFile): string {
  return `${size} ${tag}`;
}

function contentOf(file: TakenFile): string {
  return `${versionOf(file)} ${file.checksum}`;
}

function unsure(earlier: TakenFile, { path }: TakenFile): InputError {
  const reason = `This file has the name, size and time of ${earlier.path}, which has been appended. If it is new, give both as the input. If it has moved, put it back and append once.`;
  return new InputError("FILE_CHANGED", reason, { path });
}

function changed(file: TakenFile, earlier: TakenFile): InputError {
  const { path, inode, size, checksum } = file;
  const isSameFile = [earlier.path, earlier.foundAt].includes(path) || (inode && inode === earlier.inode);
  let rename = "give it a new name";
  // A member keeps its name and its inode when its archive is renamed.
  if (storedPathOf(path) !== path) rename = "copy its archive to a new name, and remove the old one";
  if (isWebUrl(path)) rename = "download it under a new name";
  let reason = isSameFile
    ? `This file has changed since its records were appended. Take it out of the input, or write the output anew. If it holds only new records, ${rename}.`
    : `A file of this name, ${earlier.path}, has been appended, and this one differs. If both are wanted, give both as the input, or the folder that holds them. Otherwise take this one out of it.`;
  if (checksum && checksum === earlier.checksum && size === earlier.size)
    reason = `This file has another time or ETag than when ${earlier.path} was appended, and seems to be the same otherwise. If it is, take it out of the input. If its records are new, ${rename}.`;
  return new InputError("FILE_CHANGED", reason, { path });
}

function twins(earlier: TakenFile, other: TakenFile, { path }: TakenFile): InputError {
  const reason = `This file and ${other.path} both have the name, size, time and content of ${earlier.path}, which has been appended. Give each one that is new a new name.`;
  return new InputError("FILE_CHANGED", reason, { path });
}
