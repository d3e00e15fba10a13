import { join } from "node:path";
import {
  bindColumns,
  CombineTextInputFormat,
  CsvInputFormat,
  defineFormat,
  FileInputFormat,
  FixedLengthInputFormat,
  InputError,
  JsonInputFormat,
  KeyValueTextInputFormat,
  NLineInputFormat,
  RecordReader,
  readRecords,
  runJob,
  SequenceFileInputFormat,
  streamJob,
  TextInputFormat,
  WholeFileInputFormat,
  XmlInputFormat,
} from "inputformat";
import { checkFormat } from "inputformat/testkit";
import { describe, expect, test } from "vitest";
import { file, folder, jobFile, memoryFs, ROOT } from "./support/files.ts";
import { forSeeds } from "./support/random.ts";
import { assertAnyCutsAgree, collect, readWhole, valuesOf } from "./support/reading.ts";

/** A byte of length, then that many bytes. */
const counted = { frame: (bytes, start) => start + 1 + bytes[start], decode: (bytes) => bytes.subarray(1) };
const encode = (texts) =>
  Buffer.concat(texts.map((text) => Buffer.from([text.length, ...Buffer.from(text)])));
const lines = {
  frame: (bytes, start, atEnd) => bytes.indexOf(10, start) + 1 || (atEnd ? bytes.length : undefined),
  decode: (bytes) => bytes.toString().trim() || undefined,
};

describe("defineFormat", () => {
  test("any cuts agree, with a header, with and without align, whole or truncated", () =>
    forSeeds(80, async (random) => {
      const texts = random.list(30, () => random.text(9, ["a", "\x01", "\x03"]));
      const head = (bytes) => ({ end: 3, value: bytes.toString("latin1", 0, 3) });
      const format = defineFormat({
        head,
        frame: counted.frame,
        decode: (bytes, context) => `${context.head}${context.key}${bytes.subarray(1)}`,
      });
      const bytes = Buffer.concat([Buffer.from("top"), encode(texts)]);
      const { records } = await assertAnyCutsAgree(format, bytes, random);
      expect(records.map(([key, value]) => value.replace(`top${key}`, ""))).toEqual(texts);
      await assertAnyCutsAgree(format, bytes.subarray(0, random.below(bytes.length)), random);
      const aligned = defineFormat({
        ...lines,
        isText: true,
        align: (window) => window.indexOf(10) + 1 || undefined,
      });
      await assertAnyCutsAgree(aligned, random.text(99, ["\ufeff", "word", "\n"]), random);
    }));

  test("values may keep their bytes", async () => {
    const texts = Array.from({ length: 300_000 }, (_, index) => `value ${index}`);
    expect((await valuesOf(defineFormat(counted), encode(texts))).join()).toBe(texts.join());
  });

  test("a long record costs few calls", async () => {
    let calls = 0;
    await valuesOf(
      defineFormat({ ...lines, frame: (...given) => ++calls && lines.frame(...given) }),
      "x".repeat(2e7),
    );
    expect(calls).toBeLessThan(15);
  });

  test.each([
    [{ frame: (_, start) => (start < 2 ? 2 : 1) }, /In the custom format, at offset 2, frame\(\) returned 1/],
    [
      { name: "mine", frame: (bytes, start) => start + 2 + 0 * bytes.readUInt32BE(start) },
      /mine, at offset 2, frame\(\) threw .* return undefined/,
    ],
    [{ frame: () => Number.NaN }, /returned NaN/],
    [{ frame: () => 2 ** 32 }, /longer than/],
    [{ frame: () => 9 }, /ends inside the record/],
    [{ head: () => undefined }, /ends inside the header/],
    [{ head: () => 4 }, /must return \{ end, value \}/],
  ])("a faulty definition is refused with its reason (case %#)", async (steps, message) => {
    await expect(valuesOf(defineFormat({ ...counted, ...steps }), "\x01a\x01b")).rejects.toThrow(message);
  });

  test("a decode that throws makes a bad record", async () => {
    const format = defineFormat({ ...lines, decode: (bytes) => JSON.parse(bytes) });
    const { records, bad } = await readWhole(format, "/input", { fs: memoryFs("1\nx\n3"), takesBad: true });
    expect([records.length, bad]).toEqual([
      2,
      [{ code: "CUSTOM_FORMAT", offset: 2, bytes: Buffer.from("x\n"), after: 1 }],
    ]);
  });
});

describe("the runner", () => {
  const GUESSING = `format: lib.defineFormat({
    frame: (bytes, start) => start + 1 + bytes[start],
    decode: (bytes) => bytes.toString("latin1", 1),
    align: (bytes) => (bytes.includes(3) ? bytes.lastIndexOf(3) : undefined),
  }), map({ value }, emit) { emit(value); }`;

  test.each([2, 5, 7])("catches a wrong align, in splits of %i", async (maxSize) => {
    const input = file(
      encode(["abc", "a\x03c", "\x01\x01\x01", "abc", "\x03bc", "a\x03c", "abc", "\x03\x03\x03", "abc"]),
    );
    await expect(runJob(jobFile(GUESSING), input, { maxSize })).rejects.toMatchObject({
      code: "SPLITS_DO_NOT_MEET",
    });
  });

  test("passes the splits of a correct format", () =>
    forSeeds(80, async (random) => {
      const [format, top, pieces, bottom] = random.pick([
        [new TextInputFormat(), "\ufeff", ["\r", "\n", "a long line"], ""],
        [new TextInputFormat({ delimiter: "aa" }), "", ["a", "bbbbb"], ""],
        [new TextInputFormat({ recordStart: /^a/ }), "", ["a", "\n", " b"], ""],
        [new CsvInputFormat({ delimiter: "," }), "a\r\n", ["\r\n", "1\r\n", '"x\n\nyyyyy"\n'], ""],
        [new JsonInputFormat({ select: "a" }), '{"b": "ccc", "a": [', ["1 , ", '{"a": [2]},'], "0] }  "],
        [new XmlInputFormat(), "<d>", [" ", "text", "<!-- c -->", "<r>xx</r>"], "</d>  "],
      ]);
      const fs = memoryFs(top + random.text(20, pieces) + bottom);
      const job = { format, map: ({ key, value }, emit) => emit([key, value]) };
      const { results } = await runJob(job, "/input", { fs, maxSize: 1 + random.below(9), onNotice() {} });
      expect(results).toEqual((await readWhole(format, "/input", { fs, onNotice() {} })).records);
    }));

  test("cuts and joins as usual for a subclass whose overrides only call super", async () => {
    class Passing extends TextInputFormat {
      getSplits(input, options) {
        return super.getSplits(input, { ...options });
      }
      computeSplitSize(...sizes) {
        return super.computeSplitSize(...sizes);
      }
    }
    const input = folder({ a: `${"x".repeat(999)}\n`.repeat(2000), b: "1", c: "2" });
    const [usual, passing] = [
      await runJob({ map() {} }, input),
      await runJob({ format: new Passing(), map() {} }, input),
    ];
    expect([passing, usual.splits]).toEqual([usual, 8]);
  });

  test("keeps the members that an override adds to its splits, and the sizes that it computes", async () => {
    class Own extends TextInputFormat {
      async getSplits(input, options) {
        return (await super.getSplits(input, options)).map((split) => ({
          ...split,
          name: split.path.at(-1),
        }));
      }
      computeSplitSize(...sizes) {
        return 1000 * Math.floor(super.computeSplitSize(...sizes) / 1000);
      }
    }
    const job = {
      format: new Own(),
      setup: ({ split }) => split,
      map() {},
      cleanup: ({ name, start }, emit) => emit(name + (start % 1000)),
    };
    const { results } = await runJob(job, folder({ a: "x\n".repeat(300_000), b: "1", c: "2" }));
    expect(results).toEqual(["a0", "a0", "a0", "b0", "c0"]);
  });

  test.each([5, 99])(
    "delivers all that comes before a bad record that ends the job, in splits of %i",
    async (maxSize) => {
      const [input, seen] = [file("a,b\n1,1\n2,2\nshort\n3,3\n"), []];
      const steps = (map) =>
        `format: new lib.CsvInputFormat(), ${map}, onBadRecord() { throw new Error("enough"); }`;
      const streaming = async () => {
        for await (const value of streamJob(
          jobFile(steps("map: ({ value }, emit) => emit(value.a)")),
          input,
          { maxSize },
        ))
          seen.push(value);
      };
      await expect(streaming()).rejects.toThrow("enough");
      expect(seen).toEqual(["1", "2"]);
      await expect(
        runJob(jobFile(steps("map() { throw new Error('first'); }")), input, { maxSize }),
      ).rejects.toThrow("first");
    },
  );

  test("keeps the splits of a format that cuts for itself", async () => {
    const input = folder({ a: "1\n2\n3\n", b: "4\n" });
    const SIZES =
      "map(_, __, seen) { seen.push(0); }, setup: () => [], cleanup: (seen, emit) => emit(seen.length)";
    expect(
      (await runJob(jobFile(`format: new lib.NLineInputFormat({ linesPerSplit: 2 }), ${SIZES}`), input))
        .results,
    ).toEqual([2, 1, 1]);
    const subclass = "new (class extends lib.TextInputFormat { computeSplitSize() { return 2; } })()";
    expect((await runJob(jobFile(`format: ${subclass}, ${SIZES}`), input)).results).toEqual([1, 1, 1, 1]);
  });
});

describe("checkFormat", () => {
  const sample = (name) => join(ROOT, "test", name);

  test.each([
    ["text", new TextInputFormat(), sample("cases/text-mixed-line-ends.txt")],
    [
      "recordStart",
      new TextInputFormat({ recordStart: /^\d/g }),
      file("top\n1 a\n  at b\r\n\n2 c\n3\n at d"),
    ],
    ["CSV", new CsvInputFormat(), sample("cases/csv-quotes-either-way.csv")],
    ["a large CSV", new CsvInputFormat(), file(`a,b\n${'1,"x\n2,y"\n'.repeat(1000)}`)],
    ["a CSV with bad records", new CsvInputFormat(), file("a,b\n1,1\nshort\n2,2\n3\n")],
    ["JSON", new JsonInputFormat(), sample("cases/json-array-tricky-strings.json")],
    ["XML", new XmlInputFormat({ tag: "row" }), sample("cases/xml-tags-in-comments-cdata.xml")],
    ["key and value", new KeyValueTextInputFormat(), file("a\t1\nb\n\t3\t4")],
    ["NLine", new NLineInputFormat({ linesPerSplit: 2 }), sample("cases/text-crlf.txt")],
    ["fixed length", new FixedLengthInputFormat({ recordLength: 3 }), file("abcdefghi")],
    ["whole files", new WholeFileInputFormat(), folder({ a: "1\n2", b: "", c: "3" })],
    ["SequenceFile", new SequenceFileInputFormat(), sample("hadoop/files/int-text-block.seq")],
    ["combined text", new CombineTextInputFormat(), folder({ a: "1\n2", b: "3" })],
  ])("passes %s", async (_, format, input) => {
    expect((await checkFormat(format, input)).reads).toBeGreaterThan(15);
  });

  class ReportsEarly extends CsvInputFormat {
    createRecordReader(split, options) {
      const reader = super.createRecordReader(split, options);
      return RecordReader.from(
        (async function* () {
          yield* await collect(reader);
        })(),
      );
    }
  }
  class Repeats extends TextInputFormat {
    createRecordReader(split, options) {
      return super.createRecordReader({ ...split, length: split.length + 1 }, options);
    }
  }
  const usesASet = {
    getSplits: async (_, { numSplits }) =>
      (numSplits === 1 ? [[1, 2]] : [[1], [2]]).map((ids) => ({ length: 1, hosts: [], ids: new Set(ids) })),
    createRecordReader: ({ ids }) => RecordReader.from(Array.from(ids, (key) => ({ key, value: key }))),
  };

  test.each([
    [
      "an align that guesses",
      defineFormat({ ...counted, align: (bytes) => (bytes.includes(3) ? bytes.lastIndexOf(3) : undefined) }),
      encode(["abc", "a\x03c", "abc", "abc"]),
      /Around its start.*\\x03[\s\S]*To repeat it/,
    ],
    [
      "a frame that depends on chunk size",
      defineFormat({ ...lines, frame: (bytes, start) => lines.frame(bytes, start, true) }),
      "one\ntwo\n",
      /chunk size of 1,.*changed[\s\S]*chunkSize: 1/,
    ],
    ["a reader that repeats a boundary record", new Repeats(), "one\ntwo\n", /repeated: .*'two'/],
    ["a split that does not survive JSON", usesASet, "", /does not survive JSON.*lost/],
    [
      "a head that does not ask for more",
      defineFormat({ ...lines, head: (bytes) => ({ end: bytes.indexOf(10) + 1, value: 0 }) }),
      `${"h".repeat(99)}\none\ntwo\n`,
      /chunk size of 1/,
    ],
    ["bad records that come too early", new ReportsEarly(), "a,b\n1,1\nshort\n2,2\n", /bad record/],
    ["a sample of one record", new TextInputFormat(), "one\n", /proves nothing/],
  ])("catches %s", async (_, format, content, message) => {
    await expect(checkFormat(format, file(content))).rejects.toThrow(message);
  });
});

test("recordStart joins lines, and keeps the line ends between them", async () => {
  const format = new TextInputFormat({ recordStart: /^\d/ });
  expect(await valuesOf(format, "top\n1 a\r\n at b\r\n\r\n2\n")).toEqual(["top", "1 a\r\n at b\r\n", "2"]);
  await forSeeds(120, (random) =>
    assertAnyCutsAgree(
      format,
      random.mutate(random.text(40, ["1", "x", "é", "\n", "\r", "\r\n"]), [[0xff]]),
      random,
    ),
  );
});

test("WholeFileInputFormat gives every file, an empty one too", async () => {
  const records = await collect(
    readRecords(new WholeFileInputFormat(), folder({ a: "", b: "x".repeat(200_000) })),
  );
  expect(records.map(({ value }) => value.length)).toEqual([0, 200_000]);
});

test("a subclass without a syntax reads for itself, and RecordReader.from closes its iterator", async () => {
  let isClosed = false;
  class Sizes extends FileInputFormat {
    createRecordReader({ path, length }) {
      return RecordReader.from(
        (async function* () {
          try {
            yield { key: 0, value: length, path };
          } finally {
            isClosed = true;
          }
        })(),
      );
    }
  }
  const reader = readRecords(new Sizes(), file("abc"));
  expect((await reader.next()).value.value).toBe(3);
  await reader.close();
  expect(isClosed).toBe(true);
});

test("a bad record from a scanner's finish is reported, after the records before it", async () => {
  const finish = (offset, sink) => [
    sink.record(offset, "last"),
    sink.bad(new InputError("TRUNCATED", "No trailer.", { offset })),
  ];
  const scanner = () => ({ scan: ({ stop }) => stop, state: () => null, finish });
  const syntax = { framing: "none", head: async () => ({ first: { offset: 0, state: null } }), scanner };
  const { bad } = await readWhole(new FileInputFormat({ syntax }), file("ab"), { takesBad: true });
  expect(bad).toMatchObject([{ code: "TRUNCATED", offset: 2, after: 1 }]);
});

test("an InputError that decode returns is a bad record, as one that decodeMany yields is", async () => {
  const { pick } = bindColumns({ n: "number" }, ["n"]);
  const format = defineFormat({ frame: (_, start) => start + 1, decode: (bytes) => pick([String(bytes)]) });
  const bad = [];
  const records = await collect(
    readRecords(format, Buffer.from("1x3"), { onBadRecord: (error) => bad.push(error) }),
  );
  expect(records.map(({ value }) => value)).toEqual([{ n: 1 }, { n: 3 }]);
  expect(bad).toMatchObject([{ offset: 1, bytes: Buffer.from("x") }]);
});
