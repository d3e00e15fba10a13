/** The statistics of long values in a Parquet output. */
import { join } from "node:path";
import { serialize } from "node:v8";
import { ParquetOutputFormat, runJob } from "inputformat";
import { expect, test } from "vitest";
import { duckdb } from "./support/duckdb.ts";
import { file, folder } from "./support/files.ts";

const ROWS = ["a", "b"].map((letter) => ({ short: letter, long: letter.repeat(2 ** 18) }));

test("a row group keeps no long value until the footer", async () => {
  const encoding = await new ParquetOutputFormat().load();
  const columns = encoding.columnsOf(ROWS[0], undefined);
  const writer = encoding.createRecordWriter(columns);
  for (const row of ROWS) writer.write(row);
  expect(serialize(encoding.pack(writer.take(), columns).note).length).toBeLessThan(2 ** 12);
});

test("a bound that is cut short still covers its value, and is marked as inexact", async () => {
  const outFile = join(folder(), "a.parquet");
  await runJob({ map: (_, emit) => ROWS.forEach(emit) }, file("x\n"), { outFile });
  const bounds = "stats_min_value, stats_max_value, min_is_exact, max_is_exact";
  expect(await duckdb(`select ${bounds} from parquet_metadata('${outFile}')`)).toEqual([
    ["a", "b", null, null],
    ["a".repeat(64), `${"b".repeat(63)}c`, false, false],
  ]);
});
