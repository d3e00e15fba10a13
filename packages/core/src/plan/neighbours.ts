/**
 * Joins small files for a job, in the order of the listing and while it goes on. `combining.ts` cannot stand in: Hadoop's rule
 * needs every file first, reorders them by host, and counts no cost for opening one.
 */
import type { AnyIterable } from "../read/record-reader.ts";
import { type CombineFileSplit, type FileSplit, totalLength } from "../read/split.ts";

/** Opening a file costs about as much as reading this many bytes. */
export const OPEN_COST: number = 2 ** 12;

/** Joins the splits of small files. The size is known once the format has started to plan, and without one none are joined. */
export async function* joinNeighbours(
  batches: AnyIterable<FileSplit[]>,
  sizeOf: () => number | undefined,
): AsyncGenerator<FileSplit | CombineFileSplit> {
  const joined: (FileSplit | CombineFileSplit)[] = [];
  let parts: FileSplit[] = [];
  let cost = 0;
  const end = (): void => {
    if (parts.length > 0)
      joined.push(parts.length === 1 ? parts[0] : { length: totalLength(parts), hosts: [], parts });
    parts = [];
    cost = 0;
  };
  const add = (split: FileSplit): void => {
    const size = sizeOf() ?? 0;
    if (split.start > 0 || split.isStream || cost + split.length > size) end();
    parts.push(split);
    cost += split.length + OPEN_COST;
    if (cost >= size || split.isStream) end();
  };
  for await (const splits of batches) {
    splits.forEach(add);
    yield* joined.splice(0);
  }
  end();
  yield* joined;
}
