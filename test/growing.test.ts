import { appendFileSync, renameSync, truncateSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import {
  CsvInputFormat,
  JsonInputFormat,
  readRecords,
  runJob,
  TextInputFormat,
  XmlInputFormat,
} from "inputformat";
import { expect, test } from "vitest";
import { cli } from "./support/cli.ts";
import { file } from "./support/files.ts";
import { collect } from "./support/reading.ts";

const copy = (format) => ({ format, map: ({ value }, emit) => emit(value) });

test.each([
  [new TextInputFormat(), "a\r\nb\nunfinished", ["a", "b"]],
  [new TextInputFormat({ recordStart: /^\d/ }), "1\n x\n2\n y\n3 unfin", ["1\n x", "2\n y"]],
  [new CsvInputFormat(), 'a,b\n1,2\n3,"x\ny', [{ a: "1", b: "2" }]],
  [new JsonInputFormat(), '{"a":1}\n{"a":', [{ a: 1 }]],
  [new JsonInputFormat(), "[1,\n23", [1]],
  [new XmlInputFormat(), "<d><r/><r>unfi", [{ name: "r", attributes: {}, children: [] }]],
])(
  "a growing file is read to its planned size, without what was unfinished (%#)",
  async (format, text, values) => {
    for (const maxSize of [1, 3, 99]) {
      const path = file(text);
      expect(
        (await collect(readRecords(format, path, { growing: true, onNotice() {} }))).map(
          ({ value }) => value,
        ),
      ).toEqual(values);
      const splits = await format.getSplits(path, { growing: true, maxSize });
      appendFileSync(path, "more\n");
      expect(
        (await runJob(copy(format), JSON.parse(JSON.stringify(splits)), { onNotice() {} })).results,
      ).toEqual(values);
    }
  },
);

test("a compressed file is complete, and an unfinished record of several lines is pointed out", async () => {
  expect((await cli(["read", file(gzipSync("a\nb"), "a.gz"), "--growing", "--text"])).stdout).toBe("a\nb\n");
  for (const size of ["4", "99"]) {
    const result = await cli([
      "count",
      file('a,b\n1,2\n3,"x\n4,y\n', "a.csv"),
      "--growing",
      "--max-size",
      size,
    ]);
    expect(result).toEqual({
      status: 0,
      stdout: "1\n",
      stderr: expect.stringContaining("byte 8: The last 9 bytes"),
    });
  }
});

test.each([
  ["shrinks", (path) => truncateSync(path, 2)],
  ["is replaced", (path) => renameSync(file("a\nb\nc\n"), path)],
  ["is emptied and fills again", (path) => writeFileSync(path, "x\ny\nz\n")],
])("a growing file that %s is an error", async (_, change) => {
  const [format, path] = [new TextInputFormat(), file("a\nb\n")];
  const splits = await format.getSplits(path, { growing: true });
  change(path);
  await expect(runJob(copy(format), splits)).rejects.toThrow("shrunk or been replaced");
});
