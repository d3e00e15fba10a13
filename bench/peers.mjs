// The benchmark job (sum of `cents` by `city`) as a user of each peer would write it.
// usage: peers.mjs PEER FILE [KEY NUMBER TAG]     prints the sums as one JSON object
import { once } from "node:events";
import { createReadStream, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { getterOf } from "./getter.mjs";

const require = createRequire(import.meta.url);
const [peer, file, key = "city", number = "cents", tag = "order"] = process.argv.slice(2);
const [keyOf, numberOf] = [key, number].map(getterOf);
const sums = {};
const add = (city, cents) => {
  sums[city] = (sums[city] ?? 0) + Number(cents);
};
const addOrder = (order) => add(keyOf(order), numberOf(order));
const addLine = (line) => {
  const fields = line.split("\t");
  add(fields[3], fields[6]);
};
const text = (file) =>
  file.endsWith(".gz")
    ? createReadStream(file).pipe(require("node:zlib").createGunzip()).setEncoding("utf8")
    : createReadStream(file, "utf8");
const eachLine = (file, visit) =>
  once(createInterface({ input: text(file), crlfDelay: Infinity }).on("line", visit), "close");

async function eachUdsvRow(file, visit) {
  const { inferSchema, initParser } = require("udsv");
  let parser;
  for await (const chunk of text(file)) {
    parser ??= initParser(inferSchema(chunk));
    parser.chunk(chunk, parser.stringObjs, visit);
  }
  parser.end();
}

async function eachXmlOrder(file) {
  const parser = new (require("saxes").SaxesParser)();
  let order = {};
  let value = "";
  parser.on("opentag", ({ name, attributes }) => {
    if (name === tag && attributes.city) order = attributes;
    value = "";
  });
  parser.on("text", (piece) => {
    value += piece;
  });
  parser.on("cdata", (piece) => {
    value += piece;
  });
  parser.on("closetag", ({ name }) => {
    if (name !== tag) {
      order[name] = value;
      return;
    }
    addOrder(order);
    order = {};
  });
  for await (const chunk of text(file)) parser.write(chunk);
  parser.close();
}

/** DuckDB is told the two fields and their types, as we are, so that it builds nothing else. */
function duckdbSource(file) {
  const name = `'${file.replaceAll("'", "''")}'`;
  if (file.endsWith(".parquet")) return `read_parquet(${name})`;
  if (file.endsWith(".csv"))
    return `read_csv(${name}, types = { '${key}': 'VARCHAR', '${number}': 'DOUBLE' })`;
  const columns = {};
  for (const [path, type] of [
    [key, "VARCHAR"],
    [number, "DOUBLE"],
  ]) {
    const [column, member] = path.split(".");
    columns[column] = member ? [...(columns[column] ?? []), `"${member}" ${type}`] : type;
  }
  const types = Object.entries(columns).map(
    ([column, type]) => `'${column}': '${Array.isArray(type) ? `STRUCT(${type})` : type}'`,
  );
  return `read_json(${name}, format = '${file.endsWith(".jsonl") ? "newline_delimited" : "array"}', columns = { ${types} })`;
}

const PEERS = {
  readline: (file) =>
    eachLine(file, file.includes(".jsonl") ? (line) => addOrder(JSON.parse(line)) : addLine),
  "csv-parse": (file) =>
    once(
      createReadStream(file)
        .pipe(require("csv-parse").parse({ columns: true }))
        .on("data", addOrder),
      "end",
    ),
  papaparse: (file) =>
    new Promise((complete, error) =>
      require("papaparse").parse(text(file), {
        header: true,
        skipEmptyLines: true,
        chunk: ({ data }) => data.forEach(addOrder),
        complete,
        error,
      }),
    ),
  udsv: (file) => eachUdsvRow(file, addOrder),
  /** With many keys, a Map is faster than an object, and the sums are printed as a job prints them. */
  async "udsv-map"(file) {
    const map = new Map();
    await eachUdsvRow(
      file,
      (row) => void map.set(keyOf(row), (map.get(keyOf(row)) ?? 0) + Number(numberOf(row))),
    );
    return Array.from(map, ([key, value]) => JSON.stringify({ key, value })).join("\n");
  },
  "json-parse": (file) => JSON.parse(readFileSync(file, "utf8")).forEach(addOrder),
  saxes: eachXmlOrder,
  async duckdb(file) {
    const connection = await (await require("@duckdb/node-api").DuckDBInstance.create()).connect();
    const [keyIn, numberIn] = [key, number].map((path) => `"${path.replaceAll(".", '"."')}"`);
    const result = await connection.runAndReadAll(
      `select ${keyIn}, sum(${numberIn}) from ${duckdbSource(file)} group by 1`,
    );
    for (const [city, cents] of result.getRows()) add(city, cents);
  },
  /** Sums what a conversion has written, in which the numbers are text. */
  async "duckdb-check"(files) {
    const connection = await (await require("@duckdb/node-api").DuckDBInstance.create()).connect();
    const result = await connection.runAndReadAll(
      `select city, sum(cents::double) from '${files.replaceAll("'", "''")}' group by 1`,
    );
    for (const [city, cents] of result.getRows()) add(city, cents);
  },
  /** One row group at a time, which is as little as hyparquet can hold. */
  async hyparquet(path) {
    const { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } = await import("hyparquet");
    const file = await asyncBufferFromFile(path);
    const metadata = await parquetMetadataAsync(file);
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      const rowEnd = rowStart + Number(group.num_rows);
      for (const row of await parquetReadObjects({ file, metadata, rowStart, rowEnd })) addOrder(row);
      rowStart = rowEnd;
    }
  },
  async "read-excel-file"(file) {
    const [names, ...rows] = await require("read-excel-file/node").readSheet(file);
    const [keyAt, numberAt] = [key, number].map((name) => names.indexOf(name));
    for (const row of rows) add(row[keyAt], row[numberAt]);
  },
  async polars(file) {
    const polars = require("nodejs-polars");
    const result = await polars.scanCSV(file).groupBy(key).agg(polars.col(number).sum()).collect();
    for (const [city, cents] of result.rows()) add(city, cents);
  },
  /** The plain loop over a folder of small files. */
  readfile(folder) {
    for (const file of require("fast-glob").sync("**/*.txt", { cwd: folder, absolute: true })) {
      for (const line of readFileSync(file, "utf8").split("\n")) if (line) addLine(line);
    }
  },
};

if (!PEERS[peer] || !file) {
  console.error(`usage: peers.mjs ${Object.keys(PEERS).join("|")} FILE`);
  process.exit(2);
}
const lines = await PEERS[peer](file);
console.log(typeof lines === "string" ? lines : JSON.stringify(sums));
