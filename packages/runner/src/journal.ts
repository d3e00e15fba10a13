/**
 * What lets a job with `out` be resumed. Each finished split leaves a note in `_progress`: its bad
 * records and then its result, each a length in four bytes and a value in V8's serialisation.
 */
import { existsSync } from "node:fs";
import { open } from "node:fs/promises";
import { deserialize } from "node:v8";
import {
  type InputError,
  type InputSplit,
  partsOf,
  publicJson,
  publicPath,
  readFully,
} from "@inputformat/core";
import { type PackedError, packError, unpackError } from "./errors.ts";
import type { Executor, Task, TaskLink, TaskResult } from "./executor.ts";
import { type OutputFolder, PartFile, type SavedPlan } from "./output.ts";
import { pack } from "./protocol.ts";

type Entry = { badRecord: PackedError } | { result: TaskResult };

export class Journal {
  readonly #folder: OutputFolder;
  /** The splits that an earlier run finished. */
  readonly #finished = new Set<number>();
  #note: PartFile | undefined;

  private constructor(folder: OutputFolder) {
    this.#folder = folder;
  }

  /** Starts a run in its folder, or goes on from an earlier one. Gives the splits to run. */
  static async begin(
    folder: OutputFolder,
    plan: SavedPlan,
    earlier: SavedPlan | undefined,
  ): Promise<{ journal: Journal; splits: InputSplit[] }> {
    const splits = earlier ? resumable(folder, plan, earlier) : plan.splits;
    await folder.begin({ ...plan, splits }, !earlier);
    return { journal: new Journal(folder), splits };
  }

  /** An executor that replays finished splits, and gives the others to `executor`. */
  around(executor: Executor): Executor {
    const run = (task: Task, link: TaskLink): Promise<TaskResult> => {
      const proof = task.file === undefined ? this.#folder.note(task.index) : this.#folder.part(task.index);
      if (!existsSync(proof)) return executor.run(task, link);
      this.#finished.add(task.index);
      return this.#replay(task.index, link);
    };
    return {
      get capacity() {
        return executor.capacity;
      },
      run,
      close: () => executor.close(),
    };
  }

  /** Notes a bad record of the split that is next to be committed. */
  async addBadRecord(index: number, error: InputError): Promise<void> {
    if (!this.#finished.has(index)) await this.#write({ badRecord: packError(error) });
  }

  /** The note comes first, so that no part is without one. */
  async commit({ index, file }: Task, result: TaskResult): Promise<void> {
    if (this.#finished.delete(index)) return;
    await this.#write({ result });
    await this.close();
    await this.#folder.commit(this.#folder.temporary("note"), this.#folder.note(index));
    if (file !== undefined) await this.#folder.commit(result.file ?? file, this.#folder.part(index));
  }

  async close(): Promise<void> {
    const note = this.#note;
    this.#note = undefined;
    await note?.close();
  }

  async #write(entry: Entry): Promise<void> {
    const bytes = Buffer.concat([Buffer.alloc(4), pack(entry)]);
    bytes.writeUInt32BE(bytes.length - 4);
    this.#note ??= new PartFile(this.#folder.temporary("note"));
    await this.#note.write(bytes);
  }

  async #replay(index: number, link: TaskLink): Promise<TaskResult> {
    const path = this.#folder.note(index);
    if (!existsSync(path)) return { records: 0 };
    const handle = await open(path);
    const file = {
      read: async (into: Uint8Array, at: number) => (await handle.read(into, 0, into.length, at)).bytesRead,
    };
    try {
      for (let at = 0; ; ) {
        const length = (await readFully(file, Buffer.alloc(4), at)).readUInt32BE();
        const entry: Entry = deserialize(await readFully(file, Buffer.alloc(length), at + 4));
        if ("result" in entry) return entry.result;
        await link.send({ badRecord: unpackError(entry.badRecord) as InputError });
        at += 4 + length;
      }
    } catch {
      throw this.#folder.refusal(`The note _progress/${index} is damaged. Remove the folder, and run again.`);
    } finally {
      await handle.close();
    }
  }
}

/** The splits to go on with, if the job, its params and its input are as they were. */
function resumable(folder: OutputFolder, now: SavedPlan, earlier: SavedPlan): InputSplit[] {
  const isSame = (a: unknown, b: unknown): boolean => publicJson(a) === publicJson(b);

  const pathsOf = ({ splits }: SavedPlan): string[] =>
    [...new Set(splits.flatMap(partsOf).map(({ path }) => publicPath(path)))].sort();
  const refuse = (what: string): Error =>
    folder.refusal(`Cannot resume, since ${what} changed. Remove the folder, or give \`out\` a new one.`);
  if (now.job !== earlier.job) throw refuse("the job has");
  if (now.params !== earlier.params) throw refuse("the params have");
  if (isSame(now.splits, earlier.splits)) return now.splits;
  // Files that have only grown are read as far as they were first planned.
  const isGrowing = [now, earlier].every(({ splits }) =>
    splits.every((split) => partsOf(split)[0]?.version?.growing),
  );
  const fullPaths = new Map(now.splits.flatMap(partsOf).map(({ path }) => [publicPath(path), path]));
  const areDistinct = fullPaths.size === new Set(now.splits.flatMap(partsOf).map(({ path }) => path)).size;
  if (!isGrowing || !areDistinct || !isSame(pathsOf(now), pathsOf(earlier)))
    throw refuse("the input or its split sizes have");
  for (const part of earlier.splits.flatMap(partsOf)) part.path = fullPaths.get(part.path) as string;
  return earlier.splits;
}
