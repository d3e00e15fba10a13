/** Chooses a plan from the simulated times, and says why in figures. */
import {
  countOf,
  type FileStatus,
  formatSeconds,
  formatShare,
  formatSize,
  partsOf,
  publicPath,
} from "@inputformat/core";
import { busiestHost, type ComparedPlan, type Trial } from "./figures.ts";
import { type Survey, smallFiles, sum } from "./survey.ts";

/** The model is rough, so a plan must gain this share, and a second, to be worth a change. */
const CLEAR_GAIN = 0.15;
/** In a job this large, or with this many tasks under a minute, a small share is still a lot. */
const SMALL_GAIN = 0.01;
const HUGE_BYTES = 1e12;
const MANY_TASKS = 5000;
/** A host holds a pile when it has this many times its share, and chance would hardly give it that. */
const HOTSPOT_SKEW = 1.4;
const PILE_SHARE = 0.25;

const gainOver = (base: Trial, { plan }: Trial): number =>
  1 - plan.simulatedSeconds / base.plan.simulatedSeconds;
const shortTasks = ({ tasks }: Trial): number => sum(tasks, ({ start, end }) => Number(end - start < 60));
const fastest = (trials: Trial[]): Trial =>
  trials.reduce((best, next) => (next.plan.simulatedSeconds < best.plan.simulatedSeconds ? next : best));

/** The fastest plan, if it is worth leaving the default for. The first trial is the default. */
export function recommend(trials: Trial[], survey: Survey): Trial {
  const [base] = trials;
  const isClear = (over: Trial, trial: Trial): boolean =>
    gainOver(over, trial) >= CLEAR_GAIN && over.plan.simulatedSeconds - trial.plan.simulatedSeconds >= 1;
  // Combining changes the order of records, so without small files it must win clearly.
  const plain = fastest(trials.filter(({ plan }) => !plan.settings.combine));
  const any = fastest(trials);
  const best = smallFiles(survey).length * 2 > survey.files.length || isClear(plain, any) ? any : plain;
  const isLargeJob = survey.bytes >= HUGE_BYTES || shortTasks(base) >= MANY_TASKS;
  return isClear(base, best) || (isLargeJob && gainOver(base, best) >= SMALL_GAIN) ? best : base;
}

/** The verdict first, then whatever else is wrong. */
export function advise(
  trials: Trial[],
  chosen: Trial,
  survey: Survey,
  slots: number,
  isSplittable: (path: string) => boolean,
): string[] {
  const yours = trials.find(({ kind }) => kind === "yours");
  const long = new Set(
    trials[0].splits
      .filter(({ length }) => length > 2 * survey.blockSize)
      .map((split) => partsOf(split)[0].path),
  );
  const giant = adviseOnUnsplittable(
    chosen,
    survey,
    slots,
    ({ path }) => !isSplittable(path) || long.has(path),
  );
  return [
    verdict(trials, chosen, survey, slots, giant === undefined),
    yours && yours !== chosen && aboutYours(yours.plan, chosen.plan, slots),
    giant,
    aboutPile(chosen.plan, survey),
  ].filter((sentence) => typeof sentence === "string");
}

function verdict(trials: Trial[], chosen: Trial, survey: Survey, slots: number, isFine: boolean): string {
  const [{ plan: base }, { plan }] = [trials[0], chosen];
  const before = formatSeconds(base.simulatedSeconds);
  if (chosen === trials[0]) {
    const best = fastest(trials).plan;
    const others =
      best.simulatedSeconds > base.simulatedSeconds * 0.995
        ? "No other plan is faster"
        : `The fastest other plan, ${best.name}, takes ${formatSeconds(best.simulatedSeconds)}, a gain too small for this rough model to vouch for`;
    return `Keep the default plan${isFine ? ": it is fine as it is" : ""}, with ${countOf(base.splits, "split")} and a simulated ${before}. ${others}.`;
  }
  const remedy = `With ${plan.flags.map(forShell).join(" ")} there ${plan.splits === 1 ? "is" : "are"} ${countOf(plan.splits, "split")}, and the simulated time falls from ${before} to ${formatSeconds(plan.simulatedSeconds)}.${plan.settings.combine ? " Records then come in another order." : ""}`;
  const waste = `${countOf(base.splits, "task")}, which lose ${formatShare(base.overhead)} of their time to overhead`;
  const small = smallFiles(survey).length;
  if (plan.splits > base.splits)
    return `Use smaller splits. ${idleness(base, slots) ?? `The largest default split, of ${formatSize(base.largest)}, holds the job up`}. ${remedy}`;
  if (plan.settings.combine && small > 1) {
    return `Combine the small files. ${small === survey.files.length ? "All" : `${small} of the`} ${countOf(survey.files.length, "file")} are under half a block, and the default plan has ${waste}. ${remedy}`;
  }
  const cause = `The default plan cuts ${formatSize(survey.bytes)} into ${waste}, and ${shortTasks(trials[0])} of them run under a minute`;
  return `${plan.settings.combine ? "Combine the blocks" : "Raise minSize"}. ${cause}. ${remedy}`;
}

function idleness({ splits, idleHosts }: ComparedPlan, slots: number): string | undefined {
  if (splits >= slots) return undefined;
  const hosts = idleHosts > 0 ? `, and ${countOf(idleHosts, "host")} with nothing to do` : "";
  return `With only ${countOf(splits, "split")}, ${slots - splits} of ${slots} slots sit idle${hosts}`;
}

function aboutYours(yours: ComparedPlan, chosen: ComparedPlan, slots: number): string {
  const times = `Your plan takes a simulated ${formatSeconds(yours.simulatedSeconds)}, against ${formatSeconds(chosen.simulatedSeconds)}.`;
  const idle = yours.splits < chosen.splits && idleness(yours, slots);
  return idle
    ? `${times} Its splits are too large. ${idle}.`
    : `${times} It loses ${formatShare(yours.overhead)} of its time to overhead.`;
}

/** Names a file that cannot be cut, if reading it takes most of the plan's time while slots stand free. */
function adviseOnUnsplittable(
  { plan, tasks }: Trial,
  survey: Survey,
  slots: number,
  isWhole: (file: FileStatus) => boolean,
): string | undefined {
  const busy = sum(tasks, ({ start, end }) => end - start) / (slots * plan.simulatedSeconds);
  const longest = tasks.reduce((most, next) => (next.end - next.start > most.end - most.start ? next : most));
  const length = sum(Object.values(longest.bytes), (bytes) => bytes);
  const seconds = longest.end - longest.start - longest.overhead;
  const giants = survey.files
    .filter((file) => file.length * 2 > length && isWhole(file))
    .sort((a, b) => b.length - a.length);
  if (giants.length === 0 || busy > 0.85 || seconds < Math.max(plan.simulatedSeconds / 2, 3))
    return undefined;
  const others = giants.length > 1 ? ` So are ${countOf(giants.length - 1, "more large file")}.` : "";
  const effect = `one task reads its ${formatSize(giants[0].length)} in any plan, and the slots are idle for ${formatShare(1 - busy)} of the time`;
  return `${publicPath(giants[0].path)} is unsplittable: ${effect}.${others} Store it uncompressed in UTF-8, or as several files.`;
}

function aboutPile(plan: ComparedPlan, survey: Survey): string | undefined {
  const { nodes, bytes } = survey;
  const blocks = [...survey.blocks.values()].flat();
  const { host, skew } = busiestHost(blocks, survey);
  const meanShare = (hosts: Set<string>): number =>
    sum(blocks, (block) => block.length * sum(block.hosts, (other) => Number(hosts.has(other)))) /
    bytes /
    hosts.size;
  // The rack rule by itself gives the nodes of a small rack more than the others.
  const peers = new Set([...nodes.keys()].filter((node) => nodes.get(node) === nodes.get(host)));
  const chance = Math.max(meanShare(new Set(nodes.keys())), peers.size > 1 ? meanShare(peers) : 0);
  const share = meanShare(new Set([host]));
  const draws = bytes ** 2 / sum(blocks, ({ length }) => length ** 2);
  const deviations = (share - chance) / Math.sqrt((chance * (1 - chance)) / draws);
  if (!(share >= PILE_SHARE && skew >= HOTSPOT_SKEW && deviations >= 1 + Math.sqrt(2 * Math.log(nodes.size))))
    return undefined;
  const remote = formatShare(1 - plan.byteLocality.node);
  const effect =
    remote === "0%"
      ? "Its other replicas keep tasks local for now"
      : `In the simulation, ${remote} of the bytes cross the network`;
  return `Data is piled on one host: ${host} holds ${formatShare(share)} of it, a skew of ${skew.toFixed(1)} times the mean. ${effect}. Rebalance the cluster, or upload from outside it.`;
}

function forShell(word: string): string {
  return /^[\w./:=,@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
