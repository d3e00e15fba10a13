/** The contract between a job and the format of its output. */

/** Turns a job's values into bytes. */
export interface OutputFormat {
  /** Ends the name of each part, such as `.jsonl`. */
  readonly extension: string;
  /** Makes the writer for one split's output, or for the results of a fold. */
  createRecordWriter(): RecordWriter;
}

/** Encodes values as they come, and holds the bytes until they are taken. It leaves I/O to the runner. */
export interface RecordWriter {
  /** Throws for a value that the format cannot hold, with a message that names the key. */
  write(value: unknown): void;
  /** About how many bytes are waiting. */
  readonly size: number;
  /** The bytes written since the last call, in a buffer of their own. */
  take(): Uint8Array;
}
