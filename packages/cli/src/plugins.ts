/** `--plugin`, `--param`, and a `--format` that names a module or a package. */
import { quoted } from "@inputformat/core";
import { FORMATS, type FormatEntry } from "@inputformat/formats/list";
import { OptionError } from "@inputformat/inputformat";
import { entryNamed, formatNames } from "@inputformat/inputformat/choice";
import { host } from "@inputformat/inputformat/host";
import { findModule, loadPlugins } from "@inputformat/runner";
import { type Command, InvalidArgumentError } from "commander";
import { collect } from "./values.ts";

export function addPluginFlag(command: Command): Command {
  return command.option(
    "--plugin <name>",
    "import this package or module in every thread, for its formats (repeatable)",
    collect,
  );
}

export function addParamFlag(command: Command, help: string): Command {
  return command.option("-p, --param <name=value>", help, (text, params: Record<string, string> = {}) => {
    const at = text.indexOf("=");
    if (at < 1) throw new InvalidArgumentError("Write it as name=value.");
    return { ...params, [text.slice(0, at)]: text.slice(at + 1) };
  });
}

/** Loads plug-ins here, and names them in the environment, which the workers share. */
export async function usePlugins(names: string[]): Promise<void> {
  if (names.some((name) => name.includes(",")))
    throw new OptionError("Give each plug-in its own --plugin, by a name without commas.");
  if (names.length > 0)
    process.env.INPUTFORMAT_PLUGINS = [process.env.INPUTFORMAT_PLUGINS ?? "", ...names].join();
  await loadPlugins(host);
}

/** The registered format with this name, or the one that a package of this name registers, or else the path of a module. */
export async function moduleOrEntry(name: string): Promise<FormatEntry | string> {
  const isPath = /^[./\\]|\.[cm]?[jt]s$/.test(name);
  const known = isPath ? undefined : entryNamed(name);
  if (known || isPath) return known ?? name;
  const path = await findModule(host, name);
  if (path === undefined)
    throw new OptionError(
      `There is no format ${quoted(name, 200)}. Give --format a module, an installed package, or one of: ${formatNames()}.`,
    );
  const before = FORMATS.length;
  await usePlugins([name]);
  return FORMATS[before] ?? path;
}
