import { randomUUID } from "node:crypto";
import { type FileHandle, mkdir, open, readdir, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { InputSplit } from "@inputformat/core";
import { JobError } from "./errors.ts";
import type { JobParams } from "./load.ts";

/** The version of the folder's layout and of `_plan.json`. */
const FORMAT_VERSION = 1;

/**
 * The folder of a job's output. Parts are written under a hidden name and renamed into place
 * whole and in plan order, and `_SUCCESS` comes last, so no partial result looks complete.
 */
export class OutputFolder {
  readonly path: string;
  readonly #temporary: string;
  /** Keeps the files of two runs apart. */
  readonly #run = randomUUID();
  #digits = 5;

  constructor(path: string) {
    this.path = resolve(path);
    this.#temporary = join(this.path, "_temporary");
  }

  /** Refuses a folder that holds anything, before time goes into planning. */
  async checkEmpty(): Promise<void> {
    const names = await readdir(this.path).catch((error) =>
      error.code === "ENOENT" ? [] : Promise.reject(cannotWrite(this.path, error)),
    );
    if (names.length === 0) return;
    throw new JobError(
      "OUTPUT",
      `${this.path}: The output folder is not empty. Remove it, or give \`out\` a new one.`,
    );
  }

  async begin(splits: InputSplit[], params: JobParams): Promise<void> {
    // Names of one length sort in plan order.
    this.#digits = Math.max(5, String(splits.length - 1).length);
    const plan = JSON.stringify({ formatVersion: FORMAT_VERSION, params, splits });
    await writing(this.path, async () => {
      await mkdir(this.#temporary, { recursive: true });
      await writeFile(join(this.path, "_plan.json"), `${plan}\n`, { flag: "wx" });
    });
  }

  /** Where to write a part until it is committed. */
  temporaryPart(index: number): string {
    return join(this.#temporary, `${this.#run}-${index}`);
  }

  commit(index: number): Promise<void> {
    const name = `part-${String(index).padStart(this.#digits, "0")}.jsonl`;
    return writing(this.path, () => rename(this.temporaryPart(index), join(this.path, name)));
  }

  async succeed(): Promise<void> {
    await this.tidy();
    await writing(this.path, () => writeFile(join(this.path, "_SUCCESS"), ""));
  }

  tidy(): Promise<void> {
    return writing(this.path, () => rm(this.#temporary, { recursive: true, force: true }));
  }
}

/** A part being written. The first write creates it, even with no bytes. */
export class PartFile {
  readonly #path: string;
  #handle: FileHandle | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  write(bytes: Uint8Array): Promise<void> {
    return writing(this.#path, async () => {
      this.#handle ??= await open(this.#path, "w");
      await this.#handle.writeFile(bytes);
    });
  }

  close(): Promise<void> {
    return writing(this.#path, async () => this.#handle?.close());
  }
}

async function writing(path: string, write: () => Promise<void>): Promise<void> {
  try {
    await write();
  } catch (error) {
    throw cannotWrite(path, error);
  }
}

function cannotWrite(path: string, cause: unknown): JobError {
  const why = (cause as Error).message.split(",")[0];
  const remedy = "Give `out` a folder that this user can write, on a disk with room.";
  return new JobError("OUTPUT", `${path}: Cannot write the output (${why}). ${remedy}`, cause);
}
