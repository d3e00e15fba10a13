import assert from "node:assert";
import { expect, test } from "vitest";
import { table } from "../../../../test/support/csv.ts";
import { forSeeds } from "../../../../test/support/random.ts";
import { sourceOf } from "../../../../test/support/scans.ts";
import { frameRow } from "./framing.ts";
import { readHead } from "./head.ts";
import { proveRowStart } from "./proof.ts";

async function prove(text, cut, { floor = 0, maxRecordBytes = 2 ** 24 } = {}) {
  const source = { ...sourceOf(Buffer.from(text)), maxRecordBytes };
  const { header } = await readHead(source, { delimiter: ",", header: ["a"], skipRows: 0 });
  return { header, proof: await proveRowStart(source, cut, header, { floor, end: Infinity }) };
}

test("a proof is a true row start, at or before the first one from the cut on", async () => {
  let proved = 0;
  await forSeeds(600, async (random) => {
    const bytes = Buffer.from(
      `x\n${table(random, { delimiter: "," })}"end"\n`.replace(/[^\r\n]"end"/, (end) => `${end[0]}\n"end"`),
    );
    const cut = 1 + random.below(bytes.length - 1);
    const { header, proof } = await prove(bytes, cut, { floor: random.below(cut) });
    const starts = [0];
    while (starts.at(-1) < bytes.length)
      starts.push(Math.min(frameRow(bytes, starts.at(-1), true, header.dialect).end + 1, bytes.length));
    if (typeof proof !== "object") return;
    proved++;
    assert.ok(starts.includes(proof.offset) && proof.offset <= starts.find((start) => start >= cut));
  });
  expect(proved).toBeGreaterThan(300);
});

test("text that reads as rows both inside and outside quotes proves nothing", async () => {
  expect((await prove('",\n,",\n'.repeat(200), 1000, { floor: 500 })).proof).toBe(undefined);
});

test("a file without quotes needs a look-back of the longest record", async () => {
  const text = "1,2\n".repeat(2000);
  expect((await prove(text, 6001, { floor: 5500, maxRecordBytes: 1000 })).proof).toBe("farther");
  expect((await prove(text, 6001, { floor: 4000, maxRecordBytes: 1000 })).proof).toEqual({
    offset: 6004,
    state: null,
  });
});
