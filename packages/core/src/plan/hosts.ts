/** Finds the hosts that hold most of a split's bytes. */
import type { BlockLocation } from "../fs/file-system.ts";
import type { Range } from "./sizes.ts";

/** The rack of a host that has none. */
export const DEFAULT_RACK = "/default-rack";
const MAX_HOSTS = 10;

/** A rack or node, and how many bytes of a range it holds. */
interface Share {
  name: string;
  bytes: number;
}

/** A block that a range overlaps, with its index in the file and the bytes that it gives. */
interface Overlap extends BlockLocation {
  index: number;
  bytes: number;
}

/**
 * The hosts of a range. Inside one block they are that block's, in their order. Otherwise racks
 * are ranked, then the nodes in each, and as many are taken as the last block has replicas.
 */
export function hostsOf(blocks: BlockLocation[], range: Range): string[] {
  if (blocks.length === 0 || range.length === 0) return [];
  const first = blocks[blockIndexAt(blocks, range.start)];
  if (range.start + range.length <= first.offset + first.length) {
    return [...new Set(first.hosts.map(withoutPort))].slice(0, MAX_HOSTS);
  }
  const spanned = overlaps(blocks, range);
  const ranked = new Set(rankHosts(spanned).flatMap(({ nodes }) => nodes.map(({ name }) => name)));
  return [...ranked].slice(0, Math.min(spanned.at(-1)?.hosts.length ?? 0, MAX_HOSTS));
}

/** The blocks that a range overlaps. */
export function overlaps(blocks: BlockLocation[], { start, length }: Range): Overlap[] {
  const found: Overlap[] = [];
  for (let index = blockIndexAt(blocks, start); blocks[index]?.offset < start + length; index++) {
    const { offset, length: size, hosts, racks } = blocks[index];
    const bytes = Math.min(offset + size, start + length) - Math.max(offset, start);
    found.push({ offset, length: size, hosts, racks, index, bytes });
  }
  return found;
}

/** Ranks racks and nodes by bytes. Racks that tie go by their best nodes, and what still ties by name. A block counts once for each rack and each node. */
export function rankHosts(blocks: Overlap[]): (Share & { nodes: Share[] })[] {
  const racks = new Map<string, { bytes: number; nodes: Map<string, number> }>();
  for (const block of blocks) {
    const hosts = block.hosts.map(withoutPort);
    const rackNames = hosts.map((_, replica) => block.racks[replica] ?? DEFAULT_RACK);
    for (const [replica, host] of hosts.entries()) {
      const name = rackNames[replica];
      const rack = racks.get(name) ?? { bytes: 0, nodes: new Map<string, number>() };
      racks.set(name, rack);
      if (rackNames.indexOf(name) === replica) rack.bytes += block.bytes;
      if (hosts.indexOf(host) === replica) rack.nodes.set(host, (rack.nodes.get(host) ?? 0) + block.bytes);
    }
  }
  return [...racks]
    .map(([name, { bytes, nodes }]) => ({
      name,
      bytes,
      nodes: [...nodes].map(([node, held]) => ({ name: node, bytes: held })).sort(byBytes),
    }))
    .sort(
      (a, b) => b.bytes - a.bytes || (b.nodes[0]?.bytes ?? 0) - (a.nodes[0]?.bytes ?? 0) || byBytes(a, b),
    );
}

/** The index of the block that holds the byte at `offset`. */
export function blockIndexAt(blocks: BlockLocation[], offset: number): number {
  let [low, high] = [0, blocks.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (blocks[middle].offset <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}

export function withoutPort(host: string): string {
  return host.includes(":") ? host.replace(/^([^:]*|\[.*\]):\d+$/, "$1") : host;
}

function byBytes(a: Share, b: Share): number {
  return b.bytes - a.bytes || (a.name < b.name ? -1 : 1);
}
