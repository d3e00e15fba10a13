/** The interface that every kind of storage implements. */
import type { FileWriter } from "./file-writer.ts";

/** Where files are kept. Paths use `/` between names, or the local separator on a local disk. */
export interface FileSystem {
  /** Resolves to `undefined` when nothing has this path. */
  stat(path: string, options?: StatOptions): Promise<FileStatus | undefined>;
  /** The entries of a folder, in any order. */
  list(path: string, options?: FolderOptions): Promise<FileStatus[]>;
  open(path: string, options?: OpenOptions): Promise<OpenFile>;
  /** All blocks of the file, in order. Empty where no host is nearer to the data than another. */
  getBlockLocations(file: FileStatus): Promise<BlockLocation[]>;
  /** With this, its URLs can be a job's `out` or `outFile`. */
  writer?(): Promise<FileWriter>;
  /**
   * Whether any thread can open its paths without being handed this object. A job that is given
   * a file system which is not portable runs in the calling thread.
   */
  readonly portable?: boolean;
  /** With `false`, it only describes files, and planning opens none. */
  readonly hasData?: boolean;
  /** Whether a version's `tag` is made from the content, so that two files with one tag are equal. */
  readonly hasContentTags?: boolean;
  /** If it is a cluster, the rack of each of its hosts, also of those that hold nothing. */
  readonly racks?: Readonly<Record<string, string>>;
  /** Where each call waits on a network, how many a thread should have under way. Default: 1. */
  readonly concurrency?: number;
  /** For a listing that names no hosts: whether they are only unknown, or it is of an object store, which has none. */
  readonly hosts?: "unknown" | "none";
}

/** What a file system may make use of when it looks at a path. */
export interface StatOptions {
  signal?: AbortSignal;
  /** With `true`, the path comes from a listing, so the login that was given for that listing holds for it. */
  isListed?: boolean;
}

/** What a file system may make use of when it lists a folder. */
export interface FolderOptions {
  signal?: AbortSignal;
  /** With `true`, the caller goes on into every folder inside, so it helps to give their `entries` too. */
  isDeep?: boolean;
  /** The caller wants only the entries whose names start with this, so the others may be left out. */
  prefix?: string;
}

/** What a file system knows about one path. */
export interface FileStatus {
  /** The full form of the path, which is enough for another process to open it. */
  path: string;
  /** A `stream`, such as a pipe, has no known size and can be read once, from its start. */
  type: "file" | "folder" | "stream" | "broken";
  length: number;
  blockSize: number;
  version?: FileVersion;
  /** Stays the same until the file is replaced, as an inode does. */
  id?: number | string;
  /** When an open file was made. This tells it from a deleted file that had the same `id`. */
  birthTime?: number;
  /** Its path with all links followed, where that differs. A listing takes each real path once. */
  realPath?: string;
  /** With `true`, a file whose name says that it is compressed may arrive decompressed, as from some web servers. */
  mayBeDecompressed?: boolean;
  /** The `name=value` folders between the input that was named and this file. A listing sets it. */
  partitions?: Record<string, string | null>;
  /** What a folder holds, if the listing that found it has found that too. */
  entries?: FileStatus[];
  /** Why a `broken` entry cannot be read. It is an error only if the input takes it in. */
  problem?: string;
}

/** Tells one state of a file from another. */
export interface FileVersion {
  size: number;
  /** Changes whenever the content does: a modification time, or an ETag. */
  tag: string;
  /** Tells a local file from another of the same size and time. It counts only on the machine that took it. */
  stamp?: string;
  /** With `true`, the file may be appended to, and `tag` describes its first `size` bytes. */
  growing?: true;
}

/** What a file system may make use of when it opens a file. */
export interface OpenOptions {
  /** Ends a read that may wait for long. */
  signal?: AbortSignal;
  /** The version that the caller expects. */
  version?: FileVersion;
  /** With `true`, the path was listed as a stream, and the caller reads it once from its start. */
  isStream?: boolean;
}

/** A file that is open for reading. */
export interface OpenFile {
  /** The file as it is now. */
  stat(): Promise<FileStatus>;
  /**
   * Reads at least one byte into the start of `into`, and returns how many; 0 at the end.
   * `until` is a hint: the offset up to which the next reads are likely to follow on.
   */
  read(into: Uint8Array, position: number, until?: number): Promise<number>;
  close(): Promise<void>;
}

/** One block of a file, and its replicas. */
export interface BlockLocation {
  offset: number;
  length: number;
  hosts: string[];
  /** The rack of each host, in the same order. */
  racks: string[];
}

/** The block size of file systems that have none of their own. */
export const DEFAULT_BLOCK_SIZE: number = 64 * 2 ** 20;
/** What Hadoop's S3A takes as the block size of an object. */
export const OBJECT_BLOCK_SIZE: number = 32 * 2 ** 20;
