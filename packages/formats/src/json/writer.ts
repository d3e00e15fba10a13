/** JSON Lines as the output of a job. */
import type { OutputFormat } from "@inputformat/core";
import { LineWriter } from "../shared/line-writer.ts";
import { stringify } from "../shared/stringify.ts";

export const jsonLinesOutput: OutputFormat = {
  extension: ".jsonl",
  createRecordWriter: () => new LineWriter(stringify),
};
