// Converts a CSV file as a user of a peer would, keeping every cell a string unless `typed` is given. The output's extension gives its format.
// usage: copy.mjs duckdb|hyparquet-writer INPUT OUTPUT [typed]
import { createReadStream } from "node:fs";

const [peer, input, output, typed] = process.argv.slice(2);
const ROW_GROUP = 100_000;

async function withDuckdb() {
  const [from, to] = [input, output].map((path) => `'${path.replaceAll("'", "''")}'`);
  const connection = await (await (await import("@duckdb/node-api")).DuckDBInstance.create()).connect();
  const format = output.endsWith(".parquet") ? "PARQUET" : "JSON";
  await connection.run(`COPY (FROM read_csv(${from}, all_varchar = ${!typed})) TO ${to} (FORMAT ${format})`);
}

/** uDSV fills the columns of one row group at a time, and the writer has the fast Snappy. */
async function withHyparquetWriter() {
  const { inferSchema, initParser } = await import("udsv");
  const { fileWriter, ParquetWriter, schemaFromColumnData } = await import("hyparquet-writer");
  const compressors = { SNAPPY: (await import("hysnappy")).snappyCompressor() };
  let [parser, writer, columnData] = [];
  function flush() {
    writer ??= new ParquetWriter({
      writer: fileWriter(output),
      schema: schemaFromColumnData({ columnData }),
      compressors,
    });
    writer.write({ columnData, rowGroupSize: ROW_GROUP });
    for (const column of columnData) column.data = [];
  }
  function add(row) {
    for (let at = 0; at < row.length; at++) columnData[at].data.push(row[at]);
    if (columnData[0].data.length === ROW_GROUP) flush();
  }
  for await (const chunk of createReadStream(input, "utf8")) {
    parser ??= initParser(inferSchema(chunk));
    columnData ??= parser.schema.cols.map(({ name }) => ({ name, type: "STRING", data: [] }));
    parser.chunk(chunk, parser.stringArrs, add);
  }
  parser.end();
  flush();
  await writer.finish();
}

await (peer === "duckdb" ? withDuckdb() : withHyparquetWriter());
