import { OptionError } from "@inputformat/core";
import { lateEmit } from "./errors.ts";
import type { Output, Task, TaskLink } from "./executor.ts";
import { Fold } from "./fold.ts";
import type { Job } from "./job.ts";
import { LineBuffer } from "./json-lines.ts";
import { PartFile } from "./output.ts";

const FULL_VALUES = 512;
const FULL_CHARACTERS = 2 ** 16;

/** Takes what one task emits. */
export interface Collector {
  emit(...values: unknown[]): void;
  /** Whether the task should `flush` before it maps another record. */
  isFull: boolean;
  readonly fold?: Fold;
  flush(): Promise<void>;
  close(): Promise<void>;
}

export function collectorFor(job: Job, task: Task, link: TaskLink): Collector {
  if (!job.reduce) return outputCollector(task, link);
  const fold = new Fold(job.reduce);
  return {
    emit: fold.add as Collector["emit"],
    isFull: false,
    fold,
    flush: async () => {},
    close: async () => fold.seal(),
  };
}

function outputCollector({ form, file }: Task, link: TaskLink): Collector {
  const lines = form === "values" ? undefined : new LineBuffer(form);
  const part = file === undefined ? undefined : new PartFile(file);
  let values: unknown[] = [];
  let isClosed = false;
  const collector: Collector = {
    isFull: false,
    emit(...given: unknown[]) {
      if (isClosed) throw lateEmit();
      // Three are what forEach passes. Two are a key and a value, and the value would be lost.
      if (given.length === 2)
        throw new OptionError("emit(key, value) needs reduce(). Without it, emit one value");
      if (lines) lines.add(given[0]);
      else values.push(given[0]);
      collector.isFull = lines ? lines.length >= FULL_CHARACTERS : values.length >= FULL_VALUES;
    },
    async flush() {
      const output: Output = lines?.take() ?? values;
      values = [];
      collector.isFull = false;
      if (part) await part.write(output as Uint8Array);
      else if (output.length > 0) await link.send({ output });
    },
    async close() {
      isClosed = true;
      await part?.close();
    },
  };
  return collector;
}
