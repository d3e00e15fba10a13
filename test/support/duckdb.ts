import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { folder } from "./files.ts";

/** The rows of a query as arrays, with anything but numbers, booleans and lists as text. */
export async function duckdb(query) {
  const connection = await (
    await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" })
  ).connect();
  try {
    return (await connection.runAndReadAll(query)).getRowsJson();
  } finally {
    connection.closeSync();
  }
}

/** The path of a Parquet file that DuckDB has written from a query. */
export async function parquetFile(query, options = "", path = join(folder(), "a.parquet")) {
  await duckdb(`copy (${query}) to '${path}' (format parquet${options && `, ${options}`})`);
  return path;
}

/** The names and types of a query's columns. */
export const typesOf = async (query) =>
  Object.fromEntries((await duckdb(`describe ${query}`)).map(([name, type]) => [name, type]));
