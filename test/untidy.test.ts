/** Files as people really save them: the remedies that messages offer, and exact splits in every dialect. */
import assert from "node:assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { CsvInputFormat, JsonInputFormat, readRecords, runJob, XmlInputFormat } from "inputformat";
import { describe, expect, test } from "vitest";
import { cli, jsonLines, run } from "./support/cli.ts";
import { file, folder, ROOT } from "./support/files.ts";
import { forSeeds } from "./support/random.ts";

const FORMATS = {
  csv: CsvInputFormat,
  tsv: CsvInputFormat,
  json: JsonInputFormat,
  jsonl: JsonInputFormat,
  xml: XmlInputFormat,
};
const untidy = (name) => join(ROOT, "test/untidy", name);

/** The values of a read as lines of their parts, and all that it had to say. */
async function read(path, options = {}) {
  const [rows, said] = [[], []];
  const format = new FORMATS[path.split(".").at(-1)](options);
  try {
    for await (const { value } of readRecords(format, path, {
      onNotice: ({ message }) => said.push(message),
    }))
      rows.push(Object.values(value).join("|"));
  } catch (error) {
    said.push(error.message);
  }
  return { rows, said };
}

/** Each sentence's `name: value` options. */
const remediesIn = (message) =>
  message
    .split(/\. (?=[A-Z])/)
    .map((sentence) =>
      [...sentence.matchAll(/`(\w+): ([^`]+)`/g)].map(([, name, value]) => [name, JSON.parse(value)]),
    )
    .filter((options) => options.length > 0)
    .map(Object.fromEntries);

describe("following each remedy that a message offers gives the records that it promises", () => {
  // A string stands for a remedy for another cause, which must then lead to this message.
  test.each([
    [
      "null-rows.csv",
      {},
      [
        ["39.1|3750", "|", "40.3|3250"],
        ["39.1|3750", "40.3|3250"],
      ],
    ],
    ["one-row-too-wide.csv", {}, [["1|Lima|dry", "2|Oslo| NO|", "3|Quito|wet"]]],
    ["preamble.tsv", {}, [["06-03|pot|1|4.00", "06-09|spade|2|19.00", "06-11|twine|5|1.20"], "skipRows: 3"]],
    [
      "preamble-same-width.csv",
      {},
      [
        ["2024-01-02|-4.50", "2024-01-03|-9.00"],
        ["Period|January", "Date|Amount", "2024-01-02|-4.50", "2024-01-03|-9.00"],
      ],
    ],
    [
      "preamble-long.csv",
      {},
      [["01/02/2024|seeds|-4.50|995.50", "01/03/2024|pots|-9.00|986.50"], "skipRows: 6"],
    ],
    ["row-names.tsv", {}, [["sage|40|30", "rue|60|45", "mint|30|50"], "has no header"]],
    [
      "no-header.csv",
      {},
      [
        ["1|sage|4.5|2024-01-02", "2|rue|6.0|2024-01-03", "3|mint|0.5|2024-01-04"],
        ["2|rue|6.0|2024-01-03", "3|mint|0.5|2024-01-04"],
      ],
    ],
    [
      "total-row.csv",
      {},
      [
        ["1|sage|4", "2|rue|6"],
        ["1|sage|4", "2|rue|6", "Total||10"],
      ],
    ],
    ["short-footer.csv", {}, [["1|sage", "2|rue", "(2 rows affected)|"]]],
    [
      "units-row.csv",
      {},
      [
        ["10:00|0.4|3", "11:00|0.0|5", "12:00|1.2|4"],
        ["10:00|0.4|3", "11:00|0.0|5", "12:00|1.2|4"],
        ["|mm|m/s", "10:00|0.4|3", "11:00|0.0|5", "12:00|1.2|4"],
      ],
    ],
    [
      "repeated-header.csv",
      {},
      [
        ["1|sage|4", "2|rue|6"],
        ["1|sage|4", "id|plant|count", "2|rue|6"],
      ],
    ],
    ["inner-quotes.csv", {}, [['1|the "big" pot, red', "2|rue"], "This row has 3 cells"]],
    [
      "stray-quotes.tsv",
      {},
      [
        ['t1|"Sage|1940', "t2|Rue|1950", 't3|Pots 12"|1960', "t4|Mint|1970"],
        ["t1|Sage\t1940\nt2\tRue\t1950\nt3\tPots 12|1960", "t4|Mint|1970"],
      ],
    ],
    ["wrong-delimiter.csv", { delimiter: "," }, [["1|sage", "2|rue"]]],
    ["nan.jsonl", {}, [["|NaN", "1|x"]]],
  ])("%s", async (name, options, outcomes) => {
    const { said } = await read(untidy(name), options);
    const followed = await Promise.all(
      remediesIn(said[0]).map((remedy) => read(untidy(name), { ...options, ...remedy })),
    );
    expect(followed).toMatchObject(
      outcomes.map((rows) =>
        Array.isArray(rows) ? { rows, said: [] } : { said: [expect.stringContaining(rows)] },
      ),
    );
  });

  test("skipFooter for a short last row, and tag for many documents", async () => {
    expect(await read(untidy("short-footer.csv"), { skipFooter: 1 })).toEqual({
      rows: ["1|sage", "2|rue"],
      said: [],
    });
    expect((await read(untidy("no-root.xml"))).said[0]).toContain("`tag`");
  });
});

/** All that a job finds, with the totals of its notices. */
async function outcomeOf(format, input, options) {
  const [found, notices] = [[], {}];
  const job = {
    format,
    map: ({ key, value }) => void found.push([key, value]),
    onBadRecord: ({ offset, code }) => void found.push([offset, code]),
  };
  const onNotice = ({ code, count }) => (notices[code] = (notices[code] ?? 0) + count);
  const failure = await runJob(job, input, { ...options, onNotice }).then(
    () => undefined,
    (error) => error.code ?? error,
  );
  return { found, failure, notices: failure ? undefined : notices };
}

async function assertSameAtAnyCut(random, format, content, name) {
  const path = file(content, name);
  const whole = await outcomeOf(format, path, { maxSize: 1e9 });
  assert.ok(!whole.failure || /^[A-Z_]+$/.test(whole.failure), whole.failure);
  assert.deepStrictEqual(await outcomeOf(format, path, { maxSize: 1 + random.below(25) }), whole);
  return whole;
}

test("every dialect gives the same records and notices at any cut, and from a stream", () =>
  forSeeds(80, async (random) => {
    const { pick, below, text } = random;
    const maybe = (...values) => (below(3) ? undefined : pick(values));
    const options = {
      delimiter: pick([",", ",", "\t", "whitespace"]),
      header: pick([true, true, false]),
      skipRows: 0,
      skipFooter: maybe(1, 2),
      skipAfterHeader: maybe(1),
      emptyRows: maybe("keep", "skip"),
      trim: maybe(true, false),
      nullValue: maybe(["", "x"]),
      ...maybe({ relaxQuotes: true }, { quote: false, escape: "\\" }, { ragged: true }),
    };
    const delimiter = options.delimiter.replace("whitespace", "  ");
    const names = pick([["a"], ["a", "b"]]);
    const cell = () =>
      pick(["", "x", " 1", "Total", "\\", '"q"', ' "q\n," ', 'x"', text(2, ['"', " ", "y"])]);
    const row = () =>
      pick([
        names.map(cell),
        names.map(cell),
        names.map(cell),
        [...names.map(cell), ""],
        names,
        [`\ufeff${cell()}`, "x"],
        [],
      ]).join(delimiter);
    const end = pick(["\n", "\r\n", "\r"]);
    const content =
      [names.join(delimiter), ...random.list(12, row)].join(end) + pick(["", end, `${end}\x1a`, "\0\0"]);
    const format = new CsvInputFormat(options);
    const whole = await assertSameAtAnyCut(random, format, content, "a.csv");
    // A head that is longer than the first read lets the rest come in small pieces.
    const padded = `${"\n".repeat(20_000)}${content}`;
    const pieces = [padded.slice(0, 17_000), padded.slice(17_000, 20_000), ...content.match(/.{1,3}/gs)].map(
      (piece) => Buffer.from(piece),
    );
    if (below(10) === 0 && options.header)
      assert.deepStrictEqual(
        (await outcomeOf(format, Readable.from(pieces))).found.map(([, value]) => value),
        whole.found.map(([, value]) => value),
      );
  }));

test("entries, joined documents and their DOCTYPEs give the same records at any cut", () =>
  forSeeds(15, async (random) => {
    const members = random.list(6, (index) => [`k"${index}`, random.pick([{ a: [1] }, 7, "}", []])]);
    const json = JSON.stringify({ x: 1, in: Object.fromEntries(members) }, null, random.below(2));
    assert.deepStrictEqual(
      (await assertSameAtAnyCut(random, new JsonInputFormat({ entries: true, select: "in" }), json, "a.json"))
        .found,
      members,
    );

    const documents = [0, ...random.list(4, () => 0)].map(() => ({
      n: String(random.below(2)),
      keeps: random.below(2) === 0,
    }));
    const xml = documents.map(
      ({ n, keeps }) =>
        `\ufeff<?xml version="1.0"?><!DOCTYPE d [<!ENTITY e "${n}"><!ATTLIST r k NMTOKEN " ${n} ">]>\n<d${keeps ? ' xml:space="preserve"' : ""}><r><a>&e;</a> </r></d>\n`,
    );
    const { found } = await assertSameAtAnyCut(
      random,
      new XmlInputFormat({ tag: "r" }),
      xml.join(""),
      "a.xml",
    );
    assert.deepStrictEqual(
      found.map(([, { attributes, children }]) => [attributes.k, children[0].children[0], children.length]),
      documents.map(({ n, keeps }) => [n, n, keeps ? 2 : 1]),
    );
  }));

test.each([
  ["Staff;\nname;age;\nann;1;\nbob;2;\n", {}, "`skipRows: 1`"],
  ["Staff\nname;\nann;\nbob;\n", {}, "`skipRows: 1`"],
  ["Report,2020x\nname,age,\nann,1,\nbob,2,\n", {}, "`skipRows: 1`"],
  ["Title\nname,h,w\n,cm,kg\nA,1,2\nB,3,4\n", {}, "`skipRows: 1`"],
  [
    "Staff list, all\n\nname,town,job\nann,Oslo,x\nbob,Rome,y\n",
    {},
    "like a title, with the header on line 3",
  ],
  ['"a\nx",b\nr,1,2\ns,3,4\n', {}, "`skipRows: 2`"],
  ["a b\nx 2\ny 4\nTotal 6\n", { delimiter: "whitespace" }, "`skipFooter: 1`"],
  ["a|b\nx|2\nTotal|6\n|\n", { emptyRows: "skip" }, "`skipFooter: 2`"],
  ['a,b\nx,1\n"Total, Inc",3\n', {}, undefined],
  ["code\nA1\n\nB2\n17\n", { nullValue: "" }, undefined],
])("%j with %j gives a message with %j", async (content, options, part) => {
  expect((await read(file(content, "a.csv"), options)).said).toEqual(
    part ? [expect.stringContaining(part)] : [],
  );
});

test("the escapes of a dump stand for bytes", async () => {
  const options = { quote: false, escape: "\\", header: false, delimiter: "\t" };
  expect((await read(file("\\303\\251é\\x41\t\\\n\\\t\n", "a.tsv"), options)).rows).toEqual(["ééA|\n\t"]);
});

test("skipFooter is refused with growing", async () => {
  await expect(
    readRecords(new CsvInputFormat({ skipFooter: 1 }), untidy("total-row.csv"), { growing: true }).next(),
  ).rejects.toThrow("`growing`");
});

describe("first contact", () => {
  test.each([
    ["id,name\n1,sage\n2,rue\n", "--format csv"],
    ['{"a":1}\n{"a":2}\n', "--format json"],
    ["<d><r/></d>", "--format xml"],
  ])("%j under another name gives a notice, until a format is named", async (content, remedy) => {
    const path = file(content, "export.dat");
    expect((await cli(["count", path])).stderr).toContain(remedy);
    expect((await cli(["count", path, "--format", "text"])).stderr).toBe("");
  });

  test.each([
    "Well, yes\nNo, never\nOh, why\n",
    "[INFO] up\n[WARN] down\n",
    "2026-01-01 10:00:00,123 up\n2026-01-01 10:00:01,456 down\n2026-01-01 10:00:02,789 up\n",
  ])("%j is only text", async (content) => {
    expect((await cli(["count", file(content, "a.txt")])).stderr).toBe("");
  });

  test.each([
    ["ARROW1\0\0\xff", "Arrow"],
    ["Obj\x01\x04\xff", "Avro"],
    ["ORC\x11\0\0\xff", "ORC"],
    [`PK\x03\x04${"\xff".repeat(26)}[Content_Types].xml`, "xlsx"],
  ])("a binary file is named: %j", async (content, name) => {
    const { status, stderr } = await cli(["read", file(Buffer.from(content, "latin1"), "a.csv")]);
    expect([status, stderr.includes(name), stderr.includes("encoding")]).toEqual([1, true, false]);
  });

  test("a SequenceFile needs no extension", async () => {
    const { stdout } = await run("sh", ["-c", "ls test/hadoop/*.seq test/hadoop/*/*.seq"], { cwd: ROOT });
    const named = join(ROOT, stdout.split("\n")[0]);
    expect(await cli(["read", "--values", file(readFileSync(named), "part-r-00000")])).toEqual(
      await cli(["read", "--values", named]),
    );
  });

  test("a failed select lists the keys, and a bad record names --bad-records", async () => {
    expect(
      (await cli(["count", file('{"a":{"b":[],"c":1}}', "a.json"), "--select", "a.x"])).stderr,
    ).toContain('The keys there are: "b", "c"');
    expect((await cli(["count", untidy("one-row-too-wide.csv")])).stderr).toContain("--bad-records");
    expect((await cli(["count", untidy("inner-quotes.csv")])).stderr).not.toContain("--bad-records");
  });

  test("--entities takes a DTD, and --delimiter three ways to write a byte", async () => {
    const cwd = folder({
      "a.dtd": '<!-- <!ENTITY u "no"> --><!ENTITY % p "x"><!ENTITY u "&#252;&amp;">',
      "a.xml": "<d><r>&u;</r></d>",
    });
    expect(
      jsonLines((await cli(["read", "a.xml", "--values", "--entities", "a.dtd"], { cwd })).stdout)[0]
        .children,
    ).toEqual(["ü&"]);
    for (const text of ["\\x01", "\\001", "\\u0001"])
      expect(await cli(["count", untidy("hive.csv"), "--delimiter", text])).toEqual({
        status: 0,
        stdout: "2\n",
        stderr: "",
      });
  });

  test("--limit stops before a later fault", async () => {
    expect(await cli(["read", file('a\n"x\ny"\nz\n"open', "a.csv"), "--values", "--limit", "2"])).toEqual({
      status: 0,
      stdout: '{"a":"x\\ny"}\n{"a":"z"}\n',
      stderr: "",
    });
  });
});
