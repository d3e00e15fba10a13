/**
 * The contract between core and a format. Core owns I/O, buffering, limits, ownership, batches,
 * progress and cancellation. A format owns its syntax, and nothing else.
 */
import type { InputError } from "../base/errors.ts";
import type { Notice, NoticeCode } from "../base/notices.ts";
import type { Charset } from "../content/charset.ts";
import type { Census } from "./census.ts";
import type { Consumer } from "./consumer.ts";
import type { TypeOfColumn } from "./options.ts";
import type { Checkpoint } from "./split.ts";

/** How to read records of key `K` and value `V`, given a file's header `H` and a state `S`. */
export interface Syntax<K, V, H = unknown, S = unknown> {
  /**
   * Names this syntax, the version of its state, and every option that moves a record boundary.
   * A plan's checkpoints are used only by a syntax with the same framing.
   */
  readonly framing: string;
  /** Whether `framing` may leave out settings that move record boundaries. Checkpoints then serve only the format object or the job that made them. */
  readonly isFramingPartial?: boolean;
  /** Whether files are text, which has a character set, perhaps a BOM, and line numbers. */
  readonly isText?: boolean;
  /** Whether a file that starts as an archive does is to be read all the same. */
  readonly takesAnyBytes?: boolean;
  /** Whether `align` always succeeds without looking back, so that planning need not try it. */
  readonly alignsAnywhere?: boolean;
  /** The likely cause of a record past `maxRecordBytes`, as a sentence. */
  readonly tooLargeAdvice?: string;

  /** Gives a hint if this count of records, for a whole input, suggests a wrong option. */
  adviseOn?(records: number, bytes: number): string | undefined;

  /**
   * The characters that this syntax finds by their bytes: those known from its options or, given a
   * header, from that too. Without this, or if an encoding can hide them, text arrives as UTF-8.
   */
  markers?(header?: H): string;
  /** The encoding that the first bytes of a text file name, if any. */
  declaredEncoding?(firstBytes: Buffer): string | undefined;

  /** Settles what holds for the whole file. The answer must depend on the file's bytes alone. */
  head(file: Source): Head<H, S> | Promise<Head<H, S>>;

  /**
   * Proves a checkpoint at or before the first record that starts at or after `cut`, without
   * reading from the top. It never guesses: `undefined` makes core walk instead.
   *
   * `"farther"` says that `bounds.floor` was too near, and that a look-back of about
   * `maxRecordBytes` should do.
   */
  align?(file: Source, cut: number, header: H, bounds: AlignBounds): Promise<Aligned<S>>;

  /**
   * A checkpoint that probably holds, among some bytes that start at `offset`. `usual` is the state at an earlier one. With this, a
   * job's workers share the walk. Every guess is checked, so a wrong one costs only time.
   */
  guess?(bytes: Buffer, offset: number, header: H, usual: S): Checkpoint<S> | undefined;

  scanner(header: H, state: S): Scanner<K, V, S>;
}

/** What `Syntax.head` finds. */
export interface Head<H, S> {
  header: H;
  /** Where scanning starts: after the header, and not after the first record. */
  first: Checkpoint<S>;
  /** What looks wrong about the file as a whole. Only the split that starts it raises these. */
  notices?: Notice[];
  /** The keys of a table's records, in the file's order, which an object loses for names such as `2026`. */
  columns?: readonly string[];
  /** @internal */
  typeOf?: TypeOfColumn;
}

/** The answer of `Syntax.align`. */
export type Aligned<S> = Checkpoint<S> | "farther" | undefined;

/** The part of the file that `Syntax.align` may search. */
export interface AlignBounds {
  /** Read nothing before this offset, which is never before the head's first checkpoint. */
  floor: number;
  /**
   * The end of the split. If no record starts between the cut and here, any checkpoint from here
   * on is a right answer, since the reader will scan nothing.
   */
  end: number;
}

/** Finds records in bytes. It is synchronous, and leaves I/O to core. */
export interface Scanner<K, V, S> {
  /**
   * Consumes whole records and gaps that start before `chunk.stop`, and returns how many bytes
   * that was. It may return early; returning 0 asks for a longer chunk. Damage that hides the next
   * record is thrown as an `InputError` with an offset.
   *
   * Without a sink this is the walk, which skips records without decoding them.
   */
  scan(chunk: Chunk, sink?: Sink<K, V>): number;
  /**
   * Set by a scan that has given the sink enough for now, and returned 0. The next call goes on with that scan, whose
   * chunk stays valid until it returns. So a block of any number of records can be delivered in flat memory.
   */
  readonly isPaused?: boolean;
  /** The state after all that was consumed, as JSON. */
  state(): S;
  /** Called at the end of the file, at `offset`. Throws if the file may not end in this state. */
  finish?(offset: number, sink: Sink<K, V>): void;
}

/** Bytes to scan, which start where the last scan ended. */
export interface Chunk {
  /** Valid during this call only: a value that keeps any of it must copy it. */
  bytes: Buffer;
  /** The offset of `bytes[0]` in the file. */
  offset: number;
  /** An index into `bytes`, at most its length. What starts here or later is not to be consumed. */
  stop: number;
  /** Whether the file ends with these bytes. */
  atEnd: boolean;
  /** Whether a growing file is read no further. What is not consumed counts as unfinished, and is left out. */
  isCutOff?: boolean;
}

/** Takes what a scanner finds, in order. */
export interface Sink<K, V> {
  /** A record whose key is the offset of its first byte. With its `end`, a `map` that rejects it can report its bytes. */
  record(offset: number, value: V, end?: number): void;
  /** A record with a key of its own. */
  keyed(key: K, value: V, offset?: number, end?: number): void;
  /** A record that has a clear end but cannot be decoded. Throws unless the user takes these. */
  bad(error: InputError): void;
  /** Something at this offset was skipped or looks wrong. */
  notice(code: NoticeCode, reason: string, offset: number): void;
  /** @internal Set in a whole read or a job. */
  readonly census?: Census;
  /** @internal Set while the next record may go straight to a job, and not to `record`. */
  readonly consumer?: Consumer;
  /** @internal */
  readonly takesLongChunks?: boolean;
}

/** The bytes of one file. */
export interface Source {
  readonly path: string;
  /** The offset of the content: after the BOM, if a text file has one. */
  readonly start: number;
  readonly charset: Charset;
  /** The extension of the codec that decompressed it, if any. */
  readonly compression?: string;
  /** Whether its end may be in the middle of a record that is still being written. */
  readonly isGrowing?: boolean;
  readonly maxRecordBytes: number;
  /** The size that the caller asked to scan by, if any. */
  readonly chunkSize?: number;
  /** Gives fewer than `length` bytes only at the end of the file. Valid until the next read. */
  read(offset: number, length: number): Promise<Buffer>;
}
