/** The job behind `read` and `count`. */
import { defineJob, type Job } from "@inputformat/inputformat";
import { createFormat, entryNamed, type FormatChoice } from "./format-choice.ts";

export type RecordsParams = { format: FormatChoice; print: "records" | "values" | "nothing" };

export default function recordsJob({ format, print }: RecordsParams): Job {
  const present = entryNamed(format.name).presenter?.(format.options) ?? ((value: unknown) => value);
  return defineJob({
    format: createFormat(format),
    map({ key, value, path }, emit) {
      if (print === "values") emit(present(value));
      else if (print === "records") emit({ key, value: present(value), path });
    },
  });
}
