import type { InputError } from "./errors.ts";
import type { FileSystem, FileVersion } from "./fs/file-system.ts";
import type { NoticeHandler, UnfinishedPart } from "./notices.ts";
import type { RecordReader } from "./read/record-reader.ts";

/** One file, folder, glob or URL, or several, which are read in the order given. */
export type Input = string | readonly string[];

/** Plans splits, and reads the records of any one of them without talking to the others. */
export interface InputFormat<K = unknown, V = unknown, S extends InputSplit = InputSplit> {
  getSplits(input: Input, options?: PlanOptions): Promise<S[]>;
  createRecordReader(split: S, options?: ReadOptions): RecordReader<K, V>;
}

/** A piece of the input. It is plain JSON, so any thread, process or machine can take it. */
export interface InputSplit {
  /** Its size, in bytes where the input has any. */
  length: number;
  /** The hosts that hold most of it, best first. Empty when no host is better than another. */
  hosts: string[];
}

/** A byte range of a file. It owns the records whose first byte it holds. */
export interface FileSplit extends InputSplit {
  /** An absolute local path, or a URL. */
  path: string;
  /** Offset of its first byte, which may fall inside a record of the split before. */
  start: number;
  /** The file as it was planned. Reading a file that has changed since is an error. */
  version?: FileVersion;
  /** Marks input of unknown length, such as a pipe. The split holds all of it. */
  isStream?: true;
  /** Saves the reader from finding its first record. Splits read the same without it. */
  checkpoint?: PlannedCheckpoint;
}

/** Ranges of several files, read one after another. */
export interface CombineFileSplit extends InputSplit {
  parts: FileSplit[];
}

/** A place where scanning can start: no record is under way at `offset`. `state` is JSON. */
export interface Checkpoint<S = unknown> {
  offset: number;
  state: S;
}

/** A checkpoint in a plan. */
export interface PlannedCheckpoint extends Checkpoint {
  /** The framing of the syntax that wrote it. A reader that frames in another way ignores it. */
  framing: string;
  /** The start of the split that it was made for. It says nothing about records before that. */
  cut: number;
}

/** What a reader delivers. */
export interface InputRecord<K, V> {
  /** The offset of the record's first byte, unless the format has keys of its own. */
  key: K;
  value: V;
  /** The file that it came from. */
  path: string;
}

/** Options for finding the files of an input. */
export interface ListOptions {
  /** With `false`, a folder inside an input folder is an error. Default: `true`. */
  recursive?: boolean;
  /** Allows files to be appended to. They are read up to their planned size, without an unfinished last record. */
  growing?: boolean;
  /** Takes each notice. Default: the first of each code is a process warning. */
  onNotice?: NoticeHandler;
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

/** Options for reading one split. */
export interface ReadOptions {
  /** Use this file system, in place of the one that the path's scheme names. */
  fs?: FileSystem;
  signal?: AbortSignal;
  /** Takes each bad record, in order, so that the read goes on. Throw to end it. */
  onBadRecord?(error: InputError): unknown;
  /** Takes each notice. Default: the first of each code is a process warning. */
  onNotice?: NoticeHandler;
  /** How many bytes are scanned at once. It never changes the records. Default: 120 KiB. */
  chunkSize?: number;
  /** Takes the place of the notice `UNFINISHED_RECORD`, and is told how many bytes were left out. */
  onUnfinished?(part: UnfinishedPart): unknown;
  /** Told where reading starts and stops at each cut, so that a runner can check that splits meet. */
  onSeam?(seam: Seam): unknown;
}

/** One side of a cut inside a file. */
export interface Seam {
  path: string;
  cut: number;
  /** Whether the split that reports it starts or ends at the cut. */
  side: "start" | "end";
  /** The first place from the cut on where no record is under way. */
  offset: number;
  /** On the `start` side, where the split ends. */
  end?: number;
}
