import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { type FileHandle, mkdir, open, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type InputSplit, publicJson } from "@inputformat/core";
import { JobError } from "./errors.ts";

/** The version of the folder's layout, of `_plan.json` and of the notes in `_progress`. */
const FORMAT_VERSION = 1;

/** What `_plan.json` holds besides its version. */
export interface SavedPlan {
  /** Hashes. */
  job: string;
  params: string;
  splits: InputSplit[];
}

/**
 * The folder of a job's output. Files are written under `_temporary` and renamed into place whole,
 * parts in plan order, and `_SUCCESS` comes last, so no partial result looks complete.
 */
export class OutputFolder {
  readonly path: string;
  /** Keeps the files of two runs apart. */
  readonly #run = randomUUID();
  #digits = 5;
  #hasBegun = false;

  constructor(path: string) {
    this.path = resolve(path);
  }

  get isComplete(): boolean {
    return existsSync(join(this.path, "_SUCCESS"));
  }

  /** The plan of an earlier run, if it may be resumed. Any other content is refused, before time goes into planning. */
  async earlierPlan(mayResume: boolean): Promise<SavedPlan | undefined> {
    const names = await readdir(this.path).catch((error): Promise<string[]> | string[] =>
      error.code === "ENOENT" ? [] : Promise.reject(cannotWrite(this.path, error)),
    );
    if (names.every((name) => mayResume && name === "_temporary")) return undefined;
    const hasPlan = names.includes("_plan.json");
    if (!mayResume || !hasPlan) {
      const orResume = hasPlan && !this.isComplete ? ", or set `resume: true` to go on from its parts" : "";
      throw this.refusal(`The output folder is not empty. Remove it, or give \`out\` a new one${orResume}.`);
    }
    const plan = await readFile(join(this.path, "_plan.json"), "utf8")
      .then(JSON.parse)
      .catch(() => undefined);
    if (plan?.formatVersion > FORMAT_VERSION)
      throw this.refusal(
        `Its format version ${plan.formatVersion} is newer than this release reads. Upgrade inputformat.`,
      );
    if (!Array.isArray(plan?.splits))
      throw this.refusal("Its _plan.json is damaged. Remove the folder, and run again.");
    return plan;
  }

  refusal(reason: string): JobError {
    return new JobError("OUTPUT", `${this.path}: ${reason}`);
  }

  async begin(plan: SavedPlan, isNew: boolean): Promise<void> {
    // Names of one length sort in plan order.
    this.#digits = Math.max(5, String(plan.splits.length - 1).length);
    await writing(this.path, async () => {
      await mkdir(join(this.path, "_temporary"), { recursive: true });
      if (isNew) {
        await writeFile(
          this.temporary("plan"),
          `${publicJson({ formatVersion: FORMAT_VERSION, ...plan })}\n`,
        );
        if (existsSync(join(this.path, "_plan.json"))) throw new Error("another run has taken the folder");
        await rename(this.temporary("plan"), join(this.path, "_plan.json"));
      }
      this.#hasBegun = true;
      await mkdir(join(this.path, "_progress"), { recursive: true });
    });
  }

  /** Where to write a file until it is committed. */
  temporary(name: number | string): string {
    return join(this.path, "_temporary", `${this.#run}-${name}`);
  }

  part(index: number): string {
    return join(this.path, `part-${String(index).padStart(this.#digits, "0")}.jsonl`);
  }

  /** What `resume` needs to know about a finished split. */
  note(index: number): string {
    return join(this.path, "_progress", String(index));
  }

  commit(temporary: string, final: string): Promise<void> {
    return writing(this.path, () => rename(temporary, final));
  }

  async succeed(): Promise<void> {
    await this.tidy();
    await writing(this.path, async () => {
      await writeFile(join(this.path, "_SUCCESS"), "");
      await rm(join(this.path, "_progress"), { recursive: true, force: true });
    });
  }

  async tidy(): Promise<void> {
    if (this.#hasBegun)
      await writing(this.path, () =>
        rm(join(this.path, "_temporary"), { recursive: true, force: true, maxRetries: 3 }),
      );
  }
}

/** A file being written. The first write creates it, even with no bytes. */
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
