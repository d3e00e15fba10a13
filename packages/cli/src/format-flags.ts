/** Chooses a built-in format from a command's flags and the names of its files. */
import { contentExtensionOf, publicPath } from "@inputformat/core";
import { COMMON_FLAGS, type Flag, FORMATS, type FormatEntry } from "@inputformat/formats/list";
import { type FileStatus, type FormatSource, type InputFormat, OptionError } from "@inputformat/inputformat";
import { host } from "@inputformat/inputformat/host";
import { loadFormat } from "@inputformat/runner";
import { type Command, Option } from "commander";
import type { BuiltIn } from "./built-in.format.ts";
import {
  kebabCase,
  parseCount,
  parseJson,
  parseList,
  parseMarker,
  parsePattern,
  parseSize,
} from "./values.ts";

const PARSERS: Record<Flag["type"], ((text: string, flag: Flag) => unknown) | undefined> = {
  text: String,
  marker: parseMarker,
  list: parseList,
  path: (text) => (text.startsWith('["') ? parseJson(text) : text),
  pattern: parsePattern,
  count: parseCount,
  size: parseSize,
  json: parseJson,
  fields: (text, flag) => (text.trimStart().startsWith("{") ? parseJson(text) : flag.parse?.(text)),
  switch: undefined,
};

export const FORMAT_NAMES: string = FORMATS.map(({ name }) => name).join(", ");

const OPTION_NAMES = new Set([
  ...FORMATS.flatMap(({ flags }) => Object.keys(flags)),
  ...Object.keys(COMMON_FLAGS),
]);

/** Adds `--format`, and a flag for each option of each format. */
export function addFormatFlags(command: Command): Command {
  command
    .optionsGroup("Format:")
    .option("-f, --format <name>", `${FORMAT_NAMES}, or a module (default: by extension, else text)`);
  for (const name of OPTION_NAMES) {
    const owners = FORMATS.filter(({ flags }) => name in flags);
    const flag = COMMON_FLAGS[name] ?? owners[0].flags[name];
    const helpOf = (pick: (flag: Flag) => string | undefined): string =>
      owners.length !== 1 && owners.every((owner) => owner.flags[name] === flag)
        ? flag.help
        : owners.map((owner) => `${owner.name}: ${pick(owner.flags[name])}`).join("; ");
    const parse = PARSERS[flag.type];
    const option = new Option(
      `--${kebabCase(name)}${parse ? ` <${flag.type === "marker" ? "text" : flag.type}>` : ""}`,
      helpOf(({ help }) => help),
    );
    if (parse)
      option.argParser((text) =>
        flag.helpIfFalse && /^(true|false)$/.test(text) ? text === "true" : parse(text, flag),
      );
    command.addOption(option);
    if (flag.helpIfFalse)
      command.option(
        `--no-${kebabCase(name)}`,
        helpOf(({ helpIfFalse }) => helpIfFalse),
      );
  }
  return command;
}

/** The format that the flags name, or else that the files' extensions do. */
export async function chooseFormat(
  flags: Record<string, unknown>,
  listFiles: () => Promise<Pick<FileStatus, "path">[]>,
): Promise<FormatSource> {
  const named = flags.format as string | undefined;
  const entry = named === undefined ? entryForFiles(await listFiles()) : entryNamed(named);
  const given = [...OPTION_NAMES].filter((name) => flags[name] !== undefined);
  const stray = given.find((name) => !entry || !(name in entry.flags || name in COMMON_FLAGS));
  if (stray) {
    const owners = FORMATS.filter((other) => stray in other.flags).map(({ name }) => `--format ${name}`);
    const remedy = entry ? `It needs ${owners.join(" or ")}` : "Set it in the module";
    throw new OptionError(
      `--${kebabCase(stray)} does not apply to ${entry?.name ?? named} input. ${remedy}.`,
    );
  }
  if (!entry) return { module: named as string };
  const params: BuiltIn = {
    name: entry.name,
    options: Object.fromEntries(given.map((name) => [name, flags[name]])),
  };
  return { module: new URL("built-in.format.cjs", host.folder), params };
}

export function createFormat(source: FormatSource): Promise<InputFormat> {
  return loadFormat(host, source);
}

/** Gives `undefined` for a module. Case and dashes do not matter, and a name may be cut short. */
function entryNamed(given: string): FormatEntry | undefined {
  if (/[./\\]/.test(given)) return undefined;
  const plain = (name: string): string => name.toLowerCase().replaceAll("-", "");
  const matches = FORMATS.filter(({ name }) => plain(name).startsWith(plain(given)));
  if (matches.length === 1) return matches[0];
  throw new OptionError(
    `There is no format "${given}". Give --format the path of a module, or one of: ${FORMAT_NAMES}.`,
  );
}

function entryForFiles(files: Pick<FileStatus, "path">[]): FormatEntry {
  const examples = new Map<FormatEntry, string>();
  for (const { path } of files) {
    const extension = contentExtensionOf(path);
    examples.set(FORMATS.find(({ extensions }) => extensions.includes(extension)) ?? FORMATS[0], path);
  }
  if (examples.size <= 1) return [...examples.keys()][0] ?? FORMATS[0];
  const found = [...examples].map(([{ name }, path]) => `${name} (${publicPath(path)})`).join(" and ");
  throw new OptionError(`The input mixes ${found}. Narrow it with a glob, or name one with --format.`);
}
