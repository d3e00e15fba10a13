/** `inputformat compact`, which joins the small files of each folder. */
import { countOf, formatSize } from "@inputformat/core";
import { VALUE_OPTIONS } from "@inputformat/formats/list";
import { type CompactOptions, compactFiles } from "@inputformat/inputformat/compact";
import type { Command } from "commander";
import { addWorkersFlag, interruption } from "../execute.ts";
import { addFormatFlags, optionsFor } from "../format-flags.ts";
import { addHttpFlags } from "../input-flags.ts";
import { addNotice } from "../notices.ts";
import { progressBar } from "../progress.ts";
import { notify } from "../report.ts";
import { parseSize } from "../values.ts";

export function addCompact(program: Command): void {
  const command = program
    .command("compact")
    .summary("join small files into large ones")
    .description(
      "Copy the records of each folder's text, CSV, JSON Lines or Parquet files into a few large files, in the same folders under OUT.",
    )
    .argument("<input>", "a folder or a glob, which is not changed")
    .argument("<out>", "a new or empty folder, which may be in S3")
    .option("--size <size>", "about how large to make each file (default: 128M)", parseSize)
    .option("--compress", "gzip text files, and the pages of Parquet in place of Snappy")
    .addHelpText("after", "\nExample:\n  inputformat compact lake lake-compacted --size 128M")
    .action(async (input: string, out: string, flags: CompactOptions & Record<string, unknown>) => {
      const { size, compress, format, workers } = flags;
      const bar = await progressBar();
      const { signal } = interruption(["SIGINT", "SIGTERM"]);
      const options = {
        size,
        compress,
        format,
        workers,
        signal,
        onNotice: addNotice,
        onProgress: bar?.update,
      };
      const { inputs, outputs, records, bytes } = await compactFiles(input, out, options, (entry) =>
        optionsFor(entry, flags),
      ).finally(bar?.stop);
      notify(
        `Joined ${countOf(inputs, "file")} into ${outputs}, with ${countOf(records, "record")} in ${formatSize(bytes)}.`,
      );
    });
  // Records are copied whole, so the flags that choose or convert values are left out.
  addFormatFlags(
    addHttpFlags(addWorkersFlag(command)),
    ({ joiner, copier }) => (joiner ?? copier) !== undefined,
    VALUE_OPTIONS,
  );
}
