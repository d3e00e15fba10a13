/** Pools of threads, and what a thread does before and after its part in a run. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { threadId } from "node:worker_threads";
import { build } from "esbuild";
import { createPool, defineJob, runJob, streamJob } from "inputformat";
import { describe, expect, onTestFinished, test } from "vitest";
import { cli, script } from "./support/cli.ts";
import { file, folder, jobFile } from "./support/files.ts";

const TOP = 'import { threadId } from "node:worker_threads"; import { appendFileSync } from "node:fs";';
const input = file("a\nb\nc\nd\n");
const whoRuns = (steps = "") => jobFile(`map(_, emit) { emit(threadId); }, ${steps}`, TOP);
const threadsOf = async (job, options, from = input) => (await runJob(job, from, options)).results;

function poolOf(workers) {
  const pool = createPool({ workers });
  onTestFinished(() => pool.close());
  return pool;
}

describe("a pool", () => {
  test("serves many runs at once, of any jobs, on its own threads alone", async () => {
    const [pool, jobs] = [poolOf(2), [whoRuns(), whoRuns()]];
    const runs = Array.from({ length: 20 }, (_, n) => threadsOf(jobs[n % 2], { pool, maxSize: 2 }));
    const results = await Promise.all(runs);
    expect(results.map(({ length }) => length)).toEqual(Array(20).fill(4));
    expect(new Set(results.flat()).size).toBe(2);
  });

  test("gives each run its own params, and calls open and close around it", async () => {
    const [pool, log] = [poolOf(1), file("")];
    const job = file(
      `${TOP} const note = (text) => appendFileSync(${JSON.stringify(log)}, text + " ");
       export default ({ name }) => ({
         open: () => note("open " + name), map: () => note(name), close: () => note("close " + name) });`,
      "job.mjs",
    );
    const two = file("x\ny\n");
    await Promise.all(["a", "b"].map((name) => runJob(job, two, { pool, params: { name }, maxSize: 2 })));
    expect(readFileSync(log, "utf8")).toMatch(/^(open (\w) \2 \2 close \2 ){2}$/);
  });

  test.each([
    ["keeps", "whose job threw", "map() { throw new Error('no'); }"],
    ["keeps", "whose job has open and close", "map() {}, open() {}, close() {}"],
    ["drops", "that ran the close of a job without open", "map() {}, close() {}"],
    ["drops", "whose close threw", "map() {}, open() {}, close() { throw new Error('no'); }"],
    ["drops", "that exited", "map() { process.exit(3); }"],
    ["drops", "that is stuck", "map: () => new Promise(() => {})"],
    ["drops", "that is still busy after a failure", "map() { setInterval(() => {}, 9); throw 1; }"],
  ])("%s a thread %s", async (verdict, _, steps) => {
    const [pool, probe] = [poolOf(1), whoRuns()];
    const [before] = await threadsOf(probe, { pool });
    await runJob(jobFile(steps), input, { pool }).catch(() => {});
    const [after] = await threadsOf(probe, { pool });
    expect(after === before ? "keeps" : "drops").toBe(verdict);
  });

  test.each([
    ["setInterval(() => {}, 1000);", "map: () => new Promise(() => {})", "WORKER_DIED"],
    ["process.on('uncaughtException', () => {});", "map() { Promise.reject(new Error()); }", "NOT_AWAITED"],
    ["process.on('unhandledRejection', () => {});", "map() { Promise.reject(new Error()); }", "NOT_AWAITED"],
  ])("keeps a thread for a job with %s but hides no fault of another", async (top, faulty, code) => {
    const [pool, job] = [poolOf(1), jobFile("map(_, emit) { emit(threadId); }", TOP + top)];
    expect(await threadsOf(job, { pool })).toEqual(await threadsOf(job, { pool }));
    await expect(runJob(jobFile(faulty), input, { pool })).rejects.toMatchObject({ code });
  });

  test("does not fail a run for the late emit of an earlier one", async () => {
    const pool = poolOf(1);
    const [before] = await threadsOf(
      jobFile("map(_, emit) { emit(threadId); globalThis.late = emit; }", TOP),
      { pool },
    );
    const warned = file("");
    const next = jobFile(
      "map(_, emit) { setImmediate(late); emit(threadId); return new Promise(setImmediate); }",
      `${TOP} process.emitWarning = ({ code }) => appendFileSync(${JSON.stringify(warned)}, code);`,
    );
    expect(await threadsOf(next, { pool }, file("a\n"))).toEqual([before]);
    expect(readFileSync(warned, "utf8")).toBe("NOT_AWAITED");
    expect(await threadsOf(whoRuns(), { pool })).not.toContain(before);
  });

  test("refuses a bare number as its options", () => {
    expect(() => createPool(4)).toThrow("{ workers: 4 }");
  });

  test("outlives a cancelled run that never yields", async () => {
    const pool = poolOf(1);
    const signal = AbortSignal.timeout(500);
    await expect(runJob(jobFile("map() { for (;;); }"), input, { pool, signal })).rejects.toThrow("timeout");
    expect(await threadsOf(whoRuns(), { pool })).toHaveLength(4);
  });

  test("lets one run feed another, though it has one thread", async () => {
    const pool = poolOf(1);
    const first = streamJob(jobFile("map({ value }, emit) { emit(value + value); }"), input, {
      pool,
      outFormat: "text",
    });
    const { results } = await runJob(jobFile("map({ value }, emit) { emit(value); }"), first, { pool });
    expect(results).toEqual(["aa", "bb", "cc", "dd"]);
  });

  test("waits for its runs when it is closed, and then refuses more", async () => {
    const pool = createPool({ workers: 1 });
    const running = threadsOf(whoRuns(), { pool });
    await pool[Symbol.asyncDispose]();
    expect(await running).toHaveLength(4);
    await expect(threadsOf(whoRuns(), { pool })).rejects.toThrow("has been closed");
  });

  test("leaks no thread, descriptor or memory, and does not keep the process alive", async () => {
    const code = `import { createPool, runJob } from "inputformat"; import { readdirSync } from "node:fs";
      const pool = createPool({ workers: 2 });
      const job = ${JSON.stringify(jobFile("map(_, emit) { emit(0, process.memoryUsage().heapUsed); }, reduce: Math.min"))};
      async function after(runs) {
        let inWorker = Infinity;
        for (let n = 0; n < runs; n++) {
          await runJob(job, "missing.txt", { pool }).catch(() => {});
          const heap = (await runJob(job, ${JSON.stringify(input)}, { pool })).results.get(0);
          if (n > runs - 200) inWorker = Math.min(inWorker, heap);
        }
        gc();
        const counts = ["task", "fd"].map((kind) => readdirSync("/proc/self/" + kind).length);
        return [...counts, process.memoryUsage().heapUsed, inWorker];
      }
      // The first runs add most of a megabyte of compiled code.
      const [a, b] = [await after(1500), await after(1000)];
      console.log(b[0] - a[0], b[1] - a[1], b[2] - a[2] < 6e5, b[3] - a[3] < 8e6);`;
    expect(await script(code, { flags: ["--expose-gc"] })).toEqual({
      status: 0,
      stdout: "0 0 true true\n",
      stderr: "",
    });
  });
});

test("a job that ends while its threads load it leaves no descriptor open", async () => {
  const code = `import { runJob } from "inputformat"; import { readdirSync } from "node:fs";
    const fail = () => runJob(${JSON.stringify(file("export default { map() {} };", "j.mjs"))}, "missing.txt").catch(() => {});
    await fail();
    const before = readdirSync("/proc/self/fd").length;
    for (let n = 0; n < 15; n++) await fail();
    console.log(readdirSync("/proc/self/fd").length - before);`;
  expect((await script(code)).stdout).toBe("0\n");
});

describe("where a job runs", () => {
  test("workers: 0 is the calling thread", async () => {
    expect(await threadsOf(whoRuns(), { workers: 0 })).toEqual(Array(4).fill(threadId));
    expect((await cli(["run", whoRuns(), input, "-w", "0"])).stdout).toBe("0\n".repeat(4));
  });

  test.each([
    ["a Buffer", (text) => Buffer.from(text)],
    ["a Blob", (text) => new Blob([text])],
  ])("%s runs on threads", async (_, make) => {
    const results = await threadsOf(whoRuns(), { workers: 2 }, make("a line of text\n".repeat(100_000)));
    expect([results.length, results.includes(threadId)]).toEqual([100_000, false]);
  });

  test("an app whose bundler took the package in is told so", async () => {
    const outfile = join(folder(), "app.cjs");
    const contents = `require("inputformat").runJob(${JSON.stringify(whoRuns())}, ${JSON.stringify(input)}).catch((error) => console.log(error.message));`;
    const stdin = { contents, resolveDir: import.meta.dirname };
    await build({
      stdin,
      bundle: true,
      platform: "node",
      outfile,
      external: ["bullmq", "ioredis"],
      logLevel: "error",
    });
    expect((await script(`import ${JSON.stringify(outfile)};`)).stdout).toContain(
      "mark inputformat as external",
    );
  });
});

describe("work that a run leaves going", () => {
  test("is waited for, with a notice, so that a very late emit fails the job", async () => {
    const [out, codes] = [folder(), []];
    const job = jobFile("map({ value }, emit) { setTimeout(emit, 2500, value); }");
    const running = runJob(job, input, { out, workers: 1, onNotice: ({ code }) => codes.push(code) });
    await expect(running).rejects.toMatchObject({ code: "NOT_AWAITED" });
    expect([codes, readdirSync(out)]).toEqual([["STILL_BUSY"], ["_plan.json"]]);
  });

  test("is waited for once what the module started has ended, though Node does not list it", async () => {
    const top = 'import { pbkdf2 } from "node:crypto"; const timer = setInterval(() => {}, 1000);';
    const job = jobFile(
      "map(_, emit) { clearInterval(timer); pbkdf2('a', 'b', 5e5, 32, 'sha256', emit); }",
      top,
    );
    await expect(runJob(job, file("a\n"), { workers: 1 })).rejects.toMatchObject({ code: "NOT_AWAITED" });
  });

  test("fails the job if it never ends", async () => {
    const { status, stderr } = await cli(["run", jobFile("map() { setInterval(() => {}, 1000); }"), input]);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/30 s after its last split \(Timeout\)/)]);
  });

  test.each([
    ["the module", "", "setInterval(() => {}, 1000);"],
    ["open", "open() { setInterval(() => {}, 1000); }", ""],
  ])("does not include what %s started", async (_, steps, top) => {
    expect(await cli(["run", jobFile(`map() {}, ${steps}`, top), input])).toEqual({
      status: 0,
      stdout: "",
      stderr: "",
    });
  });
});

test.each([
  [{ pieces: "false" }, "pieces"],
  [{ url: "./job.ts" }, "url"],
  [{ output: "out.csv" }, "outFile"],
  [{ open: true }, "open"],
])("a job with %j is refused", (more, word) => {
  expect(() => defineJob({ map() {}, ...more })).toThrow(
    expect.objectContaining({ name: "OptionError", message: expect.stringContaining(word) }),
  );
});

test.each([new Map(), new Date(0), NaN, 1n, [undefined], () => {}])(
  "params that hold %o are refused",
  async (x) => {
    const running = runJob({ map() {} }, input, { params: { deep: { x } } });
    await expect(running).rejects.toThrow(/must be JSON.*params\.deep\.x/);
  },
);

test("an empty list as input, and a URL for bad records, say what is wrong", async () => {
  await expect(runJob({ map() {} }, [])).rejects.toThrow(/empty/);
  expect((await cli(["count", input, "--bad-records", "s3://bucket/bad"])).stderr).toMatch(/local/);
});
