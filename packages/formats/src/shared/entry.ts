/** How a format describes itself to the command line. */
import { type BlockOutputFormat, checkNames, type FileInputFormat } from "@inputformat/core";
import type { Describer, Leaf } from "./describer.ts";

/** How the command line offers a format. */
export interface FormatEntry {
  /** The value of `--format`. */
  name: string;
  /** The extensions that choose it, in lower case with their dots. */
  extensions: string[];
  /** Its options by name. Each becomes a flag in kebab case. */
  flags: Record<string, Flag>;
  /** Takes what the flags gave, as JSON. The constructor checks it. */
  create(options: object): FileInputFormat<unknown, unknown>;
  /** How its files start, as latin1, if that is enough to choose it where a name says nothing. */
  signature?: RegExp;
  /** How a binary file surely starts, and what a text format that meets one says that it is. */
  asText?: [start: RegExp, what: string];
  /** Whether a file starts as this plug-in's files do. It serves in place of `signature`. */
  sniff?(bytes: Buffer): boolean;
  /** Whether it is a plug-in, which takes any option. */
  isPlugin?: boolean;
  describer?: Describer;
  /** For a binary format, the values of a record that `describe` may propose as fields. */
  describeValues?(record: unknown): Leaf[];
  /** With this, `compact` can join its files. */
  joiner?: Joiner;
  /** With this, `read` and `compact` keep the types of its columns when they write the same format. */
  copier?: Copier;
  /** The options with which `count` checks the same records, and builds no values. */
  forCounting?(options: object): object;
  /** What `read` should do to each value before it prints it, if anything. */
  presenter?(options: object): ((value: unknown) => unknown) | undefined;
}

/** How a typed file's values get into another of its format with no change. */
interface Copier {
  /** The options with which values come as they are stored, but for the columns in `except`. Only its own output format can take those. */
  asStored(options: object, except: readonly string[]): object;
  output(isCompressed: boolean): BlockOutputFormat;
}

/** How the records of several files make one. */
export interface Joiner {
  /** The options with which to copy a file's records, if a read leaves out some that another read may want. */
  forCopying?(given: object): object;
  /** The options with which a user reads the joined file, if it lacks something that the given ones skip. */
  forJoined?(given: object): object;
  /** Takes the `header` of a file's head. It gives `undefined` for a file that cannot be joined. */
  layoutOf(header: never): JoinedLayout | undefined;
}

export interface JoinedLayout {
  /** Only files for which this is the same are joined. */
  kind: string;
  /** The lines above the records. */
  top?: Uint8Array[];
  /** What ends a record. Default: a line end. */
  terminator?: Uint8Array;
}

/** How an option is written on the command line. */
export interface Flag {
  /** A `marker` is text in which `\t`, `\n`, `\r` and `\x01` are understood. `texts` may be repeated. A `list` has commas, and a `path` dots. */
  type:
    | "text"
    | "texts"
    | "marker"
    | "list"
    | "path"
    | "pattern"
    | "count"
    | "size"
    | "json"
    | "fields"
    | "switch";
  /** Reads the text of a flag of the type `fields` or `json`, unless that is JSON. */
  parse?(text: string): unknown;
  /** The way back from `parse`, for a command that `describe` prints. If it gives `undefined`, the value is printed as JSON. */
  write?(value: never): string | undefined;
  help: string;
  /** If the option can be `false`, what that means. It adds a `--no-` flag. */
  helpIfFalse?: string;
  /** With `true`, the flag goes to `presenter`, and is no option of the constructor. */
  isForPrinting?: boolean;
}

/** For the flags of each text format. */
export const TEXT_FLAGS: Record<string, Flag> = {
  encoding: { type: "text", help: "such as windows-1252 or gbk (default: by BOM, else UTF-8)" },
};

/** The options that every format takes, and that have flags. */
export const COMMON_FLAGS: Record<string, Flag> = {
  maxRecordBytes: { type: "size", help: "refuse longer records (default: 16M for CSV, else 256M)" },
  partitions: {
    type: "switch",
    help: "add the name=value folders of each file as columns (default: in read and describe, unless columns are chosen)",
    helpIfFalse: "leave those out",
  },
};

/** The options that only shape a record's value. */
export const VALUE_OPTIONS: string[] = [
  "fields",
  "columns",
  "select",
  "entries",
  "decimal",
  "thousands",
  "dateOrder",
  "timeZone",
  "partitions",
];

/** Refuses options that a format does not have. A subclass may add its own, so only near misses count there. */
export function checkEntryOptions(entry: FormatEntry, options: object, isSubclass: boolean): void {
  const flags = Object.entries({ ...entry.flags, ...COMMON_FLAGS }).filter(([, flag]) => !flag.isForPrinting);
  checkNames(options, [...flags.map(([name]) => name), "minSize", "maxSize"], isSubclass);
}
