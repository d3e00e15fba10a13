/** `fields`: what it means for each format, its messages, and its flag. */
import assert from "node:assert";
import { CsvInputFormat, JsonInputFormat, readRecords, XmlInputFormat } from "inputformat";
import { describe, expect, test } from "vitest";
import { cli, script } from "./support/cli.ts";
import { MARKERS } from "./support/csv.ts";
import { expected, MISFIT } from "./support/field-model.ts";
import { anyFields, JSON_PATHS, jsonRecord, TEXTS, XML_PATHS, xmlRecord } from "./support/fields.ts";
import { file } from "./support/files.ts";
import { DAMAGE as JSON_DAMAGE } from "./support/json.ts";
import { forSeeds } from "./support/random.ts";
import { DAMAGE as XML_DAMAGE } from "./support/xml.ts";

/** Each record's offset and value, or its error's code, in order. Damage comes last. */
async function outcomeOf(format, path, plan = {}) {
  const found = [];
  const onBadRecord = ({ offset, code }) => found.push([offset, code]);
  try {
    for (const split of await format.getSplits(path, { ...plan, onNotice() {} }))
      for await (const { key, value } of format.createRecordReader(split, { onBadRecord, onNotice() {} }))
        found.push([key, value, true]);
  } catch (error) {
    if (!error.code) throw error;
    found.push([error.offset, error.code]);
  }
  return found;
}

/** Holds a read with fields, at some cut, to picking them from each whole record. */
async function assertPicks(random, Format, options, fields, content, find) {
  const path = file(content);
  const whole = await outcomeOf(new Format(options), path);
  const wanted = whole.map(([key, value, isGood]) => [
    key,
    isGood ? expected(fields, (from, type) => find(value, from, type, key)) : value,
  ]);
  const found = await outcomeOf(new Format({ ...options, fields }), path, {
    maxSize: 1 + random.below(content.length + 1) + 20,
  });
  assert.deepStrictEqual(
    found.map(([key, value]) => [key, value]),
    wanted,
  );
}

const stepsOf = (from) => (typeof from === "string" ? from.split(".") : from.map(String));
const values = async (format, content, options) => {
  const found = [];
  for await (const { value } of readRecords(format, file(content), options)) found.push(value);
  return found;
};
const cellAs = async (field, cell, options) =>
  (
    await values(new CsvInputFormat({ delimiter: "|", ...options, fields: { x: field } }), `x|y\n${cell}|0\n`)
  )[0].x;

describe("fields equals picking from the whole record, at any cut", () => {
  test("in CSV", () =>
    forSeeds(100, (random) => {
      const { pick, below, list } = random;
      const cell = () => (below(4) ? pick(TEXTS) : `"${pick(TEXTS)}"`);
      const rows = list(15, () => `${cell()};${cell()};${cell()}\n`).join("");
      const options = {
        delimiter: ";",
        header: ["a", "b", "c.d"],
        skipRows: 0,
        ragged: below(2) === 0,
        nullValue: pick([undefined, "7"]),
      };
      const fields = anyFields(random, ["a", "b", "c.d", 0, 2], [""]);
      const content = below(2) ? rows : random.mutate(rows, [...MARKERS, [0xff]]);
      return assertPicks(random, CsvInputFormat, options, fields, content, (row, from, type) => {
        const found = row[options.header[from] ?? from];
        return found === options.nullValue && !/^(string|any)/.test(type) ? null : found;
      });
    }));

  test("in JSON", () =>
    forSeeds(100, (random) => {
      const records = random.list(12, () => jsonRecord(random));
      const layout = random.pick(["lines", "array", "stream"]);
      const text = layout === "array" ? `[${records.join(",\n")}]` : records.join("\n");
      const bytes = random.below(2) ? Buffer.from(text) : random.mutate(text, JSON_DAMAGE);
      // The record again, with each number as its text. It is the shortest part of the file from there that parses.
      const asWritten = (key) => {
        const rest = bytes
          .subarray(key)
          .toString()
          .replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) => (token[0] === '"' ? token : `"${token}"`));
        for (const { index } of rest.matchAll(/[\]}"el]/g)) {
          try {
            return JSON.parse(rest.slice(0, index + 1));
          } catch {}
        }
      };
      const member = (value, step) =>
        value && typeof value === "object" && Object.keys(value).includes(step) ? value[step] : undefined;
      return assertPicks(
        random,
        JsonInputFormat,
        { layout },
        anyFields(random, JSON_PATHS),
        bytes,
        (value, from, type, key) =>
          stepsOf(from).reduce(member, type.startsWith("any") ? value : asWritten(key)),
      );
    }));

  test("in XML", () =>
    forSeeds(100, (random) => {
      const text = `<!DOCTYPE d [<!ENTITY five "5">]><d>${random.list(8, () => xmlRecord(random)).join("\n")}</d>`;
      const isText = (node) => typeof node === "string";
      const textOf = (node) => (isText(node) ? node : node.children.map(textOf).join(""));
      const follow = (nodes, step) =>
        nodes.flatMap(({ attributes, children }) => {
          if (step === "#text") return children.filter(isText).join("");
          if (step[0] === "@") return attributes[step.slice(1)] ?? [];
          return children.filter(
            ({ name }) => name === step || (!step.includes(":") && name?.endsWith(`:${step}`)),
          );
        });
      function find(record, from, type) {
        const fits = (node) => isText(node) || node.children.every(isText) || type.startsWith("string");
        const matches = stepsOf(from)
          .reduce(follow, [record])
          .map((node) => (type.startsWith("any") ? node : fits(node) ? textOf(node) : MISFIT));
        if (type.includes("[]")) return matches.length === 0 && type.endsWith("?") ? undefined : matches;
        return matches.length > 1 ? MISFIT : matches[0];
      }
      // A whole record lacks the white space between elements, which a string keeps.
      const content = Buffer.from(
        (random.below(2) ? text : random.mutate(text, XML_DAMAGE))
          .toString("latin1")
          .replace(/>(\s|<!--.*?-->|<!\[CDATA\[\s*]]>)+</g, "><"),
        "latin1",
      );
      return assertPicks(random, XmlInputFormat, { tag: "r" }, anyFields(random, XML_PATHS), content, find);
    }));
});

test("numbers have the bits of Number(text), also halfway between two doubles", () =>
  forSeeds(3, async ({ below, pick }) => {
    const digits = (count) => Array.from({ length: count }, () => below(10)).join("");
    // An odd integer of 54 bits lies halfway, and so does any half, quarter or double of it.
    const halfway = () => {
      const [odd, places] = [2n ** 53n + 2n * BigInt(digits(15)) + 1n, below(4)];
      return `${odd * 5n ** BigInt(places) * 2n ** BigInt(below(3)) + BigInt(below(3) - 1)}e-${places}`;
    };
    const makers = [
      halfway,
      () => `${1 + below(9)}${digits(below(19))}e${below(70) - 35}`,
      () => `-${below(200)}.${digits(1 + below(22))}`,
      () => `0.${"0".repeat(below(12))}${digits(17)}`,
      () =>
        pick([
          "2.2250738585072011e-308",
          "4.9e-324",
          "1.7976931348623157e308",
          "9007199254740993.0",
          "1e23",
          "8.41e21",
          "18446744073709551616.0",
        ]),
    ];
    const texts = Array.from({ length: 30_000 }, () => pick(makers)());
    const fields = { n: "number" };
    for (const [format, content] of [
      [new CsvInputFormat({ fields }), `n\n${texts.join("\n")}`],
      [new JsonInputFormat({ fields }), texts.map((text) => `{"n":${text}}`).join("\n")],
      [new JsonInputFormat(), texts.map((text) => `{"n":${text}}`).join("\n")],
      [new XmlInputFormat({ fields }), `<d>${texts.map((text) => `<r><n>${text}</n></r>`).join("")}</d>`],
    ]) {
      const found = await values(format, content);
      assert.deepStrictEqual(
        [found.length, texts.filter((text, index) => !Object.is(found[index].n, Number(text)))],
        [texts.length, []],
      );
    }
  }));

test("every day of five centuries is the day that Date gives", async () => {
  const days = Array.from({ length: 183_000 }, (_, day) =>
    new Date(Date.UTC(1699, 0, day, day % 24)).toISOString(),
  );
  const found = await values(new CsvInputFormat({ fields: { day: "date" } }), `day\n${days.join("\n")}`);
  expect(days.filter((day, index) => found[index].day.toISOString() !== day)).toEqual([]);
});

test.each([
  ["1.234,5", "number", { decimal: ",", thousands: "." }, 1234.5],
  ["-0,25", "number", { decimal: "," }, -0.25],
  ["1\u202f234 567,5", "number", { decimal: ",", thousands: " " }, 1234567.5],
  ["12,34,567", "bigint", { thousands: "," }, 1234567n],
  ["NA", "number?", { nullValue: "NA" }, null],
  ["", "string?", {}, ""],
  [" a ", "string", {}, " a "],
  ['"[1, ""2.5""]"', "number[]", {}, [1, 2.5]],
  ["20240131T093015+01", "date", {}, new Date("2024-01-31T08:30:15Z")],
  ["2024-01-31 09:30:15 -0100", "date", {}, new Date("2024-01-31T10:30:15Z")],
  ["31.1.2024", { parse: (text) => text.split(".").map(Number) }, {}, [31, 1, 2024]],
  [" ", { type: "date?", parse: () => 1 }, {}, null],
])("the cell %j as %j with %j is read", async (cell, field, options, value) => {
  expect(await cellAs(field, cell, options)).toEqual(value);
});

test.each([
  ["", "number", {}, 'Add ? to its type, as in "number?"'],
  ["1,5", "number", {}, 'has "1,5", which is not a number. Set `decimal`'],
  ["1,5", "number", { thousands: "," }, "`decimal`"],
  ["1.5", "number", { decimal: "," }, "`decimal`"],
  ["n/a", "number?", {}, "`nullValue`"],
  ["9007199254740993", "number", {}, "the type bigint"],
  ["1.5", "bigint", {}, "the type number"],
  ["01/02/2024", "date", {}, "`dateOrder: "],
  ["n/a", "number?", { nullValue: "NA" }, "add it to `nullValue`"],
  ["a", { parse: BigInt }, {}, "its parse threw SyntaxError"],
  ["a", { parse: (text) => new Date(text) }, {}, "its parse gave Invalid Date"],
])(
  "the cell %j as %j with %j names the field, the line and the remedy",
  async (cell, field, options, remedy) => {
    const error = await cellAs(field, cell, options).catch((thrown) => thrown);
    expect([error.code, error.message]).toEqual([
      "FIELD_TYPE",
      expect.stringMatching(/, line 2: The field "x" /),
    ]);
    expect(error.message).toContain(remedy);
  },
);

test("an XML string has all the text inside its element, and `any` has the element as a whole read gives it", async () => {
  const fields = { t: "string", b: { from: "t.b", type: "string" }, tree: { from: "t.b", type: "any" } };
  // An entity with markup makes the kernel decline the record.
  for (const start of ["<r>", "<r>&a;"]) {
    const content = `<!DOCTYPE d [<!ENTITY a "<a/>">]><d>${start}<t>On <b><i>E.</i> <i>coli</i></b></t></r></d>`;
    const [{ t, b, tree }] = await values(new XmlInputFormat({ fields }), content);
    expect([t, b, tree.children.length]).toEqual(["On E. coli", "E. coli", 2]);
  }
});

test("a column that a file lacks is an error, or with ? null and one notice at any cut", async () => {
  const content = `a,b\n${"1,2\n".repeat(50)}`;
  await expect(values(new CsvInputFormat({ fields: { c: "string" } }), content)).rejects.toMatchObject({
    code: "UNKNOWN_COLUMN",
  });
  const [format, notices, found] = [new CsvInputFormat({ fields: { c: "string?", b: "number" } }), [], []];
  const onNotice = ({ code, offset }) => notices.push([code, offset]);
  for (const split of await format.getSplits(file(content), { maxSize: 30, onNotice }))
    for await (const { value } of format.createRecordReader(split, { onNotice }))
      found.push(JSON.stringify(value));
  expect([notices, found]).toEqual([[["MISSING_COLUMN", 0]], Array(50).fill('{"c":null,"b":2}')]);
  expect(await values(new CsvInputFormat({ fields: { c: "string" } }), "")).toEqual([]);
});

test.each([
  [CsvInputFormat, { fields: { a: "string" }, columns: ["a"] }, "only one of them"],
  [CsvInputFormat, { fields: { a: "int" } }, '"a" needs a type among'],
  [CsvInputFormat, { fields: { a: "string" }, header: false }, "a column's index"],
  [CsvInputFormat, { fields: {}, thousands: "." }, "`decimal`"],
  [JsonInputFormat, { fields: ["a"] }, "must be an object"],
  [JsonInputFormat, { fields: { a: { form: "b" } } }, "Did you mean from?"],
  [XmlInputFormat, { fields: { a: { from: "@id.b" } } }, "a path of child names"],
])("wrong fields are refused (case %#)", (Format, options, message) => {
  expect(() => new Format(options)).toThrow(message);
});

test("many fields of tiny records, and names that look like code, are read with and without generated code", async () => {
  const code = `import { JsonInputFormat, XmlInputFormat, readRecords } from "inputformat";
    const fields = Object.fromEntries(Array.from({ length: 300 }, (_, n) => ['"}+\\\\' + n, { from: "k" + n, type: "number?" }]));
    for (const [Format, path] of [[JsonInputFormat, "${file('{"k7":1}\n'.repeat(3000))}"], [XmlInputFormat, "${file(`<d>${"<r><k7>1</k7></r>".repeat(3000)}</d>`)}"]]) {
      let sum = 0;
      for await (const { value } of readRecords(new Format({ fields }), path)) sum += value['"}+\\\\7'];
      console.log(sum);
    }`;
  for (const flags of [[], ["--disallow-code-generation-from-strings"]])
    expect((await script(code, { flags })).stdout).toBe("3000\n3000\n");
});

test.each([
  ["a.csv", "city,n\nOslo,5\n", "city,cents=n:number,first=0", { city: "Oslo", cents: 5, first: "Oslo" }],
  ["a.jsonl", '{"s":{"l":7},"t":[1]}', "login=s.l:string?, t:string[]", { login: "7", t: ["1"] }],
  [
    "a.xml",
    '<d><r id="1"><dc:title>T</dc:title></r></d>',
    "id=@id:number,dc:title:string",
    { id: 1, "dc:title": "T" },
  ],
  ["a.json", '[{"a.b":"t"}]', '{"x":{"from":["a.b"],"type":"boolean"}}', { x: true }],
])("--fields reads %s", async (name, content, fields, value) => {
  expect(await cli(["read", file(content, name), "--values", "--fields", fields])).toEqual({
    status: 0,
    stdout: `${JSON.stringify(value)}\n`,
    stderr: "",
  });
});

test("the command line refuses a misspelt type, and names its flags in a remedy", async () => {
  const path = file("n;m\n1,5;2\n", "a.csv");
  expect(await cli(["read", path, "--fields", "n:numbr"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('not "numbr"'),
  });
  expect(await cli(["count", path, "--fields", "n:number"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("Set --decimal"),
  });
  expect((await cli(["count", path, "--fields", "n:number", "--decimal", ","])).stdout).toBe("1\n");
});
