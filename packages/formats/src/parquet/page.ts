/**
 * Decompresses one page of a Parquet column, and finds its levels and values. hyparquet's page reader is not used, since
 * that checks no checksum, size or index, and a damaged run length makes it fill the heap.
 */
import zlib from "node:zlib";
import { InputError, inflateWhole, lz4, rawLz4 } from "@inputformat/core";
import type { PageHeader, SchemaElement } from "hyparquet/src/index.js";
import { zstdBlock } from "../shared/zstd-block.ts";
import { unsnappy } from "../snappy/kernel.ts";
import { type Reader, readerOf, readHybrid, take } from "./bits.ts";
import { decodeValues, type StoredValues, takeSized } from "./encodings.ts";
import { isCount } from "./errors.ts";
import type { Leaf } from "./schema.ts";

export interface Page {
  /** One level for each value or null. They are empty where the column has none. */
  definitions: Uint8Array;
  repetitions: Uint8Array;
  count: number;
  hasNulls: boolean;
  /** The stored values that are not null or, with `isIndexed`, their places in the dictionary. */
  values: StoredValues;
  isIndexed: boolean;
}

export interface Dictionary {
  count: number;
  values: StoredValues;
}

/** Gives a Buffer of a size, with any content. */
type Allocate = (size: number) => Buffer;

type Decompress = (bytes: Buffer, size: number, allocate: Allocate) => Buffer;

const into =
  (decode: typeof rawLz4): Decompress =>
  (bytes, size, allocate) => {
    const content = allocate(size);
    return content.subarray(0, decode(bytes, content));
  };

const CODECS: Record<string, Decompress> = {
  UNCOMPRESSED: (bytes) => bytes,
  SNAPPY: into(unsnappy),
  GZIP: (bytes, size) => inflateWhole("gzip", zlib.gunzipSync, bytes, size),
  BROTLI: (bytes, size) => inflateWhole("Brotli", zlib.brotliDecompressSync, bytes, size),
  ZSTD: zstdBlock,
  LZ4_RAW: into(rawLz4),
  // Writers have disagreed on whether this one has Hadoop's framing, which starts with the size.
  LZ4: (bytes, size, allocate) =>
    bytes.length > 8 && bytes.readUInt32BE() <= size
      ? lz4.whole(bytes, size)
      : into(rawLz4)(bytes, size, allocate),
};

export function readDictionary(
  stored: Buffer,
  header: PageHeader,
  codec: string,
  element: SchemaElement,
): Dictionary {
  const page = decompress(stored, header.uncompressed_page_size, codec, Buffer.allocUnsafeSlow);
  const count = header.dictionary_page_header?.num_values;
  if (!isCount(count) || count > 8 * page.length)
    throw new Error("its dictionary counts more values than it holds");
  return { count, values: decodeValues(readerOf(page), "PLAIN", count, element) };
}

export function readDataPage(
  stored: Buffer,
  header: PageHeader,
  codec: string,
  leaf: Leaf,
  allocate: Allocate,
): Page {
  const { data_page_header: v1, data_page_header_v2: v2, uncompressed_page_size: size } = header;
  const { num_values: count, encoding } = (v2 ?? v1) as NonNullable<typeof v1>;
  // In version 2 the levels stand outside what is compressed, and their lengths are in the header.
  const lengths = v2 ? [v2.repetition_levels_byte_length, v2.definition_levels_byte_length] : [];
  if (!lengths.every(isCount)) throw new Error("its levels have no length");
  let reader = readerOf(v2 ? stored : decompress(stored, size, codec, allocate));
  const { levels: repetitions } = readLevels(
    reader,
    leaf.maxRepetition,
    count,
    v1?.repetition_level_encoding,
    lengths[0],
  );
  const { levels: definitions, lower: nulls } = readLevels(
    reader,
    leaf.maxDefinition,
    count,
    v1?.definition_level_encoding,
    lengths[1],
  );
  if (v2) {
    const levels = lengths[0] + lengths[1];
    reader = readerOf(
      decompress(stored.subarray(levels), size - levels, v2.is_compressed ? codec : "UNCOMPRESSED", allocate),
    );
  }
  const values = decodeValues(reader, encoding, count - nulls, leaf.element);
  return {
    definitions,
    repetitions,
    count,
    hasNulls: nulls > 0,
    values,
    isIndexed: encoding.endsWith("_DICTIONARY"),
  };
}

function decompress(bytes: Buffer, size: number, codec: string, allocate: Allocate): Buffer {
  if (!Object.hasOwn(CODECS, codec))
    throw new InputError(
      "UNSUPPORTED",
      `The Parquet codec ${codec} cannot be read. Write the file again with Snappy, gzip or zstd.`,
    );
  const content = size === 0 ? bytes.subarray(0, 0) : CODECS[codec](bytes, size, allocate);
  if (content.length !== size) throw new Error("it is not as long as its header says");
  return content;
}

/** `lower` counts the levels that are below the highest. */
function readLevels(
  reader: Reader,
  highest: number,
  count: number,
  encoding = "RLE",
  length?: number,
): { levels: Uint8Array; lower: number } {
  if (highest === 0) {
    reader.offset += length ?? 0;
    return { levels: new Uint8Array(0), lower: 0 };
  }
  if (encoding !== "RLE") throw new Error(`its levels are in the encoding ${encoding}`);
  const bytes = length === undefined ? takeSized(reader) : take(reader, length);
  const levels = new Uint8Array(count);
  readHybrid(bytes, 32 - Math.clz32(highest), levels);
  return { levels, lower: levels[0] === highest && isOneRun(levels) ? 0 : countBelow(levels, highest) };
}

/** Whether all levels are the same, as they are in a page without nulls. */
function isOneRun(levels: Uint8Array): boolean {
  return Buffer.compare(levels.subarray(1), levels.subarray(0, -1)) === 0;
}

function countBelow(levels: Uint8Array, highest: number): number {
  let count = 0;
  for (let at = 0; at < levels.length; at++) {
    if (levels[at] > highest) throw new Error("a level is too high");
    count += Number(levels[at] < highest);
  }
  return count;
}
