/** Measures the files of an input. */
import { sep } from "node:path";
import {
  type BlockLocation,
  type CombineFileSplit,
  type FileSplit,
  type FileStatus,
  type FileSystem,
  isObjectUrl,
  publicPath,
  totalLength,
  withoutPort,
} from "@inputformat/core";

export type Split = FileSplit | CombineFileSplit;

/** An input on a cluster, looked up once for all plans. */
export interface Survey {
  files: FileStatus[];
  bytes: number;
  /** The largest block size among the files. */
  blockSize: number;
  /** The blocks of each file by its path. Their hosts have no ports. */
  blocks: Map<string, BlockLocation[]>;
  /** The rack of each node, rack by rack. */
  nodes: Map<string, string>;
  /** Without hosts, the nodes only run tasks, and nothing can be said about locality. */
  hasHosts: boolean;
  isObjectStore: boolean;
  /** Whether files lie in folders inside the input, which an engine reads only if it is told to. */
  isNested: boolean;
  /** The paths of the files that the engine does not cut. */
  whole: Set<string>;
}

export async function survey(files: FileStatus[], fs: FileSystem, paths: string[]): Promise<Survey> {
  const nodes = new Map(Object.entries(fs.racks ?? {}).map(([host, rack]) => [withoutPort(host), rack]));
  const blocks = new Map<string, BlockLocation[]>();
  let hasHosts = false;
  for (const file of files) {
    const located = (await fs.getBlockLocations(file)).map((block) => ({
      ...block,
      hosts: block.hosts.map(withoutPort),
    }));
    blocks.set(file.path, located);
    for (const { hosts, racks } of located) {
      hasHosts ||= hosts.length > 0;
      for (const [replica, host] of hosts.entries()) nodes.set(host, racks[replica]);
    }
  }
  const inOrder = new Intl.Collator("en", { numeric: true }).compare;
  return {
    files,
    bytes: totalLength(files),
    blockSize: files.reduce((largest, { blockSize }) => Math.max(largest, blockSize), 1),
    blocks,
    nodes: new Map([...nodes].sort((a, b) => (hasHosts && inOrder(a[1], b[1])) || inOrder(a[0], b[0]))),
    hasHosts,
    isObjectStore: !hasHosts && (fs.hosts === "none" || isObjectUrl(files[0].path)),
    isNested: await hasInnerFolders(files, fs, paths),
    whole: new Set(),
  };
}

/** The root of a listing, and a glob, stand for the deepest folder that holds all the files. */
async function hasInnerFolders(files: FileStatus[], fs: FileSystem, paths: string[]): Promise<boolean> {
  const folders = new Set(files.map(({ path }) => folderOf(path)));
  const named = new Set(files.map(({ path }) => path));
  const tops = new Set([commonFolder({ files })]);
  const holdingFolders = new Set<string>();
  for (const folder of folders)
    for (const { index } of folder.slice(0, -1).matchAll(/\//g))
      holdingFolders.add(folder.slice(0, index + 1));
  for (const path of paths.filter((path) => path !== "/" && !named.has(path))) {
    const status = await fs.stat(path);
    if (status?.type === "file") tops.add(folderOf(status.path));
    if (status?.type !== "folder") continue;
    const top = `${status.path.replace(/\/$/, "")}/`;
    if (holdingFolders.has(top)) return true;
    tops.add(top);
  }
  return paths.some((path) => !named.has(path)) && [...folders].some((folder) => !tops.has(folder));
}

function folderOf(path: string): string {
  const shown = publicPath(path);
  return shown.slice(0, Math.max(shown.lastIndexOf("/"), shown.lastIndexOf(sep)) + 1);
}

/** The files under half a block. Two or more are worth combining. */
export function smallFiles({ files }: Survey): FileStatus[] {
  return files.filter(({ length, blockSize }) => length < blockSize / 2);
}

export function longestOf(files: FileStatus[]): number {
  return files.reduce((most, { length }) => Math.max(most, length), 0);
}

/** The deepest folder that holds all the files, with its last slash. */
export function commonFolder({ files }: Pick<Survey, "files">): string {
  let folder = folderOf(files[0].path);
  for (const { path } of files)
    while (!publicPath(path).startsWith(folder)) folder = folder.replace(/[^/\\]*.$/s, "");
  return folder;
}

export function sum<T>(items: Iterable<T>, measure: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += measure(item);
  return total;
}
