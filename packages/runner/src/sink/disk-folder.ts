/** An output folder on a disk. A pending file is in `_temporary`, flushed to the disk, and is published by a rename. */
import { existsSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { type FileSystem, localFileSystem } from "@inputformat/core";
import type { Checksum, Pending } from "../job/outcome.ts";
import { checksumOf, DurableFile, flushFolder, writing } from "./durable-file.ts";
import { LOCK, type Made, OutputFolder, SPILL, TEMPORARY } from "./folder.ts";
import { Lease } from "./lease.ts";
import { attempt } from "./owner.ts";

export class DiskFolder extends OutputFolder {
  readonly path: string;
  readonly fs: FileSystem = localFileSystem;
  #lease: Lease | undefined;
  #hasBegun = false;
  /** The folders into which files have been renamed since they were last flushed. */
  readonly #changed = new Set<string>();

  constructor(path: string) {
    super();
    this.path = resolve(path);
  }

  at(name: string): string {
    return join(this.path, name);
  }

  async names(): Promise<string[]> {
    const names = await writing(this.path, () => readdir(this.path).catch(unlessMissing));
    return names?.filter((name) => !name.startsWith(LOCK)) ?? [];
  }

  text(name: string): Promise<string | undefined> {
    return writing(this.path, () => readFile(this.at(name), "utf8").catch(unlessMissing));
  }

  async isWhole(name: string, { bytes, crc32 }: Checksum): Promise<boolean> {
    const found = await checksumOf(this.at(name));
    return found?.bytes === bytes && found.crc32 === crc32;
  }

  async isLockedByOther(): Promise<boolean> {
    return this.#isLockedByOther;
  }

  lock(): Promise<void> {
    return writing(this.path, async () => {
      await mkdir(this.path, { recursive: true });
      this.#lease ??= new Lease(this.at(LOCK), this.path);
    });
  }

  check(): void {
    (this.#lease as Lease).check();
  }

  begin(): Promise<void> {
    return writing(this.path, async () => {
      this.check();
      this.#hasBegun = true;
      await this.#removeTemporary();
      await mkdir(this.at(TEMPORARY), { recursive: true });
    });
  }

  /** The temporary name has no extension, so that no glob takes it for data. */
  create(name: string): DurableFile {
    return this.#file(name, join(TEMPORARY, crypto.randomUUID()));
  }

  draft(name: string, draft?: string): DurableFile {
    if (draft === undefined) return this.create(name);
    // If this fails, so does the first write, which says why.
    attempt(() => mkdirSync(dirname(this.at(draft))));
    return this.#file(name, draft);
  }

  async adopt(local: Pending): Promise<Pending> {
    return local;
  }

  protected reveal({ file, name, bytes }: Made): Promise<boolean> {
    return writing(this.path, async () => {
      const path = this.at(name);
      if (!existsSync(dirname(path))) await mkdir(dirname(path), { recursive: true });
      this.check();
      // The folder may have been moved since an earlier run wrote the file.
      const source = this.at(join(basename(dirname(file)), basename(file)));
      if (existsSync(source)) renameSync(source, path);
      for (let at = dirname(path); at.length > this.path.length; at = dirname(at)) this.#changed.add(at);
      return statSync(path, { throwIfNoEntry: false })?.size === bytes;
    });
  }

  remove(names: readonly string[]): Promise<void> {
    return writing(this.path, async () => {
      this.check();
      for (const name of names) await rm(this.at(name), { recursive: true, force: true });
    });
  }

  async takeBack(names: readonly string[]): Promise<void> {
    if (!this.#isLockedByOther)
      for (const name of names) rmSync(this.at(name), { recursive: true, force: true });
  }

  flush(): Promise<void> {
    return writing(this.path, async () => {
      for (const folder of [...this.#changed, dirname(this.path), this.path])
        if (existsSync(folder)) await flushFolder(folder);
      this.#changed.clear();
    });
  }

  /** The text may name pending files, so their names go to the disk first. */
  override async put(name: string, text: string): Promise<void> {
    this.check();
    await writing(this.path, async () => {
      await mkdir(this.at(TEMPORARY), { recursive: true });
      await flushFolder(this.at(TEMPORARY));
    });
    await super.put(name, text);
  }

  async close(keepsPending = false): Promise<void> {
    if (this.#hasBegun && !keepsPending && this.#lease?.isHeld) await this.#removeTemporary().catch(() => {});
    this.#lease?.release();
  }

  get #isLockedByOther(): boolean {
    return existsSync(this.at(LOCK)) && !this.#lease?.isHeld;
  }

  /** A spill is soon removed, and is checked before a later run trusts it. */
  #file(name: string, at: string): DurableFile {
    return new DurableFile(this.at(at), { shownAs: this.at(name), isFlushed: !name.endsWith(SPILL) });
  }

  #removeTemporary(): Promise<void> {
    return rm(this.at(TEMPORARY), { recursive: true, force: true, maxRetries: 3 });
  }
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
}
