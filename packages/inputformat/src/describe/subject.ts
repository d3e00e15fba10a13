/** Turns the input of `describe` into what it is to look at: files of one format. */
import {
  countOf,
  type FileStatus,
  type FileSystem,
  type ListOptions,
  publicPath,
  withMembers,
} from "@inputformat/core";
import type { FormatEntry } from "@inputformat/formats/list";
import { type Subject, TOP_BYTES } from "./description.ts";
import { entriesOf, entryByName, TEXT } from "./entries.ts";
import { narrowings } from "./mixed-input.ts";
import type { Options } from "./remedies.ts";
import { replaying } from "./replay.ts";
import { formatByContent, formatBySignature, sampleOf } from "./sample.ts";

interface Request {
  /** The input as it was named, and its files. */
  paths: string[];
  listed: FileStatus[];
  listOptions: ListOptions;
  stated: FormatEntry | undefined;
  encoding: string | undefined;
  /** The user's options, once the format is known. */
  optionsFor(entry: FormatEntry): Options;
}

export interface NamedSubject extends Subject {
  /** What a command has to name to read these files. */
  inputs: string[];
  /** Whether such a command needs no `--format`. */
  isNamed: boolean;
  /** If the input mixes formats, the extensions of these files. */
  only: string[] | undefined;
  assumed: string[];
}

export async function subjectOf({
  paths,
  listed,
  listOptions,
  stated,
  encoding,
  optionsFor,
}: Request): Promise<NamedSubject> {
  const opensArchives = !stated || stated.flags.encoding || stated.signature;
  const all = opensArchives ? await withMembers(listed, listOptions, () => true) : listed;
  const [narrowed] = !stated && entriesOf(all).size > 1 ? await narrowings(all, paths, listOptions.fs) : [];
  const chosen = narrowed?.files ?? all;
  const filled = chosen.filter(({ length, type }) => length > 0 || type === "stream");
  const files = filled.length > 0 ? filled : chosen.slice(0, 1);
  const fs = replaying(files, listOptions.fs);
  const { entry, sample } = await formatOf(files[0], stated, fs, encoding);
  return {
    entry,
    files,
    fs,
    sample,
    given: optionsFor(entry),
    inputs: narrowed?.inputs ?? paths,
    isNamed: [...entriesOf(chosen).keys()].every((named) => named === entry) && stated !== TEXT,
    only: narrowed && entry.extensions,
    assumed: narrowed ? [leftOut(all, chosen, entry)] : [],
  };
}

/** The format that was stated, or else that the file's name or content shows, and the top of the file if it is text. */
async function formatOf(
  file: FileStatus,
  stated: FormatEntry | undefined,
  fs: FileSystem | undefined,
  encoding: string | undefined,
): Promise<Pick<Subject, "entry" | "sample">> {
  const named = stated ?? entryByName(file.path) ?? TEXT;
  const isUndecided = !stated && !named.describer && !named.isPlugin && !named.flags.header;
  const entry = (isUndecided && file.type === "file" && (await formatBySignature(file, fs))) || named;
  if (!entry.flags.encoding || entry.isPlugin) return { entry, sample: undefined };
  const sample = await sampleOf(file, TOP_BYTES, fs, encoding);
  return { entry: (isUndecided && (await formatByContent(sample))) || entry, sample };
}

function leftOut(all: FileStatus[], chosen: FileStatus[], { name }: FormatEntry): string {
  const kept = new Set(chosen);
  const others = all.filter((file) => !kept.has(file));
  const example = `${others.length > 1 ? "such as " : ""}${publicPath(others[0].path)}`;
  return `The input mixes formats, and only its ${name} files are described. That leaves out ${countOf(others.length, "file")}, ${example}.`;
}
