import {
  appendFileSync,
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { runJob } from "inputformat";
import { describe, expect, test } from "vitest";
import { BIN, cli, jsonLines, run, shell, start } from "./support/cli.ts";
import { file, folder, jobFile, ROOT } from "./support/files.ts";
import { random } from "./support/random.ts";

const range = (count) => Array.from({ length: count }, (_, index) => index);
/** Every hundredth row is short. */
const ROWS = `n,m\n${range(3000)
  .map((n) => (n % 100 === 50 ? `${n}\n` : `${n},"x\ny"\n`))
  .join("")}`;
const contentOf = (out) =>
  Object.fromEntries(readdirSync(out).map((name) => [name, readFileSync(join(out, name), "utf8")]));

test("bad records are set aside once each and in order, on any plan", async () => {
  const [input, bad] = [file(ROWS, "a.csv"), join(folder(), "bad.jsonl")];
  for (const flags of [[], ["--max-size", "333", "--workers", "3"]]) {
    expect(await cli(["count", input, "--bad-records", bad, ...flags])).toMatchObject({
      status: 0,
      stdout: "2970\n",
      stderr: expect.stringContaining("30 bad records"),
    });
    const lines = jsonLines(readFileSync(bad, "utf8"));
    expect(lines.map(({ bytes }) => atob(bytes))).toEqual(range(30).map((n) => `${n * 100 + 50}`));
    expect(lines[0]).toMatchObject({
      path: input,
      offset: ROWS.indexOf("\n50\n") + 1,
      reason: expect.stringContaining("--ragged"),
    });
  }
  expect(await cli(["count", input, "--bad-records", input])).toMatchObject({ status: 2 });
  expect(await cli(["count", input, "--bad-records", "/dev/full"])).toMatchObject({ status: 1, stdout: "" });
  expect(await cli(["count", input, "--bad-records", file(ROWS, "b.csv")])).toMatchObject({ status: 2 });
  expect(readFileSync(input, "utf8")).toBe(ROWS);
});

describe("resume", () => {
  const SLOW = "format: new lib.CsvInputFormat(), setup: () => new Promise((go) => setTimeout(go, 15))";

  test.each([
    ["parts", "map({ value }, emit) { emit(value); }", 20],
    [
      "a fold",
      "map({ value }, emit) { emit(value.n % 7, [1 / (value.n + 1)]); }, reduce(a, b) { a[0] += b[0]; return a; }",
      6,
    ],
  ])("%s killed at random moments come out as from an undisturbed run", async (_, steps, kills) => {
    const args = [
      BIN,
      "run",
      jobFile(`${SLOW}, ${steps}`),
      file(ROWS, "a.csv"),
      "--max-size",
      "150",
      "--workers",
      "2",
      "--out",
      "out",
      "--bad-records",
      "bad",
    ];
    const [calm, cwd] = [folder(), folder()];
    await run("node", args, { cwd: calm });
    const { below } = random(1);
    const notes = () =>
      existsSync(join(cwd, "out/_progress")) ? readdirSync(join(cwd, "out/_progress")).length : 0;
    for (let kill = 0; kill < kills; kill++) {
      const before = notes();
      const { child, done } = start("node", [...args, "--resume"], { cwd });
      // Some die while they start, and the others once they have got further.
      if (below(4) === 0) await sleep(below(250));
      else while (notes() === before && child.exitCode === null) await sleep(5);
      await sleep(below(20));
      child.kill("SIGKILL");
      expect((await done).status).toBe(null);
    }
    expect(await run("node", [...args, "--resume"], { cwd })).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("30 bad"),
    });
    expect(await run("node", [...args, "--resume"], { cwd })).toMatchObject({ status: 0 });
    expect(contentOf(join(cwd, "out"))).toEqual(contentOf(join(calm, "out")));
    expect(readFileSync(join(cwd, "bad"), "utf8")).toBe(readFileSync(join(calm, "bad"), "utf8"));
  });

  /** A job that fails at line 3 until it is let through. */
  async function stopped(options = {}) {
    const root = folder({
      "job.mjs": `import { appendFileSync, existsSync } from "node:fs"; import { tag } from "./tag.mjs";
        export default ({ root }) => ({ map({ value }, emit) {
          if (value === "3" && !existsSync(root + "/go")) throw new Error("not yet");
          appendFileSync(root + "/log", value); emit(tag + value);
        } });`,
      "tag.mjs": "export const tag = 't';",
      input: "1\n2\n3\n",
    });
    const base = { out: join(root, "out"), params: { root }, maxSize: 2, workers: 1, ...options };
    const resume = (more) =>
      runJob(join(root, "job.mjs"), join(root, "input"), { ...base, resume: true, ...more });
    await expect(resume()).rejects.toThrow("not yet");
    writeFileSync(join(root, "go"), "");
    return { root, resume };
  }

  test("runs only what is left, and counts all", async () => {
    const { root, resume } = await stopped();
    await expect(resume({ resume: false })).rejects.toThrow("`resume: true`");
    expect(await resume()).toMatchObject({ records: 3, splits: 3 });
    for (const name of ["_SUCCESS", "part-00001.jsonl"]) rmSync(join(root, "out", name));
    await resume();
    expect(readFileSync(join(root, "log"), "utf8")).toBe("1232");
  });

  test("reads a growing file as far as it was first planned", async () => {
    const { root, resume } = await stopped({ growing: true });
    appendFileSync(join(root, "input"), "4\n");
    expect((await resume()).records).toBe(3);
  });

  test.each([
    ["the job", (root) => appendFileSync(join(root, "tag.mjs"), "// edited")],
    ["the input", (root) => appendFileSync(join(root, "input"), "4\n")],
    ["split sizes", () => ({ maxSize: 4 })],
    ["the params", (root) => ({ params: { root, more: 1 } })],
    ["version 2", (root) => writeFileSync(join(root, "out/_plan.json"), '{"formatVersion":2}')],
  ])("refuses a change: %s", async (what, change) => {
    const { root, resume } = await stopped();
    await expect(resume(change(root))).rejects.toThrow(what);
    expect(existsSync(join(root, "out/_SUCCESS"))).toBe(false);
  });
});

describe("failures leave nothing that looks complete", () => {
  const input = file("x\n".repeat(5000));
  const smallHeap = { env: { ...process.env, NODE_OPTIONS: "--max-old-space-size=100" } };

  test.each([
    ["map() { for (const all = []; ; ) all.push({ text: String(Math.random()) }); }", "out of memory"],
    [
      "map({ key }, emit) { for (let n = 0; n < 5000; n++) emit(key * 5000 + n, 1); }, reduce: (a) => a",
      "too many keys",
    ],
    ["map() {}, reduce: (a) => a, finish: () => process.exit(0)", "before its work was done"],
    ["map() {}, reduce: (a) => a, finish: () => new Promise(() => {})", "never settle"],
  ])("%s", async (steps, message) => {
    const out = join(folder(), "out");
    const { status, stderr } = await cli(["run", jobFile(steps), input, "--out", out], smallHeap);
    expect([status, stderr, existsSync(join(out, "_SUCCESS"))]).toEqual([
      1,
      expect.stringContaining(message),
      false,
    ]);
  });

  test("a disk that fills", async () => {
    const [cwd, job] = [folder(), jobFile("map(_, emit) { emit('x'.repeat(999)); }")];
    const { status, stderr } = await shell(
      `trap "" XFSZ; ulimit -f 500; inputformat run ${job} ${input} --out out`,
      { cwd },
    );
    expect([status, stderr]).toEqual([1, expect.stringContaining("Cannot write the output")]);
    expect(readdirSync(join(cwd, "out"))).toEqual(["_plan.json", "_progress"]);
  });

  test("a job object that waits for ever rejects, and does not just let Node exit", async () => {
    const code = `require("inputformat").runJob({ map: () => new Promise(() => {}) }, process.argv[1]).catch((error) => console.log(error.code))`;
    expect((await run("node", ["-e", code, input], { cwd: ROOT })).stdout).toBe("WORKER_DIED\n");
  });

  test.skipIf(process.getuid?.() === 0)("a folder that may not be read", async () => {
    const root = folder({ "a.txt": "x", "locked/": "" });
    chmodSync(join(root, "locked"), 0o300);
    const result = await cli(["count", root]);
    chmodSync(join(root, "locked"), 0o700);
    expect(result).toMatchObject({
      status: 1,
      stdout: "",
      stderr: expect.stringMatching(/locked: .*permission denied/),
    });
  });

  test.runIf(process.platform === "linux")("nor a thread or an open file", async () => {
    const jobs = [
      "map() { process.exit(1); }",
      "map() { throw 1; }",
      "map: () => new Promise(() => {})",
      "map() { for (;;); }",
    ].map((steps) => jobFile(steps));
    const code = `import { readdirSync } from "node:fs"; import { runJob } from "inputformat";
      const [input, gzipped, ...jobs] = process.argv.slice(1);
      const counts = [];
      for (const job of [jobs[0], ...jobs]) {
        await runJob(job, [gzipped, input], { maxSize: 999, signal: AbortSignal.timeout(1500) }).catch(() => {});
        counts.push(["fd", "task"].map((name) => readdirSync("/proc/self/" + name).length).join());
      }
      console.log(new Set(counts).size);`;
    const args = [
      "--input-type=module",
      "-e",
      code,
      input,
      file(gzipSync("x\n".repeat(1e6)), "a.gz"),
      ...jobs,
    ];
    expect((await run("node", args, { cwd: ROOT })).stdout).toBe("1\n");
  });
});

describe("limits refuse under a 1 GB heap", () => {
  const endless = (top, piece) =>
    Buffer.concat([gzipSync(top), ...Array(300).fill(gzipSync(Buffer.alloc(2 ** 20, piece)))]);

  test.each([
    ["a.txt.gz", "", "x", "longer than 268435456"],
    ["a.csv.gz", 'a\n"', "1\n", "longer than 16777216"],
    ["a.json.gz", '{"a":[', "1,", "--select"],
    ["a.json.gz", "", "[", "1000 levels"],
    ["a.xml.gz", "<d>", "<aa>", "1000 levels"],
  ])("%s of %j and then %j without end", async (name, top, piece, message) => {
    const env = { ...process.env, NODE_OPTIONS: "--max-old-space-size=1024" };
    expect(await cli(["count", file(endless(top, piece), name)], { env })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(message),
    });
  });
});
