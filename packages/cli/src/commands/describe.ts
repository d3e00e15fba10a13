/** `inputformat describe`, which says what a file holds and how to read it. */
import { type FileStatus, formatSize, publicPath, shellWord, totalLength } from "@inputformat/core";
import { type FieldGuess, fieldEntries } from "@inputformat/formats/guess";
import { fieldNames, stringify } from "@inputformat/formats/list";
import type { Fields } from "@inputformat/inputformat";
import {
  describeInput,
  descriptionOf,
  type Findings,
  type NamedSubject,
  otherHeaders,
  subjectOf,
} from "@inputformat/inputformat/describe";
import type { Command } from "commander";
import { addFormatFlags, optionsFor, statedEntry } from "../format-flags.ts";
import { addHttpFlags, type InputFlags, resolveInput } from "../input-flags.ts";
import { withFlags } from "../report.ts";
import { commandFor, constructorFor, type FieldEntries } from "../snippets.ts";
import { print } from "../stdout.ts";
import { printable, table } from "../table.ts";

const SHOWN_RECORDS = 3;
const CODEC_NAMES: Record<string, string> = {
  ".gz": "gzip",
  ".bz2": "bzip2",
  ".zst": "zstd",
  ".deflate": "deflate",
};

type DescribeFlags = InputFlags & { encoding?: string; json?: boolean; plugin?: string[] };

export function addDescribe(program: Command): void {
  const command = program
    .command("describe")
    .summary("say what a file holds, and how to read it")
    .description(
      "Read an input of up to 64 MiB, or samples of a larger one, and show its format, its fields, and a command and a constructor that read it.",
    )
    .argument("<input...>", "files, folders or globs")
    .option("--json", "print { format, options, fields, columns, records, assumptions, problems }")
    .addHelpText("after", "\nExample:\n  inputformat describe orders.csv")
    .action(describe);
  addFormatFlags(addHttpFlags(command));
}

async function describe(paths: string[], flags: DescribeFlags): Promise<void> {
  const stated = await statedEntry(flags);
  const { files, planOptions: listOptions } = await resolveInput(paths, flags);
  const listed = (await files()) as FileStatus[];
  const subject = await subjectOf({
    paths,
    listed,
    listOptions,
    stated,
    encoding: flags.encoding,
    optionsFor: (entry) => optionsFor(entry, flags),
  });
  const description = await describeInput(subject);
  const { entry, given } = subject;
  const { options, fields: guesses = [] } = description;
  const assumed = [...subject.assumed, ...description.assumed];
  const records = description.records.slice(0, SHOWN_RECORDS);
  const fields: FieldEntries =
    fieldNames(given.fields)?.map((name) => [name, (given.fields as Fields)[name]]) ??
    (options.columns ? [] : fieldEntries(guesses));
  if (flags.json) {
    // A Map is printed in its own order, whereas an object puts names such as 2026 first.
    const inOrder = (record: unknown): unknown =>
      fields.length > 0 ? new Map(fields.map(([name]) => [name, withoutNaN(Object(record)[name])])) : record;
    const { assumptions, problems, ...rest } = descriptionOf(subject, description);
    const json = {
      ...rest,
      fields: description.fields && new Map(given.fields ? fields : fieldEntries(guesses)),
      records: records.map(inOrder),
      assumptions: assumptions.length > 0 ? assumptions : undefined,
      problems: problems.length > 0 ? problems : undefined,
    };
    return print(`${jsonOf(json)}\n`);
  }
  const sections = [
    factsOf(subject, description),
    listSection("Assumed", assumed.map(withFlags)),
    listSection("Other headers", otherHeaders(description)),
    listSection("Problems", description.problems.map(withFlags)),
    await choicesOf(description),
    guesses.length > 0
      ? await fieldsOf(guesses)
      : section(
          "First records",
          records.map((value) => clip(jsonOf(value), 100)),
        ),
    commandSection(subject, description, fields, flags),
    section("In code", [constructorFor(entry, options, fields)]),
  ];
  await print(`${printable(sections.filter(Boolean).join("\n\n"))}\n`);
}

/** A command that would fail is not printed. "Problems" then says why. */
function commandSection(
  { inputs, entry, isNamed }: NamedSubject,
  { options, records, isCutShort, hasBadRecords }: Findings,
  fields: FieldEntries,
  { signRequest, httpHeader, plugin = [] }: DescribeFlags,
): string {
  if (isCutShort && records.length === 0) return "";
  const shown = inputs.map(publicPath);
  const hasSecrets = httpHeader !== undefined || shown.some((input, index) => input !== inputs[index]);
  const flags = [
    ...plugin.map((name) => `--plugin ${shellWord(name)}`),
    signRequest === false && "--no-sign-request",
    hasBadRecords && "--bad-records bad-records.jsonl",
    `--values --limit ${isCutShort ? records.length : 10}`,
  ].filter((flag) => flag !== false);
  return section("To read it", [
    ...(hasSecrets ? ["# Add again any password, query or --http-header that you gave."] : []),
    commandFor(shown, entry, { ...(!isNamed && { format: entry.name }), ...options }, fields, flags),
  ]);
}

function factsOf({ entry, files, sample }: NamedSubject, { options, facts, seen }: Findings): string {
  const [file] = files;
  const size = file.type === "file" ? `, ${formatSize(file.length)}` : "";
  const among =
    files.length > 1 ? ` (the first of ${files.length} files, ${formatSize(totalLength(files))} in all)` : "";
  const all = {
    format: entry.name,
    ...(sample && {
      compression: sample.compression ? (CODEC_NAMES[sample.compression] ?? sample.compression) : "none",
      encoding: String(options.encoding ?? sample.charset.name),
    }),
    ...facts,
    records: seen.records + sampleOf(seen, files.length),
  };
  return section(
    publicPath(file.path) + size + among,
    Object.entries(all).map(([name, value]) => `${name.padEnd(13)}${value}`),
  );
}

function sampleOf({ sample }: Findings["seen"], fileCount: number): string {
  if (!sample) return "";
  const files = sample.files === fileCount ? "each file" : `${sample.files} of the files`;
  const where = sample.places > sample.files ? `${sample.places} places in` : "the start of";
  return ` looked at, from ${where} ${fileCount === 1 ? "the file" : files}`;
}

async function choicesOf({ choices, options }: Findings): Promise<string> {
  if (!choices?.counts.length) return "";
  const rows = choices.counts.map(([value, count]) => [
    textOf(value),
    count,
    String(value) === String(options[choices.option]) ? "chosen" : "",
  ]);
  return tableSection("Where the records may be", [`--${choices.option}`, "seen", ""], rows);
}

function fieldsOf(fields: FieldGuess[]): Promise<string> {
  const rows = fields.map(({ name, type, examples }) => [
    clip(name, 48),
    type,
    examples.map((value) => clip(textOf(value), 24)).join("  "),
  ]);
  return tableSection("Fields", ["name", "type", "examples"], rows);
}

async function tableSection(title: string, head: string[], rows: (string | number)[][]): Promise<string> {
  return section(title, (await table(head, rows)).trimEnd().split("\n"));
}

function listSection(title: string, items: string[]): string {
  return section(
    title,
    items.map((item) => `- ${item}`),
  );
}

function section(title: string, lines: string[]): string {
  return lines.length > 0 ? [title, ...lines].join("\n  ") : "";
}

function clip(text: string, length: number): string {
  const line = printable(text.replace(/\s+/g, " "));
  return line.length > length ? `${line.slice(0, length - 1)}…` : line;
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : jsonOf(value);
}

function jsonOf(value: unknown): string {
  return stringify(withoutNaN(value));
}

/** A typed file may hold NaN, which JSON cannot show. */
function withoutNaN(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNaN);
  if (Object.getPrototypeOf(value ?? 0) !== Object.prototype) return Number.isNaN(value) ? null : value;
  return Object.fromEntries(Object.entries(value as object).map(([name, item]) => [name, withoutNaN(item)]));
}
