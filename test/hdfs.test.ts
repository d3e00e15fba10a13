import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  CombineFileInputFormat,
  CsvInputFormat,
  JsonInputFormat,
  ListedFileSystem,
  MiniHdfs,
  OverlayFileSystem,
  readRecords,
  runJob,
  TextInputFormat,
  XmlInputFormat,
} from "inputformat";
import { describe, expect, test } from "vitest";
import { BIN, jsonLines, shell, start } from "./support/cli.ts";
import { file, folder, jobFile } from "./support/files.ts";
import { collect, inPieces } from "./support/reading.ts";

const text = new TextInputFormat();
const repeat = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const replicasIn = (root) =>
  readdirSync(root)
    .filter((name) => name.startsWith("node"))
    .flatMap((node) => readdirSync(join(root, node)).map((name) => join(root, node, name)));

function flipByte(path, at = 0) {
  const bytes = readFileSync(path);
  bytes[at] ^= 1;
  writeFileSync(path, bytes);
}

/** The replica files of each block. */
function byBlock(root) {
  const all = replicasIn(root);
  return [...new Set(all.map((path) => basename(path)))]
    .sort()
    .map((name) => all.filter((path) => basename(path) === name));
}

describe.each([
  ["text", "new lib.TextInputFormat()", text, (n) => repeat(n, (i) => `line é ${i}\r\n`).join("")],
  [
    "csv",
    "new lib.CsvInputFormat()",
    new CsvInputFormat(),
    (n) => `id${n},note\n${repeat(n, (i) => `${i},"a\n${i},b"\n`).join("")}`,
  ],
  [
    "json",
    "new lib.JsonInputFormat()",
    new JsonInputFormat(),
    (n) =>
      JSON.stringify(
        repeat(n, (i) => ({ i, s: "},{" })),
        null,
        1,
      ),
  ],
  [
    "xml",
    "new lib.XmlInputFormat()",
    new XmlInputFormat(),
    (n) => `<d>${repeat(n, (i) => `<r><![CDATA[<r>${i}]]></r>`).join("")}</d>`,
  ],
])("%s", (_, source, format, make) => {
  test("reads the same from a cluster as from disk, combined or not, with one replica of three left", async () => {
    const local = folder(Object.fromEntries([0, 1, 2, 3, 90].map((count) => [`f${count}`, make(count)])));
    const root = join(folder(), "odd ! %21 [name]");
    const cluster = await MiniHdfs.init(root, { blockSize: 100 });
    await cluster.put(local, "/in");
    for (const [first, second] of byBlock(root)) {
      rmSync(first);
      flipByte(second);
    }
    const plain = (records) =>
      records.map(({ key, value, path }) => JSON.stringify([basename(path), key, value]));
    const expected = plain(await collect(readRecords(format, local)));
    expect(expected).toHaveLength(96);
    expect(plain(await collect(readRecords(format, cluster.url("/in/f*"))))).toEqual(expected);
    const job = jobFile(`format: ${source}, map(record, emit) { emit(record); }`);
    expect(plain((await runJob(job, "/in", { fs: cluster })).results)).toEqual(expected);
    expect(
      plain((await runJob(job, "/in", { fs: cluster, combine: true, maxSize: 250 })).results).sort(),
    ).toEqual(expected.toSorted());
    expect(
      plain(await collect(readRecords(new CombineFileInputFormat(format, { maxSize: 250 }), local))),
    ).toEqual(expected);
  });
});

test("replicas follow the rack rule, the seed and the writer", async () => {
  const path = file("\n".repeat(500));
  const blocksWith = async (options) => {
    const fs = new OverlayFileSystem({ blockSize: 1, ...options });
    return fs.getBlockLocations(await fs.stat(path));
  };
  const blocks = await blocksWith({ nodes: 9, racks: 3 });
  for (const { hosts, racks } of blocks)
    expect([new Set(hosts).size, racks[0] !== racks[1], racks[1] === racks[2]]).toEqual([3, true, true]);
  expect(new Set(blocks.map(({ hosts }) => hosts[0])).size).toBe(9);
  expect(await blocksWith({ nodes: 9, racks: 3 })).toEqual(blocks);
  expect(await blocksWith({ nodes: 9, racks: 3, seed: 2 })).not.toEqual(blocks);
  expect(new Set((await blocksWith({ writer: "node4" })).map(({ hosts }) => hosts[0]))).toEqual(
    new Set(["node4"]),
  );
  for (const shape of [{ nodes: 1 }, { nodes: 3, racks: 3 }, { racks: 1, replication: 5 }]) {
    expect(new Set((await blocksWith(shape))[0].hosts).size).toBe(shape.nodes ?? 5);
  }
});

test("ports are dropped, and one host's two ports count once", async () => {
  const fs = new ListedFileSystem({
    files: [{ path: "/a", length: 25, blockSize: 10, blockHosts: [["a:1", "a:2"], ["b:1"], ["b:1", "c:1"]] }],
  });
  expect((await text.getSplits("/a", { fs })).map(({ hosts }) => hosts)).toEqual([["a"], ["b"], ["b", "c"]]);
  expect((await text.getSplits("/a", { fs, minSize: 99 }))[0].hosts).toEqual(["b", "a"]);
});

describe("faults", () => {
  const lines = Buffer.from(repeat(30_000, (i) => `${i}\n`).join(""));
  async function loaded(blockSize = 100_000) {
    const root = folder();
    const cluster = await MiniHdfs.init(root, { blockSize });
    await cluster.put(inPieces(lines, 7777), "/a.txt");
    return { root, cluster, read: () => collect(readRecords(text, cluster.url("/a.txt"))) };
  }

  test("each chunk may come from another replica", async () => {
    const { root, read } = await loaded();
    for (const [index, replica] of byBlock(root)[0].entries()) flipByte(replica, index * 40_000);
    expect(await read()).toHaveLength(30_000);
  });

  test.each([
    ["gone", (path) => rmSync(path)],
    ["cut short", (path) => writeFileSync(path, readFileSync(path).subarray(0, 50))],
    ["another block's", (path, other) => writeFileSync(path, readFileSync(other))],
  ])("a block whose replicas are all %s is an error", async (_, damage) => {
    const { root, read, cluster } = await loaded(50_000);
    const [first, second] = byBlock(root);
    for (const replica of second) damage(replica, first[0]);
    await expect(read()).rejects.toThrow(/a\.txt: Its block 1 has no good replica/);
    expect(
      (await collect(cluster.fsck())).map(({ replicas }) => replicas.every(({ state }) => state === "ok")),
    ).toEqual([true, false, true, true]);
  });

  test("of concurrent puts to one path, exactly one succeeds", async () => {
    const root = folder();
    const cluster = await MiniHdfs.init(root);
    const outcomes = await Promise.allSettled(
      repeat(4, (i) => cluster.put(inPieces(Buffer.from(`${i}${i}`), 1), "/a")),
    );
    expect(outcomes.map(({ reason }) => reason?.code).sort()).toEqual([
      "EXISTS",
      "EXISTS",
      "EXISTS",
      undefined,
    ]);
    expect((await collect(readRecords(text, "/a", { fs: cluster })))[0].value).toMatch(/^(\d)\1$/);
    expect(replicasIn(root)).toHaveLength(3);
  });

  test("a killed put leaves no file, and the next one removes its replicas", async () => {
    const root = folder();
    const cluster = await MiniHdfs.init(root, { blockSize: 2 ** 20 });
    const { child, done } = start("node", [BIN, "hdfs", "put", "/dev/zero", "/a", "--hdfs", root]);
    while (replicasIn(root).length < 6) await sleep(5);
    child.kill("SIGKILL");
    await done;
    expect([await cluster.stat("/a"), await collect(cluster.fsck())]).toEqual([undefined, []]);
    await cluster.put(file("x"), "/a");
    expect([replicasIn(root).length, readdirSync(join(root, "pending"))]).toEqual([3, []]);
  });

  test.each(["", "../out", "/a/../../out", "/..\\out"])("%s cannot leave the cluster", async (path) => {
    const parent = folder();
    const cluster = await MiniHdfs.init(join(parent, "cluster"));
    for (const use of [cluster.put(file("x"), path), cluster.stat(path), cluster.remove(path)].map((work) =>
      work.catch((error) => error),
    )) {
      expect(await use).toMatchObject({ code: "BAD_PATH" });
    }
    expect(readdirSync(parent)).toEqual(["cluster"]);
  });

  test.each([
    [{}, "not a cluster"],
    [{ "cluster.json": '{"formatVersion":2}' }, "version 2"],
  ])("a folder of %j is refused by name", (files, reason) => {
    const root = folder(files);
    expect(() => new MiniHdfs(root)).toThrow(new RegExp(`${root}: .*${reason}`));
  });
});

test("the commands keep a cluster", async () => {
  const cwd = folder({ "in/a.csv": "x,y\n1,2\n", "in/sub/b.csv": "y,z\n3,4\n", "in/_SUCCESS": "" });
  const run = (line) => shell(`inputformat ${line} --hdfs c`, { cwd });
  const printed = async (line) => {
    const { status, stdout, stderr } = await run(line);
    expect([status, stderr]).toEqual([0, ""]);
    return stdout;
  };
  await printed("hdfs init --block-size 5 --nodes 4");
  await printed("hdfs put in /data --writer node2");
  expect(await printed("hdfs ls -r")).toMatch(
    /- {2}\/data\/\n +0 {2}\/data\/_SUCCESS\n +8 {2}\/data\/a.csv\n.*sub\/\n.*b.csv\n$/,
  );
  expect(await printed("hdfs cat /data/a.csv")).toBe("x,y\n1,2\n");
  expect(await printed("read /data --values")).toBe('{"x":"1","y":"2"}\n{"y":"3","z":"4"}\n');
  expect(await printed("hdfs fsck")).toMatch(
    /^\/data\/a.csv {2}block 0 {2}5 bytes {2}\/rack2\/node2 [\s\S]*Healthy: 4 blocks/,
  );
  expect(jsonLines(await printed("plan /data --combine --json"))).toMatchObject([{ length: 16 }]);
  expect(
    (await shell("inputformat plan /data --hdfs c --json | (cd / && inputformat count --splits -)", { cwd }))
      .stdout,
  ).toBe("2\n");
  expect(await run("hdfs put in/a.csv /data")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("already has"),
  });
  expect(await run("hdfs rm /data")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("--recursive"),
  });

  rmSync(join(cwd, "c/node2"), { recursive: true });
  expect(await run("hdfs fsck")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("node2 (missing)"),
  });
  expect(await printed("count /data")).toBe("2\n");
  await printed("hdfs rm -r /data");
  expect([replicasIn(join(cwd, "c")), existsSync(join(cwd, "c/names/data"))]).toEqual([[], false]);
});

test("thousands of files are read with few descriptors", async () => {
  const cwd = folder(Object.fromEntries(repeat(3000, (i) => [`${i}.txt`, "x\n"])));
  expect(
    (await shell("ulimit -n 128; inputformat count . -w 2; inputformat count . -w 2 --combine", { cwd }))
      .stdout,
  ).toBe("3000\n3000\n");
});
