import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { zipSync } from "fflate";
import { expect, onTestFinished, test } from "vitest";
import { cli, jsonLines, run, start } from "./support/cli.ts";
import { file, folder, ROOT } from "./support/files.ts";
import { runSpark, sparkSubmit } from "./support/spark.ts";
import { workbook, zipOf } from "./support/workbook.ts";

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

test("import-server", async () => {
  const { child } = start("node", [example("import-server.mjs")]);
  onTestFinished(() => child.kill());
  const port = Number(await once(child.stdout, "data"));
  const post = async (route, name, body) =>
    (await fetch(`http://127.0.0.1:${port}/${route}?name=${name}`, { method: "POST", body })).json();
  const rows = [
    ["plant", "price", "since"],
    ["rue", "$1.50", "1 Mar 2025"],
    ["sage", "free", "soon"],
  ];
  const csv = rows.map((row) => `${row.join(";")}\n`).join("");
  const objects = rows.slice(1).map(([plant, price, since]) => JSON.stringify({ plant, price, since }));
  const uploads = {
    "a.csv": csv,
    "a.xlsx": workbook(rows),
    "a.zip": zipOf({ "a.csv": csv }),
    "b.zip": zipSync({ "in/a.xlsx": workbook(rows), "README.txt": Buffer.from("Prices") }),
    "a.json": `[\n${objects.join(",\n")}]`,
  };
  const bad = ["price", "since"].map((column) => ({ line: 3, column }));
  for (const [index, upload] of Object.entries(uploads).entries()) {
    expect(await post("preview", ...upload)).toMatchObject({
      columns: rows[0],
      records: [{ plant: "rue" }, { plant: "sage" }],
    });
    expect(await post("check", ...upload)).toMatchObject({ good: 1, bad });
    expect(await post("import", ...upload)).toMatchObject({ imported: 1, total: index + 1 });
  }
  expect((await post("import", "b.csv", "id,kg\n1,2\n")).error).toMatch(/^b\.csv.*no column "plant"/);
  expect((await post("import", "b.txt", "Dear all\n")).error).toMatch(/^Send CSV/);
  expect((await post("import", "c.csv", "plant,price\nrue,2\n")).notices).toEqual([
    expect.stringMatching(/"since"/),
  ]);
});

/** Checks a format module on a sample, and gives its values as read on threads. */
async function checkedValues(module, input) {
  const flags = [input, "--format", example(module)];
  expect(await cli(["check", ...flags])).toMatchObject({ status: 0, stdout: expect.stringMatching(/^ok/) });
  return jsonLines((await cli(["read", ...flags, "--values", "--max-size", "9"])).stdout);
}

test("fastq.format", async () => {
  const values = await checkedValues(
    "fastq.format.ts",
    file("@r1\nACG\n+\n@@+\n@r2\r\nT\r\n+r2\r\n@\r\n\n@r3\nG\n+\n+"),
  );
  expect(values).toEqual([
    { id: "r1", bases: "ACG", qualities: "@@+" },
    { id: "r2", bases: "T", qualities: "@" },
    { id: "r3", bases: "G", qualities: "+" },
  ]);
});

test("length-prefixed.format", async () => {
  expect(await checkedValues("length-prefixed.format.ts", file('ORD1\0\0\0\x07{"a":1}\0\0\0\x012'))).toEqual([
    { a: 1 },
    2,
  ]);
});

test("key-range.format", async () => {
  expect((await checkedValues("key-range.format.ts", "3-40")).map(({ square }) => square ** 0.5)).toEqual(
    Array.from({ length: 38 }, (_, n) => n + 3),
  );
  expect((await cli(["plan", "3-40", "-f", example("key-range.format.ts")])).stdout).toContain(
    '{"first":3,"length":38',
  );
});

test("downloads.format", async () => {
  const server = createServer(({ url }, response) => response.writeHead(url === "/5" ? 404 : 200).end(url));
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const paths = ["/0", "/1", "/2", "/3", "/4", "/5"];
    const list = file(paths.map((path) => `http://127.0.0.1:${server.address().port}${path}\n`).join(""));
    expect(await checkedValues("downloads.format.ts", list)).toEqual(
      paths.map((body) => ({ status: body === "/5" ? 404 : 200, body })),
    );
  } finally {
    server.close();
  }
});

test.skipIf(!sparkSubmit)("spark/sales.py", { tags: ["slow"] }, async () => {
  const cwd = folder();
  await run("node", [example("sample-orders.mjs"), "orders.csv", "4000"], { cwd });
  const { stdout, stderr } = await runSpark(
    "local-cluster[2,1,1024]",
    [example("spark/sales.py"), "orders.csv", "50K"],
    cwd,
  );
  expect(JSON.parse(/^\{"cents".*/m.exec(stdout)?.[0] ?? "null"), stdout + stderr).toEqual({
    cents: { Oslo: 598_000, Lima: 599_000, Zürich: 600_000, Cairo: 601_000 },
    tasks: 4,
    tasksOfSparksOwnReader: 1,
  });
});
