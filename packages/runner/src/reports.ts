/** Hands the bad records, bad files and notices of a run to those who asked for them. */
import {
  countOf,
  type FileSplit,
  InputError,
  type InputSplit,
  LineFinder,
  partsOf,
  publicPath,
  unfinishedNotice,
} from "@inputformat/core";
import type { BadRecordLimit, Job } from "./job/define.ts";
import { runStep } from "./job/errors.ts";
import type { Report } from "./job/outcome.ts";
import type { RunOptions } from "./options.ts";

export class Reports {
  readonly takesBadRecords: boolean;
  /** Calls the handlers of the job and of the run. It is unset if neither takes bad files. */
  readonly onBadFile: ((error: InputError) => Promise<void>) | undefined;
  /** How many bad records there have been, by their codes. */
  readonly counts: Record<string, number> = {};
  readonly #job: Job;
  readonly #options: RunOptions;
  readonly #limit: BadRecordLimit | undefined;
  #badRecords = 0;
  #firstBadRecord: InputError | undefined;
  /** The file whose lines are being counted. Bad records come in order, so each file is read once at most. */
  #counting: { path: string | undefined; lines: LineFinder } | undefined;

  constructor(job: Job, options: RunOptions) {
    this.#job = job;
    this.#options = options;
    this.#limit = options.maxBadRecords ?? job.maxBadRecords;
    this.takesBadRecords = (job.onBadRecord ?? options.onBadRecord ?? this.#limit) !== undefined;
    this.onBadFile =
      (job.onBadFile ?? options.onBadFile) &&
      (async (error) => {
        await runStep("onBadFile()", () => job.onBadFile?.(error), error);
        await options.onBadFile?.(error);
      });
  }

  /** A fault that is replayed from an earlier run is thrown, if this run has no handler for it. */
  async deliver(report: Report, split: InputSplit): Promise<unknown> {
    const { onBadRecord, onUnfinished, onNotice } = this.#options;
    if ("notice" in report) return onNotice(report.notice);
    if ("unfinished" in report)
      return onUnfinished ? onUnfinished(report.unfinished) : onNotice(unfinishedNotice(report.unfinished));
    if ("badFile" in report) return this.onBadFile?.(report.badFile) ?? Promise.reject(report.badFile);
    const line = report.line === 0 ? await this.#countLine(report.badRecord, split) : report.line;
    const error = line === undefined ? report.badRecord : report.badRecord.at({ line, isSetAside: true });
    if (!this.takesBadRecords) throw error;
    this.#firstBadRecord ??= error;
    this.#badRecords++;
    this.counts[error.code] = (this.counts[error.code] ?? 0) + 1;
    if (typeof this.#limit === "number" && this.#badRecords > this.#limit)
      throw this.#tooMany(`This is bad record number ${this.#badRecords}`, error);
    await runStep("onBadRecord()", () => this.#job.onBadRecord?.(error), error);
    return onBadRecord?.(error);
  }

  /** Judges the share of bad records, once the number of good ones is known. */
  checkShare(records: number): void {
    const all = records + this.#badRecords;
    if (typeof this.#limit !== "string") return;
    // The two quotients round alike, so a share that is exactly the limit passes.
    if (this.#badRecords / all > Number(this.#limit.replace("%", "e-2")))
      throw this.#tooMany(
        `This is the first of ${countOf(this.#badRecords, "bad record")} among ${countOf(all, "record")}`,
        this.#firstBadRecord as InputError,
      );
  }

  async close(): Promise<void> {
    await this.#counting?.lines.close();
    this.#counting = undefined;
  }

  #tooMany(what: string, cause: InputError): InputError {
    const { path, line, offset, reason } = cause;
    const message = `${what}, and \`maxBadRecords\` allows ${this.#limit}. ${reason}`;
    return new InputError("TOO_MANY_BAD_RECORDS", message, { path, line, offset, cause });
  }

  async #countLine(
    { path, offset = 0, distance }: InputError,
    split: InputSplit,
  ): Promise<number | undefined> {
    if (!this.#counting || this.#counting.path !== path) {
      await this.close();
      const part = partsOf(split).find((other) => publicPath(other.path) === path) as FileSplit;
      this.#counting = { path, lines: new LineFinder(part, this.#options) };
    }
    return this.#counting.lines.lineAt(offset + distance);
  }
}
