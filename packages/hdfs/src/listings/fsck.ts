/** The output of `hdfs fsck -files -blocks -racks`, of Hadoop 2 and 3. */
import { DEFAULT_RACK, totalLength, withoutPort } from "@inputformat/core";
import { type ListedFile, type Listing, MAX_BLOCKS } from "../listed.ts";
import { badLine, HDFS_BLOCK_SIZE, type Line, type ListingKind } from "./lines.ts";

const FILE = /^(\/.*) (\d+) bytes, (?:(?:replicated|erasure-coded): \S+ )?(\d+) block\(s\)[:,]/;
const BLOCK = /^(\d+)\. \S*blk_\S+ len=(\d+)(?:[^[]*\[(.*)\])?/;
/** What is said about a file's health, and about entries that are no files. */
const REMARK =
  /^\s*(OK$|Under |Replica placement|MISSING|CORRUPT)|^\/.*(: (CORRUPT|MISSING| Under replicated| Replica placement).*| <symlink>)$|^(Connecting to namenode|FSCK started)/;
const SUMMARY = /^\.*Status: /;
const SUMMARY_END = /^(The filesystem under path|Connecting to namenode|FSCK started)/;
const COMMAND = "List the files with hdfs fsck PATH -files -blocks -racks";

interface Found {
  line: Line;
  path: string;
  length: number;
  count: number;
  blocks: { length: number; hosts: string[] }[];
}

export const fsck: ListingKind = { sign: new RegExp(`^FSCK started|^/.* <dir>$|${FILE.source}`), parse };

function parse(lines: Line[]): Listing {
  const found: Found[] = [];
  const folders: ListedFile[] = [];
  let isInSummary = false;
  const racks: Record<string, string> = Object.create(null);
  for (const line of lines) {
    const text = line.text.trimEnd();
    // The listings of several paths may follow each other.
    const wasInSummary: boolean = isInSummary || SUMMARY.test(text);
    isInSummary = wasInSummary && !SUMMARY_END.test(text);
    if (wasInSummary) continue;
    const [, index, size, replicas = ""] = BLOCK.exec(text) ?? [];
    const [, path, length, count] = (!index && FILE.exec(text)) || [];
    const blocks = found.at(-1)?.blocks;
    if (path) found.push({ line, path, length: Number(length), count: Number(count), blocks: [] });
    else if (blocks?.length === Number(index))
      blocks.push({ length: Number(size), hosts: hostsIn(replicas, racks, line) });
    else if (/^\/.* <dir>$/.test(text)) folders.push({ path: text.replace(/ <dir>$/, "/"), length: 0 });
    else if (!REMARK.test(text)) throw badLine(line, COMMAND);
  }
  const hasBlocks = found.some(({ blocks }) => blocks.length > 0);
  const short = hasBlocks && found.find(lacksBlocks);
  if (short)
    throw badLine(
      short.line,
      "Some of this file's blocks are left out. List the files again, and keep all the output",
    );
  const usual = found.find(({ blocks }) => blocks.length > 1)?.blocks[0].length ?? HDFS_BLOCK_SIZE;
  const files = [...folders, ...found.map((file) => fileOf(file, usual))];
  return Object.keys(racks).length > 0 ? { files, racks } : { files, hosts: "unknown" };
}

function lacksBlocks({ length, count, blocks }: Found): boolean {
  return blocks.length < count || totalLength(blocks) < length;
}

/** A replica is `/rack/host:port`, with its own id before that if it is erasure-coded, or else `DatanodeInfoWithStorage[host:port,…]`. */
function hostsIn(replicas: string, racks: Record<string, string>, line: Line): string[] {
  return replicas
    .split(", ")
    .filter(Boolean)
    .map((replica) => {
      const [, rack, address] =
        /^(?:blk_-?\d+:)?(?:DatanodeInfoWithStorage\[|(\/.*)\/)?([^/,(]+:\d+)/.exec(replica) ?? [];
      if (!address) throw badLine(line, COMMAND);
      racks[withoutPort(address)] = rack ?? DEFAULT_RACK;
      return withoutPort(address);
    });
}

/** fsck does not print the block size. It is the first block's length, if another block follows. */
function fileOf({ line, path, length, count, blocks }: Found, usual: number): ListedFile {
  const blockSize = count > 1 ? blocks[0]?.length || usual : Math.max(usual, length);
  if (length / blockSize > MAX_BLOCKS)
    throw badLine(line, "This file would have more than 10 million blocks. Check its size");
  // Appending and joining files can make blocks of uneven length, so each takes the hosts of the one at its offset.
  const blockHosts: string[][] = [];
  let end = 0;
  for (const block of blocks) {
    end += block.length;
    while (blockHosts.length * blockSize < Math.min(end, length)) blockHosts.push(block.hosts);
  }
  while (blockHosts.length * blockSize < length) blockHosts.push([]);
  return { path, length, blockSize, blockHosts };
}
