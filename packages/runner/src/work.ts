/** Turns a plan into work, in plan order. Work is a split or a piece of one, which an executor runs or a journal replays. */
import {
  type CutPiece,
  cutPieces,
  type FileSplit,
  type InputSplit,
  type ReaderConfig,
} from "@inputformat/core";
import type { BadFiles } from "./bad-files.ts";
import { lendFiles } from "./execute/borrowed.ts";
import type { Ask, Executor, Questions, Task, TaskLink } from "./execute/executor.ts";
import type { TaskResult } from "./job/outcome.ts";
import type { RunOptions } from "./options.ts";
import type { JobPlan } from "./plan.ts";
import type { EarlierWork, OutputSink, Splits } from "./sink/sink.ts";

export interface Work {
  /** The place of its split in the plan. */
  index: number;
  split: InputSplit;
  /** How much of the job's progress it stands for. */
  bytes: number;
  /** Whether more work on its split follows. */
  isPiece: boolean;
  /** Whether an earlier run did it, so that the sink has it already. */
  isReplay?: boolean;
  run(link: Omit<TaskLink, "ask">): Promise<TaskResult>;
}

export interface WorkSetting {
  plan: JobPlan;
  executor: Executor;
  sink: OutputSink;
  options: RunOptions;
  takesBadRecords: boolean;
  /** Left out unless the run takes bad files. */
  badFiles: BadFiles | undefined;
  /** How many more records are wanted, if there is a limit. */
  recordsLeft(): number | undefined;
}

/** How many decoded pieces may wait, besides those that are being mapped. */
const PIECES_AHEAD = 4;

export async function* workOf(splits: Splits, setting: WorkSetting): AsyncGenerator<Work> {
  const { plan, executor, sink, takesBadRecords, badFiles } = setting;
  let count = 0;
  for await (const split of splits) {
    const index = count++;
    const reading = plan.piecesOf(split);
    const pieceSize = reading && plan.pieceSize;
    const task: Task = { index, split, takesBadRecords, isOwnPlan: plan.isOwn, pieceSize };
    // A file that may be set aside is decoded by the thread that maps it, which can tell whether its records are sound.
    const mayShare = executor.threads > 0 && !badFiles;
    const earlier = await sink.earlierWork(index, mayShare ? pieceSize : undefined);
    const isFinished = earlier?.pieces === Infinity;
    if (earlier)
      yield {
        index,
        split,
        bytes: isFinished ? split.length : 0,
        isPiece: !isFinished,
        isReplay: true,
        run: ({ send }) => earlier.replay(send),
      };
    if (isFinished) continue;
    if (reading && mayShare && (earlier || isWorthSharing(split, setting)))
      yield* piecesOf(task, reading, earlier, setting);
    else if (!badFiles) yield whole(task, setting);
    else {
      const left = await badFiles.leftOf(split, index);
      const work = {
        ...whole({ ...task, ...left, takesBadFiles: true, dropsBadFiles: sink.dropsBadFiles }, setting),
        split,
        bytes: split.length,
      };
      yield badFiles.covers(split) ? { ...work, run: async () => ({ records: 0 }) } : work;
    }
  }
}

/**
 * Whether the calling thread should decode a split for all the threads. Where there are files enough to keep them
 * busy, each decodes its own and maps the pieces in turn, which is faster and gives the same result. A split
 * is shared if it is twice a thread's part of the input or, with few threads, clearly most of it. Into a folder, even one
 * thread takes such a split piece by piece, so that it can be resumed.
 */
function isWorthSharing(split: InputSplit, { plan, executor: { threads }, sink }: WorkSetting): boolean {
  if ((split as FileSplit).isStream) return threads > 1;
  return threads > (sink.hasParts ? 0 : 1) && split.length > plan.length * Math.min(0.6, 2 / threads);
}

function whole(task: Task, setting: WorkSetting): Work {
  const { index, split } = task;
  const borrowed = setting.plan.borrowedBy(split);
  return {
    index,
    split,
    bytes: split.length,
    isPiece: false,
    run: (link) => run({ ...task, borrowed }, link, setting),
  };
}

async function* piecesOf(
  task: Task,
  reading: ReaderConfig<unknown, unknown>,
  earlier: EarlierWork | undefined,
  setting: WorkSetting,
): AsyncGenerator<Work> {
  const { index, split } = task;
  const { threads, helpers } = setting.executor;
  const { fs, signal, onNotice } = setting.options;
  const cutting = {
    fs,
    signal,
    onNotice,
    size: task.pieceSize as number,
    skip: earlier?.pieces ?? 0,
    ahead: threads + PIECES_AHEAD,
    helpers: threads > 1 ? helpers : undefined,
  };
  let left = split.length;
  let hasPieces = earlier !== undefined;
  for await (const cut of cutPieces(reading, split as FileSplit, cutting)) {
    const bytes = Math.min(cut.storedBytes, left);
    left -= bytes;
    hasPieces = true;
    // More may have been decoded by the time that a thread takes the piece.
    const piece = Object.defineProperty({ ...cut.piece, top: cut.top, ready: [] }, "ready", {
      get: cut.ready,
    });
    yield { index, split, bytes, isPiece: true, run: (link) => run({ ...task, piece }, link, setting, cut) };
  }
  // A file that turns out to be one that can be cut has no pieces.
  yield hasPieces
    ? { index, split, bytes: left, isPiece: false, run: async () => ({ records: 0 }) }
    : whole(task, setting);
}

/** Completes a task with what is known only once it is due, and answers its questions. */
async function run(
  task: Task,
  link: Omit<TaskLink, "ask">,
  setting: WorkSetting,
  cut?: CutPiece,
): Promise<TaskResult> {
  const { executor, sink, options, recordsLeft } = setting;
  const files = lendFiles(options);
  const answers: Questions = {
    ...files,
    columns: () => sink.whenSettled(),
    content: (position) => (cut as CutPiece).read(position),
  };
  const ask = ((name, ...args) => Reflect.apply(answers[name], answers, args)) as Ask;
  const output = sink.targetOf(cut ? undefined : task.index);
  try {
    return await executor.run({ ...task, output, limit: recordsLeft() }, { ...link, ask });
  } finally {
    cut?.release();
    await files.close();
  }
}
