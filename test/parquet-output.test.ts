/** Parquet as output, held to what DuckDB and Spark read back. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { serialize } from "node:v8";
import { gzipSync } from "node:zlib";
import avsc from "avsc";
import { ParquetInputFormat, ParquetOutputFormat, readRecords, runJob, Timestamp } from "inputformat";
import { expect, test } from "vitest";
import { avroBlocks, recordOf } from "./support/avro.ts";
import { cli, jsonLines, shell } from "./support/cli.ts";
import { duckdb, parquetFile, typesOf } from "./support/duckdb.ts";
import { file, folder, jobFile, partsIn, ROOT } from "./support/files.ts";
import { forSeeds } from "./support/random.ts";
import { collect } from "./support/reading.ts";
import { runSpark, sparkSubmit } from "./support/spark.ts";

const range = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const valuesAt = async (path) =>
  (await collect(readRecords(new ParquetInputFormat(), path))).map(({ value }) => value);
const oneLine = file("x\n");

async function written(values, options, more = {}) {
  const outFile = join(folder(), "a.parquet");
  const job = { output: new ParquetOutputFormat(options), map: (_, emit) => values.forEach(emit) };
  await runJob(job, oneLine, more.out ? more : { outFile });
  return more.out ?? outFile;
}

const FIELDS = {
  text: "string",
  number: "number?",
  whole: "integer",
  big: "bigint?",
  flag: "boolean?",
  at: "date?",
  tags: "string?[]?",
  extra: "any",
};
const ROWS = [
  {
    text: "Zürich 🌍",
    number: -0.5,
    whole: -(2 ** 40),
    big: 2n ** 63n - 1n,
    flag: true,
    at: new Timestamp(1e12, 123_000),
    tags: ["a", null],
    extra: { a: [1] },
  },
  { text: "", number: null, whole: 7, big: null, flag: null, at: null, tags: null, extra: null },
  {
    text: "b",
    number: 1e300,
    whole: 0,
    big: -(2n ** 63n),
    flag: false,
    at: new Timestamp(-1, 999_000),
    tags: [],
    extra: "s",
  },
];

test.each(["snappy", "gzip", "none"])(
  "DuckDB and our reader get the same types and values back, with %s",
  async (compression) => {
    const path = await written(ROWS, { fields: FIELDS, compression });
    expect(Object.values(await typesOf(`from '${path}'`))).toEqual([
      "VARCHAR",
      "DOUBLE",
      "BIGINT",
      "BIGINT",
      "BOOLEAN",
      "TIMESTAMP WITH TIME ZONE",
      "VARCHAR[]",
      "JSON",
    ]);
    expect(await duckdb(`select * replace (epoch_us("at") as "at") from '${path}'`)).toEqual([
      [
        "Zürich 🌍",
        -0.5,
        "-1099511627776",
        "9223372036854775807",
        true,
        "1000000000000123",
        ["a", null],
        '{"a":[1]}',
      ],
      ["", null, "7", null, null, null, null, null],
      ["b", 1e300, "0", "-9223372036854775808", false, "-1", [], '"s"'],
    ]);
    expect(await valuesAt(path)).toStrictEqual(ROWS);
  },
);

const EVERY_TYPE = `select i::tinyint as tiny, (i + 200)::utinyint as utiny, (4294967295 - i)::uinteger as uint,
  (18446744073709551615::ubigint - i::ubigint) as ubig, (i / 3)::float as single, if(i = 2, 'nan'::double, i) as odd,
  (i - 2.25)::decimal(5, 2) as d4, (i * -1.1)::decimal(18, 6) as d8, ('-1234567890123456789012345.6789'::decimal(38, 4) * (i - 2)) as d16,
  date '1500-01-01' + i::int as day, time '09:30:00.000001' as clock, if(i = 1, 'infinity', '2031-01-01 01:02:03.000004')::timestamp as naive,
  '2031-01-01 01:02:03.000000005'::timestamp_ns as nanos, '2031-01-01 01:02:03+00'::timestamptz as zoned, interval (i) day as span,
  md5(i::varchar)::uuid as id, ('\\xFF' || i)::blob as blob, '{"b": 1.0,  "a": null}'::json as json, if(i = 3, null, [[i, null], [], null]) as lists,
  if(i = 4, null, {'x': i, 'y': [{'z': 'é'}, null]}) as struct, map([9, i + 20, 1], ['a', null, 'c']) as map, {'p': 1.50, 'q': [i]}::variant as variant
  from range(5) t(i)`;

async function expectSameTable(ours, theirs) {
  const asText = (path) => duckdb(`select columns(*)::varchar from '${path}'`);
  expect(await typesOf(`from '${ours}'`)).toEqual(await typesOf(`from '${theirs}'`));
  expect(await asText(ours)).toEqual(await asText(theirs));
}

test("Parquet to Parquet keeps the schema and every value, in read and in compact", async () => {
  const cwd = folder({ "in/": "" });
  for (const name of ["1", "2"]) await parquetFile(EVERY_TYPE, "", join(cwd, `in/${name}.parquet`));
  const { stderr } = await shell(
    "inputformat read in --out-file read.parquet; inputformat compact in out --compress",
    { cwd },
  );
  expect([stderr, partsIn(join(cwd, "out"))]).toEqual([
    expect.stringMatching(/^inputformat: Joined 2 files into 1, with 10 records.*\n$/),
    ["part-00000.parquet"],
  ]);
  for (const ours of ["read.parquet", "out/part-00000.parquet"])
    await expectSameTable(join(cwd, ours), join(cwd, "in/*.parquet"));
  const bounds = (path) =>
    duckdb(`select path_in_schema, min(stats_min_value), max(stats_max_value) from parquet_metadata('${join(cwd, path)}')
    where regexp_matches(path_in_schema, '^(u?tiny|uint|ubig|d[0-9]+|day|clock|naive|nanos|id|blob)$') group by all order by all`);
  expect(await bounds("read.parquet")).toEqual(await bounds("in/*.parquet"));
});

test("read keeps the type of a column that --fields only names, and of one that it partitions by", async () => {
  const cwd = folder();
  await parquetFile(EVERY_TYPE, "", join(cwd, "a.parquet"));
  await shell(
    "inputformat read a.parquet --fields price=d4,day,tiny:string --out out --out-format parquet --partition-by day",
    { cwd },
  );
  expect(
    await duckdb(`select price::varchar, typeof(price), tiny, day from '${cwd}/out/*/*.parquet' limit 1`),
  ).toEqual([["-2.25", "DECIMAL(5,2)", "0", "1500-01-01"]]);
});

test("a later file whose column has another type is refused, and the remedy works", async () => {
  const cwd = folder({ "in/": "" });
  await parquetFile("select 1.5::decimal(5, 1) as n", "", join(cwd, "in/1.parquet"));
  await parquetFile("select 1.25::decimal(5, 2) as n", "", join(cwd, "in/2.parquet"));
  const { status, stderr } = await cli(["read", "in", "--out-file", "a.parquet"], { cwd });
  expect([status, stderr, readdirSync(cwd)]).toEqual([
    1,
    expect.stringMatching(/2.parquet: The column "n" has another type.*--fields/),
    ["in"],
  ]);
  await cli(["read", "in", "--out-file", "a.parquet", "--fields", "n:number"], { cwd });
  expect(await valuesAt(join(cwd, "a.parquet"))).toEqual([{ n: 1.5 }, { n: 1.25 }]);
});

test.each([
  ["CSV is text", "a.csv", "a,2026\n,x\n", ["--null-value", ""], { a: "VARCHAR", 2026: "VARCHAR" }],
  [
    "a header alone",
    "a.csv",
    "a,b\n",
    ["--fields", "b:date,a"],
    { b: "TIMESTAMP WITH TIME ZONE", a: "VARCHAR" },
  ],
  [
    "fields",
    "a.jsonl",
    '{"a":1,"b":"x","c":[1]}',
    ["--fields", "a:integer,b,c:number[]"],
    { a: "BIGINT", b: "JSON", c: "DOUBLE[]" },
  ],
  [
    "the first value",
    "a.jsonl",
    '{"a":1,"b":{},"c":[null,"x"],"d":9007199254740993}\n{}',
    [],
    { a: "DOUBLE", b: "JSON", c: "VARCHAR[]", d: "BIGINT" },
  ],
  ["lines", "a.txt", "x\n", [], { value: "VARCHAR" }],
  ["nothing", "a.jsonl", "\n", [], { value: "VARCHAR" }],
])("the columns of read: %s", async (_, name, content, flags, expected) => {
  const cwd = folder({ [name]: content });
  const { status, stderr } = await cli(["read", name, "--out-file", "a.parquet", ...flags], { cwd });
  expect([status, await typesOf(`from '${cwd}/a.parquet'`).catch(() => stderr)]).toEqual([0, expected]);
});

test("Avro's types are kept", async () => {
  const schema = recordOf({
    n: ["null", "int"],
    price: { type: "bytes", logicalType: "decimal", precision: 9, scale: 2 },
    day: { type: "int", logicalType: "date" },
    point: { ...recordOf({ x: "float" }), name: "Point" },
    tags: { type: "map", values: { type: "array", items: "long" } },
    either: ["int", "string"],
  });
  const row = {
    n: null,
    price: Buffer.from([0xff, 0x6a]),
    day: 1,
    point: { x: 0.5 },
    tags: { a: [1] },
    either: "s",
  };
  const cwd = folder({ "a.avro": avroBlocks(schema, [[1, avsc.Type.forSchema(schema).toBuffer(row)]]) });
  expect(await cli(["read", "a.avro", "--out-file", "a.parquet"], { cwd })).toMatchObject({ stderr: "" });
  const query = `from '${cwd}/a.parquet'`;
  expect(Object.values(await typesOf(query))).toEqual([
    "INTEGER",
    "DECIMAL(9,2)",
    "DATE",
    "STRUCT(x FLOAT)",
    "MAP(VARCHAR, BIGINT[])",
    "JSON",
  ]);
  expect(await duckdb(`select columns(*)::varchar ${query}`)).toEqual([
    [null, "-1.50", "1970-01-02", "{'x': 0.5}", "{a=[1]}", '"s"'],
  ]);
});

test.each([
  [{ a: "integer" }, { a: 1.5 }, /1.5 in a column of integers of 64 bits, which is at "a"/],
  [{ a: "bigint" }, { a: 2n ** 63n }, /9223372036854775808n in a column of integers/],
  [{ a: "number" }, { a: "1" }, /'1' in a column of numbers/],
  [{ a: "number" }, { a: 2n ** 53n + 1n }, /in a column of numbers/],
  [{ a: "number" }, { a: Number.NaN }, /cannot hold NaN/],
  [{ a: "string" }, {}, /null where the type does not allow it, which is at "a". Add \? to its type/],
  [{ a: "string" }, { a: "\ud800" }, /surrogate/],
  [{ a: "string[]" }, { a: "x" }, /'x' in a column of lists/],
  [{ a: "string?" }, { b: 1 }, /the key "b", for which it has no column/],
  [{ a: "date" }, { a: new Timestamp(0, 1) }, /00.000000001Z in a column of microseconds/],
  [{ a: "date" }, { a: new Date(Number.NaN) }, /Invalid Date in a column of times/],
  [undefined, { a: null }, /no known type.*at "a".*fields/],
])("with %j, a value that does not fit leaves no file", async (fields, value, message) => {
  const outFile = join(folder(), "a.parquet");
  const running = runJob(
    { output: new ParquetOutputFormat({ fields }), map: (_, emit) => emit(value) },
    oneLine,
    { outFile },
  );
  await expect(running).rejects.toMatchObject({ code: "OUTPUT", message: expect.stringMatching(message) });
  expect(readdirSync(join(outFile, ".."))).toEqual([]);
});

test("a row that is refused leaves nothing of itself behind", async () => {
  const outFile = join(folder(), "a.parquet");
  const rows = [
    { a: ["x"], b: 1 },
    { a: ["y", "z"], b: "no" },
    { a: [], b: 3 },
  ];
  const map = (_, emit) => rows.map((row) => new Promise(() => emit(row)).catch(() => {}));
  await runJob(
    { output: new ParquetOutputFormat({ fields: { a: "string[]", b: "number" } }), map },
    oneLine,
    { outFile },
  );
  expect(await valuesAt(outFile)).toEqual([rows[0], rows[2]]);
});

test("a null is no fault at the start of a later split", async () => {
  const input = file(range(200, (n) => `{"a":${n === 0 ? 1 : null}}\n`).join(""), "a.jsonl");
  const outFile = join(folder(), "a.parquet");
  expect(await cli(["read", input, "--out-file", outFile, "--max-size", "100", "-w", "2"])).toMatchObject({
    stderr: "",
  });
  expect(await duckdb(`select count(*), count(a) from '${outFile}'`)).toEqual([["200", "1"]]);
});

test("row groups are large whatever the splits, and the bytes are the same on any number of workers", async () => {
  const csv = `id,city\n${range(300_000, (n) => `${n},c${n % 7}\n`).join("")}`;
  const cwd = folder({ "a.csv": csv, "a.csv.gz": gzipSync(csv) });
  const job = jobFile(
    `format: new lib.CsvInputFormat({ fields: { id: "integer", city: "string" } }), pieces: 2 ** 18, map: ({ value }, emit) => emit(value)`,
  );
  for (const [input, output] of [
    ["a.csv", "outFile"],
    ["a.csv.gz", "out"],
  ]) {
    const made = [];
    for (const workers of [0, 2]) {
      const path = join(folder(), "a");
      await runJob(job, join(cwd, input), { [output]: path, outFormat: "parquet", workers });
      made.push(output === "out" ? join(path, "part-00000.parquet") : path);
    }
    expect(readFileSync(made[0]).equals(readFileSync(made[1]))).toBe(true);
    const groups = await duckdb(
      `select row_group_num_rows::int, encodings from parquet_metadata('${made[1]}') where path_in_schema = 'city'`,
    );
    expect(groups.map(([rows, encodings]) => [rows >= 2 ** 17, /DICTIONARY/.test(encodings)])).toEqual([
      [true, true],
      [true, true],
      [false, true],
    ]);
    expect(
      await duckdb(
        `select sum(id)::bigint, count(*) from read_parquet('${made[1]}') where id >= 299990 and city < 'c7'`,
      ),
    ).toEqual([["2999945", "10"]]);
  }
});

test("random rows come back the same, and the statistics hide none from a filter", () =>
  forSeeds(12, async ({ below, pick, list, text }) => {
    const orNull = (value) => (below(4) === 0 ? null : value);
    const spread = pick([2, 300, 2 ** 31]);
    const word = () => text(pick([2, 2, 90]), ["a", "é", "\u{10ffff}", "\uffff", "\0"]);
    const rows = range(pick([1, 9, 3000]), () => ({
      text: word(),
      number: orNull(pick([0, -0, Infinity, below(spread) / 7, -below(spread)])),
      whole: (below(spread) - 100) * pick([1, 2 ** 20]),
      big: orNull(pick([2n ** 60n, -(2n ** 60n)]) + BigInt(below(spread))),
      flag: orNull(below(2) > 0),
      at: orNull(new Date((below(spread) - 150) * 4e6)),
      tags: orNull(list(3, () => orNull(word()))),
      extra: orNull({ n: below(spread) }),
    }));
    const path = await written(rows, { fields: FIELDS });
    expect(await valuesAt(path)).toStrictEqual(rows);
    const filters = ["text", "number", "whole", "big", "flag", '"at"'].flatMap((column) =>
      ["min", "max"].map(
        (end) =>
          `(select count(*) from '${path}' where ${column} = (select ${end}(${column}) from whole)) = (select count(*) from whole where ${column} = (select ${end}(${column}) from whole))`,
      ),
    );
    expect(await duckdb(`create table whole as from '${path}'; select ${filters.join(" and ")}`)).toEqual([
      [true],
    ]);
  }));

test("Parquet is not gzipped", async () => {
  const outFile = join(folder(), "a.parquet.gz");
  await expect(runJob({ map() {} }, oneLine, { outFile })).rejects.toThrow(/compressed inside/);
  expect(existsSync(outFile)).toBe(false);
});

test.runIf(sparkSubmit)("Spark reads the same types and values", { tags: ["slow"] }, async () => {
  const plain = await written(ROWS, { fields: FIELDS });
  const out = await written(
    ["a/b", null, "NULL"].map((k, n) => ({ k, n })),
    undefined,
    { out: join(folder(), "t"), partitionBy: "k" },
  );
  const empty = await written([], { fields: { a: "number" } });
  const source = await parquetFile(
    `select * exclude (clock, nanos, span, id, variant, naive) from (${EVERY_TYPE})`,
  );
  await cli(["read", source, "--out-file", `${source}.pq`, "--out-format", "parquet"]);
  const { stdout, stderr } = await runSpark(
    "local[1]",
    [join(ROOT, "test/support/read-with-spark.py"), plain, out, empty, source, `${source}.pq`],
    folder(),
  );
  const [first, second, third, theirs, ours] = jsonLines(stdout.replace(/^[^{].*/gm, ""));
  expect(first, stderr.slice(-3000)).toEqual({
    schema:
      "struct<text:string,number:double,whole:bigint,big:bigint,flag:boolean,at:timestamp,tags:array<string>,extra:string>",
    rows: [
      '{"text":"","number":null,"whole":7,"big":null,"flag":null,"at":null,"tags":null,"extra":null}',
      String.raw`{"text":"Zürich 🌍","number":-0.5,"whole":-1099511627776,"big":9223372036854775807,"flag":true,"at":"2001-09-09 01:46:40.000123","tags":["a",null],"extra":"{\"a\":[1]}"}`,
      String.raw`{"text":"b","number":1.0E300,"whole":0,"big":-9223372036854775808,"flag":false,"at":"1969-12-31 23:59:59.999999","tags":[],"extra":"\"s\""}`,
    ],
  });
  expect(second.rows).toEqual(['{"n":0.0,"k":"a/b"}', '{"n":1.0,"k":null}', '{"n":2.0,"k":"NULL"}']);
  expect(third).toEqual({ schema: "struct<a:double>", rows: [] });
  expect([ours, ours?.rows.length], stderr.slice(-3000)).toEqual([theirs, 5]);
});

const LONG_ROWS = ["a", "b"].map((letter) => ({ short: letter, long: letter.repeat(2 ** 18) }));

test("a row group keeps no long value until the footer", async () => {
  const encoding = await new ParquetOutputFormat().load();
  const columns = encoding.columnsOf(LONG_ROWS[0], undefined);
  const writer = encoding.createRecordWriter(columns);
  for (const row of LONG_ROWS) writer.write(row);
  expect(serialize(encoding.pack([writer.take()], columns).note).length).toBeLessThan(2 ** 12);
});

test("a bound that is cut short still covers its value, and is marked as inexact", async () => {
  const outFile = join(folder(), "a.parquet");
  await runJob({ map: (_, emit) => LONG_ROWS.forEach(emit) }, file("x\n"), { outFile });
  const bounds = "stats_min_value, stats_max_value, min_is_exact, max_is_exact";
  expect(await duckdb(`select ${bounds} from parquet_metadata('${outFile}')`)).toEqual([
    ["a", "b", null, null],
    ["a".repeat(64), `${"b".repeat(63)}c`, false, false],
  ]);
});
