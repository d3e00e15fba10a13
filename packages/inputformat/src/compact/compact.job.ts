/** The job behind `compact`. Each split is a batch of files, and its values are the files that are joined from them. */
import { join } from "node:path";
import { type Feed, FeedReader, type InputFormat, type ReadOptions } from "@inputformat/core";
import { FORMATS, type FormatEntry } from "@inputformat/formats/list";
import type { Job } from "@inputformat/runner";
import { copyRows } from "./copy.ts";
import { type Joining, joinFiles } from "./join.ts";
import type { JoinedFile } from "./output.ts";
import type { Batch } from "./plan.ts";

export type CompactParams = {
  size: number;
  compress: boolean;
  /** A local folder for the joined files. */
  scratch: string;
};

export type Joined = JoinedFile & Pick<Batch, "folder" | "extension">;

export default function compactJob(params: CompactParams): Job {
  const format: InputFormat<unknown, unknown, Batch> = {
    getSplits: async () => [],
    createRecordReader: (batch, options = {}) => new FeedReader(feedOf(batch, params, options), options),
  };
  return {
    format,
    map({ value }, emit) {
      if (typeof value === "object") emit(value);
    },
  };
}

/** Feeds the joined files, and between them the length of each input that is done, so that the job shows its progress. */
function feedOf(
  batch: Batch,
  { size, compress, scratch }: CompactParams,
  { signal, onNotice }: ReadOptions,
): Feed<unknown, unknown> {
  const entry = FORMATS.find(({ name }) => name === batch.format) as FormatEntry;
  const extension = batch.extension + (compress && !entry.copier ? ".gz" : "");
  const newPath = (): string => join(scratch, crypto.randomUUID());
  const joining: Joining = {
    ...batch,
    entry,
    size,
    compress,
    extension,
    newPath,
    reading: { signal, onNotice },
  };
  const steps = (entry.copier ? copyRows : joinFiles)(batch.files, joining);
  let done = 0;
  return {
    get progress() {
      return done / batch.length;
    },
    async next() {
      const { value: step } = await steps.next();
      if (typeof step === "number") done += step;
      const value = typeof step === "object" ? { ...step, folder: batch.folder, extension } : step;
      return value === undefined ? undefined : [{ key: done, value, path: "" }];
    },
    close: async () => void (await steps.return(undefined)),
  };
}
