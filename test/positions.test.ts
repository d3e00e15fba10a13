import assert from "node:assert";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import * as lib from "inputformat";
import { expect, test } from "vitest";
import { avroFile, recordOf } from "./support/avro.ts";
import { parquetFile } from "./support/duckdb.ts";
import { file, folder, memoryFs } from "./support/files.ts";
import { HADOOP } from "./support/hadoop.ts";
import { forSeeds, random } from "./support/random.ts";
import { collect, inPieces } from "./support/reading.ts";
import { SAMPLES, sampleOf } from "./support/samples.ts";

const { readRecords, TextInputFormat } = lib;
const valuesOf = async (reader) => (await collect(reader)).map(({ value }) => value);

/** What a read gives, and the position after each record with how much came up to it. */
async function trace(format, input, options, size) {
  const [events, positions] = [[], []];
  const reader = readRecords(format, input, {
    ...options,
    onNotice() {},
    onBadRecord: ({ code, offset }) => events.push([code, offset]),
  });
  try {
    for await (const taken of size === undefined ? reader : reader.batches(size || undefined)) {
      events.push(...(size === undefined ? [taken] : taken.splice(0)));
      positions.push([JSON.parse(JSON.stringify(reader.position)), events.length]);
    }
  } catch (error) {
    if (!(error instanceof lib.InputError)) throw error;
    events.push(error.message);
  }
  return { events, positions };
}

async function assertGoesOn(make, input, options, { pick, below }, most = Infinity) {
  const chunkSize = () => pick([3, 64, undefined]);
  const { events, positions } = await trace(
    make(),
    input,
    { ...options, chunkSize: chunkSize() },
    pick([undefined, 0, 1]),
  );
  for (const [from, count] of positions.filter(() => below(positions.length) < most)) {
    const rest = await trace(make(), input, { ...options, from, chunkSize: chunkSize() });
    assert.deepStrictEqual(rest.events, events.slice(count));
    if (rest.positions.length === 0) continue;
    const [again, more] = pick(rest.positions);
    assert.deepStrictEqual(
      (await trace(make(), input, { ...options, from: again })).events,
      events.slice(count + more),
    );
  }
  return positions.length;
}

test.each(Object.keys(SAMPLES))("a read goes on after any record of %s", (source) =>
  forSeeds(10, async (random) => {
    const make = () => new Function("lib", `return ${source}`)(lib);
    const text = sampleOf(random, source);
    const fs = memoryFs(
      random.pick([
        text,
        text,
        gzipSync(text),
        Buffer.from(`\ufeff${text}`),
        Buffer.from(`\ufeff${text}`, "utf16le"),
      ]),
    );
    const input = random.below(2)
      ? "/a"
      : await make().getSplits("/a", { fs, maxSize: 20 + random.below(99) });
    await assertGoesOn(make, input, { fs }, random);
  }),
);

const rows = Array.from({ length: 60 }, (_, n) => ({ n: n % 7 ? n : null }));
const fields = { n: "number" };
const many = { frame: (_, start) => start + 4, decodeMany: (bytes) => [...bytes] };
test.each([
  [
    "Avro",
    () => new lib.AvroInputFormat({ fields }),
    async () => file(await avroFile(recordOf({ n: ["null", "int"] }), rows, { blockSize: 20 })),
  ],
  [
    "Parquet",
    () => new lib.ParquetInputFormat({ fields }),
    () => parquetFile("select if(range % 99 = 0, null, range) as n from range(2100)", "row_group_size 2048"),
  ],
  ["a SequenceFile", () => new lib.SequenceFileInputFormat(), () => join(HADOOP, "files/int-text-block.seq")],
  ["decodeMany", () => lib.defineFormat(many).filter((byte) => byte % 3), () => file("abcdefghijklmnop")],
  ["whole files", () => new lib.WholeFileInputFormat(), () => folder({ a: "1", b: "", c: "3" })],
  [
    "combined files",
    () => new lib.CombineTextInputFormat({ maxSize: 5 }),
    () => folder({ a: "1\n2\n3\n4\n", b: "", c: "5\n6" }),
  ],
])("and inside the blocks of %s", async (_, make, input) => {
  for (const seed of [1, 2, 3])
    expect(await assertGoesOn(make, await input(), {}, random(seed), 12)).toBeGreaterThan(1);
});

test("a changed file is an error, and so is another input", async () => {
  const path = file("a\nb\n");
  const reader = readRecords(new TextInputFormat(), path);
  expect(reader.position).toBeUndefined();
  await reader.next();
  await reader.close();
  const from = reader.position;
  const [split] = await new TextInputFormat().getSplits(path);
  expect(await valuesOf(new TextInputFormat().createRecordReader(split, { from }))).toEqual(["b"]);
  await expect(valuesOf(readRecords(new TextInputFormat(), file("a\nb\n"), { from }))).rejects.toMatchObject({
    code: "BAD_SPLIT",
  });
  expect(() => readRecords(new TextInputFormat(), path, { from: 2 })).toThrow("the position of a reader");
  writeFileSync(path, "c\nd\ne\n");
  await expect(valuesOf(readRecords(new TextInputFormat(), path, { from }))).rejects.toMatchObject({
    code: "FILE_CHANGED",
  });
});

test("with growing, it reads what was appended, the unfinished line too", async () => {
  const path = file("");
  const [seen, format] = [[], new lib.CsvInputFormat()];
  let from;
  for (const more of ["a,b\n1,x\n2,", '"y', '\n"\n3,z\r', "", "\n4,w\n"]) {
    appendFileSync(path, more);
    const reader = readRecords(format, path, { growing: true, from, onNotice() {} });
    seen.push((await valuesOf(reader)).map(({ a }) => a).join(""));
    from = reader.position;
  }
  expect(seen).toEqual(["1", "", "23", "", "4"]);
  writeFileSync(path, readFileSync(path, "utf8").replace("1", "9"));
  await expect(valuesOf(readRecords(format, path, { growing: true, from }))).rejects.toMatchObject({
    code: "FILE_CHANGED",
  });
});

test("a stream has none", async () => {
  const reader = readRecords(new TextInputFormat(), inPieces(Buffer.from("a\nb"), 2));
  expect([await valuesOf(reader), reader.position]).toEqual([["a", "b"], undefined]);
});
