/** Decodes the values of a Parquet page, as they are stored. */
import { alpDecode } from "hyparquet/src/alp.js";
import type { SchemaElement } from "hyparquet/src/index.js";
import { type Reader, ranOut, readerOf, readHybrid, take, unpackBits } from "./bits.ts";
import { readDeltas } from "./delta.ts";

/**
 * Numbers and booleans are in a typed array. Byte arrays are found one by one, since a page may hold more than the heap
 * has room for as objects. Only those of a dictionary may be asked for out of order.
 */
export type StoredValues =
  ArrayLike<number | bigint> | (((index: number) => Buffer) & { plain?: PlainBytes });

/** Byte arrays that each come after their length, with the index of each length, and that of the end. */
export interface PlainBytes {
  bytes: Buffer;
  bounds: Uint32Array;
}

const NUMBERS = { INT32: Int32Array, INT64: BigInt64Array, FLOAT: Float32Array, DOUBLE: Float64Array };
const INT96_BYTES = 12;

/** For an encoding with a dictionary, the values are indexes into that. */
export function decodeValues(
  reader: Reader,
  encoding: string,
  count: number,
  element: SchemaElement,
): StoredValues {
  const { type } = element;
  if (count === 0) return [];
  if (encoding.endsWith("_DICTIONARY")) return readIndexes(reader, count);
  if (type === "BYTE_ARRAY" && encoding === "PLAIN") return readPlainByteArrays(reader, count);
  if (type === "BOOLEAN") {
    const bits = new Uint8Array(count);
    if (encoding === "PLAIN") unpackBits(reader, 1, bits);
    else if (encoding === "RLE") readHybrid(takeSized(reader), 1, bits);
    else throw unknownEncoding(encoding);
    return bits;
  }
  if (encoding === "PLAIN" || encoding === "BYTE_STREAM_SPLIT")
    return readFixedWidth(reader, count, element, encoding !== "PLAIN");
  if (encoding === "ALP") return alpDecode(reader, count, type as "FLOAT");
  if (encoding === "DELTA_BINARY_PACKED" && (type === "INT32" || type === "INT64"))
    return readDeltas(reader, new NUMBERS[type](count));
  if (encoding === "DELTA_LENGTH_BYTE_ARRAY" && type === "BYTE_ARRAY") return readDeltaLengths(reader, count);
  if (encoding === "DELTA_BYTE_ARRAY" && type?.endsWith("BYTE_ARRAY")) return readPrefixed(reader, count);
  throw unknownEncoding(encoding);
}

/** Bytes that come after their length. */
export function takeSized(reader: Reader): Buffer {
  return take(reader, take(reader, 4).readUInt32LE());
}

function unknownEncoding(encoding: string): Error {
  return new Error(`its values are in the encoding ${encoding}`);
}

function takeRest(reader: Reader): Buffer {
  return take(reader, reader.view.byteLength - reader.offset);
}

function readIndexes(reader: Reader, count: number): Uint32Array {
  const [width] = take(reader, 1);
  const indexes = new Uint32Array(count);
  if (width > 0) readHybrid(takeRest(reader), width, indexes);
  return indexes;
}

/** With `isSplit`, the first bytes of all the values come first, then their second bytes, and so on. */
function readFixedWidth(
  reader: Reader,
  count: number,
  { type, type_length: length = 0 }: SchemaElement,
  isSplit: boolean,
): StoredValues {
  const Numbers = NUMBERS[type as keyof typeof NUMBERS];
  const width = Numbers?.BYTES_PER_ELEMENT ?? (type === "INT96" ? INT96_BYTES : length);
  if (!(width > 0)) throw new Error("its values have no width");
  const stored = take(reader, count * width);
  const bytes = isSplit ? joinStreams(stored, count, width) : stored;
  if (!Numbers) return (index) => bytes.subarray(index * width, (index + 1) * width);
  const aligned = bytes.byteOffset % width === 0 ? bytes : new Uint8Array(bytes);
  return new Numbers(aligned.buffer as ArrayBuffer, aligned.byteOffset, count);
}

function joinStreams(streams: Buffer, count: number, width: number): Buffer {
  const joined = Buffer.allocUnsafeSlow(streams.length);
  for (let stream = 0, from = 0; stream < width; stream++)
    for (let index = 0; index < count; index++) joined[index * width + stream] = streams[from++];
  return joined;
}

function readPlainByteArrays(reader: Reader, count: number): StoredValues {
  const bytes = takeRest(reader);
  const { view } = readerOf(bytes);
  if (4 * count > bytes.length) throw new Error("it counts more values than it holds");
  const bounds = new Uint32Array(count + 1);
  for (let index = 0, at = 0; index < count; index++) {
    at += 4 + view.getUint32(at, true);
    if (at > bytes.length) throw ranOut();
    bounds[index + 1] = at;
  }
  const valueAt = (index: number): Buffer => bytes.subarray(bounds[index] + 4, bounds[index + 1]);
  return Object.assign(valueAt, { plain: { bytes, bounds } });
}

function readDeltaLengths(reader: Reader, count: number): (index: number) => Buffer {
  const lengths = readDeltas(reader, new Int32Array(count));
  return (index) => take(reader, lengths[index]);
}

/** Each value is the start of the one before it, and a suffix. */
function readPrefixed(reader: Reader, count: number): StoredValues {
  const prefixes = readDeltas(reader, new Int32Array(count));
  const suffixAt = readDeltaLengths(reader, count);
  let value: Buffer = Buffer.alloc(0);
  return (index) => {
    const prefix = prefixes[index];
    if (prefix < 0 || prefix > value.length) throw new Error("a prefix is longer than the value before it");
    value = prefix === 0 ? suffixAt(index) : Buffer.concat([value.subarray(0, prefix), suffixAt(index)]);
    return value;
  };
}
