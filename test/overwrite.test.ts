/** No file that a command writes may take the place of one of the user's own, or pass for what it is not. */
import { execFileSync } from "node:child_process";
import { copyFileSync, linkSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CsvOutputFormat, runJob } from "inputformat";
import { describe, expect, test } from "vitest";
import { cli, shell } from "./support/cli.ts";
import { contentOf, file, folder } from "./support/files.ts";
import { findProgram } from "./support/programs.ts";

const python = findProgram("python3");

describe.skipIf(!python)("an input archive", () => {
  test.each([
    ["count feb.zip --bad-records feb.zip", "feb.zip is part of the input. Give --bad-records"],
    ["count 'feb.zip!/*.csv' --bad-records link.bin", "link.bin is part of the input"],
    ["count --bad-records feb.zip jan.zip", "feb.zip holds something other than bad records"],
    ["count --bad-records feb.zip a.csv", "feb.zip holds something other than bad records"],
    ["read feb.zip --out-format csv --out-file feb.zip", "feb.zip is part of the input. Give --out-file"],
    ["read 'feb.zip!/a.csv' --out-format csv --out-file link.bin", "link.bin is part of the input"],
    ["compare feb.zip --html feb.zip", "feb.zip is part of the input. Give --html"],
  ])("is kept from %s", async (line, message) => {
    const cwd = folder({ "a.csv": "a,b\n1,2\n" });
    execFileSync(python, ["-m", "zipfile", "-c", "feb.zip", "a.csv"], { cwd });
    copyFileSync(join(cwd, "feb.zip"), join(cwd, "jan.zip"));
    linkSync(join(cwd, "feb.zip"), join(cwd, "link.bin"));
    const before = contentOf(cwd);
    expect(await shell(`inputformat ${line}`, { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
    expect(contentOf(cwd)).toEqual(before);
  });
});

describe("a job's own output", () => {
  const job = { output: new CsvOutputFormat(), map: ({ value }, emit) => emit({ n: value }) };
  const write = async (name, outFormat) => {
    const outFile = join(folder(), name);
    await runJob(job, file("1\n"), { outFile, outFormat });
    return readFileSync(outFile, "utf8");
  };

  test.each(["r.parquet", "r.JSON", "r.tsv", "r.xlsx", "r.zip", "r.ndjson.gz"])("is refused as %s", (name) =>
    expect(write(name)).rejects.toThrow(/writes \.csv, but .* give `outFormat` csv to keep this name/),
  );

  test.each([["r.CSV"], ["r.txt"], ["r.export"], ["r"], ["r.parquet", "csv"]])(
    "is written as %s %s",
    async (name, outFormat) => expect(await write(name, outFormat)).toBe("n\n1\n"),
  );
});

test.each(["--out", "--out-file", "--stats"])("%s makes no file named -", async (flag) => {
  const cwd = folder({ "a.txt": "a" });
  const { status, stderr } = await cli(["read", "a.txt", flag, "-"], { cwd });
  expect([status, stderr, readdirSync(cwd)]).toEqual([2, expect.stringContaining("not -"), ["a.txt"]]);
});

test("two flags may not name one new file, even through links", async () => {
  const { status, stderr } = await shell(
    "ln -s b c; ln -s c d; inputformat read a.txt --out-file d --out-format text --stats b",
    { cwd: folder({ "a.txt": "a" }) },
  );
  expect([status, stderr]).toEqual([2, expect.stringContaining("name the same file")]);
});
