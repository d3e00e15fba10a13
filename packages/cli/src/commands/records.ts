/** `inputformat read` and `inputformat count`. */
import { type Column, type Fields, optionsOfField } from "@inputformat/core";
import { fieldNames } from "@inputformat/formats/list";
import { host } from "@inputformat/inputformat/host";
import { chooseOutput } from "@inputformat/runner";
import type { Command } from "commander";
import { addRunFlags, execute, type RunFlags } from "../execute.ts";
import { addFormatFlags, builtInOf, chooseFormat, watchStandardInput } from "../format-flags.ts";
import { type CommandInput, resolveInput } from "../input-flags.ts";
import { addOutputFlags } from "../output-flags.ts";
import type { RecordsParams } from "../records.job.ts";
import { print } from "../stdout.ts";
import { parseCount } from "../values.ts";

export const RECORDS_JOB: URL = new URL("records.job.cjs", host.folder);

export function addRead(program: Command): void {
  const command = program
    .command("read")
    .summary("print the records, or convert them")
    .description(
      'Print a {"key","value","path"} line for each record, in order, using every core. A file, a folder, or a format other than jsonl, gets only the values.',
    )
    .argument("[input...]", "files, folders or globs")
    .option("--values", "print only the values")
    .option("--limit <count>", "stop after this many records", parseCount)
    .addHelpText(
      "after",
      "\nExamples:\n  inputformat read orders.csv --columns city,cents --values\n  inputformat read orders.xml --tag order --out-file orders.csv.gz\n  inputformat read drops --out table --out-format parquet --partition-by day --append",
    )
    .action(async (paths: string[], flags: RunFlags) => {
      const hasKeys =
        !flags.values &&
        (flags.out ?? flags.outFile) === undefined &&
        /^jsonl(\.gz)?$/i.test(flags.outFormat ?? "jsonl");
      await runRecordsJob(paths, flags, hasKeys ? "records" : "values");
    });
  addFormatFlags(addOutputFlags(addRunFlags(command), "print only the values, and strings as plain lines"));
}

export function addCount(program: Command): void {
  const command = program
    .command("count")
    .summary("print the number of records")
    .description("Read and check every record, and print how many there are.")
    .argument("[input...]", "files, folders or globs")
    .addHelpText("after", "\nExample:\n  inputformat count 'exports/*.csv'")
    .action(async (paths: string[], flags: RunFlags) => {
      await print(`${await runRecordsJob(paths, flags, "nothing")}\n`);
    });
  addFormatFlags(addRunFlags(command));
}

/** Resolves to the number of records. */
async function runRecordsJob(
  paths: string[],
  flags: RunFlags,
  print: RecordsParams["print"],
): Promise<number> {
  const input = await resolveInput(paths, flags);
  // A format whose input is not files has nothing to list, and any other meets the same fault when it plans.
  const addsPartitions =
    print !== "nothing" &&
    (flags.fields ?? flags.columns) === undefined &&
    (await input.files().catch(() => [])).some((file) => "partitions" in file);
  // Without files, no name says which format the flags are for.
  const isEmpty = flags.append && (await input.files()).length === 0;
  const format = await chooseFormat(
    isEmpty ? {} : { ...(addsPartitions && { partitions: true }), ...flags },
    input,
  );
  const builtIn = builtInOf(format);
  if (builtIn && print === "nothing") builtIn.isCounting = true;
  const isCopy = print === "values" && builtIn?.name === chooseOutput(host, {}, flags).name;
  if (builtIn && isCopy) builtIn.storedExcept = flags.partitionBy ?? [];
  const params: RecordsParams = { ...builtIn, print, limit: flags.limit };
  // A format module may change its records, so only a built-in format's header says what their keys are.
  const known = {
    mapsNothing: print === "nothing",
    keys: isEmpty ? undefined : await keysOf(flags, input),
    keepsColumns: builtIn !== undefined,
  };
  const lookAtPipe = paths.join() === "-" && flags.format === undefined ? watchStandardInput() : undefined;
  const { records } = await execute(
    RECORDS_JOB,
    input,
    flags,
    { params, format: { params: {}, ...format } },
    known,
  );
  await lookAtPipe?.();
  return records;
}

/** The columns that `--fields` gives. One without a type takes that of the input's column, if the input has types. */
async function keysOf({ fields, partitions }: RunFlags, input: CommandInput): Promise<Column[] | undefined> {
  const keys = fieldNames(fields)?.map((name): Column => {
    const { type = "any" } = optionsOfField((fields as Fields)[name]);
    return type === "any" ? { name, fallback: type } : { name, type };
  });
  if (!keys || !partitions) return keys;
  const added = new Set((await input.files()).flatMap((file) => Object.keys(Object(file).partitions ?? {})));
  for (const { name } of keys) added.delete(name);
  return [...keys, ...[...added].map((name) => ({ name, type: "string?" }))];
}
