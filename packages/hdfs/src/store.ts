/**
 * The folder of a cluster, format version 1:
 *
 *   cluster.json    the version and the topology
 *   names/          the name table: a folder for each folder, and a JSON entry for each file
 *   node1/ …        the replicas that each node holds, as `<file id>-<block index>`
 *   pending/        a note for each put or removal that is under way
 *
 * A file exists once its entry is linked into `names`, which is atomic and fails if the name is
 * taken. So nothing needs a lock, and a killed process leaves only replicas that no entry names.
 * Its note lets a later one remove those.
 */
import * as fs from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { InputError } from "@inputformat/core";
import type { Topology } from "./placement.ts";
import type { StoredBlock } from "./replicas.ts";

const FORMAT_VERSION = 1;
const SAFE_NAME = /^\w[\w-]*$/;

/** A file in the name table. */
export interface Entry {
  id: string;
  length: number;
  blockSize: number;
  blockHosts: string[][];
}

interface Note {
  path: string;
  id: string;
  machine: string;
  pid: number;
}

export class Store {
  readonly folder: string;
  readonly topology: Topology;

  static create(folder: string, topology: Topology): void {
    fs.mkdirSync(folder, { recursive: true });
    if (fs.readdirSync(folder).length > 0) {
      throw new InputError("EXISTS", "This folder is not empty. Give a new cluster a new or empty one.", {
        path: folder,
      });
    }
    for (const name of ["names", "pending", ...Object.keys(topology.nodes)]) fs.mkdirSync(join(folder, name));
    const description = JSON.stringify({ formatVersion: FORMAT_VERSION, ...topology }, null, 2);
    fs.writeFileSync(join(folder, "cluster.json"), `${description}\n`);
  }

  constructor(folder: string) {
    const { formatVersion, nodes, replication, blockSize, seed } = readJson(
      join(folder, "cluster.json"),
    ) as Topology & { formatVersion: number };
    if (formatVersion > FORMAT_VERSION) {
      const reason = `This cluster has format version ${formatVersion}, and this release reads up to ${FORMAT_VERSION}. Upgrade inputformat.`;
      throw new InputError("NOT_A_CLUSTER", reason, { path: folder });
    }
    const hosts = Object.keys(nodes ?? {});
    const isValid =
      hosts.length > 0 && hosts.every((host) => SAFE_NAME.test(host)) && replication >= 1 && blockSize >= 1;
    if (formatVersion !== FORMAT_VERSION || !isValid) {
      const reason =
        "This is not a cluster: it has no valid cluster.json. Make one with: inputformat hdfs init";
      throw new InputError("NOT_A_CLUSTER", reason, { path: folder });
    }
    this.folder = folder;
    this.topology = { nodes, replication, blockSize, seed };
  }

  /** What a cluster path names. */
  lookUp(path: string): Entry | "folder" | undefined {
    let stats: fs.Stats | undefined;
    try {
      stats = fs.lstatSync(this.#nameFile(path), { throwIfNoEntry: false });
    } catch (error) {
      if (!["ENOTDIR", "ENAMETOOLONG"].includes((error as NodeJS.ErrnoException).code as string)) throw error;
    }
    if (!stats) return undefined;
    if (stats.isDirectory()) return "folder";
    const entry = readJson(this.#nameFile(path)) as Entry;
    if (this.#isValid(entry)) return entry;
    if (!fs.existsSync(this.#nameFile(path))) return undefined;
    const reason = `The entry for ${path} is damaged. Delete this file, and put that one again.`;
    throw new InputError("NOT_A_CLUSTER", reason, { path: this.#nameFile(path) });
  }

  children(path: string): string[] {
    return fs.readdirSync(this.#nameFile(path)).map((name) => `${path === "/" ? "" : path}/${name}`);
  }

  makeFolder(path: string): void {
    fs.mkdirSync(this.#nameFile(path), { recursive: true });
  }

  removeFolder(path: string): void {
    if (path !== "/") fs.rmdirSync(this.#nameFile(path));
  }

  block({ id, length, blockSize, blockHosts }: Entry, index: number): StoredBlock {
    const name = `${id}-${index}`;
    const replicas = blockHosts[index].map((host) => ({ host, file: join(this.folder, host, name) }));
    return { name, length: Math.min(blockSize, length - index * blockSize), replicas };
  }

  /** Adds a file whose replicas `write` makes, filling in the entry as it goes. */
  async add(path: string, write: (entry: Entry) => Promise<void>): Promise<void> {
    const entry: Entry = {
      id: crypto.randomUUID(),
      length: 0,
      blockSize: this.topology.blockSize,
      blockHosts: [],
    };
    const note = this.#leaveNote(path, entry.id);
    try {
      await write(entry);
      fs.writeFileSync(`${note}.entry`, JSON.stringify(entry));
      fs.mkdirSync(dirname(this.#nameFile(path)), { recursive: true });
      fs.linkSync(`${note}.entry`, this.#nameFile(path));
    } catch (error) {
      this.#removeReplicas(entry);
      throw error;
    } finally {
      dropNote(note);
    }
  }

  remove(path: string, entry: Entry): void {
    const note = this.#leaveNote(path, entry.id);
    fs.rmSync(this.#nameFile(path), { force: true });
    this.#removeReplicas(entry);
    dropNote(note);
  }

  /** Removes the replicas that killed processes of this machine left behind. */
  sweep(): void {
    const pending = join(this.folder, "pending");
    fs.mkdirSync(pending, { recursive: true });
    for (const name of fs.readdirSync(pending)) {
      const { path, id, machine, pid } = readJson(join(pending, name)) as Note;
      if (machine !== hostname() || isRunning(pid)) continue;
      if ((this.lookUp(path) as Entry | undefined)?.id !== id) {
        const nodes = Object.keys(this.topology.nodes).map((host) => join(this.folder, host));
        for (const node of nodes.filter(fs.existsSync)) {
          for (const replica of fs.readdirSync(node))
            if (replica.startsWith(`${id}-`)) fs.rmSync(join(node, replica), { force: true });
        }
      }
      dropNote(join(pending, name));
    }
  }

  #leaveNote(path: string, id: string): string {
    const file = join(this.folder, "pending", `${id}-${process.pid}`);
    fs.writeFileSync(
      file,
      JSON.stringify({ path, id, machine: hostname(), pid: process.pid } satisfies Note),
    );
    return file;
  }

  #removeReplicas(entry: Entry): void {
    for (const index of entry.blockHosts.keys()) {
      for (const { file } of this.block(entry, index).replicas) fs.rmSync(file, { force: true });
    }
  }

  #nameFile(path: string): string {
    return join(this.folder, "names", path);
  }

  /** Ids and hosts become paths, so a damaged entry must not lead anywhere else. */
  #isValid({ id, length, blockSize, blockHosts }: Entry): boolean {
    const isHosts = (hosts: string[]): boolean =>
      Array.isArray(hosts) && hosts.every((host) => Object.hasOwn(this.topology.nodes, host));
    return (
      SAFE_NAME.test(id) &&
      Array.isArray(blockHosts) &&
      blockHosts.length === Math.ceil(length / blockSize) &&
      blockHosts.every(isHosts)
    );
  }
}

/** Gives an empty object if the file is missing or is not JSON. */
function readJson(file: string): object {
  try {
    return Object(JSON.parse(fs.readFileSync(file, "utf8")));
  } catch (error) {
    if (
      error instanceof SyntaxError ||
      /^(ENOENT|ENOTDIR|EISDIR)$/.test(String((error as NodeJS.ErrnoException).code))
    )
      return {};
    throw error;
  }
}

function dropNote(note: string): void {
  for (const file of [`${note}.entry`, note]) fs.rmSync(file, { force: true });
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}
