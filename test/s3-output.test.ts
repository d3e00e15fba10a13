/** Output to S3, against Ceph's gateway, with faults from a proxy in front of it. */
import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { runJob, S3FileSystem } from "inputformat";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { KEYS, s3Environment, startCeph, startProxy } from "./support/ceph.mjs";
import { BIN, cli, jsonLines, run, start } from "./support/cli.ts";
import { duckdb } from "./support/duckdb.ts";
import { folder, jobFile, project, ROOT } from "./support/files.ts";
import { findProgram, freePort, serve, until } from "./support/programs.ts";

const range = (count, make = (n) => n) => Array.from({ length: count }, (_, n) => make(n));
const drop = (ids) => `id,k\n${ids.map((id) => `${id},${id % 2}\n`).join("")}`;
const isCompletion = ({ method, url }) => method === "POST" && url.includes("uploadId=");
const isPart = ({ url }) => url.includes("partNumber=");
const refuse = (response, status, code) =>
  response.writeHead(status).end(`<Error><Code>${code}</Code></Error>`) && true;

describe.skipIf(!findProgram("radosgw"))("with Ceph", { tags: ["slow"] }, () => {
  let ceph;
  let fs;
  let writer;
  let count = 0;
  const cwd = folder({
    "a.csv": drop(range(100)),
    "big.txt": range(200_000, () => `${randomBytes(48).toString("hex")}\n`).join(""),
  });
  const fresh = () => `s3://out/${count++} a+é`;
  const command = (args, endpoint = ceph.url, at = cwd) =>
    cli(args, { cwd: at, env: s3Environment(endpoint) });
  const idsAt = async (out) =>
    jsonLines((await command(["read", out, "--values"])).stdout)
      .map(({ id }) => Number(id))
      .sort((a, b) => a - b);
  const objectsIn = (entries) =>
    entries.flatMap((entry) => (entry.entries ? objectsIn(entry.entries) : entry.path));
  const namesAt = async (out) =>
    objectsIn(await fs.list(out, { isDeep: true }))
      .map((path) => path.slice(out.length + 1))
      .sort();
  const uploadsAt = async (out) => (await writer.listUploads(out)).length;
  async function proxy(before) {
    const { url, stop } = await startProxy(ceph.url, before);
    onTestFinished(stop);
    return url;
  }
  /** Kills the command at a request, which never reaches the server. */
  async function killAt(isLast, args, at = cwd) {
    let started;
    const endpoint = await proxy((request) => isLast(request) && started.child.kill("SIGKILL"));
    started = start(process.execPath, [BIN, ...args], { cwd: at, env: s3Environment(endpoint) });
    expect((await started.done).status).toBe(null);
    await sleep(200);
  }

  beforeAll(async () => {
    ceph = await startCeph();
    await ceph.bucket("out", {});
    fs = new S3FileSystem({ endpoint: ceph.url, credentials: KEYS });
    writer = await fs.writer();
  });
  afterAll(() => ceph?.stop());

  test("a folder gets its parts, and _SUCCESS last", async () => {
    const [out, writes] = [fresh(), []];
    const endpoint = await proxy(
      (request) =>
        void (
          /^(PUT|POST)$/.test(request.method) &&
          !request.url.endsWith(".lock") &&
          writes.push(request.url)
        ),
    );
    const args = ["read", "a.csv", "--max-size", "200", "--out", out];
    expect(await command(args, endpoint)).toEqual({ status: 0, stdout: "", stderr: "" });
    expect([await namesAt(out), writes.at(-1)]).toEqual([
      ["_SUCCESS", "_plan.json", ...range(3, (n) => `part-0000${n}.jsonl`)],
      expect.stringMatching(/_SUCCESS$/),
    ]);
    expect(await idsAt(out)).toEqual(range(100));
    expect((await command(args)).stderr).toMatch(/The output folder is not empty/);
    expect(await command([...args, "--resume"])).toMatchObject({ status: 0 });
    for (const [flag, place, message] of [
      ["--out-file", out, "is a folder"],
      ["--out", `${out}/part-00000.jsonl`, "This is a file"],
      ["--out", `${out}/../x`, "which readers skip"],
    ])
      expect((await command(["read", "a.csv", flag, place])).stderr).toContain(message);
  });

  test("a large file goes in parts, and outlasts errors and lost answers", async () => {
    const [out, tries] = [fresh(), new Map()];
    const endpoint = await proxy((request, response) => {
      const key = request.method + request.url;
      const number = tries.set(key, (tries.get(key) ?? 0) + 1).get(key);
      if (number === 1 && request.method !== "GET")
        return isCompletion(request) ? refuse(response, 200, "InternalError") : "lose";
      return (
        number === 2 &&
        (isPart(request) ? refuse(response, 503, "SlowDown") : isCompletion(request) && "lose")
      );
    });
    expect(await command(["read", "big.txt", "--out-file", `${out}/a.txt`], endpoint)).toEqual({
      status: 0,
      stdout: "",
      stderr: "",
    });
    expect([
      await namesAt(out),
      await uploadsAt(out),
      [...tries.keys()].filter((key) => /partNumber/.test(key)).length,
    ]).toEqual([["a.txt"], 0, 3]);
    expect(
      Buffer.from((await writer.get(`${out}/a.txt`)).bytes).equals(readFileSync(join(cwd, "big.txt"))),
    ).toBe(true);
    expect((await command(["read", `${out}/a.txt`, "--out-file", `${out}/a.txt`])).stderr).toMatch(
      /is part of the input/,
    );
  });

  test.each([
    ["--out-file", "/a.txt", (request) => request.url.includes("partNumber=2"), []],
    ["--out", "", (request) => isPart(request) && request.url.includes("part-00003"), ["--max-size", "2M"]],
    [
      "--out",
      "",
      (request) => isCompletion(request) && request.url.includes("part-00001"),
      ["--part-size", "6M"],
    ],
  ])("%s: a refused upload is a clear error, and leaves none open", async (flag, name, isRefused, more) => {
    const out = fresh();
    const endpoint = await proxy(
      (request, response) => isRefused(request) && refuse(response, 403, "AccessDenied"),
    );
    const { status, stderr } = await command(
      ["read", "big.txt", "--text", flag, out + name, ...more],
      endpoint,
    );
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(
        /^inputformat: s3:.*txt: Cannot write the output. Access is denied. To write.*\n$/,
      ),
    ]);
    const visible = (await namesAt(out)).filter((one) => !/^_p/.test(one));
    expect([await uploadsAt(out), visible]).toEqual([
      0,
      more[0] === "--max-size" ? range(3, (n) => `part-0000${n}.txt`) : [],
    ]);
  });

  test("after a kill, resume aborts the open uploads and keeps the finished parts", async () => {
    const [out, uploaded] = [fresh(), []];
    const args = ["read", "a.csv", "--max-size", "100", "--out", out, "--resume", "-w", "1"];
    await killAt(({ method, url }) => method === "PUT" && url.endsWith("_progress/2"), args);
    expect(await uploadsAt(out)).toBeGreaterThan(0);
    await command(
      args,
      await proxy((request) => void (isPart(request) && uploaded.push(/part-0*(\d+)/.exec(request.url)[1]))),
    );
    expect([await idsAt(out), await uploadsAt(out), uploaded]).toEqual([range(100), 0, ["2", "3", "4"]]);
  });

  test("one run owns the output, renews its lock, and stops if it loses it", async () => {
    const out = fresh();
    const lock = `${out}/_inputformat.lock`;
    let release = () => {};
    const held = new Promise((resolve) => (release = resolve));
    const first = runJob({ map: async (_, emit) => emit(await held) }, Buffer.from("x"), { out, fs });
    await until(() => writer.get(`${out}/_plan.json`));
    const { tag } = await writer.get(lock);
    expect((await command(["read", "a.csv", "--out", out, "--resume"])).stderr).toMatch(
      /Another run is writing this output/,
    );
    await until(async () => (await writer.get(lock)).tag !== tag);
    expect([
      await writer.put(lock, Buffer.from("x"), tag),
      await writer.put(lock, Buffer.from("x"), null),
    ]).toEqual([undefined, undefined]);
    await writer.put(lock, Buffer.from('{"host":"elsewhere","pid":1}'));
    release(1);
    await expect(first).rejects.toThrow(/lost its lock/);
    expect(await namesAt(out)).toEqual(["_inputformat.lock", "_plan.json"]);
  });

  test("the lock of another machine is taken over once it is 30 s old", async () => {
    const out = fresh();
    await writer.put(`${out}/_inputformat.lock`, Buffer.from('{"host":"elsewhere","pid":1}'));
    expect((await command(["read", "a.csv", "--out", out])).stderr).toMatch(/process 1 on elsewhere/);
    const later = await proxy((_, response) => {
      const { writeHead } = response;
      response.writeHead = (status, headers) =>
        writeHead.call(response, status, { ...headers, date: new Date(Date.now() + 31_000).toUTCString() });
    });
    expect(await command(["read", "a.csv", "--out", out], later)).toMatchObject({ status: 0 });
  });

  test.each([false, true])(
    "an append that is killed while it publishes is finished by the next (uploads gone: %s)",
    async (areGone) => {
      const [out, at] = [fresh(), folder({ "in/a.csv": drop([0, 1]) })];
      const args = ["read", "in", "--out", out, "--append", "--partition-by", "k"];
      await command(args, ceph.url, at);
      writeFileSync(join(at, "in/b.csv"), drop([2, 3]));
      const never = await proxy(
        (request) => isCompletion(request) && request.url.includes("k%3D1") && new Promise(() => {}),
      );
      const killed = start(process.execPath, [BIN, ...args], { cwd: at, env: s3Environment(never) });
      await until(async () => (await namesAt(out)).includes("k=0/part-00001.jsonl"));
      killed.child.kill("SIGKILL");
      await killed.done;
      expect(await namesAt(out)).not.toContain("_SUCCESS");
      if (areGone) for (const upload of await writer.listUploads(out)) await writer.abortUpload(upload);
      expect(await command(args, ceph.url, at)).toMatchObject({ status: 0 });
      expect([
        await idsAt(out),
        await uploadsAt(out),
        (await namesAt(out)).filter((name) => name[0] === "_"),
      ]).toEqual([range(4), 0, ["_SUCCESS", "_plan.json"]]);
    },
  );

  test.runIf(findProgram("redis-server"))("Redis workers write the parts", async () => {
    const port = await freePort();
    onTestFinished(
      await serve(findProgram("redis-server"), ["--port", port, "--bind", "127.0.0.1", "--save", ""], port),
    );
    const job = jobFile(
      'format: new lib.CsvInputFormat(), map({ value }, emit) { emit.count("rows"); emit(value); }',
    );
    const redis = ["--redis", `redis://127.0.0.1:${port}`];
    const worker = start(process.execPath, [BIN, "worker", job, ...redis], { env: s3Environment(ceph.url) });
    onTestFinished(() => worker.child.kill() && worker.done);
    const uploads = [];
    const endpoint = await proxy((request) => void (isPart(request) && uploads.push(request.url)));
    for (const more of [[], ["--partition-by", "k"]]) {
      const out = fresh();
      const args = [
        "run",
        job,
        "a.csv",
        "--max-size",
        "100",
        "--out",
        out,
        "--out-format",
        "parquet",
        "--stats",
        "stats.json",
        ...redis,
        ...more,
      ];
      expect(await command(args, endpoint)).toMatchObject({ status: 0, stderr: "" });
      expect([await idsAt(out), await uploadsAt(out), uploads]).toEqual([range(100), 0, []]);
      expect(JSON.parse(readFileSync(join(cwd, "stats.json"), "utf8")).counters).toEqual({ rows: 100 });
    }
  });

  test("compact writes there too", async () => {
    const [out, at] = [fresh(), folder({ "in/d=1/a.csv": drop([0]), "in/d=1/b.csv": drop([1]) })];
    await command(["compact", "in", out, "--compress"], ceph.url, at);
    expect([await namesAt(out), await idsAt(out)]).toEqual([
      ["_SUCCESS", "d=1/part-00000.csv.gz"],
      [0, 1],
    ]);
  });

  test("the manual's nightly job makes the same table in S3 as on a disk", async () => {
    const manual = readFileSync(join(ROOT, "docs/recipes.md"), "utf8");
    const [recipe] = /^\/\/ nightly\.js\n[^`]*(?:`[^`][^`]*)*/m.exec(manual);
    expect(recipe.trimEnd().split("\n").length).toBeLessThan(40);
    const rowsOf = (night, spell) =>
      range(
        500,
        (n) => `${1000 * night + n},${spell(1 + ((night + n) % 3))},Oslo,${n === 7 ? "n/a" : n}\n`,
      ).join("");
    const nights = [
      {
        "1.csv.gz": gzipSync(`id,day,city,cents\n${rowsOf(1, (day) => `2031-01-0${day}`)}`),
        "2.csv.gz": gzipSync(`id,day,city,cents\n${rowsOf(2, () => "2031-01-09")}`).subarray(0, 900),
      },
      { "3.csv.gz": gzipSync(`ID,Order Date,Town,Cents\n${rowsOf(3, (day) => `${day} Jan 2031`)}`) },
    ];
    const [at, out] = [project({ "nightly.js": recipe, "drops/": "" }), fresh()];
    for (const files of nights) {
      for (const [name, bytes] of Object.entries(files)) writeFileSync(join(at, "drops", name), bytes);
      for (const table of ["table", out]) {
        const { stdout, stderr } = await run(process.execPath, ["nightly.js", "drops", table], {
          cwd: at,
          env: s3Environment(ceph.url),
        });
        expect(JSON.parse(stdout || JSON.stringify(stderr))).toMatchObject({
          records: 499,
          badRecords: { FIELD_TYPE: 1 },
          badFiles: 1,
        });
      }
    }
    for (const name of await namesAt(out)) {
      mkdirSync(dirname(join(at, "fetched", name)), { recursive: true });
      writeFileSync(join(at, "fetched", name), (await writer.get(`${out}/${name}`)).bytes);
    }
    for (const table of ["table", "fetched"])
      expect(
        await duckdb(
          `select count(distinct id), sum(cents)::bigint, max(cents), max(day), count(distinct filename) from read_parquet('${at}/${table}/*/*.parquet', filename = true)`,
        ),
      ).toEqual([["998", String(2 * (124_750 - 7)), "499", "2031-01-03", "6"]]);
  });
});
