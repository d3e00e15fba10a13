/** The options of a run, and their check. */
import { inspect } from "node:util";
import {
  type ByteInput,
  type CombineOptions,
  checkInteger,
  checkNames,
  checkOption,
  checkText,
  type FileSystem,
  type Input,
  type InputError,
  type InputSplit,
  type NoticeHandler,
  OptionError,
  PLAN_OPTIONS,
  type PlanOptions,
  type ReadRecordsOptions,
} from "@inputformat/core";
import type { Counts } from "./execute/executor.ts";
import { type Pool, ThreadPool } from "./execute/pool.ts";
import { checkRedisUrl } from "./execute/redis/link.ts";
import { type BadRecordLimit, checkBadRecordLimit } from "./job/define.ts";
import { type FormatSource, isModule, type JobParams } from "./job/load.ts";
import type { SinkOptions } from "./sink/open.ts";

/** Files, folders and globs, bytes or a stream of them, or the splits of a plan. */
export type JobInput = Input | ByteInput | readonly InputSplit[];

/** How far a job has come. */
export interface JobProgress extends Counts {
  totalBytes: number;
}

/** The options of `runJob` and `streamJob`. */
export interface JobOptions extends PlanOptions, Pick<ReadRecordsOptions, "onUnfinished" | "name"> {
  /** How many threads a job module runs on, or 0 for the calling thread. Default: all of the pool's, or one for each core that the process may use. */
  workers?: number;
  /** Run on the threads of this pool, and not on new ones. */
  pool?: Pool;
  /** JSON for a job that is a function of its parameters. */
  params?: JobParams;
  /** Write the output as parts into this folder, which must be new or empty. It may be in S3. */
  out?: string;
  /** Write the output into this one file, which appears whole or not at all. Its extension gives the default format. */
  outFile?: string;
  /** `parquet`, or `jsonl`, `json`, `csv`, `tsv`, `excel` or `text` with `.gz` after it if wanted. With neither `out` nor `outFile`, `streamJob` yields the bytes. */
  outFormat?: string;
  /** Put each value into the Hive folders of these keys inside `out`, such as `day=2031-01-01/`, and leave the keys out of it. */
  partitionBy?: string | readonly string[];
  /** Make the parts in `out` about this many bytes, whatever the splits. Default with `partitionBy` or `append`: 128 MiB. */
  partSize?: number;
  /** Read only the files that `out` has not yet taken, and add their parts. */
  append?: boolean;
  /** Go on from the finished parts in `out`, if the input, the job and the params are unchanged. */
  resume?: boolean;
  /** Run on the workers that `startWorker` has started for this job module, through this Redis server. */
  redis?: string;
  /** Plan as `CombineFileInputFormat` does, over the job's file format. */
  combine?: boolean | CombineOptions;
  /** A format module to use in place of the job's own format. */
  format?: FormatSource;
  /** Takes each bad record in input order, after the job's own `onBadRecord`. A resumed job repeats those of its finished parts. */
  onBadRecord?(error: InputError): unknown;
  /** Takes each fault that ends the read of one file, in the same way. */
  onBadFile?(error: InputError): unknown;
  /** The job fails past this many bad records, or this share of all records. Up to there it skips them. */
  maxBadRecords?: BadRecordLimit;
  onProgress?(progress: JobProgress): void;
}

/** What only the command line asks of a run. */
export interface CommandOptions extends Pick<SinkOptions, "columns" | "keys" | "keepsColumns"> {
  /** The most records to read. */
  limit?: number;
  /** Whether the job only counts its records. */
  mapsNothing?: boolean;
  /** A caller that owns the process ends its own timers here. The run then waits for what the job has left going in this thread. */
  beforeIdle?(): void;
}

/** The options as a run holds them. */
export interface RunOptions extends JobOptions, CommandOptions {
  onNotice: NoticeHandler;
  /** Aborts when the caller's signal does, and when the run ends. */
  signal: AbortSignal;
  /** If the input is bytes or a stream of them, the path under which `fs` has it. */
  lentPath: string | undefined;
  /** The given `fs`, if the output goes there. */
  outFs: FileSystem | undefined;
}

/** What a job read. */
export interface JobSummary extends Counts {
  /** How many splits it ran. */
  splits: number;
  /** The sums of `emit.count`, by their names. */
  counters: Record<string, number>;
  /** How many bad records it set aside or skipped, by their codes. */
  badRecords: Partial<Record<InputError["code"], number>>;
}

const JOB_OPTIONS = [
  "name",
  "workers",
  "pool",
  "params",
  "out",
  "outFile",
  "outFormat",
  "partitionBy",
  "partSize",
  "append",
  "resume",
  "redis",
  "combine",
  "format",
  "onBadRecord",
  "onBadFile",
  "maxBadRecords",
  "onProgress",
  "onUnfinished",
];

export function checkJobOptions(options: JobOptions): void {
  checkNames(options, [...JOB_OPTIONS, ...PLAN_OPTIONS]);
  const { workers, pool, params, redis, format } = options;
  checkBadRecordLimit(options.maxBadRecords);
  checkInteger("workers", workers, 0);
  checkOption("pool", pool, pool instanceof ThreadPool, "one that createPool() has made");
  checkOption("pool", pool && "a pool", redis === undefined, "left out when `redis` is set");
  checkOption("params", params, typeof params === "object" && params !== null, "an object");
  checkIsJson("params", params);
  checkIsJson("format.params", format?.params);
  for (const name of ["onBadRecord", "onBadFile", "onProgress", "onUnfinished"] as const)
    checkOption(name, options[name] ?? undefined, typeof options[name] === "function", "a function");
  checkOutputOptions(options);
  checkOption(
    "format",
    format,
    Boolean(format?.module && isModule(format.module)),
    "{ module, params? }. A format object belongs in the job",
  );
  if (format) checkNames(format, ["module", "params", "common"]);
  if (redis !== undefined) checkRedisUrl(redis);
}

function checkOutputOptions({
  out,
  outFile,
  outFormat,
  partitionBy,
  partSize,
  append,
  resume,
  growing,
}: JobOptions): void {
  for (const [name, text] of Object.entries({ out, outFile, outFormat })) checkText(name, text);
  checkOption("outFile", outFile, out === undefined, "left out when `out` is set");
  for (const [name, flag] of Object.entries({ resume, append }))
    checkOption(name, flag, typeof flag === "boolean", "true or false");
  for (const [name, value] of Object.entries({ resume, append, partitionBy, partSize }))
    checkOption(name, value, value === false || out !== undefined, "left out unless `out` is set");
  const keys = [partitionBy].flat();
  checkOption(
    "partitionBy",
    partitionBy,
    keys.length > 0 &&
      new Set(keys).size === keys.length &&
      keys.every((key) => typeof key === "string" && /^[^.]/.test(key)),
    "a list of different keys, none of which starts with a dot",
  );
  checkInteger("partSize", partSize, 1);
  checkOption("partSize", partSize, Number.isFinite(partSize), "a number of bytes");
  if (append && resume)
    throw new OptionError("`append` goes on by itself after a run that failed. Leave out `resume`.");
  if (append && growing)
    throw new OptionError(
      "`append` takes each file once and whole, so it cannot follow one that grows. Leave out `growing`.",
    );
}

/** Throws for what would not be the same after `JSON.stringify`. A member that is `undefined` counts as left out. */
function checkIsJson(name: string, given: unknown): void {
  const refuse = (what: string): never => {
    throw new OptionError(`\`${name}\` must be JSON, since each thread gets a copy, but ${what}.`);
  };
  const within = new Set<unknown>();
  function check(value: unknown, path: string): void {
    if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value))
      return;
    const isList = Array.isArray(value);
    // A plain object may come from another realm, as in a test runner.
    const isPlain =
      typeof value === "object" &&
      Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null;
    if (!isList && !isPlain)
      refuse(
        `${path} is ${inspect(value, { depth: 0, breakLength: Infinity })}. Give plain data, and make this of it in the job`,
      );
    if (within.has(value)) refuse(`${path} contains itself`);
    within.add(value);
    for (const [key, member] of isList ? value.entries() : Object.entries(value as object))
      if (isList || member !== undefined) check(member, `${path}.${key}`);
    within.delete(value);
  }
  if (given !== undefined) check(given, name);
}
