/** The flags that describe a cluster's nodes, racks and blocks. */
import { readFileSync } from "node:fs";
import {
  type ClusterOptions,
  type FileSystem,
  InputError,
  ListedFileSystem,
  MiniHdfs,
  OverlayFileSystem,
} from "@inputformat/inputformat";
import { type Command, Option } from "commander";
import { parseCount, parseSize } from "./values.ts";

export interface ClusterFlags extends ClusterOptions {
  hdfs?: string;
  listing?: string;
  writer?: string;
}

const OVERLAY_FLAGS = ["nodes", "racks", "replication", "blockSize", "seed", "writer"] as const;
export const CLUSTER_FLAGS: readonly (keyof ClusterFlags)[] = ["hdfs", "listing", ...OVERLAY_FLAGS];

export function addTopologyFlags(command: Command): Command {
  return command
    .option("--nodes <count>", "nodes in the cluster (default: 5)", parseCount)
    .option("--racks <count>", "racks that they are dealt over (default: 2)", parseCount)
    .option("--replication <count>", "replicas of each block (default: 3)", parseCount)
    .option("--block-size <size>", "the size of a block (default: 64M)", parseSize)
    .option("--seed <count>", "chooses the placement (default: 1)", parseCount);
}

export function addWriterFlag(command: Command): Command {
  return command.option("--writer <node>", "the node that gets the first replica of every block");
}

export function addClusterFlags(command: Command): Command {
  command
    .optionsGroup("Cluster (--nodes and the flags after it lay one over the files):")
    .addOption(
      new Option("--hdfs <folder>", "the input is a path in this cluster").conflicts([
        ...OVERLAY_FLAGS,
        "listing",
      ]),
    )
    .addOption(new Option("--listing <file>", "the input is a path in the cluster that this JSON describes"));
  return addWriterFlag(addTopologyFlags(command));
}

/** The cluster that the flags ask for, if any. */
export function clusterOf(flags: ClusterFlags): FileSystem | undefined {
  if (flags.hdfs !== undefined) return new MiniHdfs(flags.hdfs);
  const fs = flags.listing === undefined ? undefined : readListing(flags.listing);
  const given = OVERLAY_FLAGS.filter((name) => flags[name] !== undefined).map((name) => [name, flags[name]]);
  return given.length > 0 ? new OverlayFileSystem({ ...Object.fromEntries(given), fs }) : fs;
}

function readListing(path: string): FileSystem {
  try {
    return new ListedFileSystem(JSON.parse(readFileSync(path, "utf8").trimStart()));
  } catch (cause) {
    if (cause instanceof InputError) throw cause.at({ path });
    const reason = `Cannot read the listing (${(cause as Error).message}). It must be one JSON object, with "files" and "racks".`;
    throw new InputError("BAD_LISTING", reason, { path, cause });
  }
}
