import assert from "node:assert";
import { checkFields, openSplit } from "@inputformat/core";
import { expect, test, vi } from "vitest";
import { parquetFile } from "../../../../test/support/duckdb.ts";
import { DELIVER } from "../custom/block-unit.ts";
import { ChunkReader } from "./chunk.ts";
import { readFooter } from "./footer.ts";
import { readRowGroup } from "./row-group.ts";
import { plainRowBuilder } from "./rows.ts";

/** Each is the SQL for a value, from the number `n`. */
const USUAL = {
  int: "(n - 50)::int",
  long: "(n - 50) * 1234567891",
  double: "n / 7",
  float: "(n / 7)::float",
  money: "(n / 100)::decimal(12, 2)",
  text: "repeat('é', n % 3) || md5(n::varchar)[1:n % 30] || repeat('x', if(n = 77, 130, 0))",
  time: "make_timestamp((n - 50) * 123456789012)",
  nanos: "make_timestamp_ns((n - 50) * 123456789012345)",
};
const ODD = {
  huge: "(9007199254740900 + n) * if(n % 2 = 0, 1, -1)",
  nan: "if(n % 5 = 0, 'nan'::double, if(n % 5 = 1, '-inf'::double, -n))",
  wide: "(9999999999999.5 + n / 100)::decimal(18, 2)",
  far: "if(n % 2 = 0, 'infinity'::timestamp, make_timestamp(n))",
  day: "date '2026-01-01' + n::int",
  flag: "n % 3 = 0",
  bytes: "encode(n::varchar)",
  longText: "repeat('y', if(n % 1000 = 9, 130000, 1)) || n",
};

/** Has each column with few values and with many, and with nulls and without. */
function fileOf(columns, options, count = 5000) {
  const selected = Object.entries(columns).flatMap(([name, sql]) =>
    ["range", "(range % 100)"].flatMap((n, few) => {
      const value = sql.replaceAll(/\bn\b/g, n);
      return [`${value} as ${name}${few}`, `if(hash(range) % 4 = 0, null, ${value}) as ${name}${few}Null`];
    }),
  );
  return parquetFile(`select ${selected} from range(${count})`, `row_group_size 4096, ${options}`);
}

async function rowsOf(path, isPlain, given) {
  const file = await openSplit({ path });
  const fields = given && checkFields(given);
  const { head, blocks } = await readFooter(file, { fields, limit: 2 ** 28 });
  const columns = head.columns.map((column) => ({ ...column, isFlat: false }));
  const footer = isPlain ? { ...head, columns, builder: plainRowBuilder(columns, fields) } : head;
  const rows = [];
  const sink = { record: (_, row) => rows.push(row), bad: ({ reason }) => rows.push(reason) };
  for (const block of blocks)
    for await (const batch of readRowGroup(file, block, footer)) {
      if (isPlain) rows.push(...batch.map((row) => row.reason ?? row));
      else batch[DELIVER](sink, 0, path);
    }
  await file.close();
  return rows;
}

test.each(["parquet_version v1", "parquet_version v2"])(
  "flat columns have the values that the assembler gives, in %s",
  async (options) => {
    const path = await fileOf({ ...USUAL, ...ODD }, options);
    const expected = await rowsOf(path, true);
    expect(expected).toHaveLength(5000);
    assert.deepStrictEqual(await rowsOf(path, false), expected);
  },
);

test("generated fields are those of the plain picker, for every type of every column", async () => {
  const path = await fileOf({ ...USUAL, ...ODD }, "compression snappy", 1100);
  for (const name of Object.keys({ ...USUAL, ...ODD }))
    for (const type of ["string", "number", "number?", "bigint?", "boolean", "date?", "any"]) {
      const fields = {
        a: { from: `${name}${type.length % 2}Null`, type },
        b: { from: "lacking", type: "any?" },
      };
      assert.deepStrictEqual(await rowsOf(path, false, fields), await rowsOf(path, true, fields));
    }
});

test("usual values need no converter, but for each string of a dictionary", async () => {
  const path = await fileOf(USUAL, "compression snappy");
  const valueAt = vi.spyOn(ChunkReader.prototype, "valueAt");
  await rowsOf(path, false);
  expect(valueAt.mock.calls.length).toBeLessThanOrEqual(2 * 2 * 100);
});
