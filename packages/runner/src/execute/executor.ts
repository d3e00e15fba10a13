/** The contract between a run and whatever runs its tasks: this thread, worker threads, or workers over Redis. */
import type { FileStatus, Helpers, InputSplit, Piece, Seam, Stretch } from "@inputformat/core";
import type { ErrorData } from "../job/errors.ts";
import type { Report, TaskResult } from "../job/outcome.ts";
import type { Fragment } from "../output/buffer.ts";
import type { Columns, OutputTarget, Packers } from "../output/encoder.ts";
import type { Assembly } from "../sink/assembly.ts";

/** One split of a job, or one piece of a split. Without a `piece`, it is plain JSON. */
export interface Task {
  index: number;
  split: InputSplit;
  /** Whether bad records, and faults that end the read of a file, are sent and not thrown. */
  takesBadRecords: boolean;
  takesBadFiles?: boolean;
  /** Whether nothing is kept of a bad file, so that its records need not be sound. */
  dropsBadFiles?: boolean;
  /** Whether its file may yet turn out to be bad before it, so that its failure must not end the run. */
  mayBeDropped?: boolean;
  /** Without it, the emitted values are sent as they are. */
  output?: OutputTarget;
  /** Whether the job's own format has planned the split. */
  isOwnPlan?: boolean;
  /** The size of the pieces in which the split is mapped, if it is. */
  pieceSize?: number;
  /** The one piece to map, with the content that the calling thread has decoded so far. Without it, the task maps them all in turn. */
  piece?: Piece & { top: Uint8Array; ready: Uint8Array[] };
  /** The files that only the calling thread can read, such as bytes in its memory or a pipe. */
  borrowed?: string[];
  /** If it is set, the task only walks this stretch of the split's file, for the planner. Its `index` is then negative. */
  stretch?: Stretch;
  /** If it is set, the task only makes these parts. */
  assembly?: Assembly;
  /** The most records to read. */
  limit?: number;
}

/** What a task sends while it runs. The calling thread takes these in plan order. */
export type TaskEvent = { output: Fragment } | Proposal | { seam: Seam } | Report;

/** Columns for the output, or why a task's first value gives none. */
export type Proposal = { columns: Columns; failure?: undefined } | { columns: undefined; failure: ErrorData };

/** What a task may ask of the calling thread. */
export interface Questions {
  /** The output's columns. A task asks once it has proposed some. */
  columns(): Promise<Columns>;
  /** More of its piece's content. */
  content(position: number): Promise<Uint8Array[]>;
  /** The status and the bytes of a borrowed file. */
  stat(path: string): Promise<FileStatus>;
  read(path: string, position: number, length: number): Promise<Uint8Array>;
}

export type Ask = <Name extends keyof Questions>(
  name: Name,
  ...args: Parameters<Questions[Name]>
) => ReturnType<Questions[Name]>;

/** How much has been read. */
export interface Counts {
  records: number;
  bytes: number;
}

/** A running task's link to the calling thread. */
export interface TaskLink {
  /** Resolves when the task may send more. */
  send(event: TaskEvent): Promise<void>;
  progress(counts: Counts): void;
  ask: Ask;
}

/** Runs tasks somewhere. It must start them in the order in which it is given them. */
export interface Executor extends Packers {
  /** How many tasks are worth having started but not yet delivered. */
  readonly capacity: number;
  /** How many threads it has in this process. Only those can share this one's memory, and be answered when they ask. */
  readonly threads: number;
  readonly helpers?: Helpers;
  /** The splits that were mapped by a thread whose `close` did not succeed. It is complete once the executor is closed. */
  readonly unclosed: Set<number>;
  run(task: Task, link: TaskLink): Promise<TaskResult>;
  /** Called when every task has succeeded. It closes the job, and rejects with a failure that no task reported. */
  finish(): Promise<void>;
  /** Cancels what still runs, and frees everything. */
  close(): Promise<void>;
}

/** A task that an executor has accepted and not finished. */
export interface Assignment {
  task: Task;
  link: TaskLink;
  resolve(result: TaskResult): void;
  reject(error: unknown): void;
}

/** The link of a task that sends nothing and asks nothing. */
export const SILENT = { async send() {}, progress() {} } as unknown as TaskLink;

/** How far, in tasks for each thread, a job may run ahead of a slow split. */
export const LOOK_AHEAD = 16;
/** After a failure, how long a cancelled task gets for its `cleanup`, and then the job for its `close`. */
export const CLEANUP_GRACE_MS = 1000;
export const CLOSE_GRACE_MS = 5000;
