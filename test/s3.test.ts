/** S3, against Ceph's gateway. A proxy in front of it adds what only Amazon does: throttling, regions and tokens. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import {
  CsvInputFormat,
  HttpFileSystem,
  ParquetInputFormat,
  readRecords,
  S3FileSystem,
  TextInputFormat,
} from "inputformat";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { KEYS, s3Environment, startCeph, startProxy } from "./support/ceph.mjs";
import { BIN, cli, jsonLines, run, start } from "./support/cli.ts";
import { parquetFile } from "./support/duckdb.ts";
import { contentOf, folder, jobFile } from "./support/files.ts";
import { findProgram, freePort, serve } from "./support/programs.ts";
import { collect } from "./support/reading.ts";

const text = new TextInputFormat();
const range = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const rows = `id,note\n${range(40_000, (n) => `${n},"line ${n}\nof a note"\n`).join("")}`;
const ODD_KEYS = [
  "a b.txt",
  "a+b.txt",
  "Zürich é 日本.txt",
  "100%25 ?#&=.txt",
  "it's (1)*!~.txt",
  "<x>\u0001.txt",
  "deep//er/x.txt",
  "back\\slash.txt",
];
const LAKE = {
  ...Object.fromEntries(range(1100, (n) => [`flat/${n}.txt`, `${n}\n`])),
  ...Object.fromEntries(range(1100, (n) => [`parts/day=${n % 300}/${n}.txt`, `${n}\n`])),
  ...Object.fromEntries(ODD_KEYS.map((key) => [`odd/${key}`, `${key}\n`])),
  ...Object.fromEntries(range(50, (n) => [`few/${n}.txt`, `${n}\n`])),
  "flat/_SUCCESS": "",
};

describe.skipIf(!findProgram("radosgw"))("with Ceph", { tags: ["slow"] }, () => {
  let ceph;
  let env;
  let onDisk;
  const through = (endpoint = ceph.url, options = {}) =>
    new S3FileSystem({ endpoint, credentials: KEYS, ...options });
  const valuesAt = async (input, fs = through(), format = text) =>
    (await collect(readRecords(format, input, { fs }))).map(({ value }) => value);
  async function proxy(before) {
    const { url, stop } = await startProxy(ceph.url, before);
    onTestFinished(stop);
    return url;
  }
  const refuse = (response, status, code, more = "", headers = {}) =>
    response.writeHead(status, headers).end(`<Error><Code>${code}</Code>${more}</Error>`) && true;

  beforeAll(async () => {
    ceph = await startCeph();
    env = s3Environment(ceph.url);
    onDisk = folder(LAKE);
    const files = folder({ "in/a.csv": "id\n1\n2\n" });
    const parquet = await parquetFile(
      "select range as id, md5(range::varchar) as note from range(50000)",
      "row_group_size 10000",
    );
    await run("python3", ["-m", "zipfile", "-c", "a.zip", "in"], { cwd: files });
    await ceph.bucket("lake", LAKE);
    await ceph.bucket("files", {
      "rows.csv": rows,
      "rows.csv.gz": gzipSync(rows),
      "a.parquet": readFileSync(parquet),
      "few.parquet": readFileSync(await parquetFile("select range as id from range(3)")),
      "a.zip": readFileSync(join(files, "a.zip")),
      "empty.txt": "",
      "up/../x.txt": "dots\n",
      marked: "",
      "marked/": "",
      "marked/in": "",
      "marked/in_$folder$": "",
      "marked/in/a.txt": "a\n",
    });
  });
  afterAll(() => ceph?.stop());

  test.each([
    "",
    "/",
    "/flat",
    "/parts/",
    "/parts/day=1*/*7.txt",
    "/**/1?.txt",
    "/{flat,odd}/a*",
    "/fl{at/1,ox}0*",
    "/odd/a+b*",
    "/flat/1+(0).txt",
    "/p*/day=7/*",
  ])("s3://lake%s lists as the same files do on a disk", async (rest) => {
    const pathsOf = async (root, fs) =>
      (await text.listFiles(root + rest, { fs })).map(({ path }) =>
        path.slice(root.length).replace("//", "/"),
      );
    expect(await pathsOf("s3://lake", through())).toEqual(await pathsOf(onDisk));
  });

  test("odd keys are read by their names, through a listing, and under any of the schemes", async () => {
    for (const key of ODD_KEYS) expect(await valuesAt(`s3://lake/odd/${key}`)).toEqual([key]);
    expect((await valuesAt("s3a://lake/odd")).sort()).toEqual(ODD_KEYS.toSorted());
    expect((await through().list("s3://lake/odd/deep")).map(({ path }) => path)).toEqual([
      "s3://lake/odd/deep//er",
    ]);
    expect(await valuesAt(["s3://files/up/../x.txt", "s3://files/empty.txt"])).toEqual(["dots"]);
    expect((await text.listFiles("s3://files/marked", { fs: through() })).map(({ path }) => path)).toEqual([
      "s3://files/marked/in/a.txt",
    ]);
  });

  test("a glob finds an object and a folder of one name, and a step in a key is not skipped in silence", async () => {
    const bucket = await ceph.bucket("twice", {
      "t/f": "1\n",
      "t/f/g": "2\n",
      "t/h": "3\n",
      "u/a.txt": "1\n",
      "u/../b.txt": "2\n",
    });
    for (const rest of ["t", "t/*", "t/**"])
      expect((await valuesAt(`${bucket}/${rest}`)).sort()).toEqual(["1", "2", "3"]);
    for (const rest of ["u", "u/**"])
      expect(await cli(["count", `${bucket}/${rest}`], { env })).toMatchObject({
        stdout: "1\n",
        stderr: expect.stringContaining("SKIPPED_NAME"),
      });
  });

  test("only Amazon's own headers go to S3, and a glob that stalls can be cancelled", async () => {
    const seen = [];
    const endpoint = await proxy(
      ({ headers, url }) =>
        seen.push(headers) && url.includes("prefix=flat%2F&") && sleep(60_000, false, { ref: false }),
    );
    const headers = ["x-amz-request-payer: requester", "x-token: a"].flatMap((header) => [
      "--http-header",
      header,
    ]);
    expect((await cli(["count", "s3://lake/odd", ...headers], { env: s3Environment(endpoint) })).status).toBe(
      0,
    );
    expect(new Set(seen.map((sent) => `${sent["x-amz-request-payer"]} ${sent["x-token"]}`))).toEqual(
      new Set(["requester undefined"]),
    );
    await expect(
      text.getSplits("s3://lake/flat/*/*", { fs: through(endpoint), signal: AbortSignal.timeout(1000) }),
    ).rejects.toMatchObject({ name: "TimeoutError" });
  });

  test("CSV at any cut, gzip, Parquet and zip give their records", async () => {
    const [csv, fs] = [new CsvInputFormat(), through()];
    const expected = await valuesAt(Buffer.from(rows), undefined, csv);
    for (const key of ["rows.csv", "rows.csv.gz"])
      expect(
        await valuesAt(await csv.getSplits(`s3://files/${key}`, { fs, maxSize: 33_333 }), fs, csv),
      ).toEqual(expected);
    await ceph.send("PUT", "files/labelled.csv", gzipSync(rows), {
      "content-encoding": "gzip",
      "content-type": "text/html",
    });
    expect(await valuesAt("s3://files/labelled.csv", fs, csv)).toEqual(expected);
    const parquet = new ParquetInputFormat({ fields: { id: "number" } });
    expect(
      await valuesAt(await parquet.getSplits("s3://files/a.parquet", { fs, maxSize: 300_000 }), fs, parquet),
    ).toEqual(range(50_000, (id) => ({ id })));
    expect(await valuesAt("s3://files/a.zip!/in/*.csv", fs, csv)).toEqual([{ id: "1" }, { id: "2" }]);
  });

  test("every command takes S3, and nothing that is saved holds a secret", async () => {
    const cwd = folder();
    const job = jobFile("map({ value }, emit) { emit('sum', Number(value)); }, reduce: (a, b) => a + b");
    const printed = async (...args) => {
      const { status, stdout, stderr } = await cli(args, { env, cwd });
      expect(status, stderr).toBe(0);
      expect(stderr).not.toMatch(/Warning/);
      return stdout + stderr;
    };
    expect(await printed("count", "s3://lake/parts")).toBe("1100\n");
    expect(await printed("read", "s3://lake/few", "--limit", "1", "--values")).toBe('"0"\n');
    expect(await printed("describe", "s3://files/rows.csv.gz")).toMatch(/id:number/);
    expect(await printed("check", "s3://files/few.parquet", "--fields", "id")).toMatch(/^ok/);
    expect(await printed("compact", "s3://lake/few", "joined")).toMatch(/50 files into 1,/);
    expect(await printed("compare", "s3://lake/few")).toContain("inputformat compact s3://lake/few ");
    expect(await printed("compare", "s3://lake/few/1?.txt", "--measure")).toMatch(/measured/);
    await printed("run", job, "s3://lake/few", "--out", "out");
    writeFileSync(
      join(cwd, "splits"),
      await printed("plan", "s3://files/rows.csv", "--max-size", "100K", "--json"),
    );
    expect(await printed("count", "--splits", "splits")).toBe("40000\n");
    expect(contentOf(join(cwd, "out"))["part-00000.jsonl"]).toBe('{"key":"sum","value":1225}\n');
    expect(readFileSync(join(cwd, "out/_plan.json")) + readFileSync(join(cwd, "splits"))).not.toMatch(
      /dummy|127\.0/,
    );
    expect(
      await cli(["run", job, "s3://lake/flat", "--bad-records", "s3://lake/bad"], { env, cwd }),
    ).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/local path/),
    });
  });

  test.runIf(findProgram("redis-server"))("a Redis worker reads with keys of its own", async () => {
    const port = await freePort();
    onTestFinished(
      await serve(findProgram("redis-server"), ["--port", port, "--bind", "127.0.0.1", "--save", ""], port),
    );
    const [job, redis] = [
      jobFile("map(_, emit) { emit('n', 1); }, reduce: (a, b) => a + b"),
      ["--redis", `redis://127.0.0.1:${port}`],
    ];
    const worker = start(process.execPath, [BIN, "worker", job, ...redis], { env });
    onTestFinished(() => worker.child.kill() && worker.done);
    expect(jsonLines((await cli(["run", job, "s3://lake/parts", ...redis], { env })).stdout)).toEqual([
      { key: "n", value: 1100 },
    ]);
  });

  test("an object that is replaced or deleted in mid-job is an error that names it", async () => {
    const bucket = await ceph.bucket("changing", { "a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n" });
    const fs = through();
    const splits = await text.getSplits(bucket, { fs });
    await ceph.send("PUT", "changing/b.txt", "B\n");
    await ceph.send("DELETE", "changing/c.txt");
    const reader = readRecords(text, splits, { fs });
    expect((await reader.next()).value.value).toBe("a");
    await expect(reader.next()).rejects.toMatchObject({ code: "FILE_CHANGED", path: `${bucket}/b.txt` });
    await expect(valuesAt([splits[2]])).rejects.toThrow(/c\.txt: The object has been deleted/);
  });

  test.each([
    ["s3://files/rows.csv", { AWS_SECRET_ACCESS_KEY: "wrongsecret" }, /secret key is wrong/],
    ["s3://lake/", { AWS_ACCESS_KEY_ID: "wrongsecret" }, /does not know this access key/],
    ["s3://missing/a.csv", {}, /no bucket named missing/],
    ["s3://missing", {}, /no bucket named missing/],
    ["s3://files/missing.csv", {}, /No such file or folder/],
    ["s3://files/*.xml", {}, /No file matches/],
    ["s3://fil*/a.csv", {}, /not the name of a bucket/],
    ["s3a://dummy:wrong/secret@files/a.csv", {}, /cannot hold keys/],
    ["s3://files/rows.csv", { AWS_ACCESS_KEY_ID: "" }, /no AWS keys/],
    ["s3://files/rows.csv", { AWS_ACCESS_KEY_ID: "dummy\r" }, /a line end/],
    ["s3://files/rows.csv", { AWS_REGION: "a/b" }, /region must be/],
    ["s3://files/rows.csv", { AWS_ENDPOINT_URL: "127.0.0.1:1" }, /endpoint must be a URL/],
  ])("%s with %j names the cause", async (input, more, message) => {
    const { status, stderr } = await cli(["count", input], { env: { ...env, ...more } });
    expect(status).toBeGreaterThan(0);
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/wrong\/?secret|dummysecret|\n./);
  });

  test("a public bucket needs no keys, and a profile gives keys and an endpoint", async () => {
    const open = await ceph.bucket(
      "open",
      { "a.txt": "a\n", "b.txt": "b\n" },
      { "x-amz-acl": "public-read" },
    );
    const bare = { ...env, AWS_ACCESS_KEY_ID: "", AWS_SECRET_ACCESS_KEY: "" };
    expect((await cli(["count", open, "--no-sign-request"], { env: bare })).stdout).toBe("2\n");
    await expect(valuesAt("s3://lake/flat", through(ceph.url, { anonymous: true }))).rejects.toThrow(
      /not signed/,
    );

    const home = folder({
      config: `[profile a.b]\nregion = eu-west-1\nservices = s\n[services s]\ns3 =\n  endpoint_url = ${ceph.url}\n`,
      credentials: `[a.b]\naws_access_key_id = ${KEYS.accessKeyId}\naws_secret_access_key = ${KEYS.secretAccessKey}\n`,
    });
    const profile = {
      AWS_DEFAULT_PROFILE: "a.b",
      AWS_CONFIG_FILE: join(home, "config"),
      AWS_SHARED_CREDENTIALS_FILE: join(home, "credentials"),
    };
    // If the profile's endpoint were missed, this proxy would keep the request from going to Amazon.
    const closed = `http://127.0.0.1:${await freePort()}`;
    expect(
      await cli(["count", "s3://files/rows.csv"], {
        env: { ...bare, ...profile, AWS_ENDPOINT_URL: "", https_proxy: closed },
      }),
    ).toMatchObject({ stdout: "40000\n", stderr: "" });
  });

  test("a bucket's region is followed, whether or not another is set", async () => {
    let refusals = 0;
    const inLondon = (answer) =>
      proxy(
        ({ headers }, response) =>
          !headers.authorization.includes("/eu-west-2/") && ++refusals && answer(response),
      );
    const malformed = await inLondon((response) =>
      refuse(response, 400, "AuthorizationHeaderMalformed", "<Region>eu-west-2</Region>"),
    );
    const moved = await inLondon((response) =>
      refuse(response, 301, "PermanentRedirect", "", { "x-amz-bucket-region": "eu-west-2" }),
    );
    expect((await cli(["count", "s3://lake/few"], { env: s3Environment(malformed) })).stdout).toBe("50\n");
    for (const endpoint of [malformed, moved]) {
      refusals = 0;
      expect(await valuesAt("s3://lake/odd", through(endpoint, { region: "us-west-1" }))).toHaveLength(8);
      expect(refusals).toBe(1);
    }
    const unnamed = await inLondon((response) => refuse(response, 301, "PermanentRedirect"));
    await expect(valuesAt("s3://lake/odd", through(unnamed, { region: "us-west-1" }))).rejects.toThrow(
      /in another region, and not in us-west-1/,
    );
  });

  test("a glob asks only for the keys that start as it does", async () => {
    const asked = [];
    const fs = through(await proxy(({ url }) => void asked.push(new URL(url, ceph.url).searchParams)));
    expect(await valuesAt("s3://lake/flat/109?.txt", fs)).toEqual(range(10, (n) => `109${n}`));
    expect(asked.filter((query) => query.has("delimiter")).map((query) => query.get("prefix"))).toEqual([
      "flat/109",
    ]);
    expect(await valuesAt("s3://lake/odd/deep/e*/*")).toEqual(["deep//er/x.txt"]);
  });

  test("a key that ends in a slash and holds data is not skipped in silence", async () => {
    const bucket = await ceph.bucket("slashes", { "d/a.txt": "1\n", "d/b/": "2\n", "d/marker/": "" });
    for (const rest of ["d", "d/*", "d/**"])
      expect(await cli(["count", `${bucket}/${rest}`], { env })).toMatchObject({
        stdout: "1\n",
        stderr: expect.stringMatching(/d\/b\/: This object holds data.*\(SKIPPED_NAME\)\n$/),
      });
    await expect(valuesAt(`${bucket}/d/b/`)).rejects.toThrow(/key ends in \//);
  });

  test("a table is refused, in few requests, and a folder is read although those above it are denied", async () => {
    const names = [
      "delta/_delta_log/0.json",
      "ice/metadata/v1.metadata.json",
      "hudi/.hoodie/hoodie.properties",
    ];
    for (const table of ["delta", "ice/data", "hudi", "plain"]) names.push(`${table}/d=1/a.parquet`);
    const bucket = await ceph.bucket("tables", Object.fromEntries(names.map((name) => [name, "x"])));
    for (const rest of ["", "delta", "delta/d=1", "delta/d*/*", "ice/data/d=1/a*", "hudi/d=1/", "*/d=1/*"])
      await expect(valuesAt(`${bucket}/${rest}`)).rejects.toMatchObject({ code: "TABLE_FOLDER" });
    let denied = 0;
    const fs = through(
      await proxy(
        ({ url }, response) =>
          !/plain.{1,3}d%3D1/.test(url) && ++denied && refuse(response, 403, "AccessDenied"),
      ),
    );
    expect([await valuesAt(`${bucket}/plain/d=1`, fs), denied]).toEqual([["x"], 6]);
  });

  test("throttling and dropped connections are waited out", async () => {
    let count = 0;
    const endpoint = await proxy((request, response) =>
      ++count % 7 === 0 ? request.destroy() : count % 5 === 2 && refuse(response, 503, "SlowDown"),
    );
    expect(await valuesAt("s3://lake/parts/day=1?", through(endpoint))).toEqual(
      await valuesAt("s3://lake/parts/day=1?"),
    );
    const always = await proxy((_, response) => refuse(response, 503, "SlowDown"));
    await expect(valuesAt("s3://lake/odd", through(always, { retries: 1 }))).rejects.toThrow(
      /2 times \(503 SlowDown\)/,
    );
  });

  test("keys that expire in mid-job are renewed, and if they cannot be, the token is not shown", async () => {
    // The gateway knows no tokens, so the proxy serves a public bucket to those that it accepts.
    const bucket = await ceph.bucket("tokens", Object.fromEntries(range(100, (n) => [`${n}.txt`, "a\n"])), {
      "x-amz-acl": "public-read",
    });
    let [requests, issued] = [0, 0];
    const endpoint = await proxy(({ headers }, response) => {
      const token = headers["x-amz-security-token"];
      for (const name of ["authorization", "x-amz-security-token"]) delete headers[name];
      return (
        ++requests > 50 &&
        token === "token1" &&
        refuse(response, 400, "ExpiredToken", `<Message>${token}</Message>`)
      );
    });
    const credentials = () => ({ ...KEYS, sessionToken: `token${++issued}` });
    expect(await valuesAt(bucket, through(endpoint, { credentials }))).toHaveLength(100);
    expect(issued).toBe(2);
    const { stderr } = await cli(["count", bucket], {
      env: s3Environment(endpoint, { AWS_SESSION_TOKEN: "token1" }),
    });
    expect(stderr).toMatch(/credentials have expired/);
    expect(stderr).not.toContain("token1");

    const home = folder({
      "keys.sh": `echo x >> "$0.runs"; echo '{"Version":1,"AccessKeyId":"a","SecretAccessKey":"b","SessionToken":"token'$(wc -l < "$0.runs")'"}'`,
    });
    writeFileSync(join(home, "config"), `[default]\ncredential_process = sh ${home}/keys.sh\n`);
    const fromProcess = s3Environment(endpoint, {
      AWS_ACCESS_KEY_ID: "",
      AWS_CONFIG_FILE: join(home, "config"),
    });
    expect(await cli(["count", bucket], { env: fromProcess })).toMatchObject({ stdout: "100\n", stderr: "" });
  });

  test("requests overlap, up to the limit, and few are needed", async () => {
    let [open, most, total] = [0, 0, 0];
    const endpoint = await proxy(async () => {
      [most, total] = [Math.max(most, ++open), total + 1];
      await sleep(50);
      open--;
    });
    async function requestsOf(work) {
      [most, total] = [0, 0];
      await work(through(endpoint, { concurrency: 8 }));
      return { most, total };
    }
    expect((await requestsOf((fs) => text.listFiles("s3://lake/parts", { fs }))).total).toBe(4);
    expect(
      (await requestsOf((fs) => text.listFiles("s3://lake/parts/day=1?/*", { fs }))).most,
    ).toBeGreaterThan(4);
    const small = await text.getSplits("s3://lake/flat/1?.txt", { fs: through() });
    expect(await requestsOf((fs) => valuesAt(small, fs))).toEqual({ most: 8, total: 10 });
    expect(
      (
        await requestsOf((fs) =>
          new CsvInputFormat().getSplits("s3://files/rows.csv", { fs, maxSize: 50_000 }),
        )
      ).most,
    ).toBeGreaterThan(6);

    await ceph.bucket("web", Object.fromEntries(range(10, (n) => [n, `${n}\n`])), {
      "x-amz-acl": "public-read",
    });
    const overHttp = async () =>
      expect(
        await valuesAt(
          range(10, (n) => `${endpoint}/web/${n}`),
          new HttpFileSystem({ concurrency: 8 }),
        ),
      ).toEqual(range(10, String));
    expect(await requestsOf(overHttp)).toEqual({ most: 8, total: 20 });
  });

  test("a listing that is cut short, or is no listing, is an error", async () => {
    for (const body of [
      "<html></html>",
      "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>",
      "<ListBucketResult><Contents>",
    ]) {
      const endpoint = await proxy((_, response) => response.end(body));
      await expect(valuesAt("s3://lake/", through(endpoint))).rejects.toThrow(/not a whole listing/);
    }
  });
});
