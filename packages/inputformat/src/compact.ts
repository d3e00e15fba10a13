/** The public `compact`. Its code loads on demand, since every thread of a job loads this file. */
import type { Compacted, CompactOptions } from "./compact/compact.ts";

export type { Compacted, CompactOptions };

/** Copies the records of each folder's small text, CSV, JSON Lines or Parquet files into a few large ones, in the same folders under `out`. */
export async function compact(input: string, out: string, options: CompactOptions = {}): Promise<Compacted> {
  return (await import("./compact/compact.ts")).compactFiles(input, out, options);
}
