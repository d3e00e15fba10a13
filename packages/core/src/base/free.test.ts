import { expect, test } from "vitest";
import { free } from "./free.ts";

test("a whole buffer is freed without a collection, and one that is shared stays", () => {
  const bytes = new Uint8Array(2 ** 26).fill(1);
  free(bytes.subarray(1));
  expect(bytes.at(-1)).toBe(1);
  const before = process.memoryUsage().arrayBuffers;
  free(bytes);
  expect([bytes.length, before - process.memoryUsage().arrayBuffers > 2 ** 25]).toEqual([0, true]);
});
