/** Chooses the plan to advise: one that is fast today, and stays so when the input grows or shrinks. */
import { Pacer } from "@inputformat/core";
import { finishOf, type Setting, shortTasks, type Trial } from "./figures.ts";
import { grown } from "./growth.ts";
import { simulate } from "./simulate.ts";
import { smallFiles, sum } from "./survey.ts";

/** The model is rough, so a plan within this share of the best, or within a second, is as good. */
const TOLERANCE = 0.1;
/** In a job this large, or with this many tasks under a minute, a small share is still a lot. */
const SMALL_GAIN = 0.01;
const HUGE_BYTES = 1e12;
const MANY_TASKS = 5000;
/** The sizes at which the input is tried again. A plan that just fills its last wave of tasks fails at the first step up. */
const FACTORS = [0.9, 0.93, 0.96, 0.98, 1.02, 1.04, 1.07, 1.1];
/** A long listing takes seconds to plan, so it is tried only at the ends. */
const MANY_FILES = 50_000;
/** One more wave at most doubles a time, so a plan that is slower than this never becomes the best. */
const OUT_OF_REACH = 2.5;
/** With so many tasks for each slot, one more wave hardly shows, and the time follows the size. */
const MANY_WAVES = 50;

/** How a plan does at all the sizes, as shares by which it is slower than the best at each. */
interface Outlook {
  worst: number;
  mean: number;
}

export interface Choice {
  chosen: Trial;
  /** The outlook of each trial, or of none if the input could not be tried at other sizes. */
  outlooks: Map<Trial, Outlook>;
}

/** The first trial is the default. The user's own plan is judged, and never advised. */
export async function choose(
  trials: Trial[],
  setting: Setting,
  canGrow: boolean,
  signal?: AbortSignal,
): Promise<Choice> {
  const [base] = trials;
  const factors = !canGrow ? [] : setting.survey.files.length > MANY_FILES ? [0.9, 1.1] : FACTORS;
  const outlooks = await outlooksOf(trials, setting, factors, signal);
  const outlook = (trial: Trial): Outlook => outlooks.get(trial) as Outlook;
  const isGood = (trial: Trial): boolean => outlook(trial).worst <= TOLERANCE;
  const bestOf = (some: Trial[]): Trial => {
    const good = some.filter(isGood);
    const pool = good.length > 0 ? good : some;
    const measure = good.length > 0 ? "mean" : "worst";
    // Of plans that hardly differ, the earlier is the simpler.
    return pool.reduce((best, next) =>
      outlook(next)[measure] < outlook(best)[measure] - SMALL_GAIN ? next : best,
    );
  };
  const isClear = (over: Trial, trial: Trial): boolean => {
    const saved = outlook(over).worst - outlook(trial).worst;
    return !isGood(over) && saved > SMALL_GAIN && saved * trial.plan.simulatedSeconds >= 1;
  };

  const ours = trials.filter(isOurs);
  // Combining changes the order of records, so without small files it must win clearly.
  const plain = bestOf(ours.filter(({ candidate }) => candidate.kind !== "combined"));
  const any = bestOf(ours);
  const best =
    smallFiles(setting.survey).length * 2 > setting.survey.files.length || isClear(plain, any) ? any : plain;
  const isLargeJob = setting.survey.bytes >= HUGE_BYTES || shortTasks(base) >= MANY_TASKS;
  const gain = base.plan.simulatedSeconds - best.plan.simulatedSeconds;
  const gainsALittle = gain >= Math.max(SMALL_GAIN * base.plan.simulatedSeconds, 1);
  return {
    chosen: isClear(base, best) || (isLargeJob && gainsALittle) ? best : base,
    outlooks: canGrow ? outlooks : new Map(),
  };
}

function isOurs({ candidate }: Trial): boolean {
  return candidate.kind !== "yours";
}

async function outlooksOf(
  trials: Trial[],
  { engine, survey, model, slots }: Setting,
  factors: number[],
  signal?: AbortSignal,
): Promise<Map<Trial, Outlook>> {
  const pacer = new Pacer();
  const fastest = (times: number[]): number => Math.min(...times.filter((_, index) => isOurs(trials[index])));
  const today = trials.map(({ plan }) => plan.simulatedSeconds);
  const times = [today];
  for (const factor of factors) {
    const then = grown(survey, factor);
    const row: number[] = [];
    for (const [index, { candidate, splits }] of trials.entries()) {
      if (pacer.isDue()) await pacer.pause();
      signal?.throwIfAborted();
      const followsSize = splits.length >= MANY_WAVES * slots || today[index] > OUT_OF_REACH * fastest(today);
      row.push(
        followsSize
          ? today[index] * factor
          : finishOf(simulate(await candidate.plan(then), then, model, engine.isLongestFirst)),
      );
    }
    times.push(row);
  }
  return new Map(
    trials.map((trial, index) => {
      const losses = times.map((row) => row[index] / fastest(row) - 1 || 0);
      return [trial, { worst: Math.max(...losses), mean: sum(losses, (loss) => loss) / losses.length }];
    }),
  );
}
