import assert from "node:assert";
import { UTF8 } from "@inputformat/core";
import { expect, test, vi } from "vitest";
import { forSeeds } from "../../../../test/support/random.ts";
import { anyChunk, outcomeOf, recordsOf } from "../../../../test/support/scans.ts";
import { DAMAGE, element } from "../../../../test/support/xml.ts";
import { decodeRecord } from "./decode.ts";
import { XmlInputFormat } from "./index.ts";
import { XmlKernel } from "./kernel.ts";
import { XmlScanner } from "./scan.ts";
import { plainRecordEnd } from "./tokens.ts";

vi.mock("./decode.ts", { spy: true });
vi.mock("./tokens.ts", { spy: true });
const kernel = new XmlKernel();
const declining = { load: () => false };

function scanWith(someKernel, chunk, isWalk) {
  const scanner = new XmlScanner(
    someKernel,
    { charset: UTF8, entities: new Map() },
    { open: ["root"], hasRoot: true },
  );
  return outcomeOf(scanner.scan.bind(scanner), chunk, isWalk);
}

test("the kernel equals the plain code, on valid and mutated records", () =>
  forSeeds(1000, (random) => {
    const text = random.list(3, () => element(random)).join("\n");
    const chunk = anyChunk(random.below(2) ? Buffer.from(text) : random.mutate(text, DAMAGE), random);
    const isWalk = random.below(4) === 0;
    assert.deepStrictEqual(scanWith(kernel, chunk, isWalk), scanWith(declining, chunk, isWalk));
  }));

test("the format reads and plans an ordinary file without the plain code", async () => {
  const text = `<d>${'<r id="1"><a>é &amp; <![CDATA[<]]></a>\n<b/></r>'.repeat(10_000)}</d>`;
  for (const spy of [decodeRecord, plainRecordEnd]) spy.mockClear();
  const records = await recordsOf(new XmlInputFormat(), text);
  expect([records.length, records.at(-1).value.children[0].children]).toEqual([10_000, ["é & <"]]);
  const bytes = Buffer.from(text.slice("<d>".length, -"</d>".length));
  expect(scanWith(kernel, { bytes, offset: 0, stop: bytes.length, atEnd: false }, true).consumed).toBe(
    bytes.length,
  );
  expect([decodeRecord.mock.calls.length, plainRecordEnd.mock.calls.length]).toEqual([0, 0]);
});
