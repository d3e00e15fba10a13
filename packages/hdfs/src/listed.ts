/** A file system that is only a listing, which is enough to plan with. */
import {
  type BlockLocation,
  DEFAULT_BLOCK_SIZE,
  DEFAULT_RACK,
  type FileStatus,
  type FileSystem,
  InputError,
  type OpenFile,
  quoted,
  withoutPort,
} from "@inputformat/core";
import { clusterPath } from "./paths.ts";
import { blocksOf, Placement } from "./placement.ts";

/** A described cluster. */
export interface Listing {
  files: readonly ListedFile[];
  /** The rack of each host. Any other host is on `/default-rack`. */
  racks?: Readonly<Record<string, string>>;
}

/** A described file. A path that ends with `/` is a folder. */
export interface ListedFile {
  path: string;
  length: number;
  /** Default: 64 MiB. */
  blockSize?: number;
  /** The hosts of each block. By default, three replicas are placed over the hosts in `racks`. */
  blockHosts?: readonly (readonly string[])[];
}

/** A cluster of any size that has no data. Planning it opens nothing, and goes by sizes and extensions. */
export class ListedFileSystem implements FileSystem {
  readonly hasData = false;
  /** The rack of each host that has one. */
  readonly racks: Readonly<Record<string, string>>;
  readonly #files = new Map<string, ListedFile>();
  readonly #folders = new Map<string, FileStatus[]>([["/", []]]);
  readonly #placement: Placement | undefined;

  constructor(listing: Listing) {
    const { files, racks = {} } = listing ?? {};
    if (
      !Array.isArray(files) ||
      !racks ||
      typeof racks !== "object" ||
      Array.isArray(racks) ||
      Object.values(racks).some((rack) => typeof rack !== "string")
    ) {
      throw badListing('It needs a list of "files", and may have "racks" that gives the rack of each host.');
    }
    this.racks = Object.assign(Object.create(null), racks);
    const hasHosts = Object.keys(racks).length > 0;
    this.#placement = hasHosts
      ? new Placement({ nodes: this.racks, replication: 3, blockSize: DEFAULT_BLOCK_SIZE, seed: 1 })
      : undefined;
    for (const file of files as ListedFile[]) {
      if (typeof file?.path !== "string") throw badListing('Each file needs a "path".');
      const path = clusterPath(file.path);
      if (file.path.endsWith("/")) {
        this.#folder(path);
        continue;
      }
      checkFile(file);
      const count = this.#files.size;
      if (this.#files.set(path, file).size === count || this.#folders.has(path))
        throw badListing(`${quoted(path, 200)} comes twice.`);
      this.#folder(parentOf(path)).push(statusOf(path, file));
    }
  }

  async stat(path: string): Promise<FileStatus | undefined> {
    const full = clusterPath(path);
    const file = this.#files.get(full);
    return file || this.#folders.has(full) ? statusOf(full, file) : undefined;
  }

  async list(path: string): Promise<FileStatus[]> {
    return this.#folders.get(clusterPath(path))?.slice() ?? [];
  }

  async open(path: string): Promise<OpenFile> {
    throw new InputError("UNREADABLE", "A listing has no data. It can be planned, and not read.", { path });
  }

  async getBlockLocations(file: FileStatus): Promise<BlockLocation[]> {
    const blockHosts = this.#files.get(file.path)?.blockHosts as string[][] | undefined;
    return blocksOf(
      file,
      (block) => blockHosts?.[block] ?? this.#placement?.hostsFor(file.path, block) ?? [],
      (host) => this.racks[host] ?? this.racks[withoutPort(host)] ?? DEFAULT_RACK,
    );
  }

  #folder(path: string): FileStatus[] {
    let entries = this.#folders.get(path);
    if (entries) return entries;
    if (this.#files.has(path)) throw badListing(`${quoted(path, 200)} is both a file and a folder.`);
    entries = [];
    this.#folders.set(path, entries);
    this.#folder(parentOf(path)).push(statusOf(path));
    return entries;
  }
}

const MAX_BLOCKS = 10_000_000;

function checkFile({ path, length, blockSize = DEFAULT_BLOCK_SIZE, blockHosts }: ListedFile): void {
  if (!Number.isSafeInteger(length) || length < 0 || !Number.isSafeInteger(blockSize) || blockSize < 1) {
    throw badListing(`${quoted(path, 200)} needs a "length", and any "blockSize", in whole bytes.`);
  }
  const count = Math.ceil(length / blockSize);
  if (count > MAX_BLOCKS)
    throw badListing(`${quoted(path, 200)} has more than 10 million blocks. Raise its "blockSize".`);
  const isHosts = (hosts: unknown): boolean =>
    Array.isArray(hosts) && hosts.every((host) => typeof host === "string");
  if (
    blockHosts === undefined ||
    (Array.isArray(blockHosts) && blockHosts.length >= count && blockHosts.every(isHosts))
  )
    return;
  throw badListing(
    `${quoted(path, 200)} has ${count} blocks, so its "blockHosts" needs that many lists of hosts.`,
  );
}

/** Without a file, the status of a folder. */
function statusOf(path: string, file?: ListedFile): FileStatus {
  return {
    path,
    type: file ? "file" : "folder",
    length: file?.length ?? 0,
    blockSize: file?.blockSize ?? DEFAULT_BLOCK_SIZE,
  };
}

function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/")) || "/";
}

function badListing(why: string): InputError {
  return new InputError("BAD_LISTING", `The listing is not valid. ${why}`);
}
