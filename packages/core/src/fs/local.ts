/** The file system of this machine. */
import * as fs from "node:fs";
import { dirname, isAbsolute, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { getSystemErrorMap, promisify } from "node:util";
import { isMainThread } from "node:worker_threads";
import { InputError } from "../base/errors.ts";
import { Pacer } from "../base/pacer.ts";
import { DEFAULT_BLOCK_SIZE, type FileStatus, type FileSystem, type FileVersion } from "./file-system.ts";
import { stampOf } from "./stamp.ts";
import { openStream } from "./stream.ts";
import { isSameVersion } from "./versions.ts";

/** A trip through the thread pool costs more than reading a small file, and a worker may block. */
const io = isMainThread
  ? {
      open: promisify(fs.open),
      fstat: promisify(fs.fstat),
      read: promisify(fs.read),
      close: promisify(fs.close),
    }
  : {
      open: fs.openSync,
      fstat: fs.fstatSync,
      read: (fd: number, into: Uint8Array, at: number, length: number, from: number | null) => ({
        bytesRead: fs.readSync(fd, into, at, length, from),
      }),
      close: fs.closeSync,
    };

/** A listing checks whether to pause after this many entries. */
const STATS_PER_LOOK = 32;

/** The disks of this machine. It takes paths and `file:` URLs. */
export const localFileSystem: FileSystem = {
  portable: true,

  async stat(path) {
    const full = absolute(path);
    return statusAt(full, followLinks(full));
  },

  async list(path) {
    for await (const statuses of listInRuns(path, Infinity)) return statuses;
    return [];
  },

  async open(given, { signal, version } = {}) {
    const path = isAbsolute(given) ? given : absolute(given);
    let fd: number;
    try {
      // A pipe read through the thread pool could not be interrupted, and would even hold up exit.
      const isPipe = isMainThread && fs.statSync(path).isFIFO();
      fd = await io.open(path, fs.constants.O_RDONLY | (isPipe ? fs.constants.O_NONBLOCK : 0));
      if (isPipe)
        return openStream(
          path,
          new (process.getBuiltinModule("node:net").Socket)({ fd, readable: true, writable: false }),
          signal,
        );
    } catch (error) {
      throw unreadable(path, error);
    }
    let next = 0;
    let hasSeeked = false;
    // A file with a planned version cannot be in /proc, so its links need not be resolved.
    const realPath = version ? path : followLinks(path);
    let opened: FileStatus | undefined;
    return {
      async stat() {
        const stats = await io.fstat(fd);
        const now = statusOf(path, realPath, stats);
        now.birthTime = stats.birthtimeMs;
        opened ??= now;
        // Moving an open file changes its stamp, and not the bytes that are being read.
        if (
          now.version &&
          now.version.stamp !== opened.version?.stamp &&
          statusAt(path, realPath)?.id !== now.id
        )
          now.version.stamp = opened.version?.stamp;
        return now;
      },
      async read(into, position) {
        // Pipes refuse any position, so give one only once the reader has jumped.
        hasSeeked ||= position !== next;
        try {
          const { bytesRead } = await io.read(fd, into, 0, into.length, hasSeeked ? position : null);
          next = position + bytesRead;
          return bytesRead;
        } catch (error) {
          throw unreadable(path, error);
        }
      },
      close: async () => io.close(fd),
    };
  },

  async getBlockLocations() {
    return [];
  },
};

/** The entries of a folder in the order of their names, so many at a time. Each is looked at only when its turn comes. */
export async function* listInRuns(path: string, length: number): AsyncGenerator<FileStatus[]> {
  const folder = absolute(path);
  const [prefix, realPrefix] = [folder, followLinks(folder)].map((name) => join(name, sep));
  const entries = await fs.promises
    .readdir(folder, { withFileTypes: true })
    .catch((error) => Promise.reject(unreadable(folder, error)));
  const statusOfEntry = (entry: fs.Dirent): FileStatus => {
    const child = prefix + entry.name;
    const inRealFolder = prefix === realPrefix ? child : realPrefix + entry.name;
    const realPath = entry.isSymbolicLink() ? followLinks(child) : inRealFolder;
    const status = statusAt(child, realPath) ?? broken(child, VANISHED);
    const loops = status.type === "folder" && entry.isSymbolicLink() && isLinkCycle(child);
    return loops ? broken(child, LOOP) : status;
  };
  entries.sort((a, b) => (a.name < b.name ? -1 : 1));
  const pacer = new Pacer();
  for (let from = 0; from < entries.length; from += length) {
    const statuses: FileStatus[] = [];
    const end = Math.min(from + length, entries.length);
    for (let at = from; at < end; at += STATS_PER_LOOK) {
      statuses.push(...entries.slice(at, Math.min(at + STATS_PER_LOOK, end)).map(statusOfEntry));
      if (pacer.isDue()) await pacer.pause();
    }
    yield statuses;
  }
}

/** Reads a whole file in a worker, which may block. Gives `false` if anything is amiss, for the usual way of reading to word it. */
export function readAtOnce(path: string, planned: FileVersion, into: Uint8Array): boolean {
  if (isMainThread || !isAbsolute(path)) return false;
  let fd: number | undefined;
  try {
    fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    const count = fs.readSync(fd, into, 0, planned.size, 0);
    const { version } = statusOf(path, path, fs.fstatSync(fd));
    return count === planned.size && version !== undefined && isSameVersion(version, planned);
  } catch {
    return false;
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
}

/** The kernel makes up the files under /proc and /sys as they are read, and their sizes too. */
const VIRTUAL_FILES = /^\/(proc|sys)\//;
const VANISHED = "It was listed but cannot be found: it was just removed, or its name is not UTF-8.";
const LOOP = "This link leads back to a folder that holds it. Remove it, or use a glob that skips it.";
const DANGLING = "This link points to nothing. Remove it, or restore its target.";

function absolute(path: string): string {
  if (!path.startsWith("file://")) return resolve(path);
  try {
    return fileURLToPath(path);
  } catch (cause) {
    throw new InputError("NOT_FOUND", "This is not the URL of a local file. Give its path.", { path, cause });
  }
}

/** A path that cannot be resolved, such as that of a pipe, stands for itself. */
export function followLinks(path: string): string {
  try {
    return fs.realpathSync.native(path);
  } catch {
    return path;
  }
}

function statusAt(path: string, realPath: string): FileStatus | undefined {
  try {
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    if (stats) return statusOf(path, realPath, stats);
    return fs.lstatSync(path, { throwIfNoEntry: false }) && broken(path, DANGLING);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOTDIR" || code === "ENAMETOOLONG") return undefined;
    return broken(path, unreadable(path, error).reason);
  }
}

function statusOf(path: string, realPath: string, stats: fs.Stats): FileStatus {
  const blockSize = DEFAULT_BLOCK_SIZE;
  let status: FileStatus;
  if (stats.isDirectory()) {
    status = { path, type: "folder", length: 0, blockSize };
  } else if (!stats.isFile() || VIRTUAL_FILES.test(path) || VIRTUAL_FILES.test(realPath)) {
    status = { path, type: "stream", length: 0, blockSize };
  } else {
    const version = { size: stats.size, tag: String(stats.mtimeMs), stamp: stampOf(stats) };
    status = { path, type: "file", length: stats.size, blockSize, version, id: stats.ino };
  }
  if (realPath !== path) status.realPath = realPath;
  return status;
}

function broken(path: string, problem: string): FileStatus {
  return { path, type: "broken", length: 0, blockSize: DEFAULT_BLOCK_SIZE, problem };
}

/** Whether a link leads to one of the folders on the way to it. */
function isLinkCycle(link: string): boolean {
  const target = fs.realpathSync(link);
  for (let folder = dirname(link); ; folder = dirname(folder)) {
    if (fs.realpathSync(folder) === target) return true;
    if (folder === dirname(folder)) return false;
  }
}

function unreadable(path: string, cause: unknown): InputError {
  const { code, errno = 0, message } = cause as NodeJS.ErrnoException;
  if (code === "ENOENT") {
    return new InputError("NOT_FOUND", "No such file. Check the path.", { path, cause });
  }
  const why = getSystemErrorMap().get(errno)?.[1] ?? message;
  const remedy = code === "EACCES" ? "Give this user access" : "Fix it";
  const reason = `Cannot be read: ${why} (${code}). ${remedy}, or leave it out of the input.`;
  return new InputError("UNREADABLE", reason, { path, cause });
}
