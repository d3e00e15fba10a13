/**
 * The scheduling of map tasks, which is deterministic. Splits are submitted in the order given. All nodes beat at
 * the same moments, from 0. At each beat the free slots take node-local tasks, then those still
 * free take rack-local ones, and then any. Slots choose in turn: the first of each node, then the
 * second of each.
 */
import { append, overlaps, partsOf } from "@inputformat/core";
import type { Model } from "./model.ts";
import type { Split, Survey } from "./survey.ts";

/** How near a task is to its split's hosts, or a byte to the task that reads it. */
export type Locality = "node" | "rack" | "offRack";
export const LOCALITIES: readonly Locality[] = ["node", "rack", "offRack"];

export interface SimulatedTask {
  /** The index of its split in the plan. */
  split: number;
  node: string;
  slot: number;
  locality: Locality;
  start: number;
  end: number;
  /** The seconds that it spends starting, and then opening files, before it reads. */
  startup: number;
  opening: number;
  /** The seconds that its slot stood free before it, waiting for a heartbeat. */
  waited: number;
  bytes: Record<Locality, number>;
}

interface Slot {
  node: string;
  rack: string;
  number: number;
  turn: number;
  /** When its last task ended. */
  freeAt: number | undefined;
}

export function simulate(
  splits: Split[],
  survey: Survey,
  model: Model,
  isLongestFirst: boolean,
): SimulatedTask[] {
  const waiting = new Waiting(splits, survey, isLongestFirst);
  const nodes = [...survey.nodes];
  const slots = Array.from({ length: model.slots * nodes.length }, (_, turn): Slot => {
    const [node, rack] = nodes[turn % nodes.length];
    return { node, rack, number: Math.floor(turn / nodes.length), turn, freeAt: undefined };
  });
  const freeByBeat = new Map([[0, slots]]);
  const tasks: SimulatedTask[] = [];
  while (tasks.length < splits.length) {
    let now = Infinity;
    for (const beat of freeByBeat.keys()) now = Math.min(now, beat);
    let free = (freeByBeat.get(now) as Slot[]).sort((a, b) => a.turn - b.turn);
    freeByBeat.delete(now);
    for (const locality of LOCALITIES) {
      free = free.filter((slot) => {
        const pending = waiting.take(slot, locality);
        if (!pending) return true;
        const task = run(pending, slot, locality, now, survey, model);
        tasks.push(task);
        slot.freeAt = task.end;
        const beat = nextBeat(task.end, model.heartbeat);
        append(freeByBeat, beat, slot);
        return false;
      });
    }
  }
  return tasks;
}

/** The tolerance stops a rounding error from making a task miss the heartbeat on which it ends. */
function nextBeat(time: number, heartbeat: number): number {
  return heartbeat === 0 ? time : Math.max(Math.ceil(time / heartbeat - 1e-9), 0) * heartbeat;
}

/** A task reads each block from its nearest replica, whatever its own locality. */
function run(
  { split, index }: Pending,
  slot: Slot,
  locality: Locality,
  start: number,
  { blocks }: Survey,
  model: Model,
): SimulatedTask {
  const parts = partsOf(split);
  const bytes = { node: 0, rack: 0, offRack: 0 };
  for (const part of parts) {
    for (const block of overlaps(blocks.get(part.path) ?? [], part)) {
      bytes[
        block.hosts.includes(slot.node) ? "node" : block.racks.includes(slot.rack) ? "rack" : "offRack"
      ] += block.bytes;
    }
  }
  const isWarm = model.jvmReuse && slot.freeAt !== undefined;
  const startup = isWarm ? model.reusedStartup : model.startup;
  const opening = parts.length * model.openCost;
  // Bytes that are on no host come over the network as those of the rack do.
  const nearby = split.length - bytes.node - bytes.offRack;
  const reading = bytes.node / model.diskRate + nearby / model.rackRate + bytes.offRack / model.offRackRate;
  const end = start + (startup + opening) + reading + split.length / model.processRate;
  return {
    split: index,
    node: slot.node,
    slot: slot.number,
    locality,
    start,
    end,
    startup,
    opening,
    waited: Math.max(start - (slot.freeAt ?? 0), 0),
    bytes,
  };
}

interface Pending {
  split: Split;
  index: number;
  isTaken: boolean;
}

/** The splits that have not started, as a stack for each node, each rack and the whole cluster. */
class Waiting {
  readonly #byNode = new Map<string, Pending[]>();
  readonly #byRack = new Map<string | undefined, Pending[]>();
  readonly #all: Pending[];

  constructor(splits: Split[], { nodes }: Survey, isLongestFirst: boolean) {
    this.#all = splits.map((split, index) => ({ split, index, isTaken: false }));
    if (isLongestFirst) this.#all.sort((a, b) => b.split.length - a.split.length);
    this.#all.reverse();
    for (const pending of this.#all) {
      for (const host of pending.split.hosts) {
        append(this.#byNode, host, pending);
        append(this.#byRack, nodes.get(host), pending);
      }
    }
  }

  take({ node, rack }: Slot, locality: Locality): Pending | undefined {
    const stack =
      locality === "node" ? this.#byNode.get(node) : locality === "rack" ? this.#byRack.get(rack) : this.#all;
    let pending = stack?.pop();
    while (pending?.isTaken) pending = stack?.pop();
    if (pending) pending.isTaken = true;
    return pending;
  }
}

/** The task that sets the finish time. */
export function lastOf(tasks: SimulatedTask[]): SimulatedTask | undefined {
  return tasks.reduce<SimulatedTask | undefined>(
    (last, task) => (last && last.end >= task.end ? last : task),
    undefined,
  );
}
