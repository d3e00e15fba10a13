// What is measured. A contender is the arguments to node, given the input's path.
import assert from "node:assert";
import { join } from "node:path";
import { redisWorkers } from "./redis.mjs";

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

const lengthPrefixed = ["--format", here("../examples/length-prefixed.format.ts")];

const jsonLines = (printed) =>
  printed
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** Peers print one object of sums, and a job prints a line for each key. */
export function checkSums(printed, answer) {
  const lines = jsonLines(printed);
  assert.deepStrictEqual(
    "key" in lines[0] ? Object.fromEntries(lines.map(({ key, value }) => [key, value])) : lines[0],
    answer.cents,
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

/**
 * `target` is the ratio to reach against the first peer. The others run with --all-peers.
 * `grows` marks the cases that also run at ten times the size, and whose serial share is measured.
 */
export const CASES = [
  { ...race("text", "orders.txt", job("fields"), "readline", 2), grows: true },
  { ...race("quoted CSV", "quoted.csv", job("csv"), "udsv papaparse csv-parse", 2.3), grows: true },
  { ...race("plain CSV", "plain.csv", job("csv"), "udsv", 2), grows: true },
  {
    ...race("two CSV columns", "quoted.csv", job("csv", "--param", "columns=city,cents"), "duckdb", 0.8),
    grows: true,
  },
  { ...race("JSON Lines", "orders.jsonl", job("json"), "readline duckdb", 1.8), grows: true },
  { ...race("JSON array", "orders.json", job("json"), "json-parse duckdb", 1.8), grows: true },
  { ...race("XML", "orders.xml", job("xml"), "saxes", 2.5), grows: true },
  { ...race("small files", "small", job("fields"), "readfile", 1.1), grows: true },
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
    name: "custom format",
    input: "orders.bin",
    ours: job("json", ...lengthPrefixed),
    peers: { "one worker": job("json", ...lengthPrefixed, "--workers", "1") },
    target: 1.6,
  },
  {
    name: "Redis, two workers",
    input: "quoted.csv",
    start: redisWorkers(BIN, here("jobs/csv.job.ts")),
    ours: (path, url) => job("csv", "--redis", url)(path),
    peers: { "two threads": job("csv") },
    target: 0.67,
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
