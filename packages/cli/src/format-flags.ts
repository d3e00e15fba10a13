/** Chooses a format from a command's flags and the names of its files. */
import { asFile, InputError, noticeOf, partsOf, quoted, withoutUndefined } from "@inputformat/core";
import { COMMON_FLAGS, type Flag, FORMATS, type FormatEntry, inTextOrder } from "@inputformat/formats/list";
import { entryOfPlugin } from "@inputformat/formats/registry";
import {
  type FileInputFormat,
  type FormatSource,
  type InputFormat,
  OptionError,
} from "@inputformat/inputformat";
import {
  entriesOf,
  entryByName,
  entryNamed,
  formatBySignature,
  formatNames,
  glanceAt,
  kindsOf,
  LOOK_BYTES,
  loadMixedInput,
  TEXT,
} from "@inputformat/inputformat/choice";
import { host } from "@inputformat/inputformat/host";
import { loadFormat } from "@inputformat/runner";
import { type Command, Option } from "commander";
import type { BuiltIn } from "./built-in.format.ts";
import type { CommandInput, SavedSplit } from "./input-flags.ts";
import { addNotice } from "./notices.ts";
import { addParamFlag, addPluginFlag, moduleOrEntry } from "./plugins.ts";
import {
  kebabCase,
  parseCount,
  parseJson,
  parseList,
  parseMarker,
  parsePattern,
  parseSize,
} from "./values.ts";

const PARSERS: Record<Flag["type"], ((text: string, flag: Flag, earlier: unknown) => unknown) | undefined> = {
  text: String,
  texts: (text, _, earlier) => (earlier === undefined ? text : [earlier, text].flat()),
  marker: parseMarker,
  list: parseList,
  path: (text) => (text.startsWith('["') ? parseJson(text) : text),
  pattern: parsePattern,
  count: parseCount,
  size: parseSize,
  json: parseJsonOr,
  fields: (text, flag) => inTextOrder(parseJsonOr(text, flag), text),
  switch: undefined,
};

function parseJsonOr(text: string, { parse }: Flag): unknown {
  return parse && !text.trimStart().startsWith("{") ? parse(text) : parseJson(text);
}

const OPTION_NAMES = new Set([
  ...FORMATS.flatMap(({ flags }) => Object.keys(flags)),
  ...Object.keys(COMMON_FLAGS),
]);

/** Adds `--format`, and a flag for each option of each format that the command takes. */
export function addFormatFlags(
  command: Command,
  takes?: (entry: FormatEntry) => boolean,
  without: string[] = [],
): Command {
  const formats = takes ? FORMATS.filter(takes) : FORMATS;
  const choices = takes
    ? formats.map(({ name }) => name).join(", ")
    : `${formatNames()}, or a module or package`;
  command
    .optionsGroup("Format:")
    .option("-f, --format <name>", `${choices} (default: by extension, else text)`);
  addPluginFlag(takes ? command : addParamFlag(command, "pass a string to the format (repeatable)"));
  for (const name of OPTION_NAMES) {
    const owners = formats.filter(({ flags }) => name in flags);
    if (without.includes(name) || (owners.length === 0 && !COMMON_FLAGS[name])) continue;
    const flag = COMMON_FLAGS[name] ?? owners[0].flags[name];
    const helpOf = (pick: (flag: Flag) => string | undefined): string =>
      owners.length !== 1 && owners.every((owner) => owner.flags[name] === flag)
        ? (pick(flag) ?? flag.help)
        : owners.map((owner) => `${owner.name}: ${pick(owner.flags[name])}`).join("; ");
    const parse = PARSERS[flag.type];
    const option = new Option(
      `--${kebabCase(name)}${parse ? ` <${/^(marker|texts)$/.test(flag.type) ? "text" : flag.type}>` : ""}`,
      helpOf(({ help }) => help),
    );
    if (parse)
      option.argParser((text, earlier) =>
        flag.helpIfFalse && /^(true|false)$/.test(text) ? text === "true" : parse(text, flag, earlier),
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

type Listed = Pick<CommandInput, "files" | "planOptions"> & Partial<Pick<CommandInput, "input">>;

/** The flags that a module's format takes too. */
const ANY_MODULE = entryOfPlugin({ name: "module", create: () => TEXT.create({}) });
/** The control characters that text does not hold. Hive separates cells with the first three. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: They are what it looks for.
const CONTROL = /[\x00\x04-\x06\x0e-\x19\x1c-\x1f]/;

function noticeLikely({ name }: FormatEntry, path: string): void {
  const reason = `This looks like ${name.toUpperCase()}, and was read as lines of text ${path === "-" ? "since a pipe has no extension" : "because of its name"}. Give --format ${name}, or --format text if lines are meant.`;
  addNotice(noticeOf("LOOKS_STRUCTURED", reason, path));
}

/** The format that the flags name, or else that the files' extensions do, or a binary file's first bytes. */
export async function chooseFormat(
  flags: Record<string, unknown>,
  input?: Listed & Pick<CommandInput, "splits">,
): Promise<FormatSource> {
  const named = flags.format as string | undefined;
  // Splits that name their format get an error in place of a hint.
  const isPlanned = input?.splits?.some(({ plannedAs }) => plannedAs);
  const entry = named === undefined ? await entryForInput(input, isPlanned) : await moduleOrEntry(named);
  if (typeof entry === "string") {
    const { encoding, fields, decimal, thousands, dateOrder, timeZone, partitions } = optionsFor(
      undefined,
      flags,
    );
    const own = { ...(flags.param as object), encoding };
    const common = withoutUndefined({ fields, decimal, thousands, dateOrder, timeZone, partitions });
    // Without params of its own, a module gets the job's.
    return {
      module: entry,
      ...((flags.param ?? encoding) !== undefined && { params: own }),
      ...(Object.keys(common).length > 0 && { common }),
    };
  }
  if (named === undefined && input?.splits) checkPlannedAs(input.splits, entry);
  const params: BuiltIn = { name: entry.name, options: optionsFor(entry, flags) };
  return { module: BUILT_IN, params };
}

const BUILT_IN = new URL("built-in.format.cjs", host.folder);

/** The name and options of a registered format. A module has none. */
export function builtInOf({ module, params }: FormatSource): BuiltIn | undefined {
  return module === BUILT_IN ? (params as BuiltIn) : undefined;
}

/** `chooseFormat` for a command whose `--param` is the job's, and reaches a plug-in through that. */
export async function chooseJobFormat(
  { param: _param, ...flags }: Record<string, unknown>,
  input?: CommandInput,
): Promise<FormatSource | undefined> {
  const source = flags.format === undefined ? undefined : await chooseFormat(flags, input);
  const chosen = source && builtInOf(source);
  if (chosen && entryNamed(chosen.name)?.isPlugin) chosen.takesJobParams = true;
  return source;
}

/** The format that `--format` names, if it is given, as `describe` needs it. */
export async function statedEntry(flags: Record<string, unknown>): Promise<FormatEntry | undefined> {
  const name = flags.format as string | undefined;
  const entry = name === undefined ? undefined : await moduleOrEntry(name);
  if (typeof entry !== "string") return entry;
  const format = await createFormat({
    module: entry,
    params: withoutUndefined({ ...(flags.param as object), encoding: flags.encoding }),
  });
  return entryOfPlugin({ name: name as string, create: () => format as FileInputFormat });
}

/** Keeps the start of standard input as it is read. The returned function raises a notice if that does not look like plain text. */
export function watchStandardInput(): () => Promise<void> {
  let top = Buffer.alloc(0);
  function keep(bytes: Buffer): void {
    top = Buffer.concat([top, bytes]);
    if (top.length > LOOK_BYTES) process.stdin.off("data", keep);
  }
  // A stream that is paused shows its listeners only what its reader takes.
  process.stdin.pause().on("data", keep);
  return async () => {
    const { path, fs } = asFile(top, undefined) as NonNullable<ReturnType<typeof asFile>>;
    await entryForInput({ files: async () => [{ path, length: top.length }], planOptions: { fs } });
  };
}

/** `chooseFormat` for a command that only plans, whose input may mix formats. */
export async function chooseFormats(flags: Record<string, unknown>, input: Listed): Promise<FormatSource> {
  const files = flags.format === undefined ? await input.files() : [];
  const kinds = [...kindsOf(files)];
  if (new Set(kinds.map(([, { entry }]) => entry)).size < 2) return chooseFormat(flags, input);
  const others = Object.fromEntries(
    kinds.filter(([ending]) => ending).map(([ending, { entry }]) => [`*${ending}`, entry.name]),
  );
  const source = await chooseFormat({ ...flags, format: TEXT.name });
  return { ...source, params: { ...source.params, others } };
}

/** The name of a format other than `entry` that has planned one of the splits. A plan that names none may show it by its checkpoints. */
export function otherPlanner(splits: SavedSplit[], entry: FormatEntry): string | undefined {
  const named = splits.find(({ plannedAs = entry.name }) => plannedAs !== entry.name)?.plannedAs;
  if (named !== undefined || entry !== TEXT) return named;
  const framings = splits.flatMap(partsOf).map(({ checkpoint }) => checkpoint?.framing.split("/")[0]);
  return framings.find(
    (name) => name === "custom" || FORMATS.some((other) => other !== TEXT && name?.startsWith(other.name)),
  );
}

/** Splits that another format has planned would otherwise be read as what their names suggest, with no error. */
function checkPlannedAs(splits: SavedSplit[], entry: FormatEntry): void {
  const other = otherPlanner(splits, entry);
  if (other !== undefined)
    throw new OptionError(
      `These splits were planned with the format ${quoted(other, 200)}, and would be read as ${entry.name}. Give --format and its flags again.`,
    );
  const unnamed =
    entry === TEXT && splits.some(({ plannedAs }) => !plannedAs)
      ? splits.flatMap(partsOf).find(({ path }) => !entryByName(path))
      : undefined;
  const reason =
    "Nothing says which format planned these splits, so they were read as lines of text. Give --format, even if it is text.";
  if (unnamed) addNotice(noticeOf("UNKNOWN_FORMAT", reason, unnamed.path));
}

/** The format's options among the flags. It refuses those of other formats. */
export function optionsFor(
  entry: FormatEntry | undefined,
  flags: Record<string, unknown>,
): Record<string, unknown> {
  const given = [...OPTION_NAMES].filter((name) => flags[name] !== undefined);
  const stray = given.find(
    (name) =>
      !(name in (entry ?? ANY_MODULE).flags || (name in COMMON_FLAGS && (entry || name === "partitions"))),
  );
  if (!stray)
    return { ...(flags.param as object), ...Object.fromEntries(given.map((name) => [name, flags[name]])) };
  const owners = FORMATS.filter((other) => stray in other.flags).map(({ name }) => name);
  const remedy = entry?.isPlugin
    ? "Give its own options with --param"
    : entry
      ? `It needs --format ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(owners)}`
      : "Set it in the module";
  throw new OptionError(
    `--${kebabCase(stray)} does not apply to ${entry?.name ?? flags.format} input. ${remedy}.`,
  );
}

export function createFormat(source: FormatSource): Promise<InputFormat> {
  return loadFormat(host, source);
}

/** Where the names say only text, the first file is looked at. A pipe cannot be, since it is read only once. `isQuiet` leaves out the notices. */
async function entryForInput(input: Listed | undefined, isQuiet = false): Promise<FormatEntry> {
  const files = (await input?.files()) ?? [];
  const fs = input?.planOptions.fs;
  const entries = entriesOf(files);
  if (entries.size > 1) {
    const { mixedInputError, narrowings } = await loadMixedInput();
    throw mixedInputError(entries, await narrowings(files, input?.input, fs));
  }
  const [entry = TEXT] = entries.keys();
  const file = files.find(({ length }) => length > 0);
  if (entry !== TEXT || !file || fs?.hasData === false) return entry;
  try {
    const binary = await formatBySignature(file, fs);
    if (binary || isQuiet) return binary ?? entry;
    const { text, likely } = await glanceAt(file, fs);
    if (likely) noticeLikely(likely, file.path);
    else if (!entryByName(file.path) && CONTROL.test(text)) {
      const reason =
        "This looks binary, and no format claims it, so it was read as lines of text. Give --format or --plugin, or --format text if lines are meant.";
      addNotice(noticeOf("LOOKS_BINARY", reason, file.path));
    }
  } catch (error) {
    // The read itself meets the same fault, and reports it in its place.
    if (!(error instanceof InputError)) throw error;
  }
  return entry;
}
