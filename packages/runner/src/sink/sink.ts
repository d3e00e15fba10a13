/**
 * A sink joins the fragments that tasks encode, in plan order, and settles their columns. This one hands them to the
 * caller, as values or as the bytes of one file. Its subclasses write a file or a folder.
 */
import { type AnyIterable, type FileSplit, type FileStatus, free, type InputSplit } from "@inputformat/core";
import type { Pending, Report, TaskResult } from "../job/outcome.ts";
import type { Tally } from "../job/tally.ts";
import { type Fragment, type OutputBuffer, valueBuffer } from "../output/buffer.ts";
import {
  type Columns,
  type Encoder,
  type Joiner,
  type OutputTarget,
  type Packers,
  RunJoiner,
} from "../output/encoder.ts";
import type { Assembly } from "./assembly.ts";
import type { NewFile } from "./durable-file.ts";

export type Splits = AnyIterable<InputSplit>;

/** What a sink is told of the run before its first task. */
export interface RunOutline {
  splits: Splits;
  /** The files that the run reads, its own code among them. */
  inputs(): Iterable<string>;
  hasStreams: boolean;
  /** A hash of the job's code. Working it out takes time. */
  identity(): Promise<string>;
}

/** What the workers of a run can do for its sink. */
export interface SinkWorkers extends Packers {
  /** How many assemblies are worth having under way. */
  readonly capacity: number;
  assemble(assembly: Assembly): Promise<Pending[]>;
}

/** A file of the input, as a listing or a plan has it. */
export type InputFile = FileStatus | FileSplit;

/** What an earlier run has done of a split. */
export interface EarlierWork {
  /** How many of its pieces are finished, or `Infinity` if all of it is. */
  pieces: number;
  /** Repeats the reports of that work, and gives its result. */
  replay(report: (report: Report) => Promise<void>): Promise<TaskResult>;
}

/** In what form the output is wanted. Without an encoder, that is values. */
export interface OutputForm extends Pick<OutputTarget, "known" | "takesHeader"> {
  encoder?: Encoder;
}

/** The methods that take output give back whatever is to be yielded to the caller. */
export class OutputSink {
  readonly encoder: Encoder | undefined;
  /** Whether tasks write their own output, so that none of it waits in memory for its turn. */
  readonly hasParts: boolean = false;
  /** Whether a bad file is to add nothing, not even its records before the fault. */
  readonly dropsBadFiles: boolean = false;
  /** The workers are there from the first task until the job is closed. */
  workers: SinkWorkers | undefined;
  columns: Columns | undefined;
  /** Whether the columns may yet be taken back, because the file that gave them turns out bad. Tasks then run one at a time. */
  hasProvisionalColumns = false;
  /** The one file that takes the output in place of the caller, if there is one. */
  protected readonly file: NewFile | undefined;
  readonly #waiting: ((columns: Columns) => void)[] = [];
  readonly #form: OutputForm;
  #ownJoiner: Joiner | undefined;

  constructor(form: OutputForm) {
    this.encoder = form.encoder;
    this.#form = form;
    this.propose(form.encoder ? form.encoder.columnsFrom(form.known) : []);
  }

  /** The first columns that are proposed hold. */
  propose(columns: Columns | undefined): void {
    this.columns ??= columns;
    if (this.columns) for (const resolve of this.#waiting.splice(0)) resolve(this.columns);
  }

  async whenSettled(): Promise<Columns> {
    return this.columns ?? new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** Refuses a place that cannot be used, before time goes into planning. */
  async open(): Promise<void> {}

  /** If only some files are to be read, this leaves out the others. */
  select?<File extends InputFile>(files: File[], signal: AbortSignal): Promise<File[]>;

  /** Gives the splits to run, or `undefined` if an earlier run has left nothing to do. */
  async begin({ splits }: RunOutline): Promise<Splits | undefined> {
    return splits;
  }

  /** How a task is to encode its values. It is given the split's index if the task is all of that split. */
  targetOf(_index: number | undefined): OutputTarget | undefined {
    const { encoder, known, takesHeader } = this.#form;
    return encoder && { choice: encoder.choice, columns: this.columns, known, takesHeader };
  }

  async earlierWork(_index: number, _pieceSize: number | undefined): Promise<EarlierWork | undefined> {
    return undefined;
  }

  async add(_index: number, fragment: Fragment): Promise<Fragment[]> {
    return this.#write(await this.#joiner.add(fragment, this.finalColumns));
  }

  async addReport(_index: number, _report: Report): Promise<void> {}

  async endPiece(_index: number, _result: TaskResult): Promise<void> {
    this.#joiner.endRun();
  }

  /** `part` is the file that the split's task has written, if any. */
  async endSplit(_index: number, _tally: Tally, _part: TaskResult["part"]): Promise<void> {
    this.#joiner.endRun();
  }

  /** Finishes all that needs the workers, after the last split and before they are closed. */
  async drain(): Promise<Fragment[]> {
    return this.#write(await this.#joiner.drain(this.finalColumns));
  }

  /** A buffer for output that is made in this thread, as a fold's is. */
  bufferFor(first: unknown): OutputBuffer {
    const { encoder, known } = this.#form;
    this.propose(this.columns ?? encoder?.columnsOf(first, known));
    return encoder?.buffer(this.finalColumns) ?? valueBuffer();
  }

  /** In place of `add`, takes the whole output from `bufferFor`. */
  async *addWhole(fragments: Iterable<Fragment>): AsyncGenerator<Fragment> {
    for (const fragment of fragments) if (fragment.length > 0) yield* await this.add(0, fragment);
  }

  /** Ends the output, once the job has been closed. */
  async end(): Promise<Fragment[]> {
    return this.#write(await this.#joiner.end(this.finalColumns));
  }

  /** Makes the output complete, unless the run has been cancelled. */
  async commit(_signal: AbortSignal): Promise<void> {}

  /** Takes back these splits, or all of them, so that no resumed run trusts them. */
  async distrust(_indexes?: Iterable<number>): Promise<void> {}

  async close(): Promise<void> {}

  /** An output without values may never settle its columns, and then has those that are known, with whatever types. */
  protected get finalColumns(): Columns {
    const { encoder, known } = this.#form;
    if (this.columns) return this.columns;
    return (
      encoder?.columnsFrom(
        known?.map((column) => ({ ...column, type: column.type ?? column.fallback ?? null })),
      ) ?? []
    );
  }

  async #write(fragments: Fragment[]): Promise<Fragment[]> {
    if (!this.file) return fragments.filter(({ length }) => length > 0);
    for (const bytes of fragments as Uint8Array[]) {
      await this.file.write(bytes);
      free(bytes);
    }
    return [];
  }

  get #joiner(): Joiner {
    this.#ownJoiner ??= this.encoder?.joiner(this.workers) ?? new RunJoiner();
    return this.#ownJoiner;
  }
}
