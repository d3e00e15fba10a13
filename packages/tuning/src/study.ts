/** Makes each candidate plan and simulates it. */
import {
  CombineFileInputFormat,
  DEFAULT_BLOCK_SIZE,
  type FileInputFormat,
  type FileSystem,
  type Input,
  type PlanOptions,
  partsOf,
  withHints,
  withoutUndefined,
} from "@inputformat/core";
import { advise, recommend } from "./advice.ts";
import { candidatesFor, flagsOf, type PlanSettings } from "./candidates.ts";
import { type Trial, trialOf } from "./figures.ts";
import type { Model } from "./model.ts";
import type { Split, Survey } from "./survey.ts";

/** An input's plans, side by side. */
export interface Study {
  survey: Survey;
  model: Model;
  trials: Trial[];
  advice: string[];
}

export interface StudyOptions extends PlanOptions {
  fs: FileSystem;
  model: Model;
  /** A plan of the user's own, if any setting is given. */
  yours: PlanSettings;
  /** The flags that a plan needs besides its own. */
  otherFlags(settings: PlanSettings): string[];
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

export async function study(
  format: FileInputFormat,
  input: Input,
  survey: Survey,
  options: StudyOptions,
): Promise<Study> {
  const { fs, model, yours, otherFlags, recursive, signal } = options;
  const surveyed: FileSystem = {
    hasData: fs.hasData,
    stat: (path) => fs.stat(path),
    list: (path) => fs.list(path),
    open: (path, how) => fs.open(path, how),
    getBlockLocations: async (file) => survey.blocks.get(file.path) ?? fs.getBlockLocations(file),
  };
  const planOptions = withHints(
    { fs: surveyed, checkpoints: false, recursive, signal },
    { listed: { input, files: survey.files } },
  );
  const slots = survey.nodes.size * model.slots;
  const trials: Trial[] = [];
  for (const candidate of candidatesFor(survey, slots, yours)) {
    const { kind, settings } = candidate;
    const splits = await planWith(format, input, settings, planOptions);
    if (kind !== "yours" && trials.some((earlier) => isSamePlan(earlier.splits, splits))) continue;
    trials.push(trialOf(candidate, [...flagsOf(settings), ...otherFlags(settings)], splits, survey, model));
  }
  const chosen = recommend(trials, survey);
  chosen.plan.recommended = true;
  return {
    survey,
    model,
    trials,
    advice: advise(trials, chosen, survey, slots, (path) => format.isSplittable(path)),
  };
}

function isSamePlan(a: Split[], b: Split[]): boolean {
  const describe = (split: Split): string =>
    `${split.hosts} ${"parts" in split} ${split.length} ${partsOf(split)[0].start} ${partsOf(split)[0].path}`;
  return a.length === b.length && a.every((split, index) => describe(split) === describe(b[index]));
}
