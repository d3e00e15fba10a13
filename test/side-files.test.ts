/** The files that a command writes beside its output. */
import { expect, test } from "vitest";
import { cli } from "./support/cli.ts";
import { folder } from "./support/files.ts";

test.each([
  ["--stats", "a.txt/counts.json", "ENOTDIR"],
  ["--bad-records", "x".repeat(300), "ENAMETOOLONG"],
  ["--stats", "logs", "EISDIR"],
])("%s refuses a place that cannot be a file, before the job runs", async (flag, path, code) => {
  const cwd = folder({ "a.txt": "a\n", "logs/b.txt": "b\n" });
  const { status, stdout, stderr } = await cli(["read", "a.txt", flag, path], { cwd });
  expect([status, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(
    new RegExp(`^inputformat: .*Cannot write .*${code}.* Give ${flag} another file.\\n$`),
  );
});
