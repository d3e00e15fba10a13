/**
 * seek-bzip decodes and checks one block. This walks from block to block, which are not aligned
 * to bytes, so that memory stays flat, and checks each stream's own CRC.
 */
import { createRequire } from "node:module";
import { afterPadding, type Codec, damaged, expandsTooFar } from "./codec.ts";

const BLOCK_MARK = 0x314159265359;
const END_MARK = 0x177245385090;
/** 900,000 symbols of at most 20 bits, and their tables. */
const LONGEST_BLOCK = 2_400_000;

interface SeekBzip {
  decodeBlock(input: object, bit: number): Buffer;
}

let library: SeekBzip | undefined;

export const bzip2: Required<Codec> = {
  extensions: [".bz2"],
  signatures: [..."123456789"].flatMap((level) => [`BZh${level}1AY&SY`, `BZh${level}\x17rE8P\x90`]),
  async *decompress(pieces) {
    const walker = new BlockWalker();
    for await (const piece of pieces) yield* walker.decode(piece, false);
    yield* walker.decode(new Uint8Array(), true);
  },

  whole(bytes, limit) {
    const blocks: Buffer[] = [];
    let size = 0;
    for (const block of new BlockWalker().decode(bytes, true)) {
      size += block.length;
      if (size > limit) throw expandsTooFar(limit);
      blocks.push(block);
    }
    return Buffer.concat(blocks);
  },
};

class BlockWalker {
  /** What has not been decoded, which starts `#bit` bits in. */
  #bytes: Uint8Array = new Uint8Array();
  #bit = 0;
  /** The current stream's first four bytes, or nothing between streams. */
  #header: Buffer | undefined;
  #crc = 0;
  #hasHadStream = false;

  *decode(piece: Uint8Array, atEnd: boolean): Generator<Buffer> {
    this.#bytes = Buffer.concat([this.#bytes, piece]);
    try {
      while (atEnd ? this.#bytes.length > 0 || this.#header : this.#bytes.length > LONGEST_BLOCK) {
        if (!this.#header) this.#startStream(atEnd);
        else if (this.#bits(this.#bit, 48) === END_MARK) this.#endStream();
        else yield this.#block(this.#header);
      }
    } catch (error) {
      throw damaged("bzip2", error);
    }
  }

  #startStream(atEnd: boolean): void {
    if (this.#hasHadStream) this.#bytes = afterPadding(this.#bytes);
    if (this.#bytes.length < (atEnd ? 1 : 4)) return;
    this.#header = Buffer.from(this.#bytes.subarray(0, 4));
    if (!/^BZh[1-9]$/.test(this.#header.toString("latin1")))
      throw new Error("no stream starts where one should");
    this.#hasHadStream = true;
    this.#crc = 0;
    this.#pass(32);
  }

  #endStream(): void {
    if (this.#bits(this.#bit + 48, 32) !== this.#crc) throw new Error("a stream's checksum is wrong");
    this.#header = undefined;
    this.#pass(Math.ceil((this.#bit + 80) / 8) * 8);
  }

  #block(header: Buffer): Buffer {
    library ??= createRequire(import.meta.url)("seek-bzip") as SeekBzip;
    const bytes = this.#bytes;
    let at = 0;
    const input = {
      read: (into: Buffer) => header.copy(into),
      seek() {},
      readByte() {
        if (at >= bytes.length) throw new Error("unexpected end of file");
        return bytes[at++];
      },
    };
    const block = library.decodeBlock(input, this.#bit);
    this.#crc = (((this.#crc << 1) | (this.#crc >>> 31)) ^ this.#bits(this.#bit + 48, 32)) >>> 0;
    // This finds the bit where the next block or end marker starts. Neither marker matches a shifted copy of itself.
    const next = [0, 1, 2, 3, 4, 5, 6, 7]
      .map((back) => at * 8 - back)
      .find((bit) => [BLOCK_MARK, END_MARK].includes(this.#bits(bit, 48)));
    if (next === undefined) throw new Error("no mark follows a block");
    this.#pass(next);
    return block;
  }

  #pass(bits: number): void {
    this.#bytes = this.#bytes.subarray(bits >> 3);
    this.#bit = bits & 7;
  }

  #bits(from: number, count: number): number {
    if (from + count > this.#bytes.length * 8) throw new Error("unexpected end of file");
    let value = 0;
    for (let bit = from; bit < from + count; bit++)
      value = value * 2 + ((this.#bytes[bit >> 3] >> (7 - (bit & 7))) & 1);
    return value;
  }
}
