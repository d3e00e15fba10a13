/** Output whose parts follow `partitionBy` and `partSize`, and not the splits. */
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import {
  CsvInputFormat,
  CsvOutputFormat,
  JsonInputFormat,
  ParquetInputFormat,
  readRecords,
  runJob,
} from "inputformat";
import { expect, test } from "vitest";
import { cli, shell } from "./support/cli.ts";
import { duckdb } from "./support/duckdb.ts";
import { file, folder, jobFile, partsIn } from "./support/files.ts";
import { collect } from "./support/reading.ts";

const range = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const READERS = {
  jsonl: JsonInputFormat,
  json: JsonInputFormat,
  csv: CsvInputFormat,
  parquet: ParquetInputFormat,
};
const valuesAt = async (path, outFormat = "jsonl") =>
  (await collect(readRecords(new READERS[outFormat.replace(".gz", "")]({ partitions: true }), path))).map(
    ({ value }) => value,
  );
const bytesOf = (out) => partsIn(out).map((name) => [name, readFileSync(join(out, name), "latin1")]);
const oneLine = file("x\n");

async function written(values, options, output) {
  const out = join(folder(), "out");
  await runJob({ output, map: (_, emit) => values.forEach(emit) }, oneLine, { out, ...options });
  return out;
}

const rows = range(20_000, (n) => ({ id: `${n}`, note: `note ${(n * 7919) % 10007}`, k: `${n % 3}` }));
const csvOf = (some) => `id,note,k\n${some.map((row) => `${Object.values(row)}\n`).join("")}`;
const csv = csvOf(rows);
const COPY = "format: new lib.CsvInputFormat(), pieces: 50_000, map: ({ value }, emit) => emit(value)";

test.each(["jsonl", "json.gz", "csv", "csv.gz", "parquet"])(
  "%s: a file for each partition, in input order, on any number of workers",
  async (outFormat) => {
    const few = rows.slice(0, 7000);
    for (const input of [file(csvOf(few), "a.csv"), file(gzipSync(csvOf(few)), "a.csv.gz")]) {
      const outs = [];
      for (const workers of [0, 2]) {
        outs.push(join(folder(), "out"));
        await runJob(jobFile(COPY), input, { out: outs.at(-1), outFormat, partitionBy: ["k"], workers });
      }
      expect(readdirSync(outs[1])).toEqual(["_SUCCESS", "_plan.json", "k=0", "k=1", "k=2"]);
      expect(partsIn(outs[1])).toEqual(range(3, (k) => `k=${k}/part-00000.${outFormat}`));
      expect(await valuesAt(outs[1], outFormat)).toEqual(few.toSorted((a, b) => a.k - b.k));
      expect(bytesOf(outs[0])).toEqual(bytesOf(outs[1]));
    }
  },
);

test.each(["jsonl", "csv.gz", "parquet"])(
  "%s: parts have about partSize, whatever the splits",
  async (outFormat) => {
    for (const maxSize of [5000, 2 ** 20]) {
      const out = join(folder(), "out");
      await runJob(jobFile(COPY), file(csv, "a.csv"), {
        out,
        outFormat,
        partSize: 30_000,
        maxSize,
        workers: 0,
      });
      const sizes = partsIn(out).map((name) => statSync(join(out, name)).size);
      expect([sizes.length > 3, sizes.slice(0, -1).filter((size) => size < 24_000 || size > 36_000)]).toEqual(
        [true, []],
      );
      expect(await valuesAt(out, outFormat)).toEqual(rows);
    }
  },
);

test("1,000 partitions from unsorted input are 1,000 files, with few descriptors", async () => {
  const cwd = folder({ "a.csv": `id,k\n${range(30_000, (n) => `${n},${(n * 7) % 1000}\n`).join("")}` });
  const line =
    "ulimit -n 128; inputformat read a.csv --fields id:integer,k --max-size 30K --out out --out-format parquet --partition-by k";
  expect(await shell(line, { cwd })).toEqual({ status: 0, stdout: "", stderr: "" });
  expect(partsIn(join(cwd, "out"))).toHaveLength(1000);
  expect(
    await duckdb(`select count(*), count(*) filter (k <> id * 7 % 1000) from '${cwd}/out/*/*.parquet'`),
  ).toEqual([["30000", "0"]]);
});

test("any value stays one folder inside the output, and comes back", async () => {
  const odd = [
    "../x",
    "a/b",
    "",
    null,
    "..",
    "a=b",
    "50%2F",
    "é 雪",
    "NULL",
    "__HIVE_DEFAULT_PARTITION__",
    "a\\b*?\n",
    "A",
    "a",
  ];
  const out = await written(
    odd.map((k, n) => ({ n, k })),
    { partitionBy: "k", outFormat: "parquet" },
  );
  expect([readdirSync(join(out, "..")), partsIn(out).map((name) => name.split("/").length)]).toEqual([
    ["out"],
    odd.map(() => 2),
  ]);
  expect(readdirSync(out)).toEqual(
    expect.arrayContaining(["k=", "k=..%2Fx", "k=__HIVE_DEFAULT_PARTITION__"]),
  );
  expect((await valuesAt(out, "parquet")).sort((a, b) => a.n - b.n).map(({ k }) => k)).toEqual(odd);
  expect((await duckdb(`select k from '${out}/*/*.parquet' order by n`)).flat()).toEqual(odd);
  // A disk that ignores case has one folder for these two.
  expect(partsIn(out)).toEqual(expect.arrayContaining(["k=A/part-00000.parquet", "k=a/part-00001.parquet"]));
});

test("dates, numbers and missing keys name folders, and the keys leave the columns", async () => {
  const values = [
    { day: new Date("2031-01-01"), n: 1.5, v: 1 },
    { day: new Date("2031-01-01T09:00Z"), n: 2n, v: 2 },
    { n: true, v: 3 },
  ];
  const out = await written(
    values,
    { partitionBy: ["day", "n"] },
    new CsvOutputFormat({ columns: ["n", "v"] }),
  );
  expect(bytesOf(out)).toEqual([
    ["day=2031-01-01/n=1.5/part-00000.csv", "v\n1\n"],
    ["day=2031-01-01T09%3A00%3A00.000Z/n=2/part-00000.csv", "v\n2\n"],
    ["day=__HIVE_DEFAULT_PARTITION__/n=true/part-00000.csv", "v\n3\n"],
  ]);
});

test("a fold's output is partitioned too", async () => {
  const out = join(folder(), "out");
  await runJob(
    jobFile(
      "format: new lib.CsvInputFormat(), map: ({ value }, emit) => emit(value.k, 1), reduce: (a, b) => a + b",
    ),
    file(csv, "a.csv"),
    { out, partitionBy: "key" },
  );
  expect(await valuesAt(out)).toEqual([6667, 6667, 6666].map((value, key) => ({ value, key: `${key}` })));
});

test.each([
  [range(10_001, (n) => ({ k: n, j: 1 })), ["j", "k"], /more than 10000 folders.*k=10000.*not by an id/],
  [range(10_001, (n) => ({ k: new Date(n + 1) })), "k", /holds times/],
  [[{ key: 1 }], "k", /No value has the key "k"/],
  [["text"], "k", /needs values that are objects/],
  [[{ k: [1] }], "k", /cannot be named after \[ 1 \]/],
  [[{ k: "é".repeat(130) }], "k", /more than 255 bytes/],
])("refusal %#: there are no parts", async (values, partitionBy, message) => {
  const out = join(folder(), "out");
  await expect(
    runJob({ map: (_, emit) => values.forEach(emit) }, oneLine, { out, partitionBy }),
  ).rejects.toThrow(message);
  expect([partsIn(out), existsSync(join(out, "_SUCCESS"))]).toEqual([[], false]);
});

test("too many partitions are also found where no thread has seen them all", async () => {
  const cwd = folder({ "a.csv": `k,v\n${range(10_400, (n) => `${n},x\n`).join("")}` });
  const { status, stderr } = await cli(
    ["read", "a.csv", "--out", "out", "--partition-by", "k", "--max-size", "38K", "-w", "2"],
    { cwd },
  );
  expect([status, stderr]).toEqual([
    1,
    expect.stringContaining("--partition-by would make more than 10000 folders"),
  ]);
});

test.each(["csv", "parquet"])("%s cannot be partitioned by all its columns", async (outFormat) => {
  const args = [
    "read",
    file("a,b\n1,x\n", "a.csv"),
    "--out",
    folder(),
    "--out-format",
    outFormat,
    "--partition-by",
    "a,b",
  ];
  expect(await cli(args)).toMatchObject({ status: 2, stderr: expect.stringContaining("names every column") });
});

test("resume maps only the unfinished splits, and makes a lost part again", async () => {
  const cwd = folder({ "a.csv": csv });
  const job = jobFile(
    `format: new lib.CsvInputFormat(), setup: ({ index }) => fs.appendFileSync("${cwd}/log", index + " "),
    map({ value }, emit) { if (value.id === "19999") fs.accessSync("${cwd}/go"); emit.count("rows"); emit(value); }`,
    'import fs from "node:fs";',
  );
  const out = join(cwd, "out");
  const options = { out, outFormat: "parquet", partitionBy: "k", numSplits: 3, resume: true, workers: 1 };
  await expect(runJob(job, join(cwd, "a.csv"), options)).rejects.toThrow("ENOENT");
  expect(partsIn(out)).toEqual([]);
  writeFileSync(join(cwd, "go"), "");
  expect(await runJob(job, join(cwd, "a.csv"), options)).toMatchObject({
    records: 20_000,
    counters: { rows: 20_000 },
  });
  expect([readFileSync(join(cwd, "log"), "utf8"), await valuesAt(out, "parquet")]).toEqual([
    "0 1 2 2 ",
    rows.toSorted((a, b) => a.k - b.k),
  ]);
  const whole = bytesOf(out);
  expect(await runJob(job, join(cwd, "a.csv"), options)).toMatchObject({ splits: 0 });
  rmSync(join(out, "k=1"), { recursive: true });
  await runJob(job, join(cwd, "a.csv"), options);
  expect(bytesOf(out)).toEqual(whole);
});

test("a full disk gives a clear error, and no part", async () => {
  const cwd = folder({ "a.csv": csv });
  const { status, stderr } = await shell(
    "trap '' XFSZ; ulimit -f 100; inputformat read a.csv --max-size 20K --out out --partition-by k",
    { cwd },
  );
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/^inputformat: \S+part-00000.jsonl: Cannot write the output \(EFBIG.*\n$/),
  ]);
  expect(readdirSync(join(cwd, "out"))).toEqual(["_plan.json", "_progress"]);
});

test.each([
  [{ partitionBy: "k" }, /`partitionBy` must be left out unless `out`/],
  [{ out: "o", partitionBy: [] }, /a list of different keys/],
  [{ out: "o", partSize: "1M" }, /`partSize` must be a whole number/],
  [{ out: "o", append: true, resume: true }, /Leave out `resume`/],
  [{ out: "https://127.0.0.1/o" }, /Output cannot go to https:/],
])("%j is refused", (options, message) =>
  expect(runJob({ map() {} }, oneLine, options)).rejects.toThrow(message),
);
