/** Chooses what `describe` looks at: all of a small input, and places from across a large one. */
import {
  concurrencyOf,
  type FileInputFormat,
  type FileSplit,
  type FileStatus,
  type FileSystem,
  fileSystemFor,
  type Range,
  splitOf,
  totalLength,
} from "@inputformat/core";

/** An input of up to this size is read whole. */
export const WHOLE_BYTES: number = 64 * 2 ** 20;
/** Compressed data may expand a thousand times, so a whole read ends after this much content. */
const MAX_CONTENT = 4 * WHOLE_BYTES;
/** Of a larger input, this much is shared among the files by their sizes, and as much again in equal parts. */
const SAMPLE_BYTES = 16 * 2 ** 20;
export const MAX_FILES = 512;
const MAX_CUTS = 16;
/** The last place in a file starts this far from its end. */
const TAIL_BYTES = 2 ** 16;
/** Finding a record far down a file may take a walk from its top. This much may be read for that. */
const REACH = { local: 2 ** 31, remote: 2 ** 29 };

/** A split, of which only the start may be read. */
export interface Place {
  split: FileSplit;
  /** How many bytes of content to look at. */
  allowance: number;
  /** The file system to read it with. It throws `OutOfReach` if getting there takes too much. */
  fs: FileSystem | undefined;
}

export class OutOfReach extends Error {}

/** The top of a file, or all of it if `allowance` lasts. */
export function topOf(file: FileStatus, allowance: number, fs: FileSystem | undefined): Place {
  return { split: splitOf(file, 0, file.length, []), allowance, fs };
}

/** The places to look at, in the input's order. */
export async function placesIn(
  files: FileStatus[],
  format: FileInputFormat,
  fs: FileSystem | undefined,
): Promise<Place[]> {
  const total = totalLength(files);
  if (total <= WHOLE_BYTES) {
    // Small files tend to be the best compressed, so each has a part that does not depend on its size.
    const allowanceOf = ({ type, length }: FileStatus): number =>
      type === "stream" ? WHOLE_BYTES : MAX_CONTENT * Math.max(length / (total || 1), 1 / files.length);
    return files.map((file) => topOf(file, allowanceOf(file), fs));
  }
  const step = Math.ceil(files.length / MAX_FILES);
  const chosen = files.filter(
    ({ length }, index) => index % step === 0 || index === files.length - 1 || length * MAX_CUTS >= total,
  );
  const reach = concurrencyOf(files[0].path, fs) > 1 ? REACH.remote : REACH.local;
  const [forPlan, forReads] = [limited(fs, reach), limited(fs, reach)];
  const places: Place[] = [];
  for (const file of chosen) {
    const share = file.length / total;
    const allowance = SAMPLE_BYTES * (share + 1 / chosen.length);
    const isCut = file.length > allowance + 2 * TAIL_BYTES && format.isSplittable(file.path);
    const later = isCut ? await splitsBelowTop(file, Math.ceil(MAX_CUTS * share), format, forPlan) : [];
    places.push(topOf(file, later.length > 0 ? allowance / 2 : allowance, fs));
    for (const split of later) {
      const part = split.length <= TAIL_BYTES ? WHOLE_BYTES : allowance / 2 / later.length;
      places.push({ split, allowance: part, fs: forReads });
    }
  }
  return places;
}

/** Cuts a file into `count` even ranges and its tail, and gives those after the first that are within reach. */
async function splitsBelowTop(
  file: FileStatus,
  count: number,
  format: FileInputFormat,
  fs: FileSystem,
): Promise<FileSplit[]> {
  const cutAt = (index: number): number =>
    index > count ? file.length : Math.floor(((file.length - TAIL_BYTES) * index) / count);
  const ranges = Array.from(
    { length: count + 1 },
    (_, index): Range => ({ start: cutAt(index), length: cutAt(index + 1) - cutAt(index) }),
  );
  const splits: FileSplit[] = [];
  try {
    for await (const split of format.splitsAt(file, ranges, { fs })) if (split.start > 0) splits.push(split);
  } catch (error) {
    if (!(error instanceof OutOfReach)) throw error;
  }
  return splits;
}

/** The same files, of which only so many bytes may be read in all. */
function limited(fs: FileSystem | undefined, bytes: number): FileSystem {
  let left = bytes;
  return {
    stat: (path, options) => fileSystemFor(path, fs).stat(path, options),
    list: (path, options) => fileSystemFor(path, fs).list(path, options),
    getBlockLocations: async () => [],
    async open(path, options) {
      if (left < 0) throw new OutOfReach();
      const file = await fileSystemFor(path, fs).open(path, options);
      return {
        stat: () => file.stat(),
        close: () => file.close(),
        async read(into, position, until) {
          if (left < 0) throw new OutOfReach();
          const count = await file.read(into, position, until);
          left -= count;
          return count;
        },
      };
    },
  };
}
