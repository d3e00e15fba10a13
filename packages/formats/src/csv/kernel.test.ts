import assert from "node:assert";
import { expect, test, vi } from "vitest";
import { MARKERS, table } from "../../../../test/support/csv.ts";
import { forSeeds } from "../../../../test/support/random.ts";
import { anyChunk, LATIN1, outcomeOf, recordsOf, sourceOf } from "../../../../test/support/scans.ts";
import { readHead } from "./head.ts";
import { CsvInputFormat } from "./index.ts";
import { CsvKernel } from "./kernel.ts";
import { scanPlainRows } from "./plain-scan.ts";

vi.mock("./plain-scan.ts", { spy: true });
const kernel = new CsvKernel();

/** Gives whether the kernel took the chunk. */
async function assertKernelEqualsPlain(chunk, options, charset) {
  const { header } = await readHead(sourceOf(Buffer.from("a,b,c\n"), charset), { skipRows: 0, ...options });
  return [true, false].every((isWalk) => {
    const fast = outcomeOf((...given) => kernel.scan(given[0], header, given[1]), chunk, isWalk);
    if (fast.consumed === undefined) return assert.deepStrictEqual(fast.found, []);
    // A walk over a chunk without quotes may stop early, at any row's end.
    const same =
      isWalk && fast.consumed > 0 ? { ...chunk, stop: Math.min(chunk.stop, fast.consumed) } : chunk;
    const plain = outcomeOf((...given) => scanPlainRows(given[0], header, given[1]), same, isWalk);
    assert.deepStrictEqual(fast, plain);
    return true;
  });
}

const anyOptions = ({ pick }) => ({
  delimiter: ",",
  header: ["a", "__proto__", "c"],
  columns: pick([undefined, ["c", "a"]]),
  quote: pick([undefined, undefined, false]),
  ragged: pick([true, false]),
  nullValue: pick([undefined, "", "é"]),
});

test("the kernel takes every valid chunk, and equals the plain scanner on it", () =>
  forSeeds(800, async (random) => {
    const options = anyOptions(random);
    const bytes = Buffer.from(`x\n${table(random, options)}`);
    assert.ok(await assertKernelEqualsPlain({ ...anyChunk(bytes, random), stop: bytes.length }, options));
  }));

test("the kernel declines a mutated chunk, or equals the plain scanner on it", () =>
  forSeeds(1500, async (random) => {
    const options = anyOptions(random);
    await assertKernelEqualsPlain(
      anyChunk(random.mutate(table(random, options), [...MARKERS, [0xff]]), random),
      options,
    );
  }));

test("cells that repeat, which the kernel pools, equal the plain scanner's", () =>
  forSeeds(6, async ({ pick, below, text }) => {
    const [encoding, charset] = pick([["utf8"], ["latin1", LATIN1]]);
    const cell = (_, column) =>
      column % 3
        ? text(column % 3 === 1 ? 2 : 17, ["a", "\0", "é", "NA"])
        : `"${below(5)}${"x".repeat(12 + below(4))}"`;
    const header = Array.from({ length: pick([3, 150]) }, (_, column) => `c${column}`);
    const rows = Array.from({ length: 15_000 / header.length }, () => header.map(cell));
    const bytes = Buffer.from(rows.join("\n"), encoding);
    const chunk = { bytes, offset: 0, stop: bytes.length, atEnd: true };
    assert.ok(await assertKernelEqualsPlain(chunk, { header, delimiter: ",", nullValue: "NA" }, charset));
  }));

test("the format reads an ordinary file without the plain scanner", async () => {
  scanPlainRows.mockClear();
  const records = await recordsOf(new CsvInputFormat(), `"a",b\r\n${'é,"x\n""y"""\r\n'.repeat(30_000)}`);
  expect([records.length, records.at(-1).value, scanPlainRows.mock.calls.length]).toEqual([
    30_000,
    { a: "é", b: 'x\n"y"' },
    0,
  ]);
});
