/**
 * Output whose parts do not follow the splits. A task then writes a spill, which holds its fragments sorted by partition, and
 * `sink/gathering.ts` later makes the parts of all spills. A spill is a series of sections. Each has the length of its index in
 * four bytes, that index as JSON, and the fragments in its order.
 */
import { joinBytes, OptionError } from "@inputformat/core";
import { GuardedBuffer, type OutputBuffer } from "./buffer.ts";
import type { OutputChoice } from "./choice.ts";
import { type Columns, type Encoder, type Joiner, type Known, NOTHING, RunJoiner } from "./encoder.ts";
import { Partitioner } from "./partitions.ts";

export interface SectionIndex {
  /** The path of each partition, and the lengths of its fragments. Each is a run of its own. */
  partitions: [path: string, lengths: number[]][];
  /** For each key of the partitions, whether any value has it. */
  isFound: boolean[];
}

/** A task holds this much of all its partitions before it writes a section. */
const SECTION_BYTES = 2 ** 23;
/** Parts end only between fragments, so a fragment is kept so small that about this many fit in a part. */
const FRAGMENTS_PER_PART = 8;

export class SpillEncoder implements Encoder {
  /** The encoder of the parts. */
  readonly inner: Encoder;
  readonly choice: OutputChoice;
  readonly extension: string;
  readonly given: Known;
  readonly hasColumns: boolean;
  readonly fullBytes: number = SECTION_BYTES;
  readonly #partitioner: Partitioner;

  constructor(inner: Encoder) {
    this.inner = inner;
    this.choice = inner.choice;
    this.extension = inner.extension;
    this.given = inner.given;
    this.hasColumns = inner.hasColumns;
    this.#partitioner = new Partitioner(this.choice.partitionBy ?? []);
  }

  columnsFrom(known: Known): Columns | undefined {
    return this.inner.columnsFrom(this.#withoutKeys(known));
  }

  columnsOf(first: unknown, known: Known): Columns {
    return this.inner.columnsOf(this.#partitioner.strip(first), this.#withoutKeys(known));
  }

  accepts(column: Columns[number], type: unknown): boolean {
    return this.inner.accepts(column, type);
  }

  buffer(columns: Columns): OutputBuffer<Uint8Array> {
    const fragmentBytes = Math.min(
      this.inner.fullBytes,
      (this.choice.partSize as number) / FRAGMENTS_PER_PART,
    );
    const section = new Section(this.#partitioner, () => this.inner.buffer(columns), fragmentBytes);
    return new GuardedBuffer(section, SECTION_BYTES, (isLast) =>
      isLast || section.size >= SECTION_BYTES ? section.take() : NOTHING,
    );
  }

  joiner(): Joiner {
    return new RunJoiner();
  }

  separator(): Uint8Array {
    return NOTHING;
  }

  #withoutKeys(known: Known): Known {
    const left = known?.filter(({ name }) => !this.choice.partitionBy?.includes(name));
    if (this.hasColumns && known?.length && left?.length === 0)
      throw new OptionError(
        "`partitionBy` names every column, and so leaves none for the files. Name fewer.",
      );
    return left;
  }
}

/** What a section has of one partition. */
interface Share {
  fragments: Uint8Array[];
  open: OutputBuffer<Uint8Array> | undefined;
  /** The size of `open`, as it was last counted. */
  openBytes: number;
}

class Section {
  size = 0;
  readonly #partitioner: Partitioner;
  readonly #newBuffer: () => OutputBuffer<Uint8Array>;
  readonly #fragmentBytes: number;
  readonly #shares = new Map<string, Share>();

  constructor(partitioner: Partitioner, newBuffer: () => OutputBuffer<Uint8Array>, fragmentBytes: number) {
    this.#partitioner = partitioner;
    this.#newBuffer = newBuffer;
    this.#fragmentBytes = fragmentBytes;
  }

  write(value: unknown): void {
    const rest = this.#partitioner.strip(value);
    const { path } = this.#partitioner;
    let share = this.#shares.get(path);
    if (!share) {
      share = { fragments: [], open: undefined, openBytes: 0 };
      this.#shares.set(path, share);
    }
    share.open ??= this.#newBuffer();
    share.open.add(rest);
    const { size } = share.open;
    this.size += size - share.openBytes;
    share.openBytes = size;
    if (size >= this.#fragmentBytes) this.#endFragment(share);
  }

  take(): Uint8Array {
    for (const share of this.#shares.values()) this.#endFragment(share);
    const shares = [...this.#shares]
      .filter(([, { fragments }]) => fragments.length > 0)
      .sort(([a], [b]) => (a < b ? -1 : 1));
    this.#shares.clear();
    this.size = 0;
    if (shares.length === 0) return NOTHING;
    const index: SectionIndex = {
      partitions: shares.map(([path, { fragments }]) => [path, fragments.map(({ length }) => length)]),
      isFound: this.#partitioner.isFound,
    };
    const head = Buffer.from(`    ${JSON.stringify(index)}`);
    head.writeUInt32LE(head.length - 4);
    return joinBytes([head, ...shares.flatMap(([, { fragments }]) => fragments)]);
  }

  #endFragment(share: Share): void {
    const fragment = share.open?.take(true) ?? NOTHING;
    if (fragment.length > 0) share.fragments.push(fragment);
    this.size += fragment.length - share.openBytes;
    share.open = undefined;
    share.openBytes = 0;
  }
}
