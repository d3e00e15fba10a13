/** Chooses a plan from the simulated times, and says why in figures. */
import { countOf, formatSeconds, formatShare, formatSize } from "@inputformat/core";
import { busiestHost, type ComparedPlan, type Trial } from "./figures.ts";
import { partsOf, type Survey, smallFiles, sum } from "./survey.ts";

/** The model is rough, so a plan must gain this share, and a second, to be worth a change. */
const CLEAR_GAIN = 0.15;
/** In a job this large, or with this many tasks under a minute, a small share is still a lot. */
const SMALL_GAIN = 0.01;
const HUGE_BYTES = 1e12;
const MANY_TASKS = 5000;
/** A host holds a pile when it has this many times its share, and chance would hardly give it that. */
const PILE_SKEW = 1.4;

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
  return [
    verdict(trials, chosen, survey, slots),
    yours && yours !== chosen && aboutYours(yours.plan, chosen.plan, slots),
    aboutGiant(trials[0], survey, slots, isSplittable),
    aboutPile(chosen.plan, survey),
  ].filter((sentence) => typeof sentence === "string");
}

function verdict(trials: Trial[], chosen: Trial, survey: Survey, slots: number): string {
  const [{ plan: base }, { plan }] = [trials[0], chosen];
  const before = formatSeconds(base.simulatedSeconds);
  if (chosen === trials[0]) {
    const best = fastest(trials).plan;
    const others =
      best === base
        ? "No other plan is faster"
        : `The fastest other plan, ${best.name}, takes ${formatSeconds(best.simulatedSeconds)}, a gain too small for this rough model to vouch for`;
    return `Keep the default plan: it is fine as it is, with ${countOf(base.splits, "split")} and a simulated ${before}. ${others}.`;
  }
  const remedy = `With ${plan.flags.map(forShell).join(" ")} there ${plan.splits === 1 ? "is" : "are"} ${countOf(plan.splits, "split")}, and the simulated time falls from ${before} to ${formatSeconds(plan.simulatedSeconds)}.`;
  const waste = `${countOf(base.splits, "task")}, which lose ${formatShare(base.overhead)} of their time to overhead`;
  const small = smallFiles(survey).length;
  if (plan.splits > base.splits)
    return `Use smaller splits. ${idleness(base, slots) ?? `The largest default split, of ${formatSize(base.largest)}, holds the job up`}. ${remedy}`;
  if (plan.settings.combine && small > 1) {
    return `Combine the small files. ${small} of the ${survey.files.length} are under half a block, and the default plan has ${waste}. ${remedy}`;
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

function aboutGiant(
  { splits }: Trial,
  survey: Survey,
  slots: number,
  isSplittable: (path: string) => boolean,
): string | undefined {
  const giant = splits.reduce((longest, next) => (next.length > longest.length ? next : longest));
  const [{ path }] = partsOf(giant);
  const isWhole = !isSplittable(path) || giant.length > 2 * survey.blockSize;
  if (!isWhole || giant.length <= Math.max(survey.blockSize, (1.5 * survey.bytes) / slots)) return undefined;
  const size = `${formatSize(giant.length)}, ${formatShare(giant.length / survey.bytes)} of the input`;
  return `${path} is unsplittable, so in every plan one task reads its ${size}. Store it uncompressed in UTF-8, or as several files.`;
}

function aboutPile(plan: ComparedPlan, survey: Survey): string | undefined {
  const blocks = [...survey.blocks.values()].flat();
  const { host, skew } = busiestHost(blocks, survey);
  const held = blocks.filter(({ hosts }) => hosts.includes(host));
  const chance = sum(blocks, ({ hosts }) => hosts.length) / blocks.length / survey.nodes.size;
  const deviations =
    (held.length - blocks.length * chance) / Math.sqrt(blocks.length * chance * (1 - chance));
  if (!(skew >= PILE_SKEW && deviations >= 1 + Math.sqrt(2 * Math.log(survey.nodes.size)))) return undefined;
  const share = formatShare(sum(held, ({ length }) => length) / survey.bytes);
  const effect = `In the simulation, ${formatShare(1 - plan.byteLocality.node)} of the bytes cross the network`;
  return `Data is piled on one host: ${host} holds ${share} of it, a skew of ${skew.toFixed(1)} times the mean. ${effect}. Rebalance the cluster, or upload from outside it.`;
}

function forShell(word: string): string {
  return /^[\w./:=,@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
