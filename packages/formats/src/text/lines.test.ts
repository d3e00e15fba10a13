import assert from "node:assert";
import { isUtf8 } from "node:buffer";
import { UTF8 } from "@inputformat/core";
import { expect, test, vi } from "vitest";
import { forSeeds } from "../../../../test/support/random.ts";
import { anyChunk, LATIN1, outcomeOf, recordsOf } from "../../../../test/support/scans.ts";
import { TextInputFormat } from "./index.ts";
import { LineKernel } from "./lines.ts";
import { scanPlainLines } from "./plain-lines.ts";

vi.mock("./plain-lines.ts", { spy: true });

test("the kernel takes every valid chunk, and equals the plain scanner on all that it takes", () => {
  const kernel = new LineKernel();
  return forSeeds(1500, (random) => {
    const text = random.text(60, [
      "a",
      "\n",
      "\r",
      "\r\n",
      "é",
      "雪",
      "🌱",
      "a line of some length, past one vector",
    ]);
    const chunk = anyChunk(random.below(4) ? Buffer.from(text) : random.mutate(text, [[0xff]]), random);
    const [charset, isWalk] = [random.pick([UTF8, UTF8, LATIN1]), random.below(4) === 0];
    const fast = outcomeOf((given, sink) => kernel.scan(given, charset, sink), chunk, isWalk);
    if (fast.consumed === undefined) assert.ok(charset === UTF8 && !isUtf8(chunk.bytes));
    else
      assert.deepStrictEqual(
        fast,
        outcomeOf((given, sink) => scanPlainLines(given, charset, sink), chunk, isWalk),
      );
  });
});

test("the format reads an ordinary file without the plain scanner", async () => {
  scanPlainLines.mockClear();
  const records = await recordsOf(new TextInputFormat(), "café\r\n".repeat(50_000));
  expect([records.length, records.at(-1).value, scanPlainLines.mock.calls.length]).toEqual([
    50_000,
    "café",
    0,
  ]);
});
