import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, run } from "./support/cli.ts";
import { file, folder, ROOT } from "./support/files.ts";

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

test("geojson.job", async () => {
  const features = [{ type: "Point" }, null, { type: "Point" }].map((geometry) => ({
    type: "Feature",
    geometry,
  }));
  const path = file(JSON.stringify({ type: "FeatureCollection", features }, null, 1));
  const { stdout } = await cli(["run", example("geojson.job.ts"), path, "--max-size", "40"]);
  expect(stdout).toBe('{"key":"Point","value":2}\n{"key":"none","value":1}\n');
});

test("wiki-links.job", async () => {
  const page = (text) =>
    `<page><title>T</title><revision><text xml:space="preserve">${text}</text></revision></page>`;
  const path = file(
    `<mediawiki><siteinfo/>${["[[Rue]] &lt;page&gt;", "[[Sage|herb]] [[Sage]]", ""].map(page).join("\n")}</mediawiki>`,
  );
  const { stdout } = await cli(["run", example("wiki-links.job.ts"), path, "--max-size", "40"]);
  expect(stdout).toBe('{"title":"Sage","count":2}\n{"title":"Rue","count":1}\n');
});

test("many-small-files", async () => {
  const { stdout } = await run("node", [example("many-small-files.mjs"), "300"]);
  expect(stdout).toMatch(/'default' +│ 300 .* 3000 [\s\S]*Combine the small files/);
});
