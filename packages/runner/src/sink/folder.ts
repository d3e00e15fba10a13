/**
 * An output folder, and the one protocol for committing to it. A run takes the lock, writes each file where no reader sees it,
 * publishes it whole, and writes `_SUCCESS` last. So no partial result looks complete. Names have `/` between their folders.
 */
import { type FileSystem, mapAhead } from "@inputformat/core";
import { JobError } from "../job/errors.ts";
import type { Checksum, Pending } from "../job/outcome.ts";
import type { NewFile } from "./durable-file.ts";

export const LOCK = "_inputformat.lock";
export const TEMPORARY = "_temporary";
export const PROGRESS = "_progress";
/** Ends the name of a spill. */
export const SPILL = ".spill";
export const SUCCESS = "_SUCCESS";

/** A pending file, and the name that it is to have. */
export interface Made extends Pending {
  name: string;
}

export abstract class OutputFolder {
  abstract readonly path: string;
  /** The file system that reads the folder's files. */
  abstract readonly fs: FileSystem;

  abstract at(name: string): string;
  /** What the folder holds, but for the lock. Only with the lock is that sure to stay so. */
  abstract names(): Promise<string[]>;
  /** The text of a file, if it exists. */
  abstract text(name: string): Promise<string | undefined>;
  abstract isWhole(name: string, checksum: Checksum): Promise<boolean>;

  /** Whether a run that is not this one holds the lock, or has left it behind. */
  abstract isLockedByOther(): Promise<boolean>;
  /** Makes the folder if it is new, and throws if another run is writing it. */
  abstract lock(): Promise<void>;
  /** Throws if this run is seen to have lost the lock. It is quick, and `publish` makes sure. */
  abstract check(): void;

  /** Drops the pending files of earlier runs, and gets ready for this one's. */
  abstract begin(): Promise<void>;
  /** Starts the file that is to have this name. Any thread or machine may call it, once a run has begun. */
  abstract create(name: string): NewFile;
  /** As `create`, for a file that this run writes and publishes by itself. A disk keeps it as `draft` meanwhile, where a later run can find it. */
  abstract draft(name: string, draft?: string): NewFile;
  /** Makes a pending file of a finished local one, which is used up. */
  abstract adopt(local: Pending, name: string): Promise<Pending>;
  /** Gives a pending file its name. It gives `false` if the file is gone, and was not published before either. */
  protected abstract reveal(made: Made): Promise<boolean>;
  /** Removes files and folders. */
  abstract remove(names: readonly string[]): Promise<void>;
  /** `remove`, unless another run has the lock, also after `close`. A disk does it at once, since the process may be about to end. */
  abstract takeBack(names: readonly string[]): Promise<void>;
  /** Makes sure that what has been published so far outlasts a power cut. */
  abstract flush(): Promise<void>;
  /** Releases the lock. It drops the pending files too, unless the next run is to publish them. */
  abstract close(keepsPending?: boolean): Promise<void>;

  async has(name: string): Promise<boolean> {
    return (await this.text(name)) !== undefined;
  }

  async publish(pending: Pending, name: string): Promise<void> {
    if (!(await this.tryToPublish([{ ...pending, name }]))) throw this.gone();
  }

  /** Publishes all the files or, as far as it can help it, none. */
  async publishAll(all: readonly Made[]): Promise<void> {
    try {
      if (!(await this.tryToPublish(all))) throw this.gone();
    } catch (error) {
      await this.remove(all.map(({ name }) => name)).catch(() => {});
      throw error;
    }
  }

  /** Gives `false` if any is gone. It may be called again for the same files, also by another run. */
  async tryToPublish(all: readonly Made[]): Promise<boolean> {
    return !(await this.forEach(all, (made) => this.reveal(made))).includes(false);
  }

  /** Writes and publishes a small file. */
  async put(name: string, text: string): Promise<void> {
    const file = this.draft(name);
    try {
      await file.write(Buffer.from(text));
      await this.publish(await file.finish(), name);
    } finally {
      await file.close();
    }
  }

  async succeed(): Promise<void> {
    await this.flush();
    await this.put(SUCCESS, "");
    await this.flush();
  }

  /** Does some work for each item, for as many at a time as suits the file system. Nothing is left under way when it throws. */
  async forEach<T, R>(items: Iterable<T>, work: (item: T) => Promise<R>): Promise<R[]> {
    const started: Promise<R>[] = [];
    const start = (item: T): Promise<R> => started[started.push(work(item)) - 1];
    try {
      for await (const _ of mapAhead(items, this.fs.concurrency ?? 1, start));
    } finally {
      await Promise.allSettled(started);
    }
    return Promise.all(started);
  }

  refusal(reason: string): JobError {
    return new JobError("OUTPUT", `${this.path}: ${reason}`);
  }

  gone(): JobError {
    return this.refusal(
      "A file was removed before this run could publish it. Keep other programs out of the folder, and run again.",
    );
  }
}

/** The names of parts are padded to one width, so that they sort in order. */
export function partName(index: number, count: number, extension: string): string {
  return `part-${String(index).padStart(Math.max(5, String(count - 1).length), "0")}${extension}`;
}
