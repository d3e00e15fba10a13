/** An output folder in an object store. A pending file is an upload to its final name, and is published by completing that. */
import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { type FileStatus, type FileSystem, type FileWriter, nameOf } from "@inputformat/core";
import type { Checksum, Pending } from "../job/outcome.ts";
import { type NewFile, writing } from "./durable-file.ts";
import { LOCK, type Made, OutputFolder } from "./folder.ts";
import { ObjectLease } from "./object-lease.ts";
import { lostLock } from "./owner.ts";
import { UploadedFile } from "./upload.ts";

export class ObjectFolder extends OutputFolder {
  readonly path: string;
  readonly fs: FileSystem;
  readonly #writer: FileWriter;
  readonly #lease: ObjectLease;
  readonly #lockName: string;
  /** The one file that the run owns, if it does not own the folder. */
  readonly #only: string | undefined;
  #hasBegun = false;

  constructor(path: string, fs: FileSystem, writer: FileWriter, only?: string) {
    super();
    this.path = path.replace(/\/+$/, "");
    this.fs = fs;
    this.#writer = writer;
    this.#only = only;
    this.#lockName = only === undefined ? LOCK : `.${only}.lock`;
    this.#lease = new ObjectLease(
      writer,
      this.at(this.#lockName),
      only === undefined ? this.path : this.at(only),
    );
  }

  at(name: string): string {
    return `${this.path}/${name}`;
  }

  async names(): Promise<string[]> {
    const [found, entries] = await this.#trying(() =>
      Promise.all([this.fs.stat(this.path), this.fs.list(this.path)]),
    );
    // A reader takes the object, and would not see the folder.
    if (found?.type === "file" && found.length > 0)
      throw this.refusal("This is a file. Give `out` the name of a folder.");
    return entries.map(({ path }) => nameOf(path)).filter((name) => name !== LOCK);
  }

  async text(name: string): Promise<string | undefined> {
    const found = await this.#trying(() => this.#writer.get(this.at(name)));
    return found && Buffer.from(found.bytes).toString();
  }

  /** An object appears whole or not at all, so it need not be fetched. */
  async isWhole(name: string, { bytes }: Checksum): Promise<boolean> {
    const found = await this.#trying(() => this.fs.stat(this.at(name)));
    return found?.type === "file" && found.length === bytes;
  }

  async isLockedByOther(): Promise<boolean> {
    return !(await this.#trying(() => this.#lease.isHeld())) && (await this.has(this.#lockName));
  }

  lock(): Promise<void> {
    return this.#trying(() => this.#lease.acquire());
  }

  check(): void {
    if (!this.#lease.seemsHeld) throw lostLock(this.path);
  }

  begin(): Promise<void> {
    this.#hasBegun = true;
    return this.#trying(() => this.#abortUploads());
  }

  create(name: string): NewFile {
    return new UploadedFile(this.#writer, this.at(name));
  }

  draft(name: string): NewFile {
    return new UploadedFile(this.#writer, this.at(name), true);
  }

  async adopt(local: Pending, name: string): Promise<Pending> {
    const file = this.create(name);
    try {
      for await (const bytes of createReadStream(local.file, { highWaterMark: 2 ** 20 }))
        await file.write(bytes);
      return await file.finish();
    } finally {
      await Promise.all([file.close(), rm(local.file)]);
    }
  }

  protected reveal(made: Made): Promise<boolean> {
    const { name, file: id, tags = [], content } = made;
    const path = this.at(name);
    return writing(path, async () => {
      await this.#lease.check();
      if (content) await this.#writer.put(path, content);
      return (
        content !== undefined ||
        (await this.#writer.completeUpload({ path, id }, tags)) ||
        this.isWhole(name, made)
      );
    });
  }

  remove(names: readonly string[]): Promise<void> {
    return this.#trying(async () => {
      await this.#lease.check();
      await this.#remove(names);
    });
  }

  async takeBack(names: readonly string[]): Promise<void> {
    if (!(await this.isLockedByOther())) await this.#trying(() => this.#remove(names));
  }

  async flush(): Promise<void> {}

  /** What a failure here leaves is cleared away by the next run. */
  async close(keepsPending = false): Promise<void> {
    if (this.#hasBegun && !keepsPending) await this.#abortUploads().catch(() => {});
    await this.#lease.release().catch(() => {});
  }

  async #abortUploads(): Promise<void> {
    const prefix = this.at(this.#only ?? "");
    const uploads = await this.#writer.listUploads(prefix);
    const own = uploads.filter(({ path }) => this.#only === undefined || path === prefix);
    // The lock is checked after the listing, which then cannot hold the uploads of a later owner.
    await this.#lease.check();
    await this.forEach(own, (upload) => this.#writer.abortUpload(upload));
  }

  async #remove(names: readonly string[]): Promise<void> {
    const below = async (path: string, entries?: FileStatus[]): Promise<string[]> => {
      const found = entries ?? (await this.fs.list(path, { isDeep: true }));
      const paths: string[][] = [];
      for (const entry of found)
        paths.push(entry.type === "folder" ? await below(entry.path, entry.entries) : [entry.path]);
      return paths.flat();
    };
    const inside = await this.forEach(names, (name) => below(this.at(name)));
    await this.forEach([...names.map((name) => this.at(name)), ...inside.flat()], (path) =>
      this.#writer.remove(path),
    );
  }

  #trying<T>(work: () => Promise<T>): Promise<T> {
    return writing(this.#only === undefined ? this.path : this.at(this.#only), work);
  }
}
