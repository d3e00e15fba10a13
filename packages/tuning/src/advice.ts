/** Says in figures why a plan was chosen, and what else is wrong with the input. */
import {
  contentExtensionOf,
  countOf,
  formatSeconds,
  formatShare,
  formatSize,
  partsOf,
  publicPath,
  shellWord,
} from "@inputformat/core";
import type { Choice } from "./choice.ts";
import { compactCommands, isMostlyCompressed, planCommands, type Source } from "./commands.ts";
import { busiestHost, type ComparedPlan, type Setting, shortTasks, type Trial } from "./figures.ts";
import { flagsOf } from "./settings.ts";
import { lastOf } from "./simulate.ts";
import { type Survey, smallFiles, sum } from "./survey.ts";

/** A paragraph of advice, and the commands that follow it. */
export interface Finding {
  text: string;
  commands?: string[];
}

/** A host holds a pile when it has this many times its share, and chance would hardly give it that. */
const HOTSPOT_SKEW = 1.4;
const PILE_SHARE = 0.25;
/** Small files get advice when they are this many, and cost the default plan this share of its time. */
const MANY_SMALL_FILES = 20;
const HIGH_OVERHEAD = 0.25;
const COMPACTED_SIZE = 2 ** 27;

/** The verdict first, then whatever else is wrong. */
export async function advise(
  trials: Trial[],
  choice: Choice,
  setting: Setting,
  source: Source,
): Promise<Finding[]> {
  const { chosen } = choice;
  const yours = trials.find(({ candidate }) => candidate.kind === "yours");
  const small = await aboutSmallFiles(trials[0].plan, setting, source);
  const giant = aboutGiant(chosen, setting);
  return [
    chosen === trials[0]
      ? keepDefault(trials, setting, !small && !giant)
      : changePlan(trials, choice, setting, source),
    setting.engine.noteOn(chosen.plan.engineSettings, setting.survey),
    yours && aboutYours(yours, choice, setting),
    small,
    giant,
    setting.survey.hasHosts ? aboutPile(chosen.plan, setting.survey) : undefined,
  ].flatMap((finding) => (typeof finding === "string" ? { text: finding } : (finding ?? [])));
}

function splitsOf(count: number, setting: Setting): string {
  return countOf(count, setting.engine.words.split);
}

/** The fastest of the round plans, if it beats this one. */
function fasterThan({ simulatedSeconds }: ComparedPlan, trials: Trial[]): ComparedPlan | undefined {
  return trials
    .filter(
      ({ candidate, plan }) => candidate.kind !== "yours" && plan.simulatedSeconds < simulatedSeconds * 0.995,
    )
    .map(({ plan }) => plan)
    .sort((a, b) => a.simulatedSeconds - b.simulatedSeconds)[0];
}

function aboutFastest({ name, simulatedSeconds }: ComparedPlan): string {
  return `The fastest other plan, ${name}, takes ${formatSeconds(simulatedSeconds)}, a gain too small or too brittle for this rough model to vouch for`;
}

function keepDefault(trials: Trial[], setting: Setting, isFine: boolean): string {
  const [{ plan: base }] = trials;
  const fastest = fasterThan(base, trials);
  const rest = fastest ? aboutFastest(fastest) : "No other round size is faster";
  return `Keep the default plan${isFine ? ": it is fine as it is" : ""}, with ${splitsOf(base.splits, setting)} and a simulated ${formatSeconds(base.simulatedSeconds)}. ${rest}.`;
}

function changePlan(
  trials: Trial[],
  { chosen, outlooks }: Choice,
  setting: Setting,
  source: Source,
): Finding {
  const [base] = trials;
  const { plan, candidate } = chosen;
  const fastest = fasterThan(plan, trials);
  const how = plan.settings ? flagsOf(plan.settings).map(shellWord).join(" ") : `the plan ${plan.name}`;
  const worst = outlooks.get(chosen)?.worst;
  const isFaster = plan.simulatedSeconds < 0.99 * base.plan.simulatedSeconds || !outlooks.has(base);
  const text = [
    isFaster
      ? causeOf(base, chosen, setting)
      : `Use a size that holds. The default plan suits this very input, but if that grows or shrinks by a tenth, it is up to ${formatShare(outlooks.get(base)?.worst ?? 0)} slower than the best.`,
    `With ${how} there ${plan.splits === 1 ? "is" : "are"} ${splitsOf(plan.splits, setting)}, and the simulated time ${isFaster ? "falls" : "goes"} from ${formatSeconds(base.plan.simulatedSeconds)} to ${formatSeconds(plan.simulatedSeconds)}.`,
    worst !== undefined &&
      (worst <= 0.1
        ? `If the input grows or shrinks by a tenth, it stays within ${Math.max(Math.ceil(worst * 100), 1)}% of the best round size.`
        : `No round size stays near the best if the input grows or shrinks by a tenth, and this one then loses up to ${formatShare(worst)}.`),
    fastest && `${aboutFastest(fastest)}.`,
    candidate.settings?.combine && "Records then come in another order.",
  ];
  return { text: text.filter(Boolean).join(" "), commands: planCommands(plan, setting.engine, source) };
}

function causeOf(base: Trial, { plan, candidate }: Trial, setting: Setting): string {
  const { survey, engine } = setting;
  const noun = engine.words.split;
  if (plan.splits > base.plan.splits)
    return `Use smaller ${noun}s. ${idleness(base.plan, setting) ?? holdUp(base, noun)}.`;
  const waste = `${countOf(base.plan.splits, "task")}, which lose ${formatShare(base.plan.overhead)} of their time to overhead`;
  const small = smallFiles(survey).length;
  if (candidate.kind === "combined" && small > 1) {
    return `${engine.words.join}. ${small === survey.files.length ? "All" : `${small} of the`} ${countOf(survey.files.length, "file")} are under half a block, and the default plan has ${waste}.`;
  }
  const action = candidate.kind === "combined" ? "Combine the blocks" : engine.words.enlarge;
  return `${action}. The default plan cuts ${formatSize(survey.bytes)} into ${waste}${shortTasks(base) * 2 > base.plan.splits ? `, and ${shortTasks(base)} of them run under a minute` : ""}.`;
}

function holdUp({ tasks, splits }: Trial, noun: string): string {
  const { start = 0, split = 0 } = lastOf(tasks) ?? {};
  return start === 0
    ? `One default ${noun}, of ${formatSize(splits[split].length)}, holds the job up`
    : "The default plan's tasks are so long that slots sit idle while the last of them finish";
}

function idleness({ splits, idleHosts }: ComparedPlan, setting: Setting): string | undefined {
  const { slots } = setting;
  if (splits >= slots) return undefined;
  const hosts = idleHosts > 0 ? `, and ${countOf(idleHosts, "host")} with nothing to do` : "";
  return `With only ${splitsOf(splits, setting)}, ${slots - splits} of ${slots} slots sit idle${hosts}`;
}

function aboutYours(trial: Trial, { chosen, outlooks }: Choice, setting: Setting): string {
  const yours = trial.plan;
  const other = chosen.plan;
  const times = `Your plan takes a simulated ${formatSeconds(yours.simulatedSeconds)}, against ${formatSeconds(other.simulatedSeconds)}.`;
  const worst = outlooks.get(trial)?.worst;
  if (yours.simulatedSeconds <= other.simulatedSeconds * 1.1 && worst !== undefined)
    return `${times} If the input grows or shrinks by a tenth, it is ${worst > 0.005 ? `up to ${formatShare(worst)}` : "never"} slower than the best round size.`;
  const idle = yours.splits < other.splits && idleness(yours, setting);
  return idle
    ? `${times} Its splits are too large. ${idle}.`
    : `${times} It loses ${formatShare(yours.overhead)} of its time to overhead.`;
}

/** No plan saves opening each file, so the cure is fewer files. */
async function aboutSmallFiles(
  { overhead }: ComparedPlan,
  { survey, model, slots }: Setting,
  source: Source,
): Promise<Finding | undefined> {
  const small = smallFiles(survey);
  if (small.length < MANY_SMALL_FILES || small.length * 2 <= survey.files.length || overhead < HIGH_OVERHEAD)
    return undefined;
  const byFolder = new Map<string, number>();
  for (const { path, length } of survey.files) {
    const group = publicPath(path).replace(/[^/]*$/, contentExtensionOf(path).replace(/.*\d.*/, ""));
    byFolder.set(group, (byFolder.get(group) ?? 0) + length);
  }
  const least = sum(byFolder.values(), (bytes) => Math.ceil(bytes / COMPACTED_SIZE) || 1);
  const [files, opening] = [countOf(survey.files.length, "file"), survey.files.length * model.openCost];
  const cause =
    opening < slots
      ? `The small files cost little so far: opening ${files} adds under a second to the job, though that grows with their number.`
      : `The small files are the problem: in any plan, opening ${files} takes the tasks ${formatSeconds(opening)} in all.`;
  if (least * 2 > survey.files.length)
    return {
      text: `${cause} Most folders hold only one, so joining the files of each would not help. Write the data with fewer partition folders.`,
    };
  if (small.some(({ path }) => /^\.(orc|avro|seq|xml)$/.test(contentExtensionOf(path))))
    return {
      text: `${cause} Rewrite them as about ${countOf(least, "file")}, with the engine that wrote them, since inputformat compact joins only text, CSV, JSON Lines and Parquet.`,
    };
  const joined = await source.tryCompact?.(isMostlyCompressed(survey));
  if (typeof joined === "string")
    return {
      text: `${cause} As they are, inputformat compact would not join them. ${joined}`,
    };
  if (joined !== undefined && joined * 2 > survey.files.length)
    return {
      text: `${cause} Few of them share a header or a schema, so they cannot be joined as they are. Convert them with inputformat read --fields --part-size.`,
    };
  const { commands, first } = compactCommands(survey, source);
  const ifLines =
    joined === undefined &&
    small.some(({ path }) => contentExtensionOf(path) === ".json") &&
    "JSON can be joined only if it has a record on each line.";
  const cure = `Join them once into about ${countOf(joined ?? least, "file")}, and every later job gains.`;
  const ifAlike = joined === undefined && "A folder gets one more for each other header or schema in it.";
  return { text: [cause, cure, ifAlike, ifLines, first].filter(Boolean).join(" "), commands };
}

/** Names a file that cannot be cut, if reading it takes most of the plan's time while slots stand free. */
function aboutGiant({ plan, tasks, splits }: Trial, { survey, slots, engine }: Setting): string | undefined {
  const [longest] = tasks.toSorted((a, b) => b.end - b.start - (a.end - a.start));
  const busy = sum(tasks, ({ start, end }) => end - start) / (slots * plan.simulatedSeconds);
  if (
    !longest ||
    busy > 0.85 ||
    longest.end - longest.start - longest.startup - longest.opening < Math.max(plan.simulatedSeconds / 2, 3)
  )
    return undefined;
  const { length } = splits[longest.split];
  const giants = splits
    .flatMap(partsOf)
    .filter((part) => part.length * 2 > length && survey.whole.has(part.path))
    .sort((a, b) => b.length - a.length);
  if (giants.length === 0) return undefined;
  const others = giants.length > 1 ? ` So are ${countOf(giants.length - 1, "more large file")}.` : "";
  const effect = `one task reads its ${formatSize(giants[0].length)} in any plan, and the slots are idle for ${formatShare(1 - busy)} of the time`;
  const cure = engine.quickCure?.(giants[0].path);
  const remedy = cure ? `${cure}, or store it` : "Store it";
  return `${publicPath(giants[0].path)} is unsplittable: ${effect}.${others} ${remedy} as several files, or in a form that ${engine.title} cuts, such as plain text, bzip2 or Parquet.`;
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
  // The fullest of n hosts lies about √(2 ln n) deviations above the mean by chance alone, so a pile needs one more.
  const deviations = (share - chance) / Math.sqrt((chance * (1 - chance)) / draws);
  if (!(share >= PILE_SHARE && skew >= HOTSPOT_SKEW && deviations >= 1 + Math.sqrt(2 * Math.log(nodes.size))))
    return undefined;
  const remote = formatShare(1 - (plan.byteLocality?.node ?? 0));
  const effect =
    remote === "0%"
      ? "Its other replicas keep tasks local for now"
      : `In the simulation, ${remote} of the bytes cross the network`;
  return `Data is piled on one host: ${host} holds ${formatShare(share)} of it, a skew of ${skew.toFixed(1)} times the mean. ${effect}. Rebalance the cluster, or upload from outside it.`;
}
