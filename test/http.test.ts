import { once } from "node:events";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import * as lib from "inputformat";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { cli } from "./support/cli.ts";
import { folder, jobFile, ROOT } from "./support/files.ts";
import { findProgram, freePort, serve, until } from "./support/programs.ts";
import { collect, readSplits, readWhole } from "./support/reading.ts";

const text = new lib.TextInputFormat();
const nginx = findProgram("nginx");

describe.skipIf(!nginx)("against nginx", () => {
  const root = folder({
    "www/empty.txt": "",
    "www/big.csv": `id,note\n${'7,"some words\n8,""a row"" in a cell"\n'.repeat(200_000)}`,
  });
  let base;
  let stop;
  beforeAll(async () => {
    for (const name of ["cases", "hadoop/files"])
      cpSync(join(ROOT, "test", name), join(root, "www"), { recursive: true });
    const port = await freePort();
    const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
      .map((name) => `${name}_temp_path ${root};`)
      .join(" ");
    const http = `${temporary} log_format sent $body_bytes_sent; access_log ${root}/sent sent; gzip on; gzip_types *;`;
    const server = `server { listen 127.0.0.1:${port}; root ${root}/www; }`;
    writeFileSync(
      join(root, "conf"),
      `daemon off; master_process off; pid ${root}/pid; events {} http { ${http} ${server} }`,
    );
    stop = await serve(nginx, ["-e", join(root, "errors"), "-c", join(root, "conf")], port);
    base = `http://127.0.0.1:${port}`;
  });
  afterAll(() => stop());

  test.each([
    ["text-crlf.txt", text],
    ["empty.txt", text],
    ["text-multi-stream.txt.bz2", text],
    ["text-utf16le-bom.txt", text],
    ["text-crlf.txt", new lib.KeyValueTextInputFormat({ separator: " " })],
    ["text-crlf.txt", new lib.NLineInputFormat({ linesPerSplit: 4 })],
    ["text-crlf.txt", new lib.FixedLengthInputFormat({ recordLength: 1 })],
    ["text-crlf.txt", new lib.WholeFileInputFormat()],
    ["text-crlf.txt", new lib.CombineTextInputFormat()],
    ["csv-quotes-either-way.csv", new lib.CsvInputFormat()],
    ["csv-multi-member.csv.gz", new lib.CsvInputFormat()],
    ["json-array-pretty.json", new lib.JsonInputFormat()],
    ["json-one-array-line.jsonl", new lib.JsonInputFormat()],
    ["xml-doctype-entities.xml", new lib.XmlInputFormat()],
    ["int-text-block.seq", new lib.SequenceFileInputFormat()],
  ])("%s reads as from disk (%#)", async (name, format) => {
    const splits = await format.getSplits(`${base}/${name}?key=a/b.zip`, { maxSize: 50 });
    const expected = await readWhole(format, join(root, "www", name));
    expect([expected.error, await readSplits(format, splits)]).toEqual([undefined, expected]);
  });

  test("a job on a quoted CSV transfers little more than the file, in few requests", async () => {
    writeFileSync(join(root, "sent"), "");
    const { records, bytes, splits } = await lib.runJob(
      jobFile("format: new lib.CsvInputFormat(), map() {}"),
      `${base}/big.csv`,
      { workers: 2 },
    );
    const sent = () => readFileSync(join(root, "sent"), "utf8").split("\n").map(Number);
    await until(() => sent().reduce((a, b) => a + b) >= bytes);
    expect([records, splits > 5]).toEqual([200_000, true]);
    expect(sent().reduce((a, b) => a + b) / bytes).toBeLessThan(1.05);
    expect(sent().length).toBeLessThan(10 + 4 * splits);
  });
});

describe("against a server that misbehaves", () => {
  const BODY = Buffer.from(Array.from({ length: 20_000 }, (_, index) => `${index}\n`).join(""));
  const fs = new lib.HttpFileSystem({ timeout: 300, retries: 2 });

  /** `change` may alter the right answer, or return `true` once it has answered by itself. */
  async function server(change = () => {}) {
    const requests = [];
    const listener = createServer((request, response) => {
      const [, first = 0, last = BODY.length - 1] =
        /(\d+)-(\d+)/.exec(request.headers.range ?? "")?.map(Number) ?? [];
      const headers = { etag: '"1"', "content-range": `bytes ${first}-${last}/${BODY.length}` };
      const answer = {
        status: request.headers.range ? 206 : 200,
        headers,
        body: BODY.subarray(first, last + 1),
        first,
        last,
      };
      if (change(answer, requests.push(request), response) !== true)
        response.writeHead(answer.status, answer.headers).end(answer.body);
    }).listen(0, "127.0.0.1");
    await once(listener, "listening");
    onTestFinished(() => listener.close().closeAllConnections());
    const host = `127.0.0.1:${listener.address().port}`;
    return {
      url: `http://user:se%40cret@${host}/a.txt?signature=secret`,
      shown: `http://${host}/a.txt`,
      requests,
    };
  }
  const read = async (url) =>
    (
      await lib.runJob({ map: ({ value }, emit) => emit(`${value}\n`) }, url, { fs, maxSize: 40_000 })
    ).results.join("");
  const drop = (answer, response) => {
    response.writeHead(answer.status, { ...answer.headers, "content-length": answer.body.length });
    response.write(answer.body.subarray(0, answer.body.length / 2), () => response.destroy());
    return true;
  };
  const whole = (answer) => Object.assign(answer, { status: 200, body: BODY, headers: { etag: '"1"' } });

  test.each([
    [
      "429 and 503 now and then",
      (answer, count) => count % 3 === 0 && Object.assign(answer, { status: count % 2 ? 429 : 503 }),
    ],
    ["connections that drop", (answer, count, response) => count % 2 === 0 && drop(answer, response)],
    ["a request that hangs", (_, count) => count === 4],
    ["no ranges", whole],
    [
      "416 for every range",
      (answer) =>
        answer.status === 206 &&
        Object.assign(answer, { status: 416, headers: { "content-range": "bytes */9" } }),
    ],
    [
      "a redirect",
      (_, count, response) =>
        count % 2 === 1 && Boolean(response.writeHead(302, { location: "/b.txt" }).end()),
    ],
    [
      "no ranges, and a drop",
      (answer, count, response) => whole(answer) && count === 3 && drop(answer, response),
    ],
    [
      "compression of everything",
      (answer) =>
        Object.assign(answer, {
          body: gzipSync(answer.body),
          headers: { ...answer.headers, "content-encoding": "gzip" },
        }),
    ],
    [
      "shorter ranges than asked",
      (answer) => {
        answer.body = answer.body.subarray(0, 9000);
        answer.headers["content-range"] =
          `bytes ${answer.first}-${answer.first + answer.body.length - 1}/${BODY.length}`;
      },
    ],
  ])("%s gives the right records", async (_, change) => {
    expect((await read((await server(change)).url)) === String(BODY)).toBe(true);
  });

  test.each([
    ["404", (answer) => Object.assign(answer, { status: 404 }), "no such file"],
    ["403", (answer) => Object.assign(answer, { status: 403 }), "expired"],
    ["500 for ever", (answer) => Object.assign(answer, { status: 500 }), "failed 3 times (status 500)"],
    [
      "a compressed body that is cut short",
      (answer) =>
        Object.assign(answer, {
          status: 200,
          body: gzipSync(BODY).subarray(0, 9000),
          headers: { "content-encoding": "gzip" },
        }),
      "cut short",
    ],
    ["silence", () => true, "no answer"],
    [
      "a file that changes",
      (answer, count) => count > 4 && Object.assign(answer.headers, { etag: '"2"' }),
      "has changed",
    ],
    ["ranges that stop", (answer, count) => count > 4 && whole(answer), "other bytes"],
    [
      "another range",
      (answer) =>
        answer.first > 0 &&
        Object.assign(answer.headers, {
          "content-range": `bytes 0-${answer.body.length - 1}/${BODY.length}`,
        }),
      "other bytes",
    ],
    ["too many bytes", (answer, count) => count > 1 && Object.assign(answer, { body: BODY }), "other bytes"],
    [
      "a drop that cannot be resumed",
      (answer, count, response) =>
        Object.assign(whole(answer), { headers: {} }) && count === 3 && drop(answer, response),
      "dropped",
    ],
  ])("%s is an error without secrets", async (_, change, message) => {
    const { url, shown } = await server(change);
    const error = await read(url).catch((thrown) => thrown);
    expect(error).toMatchObject({ path: shown, message: expect.stringContaining(message) });
    expect(JSON.stringify([error, error.stack, error.cause])).not.toContain("cret");
  });

  test("secrets reach the server and the splits, and nothing else", async () => {
    const { url, shown, requests } = await server();
    expect((await text.getSplits(url))[0].path).toBe(url);
    expect({ url: requests[0].url, headers: requests[0].headers }).toMatchObject({
      url: "/a.txt?signature=secret",
      headers: { authorization: `Basic ${btoa("user:se@cret")}`, "accept-encoding": "identity" },
    });
    expect((await collect(lib.readRecords(text, url, { growing: true })))[0].path).toBe(shown);
    for (const command of ["plan", "compare"])
      expect(JSON.stringify(await cli([command, url]))).toMatch(/^\{"status":0(?!.*cret)/);

    const [out, job] = [folder(), jobFile("map({ path }, emit) { emit(path); }")];
    await lib.runJob(job, url, { out, maxSize: 40_000 });
    expect(readFileSync(join(out, "_plan.json"), "utf8")).not.toContain("cret");
    for (const name of ["_SUCCESS", "part-00001.jsonl"]) rmSync(join(out, name));
    await lib.runJob(job, url.replace("signature=secret", "signature=new"), {
      out,
      maxSize: 40_000,
      resume: true,
    });
    expect([requests.at(-1).url, readFileSync(join(out, "part-00001.jsonl"), "utf8")]).toEqual([
      "/a.txt?signature=new",
      expect.stringContaining(`"${shown}"`),
    ]);
  });
});
