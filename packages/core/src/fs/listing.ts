import { InputError, OptionError } from "../errors.ts";
import type { Input, ListOptions } from "../interfaces.ts";
import type { FileStatus, FileSystem } from "./file-system.ts";
import { glob } from "./glob.ts";
import { asGrowing } from "./growing.ts";
import { isHidden, nameOf } from "./paths.ts";
import { fileSystemOf } from "./registry.ts";

const GLOB_CHARACTERS = /[*?[{(]/;

/** The files of an input, in reading order and each once. Every input must match something. */
export async function listFiles(input: Input, options: ListOptions = {}): Promise<FileStatus[]> {
  if (options.listed && options.listed.input === input) return options.listed.files;
  const paths = [input].flat().map((path: unknown) => (path instanceof URL ? path.href : path)) as string[];
  if (paths.length === 0 || paths.some((path) => typeof path !== "string" || path === "")) {
    throw new OptionError("The input must be a path, a folder or a glob, or a list of them.");
  }
  const files: FileStatus[] = [];
  let sources = 0;
  const unmatched: InputError[] = [];
  for (const path of paths) {
    const fs = options.fs ?? fileSystemOf(path);
    const literal = await fs.stat(path);
    const isGlob = !literal && GLOB_CHARACTERS.test(path);
    const matches = literal ? [literal] : isGlob ? await glob(fs, path) : [];
    const before = files.length;
    sources += matches.length;
    for (const match of matches) await collect(fs, match, files, options);
    if (files.length === before) unmatched.push(nothingAt(path, matches.length > 0, isGlob));
  }
  if (unmatched.length > 1) {
    const lines = unmatched.map(({ message }) => `\n  ${message}`).join("");
    throw new InputError("NOT_FOUND", `${unmatched.length} inputs match nothing:${lines}`);
  }
  if (unmatched.length === 1) throw unmatched[0];
  const unique = sources === 1 ? files : [...new Map(files.map((file) => [file.path, file])).values()];
  if (options.growing) {
    for (const [index, file] of unique.entries())
      unique[index] = await asGrowing(options.fs ?? fileSystemOf(file.path), file);
  }
  return unique;
}

async function collect(
  fs: FileSystem,
  status: FileStatus,
  found: FileStatus[],
  options: ListOptions,
): Promise<void> {
  options.signal?.throwIfAborted();
  const { path, type, problem = "" } = status;
  if (type === "broken") throw new InputError("UNREADABLE", problem, { path });
  if (type !== "folder") return void found.push(status);
  for (const entry of (await fs.list(path)).sort((a, b) => (a.path < b.path ? -1 : 1))) {
    if (isHidden(nameOf(entry.path))) continue;
    if (entry.type === "folder" && options.recursive === false) {
      const reason = "Not a file. Leave out `recursive: false` to read folders inside folders.";
      throw new InputError("NOT_A_FILE", reason, { path: entry.path });
    }
    if (entry.type === "file") found.push(entry);
    else await collect(fs, entry, found, options);
  }
}

function nothingAt(path: string, isFolder: boolean, isGlob: boolean): InputError {
  const hidden = "Names that start with _ or . are skipped unless you spell them out.";
  let reason = "No such file or folder. Check the path.";
  if (isGlob) reason = `No file matches this pattern. ${hidden}`;
  else if (isFolder) reason = `This folder holds no files to read. ${hidden}`;
  return new InputError("NOT_FOUND", reason, { path });
}
