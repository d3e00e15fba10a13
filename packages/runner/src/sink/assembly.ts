/** Makes files of fragments. An assembly makes parts of the fragments in spills, and any worker can do it. */
import { type AnyIterable, type FileVersion, readFully } from "@inputformat/core";
import type { Pending } from "../job/outcome.ts";
import type { Fragment } from "../output/buffer.ts";
import type { OutputChoice } from "../output/choice.ts";
import type { Columns, Encoder, Joiner } from "../output/encoder.ts";
import { type NewFile, writing } from "./durable-file.ts";
import type { OutputFolder } from "./folder.ts";

/** Three numbers for each fragment, in order: the index of its spill, its offset and its length. */
export type Ranges = number[];

export interface Spill {
  name: string;
  /** Knowing the version saves a request to an object store. */
  version: FileVersion | undefined;
}

/** The parts that one task is to make. It is plain JSON, so that any worker can take it. */
export interface Assembly {
  folder: string;
  choice: OutputChoice;
  columns: Columns;
  /** The spills that the ranges refer to, by their indexes. */
  spills: Record<number, Spill>;
  parts: { name: string; ranges: Ranges }[];
}

/** This many bytes of fragments are read at once, in as few requests as can be. */
export const WINDOW_BYTES: number = 2 ** 24;
/** A file takes a while to finish, on a disk too, so this many may be finishing while the next is written. */
const FINISHING = 8;

export async function writeAll(file: Pick<NewFile, "write">, fragments: Fragment[]): Promise<void> {
  for (const bytes of fragments) await file.write(bytes as Uint8Array);
}

/** Writes a whole file of some runs. The columns may be settled only as the first is made. */
export async function fillFile(
  file: Pick<NewFile, "write">,
  joiner: Joiner,
  runs: AnyIterable<AnyIterable<Fragment>>,
  columns: () => Columns,
): Promise<void> {
  for await (const run of runs) {
    for await (const fragment of run)
      if (fragment.length > 0) await writeAll(file, await joiner.add(fragment, columns()));
    joiner.endRun();
  }
  await writeAll(file, await joiner.end(columns()));
}

/** `fillFile`, which also finishes the file. */
export async function writeFile(
  file: NewFile,
  joiner: Joiner,
  runs: AnyIterable<AnyIterable<Fragment>>,
  columns: () => Columns,
): Promise<Pending> {
  try {
    await fillFile(file, joiner, runs, columns);
    return await file.finish();
  } finally {
    await file.close();
  }
}

export async function assemble(
  { columns, spills, parts }: Assembly,
  folder: OutputFolder,
  encoder: Encoder,
  signal?: AbortSignal,
): Promise<Pending[]> {
  const all = runsAt(
    folder,
    spills,
    parts.flatMap(({ ranges }) => ranges),
    signal,
  );
  async function* next(count: number): AsyncGenerator<Fragment[]> {
    for (let left = count; left > 0; left--) yield (await all.next()).value;
  }
  const files: NewFile[] = [];
  const finishing: Promise<Pending>[] = [];
  try {
    for (const { name, ranges } of parts) {
      const file = files[files.push(folder.create(name)) - 1];
      await fillFile(file, encoder.joiner(), next(ranges.length / 3), () => columns);
      finishing[finishing.push(file.finish()) - 1].catch(() => {});
      await finishing.at(-FINISHING);
    }
    return await Promise.all(finishing);
  } finally {
    await Promise.allSettled(finishing);
    await Promise.all(files.map((file) => file.close()));
  }
}

/** Yields each fragment as a run of its own. */
export async function* runsAt(
  folder: OutputFolder,
  spills: Assembly["spills"],
  ranges: Ranges,
  signal?: AbortSignal,
): AsyncGenerator<Fragment[]> {
  for (let at = 0; at < ranges.length; ) {
    const window: Wanted[] = [];
    for (let bytes = 0; at < ranges.length && bytes < WINDOW_BYTES; bytes += ranges[at + 2], at += 3)
      window.push({ spill: ranges[at], offset: ranges[at + 1], length: ranges[at + 2] });
    const stretches = stretchesOf(window);
    await writing(folder.path, () =>
      folder.forEach(stretches, (some) => readStretch(folder, spills[some[0].spill], some)),
    );
    for (const { bytes } of window) {
      signal?.throwIfAborted();
      yield [bytes as Uint8Array];
    }
  }
}

interface Wanted {
  spill: number;
  offset: number;
  length: number;
  bytes?: Uint8Array;
}

/** Puts together the fragments that stand side by side in one spill. */
function stretchesOf(window: Wanted[]): Wanted[][] {
  const stretches: Wanted[][] = [];
  for (const wanted of window.toSorted((a, b) => a.spill - b.spill || a.offset - b.offset)) {
    const last = stretches.at(-1)?.at(-1);
    if (last?.spill === wanted.spill && last.offset + last.length === wanted.offset)
      stretches.at(-1)?.push(wanted);
    else stretches.push([wanted]);
  }
  return stretches;
}

async function readStretch(folder: OutputFolder, spill: Spill, stretch: Wanted[]): Promise<void> {
  const [{ offset: start }] = stretch;
  const size = stretch.reduce((sum, { length }) => sum + length, 0);
  const bytes = await readSpill(folder, spill, start, size);
  if (bytes.length < size) throw folder.gone();
  for (const wanted of stretch)
    wanted.bytes = bytes.subarray(wanted.offset - start, wanted.offset - start + wanted.length);
}

/** Reads a range of a spill. It gives fewer bytes only at the end of the spill. */
export async function readSpill(
  folder: OutputFolder,
  { name, version }: Spill,
  offset: number,
  length: number,
): Promise<Buffer> {
  const file = await folder.fs.open(folder.at(name), { version });
  try {
    return await readFully(file, Buffer.allocUnsafe(length), offset);
  } finally {
    await file.close();
  }
}
