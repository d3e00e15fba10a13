// DuckDB's conversion of CSV: to JSON Lines with every column as text, or to Parquet with the types that it finds.
// usage: copy.mjs FROM TO
import { createRequire } from "node:module";

const { DuckDBInstance } = createRequire(import.meta.url)("@duckdb/node-api");
const [from, to] = process.argv.slice(2).map((path) => `'${path.replaceAll("'", "''")}'`);
const format = process.argv[3].endsWith(".parquet") ? "parquet" : "json";
const connection = await (await DuckDBInstance.create()).connect();
await connection.run(
  `copy (select * from read_csv(${from}, all_varchar = ${format === "json"})) to ${to} (format ${format})`,
);
