/** `registerFormat` and `formatFor`. Built-in and outside formats are kept in one list, and found alike. */
import {
  checkGiven,
  checkNames,
  checkOption,
  contentExtensionOf,
  describeThrown,
  type Fields,
  FileInputFormat,
  OptionError,
  quoted,
  withCommonOptions,
} from "@inputformat/core";
import { FIELD_FLAGS } from "./fields/flag.ts";
import { objectLeaves } from "./fields/typed.ts";
import { addFormat, FORMATS } from "./list.ts";
import { type FormatEntry, TEXT_FLAGS } from "./shared/entry.ts";

/** A format, as `registerFormat` takes it. */
export interface FormatPlugin {
  /** The value of `--format`, in lower case. */
  name: string;
  /** The extensions that choose it, with their dots. */
  extensions?: readonly string[];
  /** Takes the values of `--param` and `--encoding`, or the `options` of `formatFor`. */
  // biome-ignore lint/suspicious/noExplicitAny: only the plug-in knows its options
  create(options: Record<string, any>): FileInputFormat<unknown, unknown>;
  /** Whether a file that starts with these bytes, up to 4 KiB, is in this format. It is asked only where a name says nothing. */
  sniff?(bytes: Buffer): boolean;
}

/** What `formatFor` needs of a description. */
export interface FormatChoice {
  /** The name of a registered format. */
  format: string;
  options?: Readonly<Record<string, unknown>>;
  fields?: Fields;
  /** If the input mixes formats, the extensions of the files to read. */
  only?: readonly string[];
}

/** Makes a format known by its name, its extensions and its first bytes. Each thread has its own list, so a plug-in does this when it is imported. */
export function registerFormat(plugin: FormatPlugin): void {
  const { name, extensions = [], create, sniff } = plugin ?? {};
  const isFree = !FORMATS.some((other) => other.name === name && !other.isPlugin);
  const areExtensions = Array.isArray(extensions) && extensions.every((one) => /^\.[^./]+$/.test(one));
  checkNames(plugin ?? {}, ["name", "extensions", "create", "sniff"]);
  checkGiven(
    "name",
    name,
    /^[a-z][a-z\d-]*$/.test(name ?? "") && isFree,
    'a word such as "marc" that no built-in format has',
  );
  checkOption("extensions", extensions, areExtensions, 'a list such as [".mrc"]');
  checkGiven("create", create, typeof create === "function", "a function");
  checkOption("sniff", sniff, typeof sniff === "function", "a function");
  addFormat(entryOfPlugin(plugin));
}

/** A plug-in's entry, which gives its format what every format has: `fields` and `partitions`. */
export function entryOfPlugin(plugin: FormatPlugin): FormatEntry {
  const { name, extensions = [] } = plugin;
  return {
    name,
    extensions: extensions.map((one) => one.toLowerCase()),
    isPlugin: true,
    sniff: plugin.sniff?.bind(plugin),
    flags: { ...TEXT_FLAGS, ...FIELD_FLAGS },
    describeValues: objectLeaves,
    create: (options) =>
      withCommonOptions(options, (own) => {
        const format = createdBy(plugin, own);
        if (format instanceof FileInputFormat) return format;
        throw new OptionError(
          `The create() of the format ${name} must give a file format at once, such as defineFormat() does.`,
        );
      }),
  };
}

/** What a plug-in throws here is mostly about the options that a user gave it. */
function createdBy(plugin: FormatPlugin, options: Record<string, unknown>): unknown {
  try {
    return plugin.create(options);
  } catch (cause) {
    if (cause instanceof OptionError) throw cause;
    throw new OptionError(`The create() of the format ${plugin.name} threw ${describeThrown(cause)}.`, {
      cause,
    });
  }
}

/** Makes a registered format from its name and options, such as `describe` has proposed, with their `fields`. */
export function formatFor<V = Record<string, unknown>>(choice: FormatChoice): FileInputFormat<unknown, V> {
  const { format: name, options, fields, only } = choice ?? {};
  const entry = FORMATS.find((other) => other.name === name);
  if (!entry)
    throw new OptionError(
      `There is no format ${quoted(String(name))}. Register it, or give \`format\` one of: ${FORMATS.map((other) => other.name).join(", ")}.`,
    );
  const hasFields = fields && Object.keys(fields).length > 0 && !options?.columns;
  const format = entry.create({ ...(hasFields && { fields }), ...options }) as FileInputFormat<unknown, V>;
  const listAll = format.listFiles.bind(format);
  if (only)
    format.listFiles = async (...given) =>
      (await listAll(...given)).filter(({ path }) => only.includes(contentExtensionOf(path)));
  return format;
}
