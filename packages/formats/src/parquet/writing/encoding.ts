/**
 * Writes Parquet in two steps. As a value is emitted, rows.ts checks it and takes it apart into the levels and plain bytes of
 * its columns. Once there are enough of those, pages.ts makes a row group of them. hyparquet-writer encodes the levels, the
 * headers and the footer. Its own way from values to pages is left out, since that takes most of its time.
 */
import zlib from "node:zlib";
import { type BlockEncoding, type Column, free, type PackedBlock } from "@inputformat/core";
import type { CompressionCodec, RowGroup } from "hyparquet/src/index.js";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writeMetadata } from "hyparquet-writer/src/metadata.js";
import { snappyCompress } from "hyparquet-writer/src/snappy.js";
import { snappyCompressor } from "hysnappy";
import manifest from "../../../../../package.json" with { type: "json" };
import type { ColumnType } from "../../shared/column-type.ts";
import { type Batch, batchesIn, leafDataOf } from "./batch.ts";
import { columnsOf } from "./columns.ts";
import { type Codec, writeChunk } from "./pages.ts";
import { RowWriter } from "./rows.ts";
import { accepts, tableOf } from "./schema.ts";
import { LONGEST_BOUND } from "./statistics.ts";

type Compression = "snappy" | "gzip" | "zstd" | "none";

const MAGIC = Buffer.from("PAR1");
/** A row group ends at whichever of these it reaches first. The bytes are those before encoding. */
const GROUP_ROWS = 2 ** 17;
const GROUP_BYTES = 2 ** 25;

const CODECS: Record<Compression, () => [CompressionCodec, Codec["compress"]]> = {
  // With --jitless, Node has no WebAssembly.
  snappy: () => ["SNAPPY", typeof WebAssembly === "undefined" ? snappyCompress : snappyCompressor()],
  gzip: () => ["GZIP", (bytes) => zlib.gzipSync(bytes)],
  zstd: () => ["ZSTD", (bytes) => Object(zlib).zstdCompressSync(bytes)],
  none: () => ["UNCOMPRESSED", (bytes) => bytes],
};

export function parquetEncoding(compression: Compression): BlockEncoding {
  const [name, compress] = CODECS[compression]();
  return {
    header: MAGIC,
    columnsOf,
    accepts: (wanted, found) => accepts(wanted as ColumnType, found as ColumnType),
    createRecordWriter: (columns) => new RowWriter(tableOf(columns)),
    shareOf: (fragments) =>
      Math.max(rowsIn(batchesIn(fragments)) / GROUP_ROWS, fragments.length / GROUP_BYTES),
    pack: (fragments, columns) => pack(fragments, columns, { name, compress }),
    footer,
  };
}

function rowsIn(batches: Batch[]): number {
  return batches.reduce((sum, { rows }) => sum + rows, 0);
}

/** Makes a row group. The offsets in its note count from the start of the row group. */
function pack(fragments: readonly Uint8Array[], columns: readonly Column[], codec: Codec): PackedBlock {
  const writer = new ByteWriter(fragments.reduce((sum, { length }) => sum + length, 0) >>> 1);
  const batches = fragments.flatMap(batchesIn);
  const chunks = tableOf(columns).leaves.map((leaf) => {
    const data = leafDataOf(batches, leaf);
    const chunk = writeChunk(writer, leaf, data, codec);
    free(data.values);
    return chunk;
  });
  const note: RowGroup = {
    columns: chunks.map((chunk) => ({ file_offset: 0n, meta_data: chunk })),
    num_rows: BigInt(rowsIn(batches)),
    total_byte_size: chunks.reduce((sum, chunk) => sum + chunk.total_uncompressed_size, 0n),
    total_compressed_size: BigInt(writer.offset),
  };
  // The writer's buffer has room to spare, so only a copy can be freed once it has been written.
  const bytes = writer.getBytes().slice();
  for (const used of [...fragments, new Uint8Array(writer.buffer)]) free(used);
  return { bytes, note };
}

function footer(
  blocks: readonly { offset: number; note: unknown }[],
  columns: readonly Column[],
): Uint8Array {
  const groups = blocks.map(({ offset, note }) => movedBy(BigInt(offset), note as RowGroup));
  const writer = new ByteWriter();
  const metadata = {
    version: 1,
    created_by: `${manifest.name} version ${manifest.version}`,
    schema: tableOf(columns).elements,
    num_rows: groups.reduce((sum, group) => sum + group.num_rows, 0n),
    row_groups: groups,
    metadata_length: 0,
  };
  writeMetadata(writer, metadata as never, LONGEST_BOUND);
  writer.appendBytes(MAGIC);
  return writer.getBytes();
}

function movedBy(offset: bigint, group: RowGroup): RowGroup {
  for (const { meta_data: chunk } of group.columns) {
    if (chunk) chunk.data_page_offset += offset;
    if (chunk?.dictionary_page_offset !== undefined) chunk.dictionary_page_offset += offset;
  }
  return { ...group, file_offset: offset };
}
