import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { checkFormatOption, describeThrown, type InputFormat, OptionError } from "@inputformat/core";
import { JobError } from "./errors.ts";
import { checkJob, type Job, type LoadedJob } from "./job.ts";

/** What the runner needs from the package around it. */
export interface Host {
  /** The folder of the built package, which holds `worker.js`. */
  folder: URL;
  /** The package's entries, by the names under which a user's module imports them. */
  entries(): Promise<Record<string, unknown>>;
  defaultFormat(): InputFormat;
}

/** The values of `--param`, or any other JSON. */
export type JobParams = Record<string, unknown>;

/** The path or URL of a job module, a job, or a function that makes one. */
export type JobSource = string | URL | Job | ((params: never) => Job | Promise<Job>);

/** The absolute path of a module. */
export function modulePath(source: string | URL): string {
  return source instanceof URL || source.startsWith("file:") ? fileURLToPath(source) : resolve(source);
}

/** A module whose default export is a format, or a function that makes one of `params`, which default to the job's. */
export interface FormatSource {
  module: string | URL;
  params?: JobParams;
}

/** All that a thread needs to make a job. With modules for sources, it is JSON. */
export interface JobSpec<Source = JobSource> {
  job: Source;
  params: JobParams;
  /** Takes the place of the job's own. */
  format?: FormatSource;
}

export function isModule(source: JobSource): source is string | URL {
  return typeof source === "string" || source instanceof URL;
}

/** The same job as JSON, with absolute paths. */
export function moduleSpec({ job, params, format }: JobSpec<string | URL>): JobSpec<string> {
  return { job: modulePath(job), params, format: format && { ...format, module: modulePath(format.module) } };
}

export function readModule(path: string): string {
  if (!/\.[cm]?[jt]s$/.test(path))
    throw new JobError(
      "JOB_LOAD",
      `${path}: This is not a .ts, .js or .mjs module. Check the order of the arguments.`,
    );
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    const why = (error as NodeJS.ErrnoException).code;
    throw new JobError("JOB_LOAD", `${path}: Cannot read this module (${why}). Check the path.`, error);
  }
}

export async function loadJob(host: Host, { job: source, params, format }: JobSpec): Promise<LoadedJob> {
  const make = async (exported: unknown): Promise<Job> => {
    const job: unknown = typeof exported === "function" ? await exported(params) : exported;
    checkJob(job);
    return job;
  };
  const job = await (isModule(source) ? loadModule(host, modulePath(source), make) : make(source));
  const value = format
    ? await loadFormat(host, { ...format, params: format.params ?? params })
    : (job.format ?? host.defaultFormat());
  return Object.create(job, { format: { value } });
}

export function loadFormat(host: Host, { module, params = {} }: FormatSource): Promise<InputFormat> {
  return loadModule(host, modulePath(module), async (exported) => {
    const isClass = typeof exported === "function" && exported.prototype?.getSplits;
    const format = isClass
      ? Reflect.construct(exported, [])
      : typeof exported === "function"
        ? await exported(params)
        : exported;
    checkFormatOption(format, "default export");
    return format;
  });
}

/** Imports a user's `.ts`, `.js` or `.mjs` module, and makes something of its default export. */
export async function loadModule<T>(
  host: Host,
  path: string,
  make: (exported: unknown) => T | Promise<T>,
): Promise<T> {
  const url = pathToFileURL(path).href;
  if (url.startsWith(host.folder.href) && url.endsWith(".js")) return make((await import(url)).default);
  const source = readModule(path);
  try {
    const exports = await evaluate(host, path, source);
    return await make(exports.default ?? exports);
  } catch (error) {
    const why =
      error instanceof OptionError
        ? error.message
        : `Loading it threw ${describeThrown(error)}. Mend the module.`;
    throw new JobError("JOB_LOAD", `${path}: ${why}`, error);
  }
}

async function evaluate(host: Host, filename: string, source: string): Promise<{ default?: unknown }> {
  // Its CommonJS entry loads faster, as Node need not scan it for export names.
  const { createJiti } = createRequire(import.meta.url)("jiti") as typeof import("jiti");
  const virtualModules = await host.entries();
  // The interop proxy would make each call to an imported function many times slower. Transpiling
  // even plain JavaScript binds `inputformat` to this copy, wherever the module lives.
  const jiti = createJiti(filename, { virtualModules, interopDefault: false, moduleCache: false });
  return (await jiti.evalModule(source, { filename, async: true, forceTranspile: true })) as object;
}
