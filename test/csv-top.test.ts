/** What the top of a CSV file decides: trimming, and which row is the header. */
import { CsvInputFormat, readRecords } from "inputformat";
import { expect, test } from "vitest";
import { memoryFs } from "./support/files.ts";
import { forSeeds } from "./support/random.ts";
import { assertAnyCutsAgree, collect, valuesOf } from "./support/reading.ts";

async function read(text, options = {}) {
  const notices = [];
  const reading = { fs: memoryFs(text), onNotice: (notice) => notices.push(notice) };
  const records = await collect(readRecords(new CsvInputFormat(options), "/a.csv", reading));
  return { values: records.map(({ value }) => value), codes: notices.map(({ code }) => code), notices };
}

/** Objects from a list of names and lists of cells. */
const table = (names, ...rows) =>
  rows.map((row) => Object.fromEntries(names.map((name, column) => [name, row[column]])));

test.each([
  ["id, name\n1, Ann\n2,Cy\n", {}, table(["id", "name"], ["1", "Ann"], ["2", "Cy"]), []],
  ["id,name\n1, Ann\n", {}, table(["id", "name"], ["1", " Ann"]), []],
  ["id,\n1, Ann\n", { skipRows: 0 }, table(["id", "column_2"], ["1", " Ann"]), []],
  ["a , b \n", { header: ["x", "y"] }, [{ x: "a", y: "b" }], ["TRIMMED"]],
  ["a , b \n", { header: false }, [["a", "b"]], ["TRIMMED"]],
  ["a , b \n", { header: false, trim: true }, [["a", "b"]], []],
  ["a , b \n", { header: false, trim: false }, [["a ", " b "]], []],

  [",\n1,2\n3,5\n", {}, table(["column_1", "column_2"], ["1", "2"], ["3", "5"]), ["UNSURE_HEADER"]],
  [",\r\nx,y\r\nz,y\r\n", {}, table(["column_1", "column_2"], ["x", "y"], ["z", "y"]), ["UNSURE_HEADER"]],
  [" \n4\n7\n", {}, table(["column_1"], ["4"], ["7"]), ["UNSURE_HEADER"]],
  [",\nYes,No\nYes,\n", { header: true, skipRows: 1 }, [{ Yes: "Yes", No: "" }], []],
  [",\n1,2\n", { header: ["x", "y"], skipRows: 1 }, [{ x: "1", y: "2" }], []],
  [",\nx,y\nz,w\n", {}, [{ x: "z", y: "w" }], ["UNSURE_HEADER"]],
  [" \nx\ny\n", {}, [{ x: "y" }], ["UNSURE_HEADER"]],
  [",\nx,y\nz,w\n", { skipRows: 1 }, [{ x: "z", y: "w" }], []],
  [",\nx,y\n", { skipRows: 1, header: false }, [["x", "y"]], []],
  [",\nid,n\nx,1\n", {}, [{ id: "x", n: "1" }], []],
  [",\n,\nx,y\nz,w\n", {}, [{ x: "z", y: "w" }], []],

  ["0\n1.5\n2.0\n", {}, table(["0"], ["1.5"], ["2.0"]), ["UNSURE_HEADER"]],
  ["0\n2026-01-02\n", {}, table(["0"], ["2026-01-02"]), []],
  ["0\n7\n3\n", {}, table(["0"], ["7"], ["3"]), ["UNSURE_HEADER"]],
  ["0,1,2\n4,x,9\n", {}, table(["0", "1", "2"], ["4", "x", "9"]), []],
  ["0,1\nx,9\n", {}, table(["0", "1"], ["x", "9"]), []],
  ['"10",5\n11,6\n', {}, table(["10", "5"], ["11", "6"]), ["UNSURE_HEADER"]],
  ['a,"5"\nx,7\n', {}, table(["a", "5"], ["x", "7"]), []],
])("%j with %j", async (text, options, values, codes) => {
  expect(await read(text, options)).toMatchObject({ values, codes });
});

test.each(["0\n1\n2\n", "0\n1\n", "0\n0.5\n1\n", "x,0\ny,3\n", '"x","5"\n"y","7"\n', 'x,"1,200"\ny,700\n'])(
  "the first row of %j is still data",
  (text) => expect(read(text)).rejects.toMatchObject({ code: "NO_HEADER" }),
);

test("a blank header gives the same records at any cut", () =>
  forSeeds(20, async (random) => {
    const { records } = await assertAnyCutsAgree(
      new CsvInputFormat(),
      `,\n${"x,1\ny,3\nz,4\n".repeat(3)}`,
      random,
    );
    expect(records.length).toBe(9);
  }));

test.each([
  [",Sales,,Costs,\nRegion,Q1,Q2,Q1,Q2\n", ["Region", "Sales Q1", "Sales Q2", "Costs Q1", "Costs Q2"]],
  [",Sales,,Costs\nRegion,Q1,Q2,Q1,Q2\n", ["Region", "Sales Q1", "Sales Q2", "Costs Q1", "Costs Q2"]],
  ["Region,Sales,,,\n,Q1,Q2,Q3,Q4\n", ["Region", "Sales Q1", "Sales Q2", "Sales Q3", "Sales Q4"]],
  [",Size,,Mass,\nplant,h,w,dry,wet\n", ["plant", "Size h", "Size w", "Mass dry", "Mass wet"]],
])("the header %j has two rows, and the remedy names the columns by both", async (top, header) => {
  const text = `${top}north,1,2,3,5\nsouth,4,6,7,9\n`;
  const { code, message } = await read(text).catch((error) => error);
  expect([code, /title/.test(message)]).toEqual(["TWO_ROW_HEADER", false]);
  expect(message).toContain(`\`header: ${JSON.stringify(header)}\` and \`skipRows: 2\``);
  expect((await read(text, { header, skipRows: 2 })).values[0][header[4]]).toBe("5");
});

test.each(["Report,,,", ",Report,,", "Printed,today,,", "Report,,,Page 1"])("%j is a title", (title) =>
  expect(read(`${title}\na,b,c,d\nx,1,2,3\ny,4,5,6\n`)).rejects.toMatchObject({ code: "TITLE_ROW" }),
);

test("one notice names every optional field that a file lacks", async () => {
  const fields = { a: "string", note: "string?", price: { from: "prise", type: "number?" } };
  const { notices } = await read("a,price\nx,1\n", { fields });
  expect(notices).toMatchObject([
    {
      code: "MISSING_COLUMN",
      message: expect.stringContaining('"note", "prise", so the fields "note", "price"'),
    },
  ]);
});

test.each(["\n", "\r\n", "\r"])("skipRows counts many lines that end in %j", async (end) => {
  for (const skipRows of [341, 342, 512, 1024, 700_000]) {
    const text = `${`x${end}`.repeat(skipRows)}a${end}b${end}`;
    expect(await valuesOf(new CsvInputFormat({ skipRows }), text)).toEqual([{ a: "b" }]);
  }
});

test("numbers that could be names are not made the header in silence below a blank row", async () => {
  const codes = [];
  const onNotice = ({ code }) => codes.push(code);
  await collect(readRecords(new CsvInputFormat(), Buffer.from(",,\n10,20,30\n40,50,60\n"), { onNotice }));
  expect(codes).toEqual(["UNSURE_HEADER"]);
});

test.each(["0\n2.5\n3.0\n", "0\n1.0\n2.0\n"])("the 0 of %j may be a name or a value", async (text) => {
  const notices = [{ code: "UNSURE_HEADER", message: expect.stringContaining("`header: false`") }];
  expect(await read(text)).toMatchObject({ values: { length: 2 }, notices });
  expect(await read(text, { header: true })).toMatchObject({ values: { length: 2 }, notices: [] });
  expect(await read(text, { header: false })).toMatchObject({ values: { length: 3 }, notices: [] });
});

const TABLE = "a,b,c,d\nx,1,2,3\ny,4,5,6\n";

test.each(["Report,,2024-01-01,", "Report,,Printed 31.01.2024,", "1/31/24 09:00,,Report,"])(
  "%j is a title with its date",
  async (title) => {
    const message = expect.stringContaining("set `skipRows: 1`");
    await expect(read(`${title}\n${TABLE}`)).rejects.toMatchObject({ code: "TITLE_ROW", message });
    const { values } = await read(`${title}\n${TABLE}`, { skipRows: 1 });
    expect(values[0]).toEqual({ a: "x", b: "1", c: "2", d: "3" });
  },
);

test.each(["2024-01-01,,2024-02-01,", "Plan,,2024,"])("%j names groups of columns", (groups) =>
  expect(read(`${groups}\n${TABLE}`)).rejects.toMatchObject({ code: "TWO_ROW_HEADER" }),
);
