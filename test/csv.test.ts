import assert from "node:assert";
import { CsvInputFormat, OptionError, readRecords } from "inputformat";
import { describe, expect, test } from "vitest";
import { collect, valuesOf } from "./support/reading.ts";

const read = (text, options = {}, path = undefined) => valuesOf(new CsvInputFormat(options), text, path);

describe("options", () => {
  test.each([
    ["columns, in the order asked", "a,b,c\n1,2,3\n", { columns: ["c", "a"] }, [{ c: "3", a: "1" }]],
    [
      "names for a file without a header",
      "1;2\n3;4\n",
      { header: ["x", "y"] },
      [
        { x: "1", y: "2" },
        { x: "3", y: "4" },
      ],
    ],
    ["names that settle the delimiter", "1,5;2,5\n", { header: ["x", "y"] }, [{ x: "1,5", y: "2,5" }]],
    [
      "ragged",
      "a,b\n1\n1,2,3\n",
      { ragged: true },
      [
        { a: "1", b: "" },
        { a: "1", b: "2", column_3: "3" },
      ],
    ],
    [
      "ragged, beside a column_N",
      "column_3,b\n1,2,3\n",
      { ragged: true },
      [{ column_3: "1", b: "2", column_3_2: "3" }],
    ],
    [
      "ragged arrays",
      "1,2\n3\n4,5,6\n",
      { ragged: true, header: false },
      [
        ["1", "2"],
        ["3", ""],
        ["4", "5", "6"],
      ],
    ],
    ["nullValue", 'a,b\nNA,"NA"\n', { nullValue: "NA" }, [{ a: null, b: "NA" }]],
    ["no quote", 'a,b\n"1,2"\n', { quote: false }, [{ a: '"1', b: '2"' }]],
    ["another quote", "a,b\n'1,''2',\"\n", { quote: "'" }, [{ a: "1,'2", b: '"' }]],
    ["skipRows, which counts a sep line", "sep=;\ntitle\na;b\n1;2\n", { skipRows: 2 }, [{ a: "1", b: "2" }]],
    ["lines of spaces", " \na,b\n \t\n1,2\n", {}, [{ a: "1", b: "2" }]],
    ["one column of only spaces", " \n  \n", { header: false, delimiter: "," }, [[" "], ["  "]]],
    ["skipRows past the end", "a\n", { skipRows: 9 }, []],
    ["columns of an empty file", "", { columns: ["a"] }, []],
  ])("%s", async (_, text, options, expected) => {
    expect(JSON.stringify(await read(text, options))).toBe(JSON.stringify(expected));
  });

  test.each([
    { delimiter: "" },
    { delimiter: '"' },
    { quote: "ab" },
    { skipRows: -1 },
    { columns: "a" },
    { columns: ["a"], header: false },
    { maxSize: 0 },
    { delimeter: "," },
  ])("%j is refused at once", (options) => expect(() => new CsvInputFormat(options)).toThrow(OptionError));
});

test("column names stay text in generated code", async () => {
  const names = ['"}); throw 1; ({"', "\\", "a\u2028", "*/", "__proto__", "toString", "0"];
  const header = names.map((name) => `"${name.replaceAll('"', '""')}"`);
  const [row] = await read(`${header}\n${names.map((_, index) => index)}\n`);
  assert.deepStrictEqual(row, Object.fromEntries(names.map((name, index) => [name, String(index)])));
});

test("twenty thousand columns of one name get unique names", async () => {
  const [row] = await read(
    `${Array(20_000).fill("a")}\n${Array.from({ length: 20_000 }, (_, index) => index)}\n`,
  );
  expect([Object.keys(row).length, row.a, row.a_20000]).toEqual([20_000, "0", "19999"]);
});

test("a delimiter inside a quoted name is no rival", async () => {
  expect(await read('id,"tags;more"\n1,a;b\n')).toEqual([{ id: "1", "tags;more": "a;b" }]);
  expect(await read('id;"a,b,c"\n1;x,y,z\n')).toEqual([{ id: "1", "a,b,c": "x,y,z" }]);
  await expect(read("id,tags;more\n1,a;b\n")).rejects.toThrow("all fit this file");
});

test("the extension .tsv chooses tab where two delimiters fit", async () => {
  await expect(read("a,b\tc\n1,2\t3\n")).rejects.toMatchObject({ code: "AMBIGUOUS_DELIMITER" });
  expect(await read("a,b\tc\n1,2\t3\n", {}, "/x.tsv")).toEqual([{ "a,b": "1,2", c: "3" }]);
});

test.each([
  ["Report\n\nid,n\n1,2\n3,4\n", 2],
  ["Report, week 12\nid;n;m\n1;2;3\n4;5;6\n", 1],
  ["Report, week 12\nid,n,m\n1,2,3\n4,5,6\n", 1],
  ["Report,,\n,,\nPrinted,today,\nid,n,m\n1,2,3\n4,5,6\n", 3],
  ['"Report","",""\nid,n,m\n1,2,3\n4,5,6\n', 1],
  ["Report\nid,n\n1,2\n3,4\n5,6\nSource\nUpdated\n", 1],
  ["Report\nid,n,m\n1,2\n3,4,x\n5,6\n7,8,y\n", 1],
  ["Report, May\nid;n;m\n1;2;3,5\n4;5;6,5\n7;8;9,5\n", 1],
  ["sep=;\nReport\nid;n\n1;2\n3;4\n", 2],
])("the title in %j gets the skipRows that works", async (text, skipRows) => {
  await expect(read(text)).rejects.toThrow(`skipRows: ${skipRows}`);
  expect((await read(text, { skipRows, ragged: true }))[0]).toMatchObject({ id: "1", n: "2" });
});

test.each([
  ["Population,,\n,2019,2020\nOslo,1,2\nLima,3,4\n", "TITLE_ROW"],
  ["Name, first\tage\tcity\nDoe, J\t3\tOslo\nRoe, K\t4\nPoe, E\t5\tLima\n", "AMBIGUOUS_DELIMITER"],
])("%j is not misread in silence", (text, code) => expect(read(text)).rejects.toMatchObject({ code }));

test("a few commas at the end leave a file one column", async () => {
  const bytes = Buffer.from("  \nname\nAl\nBo\nCy\nDi\nAsh, J\nElm, J\n");
  const records = await collect(readRecords(new CsvInputFormat(), bytes, { onNotice() {} }));
  expect(records.at(-1).value).toEqual({ name: "Elm, J" });
});

test("skipRows: 0 takes the first row as it is", async () => {
  expect(await read("name\nAsh, Jo\nElm, Al\n", { skipRows: 0 })).toEqual([
    { name: "Ash, Jo" },
    { name: "Elm, Al" },
  ]);
});

test.each([
  ['a,b\n"1\n1",2\n3\n', {}, "FIELD_COUNT", 4, "ragged"],
  ["a,b\n1,2\n3\n", { columns: ["a"] }, "FIELD_COUNT", 3, "ragged"],
  ['a,b\r\n"1\r\n1","2\r\n', {}, "UNCLOSED_QUOTE", 3, "quote: false"],
  ['a,"b\n1,2\n', {}, "UNCLOSED_QUOTE", 1, "quote: false"],
  ['a,b\r1,"2"x\r', {}, "TEXT_AFTER_QUOTE", 2, "escape"],
  [Buffer.from("a,b\n1,caf\xe9\n", "latin1"), { columns: ["a"] }, "ENCODING", 2, "encoding"],
  [`a,b\n1,"${"2,3\n".repeat(99)}`, { maxRecordBytes: 100 }, "RECORD_TOO_LARGE", 2, "unclosed"],
  ["a,b\n1,2\n", { columns: ["c"] }, "UNKNOWN_COLUMN", undefined, '"a", "b"'],
])("%j with %j is %s on line %s", async (text, options, code, line, remedy) => {
  await expect(read(text, options)).rejects.toMatchObject({
    code,
    line,
    path: "/input",
    message: expect.stringContaining(remedy),
  });
});
