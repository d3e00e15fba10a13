/**
 * Packs parts of files into splits as Hadoop's CombineFileInputFormat does: by node, then by
 * rack, then the rest. Nodes and racks take turns, one split each, so that splits spread evenly.
 * Hadoop visits them in hash order, and this in the order in which they were first seen.
 */

import { type CombineFileSplit, type FileSplit, totalLength } from "../read/split.ts";
import { DEFAULT_RACK } from "./hosts.ts";

export interface PackingSizes {
  maxSize: number;
  /** 0 means that what is left over never makes a split of its own. */
  minSizePerNode: number;
  minSizePerRack: number;
}

/** A part, whose `hosts` are those of its block. */
interface Item {
  part: FileSplit;
  isTaken: boolean;
}

/** The items on one node or rack, and how far they have been used up. */
interface Queue {
  items: Item[];
  next: number;
}

/** Packs one pool after another. As in Hadoop, a rack's hosts are all that any pool so far has had on it. */
export class Packer {
  readonly splits: CombineFileSplit[] = [];
  readonly #sizes: PackingSizes;
  readonly #hostsByRack = new Map<string, Set<string>>();
  readonly #rackByHost: ReadonlyMap<string, string>;

  constructor(sizes: PackingSizes, rackByHost: ReadonlyMap<string, string>) {
    this.#rackByHost = rackByHost;
    this.#sizes = sizes;
  }

  pack(parts: FileSplit[]): void {
    const nodes = new Map<string, Queue>();
    const racks = new Map<string, Queue>();
    for (const part of parts) {
      const item = { part, isTaken: false };
      if (part.hosts.length === 0) enqueue(racks, DEFAULT_RACK, item);
      for (const host of part.hosts) {
        const rack = this.#rackOf(host);
        if (rack !== DEFAULT_RACK && !nodes.has(host))
          this.#hostsByRack.set(rack, (this.#hostsByRack.get(rack) ?? new Set<string>()).add(host));
        enqueue(nodes, host, item);
        enqueue(racks, rack, item);
      }
    }
    this.#packNodes(nodes);
    const rest: Queue = { items: this.#packRacks(racks), next: 0 };
    while (rest.next < rest.items.length) {
      const group = this.#fill(rest).group;
      this.#add(
        group,
        this.#hostsOn(group.flatMap(({ part }) => part.hosts.map((host) => this.#rackOf(host)))),
      );
    }
  }

  #packNodes(nodes: Map<string, Queue>): void {
    const { maxSize, minSizePerNode } = this.#sizes;
    for (let round = 0; nodes.size > 0; round++) {
      for (const [node, queue] of nodes) {
        const { group, size } = this.#fill(queue);
        const keepsLeftover = round === 0 && minSizePerNode > 0 && size >= minSizePerNode;
        if (size >= maxSize || keepsLeftover) this.#add(group, [node]);
        if (size < maxSize) nodes.delete(node);
      }
    }
  }

  /** Returns the items that are left over. */
  #packRacks(racks: Map<string, Queue>): Item[] {
    const { maxSize, minSizePerRack } = this.#sizes;
    const leftovers: Item[][] = [];
    while (racks.size > 0) {
      for (const [rack, queue] of racks) {
        const { group, size } = this.#fill(queue);
        if (size >= (minSizePerRack || maxSize)) this.#add(group, this.#hostsOn([rack]));
        else leftovers.push(take(group));
        if (size < maxSize) racks.delete(rack);
      }
    }
    return leftovers.flat().map((item) => ({ ...item, isTaken: false }));
  }

  /** The next free items of a queue, until they reach `maxSize`. */
  #fill(queue: Queue): { group: Item[]; size: number } {
    const group: Item[] = [];
    let size = 0;
    while (size < this.#sizes.maxSize && queue.next < queue.items.length) {
      const item = queue.items[queue.next++];
      if (item.isTaken) continue;
      group.push(item);
      size += item.part.length;
    }
    return { group, size };
  }

  #add(group: Item[], hosts: string[]): void {
    const parts = take(group).map(({ part }) => part);
    this.splits.push({ length: totalLength(parts), hosts, parts });
  }

  #rackOf(host: string): string {
    return this.#rackByHost.get(host) ?? DEFAULT_RACK;
  }

  #hostsOn(racks: string[]): string[] {
    return [...new Set(racks)].flatMap((rack) => [...(this.#hostsByRack.get(rack) ?? [])]).sort();
  }
}

function enqueue(queues: Map<string, Queue>, name: string, item: Item): void {
  const queue = queues.get(name);
  if (!queue) queues.set(name, { items: [item], next: 0 });
  else if (queue.items.at(-1) !== item) queue.items.push(item);
}

function take(group: Item[]): Item[] {
  for (const item of group) item.isTaken = true;
  return group;
}
