/** Options that change between readers, split sizes that are no numbers, and damage that no name gives away. */
import { gzipSync } from "node:zlib";
import { JsonInputFormat, readRecords, TextInputFormat } from "inputformat";
import { expect, test } from "vitest";
import { file } from "./support/files.ts";
import { collect } from "./support/reading.ts";

test("a mapped format sees a change in options that it has had before", async () => {
  const format = new TextInputFormat().map((line) => line.toUpperCase());
  const [split] = await format.getSplits(file("a\nb\nc\n"));
  const options = {};
  for (const expected of "ABC") {
    const reader = format.createRecordReader(split, options);
    expect((await reader.next()).value.value).toBe(expected);
    options.from = reader.position;
    await reader.close();
  }
});

test("a split size that is no number is refused", async () => {
  class Forgetful extends TextInputFormat {
    computeSplitSize() {}
  }
  await expect(new Forgetful().getSplits(file("a\n"))).rejects.toThrow(/split size is not a number/);
});

test("corrupt gzip data is not set aside, whatever its name", async () => {
  const values = Array.from({ length: 100_000 }, (_, n) => ({ n }));
  const bytes = gzipSync(JSON.stringify(values), { level: 0 });
  bytes.write("}", bytes.indexOf(',{"n":900}'));
  for (const input of [bytes, file(bytes, "a.json")])
    await expect(collect(readRecords(new JsonInputFormat(), input, { onBadFile() {} }))).rejects.toThrow(
      /cannot be set aside/,
    );
});
