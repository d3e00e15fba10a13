/**
 * The sink of `out`: a folder with the plan, a part for each split or one for a fold, and a journal for each
 * finished split in `_progress`, by which a run that is resumed tells what is left.
 */
import { InputError, type InputSplit, publicJson } from "@inputformat/core";
import type { Job } from "../job/define.ts";
import { runStep } from "../job/errors.ts";
import type { JobSpec } from "../job/load.ts";
import { type Checksum, type Pending, type Report, reportFromData, type TaskResult } from "../job/outcome.ts";
import { Tally } from "../job/tally.ts";
import type { Fragment } from "../output/buffer.ts";
import { type Encoder, type Joiner, type OutputTarget, RunJoiner } from "../output/encoder.ts";
import { writeAll, writeFile } from "./assembly.ts";
import { earlierManifest, type FinishedSplit, finishedSplit, wasCompleted } from "./earlier.ts";
import { type OutputFolder, PROGRESS, partName, SUCCESS } from "./folder.ts";
import { entriesOf, Journal, journalName } from "./journal.ts";
import { type Manifest, manifestOf, type PartRecord, PLAN, splitsToResume } from "./manifest.ts";
import { type EarlierWork, type OutputForm, OutputSink, type RunOutline, type Splits } from "./sink.ts";

export interface FolderOptions {
  folder: OutputFolder;
  resume: boolean;
  job: Job;
  spec: JobSpec;
  /** The columns that the user gave, which a resumed run must give too. */
  givenColumns: readonly string[] | undefined;
}

type PartCounts = Omit<PartRecord, keyof Checksum>;

interface SplitUnderWay {
  journal: Journal;
  joiner: Joiner;
  pieceSize?: number;
}

export class FolderSink extends OutputSink {
  declare readonly encoder: Encoder;
  override readonly hasParts = true;
  protected readonly folder: OutputFolder;
  protected readonly isFold: boolean;
  /** This run's plan, which is set once the run has begun to change the folder. */
  protected manifest: Manifest | undefined;
  /** The parts that have been published, by the indexes of their splits. */
  protected readonly parts: PartRecord[] = [];
  readonly #options: FolderOptions;
  /** The splits that an earlier run finished. */
  readonly #finished = new Map<number, FinishedSplit>();
  /** The splits whose parts hold only a header, and are written last. */
  readonly #empty = new Map<number, PartCounts>();
  readonly #underWay = new Map<number, SplitUnderWay>();

  constructor(form: OutputForm, options: FolderOptions) {
    super(form);
    this.folder = options.folder;
    this.isFold = options.job.reduce !== undefined;
    this.#options = options;
  }

  /** Fails early on another run's lock. A free lock is taken only once there is a plan, so that a job which cannot start leaves no folder. */
  override async open(): Promise<void> {
    if (await this.folder.isLockedByOther()) await this.folder.lock();
    await earlierManifest(this.folder, this.#options.resume);
  }

  override async begin(run: RunOutline): Promise<Splits | undefined> {
    const { spec, givenColumns: columns } = this.#options;
    const { folder } = this;
    const splits: InputSplit[] = [];
    for await (const split of run.splits) splits.push(split);
    const now = manifestOf(await run.identity(), spec, { ...this.encoder.choice, columns }, splits);
    // A complete folder needs no lock, and may be one that cannot be written.
    if ((await folder.has(SUCCESS)) && (await this.#lookAtEarlier(now, run)).isComplete) return undefined;
    await folder.lock();
    const { earlier, manifest, isComplete } = await this.#lookAtEarlier(now, run);
    if (isComplete) return undefined;

    await folder.begin();
    if (earlier) await folder.remove([SUCCESS]);
    else await this.putPlan(manifest);
    this.manifest = manifest;
    await folder.flush();
    if (earlier) await this.recover(earlier);
    return manifest.splits;
  }

  override targetOf(index: number | undefined): OutputTarget {
    const file =
      index === undefined || this.isFold ? undefined : { folder: this.folder.path, name: this.nameOf(index) };
    return { ...(super.targetOf(index) as OutputTarget), file };
  }

  override async earlierWork(index: number, pieceSize: number | undefined): Promise<EarlierWork | undefined> {
    const finished = this.#finished.get(index);
    if (finished && !finished.hasJournal)
      return {
        pieces: Infinity,
        replay: async () => ({ records: finished.records, counters: finished.counters }),
      };
    if (finished)
      return { pieces: Infinity, replay: (report) => this.#replay(journalName(index), report, false) };
    if (!pieceSize) return undefined;
    const { journal, joiner } = Object.assign(this.#split(index), { pieceSize });
    // Any other joiner holds rows back, which the part so far would lack.
    if (!(joiner instanceof RunJoiner)) return undefined;
    const { pieces, columns } = await journal.recover(pieceSize);
    joiner.hasValues = journal.part.checksum.bytes > 0;
    this.propose(columns);
    return pieces > 0
      ? { pieces, replay: (report) => this.#replay(journal.draftName, report, true) }
      : undefined;
  }

  override async add(index: number, fragment: Fragment): Promise<Fragment[]> {
    const { journal, joiner } = this.#split(index);
    await writeAll(journal.part, await joiner.add(fragment, this.finalColumns));
    return [];
  }

  override addReport(index: number, report: Report): Promise<void> {
    // There may be millions of reports, and a stray one only spoils a checksum, so each does not check the lock.
    return (this.#underWay.get(index) ?? this.#split(index)).journal.addReport(report);
  }

  override async endPiece(index: number, result: TaskResult): Promise<void> {
    const { journal, joiner, pieceSize } = this.#split(index);
    joiner.endRun();
    await journal.addResult({
      ...result,
      columns: this.columns,
      pieceSize,
      part: { ...journal.part.checksum, file: "" },
    });
  }

  /** The journal is published first, so that no part is without one. */
  override async endSplit(index: number, tally: Tally, written: TaskResult["part"]): Promise<void> {
    const { journal, joiner } = this.#split(index);
    if (joiner.hasValues && !written) await writeAll(journal.part, await joiner.end(this.finalColumns));
    const part = written ?? (joiner.hasValues ? await journal.part.finish() : undefined);
    const isEmpty = !part && !this.isFold;
    const result = tally.toResult();
    const checksum = part && { bytes: part.bytes, crc32: part.crc32, file: "" };
    await journal.addResult({ ...result, part: checksum, isEmpty, columns: this.columns });
    await this.folder.publish(await journal.file.finish(), journalName(index));
    await journal.close();
    this.#underWay.delete(index);
    const counts = { records: result.records, counters: result.counters, hasReports: journal.hasReports };
    if (part) await this.#publishPart(index, part, counts);
    if (isEmpty) this.#empty.set(index, counts);
  }

  override async drain(): Promise<Fragment[]> {
    return [];
  }

  // biome-ignore lint/correctness/useYield: Nothing is left for the caller.
  override async *addWhole(fragments: Iterable<Fragment>): AsyncGenerator<Fragment> {
    await this.#writePart(0, fragments, { records: 0, hasReports: false });
  }

  override async end(): Promise<Fragment[]> {
    await this.folder.forEach(this.#empty, ([index, counts]) => this.#writePart(index, [], counts));
    return [];
  }

  override async commit(signal: AbortSignal): Promise<void> {
    if (this.manifest) await this.succeed({ ...this.manifest, parts: this.parts }, signal);
  }

  override async distrust(indexes?: Iterable<number>): Promise<void> {
    if (!this.manifest) return;
    const names = [...(indexes ?? this.manifest.splits.keys())].flatMap((index) => [
      this.nameOf(index),
      ...(indexes ? [journalName(index), `${journalName(index)}.pieces`] : []),
    ]);
    await this.folder.takeBack(indexes ? names : [SUCCESS, PROGRESS, ...names]);
  }

  override async close(keepsPending?: boolean): Promise<void> {
    for (const { journal } of this.#underWay.values()) await journal.close();
    await this.folder.close(keepsPending);
  }

  /** The name of the file that holds a split's output. */
  protected nameOf(index: number): string {
    return partName(index, (this.manifest as Manifest).splits.length, this.encoder.extension);
  }

  protected async recover(earlier: Manifest): Promise<void> {
    const all = await this.folder.forEach((this.manifest as Manifest).splits.keys(), (index) =>
      finishedSplit(this.folder, earlier, index, this.isFold ? undefined : this.nameOf(index)),
    );
    this.propose(earlier.columns);
    for (const [index, found] of all.entries()) {
      if (!found) continue;
      const { records, counters, hasReports, part } = found;
      this.#finished.set(index, found);
      this.propose(found.columns);
      if (part) this.parts[index] = { bytes: part.bytes, crc32: part.crc32, records, counters, hasReports };
      else if (!this.isFold) this.#empty.set(index, { records, counters, hasReports });
    }
  }

  protected putPlan(manifest: Manifest): Promise<void> {
    return this.folder.put(PLAN, `${publicJson(manifest)}\n`);
  }

  protected async succeed(manifest: Manifest, signal: AbortSignal): Promise<void> {
    await this.putPlan({ ...manifest, columns: this.columns });
    await this.folder.succeed();
    await this.folder.remove([PROGRESS]);
    signal.throwIfAborted();
  }

  async #lookAtEarlier(
    now: Manifest,
    { hasStreams }: RunOutline,
  ): Promise<{ earlier?: Manifest; manifest: Manifest; isComplete?: boolean }> {
    const { folder } = this;
    const earlier = await earlierManifest(folder, this.#options.resume);
    if (!earlier) return { manifest: now };
    if (hasStreams)
      throw new InputError(
        "NOT_A_FILE",
        "A job that reads a stream cannot be resumed. Save the stream to a file.",
      );
    const splits = splitsToResume(now, earlier, this.#options.spec);
    if (typeof splits === "string")
      throw folder.refusal(
        `Cannot resume, since ${splits} changed. Remove the folder, or give \`out\` a new one.`,
      );
    return {
      earlier,
      manifest: { ...now, splits },
      isComplete: await wasCompleted(folder, earlier, this.encoder.extension),
    };
  }

  /** The journal and the joiner of a split. It throws if this run has lost the lock. */
  #split(index: number): SplitUnderWay {
    this.folder.check();
    const split = this.#underWay.get(index) ?? {
      journal: new Journal(this.folder, index, this.nameOf(index)),
      joiner: this.encoder.joiner(this.workers),
    };
    this.#underWay.set(index, split);
    return split;
  }

  /** A finished split's last result stands for all those of its pieces. */
  async #replay(
    name: string,
    report: (report: Report) => Promise<void>,
    isOfPieces: boolean,
  ): Promise<TaskResult> {
    const tally = new Tally(this.#options.job);
    for await (const [entry] of entriesOf(this.folder, name)) {
      if (!("result" in entry)) await report(reportFromData(entry));
      else if (isOfPieces || !entry.result.pieceSize)
        await runStep("reduce()", () => tally.add(entry.result));
    }
    return tally.toResult();
  }

  async #writePart(index: number, fragments: Iterable<Fragment>, counts: PartCounts): Promise<void> {
    const file = this.folder.draft(this.nameOf(index));
    const part = await writeFile(file, this.encoder.joiner(), [fragments], () => this.finalColumns);
    await this.#publishPart(index, part, counts);
  }

  async #publishPart(index: number, part: Pending, counts: PartCounts): Promise<void> {
    await this.folder.publish(part, this.nameOf(index));
    this.parts[index] = { bytes: part.bytes, crc32: part.crc32, ...counts };
  }
}
