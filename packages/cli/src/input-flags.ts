import { createReadStream } from "node:fs";
import { text } from "node:stream/consumers";
import {
  type CombineFileSplit,
  type FileSplit,
  InputError,
  type InputSplit,
  type JobInput,
  OptionError,
  type PlanOptions,
} from "@inputformat/inputformat";
import { listFiles, withStream } from "@inputformat/inputformat/tooling";
import type { Command } from "commander";
import { parseCount, parseSize } from "./values.ts";

export interface InputFlags extends Record<string, unknown> {
  minSize?: number;
  maxSize?: number;
  numSplits?: number;
  recursive: boolean;
  splits?: string;
}

/** What a command is to read. */
export interface CommandInput {
  input: JobInput;
  planOptions: PlanOptions;
  /** The files that it holds. */
  files(): Promise<{ path: string }[]>;
}

export function addPlanFlags(command: Command): Command {
  return command
    .optionsGroup("Planning:")
    .option("--max-size <size>", "the largest split, such as 64M", parseSize)
    .option("--min-size <size>", "the smallest split, which may be above a block", parseSize)
    .option("--num-splits <count>", "aim for at least this many splits", parseCount)
    .option("--no-recursive", "refuse folders inside an input folder");
}

export async function resolveInput(paths: string[], flags: InputFlags): Promise<CommandInput> {
  const { minSize, maxSize, numSplits, recursive } = flags;
  const fs = paths.includes("-") ? withStream(process.stdin) : undefined;
  const planOptions = { minSize, maxSize, numSplits, recursive, fs };
  if ((flags.splits === undefined) === (paths.length === 0)) {
    throw new OptionError("Give either the input (files, folders or globs) or --splits.");
  }
  if (flags.splits === undefined)
    return { input: paths, planOptions, files: () => listFiles(paths, planOptions) };
  const splits = await readSplits(flags.splits);
  const parts = splits.flatMap((split) => (split as CombineFileSplit).parts ?? (split as FileSplit));
  return {
    input: splits,
    planOptions,
    files: async () => parts.filter(({ path }) => typeof path === "string"),
  };
}

async function readSplits(path: string): Promise<InputSplit[]> {
  const lines = await text(path === "-" ? process.stdin : createReadStream(path)).catch((cause) => {
    throw new InputError("UNREADABLE", `Cannot read the splits (${cause.code}). Check the path.`, {
      path,
      cause,
    });
  });
  return lines.split("\n").flatMap((line, index) => {
    if (line.trim() === "") return [];
    try {
      const split = JSON.parse(line);
      if (typeof split.length === "number" && Array.isArray(split.hosts)) return split;
    } catch {}
    const reason = "This is not a split. Give --splits the lines that plan --json prints.";
    throw new InputError("BAD_SPLIT", reason, { path, line: index + 1 });
  });
}
