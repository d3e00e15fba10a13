import { comparePlans, ListedFileSystem, OverlayFileSystem, TextInputFormat } from "inputformat";
import { describe, expect, test } from "vitest";
import { cli, jsonLines, shell } from "./support/cli.ts";
import { folder } from "./support/files.ts";
import { forSeeds } from "./support/random.ts";

const text = new TextInputFormat();
const [MiB, GiB] = [2 ** 20, 2 ** 30];
const described = (files, racks) =>
  new ListedFileSystem({ files: files.map((entry, index) => ({ path: `/${index}`, ...entry })), racks });
const compare = (files, options = {}) => comparePlans(text, "/", { fs: described(files), ...options });
const chosen = ({ plans }) => plans.find(({ recommended }) => recommended);

describe("simulations worked out by hand", () => {
  const racks = { a: "/1", b: "/1", c: "/2" };
  const base = {
    slots: 1,
    heartbeat: 3,
    startup: 1,
    reusedStartup: 0,
    openCost: 0,
    diskRate: 100,
    rackRate: 50,
    offRackRate: 10,
    processRate: Infinity,
  };
  const on = (host, length = 100) => ({ length, blockHosts: [[host]] });
  const plansOf = async (files, model, cluster = racks, options = {}) =>
    (
      await comparePlans(text, "/", {
        fs: described(files, cluster),
        model: { ...base, ...model },
        ...options,
      })
    ).plans;

  test("a slot waits for the heartbeat", async () => {
    // Tasks of 1 + 1 s start at 0, 3 and 6. Of 8 s, 3 are start-up and 2 are waiting.
    // With reuse the last takes 1 s.
    const [plan] = await plansOf([on("a"), on("a"), on("a")], {}, { a: "/1" });
    expect(plan).toMatchObject({
      simulatedSeconds: 8,
      simulatedSecondsWithReuse: 7,
      overhead: 5 / 8,
      skew: 1,
    });
  });

  test("node-local comes first, then rack-local, then off-rack", async () => {
    // Longest first: a reads 400 in 1 + 4 s, b 200 in 1 + 4 s, and c 100 in 1 + 10 s.
    // At 6, a takes the last: 50 in 1.5 s.
    const [plan] = await plansOf([on("a", 100), on("a", 50), on("a", 400), on("a", 200)], {});
    expect(plan).toMatchObject({
      simulatedSeconds: 11,
      taskLocality: { node: 0.5, rack: 0.25, offRack: 0.25 },
      byteLocality: { node: 450 / 750, rack: 200 / 750, offRack: 100 / 750 },
      skew: 3,
      smallest: 50,
      median: 150,
      largest: 400,
    });
  });

  test("an earlier node does not take what a later one has locally", async () => {
    const [plan] = await plansOf([on("c")], {});
    expect(plan).toMatchObject({ simulatedSeconds: 2, idleHosts: 2, taskLocality: { node: 1 } });
  });

  test("a node-local task still pays for its remote blocks, its files and its processing", async () => {
    // One split on a: 1 s to start, 2 × 0.25 to open, 1 + 2 to read, and 200 / 100 to process.
    const model = { openCost: 0.25, processRate: 100 };
    const plans = await plansOf([on("a"), on("b")], model, racks, { combine: true, maxSize: 1000 });
    expect(plans.at(-1)).toMatchObject({
      name: "yours",
      splits: 1,
      simulatedSeconds: 6.5,
      byteLocality: { node: 0.5, rack: 0.5 },
    });
  });

  test("slots run side by side, and a task that ends exactly on a heartbeat frees its slot for that heartbeat", async () => {
    // Five tasks of 3 s on two slots start at 0, 0, 3, 3 and 6.
    const [plan] = await plansOf(Array(5).fill(on("a", 200)), { slots: 2 }, { a: "/1" });
    expect(plan.simulatedSeconds).toBe(9);
  });
});

describe("advice", () => {
  test.each([
    ["large files", [{ length: 10 * GiB }, { length: 3 * GiB }], {}, /^Keep the default/, "default"],
    ["2 TB", [{ length: 2048 * GiB }], {}, /^Raise the minimum split size.*--min-size/, "min "],
    [
      "many short tasks",
      [{ length: 10 * GiB, blockSize: MiB }],
      {},
      /^Raise the minimum split size.*10240 of them run under a minute/,
      "min ",
    ],
    ["one block", [{ length: 60 * MiB }], {}, /^Use smaller splits.*9 of 10 slots sit idle/, "max "],
    [
      "too large a size",
      [{ length: 10 * GiB }],
      { minSize: 5 * GiB },
      /too large.*3 hosts with nothing/,
      "default",
    ],
    [
      "a giant",
      [{ path: "/a.gz", length: 5 * GiB }, { length: GiB }],
      {},
      /\/a\.gz is unsplittable/,
      "default",
    ],
  ])("on %s", async (_, files, options, advice, name) => {
    const comparison = await compare(files, options);
    expect(comparison.advice.join("\n")).toMatch(advice);
    expect(comparison.advice.join("\n")).not.toMatch(/piled/);
    expect(chosen(comparison).name).toContain(name);
    expect(chosen(comparison).simulatedSeconds).toBeLessThanOrEqual(comparison.plans[0].simulatedSeconds);
  });

  test("an even cluster gets no warning of a hot spot, and several large archives are named", async () => {
    for (let seed = 1; seed <= 30; seed++) {
      const fs = new OverlayFileSystem({
        fs: described([{ length: 10 * GiB }]),
        seed,
        racks: 2 + (seed % 3),
      });
      expect((await comparePlans(text, "/", { fs })).advice).toHaveLength(1);
    }
    const { advice } = await compare(
      Array.from({ length: 8 }, (_, index) => ({ path: `/${index}.gz`, length: 10 * GiB })),
    );
    expect(advice.join()).toMatch(/unsplittable.*So are 7 more/);
  });

  test("a format's own sizes are the user's plan, and not the default", async () => {
    const { plans } = await comparePlans(new TextInputFormat({ maxSize: MiB }), "/", {
      fs: described([{ length: GiB }]),
    });
    expect([plans[0].splits, plans.at(-1).splits, plans.at(-1).flags]).toEqual([
      16,
      1024,
      ["--max-size", "1M"],
    ]);
  });

  test("data on one node gets a warning of a hot spot", async () => {
    for (const [replication, skew] of [
      [1, 5],
      [3, 5 / 3],
    ]) {
      const fs = new OverlayFileSystem({
        fs: described([{ length: 2 * GiB }]),
        writer: "node1",
        replication,
      });
      const { plans, advice } = await comparePlans(text, "/", { fs });
      expect(plans[0].skew).toBeCloseTo(skew);
      expect(advice.at(-1)).toContain("piled on one host: node1 holds 100%");
    }
  });
});

test("tiny files are combined, every plan reads them all, and its flags give that plan", async () => {
  const root = folder(
    Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`${index}.txt`, "a\nb\n"])),
  );
  const comparison = JSON.parse(
    (await cli(["compare", root, "--json", "--measure", "--combine", "--max-size", "1K"])).stdout,
  );
  expect(chosen(comparison).flags).toContain("--combine");
  expect(chosen(comparison).simulatedSeconds * 10).toBeLessThan(comparison.plans[0].simulatedSeconds);
  for (const { flags, splits, largest, records, measuredSeconds } of comparison.plans) {
    const lengths = jsonLines((await cli(["plan", root, "--json", ...flags])).stdout).map(
      ({ length }) => length,
    );
    expect([lengths.length, Math.max(...lengths), records, measuredSeconds > 0]).toEqual([
      splits,
      largest,
      1000,
      true,
    ]);
  }
});

test("each parameter is a flag", async () => {
  const flags =
    "--slots 1 --nodes 1 --heartbeat 0 --startup 5 --reused-startup 2 --jvm-reuse --open-cost 1 --disk-rate 1 --process-rate 2";
  const { stdout } = await cli(["compare", folder({ a: "1\n", b: "2\n" }), "--json", ...flags.split(" ")]);
  expect(JSON.parse(stdout).plans[0].simulatedSeconds).toBe(5 + 2 + 2 * (1 + 2 + 1));
});

test("advice is a round size that stays within a tenth of the best as the input changes", () =>
  forSeeds(4, async ({ below, pick }) => {
    const [count, length] = pick([
      [1, 2 ** 20 * (200 + below(9000))],
      [500 + below(2000), pick([300, 1e5, 2e6]) + below(999)],
    ]);
    const at = (factor) =>
      count === 1
        ? [{ length: Math.round(length * factor) }]
        : Array(Math.round(count * factor)).fill({ length });
    const comparison = await compare(at(1));
    const { flags, settings } = chosen(comparison);
    const sizes = [settings.minSize, settings.maxSize].filter(Boolean);
    expect(
      sizes.map((size) => Math.log2(size) % 1),
      String(flags),
    ).toEqual(sizes.map(() => 0));
    for (const factor of [0.9, 1.02, 1.1]) {
      const { plans } = await compare(at(factor), settings);
      const seconds = (sizes.length > 0 ? plans.at(-1) : plans[0]).simulatedSeconds;
      const best = Math.min(...plans.map(({ simulatedSeconds }) => simulatedSeconds));
      // Files that are made up lie on other hosts than those of a real listing do.
      expect(seconds / best, `${count} × ${length} at ${factor}`).toBeLessThan(1.11);
    }
  }));

test("a size that just fills the last wave is not advised, and is shown to be brittle", async () => {
  const { plans, advice } = await compare(Array(2640).fill({ length: MiB }), {
    combine: true,
    maxSize: 264 * MiB,
  });
  expect(plans.at(-1).simulatedSeconds).toBe(
    Math.min(...plans.map(({ simulatedSeconds }) => simulatedSeconds)),
  );
  expect(chosen({ plans }).settings.maxSize).toBeLessThanOrEqual(128 * MiB);
  expect(advice[0]).toContain(
    `-D mapreduce.input.fileinputformat.split.maxsize=${chosen({ plans }).settings.maxSize}`,
  );
  expect(advice[1]).toMatch(/^Your plan .* up to \d\d% slower/);
});

test.each([
  ["text", (n) => `/d/${n}.csv`, /local folder named files\.\n {2}inputformat compact files files-compacted/],
  ["objects", (n) => `s3://b/my d/${n}.csv`, /inputformat compact 's3:\/\/b\/my d' 'my d-compacted'/],
  ["Parquet", (n) => `/d/${n}.parquet`, /about 1 file.*one more for each other header.*inputformat compact/s],
  ["Avro", (n) => `/d/${n}.avro`, /Rewrite them as about 1 file/],
  ["a folder for each", (n) => `/d/${n}/a.csv`, /fewer partition folders/],
])("the cure for small files fits %s", async (_, pathOf, cure) => {
  const { advice } = await compare(Array.from({ length: 100 }, (_, n) => ({ path: pathOf(n), length: 99 })));
  expect(advice.at(-1)).toMatch(cure);
});

test.each([
  [30, /^The small files cost little so far/],
  [2400, /^The small files are the problem/],
])("%i small files are called the problem only if they cost the job a second", async (count, verdict) => {
  expect((await compare(Array(count).fill({ length: 100 }))).advice.at(-1)).toMatch(verdict);
});

test.each([
  [
    "json",
    '{\n  "a": 1\n}\n',
    [],
    /0\.json: This file does not have a record on each line, so it cannot be joined\. Convert/,
  ],
  ["txt", "id,city\n1,Oslo\n2,Rome\n3,Bern\n", [], /0\.txt: This looks like CSV/],
  ["csv", "1,2\n3,4\n7,9\n", [], /0\.csv: .*--no-header/],
  ["csv", "1,2\n3,4\n7,9\n", ["--no-header"], undefined],
  ["txt", "a\tb\n", ["--format", "key-value"], /only text, CSV, JSON Lines and Parquet/],
  ["txt", "id,city\n1,Oslo\n2,Rome\n3,Bern\n", ["--format", "text"], undefined],
  ["json", '{"a": 1}\n', [], undefined],
])("compact is advised only where it works: %s of %j with %j", async (extension, content, flags, refusal) => {
  const cwd = folder(
    Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`in/${n}.${extension}`, content])),
  );
  const { advice } = JSON.parse((await cli(["compare", "in", "--json", ...flags], { cwd })).stdout);
  const [finding, command] = advice.at(-1).split("\n  ");
  if (refusal) expect([finding, command]).toEqual([expect.stringMatching(refusal), undefined]);
  else expect((await shell(command, { cwd })).stderr).toMatch(/Joined 30 files into 1,/);
});

test("between racks that hold the same bytes, the one whose best node holds more comes first", async () => {
  const blockHosts = [
    ["a1", "b1"],
    ["a2", "b1"],
    ["a3", "b1"],
  ];
  const fs = described([{ length: 30, blockSize: 10, blockHosts }], {
    a1: "/a",
    a2: "/a",
    a3: "/a",
    b1: "/b",
  });
  expect((await text.getSplits("/", { fs, minSize: 30 }))[0].hosts).toEqual(["b1", "a1"]);
});
