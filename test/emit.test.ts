/** What becomes of the values that a job emits, and of work that it does not await. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { runJob } from "inputformat";
import { describe, expect, test } from "vitest";
import { cli, jsonLines, script } from "./support/cli.ts";
import { file, folder, jobFile } from "./support/files.ts";

const lines = (count) => file(Array.from({ length: count }, (_, n) => `${n}\n`).join(""));
const SLEEP = 'import { setTimeout as sleep } from "node:timers/promises";';

/** The results of one job as an object in this thread, on threads, and on the command line. */
async function onEveryExecutor(steps, input, top = "") {
  const job = jobFile(steps, top);
  const asList = ({ results }) =>
    results instanceof Map ? [...results].map(([key, value]) => ({ key, value })) : results;
  const [inline, threads, command] = await Promise.all([
    runJob(new Function(`${top}; return { ${steps} }`)(), input, { maxSize: 300 }).then(asList),
    runJob(job, input, { maxSize: 300 }).then(asList),
    cli(["run", job, input]),
  ]);
  expect([threads, jsonLines(command.stdout)]).toEqual([inline, inline]);
  return inline;
}

describe("an emitted value is copied", () => {
  test("one object can be emitted under two keys", async () => {
    const steps =
      "map({ value }, emit) { const s = { n: 1 }; emit(value % 2, s); emit('all', s); }, reduce(a, b) { a.n += b.n; return a; }";
    expect((await onEveryExecutor(steps, lines(500))).map(({ value }) => value.n)).toEqual([250, 500, 250]);
  });

  test("changing a value after emit does not change the output", async () => {
    const steps = "map(_, emit) { o.inner.n++; emit(o); }";
    expect(await onEveryExecutor(steps, lines(3), "const o = { inner: { n: 0 } };")).toEqual(
      [1, 2, 3].map((n) => ({ inner: { n } })),
    );
  });

  test("reduce may keep any part of an emitted value", async () => {
    const steps =
      "map({ value }, emit) { o.n = Number(value); emit(0, [o]); }, reduce: (a, b) => a.concat(b)";
    expect(await onEveryExecutor(steps, lines(3), "const o = {};")).toEqual([
      { key: 0, value: [{ n: 0 }, { n: 1 }, { n: 2 }] },
    ]);
  });

  test("a regular expression's match keeps its groups", async () => {
    const { results } = await runJob({ map: ({ value }, emit) => emit(/(?<n>\d)/.exec(value)) }, lines(1));
    expect([results[0].groups.n, results[0].index]).toEqual(["0", 0]);
  });

  test("Maps, Sets, Dates, bytes, instances and cycles are copied", async () => {
    const value = {
      map: new Map([[1, [1]]]),
      set: new Set([1]),
      date: new Date(1),
      bytes: Buffer.of(1),
      memory: new ArrayBuffer(1),
      own: new (class {
        n = 1;
      })(),
    };
    value.self = value;
    const [copy] = (await runJob({ map: (_, emit) => emit(value) }, lines(1))).results;
    expect(copy).toEqual(value);
    expect(Object.keys(value).filter((name) => copy[name] === value[name])).toEqual([]);
    expect(copy.self).toBe(copy);
  });
});

describe.each([0, 2])("on %i workers, an instance of a class", (workers) => {
  const CLASSES = `class Row { n = 0; twice() { return 2 * this.n; } } class Plain { n = 1; }
    class Hidden { #n = 1; get n() { return this.#n; } } const row = new Row();`;
  const run = (steps) => runJob(jobFile(steps, CLASSES), lines(2), { workers });

  test.each([
    ["(row.n++, row)", [{ n: 1 }, { n: 2 }]],
    ['{ at: new URL("file:///a") }', [{ at: "file:///a" }, { at: "file:///a" }]],
  ])("is taken as %s is at emit", async (value, results) => {
    expect((await run(`map(_, emit) { emit(${value}); }`)).results).toStrictEqual(results);
  });

  test("is folded if it has only data", async () => {
    const { results } = await run(
      "map(_, emit) { emit(0, new Plain()); }, reduce: (a, b) => ({ n: a.n + b.n })",
    );
    expect(results.get(0)).toEqual({ n: 2 });
  });

  test.each([
    ["map(_, emit) { emit(new Hidden()); }", /Hidden cannot be emitted/],
    ["map(_, emit) { emit(0, [row]); }, reduce: (a) => a", /Row cannot be in a fold/],
    ["map(_, emit) { emit(0, 1); }, reduce: () => new Hidden()", /Hidden cannot be in a fold/],
  ])("is refused in %s", (steps, message) => expect(run(steps)).rejects.toThrow(message));

  test("reaches a job's own encode whole", async () => {
    const job = jobFile(
      'map(_, emit) { emit(new Hidden()); }, output: { extension: ".txt", encode: ({ n }) => String(n) }',
      CLASSES,
    );
    expect((await cli(["run", job, lines(2), "-w", String(workers)])).stdout).toBe("11");
  });
});

describe("memory", () => {
  test.each([
    ["output", "map({ value }, emit) { emit({ line: value.slice(0, 40) }); }"],
    [
      "a fold",
      "map({ key, value }, emit) { emit(key % 7, [{ line: value.slice(0, 40) }]); }, reduce: (a, b) => a.concat(b)",
    ],
  ])("strings in %s do not keep their chunks alive", async (_, steps) => {
    const code = `import { runJob } from "inputformat";
      const { results } = await runJob({ ${steps} }, "${file(`${"x".repeat(60_000)}\n`.repeat(1000))}");
      gc();
      console.log([...results.values()].flat().length, process.memoryUsage().heapUsed < 30e6);`;
    expect((await script(code, { flags: ["--expose-gc"] })).stdout).toBe("1000 true\n");
  });

  test("large values stream in flat memory", async () => {
    const code = `import { streamJob } from "inputformat";
      let count = 0;
      for await (const _ of streamJob("${jobFile("map({ value }, emit) { emit(value.padEnd(2 ** 20)); }")}", "${lines(700)}")) count++;
      console.log(count, process.resourceUsage().maxRSS < 600e3);`;
    expect((await script(code, { flags: ["--max-old-space-size=100"] })).stdout).toBe("700 true\n");
  });

  test("one record may emit 200,000 values", async () => {
    const job = jobFile("map(_, emit) { for (let n = 0; n < 200_000; n++) emit(n); }");
    expect((await runJob(job, lines(1))).results).toHaveLength(200_000);
  });

  const GATHER =
    "map({ value }, emit) { emit(0, [{ text: value.padEnd(2000, value) }]); }, reduce(a, b) { for (const item of b) a.push(item); return a; }";
  test.each([
    ["a fold's values in this thread", `{ ${GATHER} }`],
    ["a fold's values on threads", `"${jobFile(GATHER)}"`],
    ["the output of runJob", "{ map({ value }, emit) { emit(value.padEnd(2000, value)); } }"],
    ["the output of one record", "{ map(_, emit) { for (let n = 0; ; n++) emit({ n }); } }"],
  ])("%s, past the heap, is an error and no abort", async (_, job) => {
    const code = `import { runJob } from "inputformat";
      await runJob(${job}, "${lines(100_000)}", { maxSize: 20_000 }).catch((error) => console.log(error.name, error.code));`;
    expect(await script(code, { flags: ["--max-old-space-size=100"] })).toEqual({
      status: 0,
      stdout: "JobError OUT_OF_MEMORY\n",
      stderr: "",
    });
  });
});

describe("JSON output", () => {
  const printed = (value) => cli(["run", jobFile(`map(_, emit) { emit(${value}); }`), lines(1)]);

  test("keeps what JSON.stringify would lose", async () => {
    const value =
      "[-0, { z: -0 }, Object.assign(new RangeError('no'), { code: 7 }), /a/g, new Number(1), new ArrayBuffer(1)]";
    expect((await printed(value)).stdout).toBe(
      '[-0,{"z":-0},{"name":"RangeError","message":"no","code":7},"/a/g",1,{"base64":"AA=="}]\n',
    );
  });

  test.each([
    ["{ order: { when: new Date('x') } }", 'an invalid Date, which is at "order.when"'],
    ["{ sums: [1, 0 / 0] }", 'NaN, which is at "sums.1"'],
    ["{ page: Promise.resolve() }", 'a Promise, which is at "page"'],
    ["[new Map().keys()]", 'a Map Iterator, which is at "0"'],
  ])("refuses %s, and names the key", async (value, message) => {
    expect(await printed(value)).toMatchObject({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining(`line 1: JSON cannot hold ${message}`),
    });
  });

  test("names the key of a fold", async () => {
    const job = jobFile("map(_, emit) { emit('Oslo', NaN); }, reduce: (a) => a");
    expect((await cli(["run", job, lines(1)])).stderr).toContain("under the key 'Oslo'");
  });
});

describe("work that a job does not await", () => {
  const FORGOT = "map({ value }, emit) { [value].forEach(async (v) => { await sleep(100); emit(v); }); }";

  test.each([
    ["an emit after the split", FORGOT],
    [
      "an emit whose error the job catches",
      "map(_, emit) { sleep(50).then(() => emit(1)).catch(() => {}); }",
    ],
    [
      "a rejection a second later",
      "map({ key }) { if (key === 0) sleep(1000).then(() => { throw new Error('stray'); }); }",
    ],
  ])("%s fails the job, and leaves nothing to resume from", async (_, steps) => {
    const job = jobFile(steps, SLEEP);
    const attempt = async (input, options) => {
      const out = folder();
      const { status, stderr } = await cli(["run", job, input, "--out", out], options);
      expect([status, stderr, readdirSync(out)]).toEqual([
        1,
        expect.stringMatching(/^inputformat: .*Return or await.*\n$/),
        ["_plan.json"],
      ]);
    };
    await Promise.all([attempt(lines(5)), attempt("-", { input: "1\n2\n" })]);
  });

  test("a rejection that finish leaves behind fails the command", async () => {
    const stray = "sleep(300).then(() => { throw new Error('stray'); })";
    const job = jobFile(
      `map: (_, emit) => emit(0, 1), reduce: (a) => a, finish() { ${stray}; return [1]; }`,
      SLEEP,
    );
    const out = folder();
    expect([(await cli(["run", job, lines(1), "--out", out])).status, readdirSync(out)]).toEqual([
      1,
      ["_plan.json"],
    ]);
  });

  test("in the calling thread a late emit throws, and takes _SUCCESS back", async () => {
    const out = folder();
    const handlers = () =>
      ["uncaughtException", "unhandledRejection"].map((name) => process.listenerCount(name));
    const before = handlers();
    let late;
    await runJob(
      {
        map(_, emit) {
          late = emit;
          expect(handlers()).toEqual(before);
        },
      },
      lines(1),
      { out },
    );
    expect(() => late(1)).toThrow("after its step had ended");
    expect(existsSync(join(out, "_SUCCESS"))).toBe(false);
  });

  test("is fine if cleanup awaits it, and a timer that never ends only delays the job", async () => {
    const steps =
      "setup: () => [], map({ value }, emit, all) { all.push(sleep(5).then(() => emit(value))); }, cleanup: (all) => Promise.all(all)";
    expect(
      (
        await runJob(
          jobFile(
            steps,
            `${SLEEP} if (!isMainThread) setInterval(() => {}, 99); import { isMainThread } from "node:worker_threads";`,
          ),
          lines(2),
        )
      ).results,
    ).toEqual(["0", "1"]);
  });
});

describe("close", () => {
  async function logOf(map, input = lines(300), options = {}) {
    const log = join(folder({ log: "" }), "log");
    const job = jobFile(
      `setup() { note("setup"); }, ${map}, async close() { await sleep(20); note("close"); }`,
      `${SLEEP} import { appendFileSync } from "node:fs"; import { threadId } from "node:worker_threads";
       const note = (step) => appendFileSync("${log}", JSON.stringify([threadId, step]) + "\\n");`,
    );
    const error = await runJob(job, input, { maxSize: 100, workers: 2, ...options }).then(
      () => undefined,
      ({ code, name }) => (name === "JobError" ? code : name),
    );
    const threads = new Map();
    for (const [thread, step] of jsonLines(readFileSync(log, "utf8")))
      threads.set(thread, `${threads.get(thread) ?? ""}${step} `);
    expect(threads.size).toBeGreaterThan(0);
    for (const steps of threads.values()) expect(steps).toMatch(/^(setup )+close $/);
    return error;
  }

  test("runs once in each thread that ran a split, after its last", async () => {
    expect(await logOf("map() {}")).toBe(undefined);
    expect(await logOf("map() {}", lines(1))).toBe(undefined);
  });

  test.each([
    ["map() { throw new Error('no'); }", "JOB_THREW"],
    ["map() { Promise.reject(new Error('stray')); }", "NOT_AWAITED"],
  ])("runs after a failure: %s", async (map, code) => expect(await logOf(map)).toBe(code));

  test("runs after a cancelled split that does not end", async () => {
    expect(await logOf("map: () => sleep(60_000)", lines(1), { signal: AbortSignal.timeout(1500) })).toBe(
      "TimeoutError",
    );
  });

  test("runs in the calling thread too, and fails the job if it throws", async () => {
    const closed = [];
    await runJob({ map() {}, close: () => sleep(5).then(() => closed.push(1)) }, lines(300), {
      maxSize: 100,
    });
    expect(closed).toEqual([1]);
    const out = folder();
    await expect(
      runJob(jobFile("map() {}, close() { throw new Error('no'); }"), lines(1), { out }),
    ).rejects.toThrow("close() threw");
    expect(existsSync(join(out, "_SUCCESS"))).toBe(false);
  });
});
