/** Makes each candidate plan and simulates it. */
import {
  abilitiesOf,
  concurrencyOf,
  FileInputFormat,
  type FileStatus,
  type FileSystem,
  hasOwnPlan,
  type Input,
  isCompressed,
  mapAhead,
  type PlanOptions,
  partsOf,
  totalLength,
  withHints,
} from "@inputformat/core";
import { advise, type Finding } from "./advice.ts";
import { choose } from "./choice.ts";
import type { Source } from "./commands.ts";
import type { Engine } from "./engines/engine.ts";
import { planByNames, planWith } from "./engines/hadoop.ts";
import { type Setting, type Trial, trialOf } from "./figures.ts";
import { type Model, modelOf } from "./model.ts";
import { flagsOf, type PlanSettings } from "./settings.ts";
import type { Split, Survey } from "./survey.ts";

/** An input's plans, side by side. */
export interface Study extends Setting {
  source: Source;
  trials: Trial[];
  advice: Finding[];
}

interface StudyOptions extends PlanOptions {
  fs: FileSystem;
  engine: Engine;
  model: Partial<Model> | undefined;
  source: Source;
  /** A plan of the user's own, if any setting is given. */
  yours: PlanSettings;
  /** The flags that a plan needs besides its own. */
  otherFlags(settings: PlanSettings): string[];
}

export async function study(
  format: FileInputFormat,
  input: Input,
  found: Survey,
  options: StudyOptions,
): Promise<Study> {
  const { fs, engine, source, yours, otherFlags, recursive, signal } = options;
  const survey = asEngineSees(found, engine, format);
  const model = modelOf(engine.model, survey.isObjectStore, options.model);
  const setting: Setting = { engine, survey, model, slots: survey.nodes.size * model.slots };
  const planOptions = withHints(
    { fs, checkpoints: false, recursive, signal },
    { listed: { input, files: found.files } },
  );
  // Hadoop would run a format that plans for itself as it is.
  const isOwn = engine.usesInputFormat && plansForItself(format, found.files);

  const trials: Trial[] = [];
  for (const candidate of engine.candidates(
    survey,
    setting.slots,
    flagsOf(yours).length > 0 ? yours : undefined,
  )) {
    signal?.throwIfAborted();
    const splits = await (isOwn
      ? planWith(format, input, candidate.settings ?? {}, planOptions)
      : candidate.plan(survey));
    if (candidate.kind === "yours" || !trials.some((earlier) => isSamePlan(earlier.splits, splits)))
      trials.push(trialOf(candidate, splits, setting));
  }

  const ours = engine.usesInputFormat && !isOwn ? await asWeSee(found, format, trials, planOptions) : survey;
  const isAlike =
    ours.files.length === survey.files.length &&
    ours.files.every(({ path }) => ours.whole.has(path) === survey.whole.has(path));
  for (const { candidate, plan, splits } of trials) {
    const { settings } = candidate;
    if (settings && (isAlike || isSamePlan(splits, await planByNames(settings, ours))))
      Object.assign(plan, { settings, flags: [...flagsOf(settings), ...otherFlags(settings)] });
  }
  const choice = await choose(trials, setting, !isOwn, signal);
  choice.chosen.plan.recommended = true;
  return { ...setting, source, trials, advice: await advise(trials, choice, setting, source) };
}

/** A format that keeps its files whole, such as the one for whole files, does so in any engine. */
function asEngineSees(found: Survey, engine: Engine, format: FileInputFormat): Survey {
  const { files, whole } = engine.select(found.files);
  const withoutCodec = (path: string): string =>
    isCompressed(path) ? path.replace(/\.\w+(\?.*)?$/s, "") : path;
  const refused = files.map(({ path }) => path).filter((path) => !format.isSplittable(withoutCodec(path)));
  return {
    ...found,
    files,
    bytes: totalLength(files),
    whole: new Set([...whole, ...refused]),
  };
}

/** Our planner differs from an engine in the codecs that it keeps whole, and also looks into each file that it would cut. */
async function asWeSee(
  found: Survey,
  format: FileInputFormat,
  trials: Trial[],
  options: PlanOptions,
): Promise<Survey> {
  const whole = new Set(found.files.map(({ path }) => path).filter((path) => !format.isSplittable(path)));
  const cut = new Set<string>();
  for (const { splits } of trials)
    for (const split of splits) for (const { path, start } of partsOf(split)) if (start > 0) cut.add(path);
  async function look(file: FileStatus): Promise<void> {
    const halves = [
      { start: 0, length: 1 },
      { start: 1, length: file.length - 1 },
    ];
    for await (const { length } of format.splitsAt(file, halves, options))
      if (length === file.length) whole.add(file.path);
  }
  const toLook = found.files.filter(({ path }) => cut.has(path) && !whole.has(path));
  for await (const _ of mapAhead(toLook, concurrencyOf(found.files[0].path, options.fs), look));
  return { ...found, whole };
}

function plansForItself(format: FileInputFormat, files: FileStatus[]): boolean {
  const usual = FileInputFormat.prototype;
  const readers = new Set(files.map(({ path }) => abilitiesOf(format, path)?.reader ?? format));
  return (
    hasOwnPlan(format) ||
    [...readers].some(
      ({ splitFiles, computeSplitSize }) =>
        splitFiles !== usual.splitFiles || computeSplitSize !== usual.computeSplitSize,
    )
  );
}

function isSamePlan(a: Split[], b: Split[]): boolean {
  const describe = (split: Split): string =>
    `${split.hosts} ${"parts" in split} ${split.length} ${partsOf(split)[0].start} ${partsOf(split)[0].path}`;
  return a.length === b.length && a.every((split, index) => describe(split) === describe(b[index]));
}
