import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

let scratch;

/** An empty folder, which lasts until the end of the test file. */
export function newFolder() {
  scratch ??= realpathSync(mkdtempSync(join(tmpdir(), "inputformat-test-")));
  return mkdtempSync(join(scratch, "t"));
}

export function removeFolders() {
  if (scratch) rmSync(scratch, { recursive: true, force: true });
  scratch = undefined;
}
