/** Presents the keys of a bucket, which has no folders, as files and folders. */
import { type FileStatus, type FileVersion, isFolderMarker, OBJECT_BLOCK_SIZE } from "@inputformat/core";
import type { Page } from "./pages.ts";

export function objectStatus(path: string, version: FileVersion): FileStatus {
  return { path, type: "file", length: version.size, blockSize: OBJECT_BLOCK_SIZE, version };
}

/** The version of an object. Servers differ in whether a listing quotes an ETag, and a range of an empty object gives none. */
export function versionOf(size: number, tag: string): FileVersion {
  return { size, tag: size === 0 || tag === "" ? "" : `"${tag.replaceAll('"', "")}"` };
}

export function folderStatus(path: string): FileStatus {
  return { path, type: "folder", length: 0, blockSize: OBJECT_BLOCK_SIZE };
}

/** The entries of one folder, gathered from pages. */
export class Tree {
  readonly #root: string;
  readonly #prefix: string;
  readonly #top: FileStatus[] = [];
  /** The folders at any depth, by their paths. */
  readonly #folders = new Map<string, FileStatus>();

  /** `root` is the URL of the bucket, and `prefix` ends with a slash unless it is empty. */
  constructor(root: string, prefix: string) {
    this.#root = root;
    this.#prefix = prefix;
  }

  add({ objects, prefixes }: Page): void {
    for (const { key, size, tag } of objects) {
      const entries = this.#entriesAround(key);
      // An empty object whose key ends in a slash only marks a folder.
      if (size > 0 || !key.endsWith("/")) entries.push(objectStatus(this.#root + key, versionOf(size, tag)));
    }
    for (const prefix of prefixes)
      this.#folder(prefix.slice(0, -1), this.#entriesAround(prefix.slice(0, -1)));
  }

  get entries(): FileStatus[] {
    const isEntry = (entry: FileStatus): boolean => !isFolderMarker(entry, this.#folders);
    for (const folder of this.#folders.values()) folder.entries &&= folder.entries.filter(isEntry);
    return this.#top.filter(isEntry);
  }

  /** The entries of the folder that holds a key. Slashes in a row count as one. */
  #entriesAround(key: string): FileStatus[] {
    let entries = this.#top;
    for (let slash = key.indexOf("/", this.#prefix.length); slash >= 0; slash = key.indexOf("/", slash + 1)) {
      if (slash === 0 || key[slash - 1] === "/") continue;
      const folder = this.#folder(key.slice(0, slash), entries);
      folder.entries ??= [];
      entries = folder.entries;
    }
    return entries;
  }

  #folder(key: string, parent: FileStatus[]): FileStatus {
    const path = this.#root + key;
    const folder = this.#folders.get(path) ?? folderStatus(path);
    if (!this.#folders.has(path)) parent.push(folder);
    this.#folders.set(path, folder);
    return folder;
  }
}
