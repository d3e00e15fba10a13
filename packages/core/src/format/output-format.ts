/** The contract between a job and the format of its output. */

/** Bytes, or text that is written as UTF-8. */
export type Encoded = string | Uint8Array;

/** Turns a job's values into bytes. A file is its header, the values with the separator between them, and its footer. */
// biome-ignore lint/suspicious/noExplicitAny: a format that states no type takes whatever the job emits
export interface OutputFormat<V = any> {
  /** Ends the name of each part, such as `.jsonl`. */
  readonly extension: string;
  /** Runs in the workers, as each value is emitted. It throws for a value that the format cannot hold. */
  encode(value: V, columns: readonly string[]): Encoded;
  header?(columns: readonly string[]): Encoded;
  readonly separator?: string;
  footer?(): Encoded;
  /** The columns of a table, if they are known beforehand. */
  readonly columns?: readonly string[];
  /** Without `columns`, this gives those of the whole output, from its first value in plan order. Without either, there are none. */
  columnsOf?(first: V): readonly string[];
  /** A faster way to the bytes that `encode` and `separator` give. */
  createRecordWriter?(columns: readonly string[]): RecordWriter<V>;
}

/** Encodes a run of values as they come, and holds the bytes until they are taken. It leaves I/O to the runner. */
export interface RecordWriter<V = unknown> {
  /** Writes all of a value or, if it throws, none of it. */
  write(value: V): void;
  /** About how many bytes are waiting. */
  readonly size: number;
  /** The bytes written since the last call, in a buffer of their own. */
  take(): Uint8Array;
}

/** A column of a table. Its type is JSON that only formats look into. */
export interface Column {
  name: string;
  type?: unknown;
  /** Its type if neither `type` nor the input gives one. Without this, its first value decides. */
  fallback?: unknown;
}

/** A format whose values are gathered into large blocks, which a footer lists. Its columns have types. */
// biome-ignore lint/suspicious/noExplicitAny: a format that states no type takes whatever the job emits
export interface BlockOutputFormat<V = any> {
  /** Ends the name of each part. */
  readonly extension: string;
  /** The columns, if they are known beforehand. */
  readonly columns: readonly Column[] | undefined;
  /** Loads the code that writes it. */
  load(): Promise<BlockEncoding<V>>;
}

/** Values become fragments as they are emitted, in a form that is quick to make. Any thread then packs many fragments into a block. */
export interface BlockEncoding<V = unknown> {
  /** Completes what is `known` of the columns from the first value. */
  columnsOf(first: V, known: readonly Column[] | undefined): Column[];
  /** Whether the values of an input's column of the type `found` can go into one of the type `wanted`. */
  accepts(wanted: unknown, found: unknown): boolean;
  /** Fragments may be put end to end. */
  createRecordWriter(columns: readonly Column[]): RecordWriter<V>;
  /** How much of a block these fragments fill, where 1 is all of it. */
  shareOf(fragments: Uint8Array): number;
  /** The fragments are of no use afterwards, since this may free them. */
  pack(fragments: readonly Uint8Array[], columns: readonly Column[]): PackedBlock;
  readonly header: Uint8Array;
  footer(blocks: readonly { offset: number; note: unknown }[], columns: readonly Column[]): Uint8Array;
}

export interface PackedBlock {
  /** In a buffer of their own. */
  bytes: Uint8Array;
  /** What the footer needs to know of it. */
  note: unknown;
}
