/** Writes one leaf of a row group as pages. They are of version 1, which every reader knows. */
import { free } from "@inputformat/core";
import type { ColumnMetaData, CompressionCodec, PageHeader } from "hyparquet/src/index.js";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import { writeRleBitPackedHybrid } from "hyparquet-writer/src/encoding.js";
import type { LeafData } from "./batch.ts";
import type { Leaf } from "./schema.ts";
import { boundsOf } from "./statistics.ts";
import { dictionaryOf, type Values, valuesOf } from "./values.ts";

export interface Codec {
  name: CompressionCodec;
  compress(bytes: Uint8Array): Uint8Array;
}

/** A page ends with the row in which its plain values reach this size. */
const PAGE_BYTES = 2 ** 20;

export function writeChunk(writer: ByteWriter, leaf: Leaf, data: LeafData, codec: Codec): ColumnMetaData {
  const { element, maxDefinition, maxRepetition } = leaf;
  const values = valuesOf(data.values, leaf.width, data.count);
  const dictionary = element.type === "BOOLEAN" ? undefined : dictionaryOf(values);
  const encoding = dictionary ? "RLE_DICTIONARY" : "PLAIN";
  const start = writer.offset;
  let saved = 0;
  const writePage = (header: Omit<PageHeader, `${string}_size`>, bytes: Uint8Array): void => {
    const compressed = codec.compress(bytes);
    const sizes = { uncompressed_page_size: bytes.length, compressed_page_size: compressed.length };
    writePageHeader(writer, { ...header, ...sizes } as never);
    writer.appendBytes(compressed);
    saved += bytes.length - compressed.length;
    if (compressed !== bytes) free(compressed);
  };
  const entryCount = dictionary ? dictionary.entries.bounds.length - 1 : 0;
  if (dictionary)
    writePage(
      { type: "DICTIONARY_PAGE", dictionary_page_header: { num_values: entryCount, encoding: "PLAIN" } },
      dictionary.entries.bytes,
    );
  const dataStart = writer.offset;
  for (let from: Place = { level: 0, value: 0 }; from.level < data.count; ) {
    const to = pageEnd(leaf, data, values, from);
    const plain = values.bytes.subarray(values.bounds[from.value], values.bounds[to.value]);
    const valueBytes = dictionary ? 2 * (to.value - from.value) : plain.length;
    const page = new ByteWriter(valueBytes + ((to.level - from.level) >>> 2) + 2 ** 10);
    if (maxRepetition > 0) writeLevels(page, data.repetitions.subarray(from.level, to.level), maxRepetition);
    if (maxDefinition > 0) writeLevels(page, data.definitions.subarray(from.level, to.level), maxDefinition);
    if (dictionary) {
      const width = bitsFor(entryCount - 1) || 1;
      page.appendUint8(width);
      writeRleBitPackedHybrid(page, dictionary.indexes.subarray(from.value, to.value) as never, width);
    } else {
      page.appendBytes(element.type === "BOOLEAN" ? asBits(plain) : plain);
    }
    const levels = { definition_level_encoding: "RLE", repetition_level_encoding: "RLE" } as const;
    writePage(
      { type: "DATA_PAGE", data_page_header: { num_values: to.level - from.level, encoding, ...levels } },
      page.getBytes(),
    );
    free(new Uint8Array(page.buffer));
    from = to;
  }
  return {
    type: element.type as ColumnMetaData["type"],
    encodings: dictionary ? ["PLAIN", "RLE", encoding] : ["PLAIN", "RLE"],
    path_in_schema: leaf.path,
    codec: codec.name,
    num_values: BigInt(data.count),
    total_compressed_size: BigInt(writer.offset - start),
    total_uncompressed_size: BigInt(writer.offset - start + saved),
    data_page_offset: BigInt(dataStart),
    dictionary_page_offset: dictionary && BigInt(start),
    statistics: {
      ...boundsOf(dictionary?.entries ?? values, element),
      null_count: BigInt(data.count - (values.bounds.length - 1)),
    },
  };
}

/** The indexes of a level and of a value. */
interface Place {
  level: number;
  value: number;
}

function pageEnd(
  { maxDefinition, maxRepetition }: Leaf,
  data: LeafData,
  { bounds }: Values,
  from: Place,
): Place {
  const { count, definitions, repetitions } = data;
  const full = bounds[from.value] + PAGE_BYTES;
  let { level, value } = from;
  for (; level < count && (bounds[value] < full || (maxRepetition > 0 && repetitions[level] > 0)); level++)
    if (maxDefinition === 0 || definitions[level] === maxDefinition) value++;
  return { level, value };
}

function writeLevels(page: ByteWriter, levels: Uint8Array, greatest: number): void {
  const at = page.offset;
  page.appendUint32(0);
  const length = writeRleBitPackedHybrid(page, levels, bitsFor(greatest));
  page.view.setUint32(at, length, true);
}

function bitsFor(greatest: number): number {
  return 32 - Math.clz32(greatest);
}

function asBits(booleans: Uint8Array): Uint8Array {
  const bits = new Uint8Array(Math.ceil(booleans.length / 8));
  for (let at = 0; at < booleans.length; at++) bits[at >>> 3] |= booleans[at] << (at & 7);
  return bits;
}
