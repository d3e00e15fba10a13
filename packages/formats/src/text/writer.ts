/** Plain lines as the output of a job: a string as it is, and any other value as JSON. */
import type { OutputFormat } from "@inputformat/core";
import { stringify } from "../json/stringify.ts";
import { LineWriter } from "../shared/line-writer.ts";

export const textOutput: OutputFormat = {
  extension: ".txt",
  createRecordWriter: () => new LineWriter((value) => (typeof value === "string" ? value : stringify(value))),
};
