import assert from "node:assert";
import { UTF8 } from "@inputformat/core";
import { expect, test, vi } from "vitest";
import { DAMAGE, NEAR_MISSES, print, SCALARS, value } from "../../../../test/support/json.ts";
import { forSeeds } from "../../../../test/support/random.ts";
import { anyChunk, outcomeOf, recordsOf } from "../../../../test/support/scans.ts";
import { plainFramer } from "./framing.ts";
import { JsonInputFormat } from "./index.ts";
import { JsonKernel } from "./kernel.ts";
import { AT_TOP } from "./outline.ts";
import { documentScanner, linesScanner } from "./scan.ts";

vi.mock("./framing.ts", { spy: true });

function assertKernelEqualsPlain(kernel, scannerWith, chunk, isWalk) {
  const [fast, plain] = [kernel.framerFor.bind(kernel), plainFramer].map((framers) =>
    outcomeOf(scannerWith(framers).scan, chunk, isWalk),
  );
  assert.deepStrictEqual(fast, plain);
  // This also holds the order of the keys.
  assert.strictEqual(JSON.stringify(fast.found), JSON.stringify(plain.found));
}

test("the kernel equals the plain framer on an array, valid or mutated", () => {
  const kernel = new JsonKernel();
  return forSeeds(1000, (random) => {
    const text = print(
      random,
      random.list(8, () => value(random)),
    );
    const chunk = anyChunk(random.below(2) ? Buffer.from(text) : random.mutate(text, DAMAGE), random);
    const scannerWith = (framers) =>
      documentScanner(framers, { records: [], allowsMany: false }, UTF8, AT_TOP);
    assertKernelEqualsPlain(kernel, scannerWith, chunk, random.below(4) === 0);
  });
});

test("the kernel equals the plain framer on lines of a few shapes, which it learns templates for", () =>
  forSeeds(60, (random) => {
    const { pick, below, list } = random;
    const space = pick(["", " "]);
    const keys = ['"a"', '"__proto__"', '"1"', '"é\\u0022"', '"a long key"'];
    const shape = (depth) =>
      `{${list(4, () => `${pick(keys)}:${space}${depth < 2 && below(4) === 0 ? shape(depth + 1) : "@"}`).join(`,${space}`)}}`;
    const [kernel, shapes] = [new JsonKernel(), [shape(0), shape(0)]];
    const line = () => pick(shapes).replace(/@/g, () => pick(below(60) ? SCALARS : NEAR_MISSES));
    for (let round = 0; round < 4; round++) {
      const lines = Array.from({ length: 100 }, () =>
        below(20) ? line() : String(random.mutate(line(), DAMAGE)),
      );
      assertKernelEqualsPlain(
        kernel,
        (framers) => linesScanner(framers, UTF8, false),
        anyChunk(Buffer.from(lines.join("\n")), random),
      );
    }
  }));

test.each([
  ["lines", (records) => records.join("\n")],
  ["array", (records) => `[${records}]`],
])(
  "the format reads ordinary %s without the plain framer, and mostly without JSON.parse",
  async (layout, write) => {
    const text = write(Array(40_000).fill('{"id":7,"city":"Zürich","in":{"paid":true}}'));
    const parse = vi.spyOn(JSON, "parse");
    plainFramer.mockClear();
    const records = await recordsOf(new JsonInputFormat({ layout }), text);
    expect([records.length, records.at(-1).value]).toEqual([
      40_000,
      { id: 7, city: "Zürich", in: { paid: true } },
    ]);
    expect([plainFramer.mock.calls.length, parse.mock.calls.length < 4000]).toEqual([0, true]);
    parse.mockRestore();
  },
);
