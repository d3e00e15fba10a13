/** What an app learns of bad records, and how bad files are set aside. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { CsvInputFormat, FixedLengthInputFormat, JsonInputFormat, readRecords, runJob } from "inputformat";
import { describe, expect, test } from "vitest";
import { cli, jsonLines } from "./support/cli.ts";
import { counting, file, folder, jobFile } from "./support/files.ts";
import { collect, inPieces } from "./support/reading.ts";

const FIELDS = '{ fields: { n: "number", day: "date" } }';
const typed = new CsvInputFormat({ fields: { n: "number", day: "date" } });
const COPY = "map: ({ value }, emit) => emit(value.n)";
const copyJob = jobFile(`format: new lib.CsvInputFormat(${FIELDS}), ${COPY}`);
const rows = (count, bad = []) =>
  `n,day\n${Array.from({ length: count }, (_, n) => (bad.includes(n) ? "x,y\n" : `${n},2025-03-01\n`)).join("")}`;

describe("a bad record", () => {
  const text = rows(1000, [3, 900]);
  const expected = [5, 902].map((line) => ({
    line,
    issues: [
      { field: "n", text: "x" },
      { field: "day", text: "y" },
    ],
  }));
  const INPUTS = {
    "a file": () => file(text),
    gzip: () => file(gzipSync(text), "a.gz"),
    bytes: () => Buffer.from(text),
    "a stream": () => inPieces(Buffer.from(text), 100),
  };

  test.each(Object.keys(INPUTS))("in %s has its line and issues, in a read and in a job", async (kind) => {
    const bad = [];
    const onBadRecord = (error) => bad.push(error);
    await collect(readRecords(typed, INPUTS[kind](), { onBadRecord }));
    await runJob(copyJob, INPUTS[kind](), { onBadRecord, workers: 2, maxSize: 3000 });
    expect(bad).toMatchObject([...expected, ...expected]);
  });

  test.each(Object.keys(INPUTS))(
    "lineOf knows each record of %s, in a last short batch too",
    async (kind) => {
      const reader = readRecords(new CsvInputFormat(), INPUTS[kind](), { chunkSize: 1000 });
      const lines = [];
      for await (const batch of reader.batches(300))
        for (const record of batch) lines.push(await reader.lineOf(record));
      expect(lines).toEqual(Array.from({ length: 1000 }, (_, n) => n + 2));
    },
  );

  test("costs a clean file no reading", async () => {
    const [path, plain, guarded] = [file(rows(1000)), counting(), counting()];
    await collect(readRecords(typed, path, { fs: plain }));
    await collect(readRecords(typed, path, { fs: guarded, onBadRecord() {} }));
    expect(guarded.bytesRead).toBe(plain.bytesRead);
  });

  test("is written with its issues, or with the cause of its rejection", async () => {
    const list = join(folder(), "bad.jsonl");
    const reject =
      '.map((row) => { if (row.n === 1) throw Object.assign(new Error("odd"), { code: "ODD" }); return row; })';
    await cli([
      "run",
      jobFile(`format: new lib.CsvInputFormat(${FIELDS})${reject}, ${COPY}`),
      file(rows(4, [3])),
      "--bad-records",
      list,
    ]);
    expect(jsonLines(readFileSync(list, "utf8"))).toMatchObject([
      { line: 3, cause: { code: "ODD", message: "odd" } },
      expected[0],
    ]);
  });
});

describe("maxBadRecords", () => {
  const input = file(rows(1000, [3, 500, 900]), "a.csv");

  test.each([3, "0.3%"])("%s skips as many", async (maxBadRecords) => {
    expect((await runJob(copyJob, input, { maxBadRecords, maxSize: 3000 })).records).toBe(997);
  });

  test.each([
    [2, 902],
    ["0.2%", 5],
  ])("%s fails at line %s, and completes no output", async (maxBadRecords, line) => {
    for (const option of ["out", "outFile"]) {
      const target = join(folder(), "result");
      await expect(
        runJob(copyJob, input, { maxBadRecords, maxSize: 3000, [option]: target }),
      ).rejects.toMatchObject({ code: "TOO_MANY_BAD_RECORDS", line });
      expect(existsSync(option === "out" ? join(target, "_SUCCESS") : target)).toBe(false);
    }
  });

  test("is --max-bad", async () => {
    const count = (limit) => cli(["count", input, "--fields", "n:number", "--max-bad", limit]);
    expect(await count("1%")).toMatchObject({
      status: 0,
      stdout: "997\n",
      stderr: expect.stringContaining("3 bad records skipped"),
    });
    expect(await count("1")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/line 502: .*--max-bad allows 1\./),
    });
    expect(await count("many%")).toMatchObject({ status: 2 });
  });
});

describe("onBadFile", () => {
  const lines = (from, to) => Array.from({ length: to - from }, (_, n) => `{"n":${from + n}}\n`).join("");
  const range = (from, to) => Array.from({ length: to - from }, (_, n) => from + n);
  const OPTIONS = { maxRecordBytes: 100, layout: "lines" };
  const job = jobFile(
    `format: new lib.JsonInputFormat(${JSON.stringify(OPTIONS)}), map({ value }, emit) { if (value.n < 0) throw new Error("past the fault"); emit(value.n); }`,
  );
  // After its fault, the second file holds a bad record, and one for which the job throws.
  const input = folder({
    "a.jsonl": lines(0, 100),
    "b.jsonl": `${lines(100, 300)}"${"x".repeat(200)}"\n${lines(1000, 1300)}oops\n${lines(1300, 1600)}{"n":-1}\n`,
    "c.jsonl": lines(300, 310),
    "d.jsonl.gz": gzipSync(lines(310, 320)).subarray(0, -4),
    "e.zip": "PK\x03\x04 cut short",
    "f.jsonl": lines(320, 330),
  });
  const BAD = ["b.jsonl", "d.jsonl.gz", "e.zip"].map((name) => join(input, name));

  test("in a read keeps the records before each fault", async () => {
    const bad = [];
    const records = await collect(
      readRecords(new JsonInputFormat(OPTIONS), input, { onBadFile: ({ path }) => bad.push(path) }),
    );
    expect([records.map(({ value }) => value.n), bad.sort()]).toEqual([range(0, 330), BAD]);
  });

  test.each([
    {},
    { workers: 0, maxSize: 500 },
    { workers: 2, maxSize: 700 },
    { workers: 2, maxSize: 900, combine: true },
  ])("in a job with %j keeps the same", async (options) => {
    const bad = [];
    const { results } = await runJob(job, input, { ...options, onBadFile: ({ path }) => bad.push(path) });
    expect([results.sort((a, b) => a - b), bad.sort()]).toEqual([range(0, 330), BAD]);
  });

  test.each([
    ["a.csv", "id\n1\n", "UNKNOWN_COLUMN"],
    ["a.json", `[${'{"n":1},'.repeat(400)}}}]`, "INVALID_JSON"],
    ["a.parquet", "PAR1 and no more", "TRUNCATED"],
    ["a.avro", "Obj\x01 and no more", /AVRO|TRUNCATED/],
    ["a.xml", "<a><b></a>", "TAG_MISMATCH"],
    ["a.xlsx", "PK\x03\x04 and no more", "COMPRESSION"],
  ])("--bad-files lists %s", async (name, content, code) => {
    const [list, path] = [join(folder(), "bad.jsonl"), file(content, name)];
    const { status, stderr } = await cli([
      "count",
      path,
      "--fields",
      "n",
      "--max-size",
      "8",
      "--bad-files",
      list,
    ]);
    expect([status, stderr]).toEqual([0, `inputformat: 1 bad file set aside in ${list}.\n`]);
    expect(jsonLines(readFileSync(list, "utf8"))).toMatchObject([
      { path, code: expect.stringMatching(code) },
    ]);
  });

  test("takes no bad record, and no corrupt data that has given records", async () => {
    const corrupt = gzipSync(rows(50_000), { level: 0 });
    corrupt[corrupt.indexOf("49000,")] = 0x35;
    for (const [content, name, code] of [
      [rows(5, [2]), "a.csv", "FIELD_TYPE"],
      [corrupt, "a.csv.gz", "COMPRESSION"],
    ]) {
      const path = file(content, name);
      await expect(collect(readRecords(typed, path, { onBadFile() {} }))).rejects.toMatchObject({ code });
      await expect(runJob(copyJob, path, { onBadFile() {} })).rejects.toMatchObject({ code });
    }
  });

  test("finishes a job that failed, without its finished parts", async () => {
    const [out, list, log] = ["out", "bad.jsonl", "log"].map((name) => join(folder(), name));
    const logged = jobFile(
      `format: new lib.CsvInputFormat(${FIELDS}), ${COPY}, setup: ({ split }) => appendFileSync(${JSON.stringify(log)}, split.path.at(-5))`,
      'import { appendFileSync } from "node:fs";',
    );
    const args = [
      "run",
      logged,
      folder({ "a.csv": rows(2), "b.csv": "id\n1\n", "c.csv": rows(3) }),
      "--out",
      out,
      "--max-size",
      "1K",
      "--workers",
      "0",
    ];
    expect((await cli(args)).status).toBe(1);
    expect((await cli([...args, "--resume", "--bad-files", list])).status).toBe(0);
    expect(readFileSync(log, "utf8").match(/a/g)).toEqual(["a"]);
    const parts = readdirSync(out).filter((name) => name.startsWith("part"));
    expect(parts.map((name) => readFileSync(join(out, name), "utf8")).join("")).toBe("0\n1\n0\n1\n2\n");
  });
});

test("corrupt gzip data is not set aside, whatever its name", async () => {
  const values = Array.from({ length: 100_000 }, (_, n) => ({ n }));
  const bytes = gzipSync(JSON.stringify(values), { level: 0 });
  bytes.write("}", bytes.indexOf(',{"n":900}'));
  for (const input of [bytes, file(bytes, "a.json")])
    await expect(collect(readRecords(new JsonInputFormat(), input, { onBadFile() {} }))).rejects.toThrow(
      /cannot be set aside/,
    );
});

test("a binary file that only starts as gzip does is set aside", async () => {
  const format = new FixedLengthInputFormat({ recordLength: 4 });
  const input = file(Buffer.from([0x1f, 0x8b, 8, 0, ...Array(101).fill(0xff)]), "a.bin");
  const faults = [];
  const options = { onBadFile: ({ code }) => faults.push(code), onNotice() {} };
  expect(await collect(readRecords(format, input, options))).toHaveLength(26);
  expect((await runJob({ format, map() {} }, input, options)).records).toBe(26);
  expect(faults).toEqual(["TRUNCATED", "TRUNCATED"]);
});
