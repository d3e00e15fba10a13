/** `--bad-records` and `--bad-files`: the files in which a command lists what it sets aside. */
import { countOf } from "@inputformat/core";
import type { InputError } from "@inputformat/inputformat";
import { notify, withFlags } from "./report.ts";
import { SideFile } from "./side-file.ts";

export class FaultFile extends SideFile {
  readonly #bufferSize: number;
  #count = 0;
  #lines = "";

  /** With `isEager`, each line is written at once, so that a failure to write it comes before any `_SUCCESS`. */
  constructor(option: "badRecords" | "badFiles", path: string, isEager: boolean) {
    super(option, path);
    this.#bufferSize = isEager ? 0 : 2 ** 16;
  }

  readonly add = ({
    path,
    line,
    offset,
    code,
    reason,
    issues,
    cause,
    bytes = Buffer.alloc(0),
  }: InputError): void => {
    this.#count++;
    const entry = {
      path,
      line,
      offset,
      code,
      reason: withFlags(reason),
      issues: issues?.map((issue) => ({ ...issue, reason: withFlags(issue.reason) })),
      cause: code === "REJECTED" ? { code: Object(cause).code, message: Object(cause).message } : undefined,
      ...(this.option === "badRecords" && {
        bytes: bytes.toString("base64"),
        text: bytes.toString("utf8", 0, 1000),
      }),
    };
    this.#lines += `${JSON.stringify(entry)}\n`;
    if (this.#lines.length > this.#bufferSize) this.flush();
  };

  finish(): void {
    this.flush();
    this.close();
    notify(
      `${countOf(this.#count, this.option === "badFiles" ? "bad file" : "bad record")} set aside in ${this.path}.`,
    );
  }

  get hasUnwritten(): boolean {
    return this.#lines !== "";
  }

  flush(): void {
    const lines = this.#lines;
    this.#lines = "";
    this.write(lines);
  }
}
