/** The encoder of a format such as Parquet. Its fragments are rows set aside, which the joiner gathers and has packed into blocks. */
import type { BlockEncoding, BlockOutputFormat, Column, PackedBlock } from "@inputformat/core";
import { type Fragment, GuardedBuffer, type OutputBuffer, writingValue } from "./buffer.ts";
import type { OutputChoice } from "./choice.ts";
import { type Columns, type Encoder, type Joiner, type Known, NOTHING, type Packers } from "./encoder.ts";

export class BlockEncoder implements Encoder {
  readonly choice: OutputChoice;
  readonly extension: string;
  readonly given: Known;
  readonly hasColumns = true;
  readonly fullBytes: number = 2 ** 19;
  readonly encoding: BlockEncoding;

  constructor(format: BlockOutputFormat, encoding: BlockEncoding, choice: OutputChoice) {
    this.choice = choice;
    this.extension = format.extension;
    this.given = format.columns;
    this.encoding = encoding;
  }

  columnsFrom(known: Known): Columns | undefined {
    return known?.every(({ type }) => type !== undefined)
      ? known.map(({ name, type }) => ({ name, type }))
      : undefined;
  }

  columnsOf(first: unknown, known: Known): Columns {
    return writingValue(() => this.encoding.columnsOf(first, known));
  }

  accepts(column: Columns[number], type: unknown): boolean {
    return this.encoding.accepts((column as Column).type, type);
  }

  /** Only a full buffer gives a fragment, so that blocks end at the same rows whenever output is sent. */
  buffer(columns: Columns): OutputBuffer<Uint8Array> {
    const writer = this.encoding.createRecordWriter(columns as Column[]);
    return new GuardedBuffer(writer, this.fullBytes, (isLast) =>
      isLast || writer.size >= this.fullBytes ? writer.take() : NOTHING,
    );
  }

  joiner(packers?: Packers): Joiner {
    return new BlockJoiner(this, packers);
  }

  separator(): Uint8Array {
    return NOTHING;
  }
}

class BlockJoiner implements Joiner {
  hasValues = false;
  readonly #encoder: BlockEncoder;
  readonly #packers: Packers | undefined;
  /** The fragments of the next block, and how much of it they fill. */
  readonly #gathered: Uint8Array[] = [];
  #share = 0;
  readonly #packing: Promise<PackedBlock>[] = [];
  readonly #blocks: { offset: number; note: unknown }[] = [];
  #offset = 0;

  constructor(encoder: BlockEncoder, packers: Packers | undefined) {
    this.#encoder = encoder;
    this.#packers = packers;
  }

  add(fragment: Fragment, columns: Columns): Fragment[] | Promise<Fragment[]> {
    this.hasValues = true;
    this.#gathered.push(fragment as Uint8Array);
    this.#share += this.#encoder.encoding.shareOf(fragment as Uint8Array);
    if (this.#share < 1) return [];
    // A block takes less time to pack than to read, so half of the threads can keep up.
    return this.#pack(columns, this.#packers?.pack ? Math.ceil(this.#packers.threads / 2) : 0);
  }

  endRun(): void {}

  drain(columns: Columns): Promise<Fragment[]> {
    return this.#pack(columns, 0);
  }

  async end(columns: Columns): Promise<Fragment[]> {
    const { encoding } = this.#encoder;
    const last = await this.drain(columns);
    return [
      ...(this.#offset > 0 ? last : [encoding.header]),
      encoding.footer(this.#blocks, columns as Column[]),
    ];
  }

  /** Starts a block of what has been gathered, and waits until no more than `ahead` are under way. */
  async #pack(columns: Columns, ahead: number): Promise<Fragment[]> {
    const { encoding, choice } = this.#encoder;
    if (this.#gathered.length > 0) {
      const fragments = this.#gathered.splice(0);
      const block =
        this.#packers?.pack?.({ choice, columns, fragments }) ??
        Promise.resolve(encoding.pack(fragments, columns as Column[]));
      block.catch(() => {});
      this.#packing.push(block);
      this.#share = 0;
    }
    const written: Fragment[] = [];
    while (this.#packing.length > ahead) {
      const { bytes, note } = await (this.#packing.shift() as Promise<PackedBlock>);
      if (this.#offset === 0) written.push(encoding.header);
      this.#offset ||= encoding.header.length;
      this.#blocks.push({ offset: this.#offset, note });
      this.#offset += bytes.length;
      written.push(bytes);
    }
    return written;
  }
}
