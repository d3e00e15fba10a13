import assert from "node:assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CsvInputFormat, JsonInputFormat, readRecords, TextInputFormat, XmlInputFormat } from "inputformat";
import { expect, test } from "vitest";
import { memoryFs, ROOT } from "./support/files.ts";
import { collect, cutAt, readSplits, readWhole } from "./support/reading.ts";

const FORMATS = { text: TextInputFormat, csv: CsvInputFormat, json: JsonInputFormat, xml: XmlInputFormat };
const FOLDERS = process.env.INPUTFORMAT_CASES?.split(":") ?? [
  join(ROOT, "test/cases"),
  join(ROOT, "test/untidy"),
];
/** Files up to this size are cut at every byte, and larger ones at this many places. */
const MOST_CUTS = Number(process.env.INPUTFORMAT_CUTS ?? 1000);

const cases = FOLDERS.flatMap((folder) =>
  readFileSync(join(folder, "cases.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line, (_, value) => (value?.$bigint ? BigInt(value.$bigint) : value)))
    .map((known) => ({ ...known, path: join(folder, known.file) })),
);

test.each(cases)("$file: $why", async (known) => {
  const format = new FORMATS[known.format](known.options);
  const { path } = known;
  const notices = {};
  const totalsIn =
    (totals) =>
    ({ code, count }) =>
      (totals[code] = (totals[code] ?? 0) + count);
  const messages = [];
  const whole = await readWhole(format, path, {
    onNotice: (notice) => messages.push(notice.message) && totalsIn(notices)(notice),
  });
  if (known.notice) expect(messages.join()).toContain(known.notice);
  else if (path.includes("untidy")) expect(messages).toEqual([]);
  if (known.keys) expect(whole.records.map(([key]) => key)).toEqual(known.keys);
  if (known.code)
    await expect(collect(readRecords(format, path))).rejects.toMatchObject({ code: known.code });
  const values = whole.records.map(([, value]) => value);
  if (known.error || (known.orError && whole.error)) {
    const message = whole.error.replace(path, "").toLowerCase();
    for (const part of known.mustContain ?? []) expect(message).toContain(part.toLowerCase());
  } else {
    expect(whole.error).toBeUndefined();
    if (known.records) assert.deepStrictEqual(values, known.records);
    else assert.deepStrictEqual([values.length, values[0]], [known.count, known.first]);
  }

  const bytes = readFileSync(path);
  const fs = memoryFs(bytes);
  // The first split of a compressed file reads all of it, wherever the cut is, so it gets fewer cuts.
  const stride = Math.ceil(bytes.length / (/\.(bz2|gz)$/.test(path) ? MOST_CUTS / 20 : MOST_CUTS));
  for (let cut = 1; cut < bytes.length; cut += stride) {
    const totals = {};
    assert.deepStrictEqual(
      await readSplits(format, cutAt(path, bytes.length, [cut]), { fs, onNotice: totalsIn(totals) }),
      whole,
      `cut at ${cut}`,
    );
    if (!whole.error) assert.deepStrictEqual(totals, notices, `notices with a cut at ${cut}`);
  }
  for (const maxSize of [stride || 1, 7, 64]) {
    assert.deepStrictEqual(
      await readSplits(format, await format.getSplits(path, { fs, maxSize }), { fs, onNotice() {} }),
      whole,
    );
  }
});
