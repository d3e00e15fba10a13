/** Unpacks integers of up to 32 bits into typed arrays. Parquet packs them from the lowest bit of each byte up. */

/** Bytes, and the index of the next one to read. */
export interface Reader {
  view: DataView;
  offset: number;
}

type Unsigned = Uint8Array | Uint16Array | Uint32Array;

export function readerOf({ buffer, byteOffset, length }: Uint8Array): Reader {
  return { view: new DataView(buffer, byteOffset, length), offset: 0 };
}

/** Passes `length` bytes, and gives them. */
export function take(reader: Reader, length: number): Buffer {
  const { view, offset } = reader;
  if (!(length >= 0 && offset + length <= view.byteLength)) throw ranOut();
  reader.offset += length;
  return Buffer.from(view.buffer, view.byteOffset + offset, length);
}

/** An unsigned varint. It is exact up to 2^53. */
export function readVarint(reader: Reader): number {
  for (let value = 0, weight = 1; weight < 2 ** 64; weight *= 128) {
    const byte = reader.view.getUint8(reader.offset++);
    value += (byte & 0x7f) * weight;
    if (byte < 0x80) return value;
  }
  throw new Error("an integer is too long");
}

/**
 * Fills `output` with integers of `width` bits, from the reader's offset on, and leaves the reader where it is.
 * For a part of each of some wider integers, `stride` is their width, and `skipped` the bits below the part.
 */
export function unpackBits(
  { view, offset }: Reader,
  width: number,
  output: Unsigned,
  stride: number = width,
  skipped = 0,
): void {
  const { length: count } = output;
  const size = view.byteLength;
  if (width > 32) throw new Error("its integers are wider than 32 bits");
  if (offset + Math.ceil((count * stride) / 8) > size) throw ranOut();
  if (width === 0) {
    output.fill(0);
    return;
  }
  const mask = -1 >>> (32 - width);
  let at = offset + (skipped >> 3);
  let shift = skipped & 7;
  for (let index = 0; index < count; index++) {
    let bits = (at + 4 <= size ? view.getUint32(at, true) : lastBytes(view, at)) >>> shift;
    if (shift + width > 32) bits |= view.getUint8(at + 4) << (32 - shift);
    output[index] = bits & mask;
    shift += stride;
    at += shift >> 3;
    shift &= 7;
  }
}

/** Fills `output` from the hybrid encoding, in which a run is one value repeated, or groups of eight that are packed. */
export function readHybrid(bytes: Uint8Array, width: number, output: Unsigned): void {
  if (width > 32) throw new Error("its integers are wider than 32 bits");
  const reader = readerOf(bytes);
  for (let done = 0; done < output.length; ) {
    const header = readVarint(reader);
    const length = Math.floor(header / 2);
    if (header % 2 === 1) {
      // Only the values that are wanted need be there, since Impala and fastparquet do not pad their last group.
      unpackBits(reader, width, output.subarray(done, done + 8 * length));
      reader.offset += length * width;
      done += 8 * length;
    } else {
      let value = 0;
      for (let shift = 0; shift < width; shift += 8) value |= reader.view.getUint8(reader.offset++) << shift;
      output.fill(value, done, done + length);
      done += length;
    }
  }
}

/** The bytes from `at` to the end, which are fewer than four, as a little-endian word. */
function lastBytes(view: DataView, at: number): number {
  let word = 0;
  for (let index = view.byteLength - 1; index >= at; index--) word = (word << 8) | view.getUint8(index);
  return word;
}

export function ranOut(): Error {
  return new Error("its values are longer than it is");
}
