/** Joins the small files of each folder, as a job. Nothing is published until all are joined. */
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, sep } from "node:path";
import {
  checkGiven,
  checkInteger,
  checkNames,
  checkOption,
  checkText,
  type FileStatus,
  fileSystemFor,
  isUrl,
  listFiles,
  type NoticeHandler,
  OptionError,
  warnOnce,
} from "@inputformat/core";
import { type JobOptions, listingHintsOf } from "@inputformat/runner";
import { folderAt, type Made, type OutputFolder, partName, TEMPORARY } from "@inputformat/runner/sink";
import { host } from "../host.ts";
import { streamJob } from "../jobs.ts";
import type { CompactParams, Joined } from "./compact.job.ts";
import { type Batch, type Planning, planBatches } from "./plan.ts";

/** The options of `compact`. */
export interface CompactOptions extends Pick<JobOptions, "workers" | "pool" | "signal" | "onProgress"> {
  /** About how large to make each file. Default: 128 MiB. */
  size?: number;
  /** Whether to compress with gzip: whole text files, and the pages of Parquet in place of Snappy. */
  compress?: boolean;
  /** `text`, `csv`, `json` or `parquet`. Default: by the files' names. */
  format?: string;
  /** The options of that format, such as `header` or `encoding`. */
  options?: object;
  onNotice?: NoticeHandler;
}

/** What `compact` resolves to. */
export interface Compacted {
  inputs: number;
  outputs: number;
  records: number;
  /** The size of the outputs. */
  bytes: number;
}

const DEFAULT_SIZE = 2 ** 27;

/** `optionsOf` gives each format its own options, in place of `options`. */
export async function compactFiles(
  input: string,
  given: string,
  all: CompactOptions,
  optionsOf?: Planning["optionsOf"],
): Promise<Compacted> {
  checkNames(all, [
    "size",
    "compress",
    "format",
    "options",
    "workers",
    "pool",
    "signal",
    "onProgress",
    "onNotice",
  ]);
  const {
    size = DEFAULT_SIZE,
    compress = false,
    format,
    options = {},
    onNotice = warnOnce(),
    ...running
  } = all;
  for (const [name, path] of Object.entries({ input, out: given }))
    checkGiven(name, path, typeof path === "string" && path !== "", "a path");
  checkText("format", format);
  checkInteger("size", size, 1);
  checkOption("compress", compress, typeof compress === "boolean", "true or false");
  const { signal } = running;
  const out = await folderAt(listingHintsOf({ out: given }).outputFolder as string, undefined);
  const files = await listFiles(input, { onNotice, signal });
  const base = await baseOf(input, out.path);
  await checkIsEmpty(out, files);
  const batches = await planBatches(files, base, {
    size,
    compress,
    format,
    optionsOf: optionsOf ?? (() => options),
    signal,
  });
  const ownScratch = isUrl(out.path) ? await mkdtemp(join(tmpdir(), "inputformat-")) : undefined;
  try {
    await out.lock();
    await checkIsEmpty(out, files);
    await out.begin();
    const params: CompactParams = {
      // Params travel as JSON, which has no Infinity.
      size: Math.min(size, Number.MAX_VALUE),
      compress,
      scratch: ownScratch ?? out.at(TEMPORARY),
    };
    const { made, ...sums } = await joinAll(batches, out, { ...running, params, onNotice });
    await out.publishAll(made);
    await out.succeed();
    return { inputs: files.length, outputs: made.length, ...sums };
  } finally {
    await out.close();
    if (ownScratch) await rm(ownScratch, { recursive: true, force: true });
  }
}

async function joinAll(
  batches: Batch[],
  out: OutputFolder,
  options: JobOptions,
): Promise<{ made: Made[]; records: number; bytes: number }> {
  const all = { made: [] as Made[], records: 0, bytes: 0 };
  const counts = new Map<string, number>();
  // No folder gets more files than it had, so that count says how many digits their numbers need.
  const inputs = new Map<string, number>();
  for (const { folder, files } of batches) inputs.set(folder, (inputs.get(folder) ?? 0) + files.length);
  for await (const joined of batches.length > 0
    ? streamJob<Joined>(new URL("compact.job.cjs", host.folder), batches, options)
    : []) {
    const { folder, extension, records, bytes } = joined;
    const number = counts.get(folder) ?? 0;
    const name = folder + partName(number, inputs.get(folder) as number, extension);
    counts.set(folder, number + 1);
    all.made.push({ ...(await out.adopt(joined, name)), name });
    all.records += records;
    all.bytes += bytes;
  }
  return all;
}

/** The folder below which the input's folders are kept: the input itself, or what stands before a file's name or a pattern. */
async function baseOf(input: string, out?: string): Promise<string> {
  const fs = fileSystemFor(input, undefined);
  for (let path = input; ; path = /^(.*[\\/])[^\\/]+[\\/]*$/s.exec(path)?.[1] ?? ".") {
    const status = await fs.stat(path);
    if (status?.type === "stream") throw new OptionError(`${input} is a stream. Give compact a folder.`);
    if (status?.type !== "folder" && path !== ".") continue;
    // Only a pattern such as *.csv cannot match what is written.
    const staysOnTop =
      path !== input && /^(?!.*\*\*)[^\\/]*\.\w+$/.test(input.slice(path === "." ? 0 : path.length));
    if (
      out !== undefined &&
      !staysOnTop &&
      isInside(out, listingHintsOf({ out: status?.path ?? path }).outputFolder as string)
    )
      throw new OptionError(
        `${out} is inside the input, which would then hold each record twice. Name an output folder outside it.`,
      );
    return status?.path ?? path;
  }
}

function isInside(path: string, folder: string): boolean {
  const slash = isUrl(folder) ? "/" : sep;
  return (path + slash).startsWith(folder.endsWith(slash) ? folder : folder + slash);
}

/** The folder must be new or empty, but for what a run that was killed has left. */
async function checkIsEmpty(out: OutputFolder, inputs: FileStatus[]): Promise<void> {
  const holdsInput = inputs.some(({ path, realPath = path }) => isInside(realPath, out.path));
  if (holdsInput || (await out.names()).some((name) => name !== TEMPORARY))
    throw out.refusal("The output folder is not empty. Remove it, or name a new one.");
}

/** How many files `compact` would make of an input, whose files have been listed. */
export async function countJoined(
  input: string,
  files: FileStatus[],
  planning: Omit<Planning, "size">,
): Promise<number> {
  const batches = await planBatches(files, await baseOf(input), { ...planning, size: DEFAULT_SIZE });
  return batches.reduce(
    (sum, { length, files }) => sum + Math.min(Math.ceil(length / DEFAULT_SIZE), files.length),
    0,
  );
}
