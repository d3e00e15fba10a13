/** Finds, lists and opens objects. */
import {
  type FileStatus,
  type FileVersion,
  type FileWriter,
  type FolderOptions,
  GLOB_CHARACTERS,
  InputError,
  type OpenFile,
  type OpenOptions,
} from "@inputformat/core";
import type { Remote } from "../http/remote.ts";
import { S3Client } from "./client.ts";
import { type Location, locationOf } from "./location.ts";
import { probeObject, S3Object } from "./object.ts";
import type { S3Options } from "./options.ts";
import { type Page, pagesOf } from "./pages.ts";
import { AccessDenied } from "./refusal.ts";
import { folderStatus, Tree } from "./tree.ts";

/** If a page holds more folders than this, they are small, and one listing of them all takes fewer requests than one of each. */
const FEW_FOLDERS = 8;

export class S3Store {
  readonly #options: S3Options;
  readonly #client: S3Client;

  constructor(options: S3Options) {
    this.#options = options;
    this.#client = new S3Client(this.#options);
  }

  async stat(path: string, { signal }: OpenOptions = {}): Promise<FileStatus | undefined> {
    const location = locationOf(path);
    if (!location) return undefined;
    const remote = this.#remote(path, signal);
    const prefix = prefixOf(location);
    let object: FileStatus | undefined;
    let refusal: AccessDenied | undefined;
    try {
      if (location.key !== prefix) object = await probeObject(this.#client, remote, location);
    } catch (error) {
      // Keys that may read only what is below a prefix are denied its bare name.
      if (error instanceof AccessDenied) refusal = error;
      else if ((error as InputError).code !== "NOT_FOUND") throw error;
    }
    if (object?.length) return object;
    try {
      for await (const { objects } of pagesOf(this.#client, remote, location.bucket, {
        prefix,
        "max-keys": "1",
      }))
        if (objects.length > 0 || prefix === "") return folderStatus((location.root + prefix).slice(0, -1));
    } catch (error) {
      if (!object) throw refusal ?? error;
    }
    if (refusal && !GLOB_CHARACTERS.test(location.key)) throw refusal;
    return object;
  }

  async list(
    path: string,
    { signal, isDeep, prefix: start = "" }: FolderOptions = {},
  ): Promise<FileStatus[]> {
    const location = locationOf(path);
    if (!location) return [];
    const prefix = prefixOf(location);
    const pages = (filter: Record<string, string>): AsyncGenerator<Page> =>
      pagesOf(this.#client, this.#remote(path, signal), location.bucket, filter);
    const tree = new Tree(location.root, prefix);
    if (isDeep && !start) {
      const all = pages({ prefix });
      const first = (await all.next()).value as Page;
      if (!first.token || !hasLargeFolders(first, prefix)) {
        tree.add(first);
        for await (const page of all) tree.add(page);
        return tree.entries;
      }
    }
    // A folder with an empty name has no path of its own, so what it holds counts as being here.
    const unnamed = `${prefix}/`;
    let mayHaveUnnamed = start !== "";
    for await (const { prefixes, ...page } of pages({ prefix: prefix + start, delimiter: "/" })) {
      tree.add({ ...page, prefixes: prefixes.filter((inner) => inner !== unnamed) });
      mayHaveUnnamed ||= prefixes.includes(unnamed);
    }
    if (mayHaveUnnamed) for await (const page of pages({ prefix: unnamed })) tree.add(page);
    return tree.entries;
  }

  /** What the plan knows about the object saves asking for it. */
  async open(path: string, { signal, version }: OpenOptions = {}): Promise<OpenFile> {
    const location = locationOf(path);
    if (!location?.key)
      throw new InputError("NOT_A_FILE", "Not an object. Give a URL such as s3://bucket/key.", { path });
    const remote = this.#remote(path, signal);
    const known = version ?? ((await probeObject(this.#client, remote, location)).version as FileVersion);
    return new S3Object(this.#client, remote, location, known);
  }

  async writer(): Promise<FileWriter> {
    return new (await import("./writer.ts")).S3Writer(this.#client, this.#options);
  }

  #remote(path: string, signal: AbortSignal | undefined): Remote {
    return { path, options: this.#options, signal };
  }
}

function prefixOf({ key }: Location): string {
  return key === "" || key.endsWith("/") ? key : `${key}/`;
}

/** Large folders are listed faster each by itself, since the caller asks for many at a time. */
function hasLargeFolders({ objects }: Page, prefix: string): boolean {
  const inFolders = objects
    .map(({ key }) => key.slice(prefix.length, key.indexOf("/", prefix.length) + 1))
    .filter(Boolean);
  return inFolders.length > objects.length / 2 && new Set(inFolders).size <= FEW_FOLDERS;
}
