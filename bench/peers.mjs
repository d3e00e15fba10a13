// The benchmark job (sum of `cents` by `city`) as a user of each peer would write it.
// usage: peers.mjs PEER FILE     prints the sums as one JSON object
import { once } from "node:events";
import { createReadStream, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(import.meta.url);
const sums = {};
const add = (city, cents) => {
  sums[city] = (sums[city] ?? 0) + Number(cents);
};
const addOrder = (order) => add(order.city, order.cents);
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

async function eachXmlOrder(file) {
  const parser = new (require("saxes").SaxesParser)();
  let order = {};
  let value = "";
  parser.on("opentag", ({ name, attributes }) => {
    if (name === "order" && attributes.city) order = attributes;
    value = "";
  });
  parser.on("text", (piece) => {
    value += piece;
  });
  parser.on("cdata", (piece) => {
    value += piece;
  });
  parser.on("closetag", ({ name }) => {
    if (name !== "order") {
      order[name] = value;
      return;
    }
    addOrder(order);
    order = {};
  });
  for await (const chunk of text(file)) parser.write(chunk);
  parser.close();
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
  async udsv(file) {
    const { inferSchema, initParser } = require("udsv");
    let parser;
    for await (const chunk of text(file)) {
      parser ??= initParser(inferSchema(chunk));
      parser.chunk(chunk, parser.stringObjs, addOrder);
    }
    parser.end();
  },
  "json-parse": (file) => JSON.parse(readFileSync(file, "utf8")).forEach(addOrder),
  saxes: eachXmlOrder,
  async duckdb(file) {
    const connection = await (await require("@duckdb/node-api").DuckDBInstance.create()).connect();
    const result = await connection.runAndReadAll(
      `select city, sum(cents) from '${file.replaceAll("'", "''")}' group by city`,
    );
    for (const [city, cents] of result.getRows()) add(city, cents);
  },
  /** The plain loop over a folder of small files. */
  readfile(folder) {
    for (const file of require("fast-glob").sync("**/*.txt", { cwd: folder, absolute: true })) {
      for (const line of readFileSync(file, "utf8").split("\n")) if (line) addLine(line);
    }
  },
};

const [peer, file] = process.argv.slice(2);
if (!PEERS[peer] || !file) {
  console.error(`usage: peers.mjs ${Object.keys(PEERS).join("|")} FILE`);
  process.exit(2);
}
await PEERS[peer](file);
console.log(JSON.stringify(sums));
