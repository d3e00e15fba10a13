import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync, gzipSync } from "node:zlib";
import { CsvInputFormat, compact, partitionsOf, readRecords } from "inputformat";
import { expect, test } from "vitest";
import { BIN, cli, start } from "./support/cli.ts";
import { duckdb, parquetFile } from "./support/duckdb.ts";
import { folder, partsIn } from "./support/files.ts";
import { until } from "./support/programs.ts";
import { forSeeds } from "./support/random.ts";
import { collect } from "./support/reading.ts";

const treeOf = (root) =>
  Object.fromEntries(
    readdirSync(root, { recursive: true })
      .filter((name) => statSync(join(root, name)).isFile())
      .map((name) => [name, readFileSync(join(root, name), "latin1")]),
  );
const latin1 = (text) => Buffer.from(text, "latin1");
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

const lake = folder(
  Object.fromEntries(
    Array.from({ length: 600 }, (_, n) => [
      `day=${n % 6}/hour=${n % 4}/${n}.csv`,
      `id,note\n${n},"a\n""b"""\n${n},c${n % 2 ? "\n" : ""}`,
    ]),
  ),
);
const recordsIn = async (path) =>
  (await collect(readRecords(new CsvInputFormat(), path))).map(({ value, path }) => [
    partitionsOf(path),
    value,
  ]);
const valuesIn = async (path) =>
  (await collect(readRecords(new CsvInputFormat(), path, { onNotice() {} }))).map(({ value }) => value);

test("600 files become one for each folder, with the same records in the same order", async () => {
  const out = join(folder(), "out");
  expect(await cli(["compact", lake, out])).toEqual({
    status: 0,
    stdout: "",
    stderr: expect.stringContaining("Joined 600 files into 12, with 1200 records"),
  });
  expect(Object.keys(treeOf(out)).filter((name) => !/^day=\d\/hour=\d\/part-00000.csv$/.test(name))).toEqual([
    "_SUCCESS",
  ]);
  expect(await recordsIn(out)).toEqual(await recordsIn(lake));
});

test("killed at any moment, it has changed no input, and what has _SUCCESS is whole", async () => {
  const [before, records] = [treeOf(lake), await recordsIn(lake)];
  let unfinished = 0;
  for (const delay of [0, 30, 400]) {
    const out = join(folder(), "out");
    const { child, done } = start(process.execPath, [BIN, "compact", lake, out, "--size", "1K"]);
    await until(() => existsSync(out));
    await sleep(delay);
    child.kill("SIGKILL");
    await done;
    if (!existsSync(join(out, "_SUCCESS"))) unfinished++;
    else expect(await recordsIn(out)).toEqual(records);
    if (delay === 30 && readdirSync(out).join() === "_inputformat.lock,_temporary")
      expect((await cli(["compact", lake, out])).status).toBe(0);
  }
  expect([unfinished > 0, treeOf(lake)]).toEqual([true, before]);
});

test.each([
  [
    "headers and dialects are not mixed",
    { "1.csv": "a,b\n1,x\n", "2.csv": "a;b\n2;x\n", "3.csv": "a;b\n3;x\n", "4.csv": "a,b\n4,x\n" },
    "",
    ["a,b\n1,x\n4,x\n", "a;b\n2;x\n3;x\n"],
  ],
  [
    "BOMs, line ends, gzip and empty files",
    {
      "1.csv": "\ufeffa,b\r\n1,x",
      "2.csv": "",
      "3.csv": "a,b",
      "4.csv.gz": gzipSync('a,b\n,\n"2\n",x\n\x1a'),
    },
    "",
    ['\xef\xbb\xbfa,b\r\n1,x\r\n,\r\n"2\n",x\r\n'],
  ],
  [
    "titles and footers",
    { "1.csv": "May\na,b\n1,x\nTotal,1\n", "2.csv": "June\na,b\n2,x\nTotal,2\n" },
    "--skip-rows 1 --skip-footer 1",
    ["a,b\n1,x\n2,x\n"],
  ],
  [
    "a sep= line",
    { "1.csv": "sep=:\na:b\n1:x\n", "2.csv": "sep=:\na:b\n2:x\n" },
    "",
    ["sep=:\na:b\n1:x\n2:x\n"],
  ],
  ["no header", { "1.csv": "1,2\n", "2.csv": "1,2\n3,4\n" }, "--no-header", ["1,2\n1,2\n3,4\n"]],
  [
    "rows that would look like a title and a table are kept apart",
    { "1.csv": "a\n\nx\nk\n", "2.csv": "a\nq\n\nu\n", "3.csv": "a\n2\n" },
    "",
    ["a\n\nx\nk\nq\n\nu\n", "a\n2\n"],
  ],
  [
    "lines that would join the record above are kept apart",
    { "1.txt": "S a\n", "2.txt": " b\n" },
    "--record-start ^S",
    ["S a\n", " b\n"],
  ],
  ["colours in a log", { "1.out": "\x1b[1ma\n", "2.out": "b\f" }, "", ["\x1b[1ma\nb\f\n"]],
  ["a NUL in what is said to be text", { "1.log": "a\0", "2.log": "b" }, "--format text", ["a\0\nb\n"]],
  ["a NUL as the delimiter", { 1: "a\0b", 2: "c\0" }, "--delimiter \\x00", ["a\0b\0c\0"]],
  ["only a header", { "1.csv": "a,b\n", "2.csv": "a,b\n" }, "", ["a,b\n"]],
  [
    "a single-byte encoding",
    { "1.txt": latin1("é\n"), "2.txt": latin1("ü") },
    "--encoding latin1",
    ["é\nü\n"],
  ],
  [
    "UTF-16",
    { "1.tsv": utf16("a\tb\né\t1\n"), "2.tsv": utf16("a\tb\n雪\t2") },
    "",
    [utf16("a\tb\né\t1\n雪\t2\n").toString("latin1")],
  ],
  [
    "text, whose empty lines are records",
    { "a.log.1": "x\n\n", "a.log.2": "y\r", "a.log.3": "\nz" },
    "",
    ["x\n\ny\n\nz\n"],
  ],
  [
    "a last record that overlaps the delimiter",
    { "1.txt": "a||b|", "2.txt": "c||d" },
    "--delimiter ||",
    ["a||b|", "c||d||"],
  ],
  [
    "a size, for compressed files",
    { "1.gz": gzipSync("a\n".repeat(99)), "2.gz": gzipSync("b\n".repeat(99)) },
    "--size 300",
    ["a\n".repeat(99), "b\n".repeat(99)],
  ],
  ["text with a delimiter", { "1.txt": "a;b", "2.txt": "c;" }, "--delimiter ;", ["a;b;c;"]],
  [
    "each kind by itself",
    { "1.jsonl": '{ "n": 1.0 }', "1.txt": "x", "2.jsonl": "\n[2]\n" },
    "",
    ['{ "n": 1.0 }\n[2]\n', "x\n"],
  ],
  [
    "a size",
    { "1.txt": "aa\n", "2.txt": "bb\n", "3.txt": "cc\n", "4.txt": "d\n".repeat(9) },
    "--size 7",
    ["aa\nbb\n", "cc\n", "d\n".repeat(9)],
  ],
])("%s", async (_, files, flags, expected) => {
  const out = folder();
  const { status, stderr } = await cli(["compact", folder(files), out, ...flags.split(" ").filter(Boolean)]);
  expect([status, Object.values(treeOf(out))], stderr).toEqual([0, ["", ...expected]]);
});

test("a default read of the output gives the values of the input", () =>
  forSeeds(1, async ({ list, pick }) => {
    const [files, expected] = [{}, []];
    for (let n = 1000; n < 1300; n++) {
      const [header, cells] = [
        ["a", ["", "", "x", "7", "8", "p;q", '"r,s"']],
        ["a,b", ["", "x,y", "1,2", "3,4", ",", "5, 6", "a,b"]],
      ][Math.floor(n / 10) % 2];
      const text = [header, ...list(3, () => pick(cells)), ""].join("\n");
      const values = await valuesIn(Buffer.from(text)).catch(() => undefined);
      if (!values) continue;
      files[`${Math.floor(n / 10)}/${n}.csv`] = text;
      expected.push(...values);
    }
    const out = folder();
    const { status, stderr } = await cli(["compact", folder(files), out]);
    expect([status, await valuesIn(out)], stderr).toEqual([0, expected]);
  }));

test("a glob keeps the folders below its start", async () => {
  const cwd = folder({ "in/a/1.txt": "x", "in/a/2.xml": "<a/>", "in/b/1.txt": "y" });
  await cli(["compact", "in/*/*.txt", "out"], { cwd });
  expect(treeOf(join(cwd, "out"))).toEqual({
    _SUCCESS: "",
    "a/part-00000.txt": "x\n",
    "b/part-00000.txt": "y\n",
  });
});

test.each([
  [{ "in/1.csv": 'a,b\n1,"x\n', "in/2.csv": 'a,b\n2,y"\n' }, "in out", "1.csv"],
  [{ "in/1.json": "[1,\n2]" }, "in out", "does not have a record on each line"],
  [{ "in/1.xml": "<a/>" }, "in out", "Only text, CSV, JSON Lines and Parquet"],
  [{ "in/1.bin": "a\x01\rb" }, "in out", "looks binary"],
  [{ "in/1": "text\n", "in/2": "text\ntext\n\x02" }, "in out", "2, byte 10: This file looks"],
  [{ "in/1.txt": "a\0b" }, "in out", "If it is text, give --format text"],
  [{ "in/1.csv": "a,b\nx,\0y\n" }, "in out", "If it is text, give --format csv"],
  [{ "in/1.pdf": "%PDF-1.4\n%%EOF" }, "in out", "looks binary"],
  [{ "in/1.png": "PNG\r\n\0\0" }, "in out --format text --encoding latin1", "end its name in .txt"],
  [{ "in/1.csv": "May\n1,2\n3,4\n5,7\n" }, "in out --skip-rows 1", "looks like the data"],
  [
    { "in/1.csv": "May\nx,,\na,b,c\n1,2,3\n" },
    "in out --skip-rows 1",
    "copy says: The first row looks like a title",
  ],
  [{ "in/1.tsv": "a\tb\nx\t\\" }, "in out --no-quote --escape \\", "would not read as the file does"],
  [{ "in/1.txt": "x" }, "in/**/*.txt in/out", "is inside the input"],
  [{ "in/000000_0": "a,b\n1,x\n2,y\n3,z\n" }, "in out", "Give --format csv"],
  [{ "in/1.txt": "x" }, "in in/out", "is inside the input"],
  [{ "in/1.txt": "x", "out/keep": "x" }, "in out", "not empty"],
  [{ "out/_temporary/1.txt": "x" }, "out/_temporary out", "not empty"],
])("%j with %s is refused, and nothing is written", async (files, args, message) => {
  const cwd = folder(files);
  const { status, stderr } = await cli(["compact", ...args.split(" ")], { cwd });
  expect([status > 0, stderr, treeOf(cwd)]).toEqual([true, expect.stringContaining(message), files]);
});

test("two headers in turn give two files for each folder, which is what compare promises", async () => {
  const files = Array.from({ length: 300 }, (_, n) => [
    `in/d=${n % 3}/${n}.csv`,
    n % 2 ? `a,b\n${n},x\n` : `a,c\n${n},y\n`,
  ]);
  const cwd = folder(Object.fromEntries(files));
  const { stdout } = await cli(["compare", "in"], { cwd });
  expect(stdout.replaceAll(/\s+/g, " ")).toContain("Join them once into about 6 files");
  expect(await compact(join(cwd, "in"), join(cwd, "out"))).toMatchObject({
    inputs: 300,
    outputs: 6,
    records: 300,
  });
});

test("compressed files have about the size", async () => {
  const lines = (file) =>
    Array.from({ length: 20_000 }, (_, n) => `${Math.imul(n + file * 20_000, 0x9e3779b1)}\n`).join("");
  const [input, out] = [
    folder(Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`${10 + n}.log`, lines(n)]))),
    folder(),
  ];
  await compact(input, out, { compress: true, size: 1.2e6 });
  const parts = partsIn(out).map((name) => readFileSync(join(out, name)));
  expect([partsIn(out)[0], parts.map(({ length }) => length > 1e6 && length < 1.25e6)]).toEqual([
    "part-00000.log.gz",
    [true, true, false],
  ]);
  expect(String(gunzipSync(Buffer.concat(parts))) === Object.values(treeOf(input)).join("")).toBe(true);
});

test("a small size counts compressed bytes too", async () => {
  const input = folder(Object.fromEntries([1, 2, 3, 4].map((n) => [`${n}.log`, "GET /\n".repeat(1000)])));
  expect(await compact(input, folder(), { compress: true, size: 8000 })).toMatchObject({
    outputs: 1,
    records: 4000,
  });
});

test("a first file that compresses well does not make a joined one too large", async () => {
  const noise = (file) =>
    Array.from({ length: 500 }, (_, n) => `${Math.imul(n + file * 500, 0x9e3779b1)}\n`).join("");
  const files = Array.from({ length: 40 }, (_, n) => [
    `${10 + n}.log`,
    n ? noise(n) : "GET /\n".repeat(10_000),
  ]);
  const out = folder();
  await compact(folder(Object.fromEntries(files)), out, { compress: true, size: 20_000 });
  const largest = Math.max(...partsIn(out).map((name) => readFileSync(join(out, name)).length));
  expect([largest > 17_000, largest < 23_000]).toEqual([true, true]);
});

test("Parquet is joined by schema into one row group, and what cannot be is named first", async () => {
  const [input, out] = [folder(), join(folder(), "out")];
  for (const n of [1, 2, 3, 4])
    await parquetFile(
      `select ${n}::${n % 2 ? "int" : "decimal(4, 1)"} as n`,
      "",
      join(input, `${n}.parquet`),
    );
  for (const name of ["5.parquet", "6.xml"]) writeFileSync(join(input, name), "<a/>");
  await expect(compact(input, out)).rejects.toThrow(
    /^2 files cannot be joined.*\n.*5.parquet: .*\n.*6.xml: /,
  );
  expect(existsSync(out)).toBe(false);
  await compact(join(input, "[1-4]*"), out);
  const tables = partsIn(out).map((name) =>
    duckdb(
      `select n::varchar, (select count(*)::int from parquet_metadata('${out}/${name}')) from '${out}/${name}'`,
    ),
  );
  expect((await Promise.all(tables)).join(" ")).toBe("1,1,3,1 2.0,1,4.0,1");
});
