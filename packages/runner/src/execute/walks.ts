/** The tasks by which a job's workers walk a file for its planner. */
import {
  abilitiesOf,
  CombineFileInputFormat,
  FileInputFormat,
  type FileSplit,
  type InputFormat,
  type PlanHints,
  type ReaderConfig,
  type Stretch,
  splitOf,
  type Walked,
  walkStretch,
} from "@inputformat/core";
import { type Executor, LOOK_AHEAD, SILENT, type Task } from "./executor.ts";

/** How many stretches are under way for each thread. */
const WALKS_AHEAD = 2;

/** The planner's side. It walks by itself if no two threads could share the work, or if they cannot open the input. */
export function walkersOn(
  executor: Executor | undefined,
  format: InputFormat,
  { fs, limit }: { fs?: { portable?: boolean }; limit?: number },
): PlanHints["walkersFor"] {
  if (!executor || executor.threads === 1 || limit !== undefined || (fs && !fs.portable)) return undefined;
  let index = 0;
  return (file, reading) =>
    reading !== readingOf(format, file.path)
      ? undefined
      : {
          get count() {
            return (WALKS_AHEAD * executor.capacity) / LOOK_AHEAD;
          },
          async walk(stretch) {
            const [from, to] = stretch.cuts;
            const split = splitOf(file, from, to - from, []);
            return (await executor.run({ index: --index, split, takesBadRecords: false, stretch }, SILENT))
              .walked;
          },
        };
}

/** The worker's side. */
export async function walkFor(
  format: InputFormat,
  task: Task,
  signal: AbortSignal,
): Promise<Walked | undefined> {
  const split = task.split as FileSplit;
  const reading = readingOf(format, split.path);
  return reading && walkStretch(reading, split, task.stretch as Stretch, { signal });
}

function readingOf(given: InputFormat, path: string): ReaderConfig<unknown, unknown> | undefined {
  const format = given instanceof CombineFileInputFormat ? given.inner : given;
  return format instanceof FileInputFormat ? abilitiesOf(format, path)?.reading : undefined;
}
