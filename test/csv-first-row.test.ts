/** First rows of a CSV file that are easily taken for something else. */
import { CsvInputFormat, readRecords } from "inputformat";
import { expect, test } from "vitest";
import { collect } from "./support/reading.ts";

async function read(text, options = {}) {
  const notices = [];
  const reading = { onNotice: (notice) => notices.push(notice) };
  const records = await collect(readRecords(new CsvInputFormat(options), Buffer.from(text), reading));
  return { values: records.map(({ value }) => value), notices };
}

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
