/** Formats as plug-ins, and `describe` in the library. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  defineFormat,
  describe as describeInput,
  formatFor,
  JsonInputFormat,
  readRecords,
  registerFormat,
  TextInputFormat,
} from "inputformat";
import { checkFormat } from "inputformat/testkit";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { BIN, cli, jsonLines, run, start } from "./support/cli.ts";
import { file, folder, project } from "./support/files.ts";
import { findProgram, freePort, serve } from "./support/programs.ts";
import { collect, inPieces, valuesOf } from "./support/reading.ts";

const redisServer = findProgram("redis-server");
const PLUGIN = `import { defineFormat, registerFormat } from "inputformat";
registerFormat({
  name: "pairs",
  extensions: [".pairs"],
  sniff: (bytes) => bytes.toString("latin1", 0, 6) === "plant~",
  create: ({ mark = "~", encoding }) => defineFormat({
    isText: true,
    encoding,
    frame: (bytes, start) => bytes.indexOf("!", start) + 1 || undefined,
    decode: (bytes) => Object.fromEntries(String(bytes).slice(0, -1).split("|").map((pair) => pair.split(mark))),
  }),
});`;

describe("a plug-in that is packed and installed", () => {
  const cwd = project({
    "a.pairs": "plant~rue|kg~2!".repeat(500),
    nameless: "plant~rue|kg~2!",
    "other.pairs": Buffer.from("plant=caf\xe9!", "latin1"),
    "sum.job.js":
      "export default { map: ({ value }, emit) => emit(value.plant, Number(value.kg)), reduce: (a, b) => a + b };",
  });
  const plugged = (...args) => cli([...args, "--plugin", "inputformat-pairs"], { cwd });
  const SUM = '{"key":"rue","value":1000}\n';
  beforeAll(async () => {
    const source = folder({
      "index.js": PLUGIN,
      "package.json":
        '{ "name": "inputformat-pairs", "version": "1.0.0", "type": "module", "exports": "./index.js" }',
    });
    const [packed, installed] = [folder(), folder({ "package.json": "{}" })];
    await run("npm", ["pack", "--pack-destination", packed], { cwd: source });
    await run("npm", ["install", "--offline", "--no-audit", join(packed, readdirSync(packed)[0])], {
      cwd: installed,
    });
    await run("mv", [join(installed, "node_modules/inputformat-pairs"), join(cwd, "node_modules")]);
  });

  test("is chosen by its extension or its first bytes, and only if it is named", async () => {
    expect((await plugged("count", "a.pairs", "--max-size", "1K")).stdout).toBe("500\n");
    expect((await plugged("read", "nameless", "--values")).stdout).toBe('{"plant":"rue","kg":"2"}\n');
    expect((await cli(["count", "a.pairs"], { cwd })).stdout).toBe("1\n");
    const env = { ...process.env, INPUTFORMAT_PLUGINS: "inputformat-pairs" };
    expect((await cli(["count", "a.pairs"], { cwd, env })).stdout).toBe("500\n");
    expect((await cli(["count", "a.pairs", "--format", "inputformat-pairs"], { cwd })).stdout).toBe("500\n");
  });

  test("has describe, fields, --param and --encoding", async () => {
    expect(JSON.parse((await plugged("describe", "a.pairs", "--json")).stdout)).toMatchObject({
      format: "pairs",
      columns: ["plant", "kg"],
      fields: { plant: "string" },
    });
    expect(
      jsonLines(
        (await plugged("read", "a.pairs", "--fields", "kg:number", "--values", "--limit", "1")).stdout,
      ),
    ).toEqual([{ kg: 2 }]);
    expect(
      (await plugged("read", "other.pairs", "--param", "mark==", "--encoding", "latin1", "--values")).stdout,
    ).toBe('{"plant":"café"}\n');
  });

  test("runs a job on threads", async () => {
    expect(await plugged("run", "sum.job.js", "a.pairs", "--max-size", "1K", "--workers", "2")).toEqual({
      status: 0,
      stdout: SUM,
      stderr: "",
    });
  });

  test.skipIf(!redisServer)("runs a job over Redis", async () => {
    const port = await freePort();
    onTestFinished(await serve(redisServer, ["--port", port, "--bind", "127.0.0.1", "--save", ""], port));
    const redis = ["--redis", `redis://127.0.0.1:${port}`];
    const worker = start(
      process.execPath,
      [BIN, "worker", "sum.job.js", ...redis, "--plugin", "inputformat-pairs"],
      { cwd },
    );
    onTestFinished(() => worker.child.kill() && worker.done);
    expect(await plugged("run", "sum.job.js", "a.pairs", "--max-size", "1K", ...redis)).toMatchObject({
      status: 0,
      stdout: SUM,
    });
  });
});

test("a binary file that no format claims is not counted as text in silence", async () => {
  expect((await cli(["count", file("00714cam\x1e\x1fa\x1e\x1d".repeat(20), "x.mrc")])).stderr).toMatch(
    /LOOKS_BINARY/,
  );
});

test("a plug-in cannot take a built-in name, and one that is missing is named", async () => {
  expect(() => registerFormat({ name: "csv", create: () => new TextInputFormat() })).toThrow(
    /no built-in format/,
  );
  expect((await cli(["count", file("a"), "--plugin", "no-such-plugin"])).stderr).toMatch(
    /^inputformat: .*no-such-plugin.*\n$/,
  );
});

describe("describe in the library", () => {
  const bytes = Buffer.from("Price list\n\nplant;price\ncaf\xe9;1,50\nrue;2,25\n", "latin1");
  const records = [
    { plant: "café", price: 1.5 },
    { plant: "rue", price: 2.25 },
  ];

  test.each([
    ["a temporary file", () => file(bytes, "8f3a")],
    ["bytes", () => bytes],
    ["a stream", () => inPieces(bytes, 7)],
  ])("recovers the encoding and the header of %s", async (_, input) => {
    const seen = await describeInput(input(), { name: "prices.csv" });
    expect(seen).toMatchObject({ format: "csv", columns: ["plant", "price"], records, problems: [] });
    const read = await collect(
      readRecords(formatFor(JSON.parse(JSON.stringify(seen))), input(), { name: "prices.csv" }),
    );
    expect(read).toMatchObject(records.map((value) => ({ value, path: "prices.csv" })));
  });

  test("gives the columns of a file with only a header, in its order", async () => {
    expect((await describeInput(Buffer.from("plant,2025,2024\n"), { name: "a.csv" })).columns).toEqual([
      "plant",
      "2025",
      "2024",
    ]);
  });
});

describe("for authors", () => {
  const lines = {
    isText: true,
    frame: (bytes, start) => bytes.indexOf("\n", start) + 1 || undefined,
    decode: (bytes) => ({ id: String(bytes).trim() }),
  };
  const SAMPLE = Buffer.from("10\n200\n3000\n".repeat(20));

  test("key replaces the offset", async () => {
    const format = defineFormat({ ...lines, key: ({ id }) => `id ${id}` });
    expect((await collect(readRecords(format, Buffer.from("1\n2\n")))).map(({ key }) => key)).toEqual([
      "id 1",
      "id 2",
    ]);
    expect(await checkFormat(format, SAMPLE)).toMatchObject({ records: 60 });
  });

  test("withFields types any objects, and a misfit is a bad record with its line", async () => {
    const format = defineFormat(lines).withFields({ n: { from: "id", type: "integer" } });
    expect(await valuesOf(format, "1\n2\n")).toEqual([{ n: 1 }, { n: 2 }]);
    await expect(valuesOf(format, "1\nx\n")).rejects.toMatchObject({ code: "FIELD_TYPE", line: 2 });
  });

  test("flatMap gives any number of values, and a position lies between them", async () => {
    const [format, path] = [
      new JsonInputFormat({ layout: "lines" }).flatMap((list) => list.values()),
      file("[1,2]\n[]\n[3,4,5]\n"),
    ];
    const reader = readRecords(format, path);
    const seen = [];
    for await (const { value } of reader) seen.push([value, reader.position]);
    expect(seen.map(([value]) => value)).toEqual([1, 2, 3, 4, 5]);
    for (const [value, from] of seen)
      expect((await collect(readRecords(format, path, { from }))).length).toBe(5 - value);
    expect(await checkFormat(format, readFileSync(path))).toMatchObject({ records: 5 });
  });

  test("checkFormat counts the right guesses, and fails one that throws", async () => {
    const check = async (guess) => (await checkFormat(defineFormat({ ...lines, guess }), SAMPLE)).guesses;
    const good = await check((bytes) => bytes.indexOf("\n") + 1);
    expect([good.right, good.tried > 20]).toEqual([good.tried, true]);
    expect(await check(() => undefined)).toMatchObject({ right: 0 });
    await expect(check((bytes) => bytes.readUInt32BE(1000))).rejects.toMatchObject({ code: "CHECK_FAILED" });
  });
});

test("what a plug-in's create throws is reported with its place, and no stack trace", async () => {
  const cwd = project({
    "a.txt": "a\n",
    "strict.js": `import { registerFormat } from "inputformat";
      registerFormat({ name: "strict", create() { throw new Error("Give a width."); } });`,
  });
  expect(
    await cli(["count", "a.txt", "--plugin", "./strict.js", "--format", "strict"], { cwd }),
  ).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(
      /^inputformat: .*format strict threw Error: Give a width.*strict.js:2.*\n$/,
    ),
  });
});
