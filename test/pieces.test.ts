/** Input that cannot be cut, mapped on every core. */
import assert from "node:assert";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { gunzipSync, gzipSync } from "node:zlib";
import * as lib from "inputformat";
import { describe, expect, test } from "vitest";
import { cli, shell } from "./support/cli.ts";
import { contentOf, file, folder, jobFile } from "./support/files.ts";
import { findProgram } from "./support/programs.ts";
import { forSeeds } from "./support/random.ts";
import { collect, inPieces } from "./support/reading.ts";
import { SAMPLES, sampleOf } from "./support/samples.ts";

const { readRecords, runJob, streamJob } = lib;
const numbers = (count) => Array.from({ length: count }, (_, n) => `${n}\n`).join("");
const THREADS = "import { threadId } from 'node:worker_threads';";

/** Records, bad records, notices and the first error, in order. */
async function outcome(read) {
  const [events, notices] = [[], {}];
  const options = {
    onBadRecord: ({ code, offset, bytes }) => events.push([code, offset, bytes]),
    onNotice: ({ code, count }) => (notices[code] = (notices[code] ?? 0) + count),
  };
  try {
    for await (const record of read(options)) events.push(record);
    return { events, notices };
  } catch (error) {
    return { events, error: error.message };
  }
}

test.each(Object.keys(SAMPLES))("pieces give a sequential read of %s", (source) => {
  const job = file(
    `import * as lib from "inputformat"; export default ({ pieces }) => ({ format: ${source}, pieces, map: (record, emit) => emit(record) });`,
    "job.mjs",
  );
  const format = new Function("lib", `return ${source}`)(lib);
  return forSeeds(12, async (random) => {
    const { below, pick } = random;
    const text = sampleOf(random, source);
    const zipped = gzipSync(text);
    const bytes = pick([
      zipped,
      zipped,
      zipped.subarray(0, -1 - below(20)),
      Buffer.from(`\ufeff${text}`, "utf16le"),
      Buffer.concat([Buffer.from("\ufeff"), text]),
    ]);
    const [path, size] = [
      bytes[0] === 0x1f && below(2) ? file(bytes, "a.gz") : undefined,
      1 + below(bytes.length),
    ];
    const input = () => path ?? inPieces(bytes, size);
    const pieces = 1 + below(pick([8, 200]));
    const expected = await outcome((options) => readRecords(format, input(), options));
    // Threads take long to start, so most seeds run in this one, which shares a file's pieces only with `out`.
    const onThreads = below(10) === 0;
    const given = onThreads ? job : { format, pieces, map: (record, emit) => emit(record) };
    const got = await outcome((options) =>
      streamJob(given, input(), {
        ...options,
        ...(onThreads && { workers: 1 + below(3), params: { pieces } }),
      }),
    );
    assert.deepStrictEqual(got, expected);
    if (!path || expected.error) return;
    const out = join(folder(), "out");
    await runJob({ format, pieces, map: ({ key }, emit) => emit(key) }, path, {
      out,
      onBadRecord() {},
      onNotice() {},
    });
    assert.strictEqual(
      readFileSync(join(out, "part-00000.jsonl"), "utf8"),
      expected.events.flatMap((event) => ("key" in event ? `${JSON.stringify(event.key)}\n` : [])).join(""),
    );
  });
});

describe("every worker maps", () => {
  const text = numbers(900_000);
  const cwd = folder({
    "a.gz": gzipSync(text),
    "a.txt": text,
    "wide.txt": Buffer.from(`\ufeff${text}`, "utf16le"),
  });
  const job = jobFile(
    "map({ value }, emit) { emit(threadId, Number(value)); }, reduce: (a, b) => a + b, finish: (sums) => [sums.size, [...sums.values()].reduce((a, b) => a + b)]",
    THREADS,
  );

  test.each([
    `inputformat run ${job} a.gz -w 2`,
    `inputformat run ${job} wide.txt -w 2`,
    `cat a.txt | inputformat run ${job} - -w 2`,
    `inputformat run ${job} <(cat a.gz) -w 2`,
  ])("%s", async (line) =>
    expect(await shell(line, { cwd })).toEqual({ status: 0, stdout: "2\n404999550000\n", stderr: "" }),
  );

  test.runIf(findProgram("bzip2"))("bzip2, whose damage is reported as a sequential read does", async () => {
    const one = execFileSync("bzip2", ["-1"], { input: text.slice(0, 2 ** 21), maxBuffer: 2 ** 24 });
    const two = execFileSync("bzip2", ["-9"], { input: text.slice(2 ** 21), maxBuffer: 2 ** 24 });
    const bytes = Buffer.concat([one, two]);
    expect((await runJob(job, file(bytes, "a.bz2"), { workers: 2 })).results).toEqual([2, 404_999_550_000]);
    bytes[one.length >> 1] ^= 4;
    const path = file(bytes, "a.bz2");
    const [alone, shared] = await Promise.all(
      [1, 3].map((workers) => cli(["read", path, "--text", "-w", String(workers)])),
    );
    expect([shared, shared.stderr]).toEqual([alone, expect.stringContaining("bzip2 data is damaged")]);
  });
});

test("a fold has the same bits, and a file the same bytes, whoever decodes", async () => {
  const path = file(gzipSync(numbers(5000)), "a.gz");
  const fold = jobFile(
    "pieces: 999, map({ value }, emit) { emit(value % 3, 1 / (1 + +value)); }, reduce: (a, b) => a + b",
  );
  const map = jobFile("pieces: 999, map({ value }, emit) { if (value > 900) emit({ value }); }");
  for (const input of [path, [file("7\n"), path, file(gzipSync("8"), "b.gz")]]) {
    const runs = await Promise.all(
      [1, 3].map(async (workers) => {
        const out = folder();
        await runJob(map, input, { workers, out, outFormat: "json.gz" });
        const bytes = await collect(streamJob(map, input, { workers, outFormat: "csv.gz" }));
        return [(await runJob(fold, input, { workers })).results, contentOf(out), Buffer.concat(bytes)];
      }),
    );
    expect(runs[1]).toEqual(runs[0]);
    expect(String(gunzipSync(runs[0][2]))).toBe(`value\n${numbers(5000).slice(numbers(901).length)}`);
  }
});

test("who gets pieces", async () => {
  const path = file(gzipSync(numbers(1e6)), "a.gz");
  const steps = { setup: ({ piece }) => piece, map() {}, cleanup: (piece, emit) => emit(piece) };
  class Whole extends lib.TextInputFormat {
    isSplittable() {
      return false;
    }
  }
  const piecesOf = async (more, options) => (await runJob({ ...steps, ...more }, path, options)).results;
  expect(await piecesOf({ pieces: true })).toEqual([0, 1, 2, 3]);
  for (const [more, options] of [
    [{}],
    [{ pieces: false }],
    [{ pieces: true, format: new Whole() }],
    [{ pieces: true }, { maxSize: 999 }],
  ])
    expect(await piecesOf(more, options)).toEqual([undefined]);
});

test("a wrapped format whose createRecordReader is replaced gives each record once", async () => {
  const job = jobFile(
    "format, pieces: 1000, map(_, emit) { emit(0, 1); }, reduce: (a, b) => a + b",
    `const format = new lib.TextInputFormat().map((line) => line), inner = format.createRecordReader;
     format.createRecordReader = (split) => inner(split);`,
  );
  const { results } = await runJob(job, file(gzipSync(numbers(9000)), "a.txt.gz"), { workers: 2 });
  expect(results.get(0)).toBe(9000);
});

test("a pause in a pipe flushes output, and ends no piece", async () => {
  const pipe = new PassThrough();
  const job = jobFile(
    "pieces: 8, setup: ({ piece }) => piece, map({ value }, emit, piece) { emit([piece, value]); }",
  );
  const output = streamJob(job, pipe, { workers: 2 });
  for (const [line, piece] of [
    ["ab", 0],
    ["cd", 0],
    ["ef", 0],
    ["gh", 1],
  ]) {
    pipe.write(`${line}\n`);
    expect((await output.next()).value).toEqual([piece, line]);
  }
  await output.return();
  await expect.poll(() => pipe.destroyed).toBe(true);
});

describe.each([
  ["a map", "emit({ n: value.n });", ""],
  ["a fold", "emit(value.n % 2, 1 / (1 + +value.n));", ", reduce: (a, b) => a + b"],
])("resuming %s", (_, emit, reduce) => {
  const path = file(
    gzipSync(`n,m\n${numbers(3000).replaceAll("\n", ",x\n").replace("\n100,x", "\nshort")}`),
    "a.csv.gz",
  );
  const job = jobFile(
    `format: new lib.CsvInputFormat(), pieces: 2000, map({ value }, emit) { if (value.n === process.env.STOP) throw 1; if (value.n % 500 === 0) console.error(value.n); ${emit} }${reduce}`,
  );
  const run = (out, workers, STOP) =>
    cli(
      [
        "run",
        job,
        path,
        "--out",
        out,
        "--out-format",
        "csv.gz",
        "--resume",
        "-w",
        workers,
        "--bad-records",
        `${out}.bad`,
      ],
      { env: { ...process.env, STOP } },
    );
  const mapped = ({ stderr }) =>
    stderr
      .match(/^\d+$/gm)
      .map(Number)
      .sort((a, b) => a - b);

  test.each(["1", "2"])(
    "skips the finished pieces, and maps again from one that is damaged, on %s",
    async (workers) => {
      const [whole, resumed, damaged] = [0, 1, 2].map(() => join(folder(), "out"));
      await Promise.all([run(whole, workers), run(resumed, workers, "2400"), run(damaged, workers, "2400")]);
      for (const name of readdirSync(join(damaged, "_progress")))
        truncateSync(join(damaged, "_progress", name), 900);
      expect(mapped(await run(resumed, workers))).toEqual([2500]);
      expect(mapped(await run(damaged, "2")).length).toBeGreaterThan(1);
      for (const out of [resumed, damaged]) {
        expect([contentOf(out), existsSync(join(out, "_SUCCESS"))]).toEqual([contentOf(whole), true]);
        expect(JSON.parse(readFileSync(`${out}.bad`, "utf8"))).toMatchObject({ line: 102, text: "short" });
      }
    },
  );
});

test("a resumed job whose pieces have another size maps them all again", async () => {
  const [path, out] = [file(gzipSync(numbers(3000)), "a.gz"), join(folder(), "out")];
  const job = jobFile(
    "pieces: Number(process.env.SIZE), map({ value }, emit) { if (value === process.env.STOP) throw 1; emit(value); }",
  );
  const run = (env) =>
    cli(["run", job, path, "--out", out, "--text", "--resume"], { env: { ...process.env, ...env } });
  expect((await run({ SIZE: "1000", STOP: "2000" })).status).toBe(1);
  expect((await run({ SIZE: "1500" })).status).toBe(0);
  expect(contentOf(out)["part-00000.txt"]).toBe(numbers(3000));
  expect((await run({ SIZE: "1.5" })).stderr).toMatch(/`pieces` must be/);
});

test("a long record across the end of a piece is not lost to damage after it, nor held back by a pause", async () => {
  const text = `${numbers(20_000)}${"x".repeat(70_000)}\n${numbers(100)}`;
  const job = jobFile("pieces: 110_000, map({ value }, emit) { emit(value.length); }");
  const path = file(gzipSync(text).subarray(0, -4), "a.gz");
  for (const workers of [1, 2]) {
    const { events, error } = await outcome(() => streamJob(job, path, { workers }));
    expect([events.length, error]).toEqual([
      20_101,
      expect.stringMatching(/a\.gz, line 20102: The gzip data is damaged/),
    ]);
    const pipe = new PassThrough();
    for (let at = 0; at < text.length; at += 9000)
      setTimeout(() => pipe.write(text.slice(at, at + 9000)), at / 500);
    let count = 0;
    for await (const _ of streamJob(job, pipe, { workers })) if (++count === 20_101) break;
  }
});

test("a total's row is noticed wherever the bytes of a blank row after it are cut", async () => {
  for (let size = 1; size < 16; size++) {
    const input = inPieces(Buffer.from("a,b\nTotal,5\n,\n,"), size);
    const { notices } = await outcome((options) =>
      readRecords(new lib.CsvInputFormat({ delimiter: ",", skipRows: 0, header: true }), input, {
        ...options,
        chunkSize: size,
      }),
    );
    expect(notices.TOTAL_ROW, `${size}`).toBe(1);
  }
});
