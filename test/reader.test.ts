import { appendFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { CsvInputFormat, readRecords, TextInputFormat } from "inputformat";
import { expect, test } from "vitest";
import { counting, file, folder } from "./support/files.ts";
import { collect } from "./support/reading.ts";

const text = new TextInputFormat();
const numbers = (count) => Array.from({ length: count }, (_, index) => `${index}\n`).join("");

test("each file keeps its own path, keys and header", async () => {
  const root = folder({ "a.csv": "x,y\n1,2\n", "b.csv": "", "c.csv": "y;x\n3;4\n" });
  expect(await collect(readRecords(new CsvInputFormat(), root))).toEqual([
    { key: 4, value: { x: "1", y: "2" }, path: join(root, "a.csv") },
    { key: 4, value: { x: "4", y: "3" }, path: join(root, "c.csv") },
  ]);
});

test("batches have the size asked for, across chunks and files", async () => {
  const root = folder({ a: numbers(5), b: numbers(6) });
  const batches = await collect(readRecords(text, root, { chunkSize: 3 }).batches(4));
  expect(batches.map((batch) => batch.map(({ value }) => value).join(""))).toEqual(["0123", "4012", "345"]);
});

test("calls to next that do not wait get the records in order", async () => {
  const reader = readRecords(text, file(numbers(5)), { chunkSize: 4 });
  const results = await Promise.all(Array.from({ length: 7 }, () => reader.next()));
  expect(results.map(({ value }) => value?.value)).toEqual(["0", "1", "2", "3", "4", undefined, undefined]);
});

test("progress rises from 0 to 1", async () => {
  const reader = readRecords(text, folder({ a: numbers(50_000), b: numbers(50_000) }));
  const seen = [reader.progress];
  for await (const _ of reader.batches()) seen.push(reader.progress);
  expect(seen).toEqual(seen.toSorted((a, b) => a - b));
  expect([seen[0], new Set(seen).size > 5, reader.progress]).toEqual([0, true, 1]);
});

test.each([
  [
    "a loop is left",
    async (reader) => {
      for await (const _ of reader) break;
    },
  ],
  [
    "a loop over batches is left",
    async (reader) => {
      for await (const _ of reader.batches()) break;
    },
  ],
  ["it is disposed while it reads", (reader) => Promise.all([reader.next(), reader[Symbol.asyncDispose]()])],
  ["it fails", (reader) => expect(collect(reader)).rejects.toMatchObject({ code: "ENCODING", line: 3 })],
])("the file is closed when %s", async (_, use) => {
  const fs = counting();
  await use(readRecords(text, file(Buffer.from("a\nb\n\xff", "latin1")), { fs }));
  expect([fs.bytesRead, fs.openFiles]).toEqual([5, 0]);
});

test("a signal ends the read at the next record", async () => {
  const [controller, fs] = [new AbortController(), counting()];
  const reader = readRecords(text, file(numbers(9)), { signal: controller.signal, fs });
  await reader.next();
  controller.abort();
  await expect(reader.next()).rejects.toMatchObject({ name: "AbortError" });
  expect(fs.openFiles).toBe(0);
});

test("a file that changed since planning is an error", async () => {
  const path = file("a\n");
  const [split] = await text.getSplits(path);
  appendFileSync(path, "b\n");
  await expect(collect(text.createRecordReader(split))).rejects.toMatchObject({ code: "FILE_CHANGED", path });
});

test.each([(path) => truncateSync(path, 1_500_000), (path) => appendFileSync(path, "more\n")])(
  "a file that changes under the reader is an error",
  async (change) => {
    const path = file(numbers(400_000));
    const batches = readRecords(text, path).batches();
    await batches.next();
    change(path);
    await expect(collect(batches)).rejects.toMatchObject({ code: "FILE_CHANGED", path });
  },
);

test("a signal ends a wait on a stream", async () => {
  const stream = new PassThrough();
  await expect(readRecords(text, stream, { signal: AbortSignal.timeout(20) }).next()).rejects.toMatchObject({
    name: "TimeoutError",
  });
  expect(stream.destroyed).toBe(true);
});

test("a short batch comes before an error", async () => {
  const batches = readRecords(new CsvInputFormat(), file("a,b\n1,2\n3\n")).batches(9);
  expect((await batches.next()).value).toHaveLength(1);
  await expect(batches.next()).rejects.toMatchObject({ line: 3 });
});

test("a planned split that was widened by hand reads all its range", async () => {
  const format = new CsvInputFormat({ comment: "#", header: true });
  const [, split] = await format.getSplits(file(numbers(10)), { maxSize: 10 });
  expect(await collect(format.createRecordReader({ ...split, start: 0, length: 20 }))).toHaveLength(9);
});
