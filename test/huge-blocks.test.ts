/** Small files whose blocks stand for more than the heap holds. */
import assert from "node:assert";
import { deflateSync } from "node:zlib";
import { AvroInputFormat, defineFormat, ParquetInputFormat, readRecords } from "inputformat";
import { describe, expect, test } from "vitest";
import { avroBlocks, long, recordOf, sized } from "./support/avro.ts";
import { script } from "./support/cli.ts";
import { parquetFile } from "./support/duckdb.ts";
import { file } from "./support/files.ts";
import { collect, readWhole } from "./support/reading.ts";

const zeros = (count) => Buffer.alloc(count);
const row = recordOf({ i: "long" });
const avro = (...args) => file(avroBlocks(...args), "a.avro");

/** A SequenceFile of one block, whose keys and values are all NullWritable. */
function sequenceFile(count) {
  const vint = (value) => Buffer.from(`8c${value.toString(16).padStart(8, "0")}`, "hex");
  const text = (bytes) => Buffer.concat([vint(bytes.length), Buffer.from(bytes)]);
  const [nothing, codec] = ["NullWritable", "compress.DefaultCodec"].map((name) =>
    text(`org.apache.hadoop.io.${name}`),
  );
  const sync = Buffer.alloc(16, 7);
  const sections = [count, 0, count, 0].map((length) => text(deflateSync(zeros(length))));
  const head = [Buffer.from("SEQ\x05"), nothing, nothing, Buffer.of(1, 1), codec, sync];
  return file(Buffer.concat([...head, Buffer.alloc(4, 0xff), sync, vint(count), ...sections]), "a.seq");
}

describe("with a heap of 64 MB", () => {
  const AVRO = "new lib.AvroInputFormat()";
  const PARQUET = "new lib.ParquetInputFormat()";
  const REFUSED = "RECORD_TOO_LARGE";
  const MANY =
    "lib.defineFormat({ frame: () => 1, *decodeMany() { for (let n = 0; n < 2e6; n++) yield { n }; } })";
  const onePage = "compression zstd, row_group_size 2000000";

  test.each([
    ["an Avro block of many records", AVRO, () => avro(row, [[2e6, zeros(2e6)]]), 2e6],
    ["many Avro blocks in a chunk", AVRO, () => avro(row, Array(500).fill([4000, zeros(4000)])), 2e6],
    [
      "an Avro block of long strings",
      AVRO,
      () => avro("string", [[100, Buffer.concat(Array(100).fill(sized(zeros(9e5))))]]),
      100,
    ],
    [
      "an Avro array",
      AVRO,
      () => avro({ type: "array", items: row }, [[1, Buffer.concat([long(1e6), zeros(1e6 + 1)])]]),
      REFUSED,
    ],
    ["an Avro string", AVRO, () => avro("string", [[1, sized(zeros(9e7))]]), REFUSED],
    ["a SequenceFile block", "new lib.SequenceFileInputFormat()", () => sequenceFile(2e6), 2e6],
    ["a frame of decodeMany", MANY, () => file("x"), 2e6],
    [
      "a Parquet page of strings",
      PARQUET,
      () => parquetFile("select '' from range(2000000)", `${onePage}, dictionary_size_limit 0`),
      2e6,
    ],
    [
      "Parquet rows of long lists",
      PARQUET,
      () => parquetFile("select list_resize([0], 10000, 0) from range(1000)"),
      1000,
    ],
    ["a Parquet list", PARQUET, () => parquetFile("select list_resize([0], 2500000, 0)"), REFUSED],
  ])("%s is read or refused", async (_, format, make, outcome) => {
    const code = `import * as lib from "inputformat";
      let count = 0;
      try {
        for await (const batch of lib.readRecords(${format}, ${JSON.stringify(await make())}).batches()) count += batch.length;
      } catch (error) { count = error.code; }
      console.log(count);`;
    expect(await script(code, { flags: ["--max-old-space-size=64"] })).toEqual({
      status: 0,
      stdout: `${outcome}\n`,
      stderr: "",
    });
  });
});

test("the pages of many Parquet columns count together", async () => {
  const columns = Array.from({ length: 8 }, (_, n) => `repeat('x', 900000) as c${n}`);
  const path = await parquetFile(`select ${columns}`, "compression zstd");
  const format = (fields) => new ParquetInputFormat({ maxRecordBytes: 1e6, fields });
  await expect(collect(readRecords(format(), path))).rejects.toThrow(/together.*`fields`/);
  expect(await collect(readRecords(format({ c0: "string" }), path))).toHaveLength(1);
});

describe("a block that is delivered in batches", () => {
  const COUNT = 600_000;
  const numbers = Buffer.concat(Array.from({ length: COUNT }, (_, n) => long(n)));
  const small = [1, long(-1)];
  const path = avro("long", [small, [COUNT, numbers], small]);
  const all = [-1, ...Array(COUNT).keys(), -1];
  const format = new AvroInputFormat();
  const valuesAt = async (...args) => (await collect(readRecords(format, ...args))).map(({ value }) => value);

  test("belongs to one split", async () =>
    assert.deepStrictEqual(await valuesAt(await format.getSplits(path, { maxSize: 100_000 })), all));

  test("can be read on from a position inside it", async () => {
    const reader = readRecords(format, path);
    for await (const { value } of reader) if (value === 400_000) break;
    assert.deepStrictEqual(await valuesAt(path, { from: reader.position }), all.slice(400_002));
  });

  test("gives none of its records if its end is damaged", async () => {
    const { records, bad } = await readWhole(format, avro("long", [[COUNT + 1, numbers], small]), {
      takesBad: true,
    });
    expect([records.map(([, value]) => value), bad.map(({ code }) => code)]).toEqual([
      [-1],
      ["INVALID_AVRO"],
    ]);
  });

  test("of decodeMany keeps the batches before a throw", async () => {
    const failing = defineFormat({
      frame: () => 1,
      *decodeMany() {
        yield* Array(70_000).keys();
        throw new Error("no");
      },
    });
    const { records, bad } = await readWhole(failing, file("x"), { takesBad: true });
    expect([records.length, bad.length]).toEqual([65_536, 1]);
  });
});
