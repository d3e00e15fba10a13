// What is measured. A contender is the arguments to node, or those and a step to take `before`, given the input's path.
import assert from "node:assert";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { s3Environment } from "../test/support/ceph.mjs";
import { redisWorkers } from "./redis.mjs";
import { LINES, OBJECTS, s3Server } from "./s3.mjs";
import { UNEVEN } from "./uneven.mjs";

const here = (path) => join(import.meta.dirname, path);
const BIN = here("../bin/inputformat.js");

const job =
  (name, ...flags) =>
  (path) => [BIN, "run", here(`jobs/${name}.job.ts`), path, "--workers", "2", ...flags];
const peers = (...names) =>
  Object.fromEntries(names.map((name) => [name, (path) => [here("peers.mjs"), name, path]]));
const plan =
  (...flags) =>
  (path) => [BIN, "plan", "--listing", path, "--json", ...flags];

const ONE_SHOT = ["--param", "oneShot=yes"];
const lengthPrefixed = ["--format", here("../examples/length-prefixed.format.ts")];

const jsonLines = (printed) =>
  printed
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** Peers print one object of sums, and a job prints a line for each key. */
export function checkSums(printed, answer) {
  const lines = jsonLines(printed);
  const sums = "key" in lines[0] ? Object.fromEntries(lines.map(({ key, value }) => [key, value])) : lines[0];
  assert.deepStrictEqual(Object.keys(sums).sort(), Object.keys(answer.cents).sort());
  // Sums of decimals differ in their last bits with the order of adding.
  for (const [key, sum] of Object.entries(answer.cents))
    assert.ok(
      Number.isInteger(sum) ? Math.abs(sums[key] - sum) < 1e-3 : Math.abs(sums[key] / sum - 1) < 1e-10,
      `${key}: ${sums[key]}, not ${sum}`,
    );
}

function checkPlan(printed, answer) {
  const parts = jsonLines(printed).flatMap((split) => split.parts ?? split);
  assert.strictEqual(
    parts.reduce((sum, { length }) => sum + length, 0),
    answer.bytes,
  );
}

const checkCount = (printed, answer) => assert.strictEqual(Number(printed), answer.records);
const oneThread = (format) => (path) => [here("one-thread.mjs"), format, path];
const race = (name, input, ours, peerNames, target) => ({
  name,
  input,
  ours,
  peers: peers(...peerNames.split(" ")),
  target,
});

/** A race in which we read two typed fields, or whole records, of any shape. */
function shaped(how, name, input, peerNames, target, names = UNEVEN[input] ?? {}) {
  const { key = "city", number = "cents", tag = "order" } = names;
  const params = Object.entries({ kind: /csv|json|xml|parquet|xlsx/.exec(input)[0], key, number }).flatMap(
    (pair) => ["--param", pair.join("=")],
  );
  const argsOf = (peer) => [peer, (path) => [here("peers.mjs"), peer, path, key, number, tag]];
  return {
    name,
    input,
    ours: job(how, ...params),
    peers: Object.fromEntries(peerNames.split(" ").map(argsOf)),
    target,
  };
}
const typed = (name, ...rest) => ({ ...shaped("typed", `fields: ${name}`, ...rest), grows: true });
const large = (race) => ({ ...race, megabytes: 1024 });

/** `read` of a file with some feature, against `read` of the same orders without it. */
function feature(name, input, plainInput, ...flags) {
  const read = (path, more) => [BIN, "read", path, "--values", "--workers", "2", ...more];
  return {
    name,
    input,
    megabytes: 64,
    ours: (path) => read(path, flags),
    peerInput: plainInput,
    peers: { "the plain file": (path) => read(path, []) },
    check: (printed, answer) => assert.strictEqual(printed.split("\n").length - 1, answer.records),
    target: 0.5,
  };
}

/** Values as people write them, against the same values as ISO days and plain numbers. */
const spelling = (name, input, param) => ({
  name,
  input,
  ours: job("spellings", "--param", param),
  peerInput: "iso.csv",
  peers: { "plain values": job("spellings") },
  target: 0.5,
});

const CONVERTED = join(tmpdir(), `inputformat-bench-${process.pid}`);
const readInto =
  (...flags) =>
  (path) => ({
    before: () => mkdirSync(CONVERTED, { recursive: true }),
    args: [BIN, "read", path, ...flags, "--workers", "2"],
  });

/** DuckDB sums what a conversion has written, to check it. */
function checkConverted(_, answer) {
  const [name] = readdirSync(CONVERTED);
  const files = join(CONVERTED, name === "parts" ? "parts/*/*.jsonl" : name);
  const printed = execFileSync(process.execPath, [here("peers.mjs"), "duckdb-check", files], {
    encoding: "utf8",
  });
  rmSync(CONVERTED, { recursive: true });
  checkSums(printed, answer);
}

/** The quoted CSV to one file. */
function conversion(name, extension, peer, target) {
  const converted = join(CONVERTED, `converted.${extension}`);
  const ours = readInto("--out-file", converted);
  const theirs = (path) => ({ ...ours(path), args: [here("copy.mjs"), peer, path, converted] });
  return {
    name,
    input: "quoted.csv",
    ours,
    peers: { [peer]: theirs },
    check: checkConverted,
    target,
    grows: peer === "duckdb",
  };
}

/** Two workers against one, on input that cannot be cut. */
function uncut(name, input, jobName, target, { megabytes, isPiped, flags = [] } = {}) {
  const on = (workers) => (path) => ({
    args: job(jobName, ...flags, "--workers", workers)(isPiped ? "-" : path),
    piped: isPiped && path,
  });
  return { name, input, megabytes, ours: on("2"), peers: { "one worker": on("1") }, target };
}

/** Writes the job anew before each run, as an editor does. */
function editedJob(path) {
  const edited = join(dirname(path), "edited.job.ts");
  return {
    before: () =>
      writeFileSync(
        edited,
        `${readFileSync(here("jobs/csv.job.ts"))}\nexport const edit: number = ${Date.now()};\n`,
      ),
    args: [BIN, "run", edited, path],
  };
}

/**
 * `target` is the ratio to reach against the first peer, and `limit` the seconds to stay under. The others run with --all-peers.
 * `grows` marks the cases that also run at ten times the size, and whose serial share is measured.
 */
export const CASES = [
  typed("quoted CSV", "quoted.csv", "duckdb", 1.3),
  shaped("typed", "fields: quoted CSV, against Polars", "quoted.csv", "polars", 0.9),
  large(shaped("typed", "fields: 1 GB of quoted CSV", "quoted.csv", "duckdb", 1.45)),
  large(shaped("typed", "fields: 1 GB of quoted CSV, against Polars", "quoted.csv", "polars", 1.2)),
  typed("points", "points.csv", "duckdb polars", 1.1),
  typed("reports", "reports.csv", "duckdb polars", 1.3),
  typed("JSON Lines", "orders.jsonl", "duckdb", 1.15),
  typed("events", "events.jsonl", "duckdb", 1),
  typed("measures", "measures.jsonl", "duckdb", 1),
  typed("JSON array", "orders.json", "duckdb", 1.7),
  typed("features", "features.json", "duckdb", 1.7),
  typed("XML", "orders.xml", "saxes", 6),
  typed("catalogue", "catalogue.xml", "saxes", 5),
  large(shaped("typed", "fields: Parquet of 1 GB", "orders.parquet", "duckdb", 0.45)),
  shaped("whole", "Parquet", "orders.parquet", "hyparquet", 4),
  {
    name: "fields: microsecond times",
    input: "microseconds.csv",
    ours: job("times"),
    peerInput: "seconds.csv",
    peers: { "whole seconds": job("times") },
    target: 0.67,
  },
  spelling("fields: dd/mm/yyyy", "dmy.csv", "dateOrder=dmy"),
  spelling("fields: amounts", "amounts.csv", "type=amount"),
  shaped("whole", "a workbook of 200,000 rows", "orders.xlsx", "read-excel-file", 3),
  shaped("whole", "points", "points.csv", "udsv", 1.9),
  shaped("whole", "reports", "reports.csv", "udsv", 1.9),
  shaped("whole", "events", "events.jsonl", "readline", 1.8),
  shaped("whole", "measures", "measures.jsonl", "readline", 3),
  shaped("whole", "features", "features.json", "json-parse", 2.5),
  shaped("whole", "catalogue", "catalogue.xml", "saxes", 2.5),
  conversion("CSV to JSON Lines", "jsonl", "duckdb", 0.8),
  conversion("CSV to Parquet", "parquet", "hyparquet-writer", 2),
  conversion("CSV to Parquet, against DuckDB", "parquet", "duckdb"),
  {
    name: "CSV to JSON Lines in partitions",
    input: "quoted.csv",
    ours: readInto("--out", join(CONVERTED, "parts"), "--partition-by", "city"),
    peers: { "one file": readInto("--out-file", join(CONVERTED, "converted.jsonl")) },
    check: checkConverted,
    target: 0.7,
    grows: true,
  },
  {
    name: "300 calls of 20 ms, 32 at a time",
    input: "quoted.csv",
    megabytes: 0.04,
    ours: job("waiting", "--param", "concurrency=32"),
    peers: { "one at a time": job("waiting") },
    limit: 0.5,
  },
  shaped("whole", "many keys", "customers.csv", "udsv-map", 2.2, { key: "customer" }),
  shaped("typed", "many keys, with fields", "customers.csv", "udsv-map", 2.2, { key: "customer" }),
  feature("read CSV with comments", "comments.csv", "quoted.csv", "--comment", "#"),
  feature("read CSV with escapes", "escapes.csv", "quoted.csv", "--escape", "\\"),
  feature("read XML with comments", "comments.xml", "orders.xml"),
  feature("read XML with entities", "entities.xml", "orders.xml"),
  { ...race("text", "orders.txt", job("text"), "readline", 2), grows: true },
  { ...race("quoted CSV", "quoted.csv", job("csv"), "udsv papaparse csv-parse", 2.3), grows: true },
  { ...race("plain CSV", "plain.csv", job("csv"), "udsv", 2), grows: true },
  {
    ...race("two CSV columns", "quoted.csv", job("csv", "--param", "columns=city,cents"), "duckdb", 0.8),
    grows: true,
  },
  { ...race("JSON Lines", "orders.jsonl", job("json"), "readline duckdb", 1.8), grows: true },
  { ...race("JSON array", "orders.json", job("json"), "json-parse duckdb", 1.8), grows: true },
  { ...race("XML", "orders.xml", job("xml"), "saxes", 2.5), grows: true },
  race("small files", "small", job("text"), "readfile", 1),
  { ...race("ten times as many small files", "small", job("text"), "readfile", 1.3), megabytes: 2560 },
  race("200-column CSV", "wide.csv", job("csv"), "udsv", 1),
  race("Chinese CSV", "chinese.csv", job("csv"), "udsv", 1),
  race("attribute-heavy XML", "attributes.xml", job("xml"), "saxes", 1),
  race("gzipped JSON Lines", "orders.jsonl.gz", job("json"), "readline", 1),
  race("one thread: text", "orders.txt", oneThread("text"), "readline", 1),
  race("one thread: CSV", "quoted.csv", oneThread("csv"), "udsv", 1),
  race("one thread: JSON Lines", "orders.jsonl", oneThread("json"), "readline", 0.9),
  race("one thread: JSON array", "orders.json", oneThread("json"), "json-parse", 0.9),
  race("one thread: XML", "orders.xml", oneThread("xml"), "saxes", 1),
  {
    name: "count a tiny file",
    input: "quoted.csv",
    megabytes: 0.001,
    ours: (path) => [BIN, "count", path],
    peers: { "node -e 0": () => ["-e", "0"] },
    check: (printed, answer, who) => who === "node -e 0" || checkCount(printed, answer),
    target: 0.25,
  },
  {
    name: "a job that was just edited",
    input: "quoted.csv",
    megabytes: 0.001,
    ours: editedJob,
    peers: { "node -e 0": () => ["-e", "0"] },
    check: (printed, answer, who) => who === "node -e 0" || checkSums(printed, answer),
    target: 0.3,
  },
  {
    name: "100 small jobs in a pool",
    input: "quoted.csv",
    megabytes: 0.12,
    ours: (path) => [here("small-jobs.mjs"), path, "pool"],
    peers: { "no pool": (path) => [here("small-jobs.mjs"), path] },
    limit: 1.6,
  },
  {
    name: "custom format",
    input: "orders.bin",
    ours: job("json", ...lengthPrefixed),
    peers: { "one worker": job("json", ...lengthPrefixed, "--workers", "1") },
    target: 1.6,
  },
  uncut("gzip, two hashes a record", "quoted.csv.gz", "hashes", 1.5),
  uncut("a pipe, two hashes a record", "quoted.csv", "hashes", 1.6, { isPiped: true }),
  uncut("gzip, two one-shot hashes", "quoted.csv.gz", "hashes", 1.5, { flags: ONE_SHOT }),
  uncut("a pipe, two one-shot hashes", "quoted.csv", "hashes", 1.6, { isPiped: true, flags: ONE_SHOT }),
  uncut("bzip2", "orders.jsonl.bz2", "json", 1.6, { megabytes: 128 }),
  uncut("gzip, a light job", "quoted.csv.gz", "csv", 1),
  {
    name: "Redis, two workers",
    input: "quoted.csv",
    start: redisWorkers(BIN, here("jobs/csv.job.ts")),
    ours: (path, url) => job("csv", "--redis", url)(path),
    peers: { "two threads": job("csv") },
    target: 0.67,
  },
  {
    name: "count 2,500 objects in S3, 20 ms away",
    input: "quoted.csv",
    megabytes: 0.001,
    start: s3Server,
    ours: (_, { slow }) => ({ args: [BIN, "count", "s3://lake"], env: s3Environment(slow) }),
    peers: { "no delay": (_, { fast }) => ({ args: [BIN, "count", "s3://lake"], env: s3Environment(fast) }) },
    check: (printed) => assert.strictEqual(Number(printed), OBJECTS * LINES),
    limit: 5,
  },
  {
    name: "plan a million files, combined",
    input: "million.listing",
    ours: plan("--combine"),
    check: checkPlan,
  },
  { name: "plan 10 TB", input: "huge.listing", ours: plan(), check: checkPlan },
  { name: "plan 10 TB, combined", input: "huge.listing", ours: plan("--combine"), check: checkPlan },
];
