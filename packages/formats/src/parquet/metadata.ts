/**
 * Takes what a reader needs from the Thrift structure of a Parquet footer, by the field numbers of parquet.thrift.
 * hyparquet's own function also decodes statistics and every key's value, and so fails on faults that change no row.
 */
import {
  CompressionCodecs,
  ConvertedTypes,
  EdgeInterpolationAlgorithms,
  FieldRepetitionTypes,
  ParquetTypes,
} from "hyparquet/src/constants.js";
import type { SchemaElement } from "hyparquet/src/index.js";
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import { readerOf } from "./bits.ts";

// biome-ignore lint/suspicious/noExplicitAny: Thrift's fields have no types until they are read here
type Struct = Record<`field_${number}`, any>;

export interface Metadata {
  schema: SchemaElement[];
  rows: number;
  groups: { rows: number; columns: ColumnMetadata[] }[];
  /** The keys and values that the writer added. */
  properties: Map<string, string>;
  writer: string;
}

/** One leaf column of a row group. */
export interface ColumnMetadata {
  isEncrypted: boolean;
  isInOtherFile: boolean;
  type: string;
  codec: string;
  /** How many values and nulls it has. */
  count: number;
  storedBytes: number;
  decompressedBytes: number;
  dataOffset: number;
  /** It is 0 if the writer did not give one. */
  dictionaryOffset: number;
}

/** The members of the union LogicalType, from its field 1 on. */
const LOGICAL_TYPES =
  "STRING MAP LIST ENUM DECIMAL DATE TIME TIMESTAMP INTERVAL INTEGER NULL JSON BSON UUID FLOAT16 VARIANT GEOMETRY GEOGRAPHY".split(
    " ",
  );
const TIME_UNITS = ["MILLIS", "MICROS", "NANOS"];

export function parseMetadata(bytes: Buffer): Metadata {
  const file: Struct = deserializeTCompactProtocol(readerOf(bytes));
  return {
    schema: file.field_2.map(elementOf),
    rows: integerOf(file.field_3),
    groups: file.field_4.map((group: Struct) => ({
      rows: integerOf(group.field_3),
      columns: group.field_1.map(columnOf),
    })),
    properties: new Map(file.field_5?.map((pair: Struct) => [textOf(pair.field_1), textOf(pair.field_2)])),
    writer: textOf(file.field_6),
  };
}

/** A field of another type gives NaN, as a missing one does. */
function integerOf(field: unknown): number {
  return typeof field === "bigint" || Number.isInteger(field) ? Number(field) : Number.NaN;
}

/** fastparquet has written numbers where strings belong. */
function textOf(bytes: unknown): string {
  return bytes instanceof Uint8Array ? Buffer.from(bytes).toString() : "";
}

function elementOf(element: Struct): SchemaElement {
  return {
    type: ParquetTypes[element.field_1],
    type_length: element.field_2,
    repetition_type: FieldRepetitionTypes[element.field_3],
    name: textOf(element.field_4),
    num_children: element.field_5,
    converted_type: ConvertedTypes[element.field_6],
    scale: element.field_7,
    precision: element.field_8,
    field_id: element.field_9,
    logical_type: element.field_10 && logicalTypeOf(element.field_10),
  };
}

/** One that is not known gives `undefined`, and leaves the column to its other types. */
function logicalTypeOf(union: Struct): object | undefined {
  const [type, { field_1: first, field_2: second }] = memberOf(union, LOGICAL_TYPES);
  if (type === "DECIMAL") return { type, scale: first, precision: second };
  if (type === "INTEGER") return { type, bitWidth: first, isSigned: second };
  if (type?.startsWith("GEO"))
    return { type, crs: first && textOf(first), algorithm: EdgeInterpolationAlgorithms[second] };
  if (type !== "TIME" && type !== "TIMESTAMP") return type === undefined ? undefined : { type };
  const [unit] = memberOf(second, TIME_UNITS);
  if (!unit) throw new Error("a time has an unknown unit");
  return { type, isAdjustedToUTC: first, unit };
}

function memberOf(union: Struct, names: string[]): [name: string | undefined, value: Struct] {
  const index = names.findIndex((_, at) => union[`field_${at + 1}`]);
  return [names[index], union[`field_${index + 1}`] ?? {}];
}

function columnOf({ field_1: path, field_3: column = {}, field_8: key }: Struct): ColumnMetadata {
  return {
    isEncrypted: key !== undefined,
    isInOtherFile: textOf(path) !== "",
    type: ParquetTypes[column.field_1],
    codec: CompressionCodecs[column.field_4],
    count: integerOf(column.field_5),
    decompressedBytes: integerOf(column.field_6),
    storedBytes: integerOf(column.field_7),
    dataOffset: integerOf(column.field_9),
    dictionaryOffset: integerOf(column.field_11 ?? 0),
  };
}
