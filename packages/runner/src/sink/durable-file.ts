/** Files that are on the disk, with a known checksum, before anything counts on them. */
import { createReadStream, writeSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { crc32 } from "node:zlib";
import { InputError, publicPath } from "@inputformat/core";
import { JobError } from "../job/errors.ts";
import type { Checksum, Pending } from "../job/outcome.ts";

/** A long file goes to the disk while it is being written, so that little is left to wait for at its end. */
const FLUSH_BYTES = 2 ** 25;

/** A file that is being written. Each call is waited for before the next. */
export interface NewFile {
  /** The checksum of what has been written so far. */
  readonly checksum: Checksum;
  /** The bytes are not needed once this has resolved. */
  write(bytes: Uint8Array): Promise<void>;
  /** Makes the file whole and safe. It exists even if nothing was written. */
  finish(): Promise<Pending>;
  /** Frees what the file holds, finished or not. */
  close(): Promise<void>;
}

interface DurableOptions {
  /** What messages call the file. */
  shownAs?: string;
  /** With `false`, its checksum has only its size. */
  isChecked?: boolean;
  /** With `false`, the system chooses when the file goes to the disk. That suits one which is soon removed, or else checked before use. */
  isFlushed?: boolean;
}

export class DurableFile implements NewFile {
  readonly path: string;
  readonly checksum: Checksum = { bytes: 0, crc32: 0 };
  readonly #shownAs: string;
  readonly #isChecked: boolean;
  #handle: FileHandle | undefined;
  #flushAt: number;
  #flushing: Promise<void> | undefined;

  constructor(path: string, { shownAs = path, isChecked = true, isFlushed = true }: DurableOptions = {}) {
    this.path = path;
    this.#shownAs = shownAs;
    this.#isChecked = isChecked;
    this.#flushAt = isFlushed ? FLUSH_BYTES : Infinity;
  }

  /** Makes the file now, and not at the first write. It must be new. */
  create(mode?: number): Promise<void> {
    return writing(this.#shownAs, async () => {
      this.#handle = await open(this.path, "wx", mode);
      if (mode !== undefined) await this.#handle.chmod(mode & 0o777);
    });
  }

  /** Goes on after the start of a file that is known to be sound, and drops the rest. */
  resume(sound: Checksum): Promise<void> {
    return writing(this.#shownAs, async () => {
      this.#handle = await open(this.path, "r+");
      await this.#handle.truncate(sound.bytes);
      Object.assign(this.checksum, sound);
    });
  }

  write(bytes: Uint8Array): Promise<void> {
    return writing(this.#shownAs, async () => {
      this.#handle ??= await open(this.path, "w");
      // Copying into the page cache is quicker than a trip to the thread pool and back.
      for (let at = 0; at < bytes.length; )
        at += writeSync(this.#handle.fd, bytes, at, bytes.length - at, this.checksum.bytes + at);
      if (this.#isChecked) addTo(this.checksum, bytes);
      else this.checksum.bytes += bytes.length;
      if (this.checksum.bytes < this.#flushAt) return;
      this.#flushAt = this.checksum.bytes + FLUSH_BYTES;
      await this.#flushing;
      this.#flushing = this.#handle.datasync();
      this.#flushing.catch(() => {});
    });
  }

  async finish(): Promise<Pending> {
    await writing(this.#shownAs, async () => {
      this.#handle ??= await open(this.path, "w");
      await this.#flushing;
      if (this.#flushAt < Infinity) await this.#handle.sync();
      await this.#handle.close();
    });
    return { ...this.checksum, file: this.path };
  }

  async close(): Promise<void> {
    await this.#handle?.close().catch(() => {});
  }
}

/** A file's checksum up to the offset `end`, continued from that of its `start`, or `undefined` if it cannot be read. */
export async function checksumOf(
  path: string,
  start: Checksum = { bytes: 0, crc32: 0 },
  end: number = Infinity,
): Promise<Checksum | undefined> {
  const checksum = { ...start };
  if (end <= start.bytes) return checksum;
  try {
    for await (const bytes of createReadStream(path, {
      start: start.bytes,
      end: end - 1,
      highWaterMark: 2 ** 20,
    }))
      addTo(checksum, bytes);
    return checksum;
  } catch {
    return undefined;
  }
}

export function addTo(checksum: Checksum, bytes: Uint8Array): void {
  checksum.bytes += bytes.length;
  // Some versions of Node start a new checksum when they are given no bytes.
  if (bytes.length > 0) checksum.crc32 = crc32(bytes, checksum.crc32);
}

/** Flushes the names in a folder to the disk, where the system can. Windows and some network file systems cannot. */
export async function flushFolder(path: string): Promise<void> {
  try {
    const handle = await open(path);
    await handle.sync().finally(() => handle.close());
  } catch (error) {
    if (!/^(EISDIR|EPERM|EACCES|EINVAL|ENOTSUP)$/.test((error as NodeJS.ErrnoException).code ?? ""))
      throw error;
  }
}

/** Makes a failure to write at `path` an `OUTPUT` error. */
export async function writing<T>(path: string, write: () => Promise<T>): Promise<T> {
  try {
    return await write();
  } catch (cause) {
    if (cause instanceof JobError) throw cause;
    if (cause instanceof InputError)
      throw new JobError("OUTPUT", `${publicPath(path)}: Cannot write the output. ${cause.reason}`, cause);
    const why = (cause as Error).message.split(",")[0];
    const remedy = "It needs a folder that exists and that this user can write, on a disk with room.";
    throw new JobError("OUTPUT", `${path}: Cannot write the output (${why}). ${remedy}`, cause);
  }
}
