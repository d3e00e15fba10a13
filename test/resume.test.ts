import {
  appendFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { defineFormat, FileInputFormat, runJob, TextInputFormat } from "inputformat";
import { describe, expect, test } from "vitest";
import { BIN, cli, run, start } from "./support/cli.ts";
import { contentOf, file, folder, jobFile, project, ROOT, replaceKeepingTimes } from "./support/files.ts";
import { findProgram } from "./support/programs.ts";
import { random } from "./support/random.ts";

/** Every hundredth row is short. */
const ROWS = `n,m\n${Array.from({ length: 3000 }, (_, n) => (n % 100 === 50 ? `${n}\n` : `${n},"x\ny"\n`)).join("")}`;
const partsIn = (out) =>
  readdirSync(out)
    .filter((name) => name.startsWith("part-"))
    .map((name) => readFileSync(join(out, name), "utf8"))
    .join("");

describe("a job that was stopped", () => {
  const SLOW = "format: new lib.CsvInputFormat(), setup: () => new Promise((go) => setTimeout(go, 15))";

  test.each([
    ["parts", "map({ value }, emit) { emit(value); }", 6],
    [
      "a fold",
      "map({ value }, emit) { emit(value.n % 7, [1 / (value.n + 1)]); }, reduce(a, b) { a[0] += b[0]; return a; }",
      4,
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
    utimesSync(join(root, "input"), 1e9, 1e9);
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

  test.each([
    ["an emptied part", "part-00000.jsonl", () => ""],
    ["a part of the right size with zeros in it", "part-00000.jsonl", (bytes) => Buffer.alloc(bytes.length)],
    ["an emptied note", "_progress/0", () => ""],
    [
      "a note with a changed byte",
      "_progress/0",
      (bytes) => bytes.fill(4, bytes.indexOf("records") + 8, bytes.indexOf("records") + 9),
    ],
  ])("makes %s again", async (_, name, damage) => {
    const { root, resume } = await stopped();
    const path = join(root, "out", name);
    writeFileSync(path, damage(readFileSync(path)));
    expect(await resume()).toMatchObject({ records: 3 });
    expect([partsIn(join(root, "out")), readFileSync(join(root, "log"), "utf8")]).toEqual([
      '"t1"\n"t2"\n"t3"\n',
      "1213",
    ]);
  });

  test("makes a damaged part of a complete folder again, and otherwise leaves that alone", async () => {
    const { root, resume } = await stopped();
    await resume();
    const whole = contentOf(join(root, "out"));
    expect(await resume()).toMatchObject({ splits: 0 });
    writeFileSync(join(root, "out/part-00001.jsonl"), "");
    expect(await resume()).toMatchObject({ records: 3 });
    expect([contentOf(join(root, "out")), readFileSync(join(root, "log"), "utf8")]).toEqual([whole, "1232"]);
  });

  test("reads a growing file as far as it was first planned", async () => {
    const { root, resume } = await stopped({ growing: true });
    appendFileSync(join(root, "input"), "4\n");
    expect((await resume()).records).toBe(3);
  });

  test.each([
    ["the input or", (root) => replaceKeepingTimes(join(root, "input"), "7\n8\n9\n")],
    ["the input", (root) => appendFileSync(join(root, "input"), "4\n")],
    ["split sizes", () => ({ maxSize: 4 })],
    ["the params", (root) => ({ params: { root, more: 1 } })],
    ["version 4", (root) => writeFileSync(join(root, "out/_plan.json"), '{"formatVersion":4}')],
  ])("refuses a change: %s", async (what, change) => {
    const { root, resume } = await stopped();
    await expect(resume(change(root))).rejects.toThrow(what);
    expect(existsSync(join(root, "out/_SUCCESS"))).toBe(false);
  });
});

describe("a job's identity", () => {
  const FILES = {
    "package.json": '{ "type": "module", "imports": { "#rate": "./rate.js" } }',
    "job.ts": `import { createRequire } from "node:module";
      import { rate } from "#rate"; import tax from "tax";
      const { fee } = await import(["./fe", "e.js"].join(""));
      const { tip } = createRequire(import.meta.url)("./tip" + ".json");
      // import "./unused.js";
      export default { setup: () => import("./late.js").then(() => import("lazy")), map(_, emit) { emit(rate + tax + fee + tip); } };`,
    "rate.js": "export const rate = 1;",
    "fee.js": "export const fee = 1;",
    "late.js": "export const late = 1;",
    "tip.json": '{ "tip": 1 }',
    "unused.js": "export const unused = 1;",
    "node_modules/tax/index.js": "module.exports = require('deep');",
    "node_modules/deep/index.js": "module.exports = 1;",
    "node_modules/lazy/package.json": '{ "dependencies": { "below": "*" } }',
    "node_modules/lazy/index.js": "",
    "node_modules/below/package.json": '{ "version": "1.0.0" }',
    "tsconfig.json": '{ "compilerOptions": { "useDefineForClassFields": true } }',
    "in.txt": "a\n",
  };
  const resume = (cwd) => cli(["run", "job.ts", "in.txt", "--out", "out", "--resume", "-w", "1"], { cwd });

  test("covers every module that it loads, and no other", async () => {
    const cwd = folder(FILES);
    expect(await resume(cwd)).toMatchObject({ status: 0 });
    for (const name of [
      "rate.js",
      "fee.js",
      "late.js",
      "tip.json",
      "node_modules/deep/index.js",
      "node_modules/below/package.json",
      "tsconfig.json",
      "unused.js",
    ]) {
      writeFileSync(join(cwd, name), FILES[name].replace("1", "2").replace("true", "false"));
      const { stderr } = await resume(cwd);
      expect([name, stderr.includes("the job has changed")]).toEqual([name, name !== "unused.js"]);
      writeFileSync(join(cwd, name), FILES[name]);
    }
  });

  test("leaves out a module that a split imports by a computed name, so that split runs again", async () => {
    const cwd = folder({
      "job.mjs": `export default { async map({ value }, emit) {
        const { tag } = await import("./" + "tag.mjs".slice());
        if (tag === "old" && value === "b") throw new Error("stop");
        emit(tag);
      } };`,
      "tag.mjs": 'export const tag = "old";',
      "in.txt": "a\nb\n",
    });
    const args = ["run", "job.mjs", "in.txt", "--out", "out", "--resume", "--max-size", "1"];
    expect([(await cli(args, { cwd })).status, partsIn(join(cwd, "out"))]).toEqual([1, '"old"\n']);
    writeFileSync(join(cwd, "tag.mjs"), 'export const tag = "new";');
    expect([(await cli(args, { cwd })).status, partsIn(join(cwd, "out"))]).toEqual([0, '"new"\n"new"\n']);
  });

  test("is the same in another folder", async () => {
    const hashes = [];
    for (const cwd of [folder(FILES), folder(FILES)]) {
      await resume(cwd);
      hashes.push(JSON.parse(readFileSync(join(cwd, "out/_plan.json"), "utf8")).job);
    }
    expect(hashes[0]).toBe(hashes[1]);
  });

  const frame = (_, start) => start + 1;
  const syntaxWith = (scan) => ({
    framing: "one",
    head: async () => ({ header: null, first: { offset: 0, state: null } }),
    scanner: scan,
  });
  test.each([
    [
      "decode",
      () => defineFormat({ frame, decode: () => 1 }),
      () => defineFormat({ frame, decode: () => 2 }),
    ],
    [
      "a pattern",
      () => new TextInputFormat({ recordStart: /a/ }),
      () => new TextInputFormat({ recordStart: /b/ }),
    ],
    [
      "a subclass's method",
      () =>
        new (class extends TextInputFormat {
          isSplittable() {
            return true;
          }
        })(),
      () =>
        new (class extends TextInputFormat {
          isSplittable() {
            return false;
          }
        })(),
    ],
    [
      "a syntax",
      () => new FileInputFormat({ syntax: syntaxWith(() => ({ state() {}, scan: () => 1 })) }),
      () => new FileInputFormat({ syntax: syntaxWith(() => ({ state() {}, scan: () => 2 })) }),
    ],
  ])("covers %s in a job object's format", async (_, original, edited) => {
    const [input, out] = [file("ab"), folder()];
    const again = (format) => runJob({ format, map() {} }, input, { out, resume: true });
    await again(original());
    await again(original());
    await expect(again(edited())).rejects.toThrow("the job has changed");
  });
});

test.each([[[]], [["--combine"]], [["--format", "csv"]]])(
  "a job with %j resumes inside its input folder",
  async (flags) => {
    const cwd = folder({ "in/a.txt": "a\n2\n", "in/b.txt": "a\n4\n" });
    const args = [
      "run",
      jobFile("map({ key }, emit) { emit(key); }"),
      "in",
      "--out",
      "in/out",
      "--resume",
      ...flags,
    ];
    await cli(args, { cwd });
    const whole = contentOf(join(cwd, "in/out"));
    rmSync(join(cwd, "in/out/_SUCCESS"));
    expect([await cli(args, { cwd }), contentOf(join(cwd, "in/out"))]).toEqual([
      { status: 0, stdout: "", stderr: "" },
      whole,
    ]);
  },
);

const strace = process.platform === "linux" && findProgram("strace");

test.runIf(strace)("each file is flushed before it is renamed, and the folder before _SUCCESS", async () => {
  const cwd = folder({ "in.txt": "1\n2\n" });
  const args = [
    "run",
    jobFile("map({ key }, emit) { emit(key); }"),
    "in.txt",
    "--out",
    "out",
    "--max-size",
    "2",
  ];
  const env = { ...process.env, UV_USE_IO_URING: "0" };
  await run(strace, ["-fyo", "trace", "-e", "trace=fsync,/^rename", process.execPath, BIN, ...args], {
    cwd,
    env,
  });
  const calls = [
    ...readFileSync(join(cwd, "trace"), "utf8").matchAll(/(fsync)\(\d+<(.*?)>|(rename)\w*\(.*?"(.*?)"/g),
  ].map(([, flush, flushed, , renamed]) => (flush ? `flush ${flushed}` : `rename ${renamed}`));
  const renames = calls.flatMap((call, at) => (call.startsWith("rename") ? [[call, at]] : []));
  expect(renames).toHaveLength(7);
  for (const [call, at] of renames) expect(calls.slice(0, at)).toContain(call.replace("rename", "flush"));
  const [[, plan], [, success]] = renames.slice(-2);
  for (const between of [calls.slice(plan, success), calls.slice(success)])
    expect(between).toContain(`flush ${join(cwd, "out")}`);
});

describe("an output folder of format version 1", () => {
  function stored() {
    const cwd = project({ go: "", mapped: "" });
    cpSync(join(ROOT, "test/stored/output-1"), cwd, { recursive: true });
    utimesSync(join(cwd, "rows.csv"), 1.7e9, 1.7e9);
    for (const plan of ["map", "fold", "object", "finished"].map((out) => join(cwd, out, "_plan.json")))
      writeFileSync(plan, readFileSync(plan, "utf8").replaceAll("/data", cwd));
    const resume = (job, out, ...flags) =>
      cli(["run", job, "rows.csv", "--out", out, "--resume", "-w", "1", ...flags], { cwd });
    return { cwd, resume, mapped: () => readFileSync(join(cwd, "mapped"), "utf8") };
  }
  const WHOLE = partsIn(join(ROOT, "test/stored/output-1/finished"));

  test("goes on with its saved splits, and repeats their bad records", async () => {
    const { cwd, resume, mapped } = stored();
    expect(await resume("map.job.mjs", "map", "--bad-records", "bad")).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("1 bad record"),
    });
    expect([partsIn(join(cwd, "map")), mapped()]).toEqual([WHOLE, "56"]);
  });

  test("resumes a fold and a job object", async () => {
    const { cwd, resume, mapped } = stored();
    await resume("fold.job.mjs", "fold", "--max-size", "8");
    expect(await run("node", ["object.mjs"], { cwd })).toMatchObject({ status: 0 });
    expect([partsIn(join(cwd, "fold")), partsIn(join(cwd, "object")), mapped()]).toEqual([
      '{"key":1,"value":9}\n{"key":0,"value":12}\n',
      WHOLE,
      "5656",
    ]);
  });

  test("has an emptied part made again", async () => {
    const { cwd, resume, mapped } = stored();
    writeFileSync(join(cwd, "map/part-00001.jsonl"), "");
    await resume("map.job.mjs", "map");
    expect([partsIn(join(cwd, "map")), mapped()]).toEqual([WHOLE, "256"]);
  });

  test("is left as it is if it is finished, and is refused if the job or the input has changed", async () => {
    const { cwd, resume, mapped } = stored();
    const before = contentOf(join(cwd, "finished"));
    expect(await resume("map.job.mjs", "finished")).toMatchObject({ status: 0 });
    expect([contentOf(join(cwd, "finished")), mapped()]).toEqual([before, ""]);
    expect((await resume("fold.job.mjs", "map")).stderr).toContain("the job has changed");
    appendFileSync(join(cwd, "rows.csv"), "7,g\n");
    expect((await resume("map.job.mjs", "map")).stderr).toContain("the input or");
  });
});
