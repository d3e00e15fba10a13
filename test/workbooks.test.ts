/** Workbooks, as three programs write them and as the standard allows. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync, zipSync } from "fflate";
import * as library from "inputformat";
import { readSheet } from "read-excel-file/node";
import { describe, expect, test } from "vitest";
import { cli, jsonLines } from "./support/cli.ts";
import { counting, file, ROOT } from "./support/files.ts";
import { collect, inPieces } from "./support/reading.ts";
import { workbook, zipOf } from "./support/workbook.ts";

const { readRecords, XlsxInputFormat } = library;
const written = (name) => join(ROOT, "test/written", name);

async function read(input, options, more) {
  const seen = { notices: [], bad: [] };
  const records = await collect(
    readRecords(new XlsxInputFormat(options), input, {
      onNotice: ({ code }) => seen.notices.push(code),
      ...more,
    }),
  );
  return { ...seen, keys: records.map(({ key }) => key), values: records.map(({ value }) => value) };
}

const STOCK = [
  { plant: "lemon balm", kg: 4.5, sown: new Date("2025-03-01"), hardy: true, watered: "09:30:00", double: 9 },
  {
    plant: "rue & <sage>",
    kg: null,
    sown: new Date("2025-03-02T18:45:10Z"),
    hardy: false,
    watered: null,
    double: "#DIV/0!",
  },
  {
    plant: " 请 café ",
    kg: -0.125,
    sown: new Date("1999-12-31"),
    hardy: null,
    watered: null,
    double: "rue & <sage>!",
  },
];

describe.each(["libreoffice", "exceljs", "openpyxl", "openpyxl-1904"])("a workbook from %s", (writer) => {
  const path = written(`${writer}.xlsx`);
  const hasResults = !writer.startsWith("openpyxl");

  test("gives the rows of its first visible sheet", async () => {
    const fs = counting();
    expect(await read(path, { skipRows: 2 }, { fs })).toMatchObject({
      keys: [4, 5, 8],
      values: hasResults ? STOCK : STOCK.map((row) => ({ ...row, double: null })),
      notices: hasResults ? ["OTHER_SHEETS"] : ["OTHER_SHEETS", "NO_RESULT"],
    });
    expect(fs.openFiles).toBe(0);
  });

  test("has the cells that another reader finds", async () => {
    const theirs = (await readSheet(path, "Stock", { trim: false }))
      .slice(2)
      .filter((row) => row[0] !== null);
    const { values } = await read(path, { sheet: "stock", skipRows: 2, header: false });
    // That reader gives a time of day as a Date, and rounds times down.
    const comparable = (row) =>
      row.slice(0, 4).map((cell) => (cell instanceof Date ? Math.round(cell / 1000) : cell));
    expect(values.map(comparable)).toEqual(theirs.map(comparable));
  });

  test("names its merged title, which describe skips", async () => {
    await expect(read(path)).rejects.toThrow(/line 1: .*title.*`skipRows: 2`/);
    const seen = await library.describe(path);
    expect(seen).toMatchObject({ format: "xlsx", options: { skipRows: 2 }, columns: Object.keys(STOCK[0]) });
    expect(seen.records[0]).toMatchObject({ plant: "lemon balm", kg: 4.5, sown: STOCK[0].sown });
  });
});

test("a sheet is chosen by its name or its index, in bytes, a stream or on the command line", async () => {
  const path = written("libreoffice.xlsx");
  const bytes = readFileSync(path);
  for (const [input, sheet] of [
    [bytes, "Notes"],
    [inPieces(bytes, 100), 0],
  ])
    expect(await read(input, { sheet, header: false })).toMatchObject({
      values: [["not for import"]],
      notices: [],
    });
  await expect(read(path, { sheet: "Sales" })).rejects.toThrow(/no sheet "Sales".*"Notes", "Stock"/);
  const { stdout } = await cli([
    "read",
    path,
    "--sheet",
    "Stock",
    "--skip-rows",
    "2",
    "--fields",
    "KG:number?",
    "--values",
  ]);
  expect(jsonLines(stdout)).toEqual([{ KG: 4.5 }, { KG: null }, { KG: -0.125 }]);
});

test("rich, phonetic and escaped strings, and cells with gaps between them", async () => {
  const strings =
    "<si><r><t>le</t></r><r><t>mon</t></r><rPh><t>レモン</t></rPh></si><si><t>a_x000D_b_x005F_x000D_</t></si>";
  const rows = `<row r="2"><c r="B2" t="s"><v>0</v></c><c t="s"><v>1</v></c><c r="E2" t="d"><v>2025-03-01T10:00:00</v></c></row>`;
  expect(await read(workbook(rows, { strings }), { header: false })).toMatchObject({
    keys: [2],
    values: [[null, "lemon", "a\rb_x000D_", null, new Date("2025-03-01T10:00:00Z")]],
  });
});

test.each([
  [14, undefined, 59, new Date("1900-02-28")],
  [22, undefined, 61.5, new Date("1900-03-01T12:00Z")],
  [46, undefined, 1.5, "36:00:00"],
  [2, undefined, 45700, 45700],
  [164, "[$-409]mmm\\-yy;@", 45700, new Date("2025-02-12")],
  [164, "[Red]0.00E+00\\m", 45700, 45700],
])("the number format %s %s", async (id, code, number, value) => {
  const custom = code ? `<numFmts><numFmt numFmtId="${id}" formatCode="${code}"/></numFmts>` : "";
  const styles = `${custom}<cellXfs><xf numFmtId="0"/><xf numFmtId="${id}"/></cellXfs>`;
  const book = workbook(`<row><c s="1"><v>${number}</v></c></row>`, { styles });
  expect((await read(book, { header: false })).values).toEqual([[value]]);
});

test("a row that does not fit has its number as its line, and all its issues", async () => {
  const bad = [];
  const book = workbook([["kg", "day"], [1, "2025-03-01"], [], ["much", "soon"], [2, "1 Apr 2025"]]);
  const { values } = await read(
    book,
    { fields: { kg: "integer", day: "date" } },
    { onBadRecord: (error) => bad.push(error) },
  );
  expect(values.map(({ kg }) => kg)).toEqual([1, 2]);
  expect(bad).toMatchObject([
    {
      line: 4,
      issues: [
        { field: "kg", text: "much" },
        { field: "day", text: "soon" },
      ],
    },
  ]);
});

test("timeZone moves times, and not days", async () => {
  const { values } = await read(written("libreoffice.xlsx"), {
    skipRows: 2,
    timeZone: "Europe/Oslo",
    fields: { sown: "date" },
  });
  expect(values.map(({ sown }) => sown)).toEqual([
    STOCK[0].sown,
    new Date("2025-03-02T17:45:10Z"),
    STOCK[2].sown,
  ]);
});

test("a row of units and a word for null have remedies that work", async () => {
  const path = file(
    workbook([
      ["bed", "rain"],
      [null, "mm"],
      ["a", 1],
      ["b", 2],
    ]),
    "a.xlsx",
  );
  const rain = (...flags) => cli(["read", path, "--fields", "rain:number?", "--values", ...flags]);
  expect((await rain()).stderr).toMatch(/--skip-after-header 1.*UNITS_ROW.*set --null-value/s);
  expect(await rain("--skip-after-header", "1")).toMatchObject({
    stdout: '{"rain":1}\n{"rain":2}\n',
    stderr: "",
  });
  expect(await rain("--null-value", "mm")).toMatchObject({
    stdout: '{"rain":null}\n{"rain":1}\n{"rain":2}\n',
    stderr: "",
  });
  expect((await library.describe(path)).fields).toMatchObject({ rain: expect.stringMatching(/^number/) });
});

test("a sheet with only a header has its columns", async () => {
  const seen = await library.describe(workbook([["plant", "kg"]]), { name: "a.xlsx" });
  expect(seen).toMatchObject({ columns: ["plant", "kg"], records: [] });
});

test.each([
  [
    "an old workbook",
    readFileSync(written("libreoffice.xls")),
    "UNSUPPORTED",
    /xls workbook, an encrypted workbook/,
  ],
  ["a compressed workbook", Buffer.from(gzipSync(workbook([["a"]]))), "UNSUPPORTED", /read compressed/],
  ["text", "a,b\n1,2\n", "UNSUPPORTED", /no zip archive/],
  ["another archive", zipOf({ "a.csv": "a\n" }), "INVALID_WORKBOOK", /damaged, or is none/],
  ["a row past the limit", workbook('<row r="1048577"/>'), "INVALID_WORKBOOK", /1048576 rows/],
  ["a column past the limit", workbook('<row><c r="XFE1"/></row>'), "INVALID_WORKBOOK", /16384 columns/],
  [
    "a string that it lacks",
    workbook('<row><c t="s"><v>3</v></c></row>'),
    "INVALID_WORKBOOK",
    /a cell holds/,
  ],
  [
    "an element in a value",
    workbook('<row><c t="str"><v><a/></v></c></row>'),
    "INVALID_WORKBOOK",
    /an element/,
  ],
])("%s is refused by name", async (_, content, code, message) => {
  const path = file(content, "a.xlsx");
  await expect(read(path)).rejects.toMatchObject({ code, path, message: expect.stringMatching(message) });
});

test("shared strings past the limit are refused", async () => {
  const book = workbook([["a"]], { strings: "<si><t>rue</t></si>".repeat(100) });
  await expect(read(book, { maxRecordBytes: 1000 })).rejects.toThrow(/shared strings.*`maxRecordBytes`/);
});

test("the reader takes only public names from the rest of the library", () => {
  const folder = join(ROOT, "packages/formats/src/xlsx");
  const published = /^export \{(.*)\};?\s*$/m
    .exec(readFileSync(join(ROOT, "dist/index.d.cts"), "utf8"))[1]
    .match(/\w+/g);
  const taken = readdirSync(folder)
    .filter((name) => name !== "entry.ts")
    .flatMap((name) => [
      ...readFileSync(join(folder, name), "utf8").matchAll(/\{([^{}]+)\} from "(?:@|\.\.\/)/g),
    ])
    .flatMap(([, names]) => names.match(/\w+/g));
  expect(taken).toContain("openArchive");
  expect(taken.filter((name) => !published.includes(name))).toEqual([]);
});

test("a zip is a folder of workbooks", async () => {
  const zip = Buffer.from(
    zipSync({ "a.xlsx": workbook([["kg"], [1]]), "in/b.xlsx": workbook([["kg"], [2]]) }),
  );
  const values = [{ kg: 1 }, { kg: 2 }];
  expect(await read(zip, {}, { name: "all.zip" })).toMatchObject({ values });
  expect(jsonLines((await cli(["read", file(zip, "all [1].zip"), "--values"])).stdout)).toEqual(values);
});

test("in a single column, a value that equals the name is data", async () => {
  expect(await read(workbook([["word"], ["a"], ["word"]]))).toMatchObject({ keys: [2, 3], notices: [] });
});

test("describe says that its fields leave out a column that starts late and has no name", async () => {
  const book = workbook([["plant", "kg"], ...Array(60).fill(["rue", 1]), ["sage", 2, "late"]]);
  expect((await library.describe(book)).problems).toEqual([
    expect.stringMatching(/"column_3".*without `fields`/),
  ]);
});
