/** The sink of an `outFile` in an object store: one upload, which is completed when it is whole. */
import { OptionError, storedPathOf } from "@inputformat/core";
import { type NewFile, writing } from "./durable-file.ts";
import type { OutputFolder } from "./folder.ts";
import { type OutputForm, OutputSink, type RunOutline, type Splits } from "./sink.ts";

export class ObjectSink extends OutputSink {
  protected override readonly file: NewFile;
  readonly #folder: OutputFolder;
  readonly #name: string;

  constructor(form: OutputForm, folder: OutputFolder, name: string) {
    super(form);
    this.#folder = folder;
    this.#name = name;
    this.file = folder.draft(name);
  }

  override async open(): Promise<void> {
    const path = this.#folder.at(this.#name);
    if ((await writing(path, () => this.#folder.fs.stat(path)))?.type === "folder")
      throw new OptionError(`${path} is a folder. Give \`outFile\` the name of a file.`);
    await this.#folder.lock();
    await this.#folder.begin();
  }

  override async begin({ inputs, splits }: RunOutline): Promise<Splits> {
    const path = this.#folder.at(this.#name);
    const placeOf = (url: string): string => url.replace(/^s3[an]:/i, "s3:");
    if ([...inputs()].some((input) => placeOf(storedPathOf(input)) === placeOf(path)))
      throw new OptionError(`${path} is part of the input. Give \`outFile\` a file outside it.`);
    return splits;
  }

  override async commit(signal: AbortSignal): Promise<void> {
    const pending = await this.file.finish();
    signal.throwIfAborted();
    await this.#folder.publish(pending, this.#name);
  }

  override async close(): Promise<void> {
    await this.file.close();
    await this.#folder.close();
  }
}
