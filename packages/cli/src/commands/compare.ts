/** `inputformat compare`, which simulates several plans of one input. */
import { writeFile } from "node:fs/promises";
import { formatSize, publicJson } from "@inputformat/core";
import { VALUE_OPTIONS } from "@inputformat/formats/list";
import {
  type Comparison,
  comparePlans,
  type FileInputFormat,
  JobError,
  type Model,
} from "@inputformat/inputformat";
import { columnsFor, ENGINES, type EngineName, LOCALITY_NOTE } from "@inputformat/tuning";
import { type Command, Option } from "commander";
import { CLUSTER_FLAGS } from "../cluster-flags.ts";
import { addFormatFlags, chooseFormats, createFormat } from "../format-flags.ts";
import { addPlanFlags, type InputFlags, protectInput, resolveInput } from "../input-flags.ts";
import type { RecordsParams } from "../records.job.ts";
import { withFlags } from "../report.ts";
import { print, printLines } from "../stdout.ts";
import { printable, table } from "../table.ts";
import { kebabCase, parseCount, parseSeconds, parseSize } from "../values.ts";
import { RECORDS_JOB } from "./records.ts";

interface CompareFlags extends InputFlags, Partial<Model> {
  engine?: EngineName;
  html?: string;
  splitsOf?: string;
  workers?: number;
}

const PARSERS = { count: parseCount, seconds: parseSeconds, size: parseSize };

const MODEL_FLAGS: Record<Exclude<keyof Model, "jvmReuse">, [keyof typeof PARSERS, string]> = {
  slots: ["count", "tasks that a node runs at once"],
  heartbeat: ["seconds", "the time between heartbeats"],
  startup: ["seconds", "starting a task in a new JVM"],
  reusedStartup: ["seconds", "starting a task in a reused JVM"],
  openCost: ["seconds", "opening a file"],
  diskRate: ["size", "what a task reads in a second from its own node"],
  rackRate: ["size", "the same from its rack"],
  offRackRate: ["size", "the same from another rack"],
  processRate: ["size", "what a task processes in a second"],
};

export function addCompare(program: Command): void {
  const command = program
    .command("compare")
    .summary("set split plans side by side, with advice")
    .description(
      "Simulate several split plans on a Hadoop or Spark cluster, and advise. Planning flags add a plan of your own.",
    )
    .argument("[input...]", "files, folders or globs")
    .addOption(
      new Option("--engine <name>", "whose planning and costs to simulate (default: hadoop)").choices(
        Object.keys(ENGINES),
      ),
    )
    .option("--measure", "also run each plan for real on this machine")
    .option("-w, --workers <count>", "threads for --measure (default: one for each core)", parseCount)
    .option("--html <file>", "write a report page")
    .option("--json", "print the comparison as JSON")
    .option("--splits-of <plan>", "print only the splits of the plan with this name, one on each line")
    .addHelpText("after", "\nExample:\n  inputformat compare logs/ --measure --html report.html")
    .action(compare)
    .optionsGroup("Simulation:");
  for (const [name, [type, help]] of Object.entries(MODEL_FLAGS)) {
    const [usual, forSpark] = [ENGINES.hadoop, ENGINES.spark].map(({ model }) => {
      const value = model[name as keyof typeof MODEL_FLAGS];
      return type === "size" ? formatSize(value) : value;
    });
    command.option(
      `--${kebabCase(name)} <${type}>`,
      `${help} (default: ${usual}${forSpark === usual ? "" : `, or for Spark ${forSpark}`})`,
      PARSERS[type],
    );
  }
  addFormatFlags(addPlanFlags(command.option("--jvm-reuse", "let slots keep their JVMs")));
}

async function compare(paths: string[], flags: CompareFlags, command: Command): Promise<void> {
  const resolved = await resolveInput(paths, flags);
  const { input, planOptions, combine } = resolved;
  await protectInput(resolved, "html", flags.html);
  const format = await chooseFormats(flags, resolved);
  const params: RecordsParams = { print: "nothing" };
  const { html, splits, ...comparison } = await comparePlans(
    (await createFormat(format)) as FileInputFormat,
    input as string[],
    {
      ...planOptions,
      ...combine,
      combine: flags.combine,
      model: Object.fromEntries(Object.keys(ENGINES.hadoop.model).map((name) => [name, flags[name]])),
      engine: flags.engine,
      measure: flags.measure === true && RECORDS_JOB,
      params,
      format,
      workers: flags.workers,
      html: flags.html !== undefined,
      splitsOf: flags.splitsOf,
      flags: wordsOf(command, CLUSTER_FLAGS),
      reword: withFlags,
      formatFlags: wordsOf(
        command,
        ["format", "signRequest", "plugin", "param", ...Object.keys(Object(format.params?.options))].filter(
          (name) => !VALUE_OPTIONS.includes(name),
        ),
      ),
    },
  );
  if (flags.html !== undefined) {
    await writeFile(flags.html, html ?? "").catch((cause) => {
      throw new JobError(
        "OUTPUT",
        `${flags.html}: Cannot write the page (${cause.code}). Give --html the path of a file, in a folder that exists.`,
        cause,
      );
    });
  }
  if (splits) return printLines(splits.map(publicJson));
  await print(flags.json ? `${JSON.stringify(comparison)}\n` : await asText(comparison));
}

/** The words in which the user has given these options. */
function wordsOf({ options }: Command, names: readonly string[]): string[] {
  const words = process.argv.slice(2);
  const found: string[] = [];
  for (let word = words.shift(); word !== undefined && word !== "--"; word = words.shift()) {
    const name = /^--[^=]+|^-./.exec(word)?.[0];
    const option = options.find(({ long, short }) => name && (name === long || name === short));
    const value = option?.required && word === name ? words.splice(0, 1) : [];
    if (option && names.includes(option.attributeName())) found.push(word, ...value);
  }
  return found;
}

async function asText({ summary, engine, modelled, plans, advice }: Comparison): Promise<string> {
  const columns = columnsFor(plans, ENGINES[engine]);
  const head = ["\nplan", ...columns.map(({ group, title }) => `${group}\n${title}`)];
  const rows = plans.map((plan) => [
    `${plan.recommended ? "*" : " "} ${plan.name}`,
    ...columns.map(({ cell }) => cell(plan) ?? ""),
  ]);
  const note = plans[0].skew === undefined ? "" : ` ${LOCALITY_NOTE}`;
  return `${summary}\n${modelled}\n\n${await table(head, rows)}\n* is recommended.${note}\n\n${printable(advice.join("\n\n"))}\n`;
}
