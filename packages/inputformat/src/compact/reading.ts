/** Reads records as the bytes that they are stored as: those of an input, and those of a joined file, to check it. */
import {
  type AnyRecord,
  type Content,
  countOf,
  type Feed,
  FeedReader,
  type FileInputFormat,
  type FileSplit,
  type FileStatus,
  InputError,
  localFileSystem,
  type ReadOptions,
  type RecordSource,
  withContext,
  withOwnFiles,
} from "@inputformat/core";
import type { FormatEntry, JoinedLayout } from "@inputformat/formats/list";
import type { Contents, JoinedFile } from "./output.ts";

export interface Formats {
  /** Gives the records to copy. */
  input: FileInputFormat;
  /** Gives the same records from a joined file. */
  copy: FileInputFormat;
  /** Reads a joined file as its user will. */
  usual: FileInputFormat;
}

export function formatsFor({ joiner, create, forCounting }: FormatEntry, given: object): Formats {
  const formatOf = (options: object): FileInputFormat => create(forCounting?.(options) ?? options);
  const forCopying = (options: object): object => joiner?.forCopying?.(options) ?? options;
  const joined = joiner?.forJoined?.(given) ?? given;
  return { input: formatOf(forCopying(given)), copy: formatOf(forCopying(joined)), usual: formatOf(joined) };
}

/** A reader of one whole file. Its `layout` and `content` are known after the first `next`. */
export class RawReader {
  layout: JoinedLayout | undefined;
  content!: Content;
  readonly #feed: Feed<unknown, unknown>;

  constructor({ joiner }: FormatEntry, format: FileInputFormat, split: FileSplit, options: ReadOptions) {
    const reading = withContext(
      { ...options },
      {
        keepsRanges: true,
        skipsPositions: true,
        onHead: ({ header }, content) => {
          this.layout = joiner?.layoutOf(header as never);
          this.content = content;
        },
      },
    );
    this.#feed = FeedReader.feedOf(format.createRecordReader(split, reading));
  }

  next(): Promise<AnyRecord[] | undefined> {
    return this.#feed.next();
  }

  sourceOf(record: AnyRecord): Required<RecordSource> {
    return this.#feed.origin?.sourceOf?.(record) as Required<RecordSource>;
  }

  close(): Promise<void> {
    return this.#feed.close();
  }
}

/** How a read of a joined file differs from one of its inputs, if it does. The same bytes under the same layout give the same values. */
export async function misreadingOf(
  joined: JoinedFile & Contents,
  extension: string,
  entry: FormatEntry,
  formats: Formats,
): Promise<string | undefined> {
  // A format may go by the extension, which a temporary file lacks.
  const fs = withOwnFiles(
    [joined.file + extension],
    async () => (await localFileSystem.stat(joined.file)) as FileStatus,
    (_, options) => localFileSystem.open(joined.file, options),
  );
  const split = { path: joined.file + extension, start: 0, length: joined.bytes, hosts: [] };
  const [usual, copy] = [formats.usual, formats.copy].map(
    (format) => new RawReader(entry, format, split, { fs, onNotice() {} }),
  );
  try {
    await usual.next();
    if (usual.layout?.kind !== joined.kind) return "It has another header or dialect.";
    let [records, bytes] = [0, 0];
    for (let batch = await copy.next(); batch; batch = await copy.next()) {
      records += batch.length;
      for (const record of batch) bytes += copy.sourceOf(record).bytes.length;
    }
    if (records === joined.records && bytes === joined.recordBytes) return undefined;
    return `It has ${countOf(records, "record")} in ${bytes} bytes, and not ${joined.records} in ${joined.recordBytes}.`;
  } catch (error) {
    if (error instanceof InputError && error.code !== "UNREADABLE") return error.reason;
    throw error;
  } finally {
    await Promise.all([usual.close(), copy.close()]);
  }
}
