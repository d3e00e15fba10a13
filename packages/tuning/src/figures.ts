/** The figures of one simulated plan. */
import type { Candidate, Engine, EngineSettings } from "./engines/engine.ts";
import type { Model } from "./model.ts";
import type { PlanSettings } from "./settings.ts";
import { type Locality, lastOf, type SimulatedTask, simulate } from "./simulate.ts";
import { type Split, type Survey, sum } from "./survey.ts";

/** One plan. All its figures are simulated, except those that `measure` adds. */
export interface ComparedPlan {
  name: string;
  /** What makes the engine give this plan, by its own names. */
  engineSettings: EngineSettings;
  /** What makes `plan` give it on the command line, or null if only the engine can make it. */
  flags: string[] | null;
  /** The same plan as options of `getSplits`, or null likewise. */
  settings: PlanSettings | null;
  /** How many splits it has, and their sizes in bytes. */
  splits: number;
  smallest: number;
  median: number;
  largest: number;
  /** The most bytes that splits ask of one host, over the mean. 1 is even. Storage without hosts has neither this nor the two localities. */
  skew?: number;
  /** The shares of the tasks, and of the bytes, at each distance from their data, from 0 to 1. */
  taskLocality?: Record<Locality, number>;
  byteLocality?: Record<Locality, number>;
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

/** What all the plans of a comparison share. */
export interface Setting {
  engine: Engine;
  survey: Survey;
  model: Model;
  slots: number;
}

/** A plan with all that is behind its figures. */
export interface Trial {
  candidate: Candidate;
  plan: ComparedPlan;
  splits: Split[];
  tasks: SimulatedTask[];
}

export function trialOf(candidate: Candidate, splits: Split[], { engine, survey, model }: Setting): Trial {
  const tasks = simulate(splits, survey, model, engine.isLongestFirst);
  const withReuse =
    model.jvmReuse || !engine.startsJvms
      ? tasks
      : simulate(splits, survey, { ...model, jvmReuse: true }, engine.isLongestFirst);
  const lengths = Float64Array.from(splits, ({ length }) => length).sort();
  const middle = (lengths.length - 1) / 2;
  const plan: ComparedPlan = {
    name: candidate.name,
    engineSettings: candidate.engineSettings,
    flags: null,
    settings: null,
    splits: splits.length,
    smallest: lengths[0] ?? 0,
    median: (lengths[Math.floor(middle)] + lengths[Math.ceil(middle)]) / 2 || 0,
    largest: lengths[lengths.length - 1] ?? 0,
    ...(survey.hasHosts && {
      skew: busiestHost(splits, survey).skew,
      taskLocality: shares((level) => sum(tasks, ({ locality }) => Number(locality === level))),
      byteLocality: shares((level) => sum(tasks, ({ bytes }) => bytes[level])),
    }),
    overhead:
      sum(tasks, (task) => task.startup + task.opening + task.waited) /
        sum(tasks, (task) => task.end - task.start + task.waited) || 0,
    idleHosts: survey.nodes.size - new Set(tasks.map(({ node }) => node)).size,
    simulatedSeconds: finishOf(tasks),
    simulatedSecondsWithReuse: finishOf(withReuse),
    recommended: false,
  };
  return { candidate, plan, splits, tasks };
}

/** How many of a plan's tasks run under a minute. */
export function shortTasks({ tasks }: Trial): number {
  return sum(tasks, ({ start, end }) => Number(end - start < 60));
}

/** The host with the most bytes, where each split or block is shared out evenly over its hosts. */
export function busiestHost(
  ranges: Iterable<{ length: number; hosts: string[] }>,
  { nodes }: Survey,
): { host: string; skew: number } {
  const bytes = new Map<string, number>();
  for (const { length, hosts } of ranges) {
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

export function finishOf(tasks: SimulatedTask[]): number {
  return lastOf(tasks)?.end ?? 0;
}
