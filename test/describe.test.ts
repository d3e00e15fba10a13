/** `inputformat describe`. */
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { BIN, cli, jsonLines, run, script } from "./support/cli.ts";
import { file } from "./support/files.ts";

const describe = async (path, options) =>
  JSON.parse((await cli(["describe", path, "--json"], options)).stdout);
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

test("unless the whole file was seen, every type gets ?, and the cut at the end of the sample is no problem", async () => {
  const path = file(`a,b\n${'1,"x\ny"\n'.repeat(200_000)}`, "a.csv");
  expect((await describe(path)).fields).toEqual({ a: "number?", b: "string?" });
  expect((await cli(["describe", path])).stdout).not.toContain("Problems");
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
    const described = await describe(path);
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
    records: ["Hello"],
  });
});

test("a problem is on the line of its fault, and a guess that moves the names says so", async () => {
  const text = async (content, name) => (await cli(["describe", file(content, name)])).stdout;
  expect(await text("<r>\n<e>a</e><e>\n\nx & y</e>\n</r>", "a.xml")).toContain("Line 4: ");
  expect(await text("a,b\n1,2,3\n4,5,6\n", "a.csv")).toContain("check the names against the cells");
  expect(await text("\x7fELF\x02\0\0\0\x01\0abc", "program")).toContain("probably binary");
});
