/** Plans the parts of an output from the indexes of its spills: each partition's fragments in plan order, cut at the size of a part. */
import { quoted } from "@inputformat/core";
import { JobError } from "../job/errors.ts";
import { type Columns, type Encoder, RunJoiner } from "../output/encoder.ts";
import { MAX_PARTITIONS, tooManyPartitions } from "../output/partitions.ts";
import type { SectionIndex } from "../output/spill.ts";
import {
  type Assembly,
  fillFile,
  type Ranges,
  readSpill,
  runsAt,
  type Spill,
  WINDOW_BYTES,
} from "./assembly.ts";
import { writing } from "./durable-file.ts";
import type { OutputFolder } from "./folder.ts";

/** Most indexes are shorter than this, and so take one read. */
const INDEX_BYTES = 2 ** 14;
const SAMPLE_BYTES = 2 ** 23;
/** Small parts are made many to a task, and there are at least about this many tasks. */
const LEAST_TASKS = 8;

interface Gathering {
  folder: OutputFolder;
  /** The encoder of the parts. */
  encoder: Encoder;
  columns: Columns;
  /** The spills to gather, in plan order. */
  spills: { name: string; bytes: number }[];
  /** The number of the first part in each folder. */
  firstPart: number;
}

/** Gives the work, and the number after that of the last part. */
export async function planParts(gathering: Gathering): Promise<{ assemblies: Assembly[]; nextPart: number }> {
  const { folder, encoder, columns, firstPart } = gathering;
  const { choice, extension } = encoder;
  const { spills, partitions } = await writing(folder.path, () => readIndexes(gathering));
  const parts: Assembly["parts"] = [];
  /** The next number in each folder. Folders that differ only in case or in how an accent is encoded share it, since some disks make them one. */
  const numbers = new Map<string, number>();
  for (const path of [...partitions.keys()].sort()) {
    const ranges = partitions.get(path) as Ranges;
    const size = choice.partSize as number;
    const growth = sizeOf(ranges) > size ? await growthOf(ranges, spills, gathering) : 1;
    const key = path.normalize().toLowerCase();
    for (const some of cut(ranges, size / growth)) {
      const number = numbers.get(key) ?? firstPart;
      numbers.set(key, number + 1);
      parts.push({ name: path + numberedPart(number) + extension, ranges: some });
    }
  }
  const total = parts.reduce((sum, { ranges }) => sum + sizeOf(ranges), 0);
  const assemblies: Assembly[] = [];
  let room = 0;
  for (const part of parts) {
    if (room <= 0) {
      assemblies.push({ folder: folder.path, choice, columns, spills: {}, parts: [] });
      room = Math.min(WINDOW_BYTES, total / LEAST_TASKS);
    }
    const assembly = assemblies[assemblies.length - 1];
    assembly.parts.push(part);
    for (let at = 0; at < part.ranges.length; at += 3)
      assembly.spills[part.ranges[at]] = spills[part.ranges[at]];
    room -= sizeOf(part.ranges);
  }
  return { assemblies, nextPart: Math.max(firstPart, ...numbers.values()) };
}

/** A letter before a longer number makes it sort after all shorter ones, however many are appended. */
export function numberedPart(number: number): string {
  const digits = String(number).padStart(5, "0");
  return `part-${digits.length > 5 ? String.fromCharCode(91 + digits.length) : ""}${digits}`;
}

async function readIndexes({
  folder,
  encoder,
  spills: all,
  firstPart,
}: Gathering): Promise<{ spills: Spill[]; partitions: Map<string, Ranges> }> {
  const read = await folder.forEach(all, async ({ name, bytes }) => {
    const spill = { name, version: (await folder.fs.stat(folder.at(name)))?.version };
    const sections: (SectionIndex & { offset: number })[] = [];
    for (let offset = 0; offset < bytes; ) {
      const top = await readSpill(folder, spill, offset, Math.min(INDEX_BYTES, bytes - offset));
      const end = 4 + top.readUInt32LE();
      const whole = end <= top.length ? top : await readSpill(folder, spill, offset, end);
      const index: SectionIndex = JSON.parse(whole.toString("utf8", 4, end));
      sections.push({ ...index, offset: offset + end });
      offset += index.partitions.flatMap(([, lengths]) => lengths).reduce((sum, length) => sum + length, end);
    }
    return { spill, sections };
  });
  const partitions = new Map<string, Ranges>();
  const lacking = new Set(encoder.choice.partitionBy);
  for (const [index, { sections }] of read.entries()) {
    for (const { offset, partitions: shares, isFound } of sections.splice(0)) {
      for (const [at, key] of encoder.choice.partitionBy?.entries() ?? [])
        if (isFound[at]) lacking.delete(key);
      let at = offset;
      for (const [path, lengths] of shares) {
        const ranges = partitions.get(path) ?? [];
        partitions.set(path, ranges);
        for (const length of lengths) {
          ranges.push(index, at, length);
          at += length;
        }
      }
    }
    if (partitions.size > MAX_PARTITIONS) throw tooManyPartitions(partitions.keys());
  }
  // A few records that are appended may well lack a key that older ones had.
  if (lacking.size > 0 && partitions.size > 0 && firstPart === 0)
    throw new JobError(
      "OUTPUT",
      `No value has the key ${quoted([...lacking][0], 200)}. Check the names in \`partitionBy\`.`,
    );
  return { spills: read.map(({ spill }) => spill), partitions };
}

function sizeOf(ranges: Ranges): number {
  let size = 0;
  for (let at = 2; at < ranges.length; at += 3) size += ranges[at];
  return size;
}

/** How many bytes of a part each byte of these fragments becomes, as a file of some from all over them shows. */
async function growthOf(
  ranges: Ranges,
  spills: Spill[],
  { folder, encoder, columns }: Gathering,
): Promise<number> {
  if (encoder.joiner() instanceof RunJoiner) return 1;
  const stride =
    3 * Math.ceil(sizeOf(ranges) / Math.min(SAMPLE_BYTES, 4 * (encoder.choice.partSize as number)));
  const sample = ranges.filter((_, at) => at % stride < 3);
  let size = 0;
  const write = async ({ length }: Uint8Array): Promise<void> => {
    size += length;
  };
  await fillFile({ write }, encoder.joiner(), runsAt(folder, spills, sample), () => columns);
  return size / sizeOf(sample);
}

/** Cuts fragments into parts, each of which ends at the fragment that brings it nearest to the size. */
function* cut(ranges: Ranges, size: number): Generator<Ranges> {
  let [start, bytes] = [0, 0];
  for (let at = 0; at < ranges.length; at += 3) {
    if (at > start && bytes + ranges[at + 2] / 2 > size) {
      yield ranges.slice(start, at);
      [start, bytes] = [at, 0];
    }
    bytes += ranges[at + 2];
  }
  yield ranges.slice(start);
}
