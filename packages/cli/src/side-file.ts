/** A file that a command writes beside its output. */
import {
  accessSync,
  closeSync,
  constants,
  createReadStream,
  openSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { checkLocalPath } from "@inputformat/core";
import { JobError, OptionError } from "@inputformat/inputformat";
import { type CommandInput, protectInput } from "./input-flags.ts";

/** The flag of each kind of file, a noun for its contents, and how such a file starts. */
const KINDS = {
  badRecords: { flag: "--bad-records", contents: "bad records", start: '{"path":' },
  badFiles: { flag: "--bad-files", contents: "bad files", start: '{"path":' },
  stats: { flag: "--stats", contents: "counts", start: '{"records":' },
};

/** The file is created at the first write, so that it is not listed as input. */
export class SideFile {
  protected readonly option: keyof typeof KINDS;
  protected readonly path: string;
  #descriptor: number | undefined;

  constructor(option: keyof typeof KINDS, path: string) {
    this.option = option;
    this.path = path;
  }

  /** Refuses a place that cannot be written, or a file that holds anything else. */
  async check(input: CommandInput): Promise<void> {
    const { option, path } = this;
    const { flag, contents, start } = KINDS[option];
    checkLocalPath(option, path);
    await protectInput(input, option, path);
    const stats = this.#attempt(() => statSync(path, { throwIfNoEntry: false }));
    // Opening a folder fails, which is better known before the job than after it.
    if (stats?.isDirectory() || /(^|[\\/])$/.test(path)) this.write("");
    // The slash makes this fail where the parent is a file.
    this.#attempt(() => accessSync(stats ? path : `${dirname(path)}/`, constants.W_OK));
    if (!stats?.isFile() || stats.size === 0) return;
    // If the user omits the file name, the shell gives this flag the first input file of a glob.
    if (!(await text(createReadStream(path, { end: start.length }))).startsWith(start))
      throw new OptionError(`${path} holds something other than ${contents}. Give ${flag} a new file.`);
  }

  write(lines: string): void {
    this.#attempt(() => {
      this.#descriptor ??= openSync(this.path, "w");
      writeFileSync(this.#descriptor, lines);
    });
  }

  close(): void {
    closeSync(this.#descriptor as number);
  }

  #attempt<T>(work: () => T): T {
    try {
      return work();
    } catch (cause) {
      const { flag, contents } = KINDS[this.option];
      const why = (cause as Error).message.split(",")[0];
      throw new JobError(
        "OUTPUT",
        `${this.path}: Cannot write the ${contents} (${why}). Give ${flag} another file.`,
        cause,
      );
    }
  }
}
