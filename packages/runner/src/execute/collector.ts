/** Takes what one task emits: into a fold, or into a buffer that is sent on or written to a part. */
import { OptionError, type OutputFormat } from "@inputformat/core";
import type { FoldKey, Job } from "../job/define.ts";
import { Fold } from "../job/fold.ts";
import type { TaskResult } from "../job/outcome.ts";
import { bufferFor } from "../output/buffer.ts";
import { DurableFile } from "../output/durable-file.ts";
import type { Task, TaskLink } from "./executor.ts";

export interface Collector {
  emit(...values: unknown[]): void;
  /** Whether the task should `flush` before it maps another record. */
  isFull: boolean;
  flush(): Promise<void>;
  /** Hands over the rest. From the moment that it is called, `emit` calls `onLateEmit`. */
  finish(): Promise<Omit<TaskResult, "records">>;
  /** Ends a task that has failed. What is emitted after that is dropped with the rest. */
  abandon(): Promise<void>;
}

export function foldCollector(job: Job, onLateEmit: () => never): Collector {
  let fold: Fold | undefined = new Fold(job);
  let isAbandoned = false;
  return {
    isFull: false,
    emit(key, value) {
      if (fold) fold.add(key as FoldKey, value);
      else if (!isAbandoned) onLateEmit();
    },
    async flush() {},
    async finish() {
      const folded = fold?.toFlat();
      fold = undefined;
      return { folded };
    },
    async abandon() {
      [fold, isAbandoned] = [undefined, true];
    },
  };
}

export function outputCollector(
  { file }: Task,
  format: OutputFormat | undefined,
  link: TaskLink,
  onLateEmit: () => never,
): Collector {
  const buffer = bufferFor(format);
  const part = file === undefined ? undefined : new DurableFile(file);
  let state: "open" | "finished" | "abandoned" = "open";
  const collector: Collector = {
    isFull: false,
    emit(...given: unknown[]) {
      if (state === "finished") onLateEmit();
      // A key and a value would lose the value. Three arguments are fine, since `list.forEach(emit)` passes three.
      if (given.length === 2)
        throw new OptionError("emit(key, value) needs reduce(). Without it, emit one value");
      if (state === "open") collector.isFull = buffer.add(given[0]);
    },
    async flush() {
      const output = buffer.take();
      collector.isFull = false;
      if (output.length > 0) await (part ? part.write(output as Uint8Array) : link.send({ output }));
    },
    async finish() {
      state = "finished";
      await collector.flush();
      return { part: await part?.finish() };
    },
    async abandon() {
      state = "abandoned";
      // The output of the records before a failure is still delivered.
      await collector.flush().catch(() => {});
      await part?.close();
    },
  };
  return collector;
}
