/** The plans of `compare`, against those of real Spark and of Hadoop's own classes. */
import { realpathSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { comparePlans, ListedFileSystem, TextInputFormat, WholeFileInputFormat } from "inputformat";
import { expect, test } from "vitest";
import { cli, run, shell } from "./support/cli.ts";
import { file, folder, ROOT } from "./support/files.ts";
import { runSpark, sparkSubmit } from "./support/spark.ts";

const MiB = 2 ** 20;
const text = new TextInputFormat();
const many = (count, lengthOf, extension = ".txt") =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`d${n % 7}/${n}${extension}`, lengthOf(n)]));

/** The length of each file, by its name. */
const LAYOUTS = {
  tiny: many(2400, () => 700),
  uneven: many(300, (n) => ((n * 7919) % 4001) * 5000),
  "one small file": { "a.txt": 30 * MiB },
  large: { "a.txt": 9000 * MiB + 1, "b.txt": 135 * MiB, "empty.txt": 0 },
  codecs: Object.fromEntries(
    ["gz", "bz2", "zst", "snappy", "lz4", "deflate", "GZ", "bgz", "zip.txt"].map((extension) => [
      `a.${extension}`,
      700 * MiB,
    ]),
  ),
  mixed: {
    ...many(500, (n) => 1000 + n, ".csv"),
    ...many(3, () => 900 * MiB, ".csv.gz"),
    "big.jsonl.bz2": 3000 * MiB,
  },
};

test.runIf(sparkSubmit)(
  "every plan for Spark has the partitions that Spark makes",
  { tags: ["slow"] },
  async () => {
    const cases = [];
    for (const [name, lengths] of Object.entries(LAYOUTS)) {
      const path = folder(Object.fromEntries(Object.keys(lengths).map((name) => [name, ""])));
      for (const [name, length] of Object.entries(lengths)) truncateSync(join(path, name), length);
      const { stdout, stderr } = await cli([
        "compare",
        path,
        "--engine",
        "spark",
        "--json",
        "--max-size",
        "160M",
        "--num-splits",
        "37",
      ]);
      expect(stdout, stderr).not.toBe("");
      for (const { engineSettings, splits, flags } of JSON.parse(stdout).plans)
        cases.push({ name, path, settings: engineSettings, splits, flags });
    }
    expect([cases[0].splits, new Set(cases.map(({ flags }) => flags))]).toEqual([75, new Set([null])]);
    // The default cluster has ten slots.
    const { stdout, stderr } = await runSpark(
      "local[10]",
      [join(ROOT, "test/support/count-partitions.py"), file(JSON.stringify(cases))],
      folder(),
    );
    const counts = JSON.parse(/^counts (.*)/m.exec(stdout)?.[1] ?? expect.fail(stderr));
    expect(cases).toEqual(cases.map((known, index) => ({ ...known, splits: counts[index] })));
  },
);

test.runIf(sparkSubmit)(
  "every plan for Hadoop has the splits that Hadoop makes",
  { tags: ["slow"] },
  async () => {
    const cases = [];
    for (const [name, lengths] of Object.entries(LAYOUTS)) {
      for (const racks of [{ a: "/1" }, { a: "/1", b: "/1", c: "/2", d: "/2", e: "/3" }]) {
        const listed = Object.entries(lengths).map(([name, length]) => ({
          path: `/${name}`,
          length,
          blockSize: 128 * MiB,
        }));
        const fs = new ListedFileSystem({ files: listed, racks });
        const files = [];
        for (const status of await text.listFiles("/", { fs }))
          files.push({
            ...status,
            blockHosts: (await fs.getBlockLocations(status)).map(({ hosts }) => hosts),
          });
        const { plans } = await comparePlans(text, "/", {
          fs,
          numSplits: 37,
          model: { slots: 10 / Object.keys(racks).length },
        });
        for (const { engineSettings: settings, splits, name: plan } of plans)
          cases.push({
            name: `${name}, ${plan}`,
            files,
            racks,
            settings,
            splits,
            goesByOrder: plan.startsWith("combine") && "b" in racks,
          });
      }
    }
    const args = [
      "-cp",
      join(realpathSync(sparkSubmit), "../../jars/*"),
      join(ROOT, "test/support/HadoopSplits.java"),
    ];
    const { stdout, stderr } = await run("java", args, {
      input: cases.map((known) => JSON.stringify(known)).join("\n"),
    });
    const counts = stdout.match(/^\d+$/gm)?.map(Number);
    expect(counts, stderr).toHaveLength(cases.length);
    // Hadoop combines blocks host by host in hash order, so with several hosts its own count changes with their names.
    const slack = ({ goesByOrder, splits }) => (goesByOrder ? Math.max(1, 0.02 * splits) : 0);
    expect(
      cases.flatMap((known, index) =>
        Math.abs(known.splits - counts[index]) > slack(known)
          ? [[known.name, known.splits, counts[index]]]
          : [],
      ),
    ).toEqual([]);
  },
);

const defaultPlan = async (files, options, format = text) =>
  (
    await comparePlans(format, "/", {
      fs: new ListedFileSystem({ files: Object.entries(files).map(([path, length]) => ({ path, length })) }),
      ...options,
    })
  ).plans[0];

test("Hadoop cuts bzip2, and LZO only with an index, and such plans have no flags", async () => {
  expect(await defaultPlan({ "/a.bz2": 640 * MiB })).toMatchObject({
    splits: 10,
    flags: null,
    settings: null,
  });
  expect(await defaultPlan({ "/a.bz2": MiB })).toMatchObject({ splits: 1, flags: [] });
  expect(await defaultPlan({ "/a.lzo": 640 * MiB })).toMatchObject({ splits: 1, flags: null });
  expect(await defaultPlan({ "/a.lzo": 640 * MiB, "/a.lzo.index": 80 })).toMatchObject({ splits: 10 });
  expect(await defaultPlan({ "/a.bz2": 640 * MiB }, {}, new WholeFileInputFormat())).toMatchObject({
    splits: 1,
    flags: [],
  });
});

test("files in inner folders get what makes each engine look there, and one that is being copied is not Spark's", async () => {
  const RECURSIVE = { "mapreduce.input.fileinputformat.input.dir.recursive": "true" };
  const root = folder({
    "flat/a.txt": "a",
    "other/a.txt": "a",
    "one/in/a.txt": "a",
    "lake/d=1/a.txt": "a",
    "lake/d=2/a.txt": "a",
  });
  for (const [names, settings, needsOption] of [
    [["flat", "other"], {}, false],
    [["one"], RECURSIVE, true],
    [["lake"], RECURSIVE, false],
  ]) {
    const paths = names.map((name) => join(root, name));
    expect((await comparePlans(text, paths)).plans[0].engineSettings).toEqual(settings);
    expect(
      (await comparePlans(text, paths, { engine: "spark" })).advice.join().includes("recursiveFileLookup"),
    ).toBe(needsOption);
  }
  expect(await defaultPlan({ "/a": 1, "/b._COPYING_": 1e9 }, { engine: "spark" })).toMatchObject({
    splits: 1,
  });
});

test("the advised compact takes each input and no other, with the flags of its format", async () => {
  const cwd = folder(
    Object.fromEntries(
      ["a", "b", "other"].flatMap((name) =>
        Array.from({ length: 20 }, (_, n) => [`${name}/${n}.dat`, `x${n},y\n`]),
      ),
    ),
  );
  const { advice } = JSON.parse(
    (await cli(["compare", "a", "b", "--no-header", "--delimiter=,", "-fcsv", "--json"], { cwd })).stdout,
  );
  const { stderr } = await shell(advice.at(-1).split("\n  ").slice(1).join("\n"), { cwd });
  expect(stderr.match(/Joined 20 files into 1, with 20 records/g)).toHaveLength(2);
});

test("a plan that cuts a file which we cannot cut has no flags, and is measured all the same", async () => {
  const path = file(Buffer.from(`\ufeff${"line\n".repeat(1000)}`, "utf16le"));
  const { plans } = await comparePlans(text, path, { maxSize: 1000, measure: true });
  expect([plans[0], plans.at(-1)]).toMatchObject([
    { flags: [], records: 1000 },
    { flags: null, splits: 10, records: 1000 },
  ]);
});

test("Spark's advice on tiny files does no harm, and names the cure", async () => {
  const cwd = folder(Object.fromEntries(Object.keys(LAYOUTS.tiny).map((name) => [`my lake/${name}`, "a\n"])));
  const { plans, advice, modelled } = JSON.parse(
    (await cli(["compare", "my lake", "--engine", "spark", "--json"], { cwd })).stdout,
  );
  expect([plans.find(({ recommended }) => recommended).splits, modelled]).toEqual([
    75,
    expect.stringMatching(/^Spark's/),
  ]);
  expect((await shell(advice.at(-1).split("\n  ")[1], { cwd })).stderr).toMatch(/Joined 2400 files into 7,/);
  expect((await cli(["compare", cwd, "--engine", "spark", "--combine"])).stderr).toMatch(
    /Spark combines files by itself/,
  );
  expect(await defaultPlan({ "/empty": 0 }, { engine: "spark", html: true })).toMatchObject({
    splits: 0,
    simulatedSeconds: 0,
  });
});
