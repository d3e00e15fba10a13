/** Finds the file system for a path, by its scheme. */
import { InputError } from "../base/errors.ts";
import type { FileSystem } from "./file-system.ts";
import { localFileSystem } from "./local.ts";
import { openStream, streamStatus } from "./stream.ts";

const openers = new Map<string, (url: string) => FileSystem>([["file", () => localFileSystem]]);

/**
 * Makes `open` supply the file system for URLs that start with `scheme://`. Each thread has its
 * own registry, so a job registers its file systems in the job module.
 */
export function registerFileSystem(scheme: string, open: (url: string) => FileSystem): void {
  openers.set(scheme.toLowerCase().replace(/:$/, ""), open);
}

/** The file system that holds a path or URL. */
export function fileSystemOf(path: string): FileSystem {
  const scheme = /^([a-z][a-z\d+.-]+):\/\//i.exec(path)?.[1].toLowerCase();
  if (scheme === undefined) return localFileSystem;
  const open = openers.get(scheme);
  if (open) return open(path);
  const reason = `No file system handles ${scheme}:// URLs. Add one with registerFileSystem().`;
  throw new InputError("UNKNOWN_SCHEME", reason);
}

/** The `path` of records that come from a stream. */
export const STREAM_PATH = "-";

/** The usual file systems, in which the path `-` is this stream. */
export function withStream(stream: AsyncIterable<Uint8Array>): FileSystem {
  return {
    stat: async (path, options) =>
      path === STREAM_PATH ? streamStatus(path) : fileSystemOf(path).stat(path, options),
    list: (path) => fileSystemOf(path).list(path),
    open: async (path, options) =>
      path === STREAM_PATH
        ? openStream(path, stream, options?.signal)
        : fileSystemOf(path).open(path, options),
    getBlockLocations: (file) => fileSystemOf(file.path).getBlockLocations(file),
  };
}

export function isStream(input: unknown): input is AsyncIterable<Uint8Array> {
  return Symbol.asyncIterator in Object(input);
}
