/** Hadoop MapReduce, whose plans are those of our own formats but for the codecs that it cuts. */
import {
  CombineFileInputFormat,
  DEFAULT_BLOCK_SIZE,
  FileInputFormat,
  type FileSystem,
  type Input,
  type PlanOptions,
  withHints,
  withoutUndefined,
} from "@inputformat/core";
import { type PlanSettings, roundSizes, sizeFlag, sizesForSlots } from "../settings.ts";
import { longestOf, type Split, type Survey, smallFiles } from "../survey.ts";
import { hasUnsplittableCodec, isContainer } from "./codecs.ts";
import type { Candidate, Engine, EngineSettings } from "./engine.ts";

const MiB = 2 ** 20;
const SPLIT = "mapreduce.input.fileinputformat.split";
const FORMATS = "org.apache.hadoop.mapreduce.lib.input";
/** Stands for a class that the user must write. */
const OWN_CLASS = "YourCombineFileInputFormat";
/** Below these, nobody would cut a file any finer, or join files any less. */
const SMALLEST_CUT = 2 ** 16;
const SMALLEST_JOIN = 2 ** 10;

export const hadoop: Engine = {
  title: "Hadoop",
  modelled:
    "Hadoop MapReduce is modelled: the splits of FileInputFormat and CombineFileInputFormat, and map tasks that start at heartbeats. The shuffle, failures and contention are not.",
  // docs/tuning.md gives the reason for each cost.
  model: {
    slots: 2,
    heartbeat: 3,
    startup: 1,
    reusedStartup: 0.1,
    jvmReuse: false,
    openCost: 0.01,
    diskRate: 100 * MiB,
    rackRate: 60 * MiB,
    offRackRate: 30 * MiB,
    processRate: 2 * MiB,
  },
  isLongestFirst: true,
  startsJvms: true,
  usesInputFormat: true,
  words: { split: "split", join: "Combine the small files", enlarge: "Raise the minimum split size" },
  quickCure: (path) => (path.endsWith(".lzo") ? "Index it" : undefined),
  // The format for LZO cuts a file that has an index beside it, and does not read the index as data.
  select(all) {
    const indexes = new Set(all.map(({ path }) => path).filter((path) => path.endsWith(".lzo.index")));
    const files = indexes.size < all.length ? all.filter(({ path }) => !indexes.has(path)) : all;
    return {
      files,
      whole: files
        .map(({ path }) => path)
        .filter((path) => hasUnsplittableCodec(path) && !indexes.has(`${path}.index`)),
    };
  },
  candidates,
  noteOn: (settings) =>
    Object.values(settings).includes(OWN_CLASS)
      ? `Hadoop has no class that combines this format, so write ${OWN_CLASS} as a subclass of CombineFileInputFormat.`
      : undefined,
  command: (settings) => [
    "hadoop",
    "jar",
    "job.jar",
    ...Object.entries(settings).flatMap((pair) => ["-D", pair.join("=")]),
  ],
};

function candidates(survey: Survey, slots: number, yours: PlanSettings | undefined): Candidate[] {
  const { bytes, blockSize } = survey;
  const perSlot = bytes / slots;
  const longest = longestOf(survey.files);
  const small = smallFiles(survey);
  // Splits larger than the input divided by the slots leave slots idle. Two such sizes are kept to show that.
  const larger = roundSizes(1.5 * blockSize, 64 * blockSize).filter(
    (size, index) => size / 2 < longest && (index < 2 || size <= perSlot),
  );
  const smaller = sizesForSlots(bytes, slots).filter(
    (size) => size >= SMALLEST_CUT && size < Math.min(blockSize, longest),
  );
  const combined = roundSizes(blockSize, 16 * blockSize).filter(
    (size, index) => index < 2 || (small.length > 1 && size <= 2 * perSlot),
  );
  // A size under that of the small files themselves would only cut them up.
  const least = Math.max(longestOf(small), SMALLEST_JOIN, perSlot / 16);
  if (small.length > 1)
    combined.unshift(...roundSizes(least, 2 * Math.max(least, perSlot)).filter((size) => size < blockSize));

  const candidate = (kind: Candidate["kind"], name: string, settings: PlanSettings): Candidate => ({
    kind,
    name,
    settings,
    engineSettings: engineSettingsOf(settings, survey),
    plan: (surveyed) => planByNames(settings, surveyed),
  });
  return [
    candidate("plain", "default", {}),
    ...larger.map((minSize) => candidate("plain", `min ${sizeFlag(minSize)}`, { minSize })),
    ...smaller.reverse().map((maxSize) => candidate("plain", `max ${sizeFlag(maxSize)}`, { maxSize })),
    ...combined.map((maxSize) =>
      candidate("combined", `combine ${sizeFlag(maxSize)}`, { combine: true, maxSize }),
    ),
    ...(yours ? [candidate("yours", "yours", yours)] : []),
  ];
}

/** Hadoop's newer API has no count of splits, and its combining has one size, so each is given as the size that it comes to. */
function engineSettingsOf(settings: PlanSettings, { bytes, files, isNested }: Survey): EngineSettings {
  const { combine, minSize, numSplits = 0, minSizePerNode, minSizePerRack } = settings;
  const largest = Math.min(
    settings.maxSize ?? (combine ? DEFAULT_BLOCK_SIZE : Infinity),
    numSplits > 1 ? Math.floor(bytes / numSplits) || 1 : Infinity,
  );
  const maxSize = combine ? Math.max(largest, minSize ?? 1) : largest;
  // Other binary formats need a subclass of the user's own.
  const kind = files.every(({ path }) => path.endsWith(".seq"))
    ? "SequenceFile"
    : files.some(({ path }) => isContainer(path))
      ? undefined
      : "Text";
  return withoutUndefined({
    "mapreduce.input.fileinputformat.input.dir.recursive": isNested ? "true" : undefined,
    "mapreduce.job.inputformat.class": !combine
      ? undefined
      : kind
        ? `${FORMATS}.Combine${kind}InputFormat`
        : OWN_CLASS,
    [`${SPLIT}.minsize`]: combine ? undefined : minSize,
    [`${SPLIT}.maxsize`]: maxSize < Infinity ? maxSize : undefined,
    [`${SPLIT}.minsize.per.node`]: minSizePerNode,
    [`${SPLIT}.minsize.per.rack`]: minSizePerRack,
  }) as EngineSettings;
}

/** Plans from the survey alone, by the files' sizes and by `whole`, and so opens no file. */
export function planByNames(settings: PlanSettings, { files, blocks, whole }: Survey): Promise<Split[]> {
  const format = Object.assign(new FileInputFormat(), { isSplittable: (path: string) => !whole.has(path) });
  const fs = { hasData: false, getBlockLocations: async ({ path }) => blocks.get(path) ?? [] } as FileSystem;
  return planWith(format, "/", settings, withHints({ fs }, { listed: { input: "/", files } }));
}

export function planWith(
  format: FileInputFormat,
  input: Input,
  settings: PlanSettings,
  options: PlanOptions,
): Promise<Split[]> {
  const { combine, minSizePerNode, minSizePerRack, ...sizes } = settings;
  const planner = combine ? new CombineFileInputFormat(format, { minSizePerNode, minSizePerRack }) : format;
  // Every size is stated, so that the plan is the one that its flags give, whatever the format was made with.
  const unset = { minSize: 1, maxSize: combine ? DEFAULT_BLOCK_SIZE : Infinity };
  return planner.getSplits(input, { ...options, ...unset, ...withoutUndefined(sizes) });
}
