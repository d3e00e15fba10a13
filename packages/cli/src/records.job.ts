/** The job behind `read` and `count`. The command gives it its format. */
import { Conversion, FORMATS } from "@inputformat/formats/list";
import { defineJob, type Job } from "@inputformat/inputformat";
import { type InnerTaskContext, SEND_NOTICE } from "@inputformat/runner";
import type { BuiltIn } from "./built-in.format.ts";

export type RecordsParams = Partial<BuiltIn> & {
  print: "records" | "values" | "nothing";
  /** The job ignores the limit, which is among its params so that an output folder records it. */
  limit?: number;
};

export default function recordsJob({ name, options = {}, print }: RecordsParams): Job {
  const present =
    FORMATS.find((entry) => entry.name === name)?.presenter?.(options) ?? ((value: unknown) => value);
  return defineJob({
    pieces: true,
    setup: (context) => new Conversion((context as InnerTaskContext)[SEND_NOTICE]),
    map({ key, value, path }, emit, conversion) {
      if (print === "values") emit(present(value));
      else if (print === "records") emit({ key, value: present(value), path });
      conversion.wrote(path);
    },
    cleanup: (conversion) => conversion.end(),
  });
}
