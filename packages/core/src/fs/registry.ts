/** Finds the file system for a path, by its scheme. */
import { InputError } from "../base/errors.ts";
import { lookingInside, splitMemberPath } from "./archives.ts";
import type { FileSystem } from "./file-system.ts";
import { localFileSystem } from "./local.ts";
import { schemeOf } from "./paths.ts";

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
  const scheme = schemeOf(path);
  if (scheme === undefined) return localFileSystem;
  const open = openers.get(scheme);
  if (open) return open(path);
  const reason = `No file system handles ${scheme}:// URLs. Add one with registerFileSystem().`;
  throw new InputError("UNKNOWN_SCHEME", reason);
}

/** The file system to open a path with: the one given or else the one that its scheme names, or that of an archive on it. */
export function fileSystemFor(path: string, given: FileSystem | undefined): FileSystem {
  return lookingInside(path, given ?? fileSystemOf(path));
}

/** How many calls about such a path to have under way. A portable file system leaves that to the one that the path names. */
export function concurrencyOf(path: string, given: FileSystem | undefined): number {
  if (given && !given.portable) return (!splitMemberPath(path) && given.concurrency) || 1;
  const scheme = path.startsWith("/") ? undefined : schemeOf(path);
  return (scheme && !splitMemberPath(path) && openers.get(scheme)?.(path).concurrency) || 1;
}
