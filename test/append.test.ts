/** `append`: each file's records are in the output once, whatever happens between and during runs. */

import { once } from "node:events";
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { CombineFileInputFormat, CsvInputFormat, JsonInputFormat, readRecords, runJob } from "inputformat";
import { expect, onTestFinished, test } from "vitest";
import { BIN, cli, run } from "./support/cli.ts";
import { folder, partsIn } from "./support/files.ts";
import { forSeeds } from "./support/random.ts";
import { collect } from "./support/reading.ts";

const range = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const drop = (...ids) => `id,k\n${ids.map((id) => `${id},${id % 2}\n`).join("")}`;
const copy = {
  format: new CsvInputFormat({ fields: { id: "integer", k: "string" } }),
  map({ value }, emit) {
    emit.count("rows");
    emit(value);
  },
};
const append = (cwd, options = {}, input = "in", job = copy) =>
  runJob(
    job,
    [input].flat().map((path) => join(cwd, path)),
    { out: join(cwd, "out"), append: true, ...options },
  );
const idsIn = async (cwd) =>
  (await collect(readRecords(new JsonInputFormat(), join(cwd, "out")))).map(({ value }) => value.id);
const sorted = (ids) => ids.toSorted((a, b) => a - b);

test("each run adds only the new files, after the older parts", async () => {
  const cwd = folder({ "in/b.csv": drop(1, 2) });
  expect(await append(cwd)).toMatchObject({ records: 2 });
  expect(await append(cwd)).toMatchObject({ records: 0, splits: 0 });
  writeFileSync(join(cwd, "in/a.csv"), drop(3));
  expect(await append(cwd, {}, "in/*.csv", { ...copy, close() {} })).toMatchObject({ records: 1 });
  expect([await idsIn(cwd), readdirSync(join(cwd, "out"))]).toEqual([
    [1, 2, 3],
    ["_SUCCESS", "_plan.json", "part-00000.jsonl", "part-00001.jsonl"],
  ]);
});

test("the input may move, and its files may go", async () => {
  const cwd = folder({ "in/x/a.csv": drop(1), "in/y/a.csv": drop(2) });
  await append(cwd);
  renameSync(join(cwd, "in"), join(cwd, "moved"));
  expect(await append(cwd, {}, "moved")).toMatchObject({ records: 0 });
  for (const name of ["x", "y"]) rmSync(join(cwd, "moved", name, "a.csv"));
  for (const input of ["moved", "moved/**/*.csv"])
    expect(await append(cwd, {}, input)).toMatchObject({ records: 0 });
  expect(await cli(["read", "moved", "--fields", "id", "--out", "out", "--append"], { cwd })).toMatchObject({
    status: 0,
    stderr: "",
  });
  await expect(append(cwd, {}, "misspelt/*.csv")).rejects.toMatchObject({ code: "NOT_FOUND" });
  expect(await idsIn(cwd)).toEqual([1, 2]);
});

test("an input that moves may also be named from higher up, or through a link", async () => {
  const cwd = folder({ "in/2031/01/a.csv": drop(1) });
  await append(cwd, {}, "in/2031/01");
  renameSync(join(cwd, "in"), join(cwd, "moved"));
  symlinkSync(join(cwd, "moved"), join(cwd, "link"));
  for (const input of ["moved", "link/2031", "moved/2031/01/a.csv"]) await append(cwd, {}, input);
  expect(await idsIn(cwd)).toEqual([1]);
});

function alike(files) {
  const cwd = folder(files);
  for (const name of Object.keys(files)) utimesSync(join(cwd, name), 1e9, 1e9);
  return cwd;
}

test("a file that was taken stands for only one of those that are equal to it", async () => {
  const cwd = alike({ "q/d1/x.csv": drop(1), "q/d2/x.csv": drop(1) });
  for (const input of ["q/d1", "q/d2", "q", "q"]) await append(cwd, {}, input);
  expect(await idsIn(cwd)).toEqual([1, 1]);
});

test("files of one name, size and time are told apart by their content", () =>
  forSeeds(6, async ({ pick, below }) => {
    const cwd = folder();
    const [ids, padding] = [[], pick(["", "0,0\n".repeat(20_000)])];
    let root = "in";
    for (const [at, place] of ["", "a", "b", "a/b", "b/a"].entries()) {
      const path = join(cwd, root, place, "x.csv");
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, `id,k\n${padding}${at + 1},0\n`);
      utimesSync(path, 1e9, 1e9);
      ids.push(at + 1);
      if (below(3) === 0) {
        renameSync(join(cwd, root), join(cwd, `${root}2`));
        root += "2";
      }
      const input = pick([root, join(root, place)]);
      const refusal = await append(cwd, {}, input).then(
        () => undefined,
        (error) => error,
      );
      // Only a name that another file has had may be refused, and the remedy is the whole folder.
      if (refusal)
        expect([input === root, refusal.message]).toEqual([
          false,
          expect.stringContaining("give both as the input"),
        ]);
      if (refusal || at === 0) await append(cwd, {}, root);
      expect(sorted((await idsIn(cwd)).filter(Boolean))).toEqual(ids);
      if (below(3) === 0) rmSync(join(cwd, root, place, "x.csv"));
    }
  }));

test("a file that a plain run took is asked about if it moves before an appending run has seen it", async () => {
  const cwd = folder({ "in/a.csv": drop(1), "in/old/": "" });
  const [first, second] = ["in/a.csv", "in/old/a.csv"].map((name) => join(cwd, name));
  await append(cwd, { append: false });
  renameSync(first, second);
  await expect(append(cwd)).rejects.toThrow(/put it back and append once/);
  renameSync(second, first);
  await append(cwd);
  renameSync(first, second);
  await append(cwd);
  expect(await idsIn(cwd)).toEqual([1]);
});

test.each([
  ["moved to the folder beside its own", (at) => renameSync(at("new/x.csv"), at("done/x.csv"))],
  ["renamed", (at) => renameSync(at("new/x.csv"), at("new/y.csv"))],
  ["linked to from an earlier name", (at) => symlinkSync(at("new/x.csv"), at("current.csv"))],
])("a file that is %s is not taken again", async (_, change) => {
  const cwd = folder({ "in/new/x.csv": drop(1), "in/done/": "" });
  await append(cwd);
  change((name) => join(cwd, "in", name));
  for (const _ of [1, 2]) await append(cwd);
  expect(await idsIn(cwd)).toEqual([1]);
});

test.each(["x.csv", "old/x.csv", "x-1.csv"])("a file that has grown is refused as %s", async (name) => {
  const cwd = folder({ "in/x.csv": drop(...range(20_000, Number)), "in/old/": "" });
  await append(cwd);
  appendFileSync(join(cwd, "in/x.csv"), "2,0\n");
  renameSync(join(cwd, "in/x.csv"), join(cwd, "in", name));
  await expect(append(cwd)).rejects.toThrow(/has grown since its first \d+ bytes/);
});

test("a file that was empty is taken once it has been filled", async () => {
  const cwd = folder({ "in/x.csv": "" });
  await append(cwd);
  utimesSync(join(cwd, "in/x.csv"), 1e9, 1e9);
  await append(cwd);
  appendFileSync(join(cwd, "in/x.csv"), drop(1));
  for (const _ of [1, 2]) await append(cwd);
  expect(await idsIn(cwd)).toEqual([1]);
});

test("a file that has only another time is said to be the one that was taken", async () => {
  const cwd = folder({ "in/x.csv": drop(1) });
  await append(cwd);
  utimesSync(join(cwd, "in/x.csv"), 1e9, 1e9);
  await expect(append(cwd)).rejects.toThrow(/another time .* seems to be the same/);
});

test("a zip archive that has changed is refused under any name, and a copy of it is new", async () => {
  const zipOf = (id) => zipSync({ "x.csv": Buffer.from(drop(id)) });
  const cwd = folder({ "in/a.zip": zipOf(1) });
  const [a, b, c] = ["a", "b", "c"].map((name) => join(cwd, `in/${name}.zip`));
  await append(cwd);
  writeFileSync(a, zipOf(22));
  renameSync(a, b);
  await expect(append(cwd)).rejects.toThrow(/copy its archive to a new name/);
  cpSync(b, c);
  rmSync(b);
  await append(cwd);
  expect(await idsIn(cwd)).toEqual([1, 22]);
});

test("a URL with a new ETag is looked at again", async () => {
  let id = 1;
  const server = createServer((_, response) =>
    response.writeHead(206, { etag: `"${id}"`, "content-range": "bytes 0-8/9" }).end(drop(id)),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const [url, options] = [`http://127.0.0.1:${server.address().port}/x.csv`, { out: folder(), append: true }];
  await runJob(copy, url, options);
  id++;
  await expect(runJob(copy, url, options)).rejects.toThrow(/has changed since/);
});

test("another file at a path that was taken is refused, though it has the same size and time", async () => {
  const cwd = alike({ "in/x.csv": drop(1), "next.csv": drop(2) });
  await append(cwd);
  renameSync(join(cwd, "next.csv"), join(cwd, "in/x.csv"));
  await expect(append(cwd)).rejects.toThrow(/give it a new name/);
  renameSync(join(cwd, "in/x.csv"), join(cwd, "in/y.csv"));
  await append(cwd);
  expect(await idsIn(cwd)).toEqual([1, 2]);
});

test("URLs that only their folder or their query tells apart are not taken for one", async () => {
  const server = createServer(({ url }, response) =>
    url.includes("?")
      ? response
          .writeHead(206, { etag: '"same"', "content-range": "bytes 0-8/9" })
          .end(drop(Number(url.at(-1))))
      : response.writeHead(403).end(),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const cwd = folder();
  const appendUrls = (...paths) =>
    runJob(
      copy,
      paths.map((path) => `http://127.0.0.1:${server.address().port}/${path}`),
      { out: join(cwd, "out"), append: true },
    );
  for (const path of ["a/x.csv?key=a1", "a/x.csv?key=b1", "moved/x.csv?key=c1", "b/x.csv?key=d2"])
    await appendUrls(path);
  await expect(appendUrls("b/x.csv?day=3")).rejects.toThrow(/download it under a new name/);
  await expect(appendUrls("3/x.csv?day=1", "3/x.csv?day=2")).rejects.toThrow(/differ only in that/);
  expect(await idsIn(cwd)).toEqual([1, 2]);
});

test("where two files could be the one that has moved, the run is refused until the new one is renamed", async () => {
  const cwd = alike({ "old/x.csv": drop(1), "in/d1/x.csv": drop(1), "in/d2/x.csv": drop(1) });
  await append(cwd, {}, "old");
  await expect(append(cwd)).rejects.toThrow(/d1.x.csv.*d2.x.csv both have the name, size, time and content/);
  renameSync(join(cwd, "in/d2/x.csv"), join(cwd, "in/d2/y.csv"));
  await append(cwd);
  appendFileSync(join(cwd, "in/d1/x.csv"), "3,0\n");
  await expect(append(cwd)).rejects.toThrow(/has grown since/);
  expect(await idsIn(cwd)).toEqual([1, 1]);
});

test("a run on an inner folder does not shorten the names by which files are known", async () => {
  const cwd = folder({ "in/a/x.csv": drop(1), "other/x.csv": drop(22) });
  for (const input of ["in", "in/a", "other"]) await append(cwd, {}, input);
  expect(await idsIn(cwd)).toEqual([1, 22]);
});

test("a file that is cut into several parts of combined splits is taken once", async () => {
  const cwd = folder({ "in/a.csv": drop(1, 2, 3, 4, 5, 6) });
  for (const _ of range(2, String)) await append(cwd, { combine: { maxSize: 8 } });
  expect(await idsIn(cwd)).toEqual([1, 2, 3, 4, 5, 6]);
});

test("a bad file does not give the table its columns", async () => {
  const cut = (header) =>
    gzipSync(`${header}\n${range(30_000, (n) => `${n},${n}\n`).join("")}`).subarray(0, -99);
  const cwd = folder({
    "in/a.csv.gz": cut("junk,k"),
    "in/b.csv": drop(1),
    "in/c.csv.gz": cut("id,k"),
    "in/d.csv": drop(2),
  });
  await cli("read in --out out --append --out-format csv --bad-files bad.jsonl".split(" "), { cwd });
  expect(readFileSync(join(cwd, "out/part-00000.csv"), "utf8")).toBe(drop(1, 2));
});

test("two inputs may have files of one name", async () => {
  const cwd = folder({ "x/a.csv": drop(1), "y/a.csv": drop(2, 3) });
  await append(cwd, {}, "x");
  await expect(append(cwd, {}, "y")).rejects.toThrow(/x\/a.csv, has been appended, and this one differs/);
  for (const input of [["x", "y"], ["y/a.csv", "x/a.csv"], "[xy]/*"]) await append(cwd, {}, input);
  expect(await idsIn(cwd)).toEqual([1, 2, 3]);
});

test("a file that has changed since it was taken is an error, and nothing is added", async () => {
  const cwd = folder({ "in/b.csv": drop(1) });
  await append(cwd);
  appendFileSync(join(cwd, "in/b.csv"), "2,0\n");
  writeFileSync(join(cwd, "in/a.csv"), drop(3));
  await expect(append(cwd)).rejects.toMatchObject({ code: "FILE_CHANGED", path: join(cwd, "in/b.csv") });
  expect([await idsIn(cwd), existsSync(join(cwd, "out/_SUCCESS"))]).toEqual([[1], true]);
});

test.each([
  ["cut short", "b.csv.gz", (text) => gzipSync(text).subarray(0, -500), {}],
  ["corrupt", "b.csv.gz", (text) => gzipSync(text).fill(0, gzipSync(text).length - 8), {}],
  ["damaged in a late split", "b.csv", (text) => `${text}1,"x`, { maxSize: 20_000 }],
  ["damaged and combined", "b.csv", (text) => `${text}1,"x`, { combine: true }],
])("a file that is %s adds nothing, and is read once it is sound", async (_, name, spoil, options) => {
  const ids = range(40_000, (n) => n + 10);
  const cwd = folder({ "in/a.csv": drop(1), [`in/${name}`]: spoil(drop(...ids)), "in/c.csv": drop(2) });
  const bad = [];
  const night = () => append(cwd, { ...options, onBadFile: ({ path }) => bad.push(path) });
  expect(await night()).toMatchObject({ records: 2, counters: { rows: 2 } });
  expect([await idsIn(cwd), bad]).toEqual([[1, 2], [join(cwd, "in", name)]]);
  writeFileSync(join(cwd, "in", name), name.endsWith(".gz") ? gzipSync(drop(...ids)) : drop(...ids));
  await night();
  expect(await idsIn(cwd)).toEqual([1, 2, ...ids]);
});

test("a run that fails adds nothing", async () => {
  const cwd = folder({ "in/a.csv": drop(1) });
  await append(cwd, { partitionBy: "k" });
  writeFileSync(join(cwd, "in/b.csv"), `${drop(2, 3)}x,0\n`);
  await expect(append(cwd, { partitionBy: "k", maxBadRecords: "1%" })).rejects.toMatchObject({
    code: "TOO_MANY_BAD_RECORDS",
  });
  expect([await idsIn(cwd), readdirSync(join(cwd, "out"))]).toEqual([[1], ["_SUCCESS", "_plan.json", "k=1"]]);
});

test("it goes on from a folder that a plain run has finished", async () => {
  const cwd = folder({ "in/a.csv": drop(1, 2, 3), "other/c.csv": drop(9) });
  await expect(
    append(cwd, { append: false, maxSize: 6 }).then(() => append(cwd, {}, "other")),
  ).rejects.toThrow(/not below the input/);
  writeFileSync(join(cwd, "in/b.csv"), drop(4));
  await append(cwd, {}, "in", { ...copy, format: new CombineFileInputFormat(copy.format) });
  expect(await idsIn(cwd)).toEqual([1, 2, 3, 4]);
  await expect(append(cwd, { append: false, resume: true })).rejects.toThrow(/This folder is appended to/);
});

test.each([
  ["--out-format csv", /its parts are .parquet/],
  ["--partition-by k", /its --partition-by is not set/],
  ["--fields id:integer", /its columns are "id,k", and this run's are "id"/],
  ["--fields id:number,k", /its column "id" has another type, integer/],
  ["--limit 1", /Leave it out with --append/],
])("%s is refused on a later night", async (change, message) => {
  const cwd = folder({ "in/a.csv": drop(1) });
  const args = "read in --out out --append --out-format parquet --fields id:integer,k:string";
  await cli(args.split(" "), { cwd });
  writeFileSync(join(cwd, "in/b.csv"), drop(2));
  const { status, stderr } = await cli(`${args} ${change}`.split(" "), { cwd });
  expect([status > 0, stderr, partsIn(join(cwd, "out"))]).toEqual([
    true,
    expect.stringMatching(message),
    ["part-00000.parquet"],
  ]);
});

test("what cannot be appended is refused", async () => {
  const cwd = folder({ "in/a.csv": drop(1), "out/mine.txt": "" });
  await expect(append(cwd)).rejects.toThrow(/holds files, and no _plan.json/);
  await expect(append(cwd, {}, "in", { ...copy, reduce: (a) => a })).rejects.toThrow(/jobs without reduce/);
  await expect(runJob(copy, Buffer.from(drop(1)), { out: folder(), append: true })).rejects.toThrow(
    /cannot take bytes/,
  );
  expect(readdirSync(join(cwd, "out"))).toEqual(["mine.txt"]);
});

test("part 100,000 sorts after part 99,999", async () => {
  const cwd = folder({ "in/a.csv": drop(1) });
  await append(cwd);
  const plan = join(cwd, "out/_plan.json");
  writeFileSync(plan, readFileSync(plan, "utf8").replace('"nextPart":1', '"nextPart":99999'));
  for (const id of [2, 3]) {
    writeFileSync(join(cwd, `in/${id}.csv`), drop(id));
    await append(cwd);
  }
  expect(await idsIn(cwd)).toEqual([1, 2, 3]);
});

/** Loaded before the command, it kills the process at the given one of its changes to the output. */
const KILLER = `const fs = require("node:fs");
let left = Number(process.env.KILL_AT);
for (const [owner, name] of [[fs, "renameSync"], [fs.promises, "rm"]]) {
  const real = owner[name];
  owner[name] = (...args) => (args.join().includes("/out/") && left-- === 0 ? process.kill(process.pid, "SIGKILL") : real(...args));
}`;

test.each(["first", "second"])(
  "killed at any step of the %s night, the next run leaves each record there once",
  async (night) => {
    const start = folder({ "in/a.csv": drop(1, 2), "killer.cjs": KILLER });
    const args = [
      BIN,
      "read",
      "in",
      "--fields",
      "id:integer,k",
      "--out",
      "out",
      "--append",
      "--partition-by",
      "k",
      "-w",
      "0",
    ];
    if (night === "second") await run(process.execPath, args, { cwd: start });
    writeFileSync(join(start, "in/b.csv"), drop(3, 4));
    const seen = new Set();
    for (let step = 0, status = null; status === null; step++) {
      const cwd = folder();
      cpSync(start, cwd, { recursive: true, preserveTimestamps: true });
      mkdirSync(join(cwd, "out"), { recursive: true });
      if (night === "second") rmSync(join(cwd, "in/a.csv"));
      ({ status } = await run(process.execPath, ["-r", "./killer.cjs", ...args], {
        cwd,
        env: { ...process.env, KILL_AT: step },
      }));
      const count = partsIn(join(cwd, "out")).length;
      seen.add(count);
      if (existsSync(join(cwd, "out/_SUCCESS"))) expect(count % 2).toBe(0);
      // Losing the hidden parts too must cost only the work of making them.
      if (step % 2) rmSync(join(cwd, "out/_temporary"), { recursive: true, force: true });
      await append(cwd, { partitionBy: "k" });
      expect([sorted(await idsIn(cwd)), readdirSync(join(cwd, "out"))], `step ${step}`).toEqual([
        [1, 2, 3, 4],
        ["_SUCCESS", "_plan.json", "k=0", "k=1"],
      ]);
    }
    expect([...seen]).toEqual(night === "first" ? [0, 1, 2] : [2, 3, 4]);
  },
);
