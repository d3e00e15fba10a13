/** Parquet as the output of a job. The code that writes it is loaded at first use. */
import zlib from "node:zlib";
import {
  type BlockEncoding,
  type BlockOutputFormat,
  type Column,
  checkFields,
  checkNames,
  checkOption,
  type Fields,
} from "@inputformat/core";

/** The options of `ParquetOutputFormat`. */
export interface ParquetOutputOptions {
  /** The columns and their types, written as a reader's `fields` are. Default: those of the first value. */
  fields?: Fields;
  /** Default: `snappy`. `zstd` needs Node 22.15. */
  compression?: "snappy" | "gzip" | "zstd" | "none";
}

/** Parquet files with statistics, whose row groups are packed on the workers. */
export class ParquetOutputFormat implements BlockOutputFormat<unknown> {
  readonly extension: string = ".parquet";
  readonly columns: readonly Column[] | undefined;
  readonly compression: NonNullable<ParquetOutputOptions["compression"]>;

  constructor(options: ParquetOutputOptions = {}) {
    checkNames(options, ["fields", "compression"]);
    const { fields, compression = "snappy" } = options;
    const codecs = ["snappy", "gzip", ...("zstdCompressSync" in zlib ? ["zstd"] : []), "none"];
    checkOption(
      "compression",
      compression,
      codecs.includes(compression),
      `one of ${codecs.join(", ")} on this version of Node`,
    );
    this.columns =
      fields === undefined
        ? undefined
        : checkFields(fields).map(({ name, type, isList, isOptional, hasOptionalItems }) => ({
            name,
            type: `${type}${hasOptionalItems ? "?" : ""}${isList ? "[]" : ""}${isOptional ? "?" : ""}`,
          }));
    checkOption("fields", fields, this.columns?.length !== 0, "an object with at least one field");
    this.compression = compression;
  }

  async load(): Promise<BlockEncoding> {
    return (await import("./writing/encoding.ts")).parquetEncoding(this.compression);
  }
}
