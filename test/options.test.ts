import * as lib from "inputformat";
import { checkFormat } from "inputformat/testkit";
import { expect, test } from "vitest";
import { file } from "./support/files.ts";

const [text, input] = [new lib.TextInputFormat(), file("a\nb\n")];
const map = () => {};
class Own extends lib.TextInputFormat {
  getSplits(paths, options) {
    return super.getSplits(paths, options);
  }
}

test.each([
  ["worker", () => lib.runJob({ map }, input, { worker: 2 })],
  ["output", () => lib.streamJob({ map }, input, { output: "x" }).next()],
  ["maxsize", () => text.getSplits(input, { maxsize: 1 })],
  ["splitSize", () => new lib.CombineTextInputFormat().getSplits(input, { splitSize: 1 })],
  ["max_size", () => new Own().getSplits(input, { max_size: 1 })],
  ["onError", () => lib.readRecords(text, input, { onError: map })],
  [
    "onBadRecords",
    () => text.createRecordReader({ path: input, start: 0, length: 1 }, { onBadRecords: map }),
  ],
  ["objects", () => new lib.XmlInputFormat({ objects: true })],
  ["array", () => lib.toObject({ name: "a", attributes: {}, children: [] }, { array: true })],
  ["node", () => new lib.OverlayFileSystem({ node: 3 })],
  ["seeds", () => checkFormat(text, input, { seeds: 3 })],
])("the misspelt option %s is refused", async (name, call) => {
  await expect(async () => call()).rejects.toMatchObject({
    name: "OptionError",
    message: expect.stringContaining(`no option "${name}"`),
  });
});

test.each([
  [{ map, cleanUp: map }, "cleanup"],
  [{ map, reducer: map }, "reduce"],
  [{ map, on_bad_record: map }, "onBadRecord"],
  [{ map, fromat: text }, "format"],
  [
    new (class {
      map() {}
      setUp() {}
    })(),
    "setup",
  ],
])("a near miss of a job's step is refused (%#)", async (job, step) => {
  await expect(lib.runJob(job, input)).rejects.toThrow(`Call it ${step}`);
});

test("a job and a subclass may have members and options of their own", async () => {
  const job = {
    map,
    max: map,
    clone: map,
    _setup: map,
    closed: false,
    formats: ["a"],
    reduced: 0,
    helper: map,
  };
  expect((await lib.runJob(job, input)).records).toBe(2);
  expect(await new Own({ region: "eu" }).getSplits(input, { region: "eu" })).toHaveLength(1);
});

test("an input that is left out is the caller's mistake", () =>
  expect(text.getSplits()).rejects.toMatchObject({ name: "OptionError" }));

test.each([
  [{ params: null }, "`params` must be an object"],
  [{ onProgress: true }, "`onProgress` must be a function"],
  [{ onBadRecord: "skip" }, "`onBadRecord` must be a function"],
  [{ format: { module: {} } }, "`format` must be { module, params? }"],
])("%j is refused", async (options, message) => {
  await expect(lib.runJob({ map() {} }, Buffer.from("a\n"), options)).rejects.toThrow(message);
});

test.each([
  ["`options` must be an object", () => lib.runJob({ map }, input, null)],
  ["`options` must be an object", () => lib.createPool(null)],
  ["`options` must be an object", () => lib.readRecords(new lib.TextInputFormat(), input, null)],
  ...[
    lib.FileInputFormat,
    lib.TextInputFormat,
    lib.CombineTextInputFormat,
    lib.KeyValueTextInputFormat,
    lib.NLineInputFormat,
    lib.JsonInputFormat,
    lib.XmlInputFormat,
  ].map((Format) => ["`options` must be an object", () => new Format(null)]),
  ["`options` must be an object", () => lib.startWorker("job.ts")],
  ["must be a local file", () => lib.runJob(new URL("http://127.0.0.1:1/job.ts"), input)],
])("a wrong argument gives: %s (%#)", (message, call) =>
  expect(async () => call()).rejects.toMatchObject({
    name: "OptionError",
    message: expect.stringContaining(message),
  }),
);
