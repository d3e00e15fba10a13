/** Makes a job and its format from what the caller gave: modules, objects, or functions of the params. */
import { accessSync, constants, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { threadId } from "node:worker_threads";
import {
  checkFormatOption,
  describeThrown,
  FileInputFormat,
  type InputFormat,
  isUrl,
  OptionError,
  publicPath,
  quoted,
  withCommonOptions,
} from "@inputformat/core";
import { checkJob, type Job } from "./define.ts";
import { JobError } from "./errors.ts";
import { checkIsExported, type Home, noteRunStarted } from "./home.ts";
import type { Host } from "./host.ts";
import type { JobCode, JobModules, Sources } from "./modules/index.ts";
import { markAsWorkerFor } from "./nesting.ts";

export type { JobCode, Sources };

/** The values of `--param`, or any other JSON. */
export type JobParams = Record<string, unknown>;

/** The path or URL of a job module, a job, or a function that makes one. */
export type JobSource = string | URL | Job | ((params: never) => Job | Promise<Job>);

/** A module whose default export is a format, or a function that makes one of `params`, which default to the job's. */
export interface FormatSource {
  module: string | URL;
  params?: JobParams;
  /** @internal The `fields` and such that the command line adds to the module's format. */
  common?: object;
}

/** All that a thread needs to make a job. With modules for sources, it is JSON. */
export interface JobSpec<Source = JobSource> {
  job: Source;
  params: JobParams;
  /** Takes the place of the job's own. */
  format?: FormatSource;
  /** Set if the caller gave a job object, for which workers load its module. */
  home?: Home;
}

export interface LoadedJob {
  /** The user's own object, so that its methods get the right `this`. */
  steps: Job;
  format: InputFormat;
  sources: Sources;
}

/** What a module exports by default. An object or function that the caller gave has no `path`. */
interface Exported {
  value: unknown;
  path?: string;
}

/** `read` and `count` load no module of a user's, and so need no loader. */
let modules: Promise<JobModules> | undefined;

export function prepareLoader(host: Host): void {
  modulesFor(host);
}

function modulesFor(host: Host): Promise<JobModules> {
  modules ??= import("./modules/index.ts").then(({ JobModules }) => new JobModules(host));
  return modules;
}

const NO_CODE: JobCode = { sources: {}, entries: {}, modules: [] };

export function isModule(source: JobSource): source is string | URL {
  return typeof source === "string" || source instanceof URL;
}

/** The absolute path of a module. */
export function modulePath(source: string | URL): string {
  const name = String(source);
  if (!name.startsWith("file:") && !(source instanceof URL) && !isUrl(name)) return resolve(name);
  try {
    return fileURLToPath(name);
  } catch {
    throw new OptionError(
      `A module must be a local file, and ${publicPath(name)} names none. Give its path.`,
    );
  }
}

/** The same job as JSON, with absolute paths, if other threads can load it. */
export function moduleSpec({ job, params, format, home }: JobSpec): JobSpec<string> | undefined {
  const path = isModule(job) ? modulePath(job) : home?.path;
  if (path === undefined) return undefined;
  return { job: path, params, format: format && { ...format, module: modulePath(format.module) }, home };
}

/** Reads and compiles a job's modules, and evaluates none. It gives the same object until one of their files changes. */
export async function prepareJob(host: Host, { job, format, home }: Partial<JobSpec>): Promise<JobCode> {
  const names =
    process.env.INPUTFORMAT_PLUGINS?.split(",")
      .map((name) => name.trim())
      .filter(Boolean) ?? [];
  const plugins = [...new Set(await Promise.all(names.map((name) => pluginPath(host, name))))];
  const paths = [home?.path ?? job, format?.module, ...plugins]
    .flatMap((source) => (source && isModule(source) ? modulePath(source) : []))
    .filter((path) => !isBuiltIn(host, path));
  if (paths.length === 0) return NO_CODE;
  const entries = Object.fromEntries(paths.map((path) => [path, realPathOf(path)]));
  return loading(paths[0], async () => (await modulesFor(host)).prepare(entries, plugins));
}

/** The path of a module or of an installed package, as a program in the working directory would find it. */
export async function findModule(host: Host, name: string): Promise<string | undefined> {
  return (await modulesFor(host)).find(name.startsWith("file:") ? modulePath(name) : name);
}

async function pluginPath(host: Host, name: string): Promise<string> {
  const path = await findModule(host, name);
  if (path !== undefined) return path;
  throw new JobError(
    "JOB_LOAD",
    `Cannot find the plug-in ${quoted(name, 200)} from ${process.cwd()}. Install it, or give the path of its module.`,
  );
}

/** Imports into this thread what `INPUTFORMAT_PLUGINS` names. Each thread of a job does that by itself. */
export async function loadPlugins(host: Host): Promise<void> {
  await importModules(host, {}, await prepareJob(host, {}));
}

/** Makes the job for one run. A thread that did not prepare `code` is a worker, and throws unless it finds the same files and job. */
export async function loadJob(host: Host, spec: JobSpec, code: JobCode): Promise<LoadedJob> {
  const { job, params, format, home } = spec;
  const [exported, override] = await importModules(host, spec, code);
  if (isModule(job)) checkIsExported(exported.value, home);
  else if (home) {
    (await modulesFor(host)).adopt(code, home.path);
    noteRunStarted(job);
  }
  const steps = await make<Job>(exported, params, "map", checkJob);
  return {
    steps,
    format: format
      ? await makeFormat(override, format, params)
      : (steps.format ?? host.defaultFormat(params)),
    sources: code.sources,
  };
}

export async function loadFormat(host: Host, format: FormatSource): Promise<InputFormat> {
  const [, exported] = await importModules(host, { format }, await prepareJob(host, { format }));
  return makeFormat(exported, format, {});
}

/** The files that this thread has imported so far by names that a job worked out, and so are not among its `sources`. */
export async function computedImports({ sources }: LoadedJob): Promise<Sources> {
  return (await modules)?.computedImports(sources) ?? {};
}

/** Whether any of these files differs now. */
export async function haveChanged(sources: Sources): Promise<boolean> {
  const files = Object.entries(sources);
  if (files.length === 0) return false;
  const { hasChanged } = await import("./modules/index.ts");
  return files.some(([path, checksum]) => hasChanged({ path, checksum }));
}

function isBuiltIn(host: Host, path: string): boolean {
  return path.startsWith(fileURLToPath(host.folder)) && path.endsWith(".cjs");
}

/** Evaluates the modules of a job and of its format, and gives their default exports in that order. */
export async function importModules(
  host: Host,
  { job, format }: Partial<JobSpec>,
  code: JobCode,
): Promise<Exported[]> {
  const isWorker = code.thread !== undefined && code.thread !== threadId;
  if (isWorker) markAsWorkerFor(job && isModule(job) ? modulePath(job) : undefined);
  if (code.modules.length > 0) (await modulesFor(host)).accept(code, isWorker);
  for (const plugin of code.plugins ?? []) await importDefault(host, plugin, code);
  return [await importDefault(host, job, code), await importDefault(host, format?.module, code)];
}

async function importDefault(host: Host, source: JobSource | undefined, code: JobCode): Promise<Exported> {
  if (!source || !isModule(source)) return { value: source };
  const path = modulePath(source);
  if (isBuiltIn(host, path)) return { value: host.require(path).default };
  const exports = await loading(path, async () => (await modulesFor(host)).load(code, path));
  const value = exports.default ?? exports;
  // A module that was compiled to CommonJS has its default export one level down.
  return { value: Object(value).default ?? value, path };
}

async function makeFormat(
  exported: Exported,
  { params, common }: FormatSource,
  jobParams: JobParams,
): Promise<InputFormat> {
  const check = (format: unknown): void => checkFormatOption(format, "default export");
  const format = await make<InputFormat>(exported, params ?? jobParams, "getSplits", check, jobParams);
  if (format instanceof FileInputFormat) return common ? withCommonOptions(common, () => format) : format;
  if (Object(common).fields)
    throw new OptionError("`fields` needs a format that reads files. Convert the values in the module.");
  return format;
}

/** An export may be the thing itself, its class, which has `method`, or a function that makes it. */
function make<T>(
  { value, path }: Exported,
  params: JobParams,
  method: string,
  check: (made: unknown) => void,
  jobParams?: JobParams,
): Promise<T> {
  return loading(path, async () => {
    let made = value;
    if (typeof value === "function") {
      const isClass = value.prototype?.[method] || /^class\b/.test(String(value));
      made = isClass
        ? Reflect.construct(value, method === "map" ? [params] : [])
        : await value(params, ...(path ? [] : [jobParams]));
    }
    check(made);
    return made as T;
  });
}

/** Makes whatever goes wrong with the module at `path` a `JOB_LOAD` error. */
export async function loading<T>(path: string | undefined, work: () => T): Promise<Awaited<T>> {
  try {
    return await work();
  } catch (error) {
    if (path === undefined || error instanceof JobError) throw error;
    const why =
      error instanceof OptionError
        ? error.message
        : `Loading it threw ${describeThrown(error)}. Fix the module.`;
    throw new JobError("JOB_LOAD", `${path}: ${why}`, error);
  }
}

function realPathOf(path: string): string {
  if (!/\.[cm]?[jt]s$/.test(path))
    throw new JobError(
      "JOB_LOAD",
      `${path}: This is not a .ts, .js or .mjs module. Check the order of the arguments.`,
    );
  try {
    accessSync(path, constants.R_OK);
    return realpathSync(path);
  } catch (error) {
    const why = (error as NodeJS.ErrnoException).code;
    throw new JobError("JOB_LOAD", `${path}: Cannot read this module (${why}). Check the path.`, error);
  }
}

/** Keeps Node from warning, in each thread, that a job's `.js` file is in a package without a `type`. */
export function muteModuleTypeWarning(): void {
  const printers = process.listeners("warning");
  process.removeAllListeners("warning").on("warning", (warning: NodeJS.ErrnoException) => {
    if (warning.code !== "MODULE_TYPELESS_PACKAGE_JSON") for (const print of printers) print(warning);
  });
}
