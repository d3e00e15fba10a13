/** What a task gives back, in the form in which threads, Redis and the journal all carry it. */
import type { CensusData, InputError, Notice, UnfinishedPart, Walked } from "@inputformat/core";
import { type ErrorData, errorFromData, errorToData } from "./errors.ts";

/** A bad record or file, a notice or an unfinished record. A resumed job replays these. */
export type Report<E = InputError> =
  BadRecordReport<E> | { badFile: E } | { notice: Notice } | { unfinished: UnfinishedPart };
export type ReportData = Report<ErrorData>;

interface BadRecordReport<E> {
  badRecord: E;
  /** From `Origin.lineOfBad`. */
  line?: number;
}

/** Keys and their folded values, in the form that crosses threads fastest. */
export interface Groups {
  /** The keys as text, one after another. */
  names: string;
  /** For each key, the length of its text above `KEY_TYPE_BITS`, and below those its index in `KEY_TYPES`. */
  shapes: Uint32Array;
  values: unknown[];
}

/** What tells a whole file from a damaged one. */
export interface Checksum {
  bytes: number;
  crc32: number;
}

/** A file that is whole, and that no reader can see until it is published. */
export interface Pending extends Checksum {
  /** The path of a temporary file, or the id of an upload. */
  file: string;
  /** The tags of an upload's parts. */
  tags?: string[];
  /** In place of an upload, the bytes of a small file that is to be published at once. */
  content?: Uint8Array;
}

export interface TaskResult {
  records: number;
  /** The sums of `emit.count`. */
  counters?: [name: string, sum: number][];
  census?: CensusData;
  /** From `Fold.take`. */
  groups?: Groups[];
  /** The file that holds its output. */
  part?: Pending;
  /** What a task with an `assembly` has made. */
  assembled?: Pending[];
  /** From `computedImports`, which a job's identity cannot cover. */
  imports?: Record<string, number>;
  /** Whether the job has a `close`, which may yet fail to finish this work. */
  needsClose?: boolean;
  /** What a task with a `stretch` has found. */
  walked?: Walked;
  /** What a task that `mayBeDropped` has thrown. */
  failure?: ErrorData;
}

export function reportToData(report: Report): ReportData {
  if ("badFile" in report) return { badFile: errorToData(report.badFile) };
  if (!("badRecord" in report)) return report;
  const { name, line, code, reason, path, offset, distance, bytes, issues, cause } = report.badRecord;
  // There may be millions of these, so the usual kind leaves out what its fields imply.
  const isUsual = name === "InputError" && cause === undefined && line === undefined;
  return {
    badRecord: isUsual
      ? { name, message: "", fields: { code, reason, path, offset, distance, bytes, issues } }
      : errorToData(report.badRecord),
    line: report.line,
  };
}

export function reportFromData(data: ReportData): Report {
  if ("badFile" in data) return { badFile: errorFromData(data.badFile) as InputError };
  return "badRecord" in data
    ? { badRecord: errorFromData(data.badRecord) as InputError, line: data.line }
    : data;
}
