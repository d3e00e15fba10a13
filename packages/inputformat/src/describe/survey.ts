/** Reads places of an input once, and notes what it meets besides records: headers, faults and notices. */
import {
  type FileInputFormat,
  InputError,
  Prefetcher,
  publicPath,
  type ReadOptions,
  type RecordReader,
  withContext,
} from "@inputformat/core";
import { OutOfReach, type Place } from "./places.ts";

/** A place with this many bad records has shown what is wrong with it, and each takes long to word. */
const MAX_BAD_RECORDS = 10_000;
/** Where keys are no offsets of content, a value counts as this many bytes. */
const VALUE_BYTES = 16;

/** The errors or notices of one code. The place and the reason are those of the first. */
export interface Finding {
  code: string;
  kind: "bad record" | "damage" | "notice";
  reason: string;
  path: string;
  line?: number;
  offset?: number;
  count: number;
  /** The files in which it had this very reason. */
  paths: Set<string>;
}

export interface Survey {
  records: number;
  /** Whether every place was read to its end. */
  isComplete: boolean;
  findings: Finding[];
  /** The column names of each file that has any. Files with the same names share one array. */
  headers: Map<string, string[]>;
}

interface Visitor {
  /** Whether keys are offsets of the content, as in the text formats. */
  isText: boolean;
  /** Takes a file's column names, if they are not those of an earlier file. */
  onHeader?(names: string[]): void;
  /** Gives the number of values that the record holds. */
  onRecord(value: unknown, path: string, header: string[] | undefined): number;
  /** Asked after each batch. With `true`, nothing more is read. */
  hasEnough?(): boolean;
}

export async function survey(format: FileInputFormat, places: Place[], visitor: Visitor): Promise<Survey> {
  const surveyor = new Surveyor(format, visitor);
  const splits = places.map(({ split }) => split);
  const prefetcher = Prefetcher.of(format, splits, { fs: places[0].fs });
  try {
    for (const [index, place] of places.entries()) {
      const fetched = prefetcher?.fileSystemAt(index);
      await surveyor.read(place.split.start === 0 && fetched ? { ...place, fs: fetched } : place);
      if (visitor.hasEnough?.()) break;
    }
  } finally {
    prefetcher?.close();
  }
  return surveyor.result;
}

class Surveyor {
  readonly result: Survey = { records: 0, isComplete: true, findings: [], headers: new Map() };
  readonly #format: FileInputFormat;
  readonly #visitor: Visitor;
  readonly #knownHeaders = new Map<string, string[]>();

  constructor(format: FileInputFormat, visitor: Visitor) {
    this.#format = format;
    this.#visitor = visitor;
  }

  async read({ split, allowance, fs }: Place): Promise<void> {
    const { result } = this;
    const visitor = this.#visitor;
    const path = publicPath(split.path);
    let badRecords = 0;
    let hasHeader = false;
    const options: ReadOptions = {
      fs,
      onColumns: (names) => {
        hasHeader = true;
        this.#noteHeader(path, names);
      },
      onNotice: ({ code, message }) =>
        this.#note({ code, kind: "notice", path, reason: message.slice(path.length).replace(/^.*?: /, "") }),
      onBadRecord: async (error) => {
        const finding = this.#note({ ...placeOf(error), kind: "bad record", path });
        // A line is counted from the top of its file, which is too far from the other places.
        if (finding.count === 1 && split.start === 0) finding.line ??= await lineOf(error, reader);
        if (++badRecords === MAX_BAD_RECORDS) throw new OutOfReach();
      },
    };
    withContext(options, { leavesLines: true });
    const reader = this.#format.createRecordReader(split, options);
    let values = 0;
    try {
      for await (const batch of reader.batches()) {
        const [{ key, value: first }] = batch;
        const hasOffsets = visitor.isText && typeof key === "number";
        if ((hasOffsets ? key - split.start : values * VALUE_BYTES) > allowance) throw new OutOfReach();
        // A file with a schema shows its columns in each record.
        if (
          !visitor.isText &&
          values === 0 &&
          !result.headers.has(path) &&
          Object.getPrototypeOf(first ?? 0) === Object.prototype
        )
          this.#noteHeader(path, Object.keys(first as object));
        const header = hasHeader ? result.headers.get(path) : undefined;
        for (const { value } of batch) values += visitor.onRecord(value, path, header);
        result.records += batch.length;
        if (visitor.hasEnough?.()) return;
      }
    } catch (error) {
      result.isComplete = false;
      if (error instanceof InputError) this.#note({ ...placeOf(error), kind: "damage", path });
      else if (!(error instanceof OutOfReach)) throw error;
    }
  }

  #noteHeader(path: string, names: readonly string[]): void {
    const key = JSON.stringify(names);
    let header = this.#knownHeaders.get(key);
    if (!header) {
      header = [...names];
      this.#knownHeaders.set(key, header);
      this.#visitor.onHeader?.(header);
    }
    this.result.headers.set(path, header);
  }

  #note(found: Omit<Finding, "count" | "paths">): Finding {
    const { findings } = this.result;
    let finding = findings.find(({ code, kind }) => code === found.code && kind === found.kind);
    if (!finding) {
      finding = { ...found, count: 0, paths: new Set() };
      findings.push(finding);
    }
    finding.count++;
    if (found.reason === finding.reason) finding.paths.add(found.path);
    return finding;
  }
}

function placeOf({
  code,
  reason,
  line,
  offset,
}: InputError): Pick<Finding, "code" | "reason" | "line" | "offset"> {
  return { code, reason, line, offset };
}

async function lineOf(
  { offset = 0, distance, path = "" }: InputError,
  reader: RecordReader<unknown, unknown>,
): Promise<number | undefined> {
  return reader.lineOf?.({ key: offset + distance, value: undefined, path });
}
