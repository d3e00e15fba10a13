/** Plain lines as the output of a job: a string as it is, and any other value as JSON. */
import type { OutputFormat } from "@inputformat/core";
import { LineWriter } from "../shared/line-writer.ts";
import { stringify } from "../shared/stringify.ts";

export const textOutput: OutputFormat = {
  extension: ".txt",
  createRecordWriter: () => new LineWriter((value) => (typeof value === "string" ? value : stringify(value))),
};
