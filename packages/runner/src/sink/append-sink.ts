/**
 * The sink of `out` with `append`. `_plan.json` lists the files that have been taken. New parts stay pending until all are made.
 * Then a journal names them and holds the next plan, so a run that is killed while it publishes them is finished by the next.
 */
import { isDeepStrictEqual } from "node:util";
import {
  type FileSystem,
  type Input,
  type InputSplit,
  isSplitList,
  OptionError,
  partsOf,
  publicPath,
  quoted,
} from "@inputformat/core";
import type { Report, TaskResult } from "../job/outcome.ts";
import type { Tally } from "../job/tally.ts";
import { type Columns, type Known, nameOfColumn } from "../output/encoder.ts";
import { readManifest } from "./earlier.ts";
import { type Made, PROGRESS, SUCCESS, TEMPORARY } from "./folder.ts";
import type { FolderOptions } from "./folder-sink.ts";
import { GatheringSink } from "./gathering-sink.ts";
import { identify } from "./identity.ts";
import { FORMAT_VERSION, type Manifest, outputOf, type TakenFile } from "./manifest.ts";
import { attempt } from "./owner.ts";
import type { InputFile, OutputForm, RunOutline, Splits } from "./sink.ts";
import { entryOf, newAmong, topAbove, topsOf } from "./taken.ts";

/** The journal's name has no extension, so that no glob takes it for data. */
const JOURNAL = "_publishing";

interface Publishing {
  made: Made[];
  manifest: Manifest;
}

export class AppendSink extends GatheringSink {
  override readonly dropsBadFiles = true;
  readonly #known: Known;
  readonly #input: Input;
  readonly #fs: FileSystem | undefined;
  #tops: string[] = [];
  #taken: TakenFile[] = [];
  /** The files of this run, by their paths, without those that have turned out bad. */
  #new: Map<string, TakenFile> | undefined;
  /** Whether a journal names the pending files. */
  #isPublishing = false;
  #isCommitted = false;

  constructor(
    form: OutputForm,
    options: FolderOptions,
    { input, fs }: { input: Input | readonly InputSplit[]; fs?: FileSystem },
  ) {
    super(form, options);
    if (this.isFold)
      throw new OptionError(
        "`append` is for jobs without reduce(), since a fold needs all records at once. Append the records, and fold the output.",
      );
    if (isSplitList(input))
      throw new OptionError("`append` takes whole files. Give it their paths, and not a list of splits.");
    this.#known = form.encoder?.hasColumns ? form.known : undefined;
    this.#input = input;
    this.#fs = fs;
  }

  /** What is new depends on the folder, so the lock comes before the plan. */
  override async open(): Promise<void> {
    const { folder } = this;
    this.#tops = await topsOf(this.#input, this.#fs);
    await folder.lock();
    const journal = await folder.text(JOURNAL);
    if (journal !== undefined) await this.#finishEarlier(journal);
    const earlier = await readManifest(folder);
    if (earlier) await this.#goOnFrom(earlier);
    else if (!(await this.#isBlank()))
      throw folder.refusal(
        "The output folder holds files, and no _plan.json that says where they came from. Give `out` a new folder.",
      );
  }

  override async select<File extends InputFile>(files: File[], signal: AbortSignal): Promise<File[]> {
    // A format that plans for itself gives a file once for each of its splits.
    const entries = new Map(files.map((file) => [file.path, entryOf(file, this.#tops, this.#fs)]));
    if (new Set([...entries.values()].map(({ path }) => path)).size < entries.size)
      throw new OptionError(
        "`append` knows a URL without its query, which may hold a secret, and two of these differ only in that. Download them under names of their own.",
      );
    await identify(entries, this.#taken, { fs: this.#fs, signal });
    const fresh = new Map(newAmong([...entries.values()], this.#taken).map((entry) => [entry.path, entry]));
    this.#new = fresh;
    return files.filter(({ path }) => fresh.has((entries.get(path) as TakenFile).path));
  }

  override async begin(run: RunOutline): Promise<Splits> {
    const splits: InputSplit[] = [];
    for await (const split of run.splits) splits.push(split);
    await this.folder.begin();
    await this.folder.remove([PROGRESS]);
    this.hasProvisionalColumns = !this.columns;
    this.manifest = {
      formatVersion: FORMAT_VERSION,
      job: "",
      params: "",
      output: this.encoder.choice,
      splits,
    };
    return splits;
  }

  override addReport(index: number, report: Report): Promise<void> {
    if ("badFile" in report) for (const { path } of this.#filesOf(index)) this.#new?.delete(publicPath(path));
    return super.addReport(index, report);
  }

  override async endSplit(index: number, tally: Tally, part: TaskResult["part"]): Promise<void> {
    await super.endSplit(index, tally, part);
    if (!this.hasProvisionalColumns) return;
    const [now, next] = [index, index + 1].map((at) => this.#filesOf(at)[0]?.path);
    if (!this.keeps(index)) this.columns = undefined;
    else if (this.columns && now !== next) this.hasProvisionalColumns = false;
  }

  override async commit(signal: AbortSignal): Promise<void> {
    const { folder, made, nextPart } = this;
    const taken = [...this.#taken, ...(this.#new?.values() ?? [])];
    // Columns hold for later runs only once a part has them.
    const columns = nextPart > 0 ? this.columns : undefined;
    const manifest: Manifest = {
      ...(this.manifest as Manifest),
      splits: [],
      columns,
      extension: this.encoder.extension,
      taken,
      nextPart,
    };
    signal.throwIfAborted();
    if (made.length > 0) {
      this.#isPublishing = true;
      await folder.put(JOURNAL, JSON.stringify({ made, manifest } satisfies Publishing));
      if (!(await this.#publish({ made, manifest }))) throw folder.gone();
    } else {
      await this.putPlan(manifest);
      await folder.succeed();
    }
    this.#isCommitted = true;
  }

  /** Nothing is resumed, and parts that have been published stay taken. */
  override async distrust(): Promise<void> {
    if (this.#isCommitted) await this.folder.takeBack([SUCCESS]);
  }

  override async close(): Promise<void> {
    if (this.manifest) await this.folder.remove([PROGRESS]).catch(() => {});
    await super.close(this.#isPublishing);
  }

  protected override keeps(index: number): boolean {
    return this.#filesOf(index).every(({ path }) => this.#new?.has(publicPath(path)));
  }

  protected override get wantsEmptyPart(): boolean {
    return false;
  }

  #filesOf(index: number): { path: string }[] {
    return partsOf((this.manifest as Manifest).splits[index] ?? { length: 0, hosts: [] });
  }

  async #isBlank(): Promise<boolean> {
    // A first run that was taken back may leave its partitions' folders.
    const holdsFiles = async (path: string): Promise<boolean> => {
      for (const entry of await this.folder.fs.list(path))
        if (entry.type !== "folder" || (await holdsFiles(entry.path))) return true;
      return false;
    };
    for (const name of await this.folder.names())
      if (
        name !== TEMPORARY &&
        name !== PROGRESS &&
        (!name.includes("=") || (await holdsFiles(this.folder.at(name))))
      )
        return false;
    return true;
  }

  async #finishEarlier(journal: string): Promise<void> {
    const publishing: Publishing | undefined = attempt(() => JSON.parse(journal));
    if (!publishing) throw this.folder.refusal(`Its ${JOURNAL} is damaged. Write the output anew.`);
    const isDone = (await readManifest(this.folder))?.nextPart === publishing.manifest.nextPart;
    await this.#publish(isDone ? { ...publishing, made: [] } : publishing);
  }

  /** Publishes all the parts or, if that cannot be, none. It gives `false` if a part is gone, and the input files then count as not taken. */
  async #publish({ made, manifest }: Publishing): Promise<boolean> {
    const { folder } = this;
    const end = async (): Promise<void> => {
      await folder.flush();
      await folder.remove([JOURNAL]);
      await folder.flush();
      this.#isPublishing = false;
    };
    const takeBack = async (): Promise<void> => {
      await folder.remove(made.map(({ name }) => name));
      await end();
      if (await readManifest(folder)) await folder.succeed();
    };
    await folder.remove([SUCCESS]);
    await folder.flush();
    const isWhole = await folder.tryToPublish(made).catch(async (error) => {
      await takeBack().catch(() => {});
      throw error;
    });
    if (isWhole) {
      await folder.flush();
      await this.putPlan(manifest);
      await end();
      await folder.succeed();
    } else {
      await takeBack();
    }
    return isWhole;
  }

  async #goOnFrom(earlier: Manifest): Promise<void> {
    const { folder } = this;
    const { name, isGzipped, partitionBy } = outputOf(earlier);
    const { choice } = this.encoder;
    const refuse = (what: string): never => {
      throw folder.refusal(
        `Cannot append, since ${what}. That cannot change from run to run. Keep it as it was, or give \`out\` a new folder.`,
      );
    };
    if (!isDeepStrictEqual(partitionBy ?? [], choice.partitionBy ?? []))
      refuse(`its \`partitionBy\` is ${partitionBy?.join(",") ?? "not set"}`);
    const extension = earlier.extension ?? this.encoder.extension;
    if (
      (earlier.extension === undefined && name !== choice.name) ||
      isGzipped !== choice.isGzipped ||
      extension !== this.encoder.extension
    )
      refuse(`its parts are ${earlier.extension ?? name ?? "of the job's own format"}`);
    const known = this.#known?.filter((column) => !choice.partitionBy?.includes(column.name));
    const difference = earlier.columns && known && differenceOf(earlier.columns, known);
    if (difference) refuse(difference);
    this.columns = earlier.columns ?? this.columns;
    this.#taken = earlier.taken ?? (await this.#takenBy(earlier));
    this.nextPart = earlier.nextPart ?? earlier.files?.length ?? earlier.splits.length;
  }

  /** The files of a run that did not append. */
  async #takenBy({ splits }: Manifest): Promise<TakenFile[]> {
    if (!(await this.folder.has(SUCCESS)))
      throw this.folder.refusal(
        "The run that wrote this folder did not finish. Finish it with `resume: true`, and then append.",
      );
    const files = [...new Map(splits.flatMap(partsOf).map((file) => [file.path, file])).values()];
    // Such a run has not noted the names below its input, which is all that would tell a file that has moved.
    const elsewhere =
      this.#tops.length > 0 && files.find(({ path }) => topAbove(path, this.#tops) === undefined);
    if (elsewhere)
      throw this.folder.refusal(
        `This folder was made from ${elsewhere.path}, which is not below the input. Append once from the input that it was made from.`,
      );
    return files.map((file) => entryOf(file, this.#tops, this.#fs));
  }
}

/** A column that allows null takes the values of one that does not. */
function differenceOf(earlier: Columns, now: NonNullable<Known>): string | undefined {
  const [before, after] = [earlier, now].map((columns) => columns.map(nameOfColumn));
  if (!isDeepStrictEqual(before, after))
    return `its columns are ${quoted(before.join(","), 200)}, and this run's are ${quoted(after.join(","), 200)}`;
  for (const [at, { name, type }] of now.entries()) {
    const held = Object(earlier[at]).type;
    if (type !== undefined && held !== undefined && held !== type && held !== `${type}?`)
      return `its column ${quoted(name, 200)} has another type${typeof held === "string" ? `, ${held}` : ""}`;
  }
  return undefined;
}
