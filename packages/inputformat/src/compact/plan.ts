/** Looks at the top of every file, and groups those that can be joined: of one folder, one format and one header or schema. */
import { sep } from "node:path";
import {
  type Column,
  contentExtensionOf,
  countOf,
  type FileInputFormat,
  type FileSplit,
  type FileStatus,
  InputError,
  type InputSplit,
  isCompressed,
  OptionError,
  Pacer,
  Prefetcher,
  quoted,
  type ReadOptions,
  splitOf,
  totalLength,
} from "@inputformat/core";
import type { FormatEntry } from "@inputformat/formats/list";
import { entryByName, entryNamed, formatBySignature, glanceAt, TEXT } from "../describe/choice.ts";
import { binaryCheck } from "./binary.ts";
import { formatsFor, RawReader } from "./reading.ts";

const MOST_NAMED = 20;

export interface Planning {
  size: number;
  compress: boolean;
  /** The name of the format, if it is given. */
  format?: string;
  optionsOf(entry: FormatEntry): object;
  signal?: AbortSignal;
}

/** Files that are alike, and that one task joins. It is plain JSON. */
export interface Batch extends InputSplit {
  /** The path below the input, with a slash after each name. */
  folder: string;
  extension: string;
  format: string;
  options: object;
  isFormatGiven: boolean;
  files: FileSplit[];
  /** Set for a format with a `copier`. */
  columns?: Column[];
}

type Group = Pick<Batch, "folder" | "extension"> & { splits: FileSplit[] };

/** What files must share to be joined. */
interface Look {
  kind: string;
  columns?: Column[];
}

/** Throws one error for all the files that cannot be joined. `base` is the folder below which the input's folders are kept. */
export async function planBatches(files: FileStatus[], base: string, planning: Planning): Promise<Batch[]> {
  const batches: Batch[] = [];
  const faults: InputError[] = [];
  for (const { folder, extension, splits } of groupsOf(files, base)) {
    const entry = await entryFor(splits[0], planning).catch((error) => {
      if (!(error instanceof InputError) || error.code !== "NO_FORMAT") throw error;
      for (const { path } of splits) faults.push(error.at({ path }));
    });
    if (!entry) continue;
    const shared = {
      hosts: [],
      folder,
      extension,
      format: entry.name,
      options: planning.optionsOf(entry),
      isFormatGiven: planning.format !== undefined,
    };
    for (const { columns, alike } of await sortOut(splits, entry, shared, faults, planning.signal))
      for (const some of cutUp(alike, entry, planning))
        batches.push({ ...shared, length: totalLength(some), files: some, columns });
  }
  if (faults.length === 0) return batches;
  if (faults.length === 1) throw faults[0];
  const lines = faults.slice(0, MOST_NAMED).map(({ message }) => `\n  ${message}`);
  const more = faults.length > MOST_NAMED ? `\n  and ${faults.length - MOST_NAMED} more.` : "";
  throw new InputError(
    faults[0].code,
    `${countOf(faults.length, "file")} cannot be joined, so nothing was written:${lines.join("")}${more}`,
    { cause: faults[0] },
  );
}

function groupsOf(files: FileStatus[], base: string): Iterable<Group> {
  const groups = new Map<string, Group>();
  for (const file of files) {
    const names = file.path
      .slice(base.length)
      .split(sep === "/" ? sep : /[\\/]/)
      .slice(0, -1);
    if (!file.path.startsWith(base) || names.includes("..") || file.type !== "file")
      throw new InputError(
        "NOT_A_FILE",
        "This is not a file inside the input's folder. Give compact a folder of files.",
        { path: file.path },
      );
    if (file.length === 0) continue;
    const folder = names.map((name) => name && `${name}/`).join("");
    // The number of a rotated log is no extension.
    const extension = contentExtensionOf(file.path).replace(/^.*[^.a-z].*$/s, "");
    const group = groups.get(folder + extension) ?? { folder, extension, splits: [] };
    groups.set(folder + extension, group);
    group.splits.push(splitOf(file, 0, file.length, []));
  }
  return groups.values();
}

async function entryFor(file: FileSplit, { format }: Planning): Promise<FormatEntry> {
  const entry = format === undefined ? await entryByLook(file) : entryNamed(format);
  if (entry?.joiner ?? entry?.copier) return entry as FormatEntry;
  if (format !== undefined)
    throw new OptionError(`\`format\` must be text, csv, json or parquet, not ${quoted(format)}.`);
  throw new InputError(
    "NO_FORMAT",
    `Only text, CSV, JSON Lines and Parquet can be joined, and this is ${entry?.name}. Narrow the input with a glob.`,
  );
}

async function entryByLook(file: FileSplit): Promise<FormatEntry> {
  const named = entryByName(file.path) ?? TEXT;
  const known = named === TEXT ? await formatBySignature(file) : named;
  if (known) return known;
  // The look at each file meets the same fault, and reports it.
  const likely = (await glanceAt(file).catch(() => undefined))?.likely;
  if (!likely || (likely.joiner && likely.name !== "csv")) return TEXT;
  throw new InputError(
    "NO_FORMAT",
    `This looks like ${likely.name.toUpperCase()}, which joining as lines of text would spoil. Give \`format: ${likely.name}\`, or \`format: text\` if lines are meant.`,
  );
}

/** Groups the files that are alike, in their order, and adds to `faults` those that cannot be joined. */
async function sortOut(
  splits: FileSplit[],
  entry: FormatEntry,
  { options, isFormatGiven }: Pick<Batch, "options" | "isFormatGiven">,
  faults: InputError[],
  signal: AbortSignal | undefined,
): Promise<Iterable<Look & { alike: FileSplit[] }>> {
  const format = entry.copier
    ? entry.create(entry.copier.asStored(options, []))
    : formatsFor(entry, options).input;
  const kinds = new Map<string, Look & { alike: FileSplit[] }>();
  const prefetcher = Prefetcher.of(format, splits, { signal });
  const pacer = new Pacer();
  try {
    for (const [index, split] of splits.entries()) {
      const reading = { fs: prefetcher?.fileSystemAt(index), signal, onNotice() {} };
      try {
        const look = await (entry.copier
          ? lookAtSchema(format, split, reading)
          : lookAtTop(entry, format, split, reading, isFormatGiven));
        if (look) kinds.set(look.kind, kinds.get(look.kind) ?? { ...look, alike: [] });
        if (look) kinds.get(look.kind)?.alike.push(split);
      } catch (error) {
        if (!(error instanceof InputError) || error.code === "HTTP") throw error;
        faults.push(error);
      }
      if (pacer.isDue()) await pacer.pause();
    }
  } finally {
    prefetcher?.close();
  }
  return kinds.values();
}

async function lookAtSchema(format: FileInputFormat, split: FileSplit, options: ReadOptions): Promise<Look> {
  let columns: Column[] = [];
  const reader = format.createRecordReader(split, {
    ...options,
    onColumns(names, _path, typeOf) {
      columns = names.map((name) => ({ name, type: typeOf?.(name) }));
    },
  });
  await reader.next().finally(() => reader.close());
  return { kind: JSON.stringify(columns), columns };
}

/** Gives `undefined` for a file with nothing to copy. */
async function lookAtTop(
  entry: FormatEntry,
  format: FileInputFormat,
  split: FileSplit,
  options: ReadOptions,
  isFormatGiven: boolean,
): Promise<Look | undefined> {
  const reader = new RawReader(entry, format, split, options);
  try {
    const batch = await reader.next();
    const { layout, content } = reader;
    if (!layout)
      throw new InputError(
        "NO_FORMAT",
        "This file does not have a record on each line, so it cannot be joined. Convert it with read --out-file, or all with read --out --part-size.",
        { path: split.path },
      );
    const refuseBinary = binaryCheck(split.path, entry, isFormatGiven);
    for (const record of batch ?? []) {
      const { bytes, offset } = reader.sourceOf(record);
      refuseBinary(bytes, offset ?? 0);
    }
    return batch || layout.top?.length ? { kind: `${content.charset.name} ${layout.kind}` } : undefined;
  } finally {
    await reader.close();
  }
}

/** Makes a task for each joined file, if its size follows from those of its inputs. With compression, one task takes all the files. */
function* cutUp(
  files: FileSplit[],
  entry: FormatEntry,
  { size, compress }: Planning,
): Generator<FileSplit[]> {
  const isForeseen = entry.copier || !(compress || files.some(({ path }) => isCompressed(path)));
  let [start, bytes] = [0, 0];
  for (const [at, { length }] of files.entries()) {
    if (isForeseen && at > start && bytes + length > size) {
      yield files.slice(start, at);
      [start, bytes] = [at, 0];
    }
    bytes += length;
  }
  yield files.slice(start);
}
