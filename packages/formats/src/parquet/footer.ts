/** Reads the footer of a Parquet file: its schema, and where its row groups are. */
import { type Field, InputError, type SplitFile } from "@inputformat/core";
import type { Block, Index } from "../custom/block-unit.ts";
import { bindFields } from "../fields/outline.ts";
import { oldCalendarOf } from "../shared/calendar.ts";
import { checkSize, invalid } from "./errors.ts";
import { type ColumnMetadata, type Metadata, parseMetadata } from "./metadata.ts";
import { type RowBuilder, rowBuilderFor } from "./rows.ts";
import { type Column, columnsOf, treeOf } from "./schema.ts";
import { outlineOf } from "./shape.ts";
import { storedColumns } from "./stored.ts";

const MAGIC = "PAR1";
const ENCRYPTED = "PARE";
/** A file ends with the length of its footer, and the magic. */
const TRAILER = 8;
/** Before 1.2.9, parquet-mr left the header of a dictionary page out of its column's size. */
const UNDERSTATES_SIZES = /^parquet-mr($| version 1\.([01]\.|2\.[0-8]\b))/;
const LONGEST_DICTIONARY_HEADER = 100;

/** What a format object reads all its files with. */
export interface Reading {
  fields: Field[] | undefined;
  limit: number;
  /** If it is set, all columns but these are read as they are stored. */
  storedExcept?: readonly string[];
}

export interface Footer {
  columns: Column[];
  builder: RowBuilder;
  limit: number;
}

export interface RowGroupBlock extends Block {
  rows: number;
  chunks: Chunk[];
}

/** The pages of one leaf column in a row group. */
export interface Chunk {
  start: number;
  end: number;
  metadata: ColumnMetadata;
}

export async function readFooter(file: SplitFile, reading: Reading): Promise<Index<Footer, RowGroupBlock>> {
  const { fields: given, limit } = reading;
  const trailerAt = Math.max(file.length - TRAILER, 0);
  const trailer = await file.read(trailerAt, TRAILER);
  const magic = trailer.toString("latin1", 4);
  if (magic === ENCRYPTED) throw encrypted();
  if (magic !== MAGIC) {
    const isCutShort = String(await file.read(0, MAGIC.length)) === MAGIC;
    throw isCutShort
      ? new InputError("TRUNCATED", "The Parquet file ends before its footer. Get a complete copy of it.")
      : new InputError(
          "INVALID_PARQUET",
          "This is not a Parquet file, since it does not end as one. Check `format`, and unpack the file if it is compressed or a zip archive.",
        );
  }
  const size = trailer.readUInt32LE();
  try {
    checkSize("The footer", size, limit);
    if (size > trailerAt - MAGIC.length) throw new Error("it is longer than the file");
    const metadata = parseMetadata(await file.read(trailerAt - size, size));
    const root = treeOf(metadata.schema);
    const { fields, notices } = given ? bindFields(given, outlineOf(root)) : {};
    const { stored, typeOf } = reading.storedExcept ? storedColumns(root, fields, reading.storedExcept) : {};
    const columns = columnsOf(
      root,
      fields,
      {
        calendar: oldCalendarOf(metadata.properties, "INVALID_PARQUET"),
        int96Calendar: oldCalendarOf(metadata.properties, "INVALID_PARQUET", "INT96"),
      },
      stored,
    );
    return {
      head: { columns, builder: rowBuilderFor(columns, fields, reading), limit },
      blocks: blocksOf(metadata, trailerAt - size),
      notices,
      columns: (fields ?? columns).map(({ name }) => name),
      typeOf,
    };
  } catch (error) {
    throw invalid("The Parquet footer", error, Math.max(trailerAt - size, 0) || trailerAt);
  }
}

function blocksOf({ groups, rows: total, writer }: Metadata, dataEnd: number): RowGroupBlock[] {
  const slack = UNDERSTATES_SIZES.test(writer) ? LONGEST_DICTIONARY_HEADER : 0;
  const chunkOf = (metadata: ColumnMetadata): Chunk => {
    const { isEncrypted, isInOtherFile, dataOffset, dictionaryOffset, storedBytes } = metadata;
    if (isEncrypted) throw encrypted();
    if (isInOtherFile) throw new Error("a column is kept in another file");
    const start = dictionaryOffset && dictionaryOffset < dataOffset ? dictionaryOffset : dataOffset;
    const end = start + storedBytes;
    if (!(start >= MAGIC.length && end >= start && end <= dataEnd))
      throw new Error("a column lies outside the data");
    return { start, end: Math.min(end + slack, dataEnd), metadata };
  };
  const blocks = groups
    .filter(({ rows }) => rows !== 0)
    .map(({ rows, columns }) => blockOf(rows, columns.map(chunkOf)));
  if (blocks.reduce((sum, { rows }) => sum + rows, 0) < total)
    throw new Error("its row groups hold fewer rows than it counts");
  if (new Set(blocks.map(({ start }) => start)).size < blocks.length)
    throw new Error("two row groups start in one place");
  return blocks;
}

function blockOf(rows: number, chunks: Chunk[]): RowGroupBlock {
  if (chunks.length === 0 || !(rows > 0)) throw new Error("a row group has no columns or no rows");
  const start = chunks.reduce((least, chunk) => Math.min(least, chunk.start), Infinity);
  return {
    start,
    length: chunks.reduce((most, { end }) => Math.max(most, end), start) - start,
    rows,
    chunks,
  };
}

function encrypted(): InputError {
  return new InputError(
    "INVALID_PARQUET",
    "This Parquet file is encrypted. Write it again without encryption.",
  );
}
