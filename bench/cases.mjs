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

/** `target` is the ratio to reach against the first peer. The others run with --all-peers. */
export const CASES = [
  { name: "text", input: "orders.txt", ours: job("fields"), peers: peers("readline"), target: 2 },
  {
    name: "quoted CSV",
    input: "quoted.csv",
    ours: job("csv"),
    peers: peers("udsv", "papaparse", "csv-parse"),
    target: 2.3,
  },
  { name: "plain CSV", input: "plain.csv", ours: job("csv"), peers: peers("udsv"), target: 2 },
  {
    name: "two CSV columns",
    input: "quoted.csv",
    ours: job("csv", "--param", "columns=city,cents"),
    peers: peers("duckdb"),
    target: 0.8,
  },
  {
    name: "JSON Lines",
    input: "orders.jsonl",
    ours: job("json"),
    peers: peers("readline", "duckdb"),
    target: 1.8,
  },
  {
    name: "JSON array",
    input: "orders.json",
    ours: job("json"),
    peers: peers("json-parse", "duckdb"),
    target: 1.8,
  },
  { name: "XML", input: "orders.xml", ours: job("xml"), peers: peers("saxes"), target: 2.5 },
  { name: "small files", input: "small", ours: job("fields"), peers: peers("readfile"), target: 1.1 },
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
