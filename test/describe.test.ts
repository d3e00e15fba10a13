/** `inputformat describe`. */
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe as describeInput } from "inputformat";
import { expect, test } from "vitest";
import { BIN, cli, jsonLines, run, script, shell } from "./support/cli.ts";
import { file, folder } from "./support/files.ts";

const describe = async (path, options) =>
  JSON.parse((await cli(["describe", path, "--json"], options)).stdout);
const printed = async (...args) => (await cli(["describe", ...args])).stdout;
/** Runs the command that `describe` prints for these words of the shell. */
async function follow(words, cwd) {
  const { stdout: text } = await shell(`inputformat describe ${words}`, { cwd });
  const [, command] = /To read it\n(.*)\n\nIn code/s.exec(text);
  const { status, stdout, stderr } = await shell(command, { cwd });
  expect(status, stderr).toBe(0);
  return { text, command, stdout, values: jsonLines(stdout) };
}
const CSV = "zip;price;day;paid;note\n00123;1,5;2026-01-31;true;\n99501;NA;2026-02-01;false;café\n";

test("a CSV gets its dialect and types, and codes with leading zeros stay strings", async () => {
  expect(await describe(file(gzipSync(Buffer.from(CSV, "latin1")), "export"))).toMatchObject({
    format: "csv",
    options: { delimiter: ";", decimal: ",", nullValue: ["NA"], encoding: "windows-1252" },
    fields: { zip: "string", price: "number?", day: "date", paid: "boolean", note: "string" },
    records: [
      { zip: "00123", price: 1.5 },
      { price: null, note: "café" },
    ],
  });
});

test("the last of many rows still counts, in a file, in gzip and in a pipe", async () => {
  const rows = `zip,n,name\n${"99999,1,x\n".repeat(100_000)}02134,,caf\xe9 \x80\n`;
  const bytes = Buffer.from(rows, "latin1");
  const expected = { options: { encoding: "windows-1252" }, fields: { zip: "string", n: "number?" } };
  expect(await describe(file(bytes, "a.csv"))).toMatchObject(expected);
  expect(await describe(file(gzipSync(bytes), "a.csv.gz"))).toMatchObject(expected);
  expect(await describe("-", { input: bytes })).toMatchObject(expected);
  expect(await printed(file(bytes, "a.csv"))).toMatch(/records +100001\n.*99999 +02134\n.*café €/s);
});

test("past 64 MiB, samples come from all over a file, every type gets ?, and memory stays flat", async () => {
  const rows = (start) => `${start},"x\n${"y".repeat(1000)}"\n`.repeat(24_000);
  const path = file(`middle,end,n,text\n${rows("1,1,1")}`, "a.csv");
  for (const more of [rows("01,1,1"), rows("1,1,1"), "1,01,1,z\n"]) appendFileSync(path, more);
  const { stdout } = await run(process.execPath, ["--max-old-space-size=24", BIN, "describe", path]);
  expect(stdout).toContain("middle:string?,end:string?,n:number?,text:string?");
  expect(stdout).toMatch(/looked at, from 17 places in the file/);
  expect(stdout).not.toContain("Problems");
});

test("past 64 MiB, samples come from across the files", async () => {
  const rows = `1,${"y".repeat(1000)}\n`.repeat(120);
  const files = Array.from({ length: 600 }, (_, n) => [
    `${1000 + n}.csv`,
    `${n < 599 ? "a" : "c"},b\n${rows}`,
  ]);
  const text = await printed(folder(Object.fromEntries(files)));
  expect(text).toMatch(/from the start of 301 of the files.*1599.csv: with "c", and without "a"/s);
});

test.each([
  ["a;b\nx;1.000\ny;250\n", ["1.000", "250"], /"1.000" may be a fraction or thousands/],
  ["a;b\n9,99;1.000\n2,50;250\n", [1000, 250]],
  ["a;b\nx;1.234,5\ny;2.000\n", [1234.5, 2000]],
  ["a;b\n9,99;1,250\n2,50;3\n", [1.25, 3]],
  ["a;b\nx;1,250\ny;3\n", ["1,250", "3"], /a list, a fraction or thousands/],
  ["a;b;c\n9,99;1.000;0.5\n2,50;2;1.5\n", ["1.000", "2"], /both decimal marks/],
  ["a;b\n9,99;192.168.100.200\n2,50;10.100.100.100\n", ["192.168.100.200", "10.100.100.100"]],
  ["a,b\n0.5,1.125\n0.25,2.500\n", [1.125, 2.5]],
  ["a,b\n0.5,1.000\n0.25,250\n", ["1.000", "250"], /a fraction or thousands/],
  ['a,b\nx,"1,2"\ny,3\n', ["1,2", "3"], /"1,2" may be a list/],
  ["a\tb\nx\t1,2\ny\t3\n", ["1,2", "3"], /a list/],
  ["a\tb\nx\t1,05\ny\t3\n", [1.05, 3]],
  ["a;b\nx;1,2\ny;4,10\n", ["1,2", "4,10"], /a list/],
  ["a,b\nx,3.9\ny,3.10\n", ["3.9", "3.10"], /"3.10" may be a version/],
  ["a,b\nx,12E3\ny,310E0450\n", ["12E3", "310E0450"], /"12E3" may be a code/],
  ["a,b\nx,1e-7\ny,2E3\n", [1e-7, 2000]],
  ["a,b\nx,1.5e999\ny,1\n", ["1.5e999", "1"], /more digits/],
  ["a,b\nx,99999999999999.99\ny,1\n", ["99999999999999.99", "1"], /more digits/],
  ["a,b\nx,1.000000000000000056e-01\ny,0.30000000000000004\n", [0.1, 0.30000000000000004]],
  ["a,b\nx,+47\ny,+1\n", ["+47", "+1"], /plus/],
  ["a,b\nx,+2\ny,-1\n", [2, -1]],
  ["a,b\nx,no\ny,no\n", ["no", "no"]],
  ["a,b\nx,yes\ny,no\n", [true, false]],
  ["a,b\nx,2025-02-30\ny,2025-02-28\n", ["2025-02-30", "2025-02-28"]],
  ["a,b\nx,2025-03-01 09:00-11:00\n", ["2025-03-01 09:00-11:00"]],
  ["a,b\nx,2025-03-01 09:00\n", ["2025-03-01T09:00:00.000Z"], /read as UTC/],
  ["a,b\nx,2025-03-01T09:00:00.123456Z\n", ["2025-03-01T09:00:00.123456Z"]],
  ["a,b\nx,2025-03-01T09:00\ny,2025-03-01T09:00Z\n", ["2025-03-01T09:00", "2025-03-01T09:00Z"], /no offset/],
  ["a,b\n1,EU\nNA,NA\n", ["EU", "NA"], /"a" is a string, since "NA" may be a real value in "b"/],
  ["a,b\n1,Aspirin\nNone,None\n", ["Aspirin", "None"], /real value/],
  ["a,b\n1,male\nNA,NA\n", ["male", null], /"NA" stands for no value in "a", "b"/],
  ['a,b\nx,1\ny,"NA"\n', ["1", "NA"], /no value/],
])("the column b of %j gives %j", async (content, values, doubt = /^$/) => {
  const { records, assumptions = [] } = await describeInput(file(content, "a.csv"));
  expect(JSON.stringify(records.map(({ b }) => b))).toBe(JSON.stringify(values));
  expect(assumptions.join()).toMatch(doubt);
});

test("the marks that a doubt names settle it", async () => {
  const cwd = folder({ "a.csv": "a;b\nx;1.500\ny;250\n", "b.csv": "a;b\nx;1 500,5\n" });
  const first = async (words) => (await follow(words, cwd)).values[0].b;
  expect(await first("a.csv --decimal .")).toBe(1.5);
  expect(await first("a.csv --decimal , --thousands .")).toBe(1500);
  expect(await first("b.csv --decimal , --thousands ' '")).toBe(1500.5);
});

test("XML and JSON keep the meaning of their values too", async () => {
  const xml =
    '<r><e n="1.000"><c>12E3</c><a><b><c><d><e>1</e></d></c></b></a></e><e n="250"><c>7</c></e></r>';
  expect((await describe(file(xml, "a.xml"))).fields).toEqual({
    "@n": "string",
    c: "string",
    "a.b.c.d": "any?",
  });
  const json = '{"sum":1234567890123456.78,"x":0.1,"l":[1.5e999]}\n{"sum":1,"x":2,"l":[]}\n';
  expect((await describe(file(json, "a.jsonl"))).records[0]).toEqual({
    sum: "1234567890123456.78",
    x: 0.1,
    l: ["1.5e999"],
  });
});

test("all fields are proposed in the file's order, or the rest is said to be left out", async () => {
  const wide = (count) =>
    ["c", ""].map((start) => Array.from({ length: count }, (_, n) => start + n)).join("\n");
  const byId = Array.from({ length: 300 }, (_, n) => `{"by":{"u${n}":1},"n${n >> 8}":1}\n`).join("");
  const cwd = folder({
    "203.csv": wide(203),
    "1200.csv": wide(1200),
    "years.csv": "bed,2025,2024\nnorth,4,5\nsouth,6,7\n",
    "commas.csv": '"a,b",2025,2024\nnorth,4,5\nsouth,6,7\n',
    "ids.jsonl": byId,
  });
  expect(Object.keys((await follow("203.csv", cwd)).values[0])).toHaveLength(203);
  expect((await follow("1200.csv", cwd)).text).toContain(
    'after the first 1000 are left out, from "c1000" on',
  );
  expect((await follow("ids.jsonl", cwd)).command).toContain("by:any,n0:number?,n1:number?");
  expect(await printed(join(cwd, "years.csv"), "--json")).toContain('{"bed":"string","2025":"number","2024"');
  for (const name of ["years.csv", "commas.csv"]) {
    const { command } = await follow(name, cwd);
    expect((await shell(`${command} --out-format csv`, { cwd })).stdout).toMatch(/^\S+,2025,2024\r?\n/);
  }
});

test("files with other headers are named, and the fields fit them all", async () => {
  const cwd = folder({
    "d/1.csv": "bed,kg\nnorth,4\n",
    "d/2.csv": "bed,kg,note\nsouth,5.5,wet\n",
    "d/3.csv": "kg;bed\n6;east\n",
    "d/4.csv": "bed,note\n",
  });
  const { text, values } = await follow("d", cwd);
  expect(text).toMatch(
    /2.csv: with "note"\.\n.*3.csv: the same columns in another order.*\n.*4.csv: .*without "kg"/,
  );
  expect(values).toEqual([
    { bed: "north", kg: 4, note: null },
    { bed: "south", kg: 5.5, note: "wet" },
    { bed: "east", kg: 6, note: null },
  ]);
});

test("a total is skipped only if every file ends in one", async () => {
  const total = "id,n\n1,2\n3,4\nTotal,6\n";
  expect((await describe(folder({ "1.csv": total, "2.csv": total }))).options.skipFooter).toBe(1);
  expect((await describe(folder({ "1.csv": total, "2.csv": "id,n\n5,6\n" }))).options).toEqual({
    delimiter: ",",
  });
});

test("windows-1252 is not proposed where it would garble UTF-8", async () => {
  const cwd = folder({ "d/1.csv": Buffer.from("n,a\n1,caf\xe9\n", "latin1"), "d/2.csv": "n,a\n2,thé\n" });
  const { text, values } = await follow("d", cwd);
  expect(values).toEqual([{ n: 2, a: "thé" }]);
  expect(text).toMatch(/2.csv mostly is.*Problems\n.*1.csv, line 2/s);
});

test.each([
  ["a.jsonl", '[\n  {\n    "a": 1\n  }\n]\n', "", [{ a: 1 }]],
  ["a.jsonl", '{\n  "a": 1\n}\n{\n  "a": 2\n}\n', "", [{ a: 1 }, { a: 2 }]],
  ["a.jsonl", '{"a":1}\n{"a":\n{"a":3}\n', "", [{ a: 1 }, { a: 3 }]],
  ["a.jsonl", '{"a":{"0":1}}\n{"a":["x"]}\n', "", [{ a: { 0: 1 } }, { a: ["x"] }]],
  ["a.json", '[{"a":1},{"a":2},{"a', "", [{ a: 1 }, { a: 2 }]],
  [
    "a.csv",
    "a,b\nx,1\ny,2,3\nz,4,5\nw,6\n",
    "--ragged",
    expect.arrayContaining([{ a: "y", b: 2, column_3: 3 }]),
  ],
  ["a.csv", "a,b\nx,1\n", "--fields c=b:string", [{ c: "1" }]],
  ["a\x1b.csv", "a\x7f\x85,b\nx,1\n", "", [{ "a\x7f\x85": "x", b: 1 }]],
])("the command for %j with %j runs", async (name, content, flags, values) => {
  expect((await follow(`'${name}' ${flags}`, folder({ [name]: content }))).values).toEqual(values);
});

test("no command is printed for a file whose first record cannot be read", async () => {
  const text = await printed(file("PAR1 cut short", "a.parquet"));
  expect([text.includes("Problems"), text.includes("To read it")]).toEqual([true, false]);
});

test.each([
  ["d", "", "d/*.csv"],
  ["d", "mkdir d/more; gzip <d/a.csv >d/more/b.csv.gz; rm d/a.csv; echo n >d/c.csv", "d/**/*{.csv,.csv.gz}"],
  ["d.zip", "(cd d && python3 -m zipfile -c ../d.zip *)", "d.zip!/*.csv"],
])("%s of mixed formats gets a glob that reads its data, after %j", async (input, setUp, glob) => {
  const cwd = folder({ "d/README.txt": "All about the numbers in here.\n", "d/a.csv": "n\n1\n" });
  await shell(setUp, { cwd });
  const { status, stderr } = await cli(["read", input], { cwd });
  expect([status, stderr.includes("--format")]).toEqual([2, false]);
  expect(stderr).toContain(`give '${glob}' as the input`);
  const { text, command, values } = await follow(input, cwd);
  expect([command.includes(glob), values]).toEqual([true, [{ n: 1 }]]);
  expect(text).toMatch(/leaves out 1 file, .*README.txt/);
});

test("a glob is not offered if it would take in other files", async () => {
  const cwd = folder({ "a.csv": "n\n1\n", "b.csv": "n\n2\n", "c.txt": "x" });
  expect((await cli(["read", "a.csv", "c.txt"], { cwd })).stderr).toContain("give a.csv as the input");
});

test.each([
  [
    "a.json",
    '{"meta":{"tags":["a"]},"data":{"items":[{"id":1,"by":{"n":"7"}},{"id":2}]}}',
    { select: "data.items" },
    { id: "number", "by.n": "string?" },
  ],
  ["a.json", '{"k1":{"n":1},"k2":{"n":2}}', { entries: true }, { n: "number" }],
  [
    "a.json",
    '{"u1":{"n":"a","r":[{"x":1}]},"u2":{"k":3,"n":"b"},"u3":{"k":4,"n":"c"}}',
    { entries: true },
    expect.anything(),
  ],
  [
    "a.csv",
    "# made today\n# by hand\na,b\nx\ny,1\nz\n",
    { delimiter: ",", comment: "#", ragged: true },
    expect.anything(),
  ],
  [
    "a.xml",
    '<feed><title>t</title><link href="a"/><link href="b"/><entry><id>1</id><title>one</title><updated>2020-01-01</updated></entry></feed>',
    { tag: "entry" },
    expect.anything(),
  ],
  ["a.jsonl", '{"f":{"url":"a"}}\n{"f":"b"}\n', {}, { "f.url": "string?", f: "any" }],
  ["a.jsonl", '{"a":1}\n"b"\n', {}, { a: "number?", value: { from: [], type: "any" } }],
  [
    "a.xml",
    '<r><e><l a="1"/><l/><t>1</t><d:t>x</d:t></e><e><l>2</l><t>3</t></e><e><l>4</l><t>5</t></e></r>',
    { tag: "e" },
    { "l.@a": "number?", l: "number?[]", t: "string[]", "d:t": "string?" },
  ],
  ["a.jsonl", '{"a":NaN,"t":["x"]}\n{"a":1,"t":[]}', { nonFinite: true }, { a: "number?", t: "string[]" }],
  [
    "feed",
    '<rss><c><t>T</t><item id="1"><k>a</k><k>b</k></item><item id="2"><k>c</k></item></c></rss>',
    { tag: "item" },
    { "@id": "number", k: "string[]" },
  ],
  [
    "a.csv",
    "Report\n\nid,n\n1,2\n3,4\nTotal,6\n",
    { delimiter: ",", skipRows: 2, skipFooter: 1 },
    { id: "number", n: "number" },
  ],
  [
    "a.csv",
    "1,a\n5,b\n",
    { delimiter: ",", header: false },
    { column_1: { from: 0, type: "number" }, column_2: { from: 1, type: "string" } },
  ],
  [
    "a.csv",
    '"it\'s $(x), `y`",__proto__\nx,1\n',
    { delimiter: "," },
    JSON.parse('{"it\'s $(x), `y`":"string","__proto__":"number"}'),
  ],
])(
  "%s with %j gets options, and a command and a constructor that read it",
  async (name, content, options, fields) => {
    const path = file(content, name);
    const described = JSON.parse(JSON.stringify(await describeInput(path)));
    expect([described.options, described.fields]).toEqual([options, fields]);
    const [, command, code] = /To read it\n {2}inputformat (.*)\n\nIn code\n(.*)/s.exec(
      (await cli(["describe", path])).stdout,
    );
    const byCommand = await run("sh", ["-c", `node ${BIN} ${command}`]);
    const byCode =
      await script(`import { CsvInputFormat, JsonInputFormat, XmlInputFormat, readRecords } from "inputformat";
    for await (const { value } of readRecords(${code}, "${path}")) console.log(JSON.stringify(value));`);
    for (const { stdout, stderr } of [byCommand, byCode])
      expect([jsonLines(stdout), stderr]).toEqual([described.records, ""]);
  },
);

test("standard input and plain text are described too", async () => {
  expect(await describe("-", { input: '{"a":1}\n' })).toMatchObject({
    format: "json",
    fields: { a: "number" },
  });
  expect(await describe(file("Hello\n", "a.txt"))).toEqual({
    format: "text",
    options: {},
    columns: [],
    records: ["Hello"],
  });
});

test("a problem is on the line of its fault, and a guess that moves the names says so", async () => {
  const text = async (content, name) => (await cli(["describe", file(content, name)])).stdout;
  expect(await text("<r>\n<e>a</e><e>\n\nx & y</e>\n</r>", "a.xml")).toContain("Line 4: ");
  expect(await text("a,b\n1,2,3\n4,5,6\n", "a.csv")).toContain("check the names against the cells");
  expect(await text("\x7fELF\x02\0\0\0\x01\0abc", "program")).toContain("probably binary");
});

test.each([
  ["Report\n\nbed,kg\na,1\nb,2\n", "bed,kg\nc,3\nd,x\nbed,kg\ne,5\n"],
  ["a,b\nx,1,2\ny,3,5\n", "b,a\nz,5,6\nw,7,9\n"],
  [",In,,Out,\nbed,a,b,a,b\nx,1,2,3,5\ny,4,6,7,9\n", ",Out,,In,\nbed,a,b,a,b\nx,1,2,3,5\ny,4,6,7,9\n"],
  ["1,2\n3,4\n7,9\n", "a,b\n3,4\n7,9\n"],
])("the remedy for the top of %j is doubted for a file that starts otherwise", async (first, other) => {
  const doubts = async (files) =>
    (await describeInput(folder(files))).assumptions.filter((line) => line.includes("not like the first"));
  expect(await doubts({ "1.csv": first, "2.csv": first })).toEqual([]);
  expect(await doubts({ "1.csv": first, "2.csv": first, "3.csv": other })).toEqual([
    expect.stringMatching(/3\.csv are not like/),
  ]);
});

test("spaces after the delimiters of a file without a header are trimmed by an option", async () => {
  expect((await describe(file("1, 2\n3, 4\n7, 9\n", "a.csv"))).options).toMatchObject({ trim: true });
});

test("JSON Lines with Python's Infinity on every line are lines of numbers", async () => {
  const { options, fields } = await describe(file('{"a":Infinity}\n{"a":-Infinity}\n', "a.jsonl"));
  expect([options, fields]).toEqual([{ nonFinite: true }, { a: "number" }]);
});

test("a < before a no-break space is reported as one before any other space is", async () => {
  const { stdout, stderr } = await cli([
    "describe",
    file("<r><a>1</a><a>2 <\u00a03</a><a>4</a></r>", "a.xml"),
  ]);
  expect(stdout + stderr).toContain("must be written as &lt;");
  expect(stderr).not.toContain("TypeError");
});

test("files with different delimiters keep their own", async () => {
  const { values } = await follow(
    "in",
    folder({ "in/1.csv": "id,p\n1,5\n2,6\n", "in/2.csv": "id;p\n3;7\n4;8\n" }),
  );
  expect(values).toEqual([5, 6, 7, 8].map((p) => ({ id: p - 4, p })));
});

test("a small gzip file that is cut short is described up to its damage", async () => {
  const rows = Array.from({ length: 20_000 }, (_, n) => `${n},x${n % 7}\n`).join("");
  const path = file(gzipSync(`n,name\n${rows}`).subarray(0, 30_000), "a.csv.gz");
  expect(await describeInput(path)).toMatchObject({
    fields: { n: "number?", name: "string?" },
    problems: [expect.stringContaining("cut short")],
  });
});
