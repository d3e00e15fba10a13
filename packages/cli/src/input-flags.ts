/** The arguments and flags that name a command's input and say how to plan it. */
import { existsSync, fstatSync } from "node:fs";
import { listFiles, partsOf, refuseOverwrite, withHints, withMembers, withStream } from "@inputformat/core";
import {
  type CombineOptions,
  type FileStatus,
  InputError,
  type InputSplit,
  type JobInput,
  OptionError,
  type PlanOptions,
} from "@inputformat/inputformat";
import { listingHintsOf } from "@inputformat/runner";
import { setCommandAnonymous, setCommandHeaders } from "@inputformat/storage";
import { type Command, Option } from "commander";
import { addClusterFlags, type ClusterFlags, clusterOf } from "./cluster-flags.ts";
import { addNotice } from "./notices.ts";
import { readText } from "./read-text.ts";
import { collect, parseCount, parseSize } from "./values.ts";

export interface InputFlags extends ClusterFlags, Record<string, unknown> {
  combine?: boolean;
  minSizePerNode?: number;
  minSizePerRack?: number;
  minSize?: number;
  maxSize?: number;
  numSplits?: number;
  recursive?: boolean;
  growing?: boolean;
  splits?: string;
  format?: string;
  out?: string;
  append?: boolean;
}

/** A line of `plan --json`. It names its format, unless the extension of its file does. */
export type SavedSplit = InputSplit & { plannedAs?: string };

/** What a command is to read. */
export interface CommandInput {
  input: JobInput;
  planOptions: PlanOptions;
  combine: CombineOptions | undefined;
  /** The files that the input holds. */
  files(): Promise<{ path: string; length: number }[]>;
  /** Set if the input is the splits of a saved plan. */
  splits?: SavedSplit[];
}

export function addPlanFlags(command: Command): Command {
  const forCombine = (flags: string, help: string): Option =>
    new Option(flags, help).argParser(parseSize).implies({ combine: true });
  command
    .optionsGroup("Planning:")
    .option("--max-size <size>", "the largest split, such as 64M", parseSize)
    .option("--min-size <size>", "the smallest split, which may be above a block", parseSize)
    .option("--num-splits <count>", "aim for at least this many splits", parseCount)
    .option("--no-recursive", "refuse folders inside an input folder")
    .option("--growing", "allow files to be appended to, and leave out an unfinished last line")
    .option("--combine", "pack small files into splits of --max-size (default: 64M), by node and rack")
    .addOption(
      forCombine("--min-size-per-node <size>", "combine, and keep a node's leftover of this size as a split"),
    )
    .addOption(
      forCombine("--min-size-per-rack <size>", "combine, and keep a rack's leftover of this size as a split"),
    );
  return addClusterFlags(addHttpFlags(command));
}

export function addHttpFlags(command: Command): Command {
  return command
    .optionsGroup("HTTP and S3:")
    .option("--http-header <header>", 'send "Name: value" to the input\'s server (repeatable)', collect)
    .option("--no-sign-request", "read a public S3 bucket without keys");
}

export function applyHttpFlags({
  httpHeader,
  signRequest,
}: {
  httpHeader?: string[];
  signRequest?: boolean;
}): void {
  if (signRequest === false) setCommandAnonymous();
  if (httpHeader) setCommandHeaders(httpHeader);
}

export async function resolveInput(given: string[], flags: InputFlags): Promise<CommandInput> {
  const paths = given.length === 0 && flags.listing !== undefined ? ["/"] : given;
  const { minSize, maxSize, numSplits, recursive, growing, minSizePerNode, minSizePerRack } = flags;
  const combine = flags.combine ? { minSizePerNode, minSizePerRack } : undefined;
  if (paths.includes("-") && fstatSync(0).isDirectory())
    throw new OptionError("Standard input is a folder. Give its path in place of -.");
  const fs = paths.includes("-") ? withStream(process.stdin) : await clusterOf(flags);
  const planOptions: PlanOptions = {
    minSize,
    maxSize,
    numSplits,
    recursive,
    growing,
    fs,
    onNotice: addNotice,
  };
  if ((flags.splits === undefined) === (paths.length === 0)) {
    throw new OptionError("Give either the input (files, folders or globs) or --splits.");
  }
  if (flags.splits === undefined) {
    let listing: Promise<FileStatus[]> | undefined;
    const files = async (): Promise<FileStatus[]> => {
      listing ??= listFiles(paths, withHints(planOptions, listingHintsOf(flags)));
      // The command's plan then needs no listing of its own.
      Object.assign(planOptions, withHints({}, { listed: { input: paths, files: await listing } }));
      // The format is chosen by what an archive holds. One that is named lists the members itself, if it takes them.
      return flags.format === undefined
        ? withMembers(
            await listing,
            { ...planOptions, onNotice() {}, ...(flags.badFiles !== undefined && { onBadFile() {} }) },
            () => true,
          )
        : listing;
    };
    return { input: paths, planOptions, combine, files };
  }
  const splits = await readSplits(flags.splits);
  return {
    input: splits,
    splits,
    planOptions,
    combine,
    files: async () => splits.flatMap(partsOf),
  };
}

async function readSplits(path: string): Promise<InputSplit[]> {
  const lines = await readText(path, "splits");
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

/** Refuses a file to write that is part of the input. */
export async function protectInput(
  { files, input }: CommandInput,
  option: string,
  target: string | undefined,
): Promise<void> {
  if (target === undefined || !existsSync(target)) return;
  // A format whose input is not files has nothing to list, and an input that cannot be listed is still the user's.
  const listed = await files().catch(() => []);
  const named = [input].flat().filter((path) => typeof path === "string");
  refuseOverwrite(option, target, () => [...named, ...listed.map(({ path }) => path)]);
}
