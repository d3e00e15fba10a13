/** Output formats, and where they go. */
import assert from "node:assert";
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import {
  CsvInputFormat,
  CsvOutputFormat,
  JsonInputFormat,
  readRecords,
  runJob,
  streamJob,
} from "inputformat";
import { describe, expect, test } from "vitest";
import { BIN, cli, run, shell, start } from "./support/cli.ts";
import { contentOf, file, folder, jobFile } from "./support/files.ts";
import * as json from "./support/json.ts";
import { findProgram, until } from "./support/programs.ts";
import { forSeeds } from "./support/random.ts";
import { collect, valuesOf } from "./support/reading.ts";

const python = findProgram("python3");
const numbers = (count) => file(Array.from({ length: count }, (_, n) => `${n}\n`).join(""));
const plain = (bytes) => (bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).toString();
const bytesOf = async (...args) => Buffer.concat(await collect(streamJob(...args)));
const written = async (values, outFormat, output) =>
  String(await bytesOf({ output, map: (_, emit) => values.forEach(emit) }, numbers(1), { outFormat }));
const partsIn = (out) =>
  readdirSync(out)
    .filter((name) => name.startsWith("part"))
    .map((name) => [name, plain(readFileSync(join(out, name)))]);

describe("what is written reads back the same", () => {
  const PIECES = [
    "a",
    "b c",
    ",",
    ";",
    "|",
    "\t",
    '"',
    "\n",
    "\r",
    "\r\n",
    " ",
    "é",
    "🌱",
    "\ufeff",
    "\x1a",
    "\x01",
    "\\",
    "#",
    "=",
    "id",
  ];
  const table = ({ below, list, text }) => {
    const columns = [...new Set(["id", ...list(3, () => `n${text(2, PIECES)}`)])].slice(0, 1 + below(4));
    const cell = (name) => [null, name, text(4, PIECES), text(2, PIECES)][below(4)];
    return { columns, rows: [0, ...list(12, () => 0)].map(() => (below(8) ? columns.map(cell) : columns)) };
  };
  const objects = ({ columns, rows }) =>
    rows.map((row) => Object.fromEntries(columns.map((name, at) => [name, row[at]])));

  test("by our own reader, which is told only that an empty cell is null", () =>
    forSeeds(120, async (random) => {
      const [made, name] = [table(random), random.pick(["csv", "tsv"])];
      const text = await written(objects(made), name);
      // A lone null is written as an empty string.
      const rows = made.rows.map((row) => (row.length === 1 ? [row[0] ?? ""] : row));
      const format = new CsvInputFormat({ nullValue: "" });
      assert.deepStrictEqual(
        await valuesOf(format, text, `/a.${name}`),
        objects({ ...made, rows }),
        JSON.stringify(text),
      );
    }));

  test.runIf(python)("by Python's csv", async () => {
    const [files, expected] = [{}, {}];
    await forSeeds(100, async (random) => {
      const made = table(random);
      const name = `${Object.keys(files).length}.${random.pick(["csv", "tsv"])}`;
      files[name] = await written(objects(made), name.slice(-3));
      expected[name] = [made.columns, ...made.rows.map((row) => row.map((cell) => cell ?? ""))];
    });
    const code = `import csv, json, os
print(json.dumps({name: list(csv.reader(open(name, newline="", encoding="utf-8"), strict=True, delimiter="," if name.endswith("csv") else "\\t")) for name in os.listdir()}))`;
    expect(JSON.parse((await run(python, ["-c", code], { cwd: folder(files) })).stdout)).toEqual(expected);
  });

  test("as JSON", () =>
    forSeeds(100, async (random) => {
      const values = random.list(8, () => json.value(random));
      assert.deepStrictEqual(JSON.parse(await written(values, "json")), values);
      assert.deepStrictEqual(
        await valuesOf(new JsonInputFormat(), await written(values, "jsonl"), "/a.jsonl"),
        values,
      );
    }));

  test("the bytes of a plan do not depend on the workers, nor their content on the plan", () => {
    const job = file(
      `export default ({ from }) => ({ map({ value: n }, emit) {
        if (n == from) emit({ b: n, a: undefined, c: null });
        if (n > +from && n % 700 < 400) emit(n % 2 ? { a: "x".repeat(n % 2000) } : { c: [n], b: "é," });
      } });`,
      "job.mjs",
    );
    const input = numbers(6000);
    return forSeeds(2, async ({ pick, below }) => {
      const outFormat = pick(["csv", "json", "excel", "jsonl", "text"]) + pick(["", ".gz"]);
      const options = { outFormat, params: { from: pick([0, below(3000)]) } };
      const maxSize = 500 + below(9000);
      const [one, three] = await Promise.all(
        [1, 3].map((workers) => bytesOf(job, input, { ...options, workers, maxSize })),
      );
      assert.ok(one.equals(three));
      assert.strictEqual(plain(one), plain(await bytesOf(job, input, { ...options, workers: 1 })));
    });
  });
});

describe("CSV", () => {
  const element = {
    name: "r",
    attributes: { id: "1" },
    children: [{ name: "n", attributes: {}, children: ["x"] }],
  };
  test.each([
    [
      [
        { a: null, b: "", c: " x", d: 'y"' },
        { b: 1n, a: new Date(0) },
      ],
      'a,b,c,d\n,""," x","y"""\n1970-01-01T00:00:00.000Z,1,,\n',
    ],
    [[{ a: { b: [1] }, c: true, d: new URL("file:///a") }], 'a,c,d\n"{""b"":[1]}",true,file:///a\n'],
    [[[1, "a"], [null], [], [null, null, 2]], '1,a\n""\n""\n,,2\n'],
    [["a", 2, null, new Date(0)], 'value\na\n2\n""\n1970-01-01T00:00:00.000Z\n'],
    [[element, new Map([["n", element]])], '@id,n\n1,x\n,"{""@id"":""1"",""n"":""x""}"\n'],
    [[JSON.parse('{"__proto__":1,"toString":2}'), {}], "__proto__,toString\n1,2\n,\n"],
    [[], ""],
  ])("case %#", async (values, text) => expect(await written(values, "csv")).toBe(text));

  test("an instance is written as it was when it was emitted", async () => {
    const row = new (class {})();
    const job = { map: (_, emit) => [1, 2].map((n) => emit(Object.assign(row, { n }))) };
    expect(String(await bytesOf(job, numbers(1), { outFormat: "csv" }))).toBe("n\n1\n2\n");
  });

  test("with columns and a delimiter", async () => {
    const output = new CsvOutputFormat({ columns: ["b", "a"], delimiter: "||" });
    expect(await written([{ a: "1|", b: 2 }, ["x"]], "csv", output)).toBe('b||a\n2||"1|"\nx||\n');
    expect(await written([], "csv", output)).toBe("b||a\n");
  });

  test("for a spreadsheet, text stays text", async () => {
    const cells = ["=1+1", "@SUM(A1)", "+A1", "-1+1", "\t=1", " =1", "-5", -5, "a=b"];
    expect(
      await written(
        cells.map((cell) => ({ "=name": cell })),
        "excel",
      ),
    ).toBe(`\ufeff'=name\r\n'=1+1\r\n'@SUM(A1)\r\n'+A1\r\n'-1+1\r\n"'\t=1"\r\n' =1\r\n-5\r\n-5\r\na=b\r\n`);
  });

  test.each([
    ["csv", "n == 500 ? { a: 1, z: 2 } : { a: 1 }", /line 501: CSV cannot hold the key "z".*columns/],
    ["csv", "{ a: { b: n == 0 ? NaN : 1 } }", /line 1: CSV cannot hold NaN, which is at "a.b"/],
    ["tsv", "n == 7 ? 1 : { a: 1, b: 2 }", /line 8: CSV cannot hold a single value/],
    ["csv", "n == 7 ? { a: 1 } : [1]", /line 8: CSV cannot hold an object among/],
    ["csv", "{ a: '🌱'.slice(0, n == 9 ? 1 : 2) }", /line 10: CSV cannot hold a string with half.*"a"/],
    ["text", "'🌱'.slice(1)", /line 1: Text cannot hold a string with half/],
    ["json.gz", "{ a: n == 900 ? Symbol() : 1 }", /line 901: JSON cannot hold a symbol, which is at "a"/],
  ])("%s refuses %s, and names the record", async (outFormat, value, message) => {
    const job = jobFile(`map({ value: n }, emit) { emit(${value}); }`);
    await expect(bytesOf(job, numbers(1000), { outFormat, maxSize: 300 })).rejects.toMatchObject({
      code: "OUTPUT",
      message: expect.stringMatching(message),
    });
  });
});

describe("read converts", () => {
  const cwd = folder({
    "years.csv": "name,2026,2025\nx,1,2\ny,3,4\n",
    "bare.csv": "b,a\n",
    "a.jsonl": '{"a":1}\n{"a":2,"b":3}\n',
    "a.xml": '<t><row id="1"><n>x</n></row><row id="2"/></t>',
  });
  test.each([
    ["years.csv --out-format tsv --max-size 8", "name\t2026\t2025\nx\t1\t2\ny\t3\t4\n"],
    ["- --format csv --out-format csv --limit 1 < years.csv", "name,2026,2025\nx,1,2\n"],
    ["years.csv --fields name,2025:number --out-format csv", "name,2025\nx,2\ny,4\n"],
    ["years.csv --columns 2026,name,2025 --out-format csv.gz | gunzip", "2026,name,2025\n1,x,2\n3,y,4\n"],
    ["bare.csv --out-format csv", "b,a\n"],
    ["bare.csv --out-format json", "[\n]\n"],
    ["a.jsonl --out-format json --max-size 8", '[\n{"a":1},\n{"a":2,"b":3}\n]\n'],
    ["a.jsonl --out-format csv --out-columns b,a", "b,a\n,1\n3,2\n"],
    ["a.jsonl --out-file b.ndjson --limit 1; cat b.ndjson", '{"a":1}\n'],
    ["a.xml --tag row --out-file b.csv.gz; gunzip < b.csv.gz", "@id,n\n1,x\n2,\n"],
    ["a.xml --fields @id,n:any? --out-format csv --out-file c.gz; gunzip < c.gz", "@id,n\n1,x\n2,\n"],
  ])("%s", async (line, stdout) =>
    expect(await shell(`inputformat read ${line}`, { cwd })).toEqual({ status: 0, stdout, stderr: "" }),
  );

  test.each([
    ["--out-file x.orc", 2, "No output format has the extension .orc. Give --out-format one of"],
    ["--out-format csv --out-file x.csv.zst", 2, "End --out-file in .gz"],
    ["--out-format xlsx", 2, 'There is no output format "xlsx"'],
    ["--out-columns a", 2, "--out-columns must be left out"],
    ["--out-file a.jsonl", 2, "a.jsonl is part of the input"],
    ["--out-file /dev/stdout >> bare.csv", 2, "a pipe or a device"],
    ["--out-file /dev/null", 2, "a pipe or a device"],
    ["--out-file none/x.csv", 1, "none/x.csv: Cannot write the output (ENOENT"],
    ["--out-file x.csv", 1, "or in --out-columns."],
  ])("a.jsonl %s is refused", async (flags, status, message) => {
    const before = contentOf(cwd);
    expect(await shell(`inputformat read a.jsonl ${flags}`, { cwd })).toEqual({
      status,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
    expect(contentOf(cwd)).toEqual(before);
  });
});

describe("outFile", () => {
  const input = numbers(5000);
  const older = { "a.csv": "older" };

  test("makes the file that a link names", async () => {
    const cwd = folder();
    symlinkSync("a.txt", join(cwd, "link.txt"));
    await runJob({ map: ({ value }, emit) => emit(value) }, Buffer.from("a"), {
      outFile: join(cwd, "link.txt"),
    });
    expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("a\n");
  });

  test("replaces what a link leads to, keeps its mode, and holds a fold too", async () => {
    const cwd = folder(older);
    chmodSync(join(cwd, "a.csv"), 0o600);
    symlinkSync("a.csv", join(cwd, "link.csv"));
    const job = { map: ({ value }, emit) => emit(value % 2 ? null : "even", 1), reduce: (a, b) => a + b };
    const { results } = await runJob(job, input, { outFile: join(cwd, "link.csv") });
    expect([...results]).toEqual([
      ["even", 2500],
      [null, 2500],
    ]);
    const text = "key,value\neven,2500\n,2500\n";
    expect([contentOf(cwd), statSync(join(cwd, "a.csv")).mode & 0o777]).toEqual([
      { "a.csv": text, "link.csv": text },
      0o600,
    ]);
  });

  test.each([
    ["a failure", "", "map({ value }, emit) { emit(value); if (value > 4000) throw 1; }"],
    ["a failure in close()", "", "map({ value }, emit) { emit(value); }, close() { throw 1; }"],
    ["an exit", "", "map() {}, reduce: (a) => a, finish: () => process.exit()"],
    ["a full disk", 'trap "" XFSZ; ulimit -f 500;', "map(_, emit) { emit('x'.repeat(999)); }"],
  ])("%s leaves the older file, and no other", async (_, before, steps) => {
    const cwd = folder(older);
    const { status } = await shell(`${before} inputformat run ${jobFile(steps)} ${input} --out-file a.csv`, {
      cwd,
    });
    expect([status, contentOf(cwd)]).toEqual([1, older]);
  });

  test.each(["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])("%s leaves the older file", async (signal) => {
    const cwd = folder(older);
    const job = jobFile(
      "async map(_, emit) { emit('x'.repeat(9999)); await new Promise((go) => setTimeout(go, 5)); }",
    );
    const { child, done } = start(process.execPath, [BIN, "run", job, input, "--out-file", "a.csv"], { cwd });
    await until(() => readdirSync(cwd).some((name) => statSync(join(cwd, name)).size > 9999));
    child.kill(signal);
    await done;
    const left = Object.entries(contentOf(cwd)).filter(([name]) => signal !== "SIGKILL" || name[0] !== ".");
    expect(left).toEqual([["a.csv", "older"]]);
  });

  test("is never an input, by a folder or as standard input", async () => {
    const cwd = folder({ "a.csv": "a\n1\n" });
    for (const line of [". --out-file a.csv", "- --out-file a.csv < a.csv"])
      expect((await shell(`inputformat read ${line}`, { cwd })).status).toBe(2);
    expect(contentOf(cwd)).toEqual({ "a.csv": "a\n1\n" });
  });
});

describe("parts", () => {
  const input = numbers(10);
  const steps = `map({ value: n }, emit) {
    if (n == 8 && process.env.STOP) throw 1;
    if (process.env.LOG) fs.appendFileSync(process.env.LOG, n);
    if (n == 4) emit({ b: n, a: 1 });
    if (n == 8) emit({ a: n });
  }`;
  const job = jobFile(steps, 'import fs from "node:fs";');
  const PARTS = ["b,a\n", "b,a\n", "b,a\n4,1\n", "b,a\n", "b,a\n,8\n"].map((text, at) => [
    `part-0000${at}.csv.gz`,
    text,
  ]);

  test("all have the header of the first value, also when the job is resumed", async () => {
    const [out, LOG] = [join(folder(), "out"), file("")];
    const args = ["run", job, input, "--max-size", "4", "--out", out, "--resume", "--out-format"];
    expect((await cli([...args, "csv.gz"], { env: { ...process.env, STOP: "1" } })).status).toBe(1);
    expect((await cli([...args, "tsv"])).stderr).toContain("the output format or its options have changed");
    expect((await cli([...args, "csv.gz"], { env: { ...process.env, LOG } })).status).toBe(0);
    expect([partsIn(out), readFileSync(LOG, "utf8")]).toEqual([PARTS, "89"]);

    writeFileSync(join(out, PARTS[0][0]), "");
    rmSync(join(out, PARTS[4][0]));
    await cli([...args, "csv.gz"]);
    expect(partsIn(out)).toEqual(PARTS);
    expect(await collect(readRecords(new CsvInputFormat(), out))).toHaveLength(2);
  });

  test("of a user's own format, with bytes, a header and a footer", async () => {
    const output =
      "output: { extension: '.bin', header: () => 'H', separator: '-', footer: () => Buffer.from('F'), encode: (n) => Buffer.from(n) }";
    const own = jobFile(`${output}, map({ value }, emit) { if (value > 3) emit(value); }`);
    const cwd = folder();
    await runJob(own, input, { out: join(cwd, "out"), maxSize: 8, outFormat: "bin.gz" });
    expect(partsIn(join(cwd, "out")).join()).toBe(
      "part-00000.bin.gz,HF,part-00001.bin.gz,H4-5-6-7F,part-00002.bin.gz,H8-9F",
    );
    expect((await cli(["run", own, input, "--max-size", "6"])).stdout).toBe("H4-5-6-7-8-9F");
  });

  test("an out that is named as a file is still a folder, with a notice", async () => {
    const cwd = folder();
    const { stderr } = await cli(["run", job, input, "--out", "a.csv.gz"], { cwd });
    expect([stderr, existsSync(join(cwd, "a.csv.gz/_SUCCESS"))]).toEqual([
      expect.stringMatching(/--out-file.*OUT_IS_A_FOLDER/),
      true,
    ]);
    expect((await cli(["run", job, input, "--out", "b.csv/"], { cwd })).stderr).toBe("");
  });
});
