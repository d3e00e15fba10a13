/** Expands a glob on any file system. */
import { posix, relative, resolve, sep } from "node:path";
import { callbackify } from "node:util";
import type { FileSystemAdapter } from "fast-glob";
import type { FileStatus, FileSystem } from "../fs/file-system.ts";
import { isHidden, isNameless, nameOf, sortByPath } from "../fs/paths.ts";
import type { TableCheck } from "./tables.ts";

/** fast-glob sees the folder that the pattern starts in as the root of a disk. */
const ROOT = resolve("/");
/** fast-glob's wildcards match no line end, so it is shown a Unicode noncharacter in the place of each. */
const LINE_ENDS = "\n\r\u2028\u2029";
const STAND_INS = "\ufdd0\ufdd1\ufdd2\ufdd3";
const maskLineEnds = translator(LINE_ENDS, STAND_INS);
const unmaskLineEnds = translator(STAND_INS, LINE_ENDS);

/** The files and folders that a pattern matches in any file system, sorted. Those left out for a hidden name go to `skipped`. */
export async function glob(
  fs: FileSystem,
  input: string,
  { skipped, tables }: { skipped: FileStatus[]; tables: TableCheck },
  { signal, concurrency }: { signal?: AbortSignal; concurrency: number },
): Promise<FileStatus[]> {
  const { default: fastGlob } = await import("fast-glob");
  const { base, pattern } = await splitPattern(fs, input.replaceAll(sep, "/"), signal);
  if (!base || !pattern) return [];

  const top = base.path.endsWith("/") ? base.path : `${base.path}/`;
  const pathOf = (path: string): string => top + unmaskLineEnds(relative(ROOT, path).replaceAll(sep, "/"));
  tables.pass(base);
  const spelledOut = pattern.split(/[/{},]/).filter(isHidden);
  const isWanted = (name: string): boolean =>
    !isHidden(name) ||
    spelledOut.some((part) => part === name || (part[0] === name[0] && /[*?[]/.test(part)));
  const isKept = (status: FileStatus): boolean => {
    if (isWanted(nameOf(status.path))) return true;
    skipped.push(status);
    return false;
  };

  // In an object store, a file and a folder may have one name.
  const seen = { files: new Map<string, FileStatus>(), folders: new Map<string, FileStatus>() };
  const entryAt = (path: string, name: string, status: FileStatus): object => {
    const isFolder = status.type === "folder";
    (isFolder ? seen.folders : seen.files).set(resolve(path), status);
    return {
      name,
      isDirectory: () => isFolder,
      isFile: () => !isFolder,
      isSymbolicLink: () => false,
      isBlockDevice: () => false,
      isCharacterDevice: () => false,
      isFIFO: () => false,
      isSocket: () => false,
    };
  };
  const isDeep = /^(\*+\/)+/.test(pattern);
  const missing = (): Error => Object.assign(new Error("missing"), { code: "ENOENT" });
  const statusAt = (path: string): Promise<FileStatus | undefined> =>
    fs.stat(pathOf(path), { signal, isListed: true });
  const lstat = callbackify(async (path: string) => {
    const status = await statusAt(path);
    if (!status) throw missing();
    return entryAt(path, nameOf(path), status);
  });
  const readdir = callbackify(async (path: string, _options: unknown) => {
    const folder = path === ROOT ? base : (seen.folders.get(resolve(path)) ?? (await statusAt(path)));
    if (folder?.type !== "folder") throw missing();
    if (path !== ROOT && !isKept(folder)) return [];
    const prefix = path === ROOT ? literalStart(pattern) : undefined;
    const entries = folder.entries ?? (await fs.list(folder.path, { signal, isDeep, prefix }));
    tables.pass(folder, prefix ? undefined : entries);
    const shown: object[] = [];
    for (const status of entries) {
      const name = maskLineEnds(nameOf(status.path));
      // A key may have . or .. for a name, which would lead out of the folder here.
      if (name === "." || name === ".." || isNameless(status)) skipped.push(status);
      else shown.push(entryAt(resolve(path, name), name, status));
    }
    return shown;
  });

  const matches = await fastGlob(withoutQuestionMarks(maskLineEnds(pattern)), {
    cwd: ROOT,
    dot: true,
    onlyFiles: false,
    concurrency,
    fs: { lstat, stat: lstat, readdir } as unknown as FileSystemAdapter,
  });
  const found = matches.flatMap((match) =>
    Object.values(seen).flatMap((some) => some.get(resolve(ROOT, match)) ?? []),
  );
  return sortByPath(found.filter(isKept));
}

function translator(from: string, to: string): (text: string) => string {
  const any = new RegExp(`[${from}]`, "g");
  const translate = (character: string): string => to[from.indexOf(character)];
  return (text) => (text.search(any) < 0 ? text : text.replace(any, translate));
}

/** What the first name of every match starts with. A bar starts another choice, even outside parentheses. */
function literalStart(pattern: string): string | undefined {
  return pattern.includes("|") ? undefined : /^[^/*?[\]{}()!+@"\\]+(?=[*?[{(!+@"\\])/.exec(pattern)?.[0];
}

/** fast-glob takes a folder whose only wildcard is `?` for a plain name. Escapes, brackets and `?(…)` stay as they are. */
function withoutQuestionMarks(pattern: string): string {
  return pattern.replace(/\\.|\[[^\]]+\]|\?(?!\()/g, (token) => (token === "?" ? "[^\\0]" : token));
}

/** Takes the longest leading folder that exists literally, so `d (1)/*.csv` needs no escapes. */
async function splitPattern(
  fs: FileSystem,
  input: string,
  signal: AbortSignal | undefined,
): Promise<{ base?: FileStatus; pattern: string }> {
  for (let cut = input.lastIndexOf("/"); cut >= 0; cut = input.lastIndexOf("/", cut - 1)) {
    const base = await fs.stat(input.slice(0, cut + 1), { signal });
    if (base?.type === "folder") return { base, pattern: input.slice(cut + 1) };
    if (cut === 0) break;
  }
  return { base: await fs.stat("."), pattern: posix.normalize(input) };
}
