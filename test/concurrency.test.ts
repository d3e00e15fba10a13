/** `concurrency`, `emit.count` and `emit.reject`. */
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { CsvInputFormat, defineJob, runJob, streamJob } from "inputformat";
import { describe, expect, test } from "vitest";
import { cli, jsonLines } from "./support/cli.ts";
import { file, folder, jobFile } from "./support/files.ts";

const range = (count, make = (n) => n) => Array.from({ length: count }, (_, n) => make(n));
const lines = (count) => range(count, (n) => `${n}\n`).join("");
const SLEEP = 'import { setTimeout as sleep } from "node:timers/promises";';

describe("concurrency", () => {
  test.each([
    ["one file", () => file(lines(300))],
    [
      "a file for each record",
      () => folder(Object.fromEntries(range(300, (n) => [`${1000 + n}.txt`, `${n}`]))),
    ],
  ])("%s: so many calls are under way, and the output keeps its order", async (_, input) => {
    let [now, most, release] = [0, 0, () => {}];
    const allUnderWay = new Promise((resolve) => (release = resolve));
    const job = defineJob({
      concurrency: 8,
      setup: () => ({ calls: 0 }),
      async map({ value }, emit, state) {
        const reused = { n: Number(value) };
        most = Math.max(most, ++now);
        emit(reused);
        reused.n = -1;
        if (now === 8) release();
        await allUnderWay;
        await sleep((Number(value) * 7) % 5);
        now--;
        state.calls++;
      },
      cleanup: ({ calls }, emit) => emit.count("calls", calls),
    });
    const { results, counters } = await runJob(job, input());
    expect([most, counters, results]).toEqual([8, { calls: 300 }, range(300, (n) => ({ n }))]);
  });

  test("a slow call does not hold up those after it", async () => {
    let release = () => {};
    const first = new Promise((resolve) => (release = resolve));
    const map = async ({ value }, emit) =>
      emit(value === "0" ? await first : value === "20" ? (release("0") ?? value) : value);
    expect((await runJob({ concurrency: 2, map }, file(lines(30)))).results).toEqual(range(30, String));
  });

  test("a fold takes its values in the order of the records, on threads too", async () => {
    const job = jobFile(
      "concurrency: 32, async map({ value }, emit) { await sleep(value % 3); emit(value % 2, value + ' '); }, reduce: (a, b) => a + b",
      SLEEP,
    );
    const { results, splits } = await runJob(job, file(lines(9000)), { workers: 2 });
    expect([splits, ...results]).toEqual([
      3,
      ...[0, 1].map((key) => [key, range(4500, (n) => `${2 * n + key} `).join("")]),
    ]);
  });

  test("the error is the first in the input, and cleanup waits for the calls", async () => {
    const [events, values] = [[], []];
    const job = {
      concurrency: 4,
      async map({ value }, emit) {
        await sleep([0, 20, 0, 40][value]);
        events.push(value);
        if (value === "1" || value === "2") throw new Error(`at ${value}`);
        emit(value);
      },
      cleanup: () => events.push("cleanup"),
    };
    const reading = (async () => {
      for await (const value of streamJob(job, file(lines(4)))) values.push(value);
    })();
    await expect(reading).rejects.toThrow(/line 2: The job's map\(\) threw Error: at 1/);
    expect([values, events]).toEqual([["0"], ["0", "2", "1", "3", "cleanup"]]);
  });

  test("what a call throws comes before a later fault of the input", async () => {
    const job = {
      format: new CsvInputFormat(),
      concurrency: 4,
      map: () => sleep(20).then(() => Promise.reject(new Error("mine"))),
    };
    for (const options of [{}, { maxBadRecords: 0 }])
      await expect(runJob(job, file("a,b\n1,2\n3\n", "a.csv"), options)).rejects.toThrow(/line 2: .*mine/);
  });

  test("an emit after its call has ended fails the job", async () => {
    const job = jobFile(
      "concurrency: 2, async map({ value }, emit) { if (value === '0') sleep(5).then(() => emit(1)); else await sleep(50); }",
      SLEEP,
    );
    await expect(runJob(job, file(lines(2)))).rejects.toMatchObject({ code: "NOT_AWAITED" });
  });

  test.each([0, 1.5, "8"])("%j is refused", (concurrency) =>
    expect(() => defineJob({ concurrency, map() {} })).toThrow(/`concurrency` must be/),
  );
});

describe("emit.reject and emit.count", () => {
  const text = `id,note\n${range(6000, (n) => (n === 4500 ? "x\n" : `${n},"a\nb"\n`)).join("")}`;
  const FORMAT = 'format: new lib.CsvInputFormat({ fields: { id: "integer" } }), pieces: 9000';
  const BODY =
    'emit.count("seen"); if (value.id % 2000 === 1999) return emit.reject("no such customer"); emit.count("ids", value.id);';
  const JOBS = {
    map: `${FORMAT}, map({ value }, emit) { ${BODY} emit(value.id); }`,
    fold: `${FORMAT}, map({ value }, emit) { ${BODY} emit("n", 1); }, reduce: (a, b) => a + b`,
    concurrent: `${FORMAT}, concurrency: 5, async map({ value }, emit) { await null; ${BODY} emit(value.id); }`,
    helper: `${FORMAT}, map(record, out) { check(record, out); }`,
  };
  const TOP = `function check({ value }, emit) { ${BODY} }`;
  const COUNTS = {
    records: 5996,
    counters: { seen: 5999, ids: 17_997_000 - 4500 - 11_997 },
    badRecords: { REJECTED: 3, FIELD_COUNT: 1 },
  };

  test.each(Object.entries(JOBS))(
    "%s: rejected records are bad ones, in order, with their lines and bytes",
    async (_, steps) => {
      for (const [input, options] of [
        [file(text, "a.csv"), { maxSize: 9000 }],
        [file(gzipSync(text), "a.csv.gz"), {}],
      ]) {
        const bad = [];
        const onBadRecord = ({ code, line, bytes, cause }) =>
          bad.push([code, line, String(bytes), cause?.message]);
        expect(
          await runJob(jobFile(steps, TOP), input, { ...options, onBadRecord, workers: 2 }),
        ).toMatchObject(COUNTS);
        const rejected = (id, line) => ["REJECTED", line, `${id},"a\nb"`, "no such customer"];
        expect(bad).toEqual([
          rejected(1999, 4000),
          rejected(3999, 8000),
          ["FIELD_COUNT", 9002, "x", undefined],
          rejected(5999, 11_999),
        ]);
      }
      await expect(runJob(jobFile(steps, TOP), file(text, "a.csv"), { workers: 0 })).rejects.toMatchObject({
        code: "REJECTED",
        message: expect.stringMatching(/a.csv, line 4000: The job rejected this record: no such customer\.$/),
      });
    },
  );

  test("--stats has the counts, and each split counts once after a resume", async () => {
    const cwd = folder({ "a.csv": text });
    const args = [
      "run",
      jobFile(JOBS.map),
      "a.csv",
      "--max-size",
      "9000",
      "--out",
      "out",
      "--resume",
      "--stats",
      "stats.json",
    ];
    expect(await cli([...args, "--max-bad", "2"], { cwd })).toMatchObject({ status: 1 });
    for (const lost of [undefined, "part-00000.jsonl"]) {
      if (lost) rmSync(join(cwd, "out", lost));
      await cli([...args, "--bad-records", "bad.jsonl"], { cwd });
      expect(JSON.parse(readFileSync(join(cwd, "stats.json"), "utf8"))).toEqual({
        ...COUNTS,
        bytes: text.length,
        splits: 8,
      });
    }
    expect(jsonLines(readFileSync(join(cwd, "bad.jsonl"), "utf8"))[0]).toMatchObject({
      line: 4000,
      text: '1999,"a\nb"',
      cause: { message: "no such customer" },
    });
    writeFileSync(join(cwd, "stats.json"), "mine");
    expect(await cli(args, { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("holds something other than counts"),
    });
  });

  test("any name is a counter's own", async () => {
    const { counters } = await runJob(
      { map: ({ value }, emit) => emit.count(value, 0.5) },
      file("__proto__\nconstructor\n__proto__\n"),
    );
    expect(Object.entries(counters)).toEqual([
      ["__proto__", 1],
      ["constructor", 0.5],
    ]);
  });

  test.each([
    [{ map: (_, emit) => emit.count("n", "1") }, /emit.count\(\) takes a name/],
    [{ map() {}, cleanup: (_, emit) => emit.reject("no") }, /only map\(\) can call it/],
  ])("mistake %# is named", (job, message) => expect(runJob(job, file("x"))).rejects.toThrow(message));
});
