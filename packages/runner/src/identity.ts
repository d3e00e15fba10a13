import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { isModule, type JobParams, type JobSpec, modulePath, readModule } from "./load.ts";

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.\.?\/[^"']*)["']/g;

/**
 * A hash of a job's code: its module and the files that it imports by relative paths, or the text
 * of a job object. It is the same on any machine and in any folder. Packages are not covered.
 */
export function jobIdentity({ job, format }: Pick<JobSpec, "job" | "format">): string {
  const hash = createHash("sha256");
  const seen = new Set<string>();
  const addModule = (path: string, read = readModule): void => {
    if (seen.has(path)) return;
    seen.add(path);
    const source = read(path).replaceAll("\r\n", "\n");
    hash.update(`${source}\0`);
    for (const [, specifier] of source.matchAll(RELATIVE_IMPORT)) {
      const imported = fileFor(resolve(dirname(path), specifier));
      if (imported) addModule(imported, (file) => readFileSync(file, "utf8"));
    }
  };
  if (isModule(job)) addModule(modulePath(job));
  else
    for (const member of typeof job === "function" ? [job] : Object.values(job))
      hash.update(describe(member));
  if (format) {
    // The package's own files differ from build to build.
    const path = modulePath(format.module);
    if (!pathToFileURL(path).href.startsWith(new URL(".", import.meta.url).href)) addModule(path);
    hash.update(JSON.stringify(format.params ?? {}));
  }
  return hash.digest("hex");
}

function describe(member: unknown): string {
  return typeof member === "function" ? String(member) : inspect(member, { depth: 4, maxArrayLength: null });
}

function fileFor(path: string): string | undefined {
  const candidates = [
    path,
    path.replace(/js$/, "ts"),
    ...[".ts", ".js", ".mjs", "/index.ts", "/index.js"].map((end) => path + end),
  ];
  return candidates.find((candidate) => {
    try {
      return statSync(candidate).isFile();
    } catch {
      return false;
    }
  });
}

/** A hash, since params may hold secrets. Their order does not count. */
export function paramsIdentity(params: JobParams): string {
  const sorted = Object.entries(params).sort(([a], [b]) => (a < b ? -1 : 1));
  return createHash("sha256").update(JSON.stringify(sorted)).digest("hex");
}
