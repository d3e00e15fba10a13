/**
 * seek-bzip decodes and checks one block. This walks from block to block, which are not aligned
 * to bytes, so that memory stays flat, and checks each stream's own CRC.
 */
import { createRequire } from "node:module";
import { free } from "../../base/free.ts";
import {
  afterPadding,
  type BlockRequest,
  type Codec,
  type DecodedBlock,
  damaged,
  expandsTooFar,
  type Helpers,
} from "./codec.ts";

const BLOCK_MARK = 0x314159265359;
const END_MARK = 0x177245385090;
const MARK_BITS = 48;
/** A block holds at most 900,000 symbols of up to 20 bits, and their tables. */
const LONGEST_BLOCK = 2_400_000;
/** Every block is decoded as one of the largest size, which its checksum makes safe. */
const HEADER = Buffer.from("BZh9");
/** How many blocks may be under way for each helper. */
const BLOCKS_AHEAD = 2;

interface SeekBzip {
  decodeBlock(input: object, bit: number): Buffer;
}

let library: SeekBzip | undefined;

export const bzip2: Required<Codec> = {
  extensions: [".bz2"],
  signatures: [..."123456789"].flatMap((level) => [`BZh${level}1AY&SY`, `BZh${level}\x17rE8P\x90`]),
  decodeBlock,

  async *decompress(slices, helpers) {
    const walker = new BlockWalker();
    const guesses = helpers && new Guesses(walker, helpers);
    async function* blocks(least: number): AsyncGenerator<Uint8Array> {
      while (walker.findBlock(least)) {
        const block = walker.takeBlock(await guesses?.forNextBlock());
        yield block;
        free(block);
      }
    }
    for await (const slice of slices) {
      walker.add(slice);
      yield* blocks(LONGEST_BLOCK * Math.ceil((helpers?.count ?? 1) / 4));
    }
    yield* blocks(0);
  },

  whole(bytes, limit) {
    const walker = new BlockWalker();
    const blocks: Uint8Array[] = [];
    walker.add(bytes);
    for (let size = 0; walker.findBlock(0); ) {
      const block = walker.takeBlock();
      blocks.push(block);
      size += block.length;
      if (size > limit) throw expandsTooFar(limit);
    }
    return Buffer.concat(blocks);
  },
};

function decodeBlock({ bytes, bit }: BlockRequest): DecodedBlock {
  library ??= createRequire(import.meta.url)("seek-bzip") as SeekBzip;
  let consumed = 0;
  const input = {
    read: (into: Buffer) => HEADER.copy(into),
    seek() {},
    readByte() {
      if (consumed >= bytes.length) throw new Error("unexpected end of file");
      return bytes[consumed++];
    },
  };
  return { content: library.decodeBlock(input, bit), consumed };
}

class BlockWalker {
  /** What has not been decoded. It starts `bit` bits in, and `passed` bytes into the file. */
  bytes: Buffer = Buffer.alloc(0);
  bit = 0;
  passed = 0;
  #isInStream = false;
  #hasHadStream = false;
  #crc = 0;

  add(slice: Uint8Array): void {
    this.bytes = Buffer.concat([this.bytes, slice]);
  }

  /** Goes on to the next block, while there are more than `least` bytes. With 0, they are the last of the file. */
  findBlock(least: number): boolean {
    try {
      while (this.bytes.length > least || (least === 0 && this.#isInStream)) {
        if (!this.#isInStream) this.#startStream(least === 0);
        else if (bitsAt(this.bytes, this.bit, MARK_BITS) === END_MARK) this.#endStream();
        else return true;
      }
      return false;
    } catch (error) {
      throw damaged("bzip2", error);
    }
  }

  /** The content of the block that was found, which a helper may have decoded already. */
  takeBlock(decoded?: DecodedBlock): Uint8Array {
    const { bytes, bit } = this;
    try {
      const { content, consumed } = decoded ?? decodeBlock({ bytes, bit });
      this.#crc = (((this.#crc << 1) | (this.#crc >>> 31)) ^ bitsAt(bytes, bit + MARK_BITS, 32)) >>> 0;
      // This finds the bit where the next block or end marker starts. Neither marker matches a shifted copy of itself.
      const next = [0, 1, 2, 3, 4, 5, 6, 7]
        .map((back) => consumed * 8 - back)
        .find((at) => [BLOCK_MARK, END_MARK].includes(bitsAt(bytes, at, MARK_BITS)));
      if (next === undefined) throw new Error("no mark follows a block");
      this.#pass(next);
      return content;
    } catch (error) {
      throw damaged("bzip2", error);
    }
  }

  #startStream(atEnd: boolean): void {
    if (this.#hasHadStream) this.#pass(8 * (this.bytes.length - afterPadding(this.bytes).length));
    if (this.bytes.length < (atEnd ? 1 : 4)) return;
    if (!/^BZh[1-9]$/.test(this.bytes.toString("latin1", 0, 4)))
      throw new Error("no stream starts where one should");
    this.#isInStream = true;
    this.#hasHadStream = true;
    this.#crc = 0;
    this.#pass(32);
  }

  #endStream(): void {
    if (bitsAt(this.bytes, this.bit + MARK_BITS, 32) !== this.#crc)
      throw new Error("a stream's checksum is wrong");
    this.#isInStream = false;
    this.#pass(Math.ceil((this.bit + MARK_BITS + 32) / 8) * 8);
  }

  #pass(bits: number): void {
    this.bytes = this.bytes.subarray(bits >> 3);
    this.passed += bits >> 3;
    this.bit = bits & 7;
  }
}

/**
 * Has helpers decode from each block mark ahead of the walker. Data can look like a mark, so a
 * result counts only if it starts where the block before it ended. Any other block is left to the walker.
 */
class Guesses {
  readonly #walker: BlockWalker;
  readonly #helpers: Helpers;
  /** The blocks that helpers have been given, by the bit of the file at which each starts. */
  readonly #started = new Map<number, Promise<DecodedBlock | undefined>>();
  /** The marks that have been found and not started, and the byte up to which they have been looked for. */
  #marks: number[] = [];
  #searched = 0;

  constructor(walker: BlockWalker, helpers: Helpers) {
    this.#walker = walker;
    this.#helpers = helpers;
  }

  forNextBlock(): Promise<DecodedBlock | undefined> | undefined {
    const { bytes, bit, passed } = this.#walker;
    const next = 8 * passed + bit;
    for (const start of this.#started.keys()) if (start < next) this.#started.delete(start);
    const from = Math.max(this.#searched, passed);
    const found = marksIn(bytes.subarray(from - passed)).map((mark) => 8 * from + mark);
    this.#searched = Math.max(passed + bytes.length - MARK_BITS / 8, from);
    this.#marks = [
      ...this.#marks.filter((mark) => mark >= next),
      ...found.filter((mark) => mark < 8 * this.#searched),
    ];
    while (this.#marks.length > 1 && this.#started.size < BLOCKS_AHEAD * this.#helpers.count) {
      const start = this.#marks.shift() as number;
      const range = [start, this.#marks[0] + 8].map((mark) => Math.floor(mark / 8) - passed);
      this.#started.set(
        start,
        this.#helpers.decode(".bz2", { bytes: new Uint8Array(bytes.subarray(...range)), bit: start % 8 }),
      );
    }
    return this.#started.get(next);
  }
}

/** The bits at which a block mark stands. At any shift, five of its bytes are whole. */
function marksIn(bytes: Buffer): number[] {
  const marks: number[] = [];
  const middle = Buffer.alloc(5);
  for (let shift = 0; shift < 8; shift++) {
    middle.writeUIntBE(Math.floor(BLOCK_MARK / 2 ** shift) % 2 ** 40, 0, 5);
    for (let at = bytes.indexOf(middle, 1); at >= 0; at = bytes.indexOf(middle, at + 1)) {
      const bit = 8 * (at - 1) + shift;
      if (bit + MARK_BITS <= 8 * bytes.length && bitsAt(bytes, bit, MARK_BITS) === BLOCK_MARK)
        marks.push(bit);
    }
  }
  return marks.sort((a, b) => a - b);
}

function bitsAt(bytes: Uint8Array, from: number, count: number): number {
  if (from + count > bytes.length * 8) throw new Error("unexpected end of file");
  let value = 0;
  for (let bit = from; bit < from + count; bit++)
    value = value * 2 + ((bytes[bit >> 3] >> (7 - (bit & 7))) & 1);
  return value;
}
