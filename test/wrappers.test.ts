/** Formats that wrap others, and the lines of bad records. */
import assert from "node:assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import * as lib from "inputformat";
import { describe, expect, test } from "vitest";
import { cli, jsonLines, shell } from "./support/cli.ts";
import { file, folder, jobFile, memoryFs } from "./support/files.ts";
import { forSeeds } from "./support/random.ts";
import { assertAnyCutsAgree, collect, readWhole } from "./support/reading.ts";

const { CsvInputFormat, JsonInputFormat, MultipleInputFormat, TextInputFormat, readRecords, runJob } = lib;
const refuse = () => {
  throw new Error("no");
};

describe("map and filter", () => {
  test("any cut gives the same records and rejects, in order", () =>
    forSeeds(80, async (random) => {
      const rows = random.list(30, () => random.pick(["1,a", '2,"b\n"', "3,c", "4,d", "5"]));
      const format = new CsvInputFormat({ delimiter: ",", header: ["n", "text"] })
        .map((row) => (row.n === "2" ? refuse() : Number(row.n)))
        .filter((n) => n !== 3 && (n !== 4 || refuse()));
      const content = rows.join("\n");
      await assertAnyCutsAgree(format, content, random);
      const { records, bad } = await readWhole(format, "/a", { fs: memoryFs(content), takesBad: true });
      assert.strictEqual(records.length, rows.filter((row) => row === "1,a").length);
      assert.deepStrictEqual(
        bad.map(({ bytes }) => String(bytes)),
        rows.filter((row) => /^[245]/.test(row)),
      );
    }));

  test.each([
    [new TextInputFormat(), "\ufeffab\r\n", "ab"],
    [new TextInputFormat({ recordStart: /^a/ }), "a\nb\n", "a\nb"],
    [new JsonInputFormat(), '[ {"a": 1} ]', '{"a": 1}'],
    [new JsonInputFormat({ entries: true }), '{ "a": [1] }', "[1]"],
    [new lib.XmlInputFormat(), "<a> <b>é</b> </a>", "<b>é</b>"],
    [new lib.KeyValueTextInputFormat(), "k\tv\n", "k\tv"],
    [new lib.FixedLengthInputFormat({ recordLength: 2 }), "ab", "ab"],
    [new lib.CombineTextInputFormat(), "ab\n", "ab"],
  ])("a reject has its bytes, case %#", async (format, content, bytes) => {
    const { bad } = await readWhole(format.map(refuse), file(content), { takesBad: true });
    expect(bad.map((error) => [error.code, String(error.bytes)])).toEqual([["REJECTED", bytes]]);
  });

  test("they keep checkpoints, progress, lines and the joining of small files", async () => {
    const path = file(`[\n${Array.from({ length: 2000 }, (_, n) => n).join(",\n")}]`, "a.json");
    const base = new JsonInputFormat();
    const format = base.map((n, { key, path }) => ({ n, key, path }));
    const splits = await format.getSplits(path, { maxSize: 3000 });
    expect([splits, "checkpoint" in splits[1]]).toEqual([
      await base.getSplits(path, { maxSize: 3000 }),
      true,
    ]);
    const reader = readRecords(format, path, { chunkSize: 5000 });
    expect((await reader.next()).value.value).toEqual({ n: 0, key: 2, path });
    expect(reader.progress).toBeCloseTo(0.46, 1);
    await reader.close();
    await expect(runJob({ format, map: ({ value }) => value.n === 1500 && refuse() }, path)).rejects.toThrow(
      "line 1502",
    );
    await expect(
      collect(
        readRecords(
          base.filter((n) => n < 1500 || refuse()),
          path,
        ),
      ),
    ).rejects.toMatchObject({ code: "REJECTED", line: 1502, cause: { message: "no" } });
    const small = folder(Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`${n}.json`, "1"])));
    expect(await runJob({ format, map() {} }, small)).toMatchObject({ records: 40, splits: 1 });
  });

  test("what a subclass overrides still holds", async () => {
    class LastOnly extends TextInputFormat {
      async getSplits(input, options) {
        return (await super.getSplits(input, options)).slice(-1);
      }
    }
    const input = folder({ a: "1", b: "2" });
    for (const format of [
      new LastOnly().map(Number),
      new MultipleInputFormat({ "*": new LastOnly() }).map(Number),
    ]) {
      expect((await runJob({ format, map: ({ value }, emit) => emit(value) }, input)).results).toEqual([2]);
      expect((await collect(readRecords(format, input))).map(({ value }) => value)).toEqual([2]);
    }
  });

  test("a resumed job notices another function, and a format is no job", async () => {
    const [input, out] = [file("1\n"), join(folder(), "out")];
    const run = (format) => runJob({ format, map() {} }, input, { out, resume: true });
    await run(new TextInputFormat().map((line) => line));
    await run(new TextInputFormat().map((line) => line));
    await expect(run(new TextInputFormat().map((line) => line + line))).rejects.toThrow(
      "the job has changed",
    );
    await expect(runJob(new TextInputFormat(), input)).rejects.toThrow("A job needs a map()");
    expect(() => new TextInputFormat().filter(async () => false)).toThrow("not async");
    const waits = new TextInputFormat().filter(() => Promise.resolve(false));
    await expect(collect(readRecords(waits, input, { onBadRecord() {} }))).rejects.toThrow("gave a promise");
  });
});

describe("MultipleInputFormat", () => {
  const format = new MultipleInputFormat({
    "raw/*": new lib.NLineInputFormat(),
    "**/*.csv{,.gz}": new CsvInputFormat().map(({ n }) => Number(n)),
    "*.json": new JsonInputFormat(),
  });
  const files = {
    "a.csv": "n\n1\n2\n",
    ".d/b.json": "[3,4,5,6,7]",
    "c.csv.gz": gzipSync("n\n8\n"),
    "raw/d.csv": "n\n9\n",
  };
  const root = folder(files);
  const input = Object.keys(files).map((name) => join(root, name));

  test.each([{}, { maxSize: 3 }, { numSplits: 9 }, { combine: true }, { combine: { maxSize: 4 } }])(
    "reads each file with its first match, with %j",
    async (options) => {
      const { results } = await runJob({ format, map: ({ value }, emit) => emit(value) }, input, options);
      expect(results).toEqual([1, 2, 3, 4, 5, 6, 7, 8, "n", "9"]);
    },
  );

  test("a format's own maxSize holds with numSplits too", async () => {
    const sized = new MultipleInputFormat({ "*": new lib.TextInputFormat({ maxSize: 10 }) });
    const path = file("123456789\n".repeat(10));
    expect(await sized.getSplits(path, { numSplits: 2 })).toHaveLength(10);
    expect(await sized.getSplits(path, { numSplits: 20 })).toHaveLength(20);
  });

  test("each format plans its own files, and a file without one is an error", async () => {
    expect(
      (await format.getSplits(input, { maxSize: 6 })).map(({ checkpoint }) =>
        checkpoint?.framing.slice(0, 4),
      ),
    ).toContain("json");
    expect(await format.getSplits(input[3])).toHaveLength(2);
    await expect(format.getSplits(file("x"))).rejects.toMatchObject({ code: "NO_FORMAT" });
  });
});

test("partitionsOf", () => {
  expect(
    lib.partitionsOf("/t/day=2026-01-01/at=10%3A00 %/x/none=__HIVE_DEFAULT_PARTITION__/eq=a=b/a=b.csv"),
  ).toEqual({ day: "2026-01-01", at: "10:00 %", none: null, eq: "a=b" });
  expect(Object.entries(lib.partitionsOf("https://host/__proto__=1/a?b=c/d"))).toEqual([["__proto__", "1"]]);
});

describe("the lines of --bad-records", () => {
  const rows = Array.from({ length: 150_000 }, (_, n) => (n % 9973 === 5 ? "short" : `${n},"some\r\ntext"`));
  const text = `a,b\r\n${rows.join("\r\n")}`;
  const lines = text.split("\r\n").flatMap((line, index) => (line === "short" ? index + 1 : []));
  const cwd = folder({
    "a.csv": text,
    "a.csv.gz": gzipSync(text),
    "b.csv": Buffer.from(`\ufeff${text}`, "utf16le"),
    "c.csv": "a,b\n1\n",
  });

  test.each([
    ["a.csv", lines],
    ["a.csv c.csv b.csv --max-size 100K", [...lines, 2, ...lines]],
    ["a.csv.gz", lines],
    ["- --format csv < a.csv", lines],
  ])("%s", async (input, expected) => {
    await shell(`inputformat count ${input} --bad-records bad.jsonl`, { cwd });
    expect(jsonLines(readFileSync(join(cwd, "bad.jsonl"), "utf8")).map(({ line }) => line)).toEqual(expected);
  });

  test("cost one pass at most", async () => {
    const steps = "format: new lib.CsvInputFormat(), map() {}";
    const top = `import { appendFileSync } from "node:fs";
      const local = lib.localFileSystem, real = (path) => path.slice("counted://".length);
      const named = (status) => ({ ...status, path: "counted://" + status.path });
      lib.registerFileSystem("counted", () => ({
        stat: async (path) => named(await local.stat(real(path))), getBlockLocations: async () => [],
        async open(path) {
          const file = await local.open(real(path));
          return { stat: () => file.stat(), close: () => file.close(), async read(...args) {
            const count = await file.read(...args);
            appendFileSync(${JSON.stringify(join(cwd, "reads"))}, count + "\\n");
            return count;
          } };
        },
      }));`;
    await cli(["run", jobFile(steps, top), `counted://${cwd}/a.csv`, "--bad-records", "bad.jsonl"], { cwd });
    expect(jsonLines(readFileSync(join(cwd, "bad.jsonl"), "utf8")).map(({ line }) => line)).toEqual(lines);
    expect(
      jsonLines(readFileSync(join(cwd, "reads"), "utf8")).reduce((a, b) => a + b) / text.length,
    ).toBeLessThan(2.5);
  });
});

test("a mapped format sees a change in options that it has had before", async () => {
  const format = new lib.TextInputFormat().map((line) => line.toUpperCase());
  const [split] = await format.getSplits(file("a\nb\nc\n"));
  const options = {};
  for (const expected of "ABC") {
    const reader = format.createRecordReader(split, options);
    expect((await reader.next()).value.value).toBe(expected);
    options.from = reader.position;
    await reader.close();
  }
});

test("a step that keeps the count of records keeps the advice on it", () => {
  const format = new lib.XmlInputFormat({ tag: "b" });
  expect(format.map(String).adviseOn(0, 100)).toMatch(/No element is named "b"/);
  expect(format.filter(() => false).adviseOn(0, 100)).toBeUndefined();
});
