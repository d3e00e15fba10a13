import assert from "node:assert";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { AvroInputFormat, InputError, ParquetInputFormat, readRecords, runJob, Timestamp } from "inputformat";
import { checkFormat } from "inputformat/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { avroFile, recordOf } from "./support/avro.ts";
import { cli, jsonLines, script, shell } from "./support/cli.ts";
import { parquetFile } from "./support/duckdb.ts";
import { counting, file, folder, jobFile } from "./support/files.ts";
import { forSeeds } from "./support/random.ts";
import { assertAnyCutsAgree, collect, valuesOf } from "./support/reading.ts";

const range = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const valuesAt = async (...args) => (await collect(readRecords(...args))).map(({ value }) => value);

const ROWS = `select range as id, if(range % 3 = 0, null, 'n' || range % 7) as name, [range, null][1:range % 3] as list,
  {'a': range / 2, 'b': md5(range::varchar)} as inner from range(6000)`;
const groups = await parquetFile(ROWS, "row_group_size 2048");
const schema = recordOf({
  id: "long",
  name: ["null", "string", "int"],
  list: { type: "array", items: "float" },
  inner: recordOf({ a: "double" }, "Inner"),
});
const rows = range(400, (id) => ({
  id: id * 1e10,
  name: [null, "é", 7][id % 3],
  list: range(id % 3, (n) => n),
  inner: { a: id / 2 },
}));
const avro = file(await avroFile(schema, rows, { codec: "deflate" }), "a.avro");

describe("Parquet that DuckDB wrote", () => {
  test.each([
    ["18446744073709551615::ubigint", 2n ** 64n - 1n],
    ["(-9007199254740991)::bigint", -(2 ** 53 - 1)],
    ["4294967295::uinteger", 2 ** 32 - 1],
    ["-0.07::decimal(4, 2)", -0.07],
    ["1234567890123456.78::decimal(18, 2)", "1234567890123456.78"],
    ["1.5::decimal(38, 20)", 1.5],
    ["123456789012345678901::decimal(30, 0)", 123456789012345678901n],
    ["timestamp '1969-12-31 23:59:59.9995'", new Timestamp(-1, 500_000)],
    [
      "'2026-01-01 00:00:00.123456789'::timestamp_ns",
      new Timestamp(new Date("2026-01-01T00:00:00.123Z"), 456_789),
    ],
    ["'infinity'::date", Infinity],
    ["time '00:00:01'", "00:00:01"],
    ["time '23:59:59.000001'", "23:59:59.000001"],
    ["time '24:00:00'", "24:00:00"],
    ["interval '1 month 2 days 3 seconds'", { months: 1, days: 2, milliseconds: 3000 }],
    ["uuid '00112233-4455-6677-8899-aabbccddeeff'", "00112233-4455-6677-8899-aabbccddeeff"],
    ["'\\xFF'::blob", Buffer.of(255)],
    ["'x'::enum('x')", "x"],
    ["'{\"a\": 12345678901234567890}'::json", { a: 12345678901234567890n }],
    ["map([date '2026-01-01'], [[1]])", { "2026-01-01T00:00:00.000Z": [1] }],
    ["[{'__proto__': 1}, null]", [{ ["__proto__"]: 1 }, null]],
    ["[[], null, [null]]::int[][]", [[], null, [null]]],
    ["'nan'::float", Number.NaN],
    ["null", null],
  ])("%s", async (sql, value) =>
    expect(await valuesAt(new ParquetInputFormat(), await parquetFile(`select ${sql} as v`))).toEqual([
      { v: value },
    ]),
  );

  test.each([
    "compression snappy",
    "compression zstd",
    "compression gzip",
    "compression brotli",
    "compression lz4",
    "parquet_version v2",
  ])("with %s", async (options) => {
    const values = await valuesAt(
      new ParquetInputFormat({ fields: { id: "any", name: "any", list: "any", a: { from: "inner.a" } } }),
      await parquetFile(ROWS, options),
    );
    assert.deepStrictEqual(
      values,
      range(6000, (id) => ({
        id,
        name: id % 3 ? `n${id % 7}` : null,
        list: [id, null].slice(0, id % 3),
        a: id / 2,
      })),
    );
  });

  test("two columns fetch only themselves and the footer", async () => {
    const fs = counting();
    const format = new ParquetInputFormat({
      fields: { name: "string?", half: { from: "inner.a", type: "number" } },
    });
    expect(await valuesAt(format, await format.getSplits(groups, { maxSize: 20_000 }), { fs })).toHaveLength(
      6000,
    );
    const query = `select sum(total_compressed_size)::int as size from parquet_metadata('${groups}') where path_in_schema in ('name', 'inner, a')`;
    const [{ size }] = await valuesAt(new ParquetInputFormat(), await parquetFile(query));
    const bytes = readFileSync(groups);
    expect([fs.bytesRead, fs.openFiles]).toEqual([size + bytes.readUInt32LE(bytes.length - 8) + 8, 0]);
    expect(fs.bytesRead).toBeLessThan(bytes.length / 5);
  });

  test("a page whose count of values is a boolean is damage", async () => {
    const bytes = readFileSync(
      await parquetFile("select range / 2 from range(12)", "compression uncompressed"),
    );
    // The page's header has 12 values, the encoding PLAIN and then RLE, in whose place its field 1 now is false.
    bytes.set([0x02, 0x02], bytes.indexOf("2c151815001506", 0, "hex") + 5);
    await expect(valuesOf(new ParquetInputFormat(), bytes)).rejects.toThrow(/counts more values/);
  });

  test("a file without rows, and one that is no Parquet", async () => {
    expect(await valuesAt(new ParquetInputFormat(), await parquetFile("select 1 where false"))).toEqual([]);
    const bytes = readFileSync(groups);
    for (const [content, code] of [
      [bytes.subarray(0, 999), "TRUNCATED"],
      [gzipSync(bytes), "INVALID_PARQUET"],
      ["x", "INVALID_PARQUET"],
    ])
      await expect(valuesOf(new ParquetInputFormat(), content)).rejects.toMatchObject({
        code,
        path: "/input",
      });
    expect((await shell(`cat ${groups} | inputformat count - -f parquet`)).stderr).toContain(
      "Save it as a file",
    );
  });
});

test("Avro that avsc wrote, also gzipped and on a pipe, and at any cut", async () => {
  expect(await valuesAt(new AvroInputFormat(), avro)).toEqual(rows);
  expect(await valuesOf(new AvroInputFormat(), gzipSync(readFileSync(avro)), "/a.avro.gz")).toEqual(rows);
  expect(await valuesOf(new AvroInputFormat(), await avroFile("string", ["a", "b"]))).toEqual(["a", "b"]);
  const small = await avroFile(schema, rows.slice(0, 40));
  await forSeeds(30, (random) => assertAnyCutsAgree(new AvroInputFormat(), small, random));
});

describe.each([
  ["Parquet", ParquetInputFormat, groups, 6000],
  ["Avro", AvroInputFormat, avro, 400],
])("%s", (name, Format, path, count) => {
  test("passes the check", async () => {
    const sample =
      name === "Avro"
        ? path
        : await parquetFile(
            "select range as n from range(2100)",
            "row_group_size 2048, compression zstd, parquet_version v2",
          );
    expect((await checkFormat(new Format({ fields: {} }), sample)).records).toBeGreaterThan(399);
  });

  test("is the same by its extension, from a cluster and over HTTP, on any number of workers", async () => {
    const bytes = readFileSync(path);
    const server = createServer(({ headers }, response) => {
      const [first, last] = (headers.range?.match(/\d+/g) ?? [0, Infinity]).map((at) =>
        Math.min(at, bytes.length - 1),
      );
      response
        .writeHead(206, { etag: '"1"', "content-range": `bytes ${first}-${last}/${bytes.length}` })
        .end(bytes.subarray(first, last + 1));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const [cwd, base] = [folder(), `a.${name.toLowerCase()}`];
    await shell(
      `inputformat hdfs init --hdfs c --block-size 3K; inputformat hdfs put --hdfs c ${path} /${base}; cp ${path} unnamed`,
      { cwd },
    );
    const inputs = [
      `${path} -w 1`,
      "unnamed --max-size 2K",
      `/${base} --hdfs c`,
      `http://127.0.0.1:${server.address().port}/${base} --num-splits 7`,
    ];
    const outputs = await Promise.all(
      inputs.map((input) => shell(`inputformat read ${input} --values`, { cwd })),
    );
    expect(jsonLines(outputs[0].stdout)).toHaveLength(count);
    for (const output of outputs)
      expect(output).toEqual({ status: 0, stdout: outputs[0].stdout, stderr: "" });
  });

  test("fields convert, and a row that does not fit is a bad one", async () => {
    const fields = {
      id: "bigint",
      a: { from: "inner.a", type: "string" },
      list: "number?[]",
      name: "string",
      lacking: "date?",
    };
    const bad = [];
    const values = await valuesAt(new Format({ fields }), path, {
      onBadRecord: ({ code }) => bad.push(code),
      onNotice() {},
    });
    expect(values[0]).toEqual({
      id: name === "Avro" ? 10n ** 10n : 1n,
      a: "0.5",
      list: name === "Avro" ? [0] : [1],
      name: expect.any(String),
      lacking: null,
    });
    expect([bad.length, bad[0], values.length]).toEqual([
      Math.ceil(count / 3),
      "FIELD_TYPE",
      count - bad.length,
    ]);
    await expect(valuesAt(new Format({ fields: { ids: "number" } }), path)).rejects.toMatchObject({
      code: "UNKNOWN_COLUMN",
      path,
    });
    expect(JSON.parse((await cli(["describe", path, "--json"])).stdout)).toMatchObject({
      format: name.toLowerCase(),
      fields: { id: "number?" },
    });
  });

  test("what claims more than maxRecordBytes is refused", async () => {
    for (const maxRecordBytes of name === "Avro" ? [100] : [100, 5000])
      await expect(valuesAt(new Format({ maxRecordBytes }), path)).rejects.toMatchObject({
        code: "RECORD_TOO_LARGE",
        path,
      });
  });

  test("damage gives records or an InputError that names the file, and never a crash", async () => {
    const sound =
      name === "Avro"
        ? await avroFile(schema, rows.slice(0, 20))
        : readFileSync(await parquetFile(`${ROWS} limit 12`, "compression uncompressed"));
    let errors = 0;
    await forSeeds(280, async ({ below, pick }) => {
      const bytes = Buffer.from(sound);
      bytes.fill(
        pick([0, 0xff, 0x7f, below(13), below(256)]),
        ...[below(bytes.length - 5)].flatMap((at) => [at, at + 1 + below(4)]),
      );
      await valuesOf(new Format(), bytes).catch((error) => {
        errors++;
        assert.ok(
          error instanceof InputError && error.path === "/input" && error.code !== "CUSTOM_FORMAT",
          error,
        );
      });
    });
    expect(errors).toBeGreaterThan(100);
  });
});

test("a job folds Parquet on threads, and hyparquet loads only then", async () => {
  const job = jobFile(
    'format: new lib.ParquetInputFormat({ fields: { id: "number" } }), map({ value }, emit) { emit(0, value.id); }, reduce: (a, b) => a + b',
  );
  expect((await runJob(job, groups, { maxSize: statSync(groups).size >> 2 })).results.get(0)).toBe(
    17_997_000,
  );
  const code = `import { createRequire } from "node:module"; import { ParquetInputFormat, readRecords } from "inputformat";
    const isLoaded = () => Object.keys(createRequire(process.cwd() + "/").cache).some((path) => /hyparquet|yauzl|fzstd/.test(path));
    const reader = readRecords(new ParquetInputFormat(), "${join(groups)}");
    console.log(isLoaded(), Boolean(await reader.next()), isLoaded());`;
  expect(await script(code)).toEqual({ status: 0, stdout: "false true true\n", stderr: "" });
});

test("NaN is described as a missing number, and a field of that type reads it", async () => {
  const path = await parquetFile("from (values (1.5, ['nan'::double]), ('nan'::double, [])) t(x, list)");
  expect(JSON.parse((await cli(["describe", path, "--json"])).stdout).fields.x).toBe("number?");
  expect(await cli(["describe", path])).toMatchObject({ status: 0, stderr: "" });
  expect((await cli(["read", path, "--values", "--fields", "x:number?"])).stdout).toBe(
    '{"x":1.5}\n{"x":null}\n',
  );
});

test("Avro values that are no records have no fields to describe", async () => {
  const path = file(await avroFile("string", ["a", "b"]), "a.avro");
  expect(JSON.parse((await cli(["describe", path, "--json"])).stdout)).toMatchObject({
    fields: {},
    records: ["a", "b"],
  });
  expect((await cli(["describe", path])).stdout).not.toContain("--fields");
});

test.each([groups, avro])(
  "an optional column that a file lacks gives one notice at any cut: %#",
  async (path) => {
    const { stderr } = await cli(["count", path, "--fields", "id,year:number?", "--max-size", "2K"]);
    expect(stderr).toMatch(/no column "year".*\(MISSING_COLUMN\)\n$/);
  },
);
