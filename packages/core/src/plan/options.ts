/** The options of a listing and of a plan. */
import type { InputError } from "../base/errors.ts";
import type { NoticeHandler } from "../base/notices.ts";
import type { FileStatus, FileSystem } from "../fs/file-system.ts";
import type { Walkers } from "./walkers.ts";

/** One file, folder, glob or URL, or several, which are read in the order given. */
export type Input = string | readonly string[];

/** Options for finding the files of an input. */
export interface ListOptions {
  /** With `false`, a folder inside an input folder is an error. Default: `true`. */
  recursive?: boolean;
  /** Allows files to be appended to. They are read up to their planned size, without an unfinished last record. */
  growing?: boolean;
  /** Takes each notice. Default: the first of each code is a process warning. */
  onNotice?: NoticeHandler;
  /** Takes the fault of an archive that cannot be listed, which is then left out. */
  onBadFile?(error: InputError): unknown;
  /** Use this file system, in place of the one that each path's scheme names. */
  fs?: FileSystem;
  signal?: AbortSignal;
}

/** The split size is `max(minSize, min(maxSize, total / numSplits, blockSize))`. */
export interface PlanOptions extends ListOptions {
  minSize?: number;
  maxSize?: number;
  numSplits?: number;
  /** With `false`, planning never walks a file. Its splits are the same, but may be slow to start. */
  checkpoints?: boolean;
}

const HINTS = Symbol("hints");

/** What a job or a command adds to the public options. It travels under a symbol, so a subclass passes it on unawares. */
export interface PlanHints {
  /** The files of this very `input`, if the caller has listed it already. */
  listed?: { input: Input; files: FileStatus[] };
  /** The real path of a folder to leave out of the listing: a job's own output. */
  outputFolder?: string;
  /** Whether a folder or a glob may have no files. */
  mayBeEmpty?: boolean;
  /** The size to cut by, for a plan whose options and format choose none. */
  splitSize?(files: FileStatus[]): number;
  /** The workers that can walk a file as `reading` does, if any. */
  walkersFor?(file: FileStatus, reading: object): Walkers | undefined;
}

export function hintsOf(options: object): PlanHints {
  return (options as { [HINTS]?: PlanHints })[HINTS] ?? {};
}

export function withHints<Options extends PlanOptions>(options: Options, hints: PlanHints): Options {
  return { ...options, [HINTS]: { ...hintsOf(options), ...hints } };
}
