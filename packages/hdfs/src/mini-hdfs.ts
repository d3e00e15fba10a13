/** A cluster in a local folder, with replicated and checksummed blocks. */
import { resolve } from "node:path";
import {
  type BlockLocation,
  checkNames,
  type FileStatus,
  type FileSystem,
  InputError,
  localFileSystem,
  nameOf,
  type OpenFile,
  Pacer,
} from "@inputformat/core";
import { clusterPath } from "./paths.ts";
import { blocksOf, CLUSTER_OPTIONS, type ClusterOptions, Placement, topologyOf } from "./placement.ts";
import { BlockReader, type ReplicaState, stateOf } from "./replicas.ts";
import { type Entry, Store } from "./store.ts";
import { type PutOptions, Upload } from "./upload.ts";

/** URLs are `minihdfs://FOLDER!/path`, with `!` and `%` in the folder escaped. */
export const HDFS_SCHEME = "minihdfs";
const URL_PARTS = /^minihdfs:\/\/([^!]*)(?:!(.*))?$/is;

/** One block of one file, as `fsck` found it. */
export interface BlockReport {
  path: string;
  index: number;
  offset: number;
  length: number;
  replicas: { host: string; rack: string; state: ReplicaState }[];
}

/** A small HDFS in a folder: checksummed blocks, with replicas in one folder for each node. */
export class MiniHdfs implements FileSystem {
  readonly portable = true;
  /** The rack of each node. */
  readonly racks: Readonly<Record<string, string>>;
  readonly #store: Store;
  readonly #placement: Placement;
  readonly #root: string;

  /** Makes a cluster in a new or empty folder. */
  static async init(folder: string, options: ClusterOptions = {}): Promise<MiniHdfs> {
    checkNames(options, CLUSTER_OPTIONS);
    await onDisk(folder, async () => Store.create(resolve(folder), topologyOf(options)));
    return new MiniHdfs(folder);
  }

  /** The cluster that a URL names. */
  static at(url: string): MiniHdfs {
    return new MiniHdfs((URL_PARTS.exec(url)?.[1] ?? "").replace(/%2[15]/g, decodeURIComponent));
  }

  /** Opens a cluster. */
  constructor(folder: string) {
    try {
      this.#store = new Store(resolve(folder));
    } catch (error) {
      throw asInputError(folder, error);
    }
    this.#placement = new Placement(this.#store.topology);
    this.racks = this.#store.topology.nodes;
    this.#root = `${HDFS_SCHEME}://${this.#store.folder.replaceAll("%", "%25").replaceAll("!", "%21")}!`;
  }

  /** The URL by which any process on this machine can open a path of this cluster. */
  url(path: string): string {
    return this.#root + this.pathOf(path);
  }

  /** The path inside this cluster that a URL or path names. */
  pathOf(url: string): string {
    if (url.startsWith(this.#root)) return clusterPath(url.slice(this.#root.length) || "/");
    if (!URL_PARTS.test(url)) return clusterPath(url);
    throw new InputError(
      "BAD_PATH",
      `This URL is not in the cluster at ${this.#store.folder}. Use it with its own.`,
      { path: url },
    );
  }

  stat(path: string): Promise<FileStatus | undefined> {
    return onDisk(path, async () => this.#status(this.pathOf(path)));
  }

  list(path: string): Promise<FileStatus[]> {
    return onDisk(path, async () => {
      const statuses: FileStatus[] = [];
      const pacer = new Pacer();
      for (const child of this.#store.children(this.pathOf(path))) {
        const status = this.#status(child);
        if (status) statuses.push(status);
        if (pacer.isDue()) await pacer.pause();
      }
      return statuses;
    });
  }

  async getBlockLocations(file: FileStatus): Promise<BlockLocation[]> {
    const entry = this.#entry(file.path);
    return blocksOf(
      entry,
      (block) => entry.blockHosts[block],
      (host) => this.racks[host],
    );
  }

  async open(path: string): Promise<OpenFile> {
    const entry = this.#entry(path);
    const status = this.#fileStatus(this.pathOf(path), entry);
    let current: { index: number; reader: BlockReader } | undefined;
    return {
      stat: async () => status,
      close: async () => current?.reader.close(),
      read: async (into, position) => {
        if (position >= entry.length) return 0;
        const index = Math.floor(position / entry.blockSize);
        if (current?.index !== index) {
          await current?.reader.close();
          current = { index, reader: new BlockReader(this.#store.block(entry, index)) };
        }
        const bytes = await current.reader.read(position % entry.blockSize, into.length);
        if (bytes) return bytes.copy(into);
        const reason = `Its block ${index} has no good replica on ${entry.blockHosts[index].join(", ")}. Restore one, or remove the file and put it again.`;
        throw new InputError("BLOCK_LOST", reason, { path: status.path });
      },
    };
  }

  /**
   * Copies in a local file or folder, or a stream of bytes. If `path` is a folder or ends with `/`,
   * the copy goes inside it. Each file appears whole or not at all.
   */
  put(source: string | AsyncIterable<Uint8Array>, path: string, options: PutOptions = {}): Promise<void> {
    return onDisk(this.#store.folder, async () => {
      checkNames(options, ["writer", "signal"]);
      const upload = new Upload(this.#store, this.#placement, options);
      const target = this.pathOf(path);
      this.#store.sweep();
      const goesInside = path.endsWith("/") || this.#store.lookUp(target) === "folder";
      if (typeof source !== "string") {
        if (goesInside)
          throw new InputError(
            "BAD_PATH",
            "A stream has no name to go inside a folder by. Give the path of a file.",
            { path },
          );
        return upload.write(source, target);
      }
      const local = await localFileSystem.stat(source);
      if (!local) throw notFound(source);
      await upload.copy(local, goesInside ? clusterPath(`${target}/${nameOf(local.path)}`) : target);
    });
  }

  /** Removes a file, or with `recursive` a folder and all that is in it. */
  remove(path: string, { recursive = false }: { recursive?: boolean } = {}): Promise<void> {
    const remove = (target: string): void => {
      const found = this.#store.lookUp(target);
      if (found !== "folder") {
        if (found) this.#store.remove(target, found);
        return;
      }
      const children = this.#store.children(target);
      if (children.length > 0 && !recursive) {
        throw new InputError(
          "NOT_A_FILE",
          "This folder is not empty. Set `recursive: true` to remove all that is in it.",
          { path: target },
        );
      }
      children.forEach(remove);
      this.#store.removeFolder(target);
    };
    return onDisk(this.#store.folder, async () => {
      this.#store.sweep();
      if (!this.#store.lookUp(this.pathOf(path))) throw notFound(path);
      remove(this.pathOf(path));
    });
  }

  /** Checks every replica of every block at or below a path. */
  async *fsck(path = "/"): AsyncGenerator<BlockReport> {
    const target = this.pathOf(path);
    const found = this.#store.lookUp(target);
    if (!found) throw notFound(target);
    if (found === "folder") {
      for (const child of this.#store.children(target).sort()) yield* this.fsck(child);
      return;
    }
    for (const index of found.blockHosts.keys()) {
      const block = this.#store.block(found, index);
      const replicas: BlockReport["replicas"] = [];
      for (const replica of block.replicas) {
        replicas.push({
          host: replica.host,
          rack: this.racks[replica.host],
          state: await stateOf(block, replica),
        });
      }
      yield { path: target, index, offset: index * found.blockSize, length: block.length, replicas };
    }
  }

  #entry(path: string): Entry {
    const found = this.#store.lookUp(this.pathOf(path));
    if (!found) throw notFound(path);
    if (found === "folder")
      throw new InputError("NOT_A_FILE", "Not a file. Name one inside this folder.", { path });
    return found;
  }

  #status(path: string): FileStatus | undefined {
    const found = this.#store.lookUp(path);
    if (found !== "folder") return found && this.#fileStatus(path, found);
    return { path: this.#root + path, type: "folder", length: 0, blockSize: this.#store.topology.blockSize };
  }

  #fileStatus(path: string, { id, length, blockSize }: Entry): FileStatus {
    return { path: this.#root + path, type: "file", length, blockSize, version: { size: length, tag: id } };
  }
}

function notFound(path: string): InputError {
  return new InputError("NOT_FOUND", "No such file or folder. Check the path.", { path });
}

async function onDisk<T>(path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw asInputError(path, error);
  }
}

function asInputError(path: string, cause: unknown): unknown {
  if (!(cause instanceof Error && "syscall" in cause)) return cause;
  const reason = `The cluster's folder cannot be used (${cause.message}). Fix that, or use another.`;
  return new InputError("UNREADABLE", reason, { path, cause });
}
