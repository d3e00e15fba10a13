/** What the CSV writer writes, a read without options takes as it was meant, although that read guesses. */
import assert from "node:assert";
import { CsvInputFormat, CsvOutputFormat, readRecords } from "inputformat";
import { expect, test } from "vitest";
import { memoryFs } from "./support/files.ts";
import { forSeeds } from "./support/random.ts";
import { collect } from "./support/reading.ts";

const NUMBERS = ["0", "1", "2", "7", "-1.5", "2.0", "2025", "2026", "2026-01-02", "5%", "10:30", "1e3"];
const WORDS = ["a", "b c", "Total", "NA", "#", "é", "x"];
const MARKS = [",", ", ", ";", "|", "\t", "\t", "\n", "\n", "\r\n", '"', " ", "\x01", "\ufeff", "x", "1"];

function written(delimiter, columns, rows) {
  const format = new CsvOutputFormat({ delimiter });
  return format.header(columns) + rows.map((row) => format.encode(row, columns)).join("");
}

test("any table is read back by default", () =>
  forSeeds(250, async ({ below, list, pick, text }) => {
    const kinds = [
      () => pick(NUMBERS),
      () => pick(["2025", "2026", "2026-01-02"]),
      () => pick(WORDS),
      () => text(4, MARKS),
      () => text(4, ["x", "\t", "\n"]),
      () => pick(kinds)(),
    ];
    const name = () =>
      pick([() => pick(NUMBERS), () => pick(WORDS), () => `${text(1, MARKS)}n${text(2, MARKS)}`])();
    const columns = [...new Set([0, ...list(3, () => 0)].map(name))];
    const makers = columns.map(() => pick(kinds));
    const cell = (make) => (below(8) ? make() : pick([null, "", pick(columns), pick(WORDS)]));
    // A row of nulls is bare delimiters, which only `nullValue` makes a record.
    const rows = list(8, () => makers.map(cell)).filter(
      (row) => row.length === 1 || row.some((item) => item !== null),
    );
    const [delimiter, path] = pick([
      [",", "/a.csv"],
      ["\t", "/a.tsv"],
      ["\t", "/piped"],
      [";", "/a.csv"],
    ]);
    const content = written(delimiter, columns, rows);
    // Where every cell needs its quotes, none are left to tell the header from data, and a read is right to ask.
    const isAllQuoted = (lines) => /^[\t\n,;]*$/.test(lines.replaceAll(/"[^"]*"/g, ""));
    const header = written(delimiter, columns, []);
    const format = new CsvInputFormat({
      ...(delimiter === "\t" && isAllQuoted(content) && { header: true }),
      ...(isAllQuoted(header) && content.includes(header, 1) && { repeatedHeaders: "keep" }),
    });
    const read = await collect(readRecords(format, path, { fs: memoryFs(content), onNotice() {} })).catch(
      (error) => assert.fail(`${JSON.stringify(content)}: ${error.message}`),
    );
    assert.deepStrictEqual(
      read.map(({ value }) => value),
      rows.map((row) => Object.fromEntries(columns.map((column, at) => [column, row[at] ?? ""]))),
      JSON.stringify(content),
    );
  }));

test("a name that is a number stays a name above a row that needs quotes around every cell", async () => {
  const content = Buffer.from(written("\t", ["a", "0", "b"], [["x", "7", "\n\t\t"]]));
  const [{ value }] = await collect(readRecords(new CsvInputFormat(), content, { onNotice() {} }));
  expect(value).toEqual({ a: "x", 0: "7", b: "\n\t\t" });
});

test.each([
  ["\t", ["a", "b", "c"], ["1", "x\ty\nz\tw", "2"], 'a\tb\tc\n"1"\t"x\ty\nz\tw"\t"2"\n'],
  ["\t", ["a", "b", "c"], ["1", "x\ny", "2"], 'a\tb\tc\n1\t"x\ny"\t2\n'],
  [",", ["a", "5"], ["x", 7], 'a,"5"\nx,7\n'],
  [",", ["2025", "2026"], [7, 1999], '2025,2026\n7,"1999"\n'],
])("quotes are added only where they settle a doubt: %j %j %j", (delimiter, columns, row, text) =>
  expect(written(delimiter, columns, [row])).toBe(text),
);
