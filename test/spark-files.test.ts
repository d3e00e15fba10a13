/** Files that Spark, Java's Avro library and Hadoop's codecs have written. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  AvroInputFormat,
  ParquetInputFormat,
  readRecords,
  SequenceFileInputFormat,
  TextInputFormat,
  Timestamp,
} from "inputformat";
import { beforeAll, describe, expect, test } from "vitest";
import { recordOf } from "./support/avro.ts";
import { folder } from "./support/files.ts";
import { collect, valuesOf } from "./support/reading.ts";
import { runSpark, sparkSubmit } from "./support/spark.ts";

const range = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const schema = recordOf({
  big: "long",
  name: ["null", "string"],
  price: { type: "bytes", logicalType: "decimal", precision: 9, scale: 2 },
  time: { type: "long", logicalType: "timestamp-micros" },
  day: { type: "int", logicalType: "date" },
  items: {
    type: "array",
    items: recordOf(
      { next: ["null", "Item"], kind: { type: "enum", name: "Kind", symbols: ["A", "B"] } },
      "Item",
    ),
  },
  counts: { type: "map", values: "double" },
});
const asJson = (n) =>
  `{"big":${2n ** 63n - 1n - BigInt(n)},"name":${n % 2 ? '{"string":"é"}' : null},"price":"\\u00ff\\u0085","time":${-1500 + n},"day":${n},
    "items":[{"next":{"Item":{"next":null,"kind":"B"}},"kind":"A"}],"counts":{"__proto__":0.5}}`;
const asValue = (n) => ({
  big: 2n ** 63n - 1n - BigInt(n),
  name: n % 2 ? "é" : null,
  price: -1.23,
  time: new Timestamp(-2, 500_000 + 1000 * n),
  day: new Date(n * 86_400_000),
  items: [{ next: { next: null, kind: "B" }, kind: "A" }],
  counts: { ["__proto__"]: 0.5 },
});

describe.skipIf(!sparkSubmit)("written by", { tags: ["slow"] }, () => {
  const cwd = folder({
    "avro.json": JSON.stringify({
      schema: JSON.stringify(schema),
      records: range(200, asJson).join("\n"),
      count: 200,
    }),
  });
  const read = async (format, name, maxSize = 2000) =>
    (await collect(readRecords(format, await format.getSplits(join(cwd, name), { maxSize })))).map(
      ({ value }) => value,
    );
  beforeAll(async () => {
    const { status, stdout, stderr } = await runSpark(
      "local[1]",
      [join(import.meta.dirname, "support/write-with-spark.py")],
      cwd,
    );
    expect(status, stdout + stderr.slice(-3000)).toBe(0);
  }, 300_000);

  test.each(["snappy", "gzip", "zstd", "lz4", "lz4_raw", "none", "v2", "legacy"])(
    "Spark: Parquet, %s",
    async (name) => {
      expect(await read(new ParquetInputFormat(), name)).toEqual(
        range(3000, (id) => ({
          id,
          big: 2n ** 63n - 1n - BigInt(id),
          name: id % 3 ? `é${id % 5}` : null,
          price: id / 100,
          huge: `-12345678901234567890.${id % 10}1`,
          time: new Date(1767225600123 + id),
          day: new Date(((id % 4) - 2) * 86_400_000),
          items: id % 4 ? [{ n: id, tags: ["a", null] }, null].slice(0, (id % 4) - 1) : null,
          grid: [[id], [1, 2]].slice(0, id % 3),
          counts: { ["__proto__"]: id, k: null },
          inner: { ok: id % 2 === 0, bytes: Buffer.of(0, 255) },
        })),
      );
    },
  );

  test.each(["LEGACY-INT96", "LEGACY-TIMESTAMP_MICROS", "CORRECTED-INT96", "CORRECTED-TIMESTAMP_MICROS"])(
    "Spark: old days and times, %s",
    async (name) => {
      const times = [
        "0001-01-01T00:00:00.000001Z",
        "1000-02-28T23:59:59.000Z",
        "1000-03-01T00:00:00.000Z",
        "1582-10-04T12:00:00.000Z",
        "1582-10-15T00:00:00.000Z",
        "1899-12-31T00:00:00.000Z",
      ];
      expect(await read(new ParquetInputFormat({ fields: { day: "string", time: "string" } }), name)).toEqual(
        times.map((time) => ({ day: time.slice(0, 10), time })),
      );
    },
  );

  test("Spark: old times of another zone are refused, and its days are read", async () => {
    await expect(read(new ParquetInputFormat(), "LEGACY-Oslo")).rejects.toThrow(
      /Julian calendar.*Europe\/Oslo/,
    );
    const [first] = await read(new ParquetInputFormat({ fields: { day: "string" } }), "LEGACY-Oslo");
    expect(first).toEqual({ day: "0001-01-01" });
  });

  test("Spark: a flipped bit in a page is found by its checksum", async () => {
    const bytes = readFileSync(
      join(
        cwd,
        "none",
        readdirSync(join(cwd, "none")).find((name) => name.startsWith("part")),
      ),
    );
    bytes[500] ^= 1;
    await expect(valuesOf(new ParquetInputFormat(), bytes)).rejects.toThrow(
      /byte 4: A page of the column "id".*checksum/,
    );
  });

  test.each(["null", "deflate", "snappy", "bzip2", "zstandard"])("Java: Avro, %s", async (codec) => {
    expect(await read(new AvroInputFormat(), `${codec}.avro`, 300)).toEqual(range(200, asValue));
  });

  test.each(["Snappy", "Lz4"])("Hadoop: %s", async (codec) => {
    const name = `lines.${codec.toLowerCase()}`;
    expect((await read(new TextInputFormat(), name)).join()).toBe(
      [...range(100_000, (n) => `line ${n}`), "last"].join(),
    );
    const bytes = readFileSync(join(cwd, name));
    for (const length of [2, 6, 100, bytes.length - 1])
      await expect(
        valuesOf(new TextInputFormat(), bytes.subarray(0, length), `/${name}`),
      ).rejects.toMatchObject({ code: "COMPRESSION" });
    for (const how of ["RECORD", "BLOCK"]) {
      expect(await read(new SequenceFileInputFormat(), `${codec}-${how}-*`)).toEqual([
        ...[true, false, 1.5, -1e300, 0.25, -2],
        ...[-113, 2 ** 31 - 1, -(2n ** 63n), 2 ** 53 - 1],
      ]);
    }
  });
});
