import type { FileSplit } from "@inputformat/inputformat";
import type { Command } from "commander";
import { createFormat } from "../format-choice.ts";
import { addFormatFlags, chooseFormat } from "../format-flags.ts";
import { addPlanFlags, type InputFlags, resolveInput } from "../input-flags.ts";
import { print } from "../stdout.ts";
import { printable, table } from "../table.ts";
import { formatSize } from "../values.ts";

/** People read the top of a plan. Programs take all of it, with --json. */
const MOST_ROWS = 200;
const LINES_PER_WRITE = 1000;

export function addPlan(program: Command): void {
  const command = program
    .command("plan")
    .summary("show the splits")
    .description("Show how the input is cut into splits.")
    .argument("<input...>", "files, folders or globs")
    .option("--json", "print each split as a line of JSON, for --splits")
    .addHelpText("after", "\nExample:\n  inputformat plan orders.csv --max-size 8M --json > splits.jsonl")
    .action(async (paths: string[], flags: InputFlags) => {
      const { files, planOptions } = await resolveInput(paths, flags);
      const format = createFormat(await chooseFormat(flags, files));
      const splits = await format.getSplits(paths, planOptions);
      await (flags.json ? printJson(splits) : printTable(splits));
    });
  addFormatFlags(addPlanFlags(command));
}

async function printJson(splits: FileSplit[]): Promise<void> {
  for (let at = 0; at < splits.length; at += LINES_PER_WRITE) {
    await print(
      splits
        .slice(at, at + LINES_PER_WRITE)
        .map((split) => `${JSON.stringify(split)}\n`)
        .join(""),
    );
  }
}

async function printTable(splits: FileSplit[]): Promise<void> {
  const rows = splits
    .slice(0, MOST_ROWS)
    .map(({ path, start, length }, index) => [index, printable(path), start, length]);
  await print(await table(["split", "path", "start", "length"], rows));
  if (splits.length > MOST_ROWS)
    await print(`… and ${splits.length - MOST_ROWS} more; --json prints them all\n`);
  const total = splits.reduce((sum, { length }) => sum + length, 0);
  await print(`${splits.length} ${splits.length === 1 ? "split" : "splits"}, ${formatSize(total)}\n`);
}
