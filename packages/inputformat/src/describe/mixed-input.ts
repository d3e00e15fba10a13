/** Narrows an input whose files are of several formats, such as a download with a README, to those of one. */
import { relative, sep } from "node:path";
import {
  append,
  type FileSystem,
  InputError,
  listFiles,
  memberPath,
  OptionError,
  publicPath,
  shellWord,
  splitMemberPath,
  totalLength,
} from "@inputformat/core";
import type { FormatEntry } from "@inputformat/formats/list";
import { endingOf, entryByName, TEXT } from "./entries.ts";

const SHOWN_INPUTS = 3;

type File = { path: string; length: number };

/** The files of one format, and the inputs that name just those. */
interface Narrowed<F extends File> {
  entry: FormatEntry;
  files: F[];
  inputs: string[];
}

/** A choice for each format that the names show, with the one that has the most bytes first. `given` is the input as it was named. */
export async function narrowings<F extends File>(
  files: F[],
  given: unknown,
  fs: FileSystem | undefined,
): Promise<Narrowed<F>[]> {
  const isOneInput = Array.isArray(given) && given.length === 1;
  const choices: Narrowed<F>[] = [];
  for (const [entry, own] of groupedBy(files, ({ path }) => entryByName(path))) {
    if (!entry || entry === TEXT) continue;
    const inputs: string[][] = [];
    // A pattern cannot lead into an archive, so each needs its own.
    for (const [archive, some] of groupedBy(own, ({ path }) => splitMemberPath(path)?.archive))
      inputs.push(await inputsFor(some, archive, isOneInput, fs));
    choices.push({ entry, files: own, inputs: inputs.flat().map(fromHere) });
  }
  return choices.sort((a, b) => totalLength(b.files) - totalLength(a.files));
}

export function mixedInputError(examples: Map<FormatEntry, string>, choices: Narrowed<File>[]): OptionError {
  const found = [...examples].map(([{ name }, path]) => `${name} (${publicPath(path)})`).join(" and ");
  const remedies = choices.map(({ entry, inputs }) => {
    const words = inputs.slice(0, SHOWN_INPUTS).map((input) => shellWord(publicPath(input)));
    return ` To read the ${entry.name} files, give ${words.join(" ")}${inputs.length > SHOWN_INPUTS ? " and so on" : ""} as the input.`;
  });
  return new OptionError(`The input mixes ${found}.${remedies.join("")}`);
}

/** A glob for these files or, if that would match others too, their own paths. */
async function inputsFor(
  files: File[],
  archive: string | undefined,
  isOneInput: boolean,
  fs: FileSystem | undefined,
): Promise<string[]> {
  const paths = files.map(({ path }) => path);
  const inner = paths.map((path) => splitMemberPath(path)?.member ?? path.replaceAll(sep, "/"));
  const parentOf = (path: string): string => path.replace(/[^/]*\/?$/, "");
  let folder = parentOf(inner[0]);
  for (const path of inner) while (!path.startsWith(folder)) folder = parentOf(folder);
  const endings = [...new Set(paths.map(endingOf))];
  const isDeep = inner.some((path) => path.includes("/", folder.length));
  // The files of several inputs may lie far apart, and a glob over them would search a whole disk.
  if (isDeep && !isOneInput && archive === undefined) return paths;
  const pattern = `${folder}${isDeep ? "**/" : ""}*${endings.length > 1 ? `{${endings}}` : endings[0]}`;
  const glob = archive === undefined ? pattern : memberPath(archive, pattern);
  try {
    const matches = await listFiles(glob, { fs, onNotice() {} });
    const own = new Set(paths);
    return matches.length === own.size && matches.every(({ path }) => own.has(path)) ? [glob] : paths;
  } catch (error) {
    if (error instanceof InputError) return paths;
    throw error;
  }
}

function fromHere(path: string): string {
  return path.startsWith(process.cwd() + sep) ? relative(".", path) : path;
}

function groupedBy<T, K>(items: T[], keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) append(groups, keyOf(item), item);
  return groups;
}
