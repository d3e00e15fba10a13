/** Reads the tsconfig that covers a file. A base that is not installed is passed over, as it often is in production. */
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join, resolve, sep } from "node:path";

const require = createRequire(import.meta.url);

type Options = Partial<
  Record<"allowJs" | "experimentalDecorators" | "emitDecoratorMetadata" | "useDefineForClassFields", boolean>
>;

/** The members of a tsconfig and of its `compilerOptions`. `pathsBase` is the folder of the one that set `paths`. */
interface Tsconfig extends Options, Partial<Record<"files" | "include" | "exclude", string[]>> {
  baseUrl?: string;
  paths?: Record<string, string[]>;
  pathsBase?: string;
}

/** The folder of a path, and each one above that. */
export function foldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

/** As an editor chooses: the nearest that includes the file, or else the nearest. One that cannot be read counts as none. */
export function tsconfigFor(path: string): Tsconfig {
  if (path.includes(`${sep}node_modules${sep}`)) return {};
  try {
    const found = foldersAbove(path).map((folder) => join(folder, "tsconfig.json"));
    const [nearest, ...others] = found.filter(existsSync);
    if (!nearest) return {};
    for (const file of [nearest, ...others]) {
      const projects = [...withReferences(file)].reverse();
      if (projects.length + others.length === 1) break;
      for (const project of projects) if (includes(project, path)) return read(project);
    }
    return read(nearest);
  } catch {
    return {};
  }
}

function parse(file: string) {
  const text = require("strip-json-comments").default(readFileSync(file, "utf8"), { trailingCommas: true });
  return JSON.parse(text.trim() || "{}");
}

function withReferences(file: string, found = new Set<string>()): Set<string> {
  if (found.has(file) || !existsSync(file)) return found;
  found.add(file);
  for (const { path } of parse(file).references?.reverse() ?? [])
    withReferences(resolve(dirname(file), path, path.endsWith(".json") ? "" : "tsconfig.json"), found);
  return found;
}

function read(file: string, top = dirname(file)): Tsconfig {
  const { extends: bases = [], compilerOptions, ...rest } = parse(file);
  const own = { ...rest, ...compilerOptions };
  const placed = (path: string): string => path.replace(/^\$\{configDir\}/, () => top);
  const absolute = (path: string): string => resolve(dirname(file), placed(path));
  for (const name of ["files", "include", "exclude"]) if (own[name]) own[name] = own[name].map(absolute);
  for (const name in own.paths) own.paths[name] = own.paths[name].map(placed);
  if (own.paths) own.pathsBase = dirname(file);
  if (own.baseUrl) own.baseUrl = absolute(own.baseUrl);
  const inherited = [bases].flat().flatMap((name) => findBase(name, file) ?? []);
  return Object.assign({}, ...inherited.map((base) => read(base, top)), own);
}

function findBase(name: string, file: string): string | undefined {
  for (const ending of ["", ".json", "/tsconfig.json"]) {
    try {
      const path = createRequire(file).resolve(name + ending);
      if (path.endsWith(".json")) return path;
    } catch {}
  }
}

function includes(project: string, path: string): boolean {
  const { files, include = files ? [] : [dirname(project)], exclude = [], allowJs } = read(project);
  // Of the signs in a glob, TypeScript knows only `*` and `?`.
  const globOf = (pattern: string): string => pattern.replaceAll(sep, "/").replace(/[^\w*?/.]/g, "[$&]");
  const matches = (pattern: string): boolean =>
    require("picomatch")([globOf(pattern), `${globOf(pattern)}/**`], { dot: true })(
      path.replaceAll(sep, "/"),
    );
  const isCode = allowJs || !/\.[cm]?jsx?$/.test(basename(path));
  return files?.includes(path) || (isCode && include.some(matches) && !exclude.some(matches));
}
