/** `inputformat plan`, which prints an input's splits. */
import { basename } from "node:path";
import {
  countOf,
  formatSize,
  overlaps,
  partsOf,
  planOf,
  publicJson,
  publicPath,
  rankHosts,
  totalLength,
} from "@inputformat/core";
import {
  type BlockLocation,
  CombineFileInputFormat,
  type CombineFileSplit,
  type FileInputFormat,
  type FileSplit,
  type FileSystem,
  type FormatSource,
  OptionError,
  OverlayFileSystem,
} from "@inputformat/inputformat";
import { entryByName } from "@inputformat/inputformat/choice";
import type { Command } from "commander";
import { addFormatFlags, builtInOf, chooseFormats, createFormat } from "../format-flags.ts";
import { addPlanFlags, type InputFlags, resolveInput } from "../input-flags.ts";
import { notify } from "../report.ts";
import { print, printLines } from "../stdout.ts";
import { printable, table } from "../table.ts";

type Split = FileSplit | CombineFileSplit;

/** The table shows at most this many splits. `--json` prints them all. */
const MAX_ROWS = 200;

export function addPlan(program: Command): void {
  const command = program
    .command("plan")
    .summary("show the splits")
    .description("Show how the input is cut into splits.")
    .argument("[input...]", "files, folders or globs")
    .option("--json", "print each split as a line of JSON, for --splits")
    .option(
      "--blocks",
      "show each split's blocks, and its bytes by rack and node (over local files, as with --nodes 5)",
    )
    .addHelpText("after", "\nExample:\n  inputformat plan orders.csv --max-size 8M --json > splits.jsonl")
    .action(async (paths: string[], flags: InputFlags) => {
      const { input, files, planOptions, combine } = await resolveInput(paths, flags);
      if (flags.blocks && !planOptions.fs) {
        notify("There is no cluster, so this is the plan with --nodes 5.");
        planOptions.fs = new OverlayFileSystem();
      }
      const source = await chooseFormats(flags, { files, planOptions });
      const format = (await createFormat(source)) as FileInputFormat;
      if (paths.includes("-"))
        throw new OptionError("Standard input can be read only once, so it has no plan. Save it to a file.");
      const splits: Split[] = await planOf<Split>(
        combine ? new CombineFileInputFormat(format, combine) : format,
        input as string[],
        planOptions,
      );
      if (flags.blocks) await printLines(explain(splits, planOptions.fs as FileSystem, flags.json === true));
      else if (flags.json) await printLines(jsonOf(splits, source));
      else await printTable(splits);
    });
  addFormatFlags(addPlanFlags(command));
}

function* jsonOf(splits: Split[], source: FormatSource): Generator<string> {
  const builtIn = builtInOf(source);
  const plannedAs = builtIn?.name ?? basename(String(source.module));
  // A split without a path needs no format's name, since any other format refuses it.
  const needsName = (path: string): boolean =>
    Boolean(path) && !builtIn?.others && entryByName(path)?.name !== plannedAs;
  // The splits of a file come together, so its name is taken apart once.
  let latest = { path: "", needsName: false };
  for (const split of splits) {
    const [{ path = "" } = {}] = partsOf(split);
    if (path !== latest.path) latest = { path, needsName: needsName(path) };
    yield JSON.stringify(latest.needsName ? { ...split, plannedAs } : split);
  }
}

async function printTable(splits: Split[]): Promise<void> {
  const rows = splits.slice(0, MAX_ROWS).map((split, index) => {
    const [first, ...more] = partsOf(split);
    // The splits of a format whose input is not a file have fields of their own.
    if (!first) return [index, printable(publicJson(split).slice(0, 100)), "", split.length, ""];
    const name =
      printable(publicPath(first.path)) +
      (more.length > 0 ? ` and ${countOf(more.length, "more part")}` : "");
    return [index, name, first.start, split.length, printable(split.hosts.join(" "))];
  });
  await print(
    await table(["split", "path", "start", "length", rows.some((row) => row[4]) ? "hosts" : ""], rows),
  );
  if (splits.length > MAX_ROWS)
    await print(`… and ${splits.length - MAX_ROWS} more; --json prints them all\n`);
  await print(`${countOf(splits.length, "split")}, ${formatSize(totalLength(splits))}\n`);
}

async function* explain(splits: Split[], fs: FileSystem, asJson: boolean): AsyncGenerator<string> {
  const blocksByPath = new Map<string, BlockLocation[]>();
  for (const [index, split] of splits.entries()) {
    const blocks = [];
    for (const part of partsOf(split)) {
      const file = blocksByPath.has(part.path) ? undefined : await fs.stat(part.path);
      if (file) blocksByPath.set(part.path, await fs.getBlockLocations(file));
      for (const block of overlaps(blocksByPath.get(part.path) ?? [], part))
        blocks.push({ ...block, path: publicPath(part.path) });
    }
    const racks = rankHosts(blocks);
    if (asJson) {
      yield JSON.stringify({ ...split, blocks, racks });
      continue;
    }
    const range =
      "parts" in split
        ? countOf(split.parts.length, "part")
        : `${publicPath(split.path)} from ${split.start}`;
    yield printable(
      `split ${index}: ${range}, ${split.length} bytes, hosts: ${split.hosts.join(" ") || "none"}`,
    );
    for (const { path, index: number, bytes, hosts } of blocks) {
      yield printable(
        `  block ${number}${"parts" in split ? ` of ${path}` : ""}: ${bytes} bytes on ${hosts.join(" ") || "no host"}`,
      );
    }
    for (const { name, bytes, nodes } of racks) {
      yield printable(`  ${name} ${bytes}: ${nodes.map((node) => `${node.name} ${node.bytes}`).join(", ")}`);
    }
  }
}
