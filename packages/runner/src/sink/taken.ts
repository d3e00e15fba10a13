/** Which files of an input an output has taken already. */
import { sep } from "node:path";
import {
  append,
  type FileSystem,
  type Input,
  InputError,
  nameOf,
  publicPath,
  storedPathOf,
  topOf,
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
export function entryOf({ path: given, version }: InputFile, tops: string[]): TakenFile {
  const path = publicPath(given);
  if (!version)
    throw new InputError(
      "NOT_A_FILE",
      "`append` knows a file by its size and its time, which a stream does not have. Save it to a file.",
      { path },
    );
  const [top, stored] = [topAbove(path, tops), storedPathOf(path)];
  const name = top === undefined ? nameOf(stored) + path.slice(stored.length) : path.slice(top.length + 1);
  return { name, path, size: version.size, tag: version.tag };
}

/**
 * Gives the files that are not among the `taken`. A file is known by its name below the input, so the input may move. Two inputs may
 * have the same name below them, so an entry counts for another path only if its own is no longer there. An entry that is found
 * again gets today's path and name.
 */
export function newAmong(files: TakenFile[], taken: TakenFile[]): TakenFile[] {
  const present = new Set(files.map(({ path }) => path));
  const known = new Map<string, TakenFile[]>();
  const likenessOf = ({ name, size, tag }: TakenFile): string => `like ${size} ${tag} ${nameOf(name)}`;
  for (const entry of taken) {
    const keys = present.has(entry.path) ? [`path ${entry.path}`] : [`name ${entry.name}`, likenessOf(entry)];
    for (const key of keys) append(known, key, entry);
  }
  const found = new Map<TakenFile, TakenFile>();
  const fresh = files.filter((file) => {
    const { path, name, size, tag } = file;
    const earlier = known.get(`path ${path}`) ?? known.get(`name ${name}`);
    // An input that has moved may also be named from higher up, or from lower down.
    const same =
      earlier?.find((entry) => entry.size === size && entry.tag === tag) ??
      known.get(likenessOf(file))?.find((entry) => endsAlike(entry.name, name));
    if (same) found.set(same, file);
    else if (earlier) throw changed(file, earlier[0]);
    return !same;
  });
  for (const [entry, file] of found) Object.assign(entry, file);
  return fresh;
}

function endsAlike(...names: string[]): boolean {
  const [shorter, longer] = names
    .map((name) => `/${name.replaceAll(sep, "/")}`)
    .sort((a, b) => a.length - b.length);
  return longer.endsWith(shorter);
}

function changed({ path }: TakenFile, earlier: TakenFile): InputError {
  const reason =
    earlier.path === path
      ? "This file has changed since its records were appended. Move it out of the input, or write the output anew. If it holds only new records, give it a new name."
      : `A file of this name, ${earlier.path}, has been appended, and this one differs. If both are wanted, give the folder that holds both as the input. Otherwise move this one out of it.`;
  return new InputError("FILE_CHANGED", reason, { path });
}
