/** Random damage to Parquet pages, workbooks and dates gives values or an InputError, and never anything else. */
import assert from "node:assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync, zipSync } from "fflate";
import { CsvInputFormat, ParquetInputFormat, XlsxInputFormat } from "inputformat";
import { expect, test } from "vitest";
import { parquetFile } from "./support/duckdb.ts";
import { memoryFs, ROOT } from "./support/files.ts";
import { forSeeds } from "./support/random.ts";
import { readWhole } from "./support/reading.ts";
import { DAMAGE } from "./support/xml.ts";

const written = (name) => readFileSync(join(ROOT, "test/written", name));

/** `readWhole` throws anything that is no InputError. */
async function outcomeOf(format, bytes, path = "/input") {
  const outcome = await readWhole(format, path, { fs: memoryFs(bytes), takesBad: true, onNotice() {} });
  assert.doesNotMatch(outcome.error ?? "", /\(\) threw/);
  return outcome;
}

test("Parquet pages of every encoding", async () => {
  const rows = `select i as id, i * 0.5::double as half, if(i % 5 = 0, null, 'n' || i % 3) as name, md5(i::varchar) as hash, i % 3 = 0 as flag,
    (i / 7)::decimal(30, 2) as wide, to_timestamp(i * 1e6) as time, [[i], null][1:i % 3] as lists, map([i], [{'a': 'x'}]) as map from range(70) t(i)`;
  const options = [
    "uncompressed",
    "uncompressed, parquet_version v2",
    "snappy",
    "lz4_raw",
    "zstd, parquet_version v2",
  ];
  const samples = ["types.parquet", "int96.parquet", "fp-unpadded.parquet"].map(written);
  for (const option of options) samples.push(readFileSync(await parquetFile(rows, `compression ${option}`)));
  let errors = 0;
  await forSeeds(200, async ({ below, pick }) => {
    const bytes = Buffer.from(pick(samples));
    const pagesEnd = bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8);
    for (let left = 1 + below(3); left > 0; left--)
      bytes[4 + below(pagesEnd - 4)] = pick([0, 1, 0x7f, 0x80, 0xff, below(256)]);
    if ((await outcomeOf(new ParquetInputFormat(), bytes)).error) errors++;
  });
  expect(errors).toBeGreaterThan(30);
});

test("the members of a workbook, and its archive", async () => {
  const books = ["libreoffice", "openpyxl", "openpyxl-1904", "exceljs"].map((name) =>
    unzipSync(written(`${name}.xlsx`)),
  );
  const pieces = [
    ...DAMAGE,
    "9",
    "99999999999",
    "-",
    "XFE",
    "e400",
    ' t="s"',
    ' t="d"',
    ' s="1"',
    ' r="A1"',
    "<row/>",
    "<c/>",
    "<v/>",
    "../",
  ];
  let errors = 0;
  await forSeeds(150, async ({ below, pick, mutate }) => {
    const book = pick(books);
    const name = pick(Object.keys(book).filter((one) => /sheet1|sharedStrings|styles|workbook/.test(one)));
    const text = Buffer.from(book[name]).toString();
    // Most edits at random would only break the XML, so these change a value in it.
    const values = [...text.matchAll(/(?<=="|<v>)[^"<]*/g)];
    const { index = 0, 0: old = "" } = values[below(values.length)] ?? {};
    const changed = below(3)
      ? text.slice(0, index) + pick([mutate(old, pieces), pick(values)?.[0]]) + text.slice(index + old.length)
      : mutate(text, pieces);
    const bytes = zipSync({ ...book, [name]: Buffer.from(changed) }, { level: pick([0, 1]) });
    if (
      (
        await outcomeOf(
          new XlsxInputFormat(),
          below(6) ? bytes : mutate(bytes, ["\0", "\xff", "PK"]),
          "/a.xlsx",
        )
      ).error
    )
      errors++;
  });
  expect(errors).toBeGreaterThan(10);
});

test("a date in any spelling is that date, and the kernel agrees with the plain code on what is left of one", () =>
  forSeeds(60, async ({ below, pick, list, mutate }) => {
    const spelling = {
      dateOrder: pick(["dmy", "mdy"]),
      timeZone: pick([undefined, "Europe/Oslo", "America/St_Johns"]),
    };
    const dates = list(30, () => new Date(1000 * (below(2 ** 32) - 2 ** 30)));
    const texts = dates.map((date) => {
      const [weekday, day, name, year, clock] = date.toUTCString().split(" ");
      const [month, hour] = [date.getUTCMonth() + 1, date.getUTCHours()];
      return pick([
        date.toISOString(),
        `${weekday} ${day} ${name} ${year} ${clock} GMT`,
        `${day}/${name}/${year}:${clock} +0000`,
        `${year}/${month}/${day} ${clock} UTC`,
        `${name} ${Number(day)}, ${year} ${hour % 12 || 12}${clock.slice(2)} ${hour < 12 ? "AM" : "PM"} UTC`,
        `${spelling.dateOrder === "dmy" ? `${day}.${month}` : `${month}.${day}`}.${year} ${clock}Z`,
      ]);
    });
    const read = async (format, cells) => {
      const { records, bad } = await outcomeOf(
        format,
        `at,n\n${cells.map((cell) => `"${cell}",1\n`).join("")}`,
      );
      return { values: records.map(([, { at }]) => at), bad: bad.map(({ offset }) => offset) };
    };
    const typed = new CsvInputFormat({ header: true, fields: { at: "date" }, ...spelling });
    expect((await read(typed, texts)).values).toEqual(dates);
    const spoilt = texts.map((text) =>
      mutate(text.replace(pick([/Z$| [UG+]\w+$/, /^/]), ""), [..."0123456789-/:.+ TZ", "60", "24", "29"]),
    );
    const found = await read(typed, spoilt);
    expect(found).toEqual(
      await read(new CsvInputFormat({ header: true }).withFields({ at: "date" }, spelling), spoilt),
    );
    expect(found.values.filter((value) => Number.isNaN(value.getTime()))).toEqual([]);
  }));
