import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { CsvInputFormat, defineJob, InputError, runJob, streamJob, TextInputFormat } from "inputformat";
import { describe, expect, test } from "vitest";
import { jsonLines, run } from "./support/cli.ts";
import { file, folder, jobFile, memoryFs, ROOT } from "./support/files.ts";
import { collect } from "./support/reading.ts";

const range = (count) => Array.from({ length: count }, (_, index) => index);
const numbers = file(`${range(1000).join("\n")}\n`);
const small = { maxSize: 200, workers: 3 };
const COPY = "map({ value }, emit) { emit(Number(value)); }";
const SUM = "map({ value }, emit) { emit(value % 2 === 0, Number(value)); }, reduce: (a, b) => a + b";

describe("results", () => {
  test("a fold gives a Map and the counts", async () => {
    expect(await runJob(pathToFileURL(jobFile(SUM)), numbers, small)).toEqual({
      results: new Map([
        [true, 249_500],
        [false, 250_000],
      ]),
      records: 1000,
      counters: {},
      badRecords: {},
      bytes: 3890,
      splits: 20,
    });
  });

  test("output comes in plan order, though the first split is the slowest", async () => {
    const job = jobFile(`setup: ({ index }) => index || new Promise((go) => setTimeout(go, 300)), ${COPY}`);
    expect(await collect(streamJob(job, numbers, small))).toEqual(range(1000));
  });

  test("a reduce that is not commutative merges in plan order", async () => {
    const job = jobFile(
      "map({ value }, emit) { emit(1n, [Number(value)]); }, reduce(a, b) { a.push(...b); return a; }",
    );
    expect(await collect(streamJob(job, numbers, small))).toEqual([{ key: 1n, value: range(1000) }]);
  });

  test("a sum of fractions has the same bits on any number of workers", async () => {
    const job = jobFile(
      "map({ value }, emit) { emit(0, 1 / (Number(value) + 3)); }, reduce: (a, b) => a + b",
    );
    const input = file(range(300_000).join("\n"));
    const [one, three] = [await runJob(job, input, { workers: 1 }), await runJob(job, input, { workers: 3 })];
    expect(one.splits).toBeGreaterThan(3);
    expect(three).toEqual(one);
  });

  test("a job module runs on the threads asked for, and a job object in the calling thread", async () => {
    const job = jobFile(
      "async map(_, emit) { emit(threadId, 1); await sleep(2); }, reduce: (a) => a",
      'import { threadId } from "node:worker_threads"; import { setTimeout as sleep } from "node:timers/promises";',
    );
    expect((await runJob(job, numbers, { ...small, workers: 2 })).results.size).toBe(2);
    const [seen, notices] = [[], []];
    await runJob(defineJob({ map: ({ value }) => seen.push(Number(value)) }), numbers, {
      ...small,
      onNotice: ({ code }) => notices.push(code),
    });
    expect([seen, notices]).toEqual([range(1000), ["ONE_THREAD"]]);
  });

  test("setup, cleanup and finish run in order, with the params", async () => {
    const job = file(
      `import { defineJob } from "inputformat";
       import { twice } from "./helper.ts";
       export default ({ label }: { label: string }) => defineJob({
         setup: () => ({ count: 0 }),
         map(_record, _emit, state) { state.count++; },
         cleanup(state, emit) { emit(label, state.count); },
         reduce: (a, b) => a + b,
         *finish(results) { for (const [key, count] of results) yield [key, twice(count)]; },
       });`,
      "job.ts",
    );
    const root = folder({
      "job.ts": readFileSync(job),
      "helper.ts": "export const twice = (n: number) => 2 * n;",
    });
    expect(
      (await runJob(join(root, "job.ts"), numbers, { ...small, params: { label: "n" } })).results,
    ).toEqual([["n", 2000]]);
  });

  test("Buffers, BigInts, Maps and Dates cross threads as they are", async () => {
    const job = jobFile(
      "map(_, emit) { emit([Buffer.from('ab'), 2n ** 70n, new Map([[1, new Date(0)]])]); }",
    );
    expect((await runJob(job, file("x"))).results).toStrictEqual([
      [Buffer.from("ab"), 2n ** 70n, new Map([[1, new Date(0)]])],
    ]);
  });

  test("splits can stand for the input", async () => {
    const splits = await new TextInputFormat().getSplits(file("1\n2\n3\n"), { maxSize: 2 });
    expect((await runJob(jobFile(COPY), [splits[2], splits[0]])).results).toEqual([3, 1]);
  });

  test("small files are joined, in order", async () => {
    const root = folder(Object.fromEntries(range(300).map((n) => [String(n).padStart(3, "0"), `${n}`])));
    const { results, splits } = await runJob(jobFile(COPY), root);
    expect([results, splits < 10]).toEqual([range(300), true]);
  });

  test("a file system that is an object is what a module job reads", async () => {
    expect((await runJob(jobFile(COPY), numbers, { fs: memoryFs("7\n") })).results).toEqual([7]);
  });

  test("progress rises to the whole input", async () => {
    const seen = [];
    await runJob(jobFile(SUM), numbers, { ...small, onProgress: (progress) => seen.push(progress) });
    expect(seen.map(({ bytes }) => bytes)).toEqual(seen.map(({ bytes }) => bytes).sort((a, b) => a - b));
    expect(seen.at(-1)).toEqual({ records: 1000, bytes: 3890, totalBytes: 3890 });
  });

  test("jobs run from node -e", async () => {
    const code = `import { runJob } from "inputformat"; console.log((await runJob(...process.argv.slice(1))).records)`;
    expect(
      await run("node", ["--input-type=module", "-e", code, jobFile(SUM), numbers], { cwd: ROOT }),
    ).toMatchObject({ stdout: "1000\n" });
  });
});

describe("failures", () => {
  test("the first error in the input is reported, after the records before it and no others", async () => {
    const input = file(
      `a,b\n${range(1000)
        .map((n) => (n === 500 || n === 600 ? "short" : `${n},x`))
        .join("\n")}`,
    );
    const job = jobFile(`format: new lib.CsvInputFormat(), map({ value }, emit) {
      emit(Number(value.a));
      if (value.a === "499") return new Promise((go) => setTimeout(go, 300));
    }`);
    const seen = [];
    const error = await (async () => {
      for await (const value of streamJob(job, input, small)) seen.push(value);
    })().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error).toMatchObject({ code: "FIELD_COUNT", path: input, line: 502, bytes: Buffer.from("short") });
    expect(seen).toEqual(range(500));
  });

  test("a map that throws names the record's line and the job's", async () => {
    const job = jobFile(
      "map({ value }) { if (value === '700') throw Object.assign(new RangeError('no'), { code: 7 }); }",
    );
    const error = await runJob(job, numbers, small).catch((thrown) => thrown);
    expect(error.message).toContain(
      `${numbers}, line 701: The job's map() threw RangeError: no (at ${job}:3)`,
    );
    expect(error.cause).toMatchObject({ name: "RangeError", code: 7 });
  });

  test.each([
    ["map() { process.exit(0); }", "exited with status 0"],
    ["map: () => new Promise(() => {})", "never settle"],
    [
      "map() { Promise.reject(new Error('stray')); return new Promise((go) => setTimeout(go, 50)); }",
      "stray",
    ],
    ["async map() { throw 'a string'; }", "a string"],
    ["setup() { throw new Error('no'); }, map() {}", "setup() threw"],
    ["cleanup() { throw new Error('no'); }, map() {}", "cleanup() threw"],
    [`${SUM}, finish() { throw new Error('no'); }`, "finish() threw"],
    [`${SUM}, finish: () => 5`, "must return a list"],
    ["map(_, emit) { emit({}, 1); }, reduce: (a) => a", "A key must be"],
    ["map(_, emit) { emit(1, []); }, reduce(a, b) { a.push(...b); }", "returned nothing"],
    ["map(_, emit) { emit('key', 1); }", "needs reduce"],
    ["map(_, emit) { emit(() => {}); }", "plain data"],
    ["map(_, emit) { emit('key'); }, reduce: (a) => a", "needs a value"],
    ["map(_, emit) { setTimeout(emit, 150, 1, 1); }, reduce: (a) => a", "after its step had ended"],
    ["*map() {}", "generator"],
    ["map() {}, async reduce() {}", "cannot be async"],
    ["reduce: (a) => a", "needs a map"],
    ["map( {", "job.ts"],
  ])("a job with %s fails", async (steps, message) => {
    await expect(runJob(jobFile(steps), numbers, small)).rejects.toThrow(message);
  });

  test("cleanup is told of the error", async () => {
    const seen = [];
    const job = defineJob({
      format: new CsvInputFormat(),
      setup: () => "state",
      map() {},
      cleanup: (state, _, error) => seen.push(state, error.code),
    });
    await expect(runJob(job, file("a,b\n1\n"))).rejects.toThrow("ragged");
    expect(seen).toEqual(["state", "FIELD_COUNT"]);
  });

  test.each([
    ["waits", "map: () => new Promise((go) => setTimeout(go, 20))"],
    ["never yields", "map() { for (;;); }"],
  ])("a signal cancels a job that %s", async (_, steps) => {
    await expect(runJob(jobFile(steps), numbers, { signal: AbortSignal.timeout(700) })).rejects.toMatchObject(
      { name: "TimeoutError" },
    );
  });

  test("a slow consumer holds the job back, and leaving the loop runs cleanup", async () => {
    const log = join(folder(), "log");
    const job = jobFile(
      `setup: () => ({ count: 0 }), map(_, emit, state) { state.count++; emit("x".repeat(10_000)); },
       cleanup: (state) => writeFileSync(${JSON.stringify(log)}, String(state.count))`,
      'import { writeFileSync } from "node:fs";',
    );
    for await (const _ of streamJob(job, file("\n".repeat(100_000)))) {
      await sleep(500);
      break;
    }
    expect(Number(readFileSync(log, "utf8"))).toBeLessThan(3000);
  });
});

describe("out", () => {
  const partsOf = (out) => readdirSync(out).filter((name) => name.startsWith("part-"));
  const linesOf = (out) =>
    jsonLines(
      partsOf(out)
        .map((name) => readFileSync(join(out, name), "utf8"))
        .join(""),
    );

  test("holds the plan, a part for each split and _SUCCESS", async () => {
    const out = join(folder(), "new/out");
    await runJob(jobFile(COPY), numbers, { out, maxSize: 2000 });
    expect(readdirSync(out)).toEqual(["_SUCCESS", "_plan.json", "part-00000.jsonl", "part-00001.jsonl"]);
    expect(linesOf(out)).toEqual(range(1000));
    expect(JSON.parse(readFileSync(join(out, "_plan.json"), "utf8"))).toMatchObject({
      formatVersion: 3,
      splits: [{ start: 0 }, { start: 2000 }],
    });
  });

  test("takes a fold's results", async () => {
    const out = folder();
    await runJob(jobFile(SUM), numbers, { ...small, out });
    expect(linesOf(out)).toEqual([
      { key: true, value: 249_500 },
      { key: false, value: 250_000 },
    ]);
  });

  test("must be empty", async () => {
    const out = folder({ keep: "mine" });
    await expect(runJob(jobFile(COPY), numbers, { out })).rejects.toThrow("not empty");
    expect(readdirSync(out)).toEqual(["keep"]);
  });

  test("after a failure has only the whole parts before it", async () => {
    const out = folder();
    const job = jobFile(
      "map({ value }, emit) { if (value === '500') throw new Error('no'); emit(Number(value)); }",
    );
    await expect(runJob(job, numbers, { ...small, out })).rejects.toThrow("line 501");
    expect([linesOf(out), existsSync(join(out, "_SUCCESS")), existsSync(join(out, "_temporary"))]).toEqual([
      range(478),
      false,
      false,
    ]);
  });
});

test("a fold's keys and detached strings do not keep their chunks alive", async () => {
  const input = file(
    range(1500)
      .map((n) => `a long enough key ${n}\t${"x".repeat(60_000)}`)
      .join("\n"),
  );
  const code = `import { runJob, detach } from "inputformat";
    const kept = [];
    const map = ({ value }, emit) => { emit(value.slice(0, 24), value.slice(0, 30)); kept.push(detach(value.slice(0, 40))); };
    const { results } = await runJob({ map, reduce: (a) => a }, process.argv[1]);
    gc();
    console.log(JSON.stringify([results.size, kept.length, process.memoryUsage().heapUsed < 30e6]));`;
  const { stdout } = await run("node", ["--expose-gc", "--input-type=module", "-e", code, input], {
    cwd: ROOT,
  });
  expect(JSON.parse(stdout)).toEqual([1500, 1500, true]);
});
