/**
 * Writing a file's own values, as `read` does. A NaN that a job emits is a mistake, and the writers refuse it.
 * One in a file is data, so during a conversion CSV spells out NaN and infinity, and JSON writes null for NaN.
 */
import { type NoticeHandler, noticeOf } from "@inputformat/core";

const REASON =
  "NaN was written as null, since JSON has no such number. A field of the type string keeps it as text.";

/** A conversion lasts from its construction until `end`. A thread writes for one task at a time, so the writers find it in `current`. */
export class Conversion {
  static current: Conversion | undefined;
  /** How many times NaN was written as null. */
  nulls = 0;
  readonly #onNotice: NoticeHandler;
  #path = "";

  constructor(onNotice: NoticeHandler) {
    this.#onNotice = onNotice;
    Conversion.current = this;
  }

  /** Call this after each value, so that the notice names the file of the first NaN. */
  wrote(path: string): void {
    if (this.nulls > 0) this.#path ||= path;
  }

  async end(): Promise<void> {
    Conversion.current = undefined;
    if (this.nulls > 0) await this.#onNotice(noticeOf("NOT_FINITE", REASON, this.#path, 0, this.nulls));
  }
}
