/** What the comparison needs to know of a system that runs jobs. */
import type { FileStatus } from "@inputformat/core";
import type { Model } from "../model.ts";
import type { PlanSettings } from "../settings.ts";
import type { Split, Survey } from "../survey.ts";

/** An engine's own names of settings, with their values. Sizes are in bytes. */
export type EngineSettings = Record<string, string | number>;

/** A plan that is worth trying. */
export interface Candidate {
  kind: "plain" | "combined" | "yours";
  name: string;
  /** Our options that mean the same, if there are any. */
  settings?: PlanSettings;
  engineSettings: EngineSettings;
  plan(survey: Survey): Split[] | Promise<Split[]>;
}

export interface Engine {
  title: string;
  /** What is modelled and what is not, for the user. */
  modelled: string;
  /** The default costs of its simulation. */
  model: Model;
  /** Whether the longest splits are submitted first, and not in their order. */
  isLongestFirst: boolean;
  /** Whether each task starts a JVM, unless those are reused. */
  startsJvms: boolean;
  /** Whether it plans through an InputFormat, so that ours, and one of the user's own, can stand for it. */
  usesInputFormat: boolean;
  /** Its own words for a split, and for how to get fewer of them from small files and from large ones. */
  words: { split: string; join: string; enlarge: string };
  /** What lets it cut this file without rewriting it, if anything does. */
  quickCure?(path: string): string | undefined;
  /** The files that it reads, and the paths of those that it does not cut. */
  select(files: FileStatus[]): { files: FileStatus[]; whole: string[] };
  /** The default comes first. `yours` holds any settings that the user has given. */
  candidates(survey: Survey, slots: number, yours: PlanSettings | undefined): Candidate[];
  /** What else a job needs for a plan with these settings, as a sentence. */
  noteOn(settings: EngineSettings, survey: Survey): string | undefined;
  /** The words of a command that submits a job with these settings. */
  command(settings: EngineSettings): string[];
}
