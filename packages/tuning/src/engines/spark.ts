/** Spark's DataFrame reader, which cuts large files and packs small ones by one rule. */
import {
  checkSplitCount,
  contentExtensionOf,
  type FileSplit,
  OptionError,
  overlaps,
  splitOf,
  totalLength,
  withoutUndefined,
} from "@inputformat/core";
import { type PlanSettings, roundSizes, sizeFlag, sizesForSlots } from "../settings.ts";
import { longestOf, type Split, type Survey, smallFiles, sum } from "../survey.ts";
import { hasUnsplittableCodec } from "./codecs.ts";
import type { Candidate, Engine, EngineSettings } from "./engine.ts";

const MiB = 2 ** 20;
const MAX_BYTES = "spark.sql.files.maxPartitionBytes";
const OPEN_COST = "spark.sql.files.openCostInBytes";
const MIN_COUNT = "spark.sql.files.minPartitionNum";
const DEFAULTS = { [MAX_BYTES]: 128 * MiB, [OPEN_COST]: 4 * MiB };
/** A larger partition is likely to outgrow its task's memory. */
const LARGEST = 1024 * MiB;
const PREFERRED_HOSTS = 3;

export const spark: Engine = {
  title: "Spark",
  modelled:
    "Spark's DataFrame reader is modelled, with a core for each slot: its partitions of files, without multiLine, and the tasks of that one stage. The driver's listing, delayed scheduling, the shuffle and contention are not.",
  // docs/tuning.md gives the reason for each cost.
  model: {
    slots: 2,
    heartbeat: 0,
    startup: 0.02,
    reusedStartup: 0.02,
    jvmReuse: false,
    openCost: 0.01,
    diskRate: 100 * MiB,
    rackRate: 60 * MiB,
    offRackRate: 30 * MiB,
    processRate: 16 * MiB,
  },
  isLongestFirst: false,
  startsJvms: false,
  usesInputFormat: false,
  words: {
    split: "partition",
    join: "Pack more files into each partition",
    enlarge: "Use larger partitions",
  },
  select(all) {
    // A file has this suffix while hdfs dfs -put is writing it.
    const files = all.filter(({ path }) => !path.endsWith("._COPYING_"));
    const isWhole = (path: string): boolean =>
      hasUnsplittableCodec(path) || contentExtensionOf(path) === ".xml";
    return { files: files.length > 0 ? files : all, whole: files.map(({ path }) => path).filter(isWhole) };
  },
  noteOn: (_, { isNested, files }) =>
    isNested && files.some(({ path }) => !/=[^/]*\/[^/]*$/.test(path))
      ? 'Spark looks only into folders named name=value by itself, so read these with .option("recursiveFileLookup", true).'
      : undefined,
  candidates,
  command: (settings) => [
    "spark-submit",
    ...Object.entries(settings).flatMap((pair) => ["--conf", pair.join("=")]),
    "job.py",
  ],
};

function candidates(survey: Survey, slots: number, yours: PlanSettings | undefined): Candidate[] {
  const candidate = (kind: Candidate["kind"], name: string, engineSettings: EngineSettings): Candidate => ({
    kind,
    name,
    engineSettings,
    plan: (surveyed) => partitions(surveyed, { ...DEFAULTS, [MIN_COUNT]: slots, ...engineSettings }),
  });
  const bySize = (size: number): Candidate =>
    candidate("plain", `max ${sizeFlag(size)}`, { [MAX_BYTES]: size });
  const smaller = sizesForSlots(survey.bytes, slots).filter(
    (size) => size >= MiB && size < Math.min(DEFAULTS[MAX_BYTES], longestOf(survey.files)),
  );
  const openCosts = smallFiles(survey).length > slots ? [MiB, MiB / 8] : [];
  return [
    candidate("plain", "default", {}),
    ...roundSizes(2 * DEFAULTS[MAX_BYTES], LARGEST).map(bySize),
    ...smaller.reverse().map(bySize),
    ...openCosts.map((cost) => candidate("combined", `open cost ${sizeFlag(cost)}`, { [OPEN_COST]: cost })),
    ...(yours ? [candidate("yours", "yours", engineSettingsOf(yours))] : []),
  ];
}

function engineSettingsOf({ maxSize, numSplits, ...others }: PlanSettings): EngineSettings {
  if (Object.values(others).some(Boolean))
    throw new OptionError(
      "Spark combines files by itself, and has no least size. For a plan of your own, give only `maxSize` and `numSplits`.",
    );
  return withoutUndefined({ [MAX_BYTES]: maxSize, [MIN_COUNT]: numSplits || undefined }) as EngineSettings;
}

/** Cuts each file into parts of one size, and fills one partition after another with them, longest first. */
function partitions({ files: all, blocks, whole }: Survey, settings: Record<string, number>): Split[] {
  const files = all.filter(({ length }) => length > 0);
  const openCost = settings[OPEN_COST];
  const perCore = Math.floor(sum(files, ({ length }) => length + openCost) / settings[MIN_COUNT]);
  const size = Math.min(settings[MAX_BYTES], Math.max(openCost, perCore));
  checkSplitCount(
    sum(files, ({ path, length }) => (whole.has(path) ? 1 : Math.ceil(length / size))),
    "`maxSize`",
  );
  const parts: FileSplit[] = [];
  for (const file of files) {
    const step = whole.has(file.path) ? file.length : size;
    for (let start = 0; start < file.length; start += step) {
      const range = { start, length: Math.min(step, file.length - start) };
      // A part has the hosts of the block that holds most of it.
      const [most] = overlaps(blocks.get(file.path) ?? [], range).sort((a, b) => b.bytes - a.bytes);
      parts.push(splitOf(file, start, range.length, most?.hosts ?? []));
    }
  }
  const groups: FileSplit[][] = [];
  let cost = Infinity;
  for (const part of parts.sort((a, b) => b.length - a.length)) {
    if (cost + part.length > size) {
      groups.push([]);
      cost = 0;
    }
    groups[groups.length - 1].push(part);
    cost += part.length + openCost;
  }
  return groups.map((group) => ({ length: totalLength(group), hosts: preferredHosts(group), parts: group }));
}

function preferredHosts(parts: FileSplit[]): string[] {
  const bytes = new Map<string, number>();
  for (const { hosts, length } of parts)
    for (const host of hosts) bytes.set(host, (bytes.get(host) ?? 0) + length);
  return [...bytes]
    .sort((a, b) => b[1] - a[1])
    .slice(0, PREFERRED_HOSTS)
    .map(([host]) => host);
}
