import assert from "node:assert";
import iconv from "iconv-lite";
import { CsvInputFormat, defineFormat, JsonInputFormat, TextInputFormat, XmlInputFormat } from "inputformat";
import { expect, test } from "vitest";
import { memoryFs } from "./support/files.ts";
import { forSeeds } from "./support/random.ts";
import { assertAnyCutsAgree, inPieces, readWhole, valuesOf } from "./support/reading.ts";

/** Where they can, these characters hold the bytes of markers such as \ | ] and digits. */
const LETTERS = {
  "windows-1252": "é€’ï",
  "koi8-r": "жя",
  "iso-8859-7": "αω",
  gbk: "億中乗",
  gb18030: "億🌱\ufffd",
  shift_jis: "ソ表ポゾ",
  big5: "功四",
  "euc-jp": "表ソ",
  "iso-2022-jp": "あ、ぢ",
  "utf-16le": "上ਊ🌱\ufffd",
  "utf-16be": "上ਊ🌱",
  "utf-32le": "上🌱",
};

const WRITERS = [
  [
    (encoding) => new TextInputFormat({ encoding }),
    (rows) => rows.map((row) => `${row.join("|")}\r\n`).join(""),
  ],
  [(encoding) => new TextInputFormat({ encoding, delimiter: "|" }), (rows) => rows.flat().join("|")],
  [
    (encoding) => new CsvInputFormat({ encoding }),
    (rows) => `a,b\n${rows.map(([a, b]) => `${a},"""${b}\n"\n`).join("")}`,
  ],
  [
    (encoding) => new CsvInputFormat({ encoding }),
    (rows) => `a|b\n${rows.map(([a, b]) => `x${a}|${b}\n`).join("")}`,
  ],
  [(encoding) => new JsonInputFormat({ encoding }), (rows) => JSON.stringify(rows)],
  [
    (encoding) => new XmlInputFormat({ encoding }),
    (rows) => `<d>${rows.map(([a, b]) => `<r k="${a}&#233;"><![CDATA[${b}]]>${a}</r>`).join("")}</d>`,
  ],
  [
    (encoding) =>
      defineFormat({
        encoding,
        frame: (bytes, start) => bytes.indexOf("|", start) + 1 || undefined,
        decode: String,
      }),
    (rows) => `${rows.flat().join("|")}|`,
  ],
];

test("every text format reads each encoding as it reads UTF-8, at any cuts", () =>
  forSeeds(120, async (random) => {
    const [encoding, letters] = random.pick(Object.entries(LETTERS));
    const [formatIn, write] = random.pick(WRITERS);
    const cell = () => random.text(4, [...letters, "a", "1"]);
    const text = write(random.list(12, () => [cell(), cell()]));
    const { records, bad, error } = await assertAnyCutsAgree(
      formatIn(encoding),
      iconv.encode(text, encoding),
      random,
    );
    assert.deepStrictEqual(
      [error, bad, records.map(([, value]) => value)],
      [undefined, [], await valuesOf(formatIn("utf8"), text, "/input", { onNotice() {} })],
    );
  }));

test.each([
  ["windows-1252", "a|b", 4],
  ["gbk", "a,b", 4],
  ["gbk", "a|b", 1],
  ["utf-16le", "a,b", 1],
])("%s with rows like %s is planned as %i", async (encoding, row, count) => {
  const fs = memoryFs(iconv.encode(`${row}\n`.repeat(100), encoding));
  expect(await new CsvInputFormat({ encoding }).getSplits("/a", { fs, numSplits: 4 })).toHaveLength(count);
});

test.each(["utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be"])(
  "a BOM of %s is enough, and only the first goes",
  async (encoding) => {
    const bytes = iconv.encode("\ufeff\ufeffé\nb", encoding);
    expect(await valuesOf(new TextInputFormat(), bytes)).toEqual(["\ufeffé", "b"]);
  },
);

test.each([
  ["iso-8859-7", Buffer.from("a\n\xff\nb", "latin1")],
  ["gbk", Buffer.from("a\n\x81\nb", "latin1")],
  ["utf-16le", Buffer.from("a\n\ud800\nb", "utf16le")],
])("invalid %s is a bad record on its line", async (encoding, bytes) => {
  const format = new TextInputFormat({ encoding });
  await expect(valuesOf(format, bytes)).rejects.toMatchObject({
    code: "ENCODING",
    line: 2,
    message: expect.stringContaining(encoding),
  });
  expect(
    (await readWhole(format, "/a", { fs: memoryFs(bytes), takesBad: true })).records.map(([, line]) => line),
  ).toEqual(["a", "b"]);
});

test("a real U+FFFD is told from a failure beside it, in pieces of any size", async () => {
  const bytes = Buffer.from("\ufeff\ufffd\n\ufd41\u00ff\ud800\n\ufffd", "utf16le");
  for (const size of [1, 3, 99]) {
    const { records, bad } = await readWhole(new TextInputFormat(), inPieces(bytes, size), {
      takesBad: true,
    });
    expect([records.map(([, line]) => line), bad.length]).toEqual([["\ufffd", "\ufffd"], 1]);
  }
});

test("a custom text format is not handed invalid bytes", async () => {
  const format = defineFormat({ isText: true, frame: (_, start) => start + 2, decode: String });
  await expect(valuesOf(format, Buffer.from("a\nb\xe9", "latin1"))).rejects.toMatchObject({
    code: "ENCODING",
    line: 2,
  });
});

test("what cannot be right is refused", async () => {
  expect(() => new TextInputFormat({ encoding: "klingon" })).toThrow("`encoding`");
  await expect(valuesOf(new TextInputFormat({ encoding: "gbk" }), "\ufeffa")).rejects.toThrow(
    "byte order mark",
  );
  await expect(valuesOf(new TextInputFormat(), Buffer.from("name\n", "utf16le"))).rejects.toThrow("utf16le");
  await expect(valuesOf(new XmlInputFormat(), '<?xml version="1.0" encoding="x-none"?><a/>')).rejects.toThrow(
    "`encoding`",
  );
});

test.each(["ascii", "US-ASCII"])("%s refuses a byte above 127", async (encoding) => {
  const format = new TextInputFormat({ encoding });
  expect(await valuesOf(format, "cafe")).toEqual(["cafe"]);
  await expect(valuesOf(format, "café")).rejects.toMatchObject({ code: "ENCODING" });
});
