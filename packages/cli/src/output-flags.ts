/** The flags that say where the output of `read` and `run` goes, and in what format. */
import { existsSync, fstatSync, statSync } from "node:fs";
import { checkOption, targetOf } from "@inputformat/core";
import { OUTPUT_FORMATS } from "@inputformat/formats/list";
import { OptionError } from "@inputformat/inputformat";
import { type Command, Option } from "commander";
import { parseList, parseSize } from "./values.ts";

export interface OutputFlags {
  out?: string;
  outFile?: string;
  outFormat?: string;
  outColumns?: string[];
  partitionBy?: string[];
  partSize?: number;
  append?: boolean;
  resume?: boolean;
  text?: boolean;
  badRecords?: string;
  badFiles?: string;
  stats?: string;
}

export function addOutputFlags(command: Command, textHelp: string): Command {
  const names = Object.keys(OUTPUT_FORMATS).join(", ");
  return command
    .optionsGroup("Output:")
    .option("-o, --out <folder>", "write part files into this new or empty folder, which may be in S3")
    .option("--out-file <file>", "write this one file, in the format that its extension names")
    .option("--out-format <name>", `${names}; text formats may have .gz after them (default: jsonl)`)
    .option("--out-columns <list>", "the columns of a table (default: those of the first value)", parseList)
    .option(
      "--partition-by <list>",
      "put each value into the folders of these keys, such as day=2031-01-01",
      parseList,
    )
    .option(
      "--part-size <size>",
      "about how large to make each part (default: one for each split, or 128M with --partition-by or --append)",
      parseSize,
    )
    .option("--append", "read only the files that --out has not yet taken, and add their parts")
    .option("--resume", "go on from the finished parts in --out")
    .addOption(new Option("--text", textHelp).implies({ outFormat: "text" }));
}

/** Refuses what only the command line can get wrong. */
export function checkOutputFlags({
  out,
  outFile,
  outFormat,
  outColumns,
  badRecords,
  badFiles,
  stats,
}: OutputFlags): void {
  const areNames = Array.isArray(outColumns) && outColumns.every((name) => typeof name === "string");
  checkOption(
    "outColumns",
    outColumns,
    areNames && new Set(outColumns).size === outColumns.length,
    "a list of different names",
  );
  if ((out ?? outFile) === undefined && /(\.gz|^parquet)$/i.test(outFormat ?? "") && process.stdout.isTTY)
    throw new OptionError(
      "A terminal cannot show gzip or Parquet. Give --out-file a name, or redirect standard output.",
    );
  const named = Object.entries({
    "--bad-records": badRecords,
    "--bad-files": badFiles,
    "--out": out,
    "--out-file": outFile,
    "--stats": stats,
  });
  const flagsByFile = new Map<string, string>();
  for (const [flag, path] of named) {
    if (path === undefined) continue;
    if (path === "-")
      throw new OptionError(
        `Give ${flag} a path, not -. Standard output gets the results, unless they go to a file.`,
      );
    const file = targetOf(path);
    if (flagsByFile.has(file))
      throw new OptionError(`${flagsByFile.get(file)} and ${flag} name the same file. Give each its own.`);
    flagsByFile.set(file, flag);
  }
  if (outFile === undefined) return;
  const older = existsSync(outFile) ? statSync(outFile) : undefined;
  const input = fstatSync(0);
  if (older?.isFile() && older.ino === input.ino && older.dev === input.dev)
    throw new OptionError(`${outFile} is standard input. Give --out-file another file.`);
}
