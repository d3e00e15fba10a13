/**
 * Reads `~/.aws/config` and `~/.aws/credentials` by the rules of the AWS command line, which are
 * those of Python's configparser. The JavaScript SDK's parser comes in a package of several
 * megabytes, and passes over what the command line takes, such as `Region: x` or a name with a space.
 */
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { OptionError, quoted } from "@inputformat/core";

/** Settings by name. One in an indented block is named with its block, as in `s3.addressing_style`. */
export type Section = Map<string, string>;

export interface Profile {
  settings: Section;
  /** The `[services]` section that the profile names, or `undefined` if that is missing. */
  services: Section | undefined;
}

/** The profile that is asked for, if any is. Version 2 of the command line has this order. */
export function profileName(option: string | undefined): string | undefined {
  return option || process.env.AWS_PROFILE || process.env.AWS_DEFAULT_PROFILE || undefined;
}

/** Reads the named profile, or else the default one, which need not exist. */
export async function readProfile(given: string | undefined): Promise<Profile> {
  const { AWS_CONFIG_FILE, AWS_SHARED_CREDENTIALS_FILE } = process.env;
  const config = await readSections(AWS_CONFIG_FILE || "~/.aws/config");
  const credentials = await readSections(AWS_SHARED_CREDENTIALS_FILE || "~/.aws/credentials");
  const name = given ?? "default";
  const [first, second] = [sectionIn(config, "profile", name), credentials.get(name)];
  if (given && !first && !second)
    throw new OptionError(
      `There is no AWS profile named ${quoted(given)}. Correct AWS_PROFILE, AWS_DEFAULT_PROFILE or \`profile\`.`,
    );
  // A block in the credentials file takes the place of the whole block in the other.
  const kept = [...(first ?? [])].filter(([key]) => !second?.has(key.split(".")[0]));
  const settings = new Map([...kept, ...(second ?? [])]);
  const services = settings.get("services");
  return { settings, services: services ? sectionIn(config, "services", services) : new Map() };
}

/** The last section of the config file that is headed as in `[profile name]` or `[profile "my name"]`. */
function sectionIn(config: Map<string, Section>, kind: string, name: string): Section | undefined {
  return [...config].findLast(([given]) => {
    const heading = given === "default" ? "profile default" : given;
    const [, word, ...spellings] = /^(\S+)\s+(?:"(.*)"|'(.*)'|(\S+))\s*$/.exec(heading) ?? [];
    return word === kind && spellings.includes(name);
  })?.[1];
}

async function readSections(given: string): Promise<Map<string, Section>> {
  const path = given
    .replace(/\$(?:(\w+)|\{(\w+)\})/g, (whole, bare, braced) => process.env[bare ?? braced] ?? whole)
    .replace(/^~(?=[/\\])/, homedir);
  const sections = parseSections(await readFile(path, "utf8").catch(() => ""), path);
  const shared = sections.get("DEFAULT") ?? [];
  return new Map([...sections].map(([heading, section]) => [heading, new Map([...shared, ...section])]));
}

function parseSections(text: string, path: string): Map<string, Section> {
  const sections = new Map<string, Section>();
  let section: Section | undefined;
  /** The setting that a line continues, if it is indented further. */
  let open: { key: string; indent: number } | undefined;
  for (const [index, raw] of text.split(/\r\n?|\n/).entries()) {
    const line = raw.replace(/(^|\s)[#;].*/s, "").trim();
    if (!line) continue;
    // The line is not shown, since it may hold a secret.
    const fault = (what: string): OptionError =>
      new OptionError(`Line ${index + 1} of ${path} ${what}. Correct it.`);
    const indent = raw.search(/\S/);
    if (section && open && indent > open.indent) {
      const [, key, value] = /^(.*?)\s*=\s*(.*)$/s.exec(line) ?? [];
      if (section.get(open.key)) section.set(open.key, `${section.get(open.key)}\n${line}`);
      else if (key !== undefined) section.set(`${open.key}.${key}`, value);
      else throw fault("is not of the form name = value");
      continue;
    }
    const heading = /^\[(.+)\]/.exec(line)?.[1];
    if (heading) {
      if (sections.has(heading)) throw fault("repeats a section");
      [section, open] = [new Map(), undefined];
      sections.set(heading, section);
      continue;
    }
    const [, key, value] = /^([^=:]+?)\s*[=:]\s*(.*)$/s.exec(line) ?? [];
    if (!key) throw fault("is not of the form name = value");
    if (!section) throw fault("is under no heading such as [default]");
    open = { key: key.toLowerCase(), indent };
    if (section.has(open.key)) throw fault("repeats a setting");
    section.set(open.key, value);
  }
  return sections;
}
