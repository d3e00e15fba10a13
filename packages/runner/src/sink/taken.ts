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
 * Gives the files that are not among the `taken`. Each entry stands for one file at most, and the surest signs go first: its path, the
 * path at which it was last found, and then its name below the input, so that the input may move.
 */
export function newAmong(files: TakenFile[], taken: TakenFile[]): TakenFile[] {
  const [fresh, unfound] = [new Set(files), new Set(taken)];
  function pairUp(keyOf: KeyOf, entryKeyOf = keyOf, fits = (_a: TakenFile, _b: TakenFile) => true): void {
    const byKey = new Map<string | undefined, TakenFile[]>();
    for (const file of fresh) append(byKey, keyOf(file), file);
    for (const entry of unfound) {
      const candidates = (byKey.get(entryKeyOf(entry)) ?? []).filter(
        (one) => fresh.has(one) && fits(entry, one),
      );
      const [file, other] = candidates;
      if (!file) continue;
      if (versionOf(file) !== versionOf(entry)) throw changed(file, entry);
      const isRival = (one: TakenFile): boolean => entryKeyOf(one) === entryKeyOf(entry) && fits(one, file);
      if (other && candidates.length > [...unfound].filter(isRival).length) throw twins(file, other, entry);
      if (file.path !== entry.path) entry.foundAt = file.path;
      fresh.delete(file);
      unfound.delete(entry);
    }
  }
  const [byPath, byName]: KeyOf[] = [({ path }) => path, ({ name }) => name];
  pairUp(byPath);
  pairUp(byPath, ({ foundAt }) => foundAt);
  pairUp((file) => `${versionOf(file)} ${file.name}`);
  // An input that has moved may also be named from higher up, or from lower down.
  const byLastName: KeyOf = (file) => `${versionOf(file)} ${nameOf(file.name)}`;
  pairUp(byLastName, byLastName, (entry, file) => endsAlike(entry.name, file.name));
  // Any pair that is left has one name and two versions, which is an error.
  pairUp(byName);
  return [...fresh];
}

type KeyOf = (file: TakenFile) => string | undefined;

function versionOf({ size, tag }: TakenFile): string {
  return `${size} ${tag}`;
}

function endsAlike(...names: string[]): boolean {
  const [shorter, longer] = names
    .map((name) => `/${name.replaceAll(sep, "/")}`)
    .sort((a, b) => a.length - b.length);
  return longer.endsWith(shorter);
}

function changed({ path }: TakenFile, earlier: TakenFile): InputError {
  const reason = [earlier.path, earlier.foundAt].includes(path)
    ? "This file has changed since its records were appended. Move it out of the input, or write the output anew. If it holds only new records, give it a new name."
    : `A file of this name, ${earlier.path}, has been appended, and this one differs. If both are wanted, give the folder that holds both as the input. Otherwise move this one out of it.`;
  return new InputError("FILE_CHANGED", reason, { path });
}

function twins({ path }: TakenFile, other: TakenFile, earlier: TakenFile): InputError {
  const reason = `This file and ${other.path} both have the name, size and time of ${earlier.path}, which has been appended. Give each one that is new a new name.`;
  return new InputError("FILE_CHANGED", reason, { path });
}
