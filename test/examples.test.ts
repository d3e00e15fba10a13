import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, run } from "./support/cli.ts";
import { folder, ROOT } from "./support/files.ts";

const example = (name) => join(ROOT, "examples", name);

test("quick-start", async () => {
  const { stdout, status } = await run("node", [example("quick-start.mjs")]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/2097152[\s\S]*200000 records[\s\S]*'Oslo' +│ 29900000/);
});

test("one-split and sales.job", async () => {
  const path = join(folder(), "orders.csv");
  await run("node", [example("sample-orders.mjs"), path, "9"]);
  const { stdout } = await run("node", [example("one-split.mjs"), path]);
  expect([...stdout.matchAll(/"id":"(\d)"/g)].map(([, id]) => id)).toEqual(["3", "4", "5"]);
  expect((await cli(["run", example("sales.job.ts"), path])).stdout).toContain('{"key":"Oslo","value":312}');
});
