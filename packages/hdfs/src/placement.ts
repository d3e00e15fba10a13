/** Chooses the nodes for a block's replicas, by HDFS's default policy. */
import { append, type BlockLocation, checkInteger, checkOption, DEFAULT_BLOCK_SIZE } from "@inputformat/core";

/** The shape of a cluster. */
export interface ClusterOptions {
  /** Default: 5. They are named `node1` and so on, and dealt out over the racks in turn. */
  nodes?: number;
  /** Default: 2. They are named `/rack1` and so on. */
  racks?: number;
  /** Default: 3. */
  replication?: number;
  /** Default: 64 MiB. */
  blockSize?: number;
  /** The same seed puts the same path on the same nodes. Default: 1. */
  seed?: number;
}

/** All that placement depends on. */
export interface Topology {
  /** The rack of each node. */
  nodes: Record<string, string>;
  replication: number;
  blockSize: number;
  seed: number;
}

export const CLUSTER_OPTIONS: readonly string[] = ["nodes", "racks", "replication", "blockSize", "seed"];
const MAX_NODES = 10_000;

export function topologyOf(options: ClusterOptions): Topology {
  const { nodes = 5, blockSize = DEFAULT_BLOCK_SIZE, seed = 1 } = options;
  const { racks = Math.min(2, nodes), replication = Math.min(3, nodes) } = options;
  for (const [name, value] of Object.entries({ nodes, racks, replication, blockSize }))
    checkInteger(name, value, 1);
  checkInteger("seed", seed, 0);
  checkOption("nodes", nodes, nodes <= MAX_NODES, `at most ${MAX_NODES}`);
  checkOption("racks", racks, racks <= nodes, `at most the number of nodes (${nodes})`);
  checkOption("replication", replication, replication <= nodes, `at most the number of nodes (${nodes})`);
  const entries = Array.from({ length: nodes }, (_, index) => [
    `node${index + 1}`,
    `/rack${(index % racks) + 1}`,
  ]);
  return { nodes: Object.fromEntries(entries), replication, blockSize, seed };
}

/** Chooses the nodes of each block by HDFS's rule: one rack, then two nodes of another, then any. */
export class Placement {
  readonly topology: Topology;
  readonly #hosts: string[];
  readonly #racks = new Map<string, string[]>();

  constructor(topology: Topology) {
    this.topology = topology;
    this.#hosts = Object.keys(topology.nodes);
    for (const [host, rack] of Object.entries(topology.nodes)) append(this.#racks, rack, host);
  }

  checkWriter(writer: string | undefined): void {
    const range = `one of the nodes, ${this.#hosts[0]} to ${this.#hosts.at(-1)}`;
    checkOption("writer", writer, this.#hosts.includes(writer as string), range);
  }

  /** The first replica goes to `writer`, as it does when a node of the cluster uploads. */
  hostsFor(path: string, block: number, writer?: string): string[] {
    const { nodes, replication, seed } = this.topology;
    const pick = picker(`${seed}/${block}/${path}`);
    const chosen = [writer ?? pick(this.#hosts)];
    const others = [...this.#racks.values()].filter(([host]) => nodes[host] !== nodes[chosen[0]]);
    const roomy = others.filter((rack) => rack.length > 1);
    const remote = pick(replication > 2 && roomy.length > 0 ? roomy : others) ?? [];
    while (chosen.length < Math.min(replication, this.#hosts.length)) {
      const host = pick(chosen.length <= Math.min(2, remote.length) ? remote : this.#hosts);
      if (!chosen.includes(host)) chosen.push(host);
    }
    return chosen;
  }
}

/** The blocks of a file, given the hosts of each and the rack of any host. */
export function blocksOf(
  { length, blockSize }: { length: number; blockSize: number },
  hostsAt: (block: number) => string[],
  rackOf: (host: string) => string,
): BlockLocation[] {
  const blocks: BlockLocation[] = new Array(Math.ceil(length / blockSize));
  for (let index = 0, offset = 0; offset < length; index++, offset += blockSize) {
    const hosts = hostsAt(index);
    blocks[index] = { offset, length: Math.min(blockSize, length - offset), hosts, racks: hosts.map(rackOf) };
  }
  return blocks;
}

/** Picks at random, in a way that depends on `key` alone. */
function picker(key: string): <T>(choices: T[]) => T {
  let state = 0x811c9dc5;
  for (let at = 0; at < key.length; at++) state = Math.imul(state ^ key.charCodeAt(at), 0x01000193);
  return (choices) => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return choices[((bits ^ (bits >>> 16)) >>> 0) % choices.length];
  };
}
