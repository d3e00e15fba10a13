/** The options of a run, and their check. */

import {
  type CombineOptions,
  checkInteger,
  checkNames,
  checkOption,
  checkText,
  type Input,
  type InputError,
  type InputSplit,
  PLAN_OPTIONS,
  type PlanOptions,
  type ReadOptions,
} from "@inputformat/core";
import type { Counts } from "./execute/executor.ts";
import { checkRedisUrl } from "./execute/redis/link.ts";
import type { FormatSource, JobParams } from "./job/load.ts";

/** Files, folders and globs, a stream of bytes, or the splits of a plan. */
export type JobInput = Input | AsyncIterable<Uint8Array> | readonly InputSplit[];

/** How far a job has come. */
export interface JobProgress extends Counts {
  totalBytes: number;
}

/** The options of `runJob` and `streamJob`. */
export interface JobOptions extends PlanOptions, Pick<ReadOptions, "onUnfinished"> {
  /** How many threads a job module runs on. Default: one for each core. */
  workers?: number;
  /** JSON for a job that is a function of its parameters. */
  params?: JobParams;
  /** Write the output as JSON Lines into this folder, which must be new or empty. */
  out?: string;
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
  onProgress?(progress: JobProgress): void;
}

/** What a job read. */
export interface JobSummary extends Counts {
  /** How many splits it ran. */
  splits: number;
}

const JOB_OPTIONS =
  "workers params out resume redis combine format onBadRecord onProgress onUnfinished".split(" ");

export function checkJobOptions(options: JobOptions): void {
  checkNames(options, [...JOB_OPTIONS, ...PLAN_OPTIONS]);
  const { workers, out, resume, redis, format } = options;
  checkInteger("workers", workers, 1);
  checkText("out", out);
  checkOption("resume", resume, !resume || out !== undefined, "left out unless `out` is set");
  checkOption(
    "format",
    format,
    Boolean(format?.module),
    "{ module, params? }. A format object belongs in the job",
  );
  if (format) checkNames(format, ["module", "params"]);
  if (redis !== undefined) checkRedisUrl(redis);
}
