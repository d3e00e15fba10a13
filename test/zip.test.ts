/** Zip archives, as Python writes them. */
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { CsvInputFormat, readRecords, runJob, TextInputFormat, WholeFileInputFormat } from "inputformat";
import { describe, expect, onTestFinished, test } from "vitest";
import { cli, shell } from "./support/cli.ts";
import { counting, folder, jobFile, memoryFs, ROOT } from "./support/files.ts";
import { findProgram } from "./support/programs.ts";
import { collect } from "./support/reading.ts";

const python = findProgram("python3");
const WRITE = `import json, sys, zipfile
members, method, is64 = json.load(sys.stdin)
if is64: zipfile.ZIP64_LIMIT, zipfile.ZIP_FILECOUNT_LIMIT = 20, 1
with zipfile.ZipFile(sys.argv[1], "w", method) as archive:
    for name, text in members: archive.writestr(name, text)`;
function zipFile(members, method = 8, is64 = false, path = join(folder(), "a.zip")) {
  execFileSync(python, ["-W", "ignore", "-c", WRITE, path], {
    input: JSON.stringify([Object.entries(members), method, is64]),
  });
  return path;
}

const MEMBERS = {
  "2026/b.csv": "n\n2\n",
  "2026/é #1?.csv": "n\n3\n",
  "2025/a.csv": "n\n1\n",
  "empty/": "",
  "__MACOSX/._a.csv": "\0",
};
const csv = new CsvInputFormat();
const read = async (input, options) =>
  (await collect(readRecords(csv, input, options))).map(
    ({ value, path }) => `${path.replace(/^.*?a\.zip/, "")} ${value.n}`,
  );
const ALL = ["!/2025/a.csv 1", "!/2026/b.csv 2", "!/2026/é #1?.csv 3"];

describe.skipIf(!python)("a zip archive", () => {
  test.each([
    ["stored", 0],
    ["deflated", 8],
    ["bzip2", 12],
    ["zip64", 8, true],
  ])("is a folder: %s", async (_, method, is64) => {
    const [path, fs] = [zipFile(MEMBERS, method, is64), counting()];
    expect(await read(path, { fs })).toEqual(ALL);
    expect(await read(join(path, ".."))).toEqual(ALL);
    expect(await read(`${path}!/2026/*.csv`)).toEqual(ALL.slice(1));
    expect(await read([`${path}!/2026/b.csv`, path])).toEqual([ALL[1], ALL[0], ALL[2]]);
    expect(await read(readFileSync(path), { name: "a.zip" })).toEqual(ALL);
    expect([(await csv.getSplits(path, { maxSize: 1 })).length, fs.openFiles]).toEqual([3, 0]);
  });

  test("on the command line, in a cluster, over HTTP and on threads", async () => {
    const path = zipFile(MEMBERS);
    const bytes = readFileSync(path);
    const server = createServer(({ url, headers }, response) => {
      const [first, last] = headers.range.match(/\d+/g).map((at) => Math.min(at, bytes.length - 1));
      if (url !== "/a.zip?key=1" || headers.authorization !== `Basic ${btoa("u:p")}`)
        return response.writeHead(403).end();
      response
        .writeHead(206, { etag: '"1"', "content-range": `bytes ${first}-${last}/${bytes.length}` })
        .end(bytes.subarray(first, last + 1));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const url = `http://u:p@127.0.0.1:${server.address().port}/a.zip?key=1`;
    const cwd = folder();
    await shell(
      `inputformat hdfs init --hdfs c --block-size 99; inputformat hdfs put --hdfs c ${path} /a.zip`,
      { cwd },
    );
    for (const input of [path, `${path} --nodes 3 --combine`, "/a.zip --hdfs c", `'${url}'`])
      expect(await shell(`inputformat read ${input} --out-format csv | sort`, { cwd })).toEqual({
        status: 0,
        stdout: "1\n2\n3\nn\n",
        stderr: "",
      });
    expect((await cli(["describe", path])).stdout).toContain("csv");
    const format = new CsvInputFormat();
    const { records } = await runJob(jobFile("format: new lib.CsvInputFormat(), map() {}"), url, {
      workers: 2,
    });
    expect(records).toBe(3);
    for (const bare of [url, url.replace("?", "!/?")])
      await expect(format.getSplits(bare.replace("u:p@", ""))).rejects.toThrow("status 403");
  });

  test("a large member is mapped in pieces, and has positions", async () => {
    const path = zipFile({ "a.txt": "some text\n".repeat(600_000) });
    const job = jobFile(
      "map(_, emit) { emit(threadId, 1); }, reduce: (a, b) => a + b",
      "import { threadId } from 'node:worker_threads';",
    );
    const { results, records } = await runJob(job, path, { workers: 2 });
    expect([results.size, records]).toEqual([2, 600_000]);
    const reader = readRecords(new TextInputFormat(), path);
    await reader.batches(599_999).next();
    await reader.close();
    expect(await collect(readRecords(new TextInputFormat(), path, { from: reader.position }))).toMatchObject([
      { key: 5_999_990 },
    ]);
  });

  test("damage, encryption and change are errors that name the file", async () => {
    const path = zipFile({ "a.csv": "n\n1234\n" }, 0);
    const bytes = readFileSync(path);
    const entry = bytes.lastIndexOf("PK\x01\x02");
    const changed = (at, value) => Object.assign(Buffer.from(bytes), { [at]: value });
    for (const [content, message] of [
      [changed(bytes.indexOf("1234"), 0x39), /^\/a.zip!\/a.csv, line 3: .*checksum/],
      [changed(0, 0), /^\/a.zip!\/a.csv: .*header is missing/],
      [changed(entry + 10, 98), /method|PPMd/],
      [changed(entry + 8, 0x41), /^\/a.zip: .*encrypted/],
      [Object.assign(changed(entry + 8, 1), { [entry + 10]: 8 }), /^\/a.zip!\/a.csv: .*encrypted/],
      [bytes.subarray(0, -9), /^\/a.zip: .*damaged/],
    ])
      await expect(read("/a.zip", { fs: memoryFs(content) })).rejects.toMatchObject({
        code: /encrypted|method/.test(message.source) ? "UNSUPPORTED" : "COMPRESSION",
        message: expect.stringMatching(message),
      });
    const splits = await csv.getSplits(path);
    zipFile({ "a.csv": "n\n4321\n" }, 8, false, path);
    await expect(read(splits)).rejects.toMatchObject({ code: "FILE_CHANGED" });
    await expect(read(zipFile({ a: "1", "./a": "2" }))).rejects.toThrow("twice");
  });

  test.each([false, true])("may be followed by bytes that are no member (zip64: %s)", async (is64) => {
    const bytes = readFileSync(zipFile(MEMBERS, 8, is64));
    const commented = Buffer.concat([bytes.subarray(0, -2), Buffer.from("\x04\0note")]);
    const readWith = (archive, rest) =>
      read("/a.zip", { fs: memoryFs(Buffer.concat([archive, Buffer.from(rest)])) });
    for (const archive of [bytes, commented])
      for (const rest of ["", "\r\n", Buffer.alloc(10_240), "<!-- served in 0.2 s -->"])
        expect(await readWith(archive, rest)).toEqual(ALL);
    await expect(readWith(bytes, bytes.subarray(0, 60))).rejects.toThrow(/a member follows its end/);
    await expect(readWith(commented.subarray(0, -1), "")).rejects.toThrow(/cut short/);
  });

  test("a count of members that is too low is an error", async () => {
    const path = zipFile(MEMBERS);
    const bytes = readFileSync(path);
    for (const fromEnd of [14, 12]) bytes.writeUInt16LE(1, bytes.length - fromEnd);
    writeFileSync(path, bytes);
    await expect(read(path)).rejects.toThrow(/more members than it counts/);
  });

  test("is bytes to a format that takes any, and a folder that is named so stays a folder", async () => {
    const path = zipFile(MEMBERS);
    expect(await collect(readRecords(new WholeFileInputFormat(), path))).toMatchObject([
      { value: readFileSync(path) },
    ]);
    const root = folder({ "a.zip!/b.csv": "n\n1\n" });
    writeFileSync(join(root, "c.csv"), "n\n");
    expect(await read(root)).toEqual(["!/b.csv 1"]);
  });
});

test("Deflate64 refers back farther than deflate can", async () => {
  const bytes = readFileSync(join(ROOT, "test/written/deflate64.zip"));
  const codes = (await collect(readRecords(csv, bytes, { name: "a.zip" }))).map(({ value }) => value.code);
  expect([codes.length, codes.slice(301)]).toEqual([601, codes.slice(0, 300)]);
  bytes[500] ^= 0xff;
  await expect(read(bytes, { name: "a.zip", onBadRecord() {} })).rejects.toMatchObject({
    code: "COMPRESSION",
  });
});
