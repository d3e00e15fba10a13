/** Archives as folders. `export.zip!/2026/a.csv` is a file inside one, on whatever file system holds that. */
import type { FileSystem } from "./file-system.ts";
import { extensionOf } from "./paths.ts";

type ArchiveOpener = (holder: FileSystem) => FileSystem;

const openers = new Map<string, ArchiveOpener>();

/** `open` gives a file system that looks inside the archives of another, and passes other paths on to it. */
export function registerArchive(extension: string, open: ArchiveOpener): void {
  const opened = new WeakMap<FileSystem, FileSystem>();
  openers.set(extension, (holder) => {
    if (!opened.has(holder)) opened.set(holder, open(holder));
    return opened.get(holder) as FileSystem;
  });
}

export function isArchive(path: string): boolean {
  return openers.has(extensionOf(path));
}

/** The path of a member, or with "" of the archive's top folder. A URL's query stays at its end. */
export function memberPath(archive: string, member: string): string {
  if (!isWebUrl(archive)) return `${archive}!/${member}`;
  return archive.replace(/(?=[?#])|$/, () => `!/${member.replace(/[%?#]/g, encodeURIComponent)}`);
}

/** The way back from `memberPath`, for a path that leads into an archive. */
export function splitMemberPath(path: string): { archive: string; member: string } | undefined {
  if (!path.includes("!/")) return undefined;
  const [, start, query = ""] = isWebUrl(path) ? (/^([^?#]*)(.*)$/s.exec(path) as string[]) : [path, path];
  for (let at = start.indexOf("!/"); at >= 0; at = start.indexOf("!/", at + 1)) {
    if (!isArchive(start.slice(0, at))) continue;
    const member = start.slice(at + 2);
    return {
      archive: start.slice(0, at) + query,
      member: isWebUrl(path) ? member.replace(/%(25|3F|23|20)/gi, decodeURIComponent) : member,
    };
  }
  return undefined;
}

/** The file system for a path that `holder` has, or that is inside an archive of `holder`. */
export function lookingInside(path: string, holder: FileSystem): FileSystem {
  const archive = holder.hasData === false ? undefined : splitMemberPath(path)?.archive;
  return archive === undefined ? holder : (openers.get(extensionOf(archive)) as ArchiveOpener)(holder);
}

export function isWebUrl(path: string): boolean {
  return /^https?:\/\//i.test(path);
}

/** The file in which a path's bytes are stored: the path itself, or the outermost archive that it leads into. */
export function storedPathOf(path: string): string {
  return splitMemberPath(path)?.archive ?? path;
}
