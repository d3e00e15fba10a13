/** The figures of one simulated plan. */
import type { Candidate, PlanSettings } from "./candidates.ts";
import type { Model } from "./model.ts";
import { type Locality, type SimulatedTask, simulate } from "./simulate.ts";
import { type Split, type Survey, sum } from "./survey.ts";

/** One plan. All its figures are simulated, except those that `measure` adds. */
export interface ComparedPlan {
  name: string;
  /** What makes `plan` give this plan, on the command line and in the library. */
  flags: string[];
  settings: PlanSettings;
  /** How many splits it has, and their sizes in bytes. */
  splits: number;
  smallest: number;
  median: number;
  largest: number;
  /** The most bytes that splits ask of one host, over the mean. 1 is even. */
  skew: number;
  /** Shares from 0 to 1. */
  taskLocality: Record<Locality, number>;
  byteLocality: Record<Locality, number>;
  /** The share of the slots' busy time that goes to start-up, opening files and waiting for heartbeats. */
  overhead: number;
  /** The nodes that run no task. */
  idleHosts: number;
  simulatedSeconds: number;
  simulatedSecondsWithReuse: number;
  recommended: boolean;
  /** The time to plan and read it on this machine, and the records that it gave. */
  measuredSeconds?: number;
  records?: number;
}

/** A plan with all that is behind its figures. */
export interface Trial {
  kind: Candidate["kind"];
  plan: ComparedPlan;
  splits: Split[];
  tasks: SimulatedTask[];
}

export function trialOf(
  { kind, name, settings }: Candidate,
  flags: string[],
  splits: Split[],
  survey: Survey,
  model: Model,
): Trial {
  const tasks = simulate(splits, survey, model);
  const lengths = Float64Array.from(splits, ({ length }) => length).sort();
  const middle = (lengths.length - 1) / 2;
  const plan: ComparedPlan = {
    name,
    flags,
    settings,
    splits: splits.length,
    smallest: lengths[0],
    median: (lengths[Math.floor(middle)] + lengths[Math.ceil(middle)]) / 2,
    largest: lengths[lengths.length - 1],
    skew: busiestHost(splits, survey).skew,
    taskLocality: shares((level) => sum(tasks, ({ locality }) => Number(locality === level))),
    byteLocality: shares((level) => sum(tasks, ({ bytes }) => bytes[level])),
    overhead:
      sum(tasks, (task) => task.overhead + task.waited) /
        sum(tasks, (task) => task.end - task.start + task.waited) || 0,
    idleHosts: survey.nodes.size - new Set(tasks.map(({ node }) => node)).size,
    simulatedSeconds: finishOf(tasks),
    simulatedSecondsWithReuse: finishOf(
      model.jvmReuse ? tasks : simulate(splits, survey, { ...model, jvmReuse: true }),
    ),
    recommended: false,
  };
  return { kind, plan, splits, tasks };
}

/** The host with the most bytes, where each piece is shared out evenly over its hosts. */
export function busiestHost(
  pieces: Iterable<{ length: number; hosts: string[] }>,
  { nodes }: Survey,
): { host: string; skew: number } {
  const bytes = new Map<string, number>();
  for (const { length, hosts } of pieces) {
    for (const host of hosts) bytes.set(host, (bytes.get(host) ?? 0) + length / hosts.length);
  }
  const [host, most] = [...bytes].reduce((best, next) => (next[1] > best[1] ? next : best), ["", 0]);
  return { host, skew: (most * nodes.size) / sum(bytes.values(), (held) => held) || 1 };
}

function shares(amount: (level: Locality) => number): Record<Locality, number> {
  const [node, rack, offRack] = [amount("node"), amount("rack"), amount("offRack")];
  const total = node + rack + offRack || 1;
  return { node: node / total, rack: rack / total, offRack: offRack / total };
}

function finishOf(tasks: SimulatedTask[]): number {
  return tasks.reduce((last, { end }) => Math.max(last, end), 0);
}
