/** What a job is: its types, and the check of its steps. */
import { types } from "node:util";
import {
  type BlockOutputFormat,
  type CombineFileSplit,
  checkFormatOption,
  checkOption,
  type FileSplit,
  type InputError,
  type InputFormat,
  type InputRecord,
  type InputSplit,
  type Notice,
  nearMiss,
  OptionError,
  type OutputFormat,
} from "@inputformat/core";
import { noteDefinition, pathOfUrl } from "./home.ts";

/** What a fold can group by. */
export type FoldKey = string | number | bigint | boolean | null;

/** A count, or a share such as `"1%"`. */
export type BadRecordLimit = number | `${number}%`;

/** What `emit` can do besides taking values. */
export interface EmitExtras {
  /** Adds to one of the result's `counters`. */
  count(name: string, amount?: number): void;
  /** Makes the record that `map` was given a bad record, with the code `REJECTED`. */
  reject(reason: string | Error): void;
}

/** `emit`, as the runner sees it. */
export type AnyEmit = ((...values: unknown[]) => void) & EmitExtras;

/** What `setup` is told about the split that is about to be read. */
export interface TaskContext<S extends InputSplit> {
  /** A job over files may join small ones into one split of several parts. */
  split: S extends FileSplit ? S | CombineFileSplit : S;
  /** Its place in the plan, from 0. */
  index: number;
  /** If the split is mapped in pieces, which one this is, from 0. */
  piece?: number;
  /** Aborts when the job is cancelled, or has failed elsewhere. */
  signal: AbortSignal;
}

/** What all jobs have. `T` is the state of one split. */
export interface JobSteps<K, V, S extends InputSplit, T, Emit> {
  /** `import.meta.url` of the module whose default export this is. With it, the job object runs on worker threads. */
  url?: string | URL;
  /** How `out`, `outFile` and the command line write the output. Default: JSON Lines. */
  output?: OutputFormat | BlockOutputFormat;
  /** How many calls of an async `map` each thread has under way. The output keeps the order of the records. Default: 1. */
  concurrency?: number;
  /** Whether input that cannot be cut is mapped in pieces, or their size in bytes. Default: 2 MiB, unless the job has `setup` or `cleanup`. */
  pieces?: boolean | number;
  /** Default: `TextInputFormat`. */
  format?: InputFormat<K, V, S>;
  /** Runs once in each thread for each run, before its first split there. `close` undoes it. */
  open?(): unknown;
  /** Runs before each split, and makes its state. */
  setup?(context: TaskContext<S>): T | Promise<T>;
  /** Runs for each record. If it returns a promise, the next record waits for that, unless there is `concurrency`. */
  map(record: InputRecord<K, V>, emit: Emit & EmitExtras, state: T): unknown;
  /** Runs after each split whose `setup` succeeded. After an `error`, what it emits is dropped. */
  cleanup?(state: T, emit: Emit & Pick<EmitExtras, "count">, error?: unknown): unknown;
  /** Runs once in each thread that ran a split, after its last, also after a failure. If it fails, `resume` runs that thread's splits again. */
  close?(): unknown;
  /** Takes each bad record in the calling thread, once and in input order, so that the job goes on. */
  onBadRecord?(error: InputError): unknown;
  /** Takes a fault that ends the read of one file, in the same way. That file's records before the fault count. */
  onBadFile?(error: InputError): unknown;
  /** The job fails past this many bad records, or this share of all records. Up to there it skips them. */
  maxBadRecords?: BadRecordLimit;
}

/** A job whose output is what it emits, in input order. */
export interface MapJob<K, V, S extends InputSplit, T, Out>
  extends JobSteps<K, V, S, T, (value: Out) => void> {
  reduce?: undefined;
  finish?: undefined;
}

/**
 * A value of a fold whose `reduce` has no annotation. TypeScript cannot infer a type from the calls
 * of `emit`, so this allows both arithmetic and any member, and the results get the type that `reduce` returns.
 */
// biome-ignore lint/suspicious/noExplicitAny: the members are whatever the job emits
export type Unannotated = number & Record<string, any> & Iterable<any>;

/** Without an annotation a string is refused, since it is mostly a cell that should have been made a number. */
type Emitted<R> = [R] extends [Unannotated] ? number | object : R;

/** A job that folds the values of each key into one. `Folded` is what `reduce` returns, and `Out` what `finish` gives. */
export interface FoldJob<K, V, S extends InputSplit, T, R, Folded = R, Out = unknown>
  extends JobSteps<K, V, S, T, (key: FoldKey, value: Emitted<R>) => void> {
  /** Must be associative. It may change and return `a`. */
  reduce(a: R, b: R): Folded;
  /** Runs once in the calling thread, and turns the folded values into the output. */
  finish?(results: Map<FoldKey, Folded>): Iterable<Out> | Promise<Iterable<Out>>;
}

/** Any job, as the runner sees it. */
export interface Job extends JobSteps<unknown, unknown, InputSplit, unknown, (...values: unknown[]) => void> {
  reduce?: FoldSteps["reduce"];
  finish?: FoldSteps["finish"];
}

/** These are methods, so that a job whose values have any type is a `Job`. */
interface FoldSteps {
  reduce(a: unknown, b: unknown): unknown;
  finish(results: Map<FoldKey, unknown>): Iterable<unknown> | Promise<Iterable<unknown>>;
}

const OPTIONAL_STEPS = [
  "open",
  "setup",
  "cleanup",
  "close",
  "reduce",
  "finish",
  "onBadRecord",
  "onBadFile",
] as const;

/** Checks a job, and gives its steps the types that follow from its format. */
export function defineJob<
  K = number,
  V = string,
  S extends InputSplit = FileSplit,
  T = undefined,
  R = Unannotated,
  Folded extends Emitted<R> = R & Emitted<R>,
  Out = never,
>(job: FoldJob<K, V, S, T, R, Folded, Out>): FoldJob<K, V, S, T, R, Folded, Out>;
export function defineJob<
  K = number,
  V = string,
  S extends InputSplit = FileSplit,
  T = undefined,
  Out = unknown,
>(job: MapJob<K, V, S, T, Out>): MapJob<K, V, S, T, Out>;
/** TypeScript infers nothing from a `reduce` with only one of its parameters annotated. */
export function defineJob<
  K = number,
  V = string,
  S extends InputSplit = FileSplit,
  T = undefined,
  Folded = unknown,
  Out = never,
>(job: FoldJob<K, V, S, T, Unannotated[string], Folded, Out>): FoldJob<K, V, S, T, Folded, Folded, Out>;
export function defineJob(job: object): object {
  checkJob(job);
  noteDefinition(job);
  return job;
}

export function checkJob(value: unknown): asserts value is Job {
  const job = value as Job | undefined;
  // A format has a map() too.
  if (typeof job?.map !== "function" || "createRecordReader" in job) {
    const remedy = "A job module has: export default defineJob({ map(record, emit) { … } })";
    throw new OptionError(`A job needs a map() function. ${remedy}`);
  }
  for (const step of OPTIONAL_STEPS) {
    checkOption(step, job[step], typeof job[step] === "function", "a function");
  }
  const { pieces, output } = job;
  const isSize = Number.isSafeInteger(pieces) && Number(pieces) > 0;
  checkOption("pieces", pieces, isSize || typeof pieces === "boolean", "true, false or a number of bytes");
  checkOption(
    "output",
    output,
    typeof (Object(output).encode ?? Object(output).load) === "function" &&
      /^(\.[^/\\]+)?$/.test(Object(output).extension),
    "a format such as new CsvOutputFormat(), with encode() and an extension that starts with a dot (a file's name belongs in `outFile`)",
  );
  const { concurrency } = job;
  checkOption(
    "concurrency",
    concurrency,
    Number.isSafeInteger(concurrency) && Number(concurrency) > 0,
    "a whole number from 1 up",
  );
  checkBadRecordLimit(job.maxBadRecords);
  pathOfUrl(job);
  checkMemberNames(job);
  if (job.format !== undefined) checkFormatOption(job.format);
  if (types.isGeneratorFunction(job.map))
    throw new OptionError("map() cannot be a generator. Call emit() in place of yield.");
  if (types.isAsyncFunction(job.reduce))
    throw new OptionError("reduce() cannot be async. Do the waiting in map() or finish().");
  if (job.finish && !job.reduce) {
    throw new OptionError("finish() takes the results of reduce(), so the job needs both.");
  }
}

export function checkBadRecordLimit(limit: unknown): void {
  const isCount = Number.isSafeInteger(limit) && Number(limit) >= 0;
  const isShare = typeof limit === "string" && /^(100|\d?\d(\.\d+)?|\.\d+)%$/.test(limit);
  checkOption("maxBadRecords", limit, isCount || isShare, 'a count, or a share such as "1%"');
}

/** A job may have members of its own, so only what looks like a step that it lacks is refused. */
function checkMemberNames(job: Job): void {
  const lacking = ["format" as const, ...OPTIONAL_STEPS].filter((step) => job[step] === undefined);
  for (const [name, member] of membersOf(job)) {
    const meant = member === undefined ? undefined : nearMiss(name, lacking);
    if (meant && typeof (meant === "format" ? Object(member).getSplits : member) === "function")
      throw new OptionError(
        `A job has no step named ${name}. Call it ${meant}, or give it a name that is less alike.`,
      );
  }
}

/** The members of an object and the methods of its classes. A getter is not called, and stands for itself. */
function* membersOf(object: object): Generator<[name: string, member: unknown]> {
  for (let owner = object; owner && owner !== Object.prototype; owner = Object.getPrototypeOf(owner)) {
    for (const [name, { value, get }] of Object.entries(Object.getOwnPropertyDescriptors(owner)))
      yield [name, value ?? get];
  }
}

/** The key under which the command line's own jobs find a way to give a notice. */
export const SEND_NOTICE: unique symbol = Symbol("send notice");

export interface InnerTaskContext extends TaskContext<InputSplit> {
  [SEND_NOTICE](notice: Notice): unknown;
}
