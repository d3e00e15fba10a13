/** What a task gives back, in the form in which threads, Redis and the journal all carry it. */
import { serialize } from "node:v8";
import type { InputError, Notice, UnfinishedPart } from "@inputformat/core";
import { type ErrorData, errorFromData, errorToData, JobError } from "./errors.ts";

/** A bad record, a notice or an unfinished record. A resumed job replays these. */
export type Report = { badRecord: InputError } | { notice: Notice } | { unfinished: UnfinishedPart };
export type ReportData = { badRecord: ErrorData } | Exclude<Report, { badRecord: InputError }>;

/** What tells a whole file from a damaged one. */
export interface Checksum {
  bytes: number;
  crc32: number;
}

export interface TaskResult {
  records: number;
  /** From `Fold.toFlat`. */
  folded?: unknown[];
  /** The temporary file that holds its output, flushed to the disk. */
  part?: Checksum & { file: string };
  /** From `computedImports`, which a job's identity cannot cover. */
  imports?: Record<string, number>;
}

export function reportToData(report: Report): ReportData {
  if (!("badRecord" in report)) return report;
  const { name, line, code, reason, path, offset, distance, bytes, cause } = report.badRecord;
  // There may be millions of these, so the usual kind leaves out what its fields imply.
  const isUsual = name === "InputError" && cause === undefined && line === undefined;
  return {
    badRecord: isUsual
      ? { name, message: "", fields: { code, reason, path, offset, distance, bytes } }
      : errorToData(report.badRecord),
  };
}

export function reportFromData(data: ReportData): Report {
  return "badRecord" in data ? { badRecord: errorFromData(data.badRecord) as InputError } : data;
}

/** Unlike `postMessage`, this keeps a Buffer a Buffer, and copies only the bytes that it views. */
export function toBytes(value: unknown): Uint8Array {
  try {
    return serialize(value);
  } catch (error) {
    const what = `The job emitted a value that cannot leave its thread (${(error as Error).message})`;
    throw new JobError("JOB_THREW", `${what}. Emit plain data.`, error);
  }
}
