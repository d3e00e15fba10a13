/** Counts of bytes do not flake as timings do. */
import assert from "node:assert";
import { CsvInputFormat, JsonInputFormat, runJob, TextInputFormat } from "inputformat";
import { expect, test } from "vitest";
import { counting, memoryFs } from "./support/files.ts";
import { readSplits } from "./support/reading.ts";

const MB = 2 ** 20;
const filled = (top, row, size) =>
  Buffer.concat([Buffer.from(top), Buffer.alloc(size - (size % Buffer.byteLength(row)), row)]);
const QUOTED_ROW = `7,"${"some words ".repeat(20)}\n8,""a row"" in a cell"\n`;

async function countRecords(format, splits, fs) {
  let count = 0;
  for (const split of splits)
    for await (const batch of format.createRecordReader(split, { fs }).batches()) count += batch.length;
  return count;
}

test.each([
  ["text", new TextInputFormat(), "a line\n", 1000],
  ["quoted CSV", new CsvInputFormat(), QUOTED_ROW, 100_000],
])("planning 64 MiB of %s reads almost nothing", async (_, format, row, most) => {
  const fs = counting(memoryFs(filled("id,note\n", row, 64 * MB)));
  expect(await format.getSplits("/big", { fs, maxSize: 4 * MB })).toHaveLength(16);
  expect(fs.bytesRead).toBeLessThan(most);
});

test("a late hand-built split of a quoted CSV reads only near its cut", async () => {
  const fs = counting(memoryFs(filled("id,note\n", QUOTED_ROW, 64 * MB)));
  const length = QUOTED_ROW.length * 100;
  const { records } = await readSplits(
    new CsvInputFormat(),
    [{ path: "/big", start: 60 * MB, length, hosts: [] }],
    { fs },
  );
  expect(records.map(([key, { id }]) => [(key - 8) % QUOTED_ROW.length, id])).toEqual(
    Array(100).fill([0, "7"]),
  );
  expect(fs.bytesRead).toBeLessThan(length + 30_000);
});

test.each([
  ["a JSON stream", new JsonInputFormat(), "", `{\n"a":"${"x".repeat(200)}"}`, 0],
  ["quoted CSV", new CsvInputFormat(), "id,note\n", QUOTED_ROW, 0],
  ["CSV without quotes", new CsvInputFormat(), "id,note\n", `1,${"x".repeat(200)}\n`, 0],
  [
    "the same, with long proofs",
    new CsvInputFormat({ maxRecordBytes: 200_000 }),
    "id,note\n",
    `1,${"x".repeat(200)}\n`,
    0,
  ],
  [
    "CSV that no proof settles",
    new CsvInputFormat({ maxRecordBytes: 200_000 }),
    "a,b\n",
    `"${",".repeat(200)}",","\n"\n","\n"\n`,
    0,
    2,
  ],
  ["CSV with huge cells", new CsvInputFormat(), "id,note\n", `1,"${"2,3\n".repeat(400_000)}"\n`, 0],
  ["CSV with a huge header", new CsvInputFormat(), `${"h".repeat(MB)},b\n`, QUOTED_ROW, 0],
  ["CSV with escapes", new CsvInputFormat({ escape: "\\" }), "id,note\n", `1,"${"x".repeat(2000)}\\""\n`, 0],
  ["huge lines", new TextInputFormat(), "top\n", `${"x".repeat(5 * MB)}\n`, 1],
  ["long runs of a delimiter", new TextInputFormat({ delimiter: "-".repeat(64) }), "", "-".repeat(64), 0],
])(
  "planning and reading %s touch at most three times the file",
  async (_, format, top, row, topRecords, rowRecords = 1) => {
    const bytes = filled(top, row, 16 * MB);
    for (const maxSize of [200_000, 3 * MB]) {
      const fs = counting(memoryFs(bytes));
      const count = await countRecords(format, await format.getSplits("/big", { fs, maxSize }), fs);
      assert.strictEqual(count, topRecords + (rowRecords * (bytes.length - top.length)) / row.length);
      expect(fs.bytesRead / bytes.length).toBeLessThan(3);
      expect(fs.openFiles).toBe(0);
    }
  },
);

test("a job's first record does not wait for the walk", async () => {
  const fs = counting(memoryFs(filled("", `{\n"a":"${"x".repeat(200)}"}`, 64 * MB)));
  const map = () => Promise.reject(new Error(`after ${Math.ceil(fs.bytesRead / (16 * MB))} quarter`));
  await expect(runJob({ format: new JsonInputFormat(), map }, "/big", { fs })).rejects.toThrow(
    "after 1 quarter",
  );
});
