/** An option of a run that has the wrong type is refused before any work starts. */
import { runJob } from "inputformat";
import { expect, test } from "vitest";

test.each([
  [{ params: null }, "`params` must be an object"],
  [{ onProgress: true }, "`onProgress` must be a function"],
  [{ onBadRecord: "skip" }, "`onBadRecord` must be a function"],
  [{ format: { module: {} } }, "`format` must be { module, params? }"],
])("%j is refused", async (options, message) => {
  await expect(runJob({ map() {} }, Buffer.from("a\n"), options)).rejects.toThrow(message);
});
