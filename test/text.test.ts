import assert from "node:assert";
import { TextInputFormat } from "inputformat";
import { expect, test } from "vitest";
import { forSeeds } from "./support/random.ts";
import { assertAnyCutsAgree, valuesOf } from "./support/reading.ts";

const PIECES = [
  "a",
  "b",
  "ab",
  "|",
  "\n",
  "\n",
  "\r",
  "\r\n",
  "é",
  "雪",
  "🌱",
  "\ufeff",
  "a line of some length, past one vector",
];

/** Splits a string as the format should, with each record's key. */
function reference(text, delimiter) {
  const hasBom = text.startsWith("\ufeff");
  const body = text.slice(hasBom ? 1 : 0);
  const pieces = delimiter
    ? body.split(delimiter).flatMap((piece) => [piece, delimiter])
    : body.split(/(\r\n|\r|\n)/);
  const records = [];
  const size = Buffer.byteLength(text);
  for (let at = 0, key = hasBom ? 3 : 0; key < size; at += 2) {
    records.push([at === 0 ? 0 : key, pieces[at]]);
    key += Buffer.byteLength(pieces[at] + (pieces[at + 1] ?? ""));
  }
  return records;
}

test("any cuts give the records of String.split", () =>
  forSeeds(300, async (random) => {
    const delimiter = random.pick([undefined, undefined, "\n", "\n\n", "||", "aba", "aab", "é", "\r\n\r\n"]);
    const text = random.text(60, PIECES);
    const whole = await assertAnyCutsAgree(new TextInputFormat({ delimiter }), text, random);
    assert.deepStrictEqual(whole, { records: reference(text, delimiter), bad: [], error: undefined });
  }));

test("invalid bytes and records past the limit fail alike at any cuts", () =>
  forSeeds(400, async (random) => {
    const options = { delimiter: random.pick([undefined, "||"]), maxRecordBytes: random.pick([8, 45, 1000]) };
    await assertAnyCutsAgree(
      new TextInputFormat(options),
      random.mutate(random.text(40, PIECES), [[0xff], [0xe9]]),
      random,
    );
  }));

test("long runs of a delimiter, and records longer than a chunk, read the same at any cut", () =>
  forSeeds(6, async (random) => {
    const delimiter = random.pick([undefined, "\n\n\n"]);
    const text = random
      .list(6, () => `${"é雪x".repeat(random.below(40_000))}${"\n".repeat(random.below(40_000))}`)
      .join("");
    const whole = await assertAnyCutsAgree(new TextInputFormat({ delimiter }), text, random);
    assert.deepStrictEqual(whole.records, reference(text, delimiter));
  }));

test("a very long line is read whole", async () => {
  const long = "é".repeat(34_000_000);
  expect((await valuesOf(new TextInputFormat(), `a\r${long}\r\nb`)).join("|") === `a|${long}|b`).toBe(true);
});

test("maxRecordBytes is exact, with or without a terminator", async () => {
  const format = new TextInputFormat({ maxRecordBytes: 4 });
  expect(await valuesOf(format, "1234\n1234")).toEqual(["1234", "1234"]);
  for (const text of ["ok\n12345\n", "ok\n12345"]) {
    await expect(valuesOf(format, text)).rejects.toMatchObject({
      code: "RECORD_TOO_LARGE",
      line: 2,
      offset: 3,
    });
  }
});
