import assert from "node:assert";
import { JsonInputFormat } from "inputformat";
import { expect, test } from "vitest";
import { memoryFs } from "./support/files.ts";
import { DAMAGE, print, value } from "./support/json.ts";
import { forSeeds } from "./support/random.ts";
import { assertAnyCutsAgree, readWhole, valuesOf } from "./support/reading.ts";

const parse = (bytes) => JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(Buffer.from(bytes)));

/** `reference` gives the records by way of JSON.parse, or throws. */
async function assertAgrees(random, options, text, reference) {
  const bytes = random.below(2) ? text : random.mutate(text, DAMAGE);
  const { records, bad, error } = await assertAnyCutsAgree(new JsonInputFormat(options), bytes, random);
  let expected = "an error";
  try {
    expected = [...reference(bytes)];
  } catch {}
  assert.deepStrictEqual(error || bad.length > 0 ? "an error" : records.map(([, found]) => found), expected);
}

const mustBeArray = (data) => (Array.isArray(data) ? data : assert.fail());

test("an array agrees with JSON.parse, valid or mutated", () =>
  forSeeds(200, (random) =>
    assertAgrees(
      random,
      { layout: "array" },
      print(
        random,
        random.list(8, () => value(random)),
      ),
      (bytes) => mustBeArray(parse(bytes)),
    ),
  ));

test("an array inside a document agrees with JSON.parse, with all that is around it", () =>
  forSeeds(200, (random) => {
    const rows = random.list(5, () => value(random));
    const document = {
      rows: [1],
      before: value(random),
      in: [{ rows: 2 }, { x: { rows: [3] }, rows, after: value(random) }, 4],
      z: [[rows]],
    };
    return assertAgrees(random, { select: "in.1.rows" }, print(random, document), (bytes) =>
      mustBeArray(parse(bytes).in[1].rows),
    );
  }));

test("JSON Lines agree with JSON.parse", () =>
  forSeeds(150, (random) => {
    const text = random
      .list(8, () => JSON.stringify(value(random)) + random.pick(["\n", "\r\n", "\n \n"]))
      .join("");
    const lines = (bytes) =>
      Buffer.from(bytes)
        .toString("latin1")
        .split(/[\r\n]/)
        .filter((line) => /[^ \t]/.test(line));
    return assertAgrees(random, { layout: "lines" }, text, (bytes) =>
      lines(bytes).map((line) => parse(Buffer.from(line, "latin1"))),
    );
  }));

test("big integers keep their digits in records of one shape", async () => {
  const values = await valuesOf(
    new JsonInputFormat(),
    '{"a":9007199254740993,"b":-9007199254740991,"c":1,"d":[18014398509481985]}\n'.repeat(3000),
  );
  expect(values.at(-1)).toEqual({
    a: 9007199254740993n,
    b: -9007199254740991,
    c: 1,
    d: [18014398509481985n],
  });
});

test("every layout is recognised, and fails alike at any cuts when mutated", () =>
  forSeeds(150, async (random) => {
    const values = [value(random), value(random), ...random.list(5, () => value(random))];
    const text = random.pick([
      print(random, values),
      values.map((item) => JSON.stringify(item)).join("\n"),
      values
        .map(
          (item) => print(random, item) + (typeof item === "object" && item ? random.pick(["", "\n"]) : " "),
        )
        .join(""),
    ]);
    const { records, error } = await assertAnyCutsAgree(
      new JsonInputFormat(),
      random.pick(["", "\ufeff"]) + text,
      random,
    );
    assert.deepStrictEqual([error, records.map(([, found]) => found)], [undefined, values]);
    await assertAnyCutsAgree(
      new JsonInputFormat({ maxRecordBytes: random.pick([50, 999]) }),
      random.mutate(text, DAMAGE),
      random,
    );
  }));

test("big integers keep their digits at any alignment", async () => {
  const long = `0.${"3".repeat(70)}`;
  for (let pad = 0; pad < 40; pad++) {
    const text = `[${" ".repeat(pad)}[${long},9007199254740993,"9007199254740993\\"",9007199254740991,1e30],-9007199254740992]`;
    expect(await valuesOf(new JsonInputFormat(), text)).toEqual([
      [Number(long), 9007199254740993n, '9007199254740993"', 9007199254740991, 1e30],
      -9007199254740992n,
    ]);
    expect(await valuesOf(new JsonInputFormat(), `[${" ".repeat(pad)}${long},9007199254740993]`)).toEqual([
      Number(long),
      9007199254740993n,
    ]);
  }
});

test("select reads each of several documents, if the layout allows several", async () => {
  const pages = '{"a.b":[1,2]}\n{"a.b":[3]}\n';
  expect(await valuesOf(new JsonInputFormat({ select: ["a.b"] }), pages, "/pages.jsonl")).toEqual([1, 2, 3]);
  await expect(valuesOf(new JsonInputFormat({ select: ["a.b"] }), pages)).rejects.toThrow('layout: "stream"');
});

test.each([
  ['[{"a":1},\n{"a":NaN},\n3]', [{ a: 1 }, 3], '{"a":NaN}'],
  ['{"a":1}\n{"a":"\n{"a":3}\n', [{ a: 1 }, { a: 3 }], '{"a":"'],
])("%j has one bad record", async (text, values, bytes) => {
  const { records, bad } = await readWhole(new JsonInputFormat(), "/input", {
    fs: memoryFs(text),
    takesBad: true,
  });
  expect([records.map(([, found]) => found), bad.map((error) => String(error.bytes))]).toEqual([
    values,
    [bytes],
  ]);
});

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);

test("a thousand levels are allowed", async () => {
  expect(await valuesOf(new JsonInputFormat(), nested(1000))).toHaveLength(1);
});

test.each([
  ["[1,\n,2]", {}, "INVALID_JSON", 2],
  ["[1]\n\nx", {}, "INVALID_JSON", 3],
  ['[\n{\n"a": 1,\n}\n]', {}, "INVALID_JSON", 4],
  ['[{"a":[1}],\n2]', {}, "INVALID_JSON", 1],
  ["[1,\n2", {}, "TRUNCATED", 2],
  ['{"a":[1],\n"b":tru}', { select: "a" }, "INVALID_JSON", 2],
  ['{"a":[1],\n"a":[2]}', { select: "a" }, "NO_ARRAY", 2],
  ['{"a":{}}', { select: "a" }, "NO_ARRAY", 1],
  ['{"b":[]\n}', { select: "a" }, "NO_ARRAY", 2],
  ['{"a":[1]}\n{"a":[2,\n{"a":[3]}\n', { select: "a", layout: "lines" }, "INVALID_JSON", 2],
  ["{}", { layout: "array" }, "NO_ARRAY", 1],
  [nested(1001), {}, "TOO_DEEP", 1],
  [`1\n${nested(1001)}`, { layout: "lines" }, "TOO_DEEP", 2],
  [`{"b":${nested(1000)}}`, { select: "a" }, "TOO_DEEP", 1],
])("%j with %j gives %s", async (text, options, code, line) => {
  await expect(valuesOf(new JsonInputFormat(options), text)).rejects.toMatchObject({ code, line });
});

test("one huge document gets the advice to select", async () => {
  const text = JSON.stringify({ rows: Array(999).fill(1) });
  await expect(valuesOf(new JsonInputFormat({ maxRecordBytes: 999 }), text)).rejects.toThrow("`select`");
});

test("the lines of a pretty-printed value late in a file are not delivered as records", async () => {
  const fs = memoryFs(`${'{"a":1}\n'.repeat(3000)}${JSON.stringify({ tags: ["x"] }, null, 1)}`);
  const { records, error } = await readWhole(new JsonInputFormat(), "/input", { fs, takesBad: true });
  expect([records.length, error]).toEqual([3000, expect.stringContaining("`layout`")]);
});
