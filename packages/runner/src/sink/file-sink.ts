/** The sink of `outFile`: one file, which is written under a hidden name beside its place, and renamed when it is whole. */
import { renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { crc32 } from "node:zlib";
import { OptionError, refuseOverwrite, targetOf } from "@inputformat/core";
import { DurableFile, flushFolder, writing } from "./durable-file.ts";
import { Lease } from "./lease.ts";
import { type OutputForm, OutputSink, type RunOutline, type Splits } from "./sink.ts";

export class FileSink extends OutputSink {
  protected override readonly file: DurableFile;
  readonly #given: string;
  readonly #path: string;
  #lease: Lease | undefined;

  constructor(form: OutputForm, given: string) {
    super(form);
    this.#given = given;
    this.#path = targetOf(given);
    const hidden = this.#beside(`${Math.random().toString(36).slice(2)}.tmp`);
    this.file = new DurableFile(hidden, { shownAs: this.#path, isChecked: false });
  }

  override async open(): Promise<void> {
    const [given, path] = [this.#given, this.#path];
    const older = await writing(path, async () => statSync(path, { throwIfNoEntry: false }));
    // A descriptor such as /dev/stdout may lead to a file that is being appended to.
    if (
      given.endsWith(sep) ||
      /^\/(dev\/(std|fd\/)|proc\/)/.test(resolve(given)) ||
      (older && !older.isFile())
    )
      throw new OptionError(`${given} is a folder, a pipe or a device. Give \`outFile\` the name of a file.`);
    const lock = this.#beside(`${crc32(basename(path)).toString(36)}.lock`);
    this.#lease = await writing(path, async () => new Lease(lock, path, () => rmSync(this.file.path)));
    // A file that only its owner could read stays that way.
    await this.file.create(older?.mode);
  }

  override async begin({ inputs, splits }: RunOutline): Promise<Splits> {
    refuseOverwrite("outFile", this.#path, inputs);
    return splits;
  }

  /** Nothing waits between the last look at the signal and the rename, so a cancelled job leaves no file. */
  override async commit(signal: AbortSignal): Promise<void> {
    await this.file.finish();
    signal.throwIfAborted();
    this.#lease?.check();
    await writing(this.#path, async () => renameSync(this.file.path, this.#path));
    // The file is in place by now, and a failure to flush its name cannot take that back.
    await flushFolder(dirname(this.#path)).catch(() => {});
  }

  override async close(): Promise<void> {
    await this.file.close();
    this.#lease?.release();
  }

  /** The name is cut, so that it fits wherever the file's own does. */
  #beside(ending: string): string {
    return join(dirname(this.#path), `.${basename(this.#path).slice(0, 50)}.${ending}`);
  }
}
