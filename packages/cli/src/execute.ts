/** What `read`, `count` and `run` share: their flags, and running a job to standard output. */
import { countOf, noticeOf, quoted } from "@inputformat/core";
import {
  CombineFileInputFormat,
  FileInputFormat,
  InputError,
  type JobOptions,
  OptionError,
  TextInputFormat,
} from "@inputformat/inputformat";
import { TEXT } from "@inputformat/inputformat/choice";
import { host } from "@inputformat/inputformat/host";
import { type CommandOptions, JobRun, type JobSummary, uncaught } from "@inputformat/runner";
import type { Command } from "commander";
import { FaultFile } from "./fault-file.ts";
import { otherPlanner } from "./format-flags.ts";
import { addPlanFlags, type CommandInput, type InputFlags } from "./input-flags.ts";
import { addNotice } from "./notices.ts";
import { checkOutputFlags, type OutputFlags } from "./output-flags.ts";
import { progressBar } from "./progress.ts";
import { Interrupted, notify } from "./report.ts";
import { SideFile } from "./side-file.ts";
import { print } from "./stdout.ts";
import { parseCount } from "./values.ts";

export interface RunFlags extends InputFlags, OutputFlags {
  workers?: number;
  limit?: number;
  maxBad?: JobOptions["maxBadRecords"];
}

export function addWorkersFlag(command: Command): Command {
  return command.option(
    "-w, --workers <count>",
    "threads to run on, or 0 for none but this one (default: one for each core)",
    parseCount,
  );
}

/** A controller that aborts at the first of these signals. A second signal kills the process. */
export function interruption(signals: string[]): AbortController {
  const interrupt = new AbortController();
  for (const signal of signals) process.once(signal, () => interrupt.abort(new Interrupted(signal)));
  return interrupt;
}

/** The flags of every command that runs a job. */
export function addRunFlags(command: Command): Command {
  addWorkersFlag(command)
    .option("--bad-records <file>", "set bad records aside in this file, as JSON Lines, and go on")
    .option(
      "--max-bad <limit>",
      "fail past this many bad records, or a share such as 1%, and skip up to there",
      (text) => (text.endsWith("%") ? text : parseCount(text)),
    )
    .option("--bad-files <file>", "list files that cannot be read to their end in this file, and go on")
    .option("--stats <file>", "write the counts of the run to this file, as JSON")
    .option("--splits <file>", "run the lines of plan --json in place of input (- for standard input)");
  return addPlanFlags(command);
}

/** Runs a job with a progress bar, and prints its output. Ctrl-C cancels it, and a second one kills. */
export async function execute(
  job: string | URL,
  commandInput: CommandInput,
  flags: RunFlags,
  options: JobOptions,
  known: Pick<CommandOptions, "keys" | "keepsColumns" | "mapsNothing"> = {},
): Promise<JobSummary> {
  const {
    out,
    outFile,
    outFormat,
    outColumns: columns,
    partitionBy,
    partSize,
    append,
    resume,
    limit,
  } = flags;
  if (limit !== undefined && (append || resume))
    throw new OptionError(
      "--limit would leave records out of files that then count as read. Leave it out with --append and --resume.",
    );
  checkOutputFlags(flags);
  const { input, planOptions, combine } = commandInput;
  if (Array.isArray(input) && input.length === 0) {
    throw new InputError("BAD_SPLIT", "There are no splits to run. Check that the plan was made.", {
      path: flags.splits,
    });
  }
  const [badRecords, badFiles] = (["badRecords", "badFiles"] as const).map((option) => {
    const path = flags[option];
    return path === undefined ? undefined : new FaultFile(option, path, (out ?? outFile) !== undefined);
  });
  for (const file of [badRecords, badFiles]) await file?.check(commandInput);
  const stats = flags.stats === undefined ? undefined : new SideFile("stats", flags.stats);
  await stats?.check(commandInput);
  // A job that runs in this thread may block a signal handler, so it has one only to remove an unfinished file.
  const signals = outFile
    ? ["SIGINT", "SIGTERM", "SIGHUP"]
    : flags.workers === 0
      ? []
      : ["SIGINT", "SIGTERM"];
  const interrupt = interruption(signals);
  const bar = await progressBar();
  const { signal } = interrupt;
  const run = new JobRun(
    host,
    job,
    input,
    {
      ...planOptions,
      combine,
      ...options,
      out,
      outFile,
      outFormat,
      partitionBy,
      partSize,
      append,
      resume,
      workers: flags.workers,
      onBadRecord: badRecords?.add,
      onBadFile: badFiles?.add,
      maxBadRecords: flags.maxBad,
      onProgress: bar?.update,
      signal,
    },
    { ...known, columns, limit, beforeIdle: () => bar?.stop() },
  );
  const onUncaught: NodeJS.UncaughtExceptionListener = (error, origin) =>
    interrupt.abort(uncaught(error, origin));
  process.on("uncaughtException", onUncaught);
  try {
    for await (const bytes of run.output(true)) {
      if (process.stdout.isTTY) bar?.stop();
      await print(bytes as Uint8Array, signal);
    }
    // A signal that comes after the file is in place comes too late.
    if (outFile === undefined) signal.throwIfAborted();
  } finally {
    process.off("uncaughtException", onUncaught);
    bar?.stop();
    for (const file of [badRecords, badFiles]) if (file?.hasUnwritten) file.flush();
  }
  stats?.write(`${JSON.stringify(run.summary)}\n`);
  stats?.close();
  // A resumed job that was already complete ran no splits, so its files of faults are kept.
  if (run.summary.splits === 0 && !append) return run.summary;
  for (const file of [badRecords, badFiles]) file?.finish();
  const skipped = Object.values(run.summary.badRecords).reduce((sum, count) => sum + count, 0);
  if (!badRecords && flags.maxBad !== undefined && skipped > 0)
    notify(`${countOf(skipped, "bad record")} skipped. To keep them, give --bad-records a file.`);
  const format = run.format instanceof CombineFileInputFormat ? run.format.inner : run.format;
  const planner =
    commandInput.splits &&
    flags.format === undefined &&
    format instanceof TextInputFormat &&
    otherPlanner(commandInput.splits, TEXT);
  if (planner) {
    const reason = `These splits were planned with the format ${quoted(planner, 200)}, and the job read them as lines of text. Give --format, even if it is text.`;
    addNotice(noticeOf("UNKNOWN_FORMAT", reason, flags.splits as string));
  }
  const advice = format instanceof FileInputFormat && format.adviseOn(run.summary.records, run.summary.bytes);
  if (advice && !flags.splits && limit === undefined && run.summary.splits > 0) notify(advice);
  return run.summary;
}
