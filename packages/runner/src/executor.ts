import type { InputError, InputSplit, Seam, UnfinishedPart } from "@inputformat/core";
import type { LineStyle } from "./json-lines.ts";

/** One split of a job. It is plain JSON. */
export interface Task {
  index: number;
  split: InputSplit;
  /** Whether bad records are sent, and not thrown. */
  takesBadRecords: boolean;
  /** What emitted values become. */
  form: "values" | LineStyle;
  /** If given, lines are written to this new file and not sent. */
  file?: string;
}

/** Output, in the form that the task asked for. */
export type Output = unknown[] | Uint8Array;

/** What a task sends while it runs. The coordinator takes these in plan order. */
export type TaskEvent =
  { output: Output } | { badRecord: InputError } | { seam: Seam } | { unfinished: UnfinishedPart };

/** How much has been read. */
export interface Counts {
  records: number;
  bytes: number;
}

export interface TaskResult {
  records: number;
  /** From `Fold.toFlat`. */
  folded?: unknown[];
  /** Where its lines are, if not in the task's own `file`. */
  file?: string;
}

/** A running task's link to the coordinator. */
export interface TaskLink {
  /** Resolves when the task may send more. */
  send(event: TaskEvent): Promise<void>;
  progress(counts: Counts): void;
}

/** Runs tasks somewhere. It must start them in the order in which it is given them. */
export interface Executor {
  /** How many tasks are worth having started but not yet delivered. */
  readonly capacity: number;
  run(task: Task, link: TaskLink): Promise<TaskResult>;
  /** Called when every task has succeeded. Rejects with a failure that no task reported. */
  finish?(): Promise<void>;
  /** Cancels what still runs, and frees everything. */
  close(): Promise<void>;
}

/** How long a cancelled task is given to run its `cleanup`. */
export const CLEANUP_GRACE_MS = 1000;

/** Waits for some work, but no longer than `ms`, and ignores its failure. */
export function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    const done = (): void => resolve(clearTimeout(timer));
    work.then(done, done);
  });
}
