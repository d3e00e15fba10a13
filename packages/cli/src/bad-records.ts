import { closeSync, openSync, writeFileSync } from "node:fs";
import { type InputError, JobError } from "@inputformat/inputformat";
import { countOf } from "@inputformat/inputformat/tooling";
import { notify, withFlags } from "./report.ts";

/** The file of `--bad-records`. It is made at the first one, or at the end, so that no listing takes it in. */
export class BadRecordFile {
  readonly #path: string;
  #descriptor: number | undefined;
  #count = 0;

  constructor(path: string) {
    this.#path = path;
  }

  readonly add = ({ path, offset, code, reason, bytes = Buffer.alloc(0) }: InputError): void => {
    this.#count++;
    const line = {
      path,
      offset,
      code,
      reason: withFlags(reason),
      bytes: bytes.toString("base64"),
      text: bytes.toString("utf8", 0, 1000),
    };
    this.#write(`${JSON.stringify(line)}\n`);
  };

  finish(): void {
    this.#write("");
    closeSync(this.#descriptor as number);
    notify(`${countOf(this.#count, "bad record")} set aside in ${this.#path}.`);
  }

  #write(text: string): void {
    try {
      this.#descriptor ??= openSync(this.#path, "w");
      writeFileSync(this.#descriptor, text);
    } catch (cause) {
      const why = (cause as Error).message.split(",")[0];
      throw new JobError(
        "OUTPUT",
        `${this.#path}: Cannot write the bad records (${why}). Give --bad-records another file.`,
        cause,
      );
    }
  }
}
