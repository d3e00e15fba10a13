/**
 * The form in which rows wait for their row group. A batch has its length and its number of rows, and then for each leaf its number of
 * levels, the length of its values, the levels, and the values in Parquet's plain encoding. Numbers take four bytes, and levels one.
 */
import type { Leaf } from "./schema.ts";

const HEAD_BYTES = 8;
const NOTHING = Buffer.alloc(0);

/** Bytes that grow at their end. */
export class Growing {
  bytes: Buffer = NOTHING;
  view: DataView | undefined;
  length = 0;

  /** Adds room for `count` bytes, and gives its index. */
  add(count: number): number {
    const at = this.length;
    this.length += count;
    if (this.length > this.bytes.length) this.#grow(at);
    return at;
  }

  #grow(used: number): void {
    const bytes = Buffer.allocUnsafe(2 * this.length + 64);
    this.bytes.copy(bytes, 0, 0, used);
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }
}

/** What a leaf has of some rows. It keeps only the levels that can differ. */
export class LeafBuffer {
  readonly definitions: Growing = new Growing();
  readonly repetitions: Growing = new Growing();
  readonly values: Growing = new Growing();
  count = 0;
  readonly #leaf: Leaf;
  #keptCount = 0;
  #keptBytes = 0;

  constructor(leaf: Leaf) {
    this.#leaf = leaf;
  }

  addLevels(definition: number, repetition: number): void {
    const { definitions, repetitions } = this;
    const at = this.count++;
    if (this.#leaf.maxDefinition === 0) return;
    definitions.add(1);
    definitions.bytes[at] = definition;
    if (this.#leaf.maxRepetition === 0) return;
    repetitions.add(1);
    repetitions.bytes[at] = repetition;
  }

  /** Keeps what has been added, and gives how many bytes it has in all. */
  keep(): number {
    this.#keptCount = this.count;
    this.#keptBytes = this.values.length;
    return this.values.length + this.definitions.length + this.repetitions.length;
  }

  /** Drops what has been added since `keep`, or all. */
  drop(count: number = this.#keptCount, bytes: number = this.#keptBytes): void {
    this.count = count;
    this.values.length = bytes;
    for (const levels of [this.definitions, this.repetitions]) levels.length = Math.min(levels.length, count);
    this.keep();
  }
}

/** Empties the buffers into a batch. */
export function takeBatch(buffers: LeafBuffer[], rows: number): Uint8Array {
  const batch = Buffer.allocUnsafeSlow(
    buffers.reduce((sum, buffer) => sum + HEAD_BYTES + buffer.keep(), HEAD_BYTES),
  );
  let at = batch.writeUInt32LE(rows, batch.writeUInt32LE(batch.length));
  for (const buffer of buffers) {
    at = batch.writeUInt32LE(buffer.values.length, batch.writeUInt32LE(buffer.count, at));
    for (const { bytes, length } of [buffer.definitions, buffer.repetitions, buffer.values])
      at += bytes.copy(batch, at, 0, length);
    buffer.drop(0, 0);
  }
  return batch;
}

/** A batch that is being read. `at` is where its next leaf starts. */
export interface Batch {
  bytes: Buffer;
  rows: number;
  at: number;
}

export function batchesIn(fragments: Uint8Array): Batch[] {
  const bytes = Buffer.from(fragments.buffer, fragments.byteOffset, fragments.length);
  const batches: Batch[] = [];
  for (let at = 0; at < bytes.length; at += bytes.readUInt32LE(at))
    batches.push({ bytes, rows: bytes.readUInt32LE(at + 4), at: at + HEAD_BYTES });
  return batches;
}

export interface LeafData {
  count: number;
  definitions: Buffer;
  repetitions: Buffer;
  values: Buffer;
}

/** Joins what the batches have of their next leaf. */
export function leafDataOf(batches: Batch[], { maxDefinition, maxRepetition }: Leaf): LeafData {
  const slices: Buffer[][] = [[], [], []];
  let total = 0;
  for (const batch of batches) {
    const count = batch.bytes.readUInt32LE(batch.at);
    const lengths = [maxDefinition && count, maxRepetition && count, batch.bytes.readUInt32LE(batch.at + 4)];
    total += count;
    batch.at += HEAD_BYTES;
    for (const [kind, length] of lengths.entries()) {
      slices[kind].push(batch.bytes.subarray(batch.at, batch.at + length));
      batch.at += length;
    }
  }
  const [definitions, repetitions, values] = slices.map((some) => Buffer.concat(some));
  return { count: total, definitions, repetitions, values };
}

export function viewOf({ buffer, byteOffset, length }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset, length);
}
