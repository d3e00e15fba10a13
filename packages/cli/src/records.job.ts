/** The job behind `read` and `count`. */
import { defineJob, type InputRecord, type Job } from "@inputformat/inputformat";
import { createFormat, type FormatChoice } from "./format-choice.ts";

export type RecordsParams = { format: FormatChoice; print: "records" | "values" | "nothing" };

type Mapper = (record: InputRecord<unknown, unknown>, emit: (value: unknown) => void) => void;

const MAPPERS: Record<RecordsParams["print"], Mapper> = {
  records: (record, emit) => emit(record),
  values: ({ value }, emit) => emit(value),
  nothing: () => {},
};

export default function recordsJob({ format, print }: RecordsParams): Job {
  return defineJob({ format: createFormat(format), map: MAPPERS[print] });
}
