import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { cli, jsonLines, run, shell } from "./support/cli.ts";
import { file, folder, jobFile, ROOT } from "./support/files.ts";

const range = (count) => Array.from({ length: count }, (_, index) => index);
/** Every hundredth row is short. */
const ROWS = `n,m\n${range(3000)
  .map((n) => (n % 100 === 50 ? `${n}\n` : `${n},"x\ny"\n`))
  .join("")}`;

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
    expect(readdirSync(join(cwd, "out"))).toEqual(["_plan.json"]);
  });

  test.each(["read INPUT --text", "run JOB INPUT", "run LOGS INPUT", "plan INPUT --max-size 50 --json"])(
    "a last write to standard output that is cut short: %s",
    async (line) => {
      const command = line
        .replace("INPUT", input)
        .replace("JOB", jobFile("map({ value }, emit) { emit(value); }"))
        .replace("LOGS", jobFile("map() {}, cleanup() { console.log('x'.repeat(9999)); }"));
      const { status, stderr } = await shell(`ulimit -f 8; inputformat ${command} > out`, { cwd: folder() });
      expect([status, stderr]).toEqual([1, expect.stringContaining("Cannot write to standard output")]);
    },
  );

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

  test.runIf(process.platform === "linux")("a failed job leaves no thread and no open file", async () => {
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
        await runJob(job, [gzipped, input], { maxSize: 999, signal: AbortSignal.timeout(800) }).catch(() => {});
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

test("output that was sent before a worker exits is printed", async () => {
  const job = jobFile(
    "map({ value }, emit) { if (value === 'b') process.exit(3); emit(value); return new Promise((go) => setTimeout(go, 150)); }",
  );
  expect(await cli(["run", job, file("a\nb\n")])).toMatchObject({ status: 1, stdout: '"a"\n' });
});
