// What is measured. `ours` and each peer are arguments to node, given the input's path.
import { join } from "node:path";

const here = (path) => join(import.meta.dirname, path);

const job =
  (name, ...flags) =>
  (path) => [
    here("../bin/inputformat.js"),
    "run",
    here(`jobs/${name}.job.ts`),
    path,
    "--workers",
    "2",
    ...flags,
  ];
const peers = (...names) =>
  Object.fromEntries(names.map((name) => [name, (path) => [here("peers.mjs"), name, path]]));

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
];
