/** The report page, in a real browser. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { comparePlans, ListedFileSystem, TextInputFormat } from "inputformat";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { cli, jsonLines, shell } from "./support/cli.ts";
import { folder } from "./support/files.ts";
import { findProgram } from "./support/programs.ts";

const browserPath = findProgram("chromium");
const range = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const nodes = (count) =>
  Object.fromEntries(range(count, (n) => [`ip-10-0-1-${n}.eu-west-1.compute.internal`, `/r${n % 4}`]));
const LISTINGS = {
  "small files": { files: range(2400, (n) => ({ path: `/my lake/part-${n}.csv`, length: 700 })) },
  "2 TB": { files: [{ path: "/events.txt", length: 2 ** 41 }] },
  skew: {
    racks: nodes(40),
    files: [
      ...range(60, (n) => ({ path: `/${n}.csv`, length: 1e8 })),
      { path: "/z.csv.gz", length: 5e9, blockSize: 5e9, blockHosts: [[Object.keys(nodes(40))[7]]] },
    ],
  },
  "100 nodes": { racks: nodes(100), files: [{ path: "/a.txt", length: 2e8 }] },
  "an object store": {
    hosts: "none",
    files: range(300, (n) => ({ path: `/${"long-name-".repeat(12)}${n}.csv`, length: 1e6 })),
  },
};

describe.skipIf(!browserPath)("the page", () => {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: browserPath });
  });
  afterAll(() => browser?.close());

  async function open(listing, flags = []) {
    const cwd = folder({ "my listing.json": JSON.stringify(listing) });
    const { plans } = JSON.parse(
      (
        await cli(["compare", "--listing", "my listing.json", "--html", "page.html", "--json", ...flags], {
          cwd,
        })
      ).stdout,
    );
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    onTestFinished(() => page.close());
    const requests = [];
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(pathToFileURL(join(cwd, "page.html")).href);
    expect(requests).toHaveLength(1);
    return { page, plans, cwd };
  }
  const widthsOf = (page, selector) =>
    page.$$eval(selector, (all) => all.map((one) => one.getBoundingClientRect().width));

  test.each(Object.keys(LISTINGS))(
    "for %s fits each width, leads with its command, and has finish times on one scale",
    async (name) => {
      const { page, plans } = await open(LISTINGS[name]);
      for (const width of [1280, 920, 400]) {
        await page.setViewportSize({ width, height: 800 });
        await page.reload();
        const first = await page
          .locator(plans[0].recommended ? ".finding" : "pre")
          .first()
          .boundingBox();
        expect([first.y < 220, first.y + first.height < 800], `${width} px`).toEqual([true, true]);
        const deadEnds = await page.$$eval(
          ".task, a[href], #layout [class*=' s']",
          (all) => all.filter(({ hash }) => !document.getElementById(hash.slice(1))).length,
        );
        expect(deadEnds).toBe(0);
        await page.$$eval("details", (all) => all.map((one) => one.toggleAttribute("open", true)));
        const cutOff = await page.$$eval("main *:not(path, .list *)", (all) =>
          all
            .filter(
              (one) =>
                one.getBoundingClientRect().right > innerWidth ||
                (one.matches("pre, table, .list") && one.scrollWidth > one.clientWidth + 1),
            )
            .map((one) => one.outerHTML.slice(0, 99)),
        );
        expect(cutOff, `${width} px`).toEqual([]);

        const [bars, slowest] = [
          await widthsOf(page, "#finish .bar"),
          Math.max(...plans.map(({ simulatedSeconds }) => simulatedSeconds)),
        ];
        for (const [index, { simulatedSeconds }] of plans.entries())
          expect(
            Math.abs(bars[index] - (Math.max(...bars) * simulatedSeconds) / slowest),
          ).toBeLessThanOrEqual(2);
        const stages = await page.$$eval("#finish .bar", (all) =>
          all.map((bar) =>
            [...bar.children].reduce((sum, { style }) => sum + Number.parseFloat(style.width), 0),
          ),
        );
        expect(stages.map(Math.round)).toEqual(plans.map(() => 100));

        for (const chart of await page.locator(".timeline").all()) {
          const labels = await chart.locator(".label").allInnerTexts();
          expect(new Set(labels).size).toBe(labels.length);
          expect(await chart.locator(".row:not(.apart) :is(.task.last, svg)").count()).toBeGreaterThan(0);
        }
        for (const tick of await page.locator(".axis > span").allTextContents())
          expect(tick).toMatch(/^(0|\d+%|\d+(\.5)? (m?s|min|h|[KMGT]?i?B))$/);
        const brokenFlags = await page.$$eval(
          ".word",
          (all) => all.filter((word) => word.textContent.startsWith("--") && word.offsetHeight > 30).length,
        );
        expect(brokenFlags).toBe(0);
        const terms = await page.locator("#terms dt").allInnerTexts();
        expect(terms).toEqual(
          expect.arrayContaining(await page.$$eval("td", (all) => all.map(({ dataset }) => dataset.label))),
        );
      }
    },
  );

  test("can be used by keyboard, down to the files of a split", async () => {
    const { page, plans, cwd } = await open(LISTINGS["small files"]);
    const focused = () => page.evaluate(() => document.activeElement.textContent);
    async function tabTo(text) {
      for (let presses = 0; presses < 25 && !(await focused()).startsWith(text); presses++)
        await page.keyboard.press("Tab");
      expect((await focused()).slice(0, text.length)).toBe(text);
      expect(await page.evaluate(() => getComputedStyle(document.activeElement).outlineStyle)).toBe("solid");
    }
    const index = plans.findLastIndex(({ recommended, splits }) => !recommended && splits < 100);
    await page.keyboard.press("Tab");
    expect(await focused()).toMatch(/^hadoop jar/);
    await tabTo(plans[index].name);
    await page.keyboard.press("Enter");
    await expect.poll(() => page.locator(`#plan${index} .timeline`).isVisible()).toBe(true);
    await page.keyboard.press("Tab");
    await tabTo("The files of each split");
    await page.keyboard.press("Space");
    expect(await page.locator(`#plan${index} dd`).first().innerText()).toMatch(/^part-\d+\.csv, /);

    // The command that is shown gives the splits that are listed.
    const best = page.locator(`#plan${plans.findIndex(({ recommended }) => recommended)}`);
    const splits = jsonLines(
      (await shell(`${await best.locator("pre").last().innerText()} --json`, { cwd })).stdout,
    );
    await best.locator(".row:not(.apart) .task[href$=split2]").click();
    expect(await page.locator("dt:target + dd").innerText()).toBe(
      splits[2].parts.map(({ path }) => path.replace("/my lake/", "")).join(", "),
    );
    const { y } = await best.locator("xpath=../summary").boundingBox();
    expect(y >= 0 && y < 800).toBe(true);
    expect(await page.locator("#layout [href$=split2]").last().getAttribute("title")).toMatch(
      /split 2, [\d.]+ KiB in \d+ parts, of which/,
    );
  });

  test("colours a task by where its bytes come from, and not by its split's hosts", async () => {
    // Both files are in both racks, and the split names only the hosts of one.
    const racks = { a: "/1", b: "/2", c: "/2" };
    const fs = new ListedFileSystem({
      racks,
      files: range(6, (n) => ({
        path: `/${n}`,
        length: 2e8,
        blockSize: 1e8,
        blockHosts: [
          ["a", "b"],
          ["b", "a"],
        ],
      })),
    });
    const { html, plans } = await comparePlans(new TextInputFormat(), "/", {
      fs,
      html: true,
      model: { slots: 1 },
    });
    const [page, path] = [await browser.newPage(), join(folder(), "page.html")];
    writeFileSync(path, html);
    await page.goto(pathToFileURL(path).href);
    const stops = await page.$$eval(".task", (all) =>
      all.map(({ style }) => ["--node-end", "--rack-end"].map((name) => style.getPropertyValue(name))),
    );
    expect(plans.map(({ byteLocality }) => byteLocality.offRack)).toEqual(plans.map(() => 0));
    expect(stops.filter(([, inRack]) => inRack !== "100%")).toEqual([]);
    expect(stops.some(([onNode]) => onNode !== "100%")).toBe(true);
  });

  test("a task that reads a tiny file from elsewhere has that colour", async () => {
    const files = range(8, (n) => ({ path: `/${n}`, length: 9, blockHosts: [["a"]] }));
    const { page } = await open({ racks: { a: "/1", b: "/2" }, files });
    const ends = await page.$$eval("#plan0 .task", (all) =>
      all.map(({ style }) => style.getPropertyValue("--rack-end")),
    );
    expect(new Set(ends)).toEqual(new Set(["0%", "100%"]));
  });

  test("for Spark, lists whole splits, says how to get the rest, and has no heartbeats", async () => {
    const spark = ["--engine", "spark"];
    const listing = { files: range(9000, (n) => ({ path: `/d/${n}.csv`, length: 700 })) };
    const { page } = await open(LISTINGS["small files"], spark);
    const text = await page.locator("main").textContent();
    expect(text).not.toMatch(/heartbeat|reports? in|waiting|more parts?/i);
    expect((await page.locator("#plan0 dd").allTextContents()).join(", ").split(", ")).toHaveLength(2400);
    const large = await open(listing, spark);
    const [, words] = /compare again with (.*)$/.exec(
      await large.page.locator(".files p").last().textContent(),
    );
    const { stdout } = await shell(
      `inputformat compare --listing 'my listing.json' --engine spark ${words}`,
      { cwd: large.cwd },
    );
    expect(jsonLines(stdout).flatMap(({ parts }) => parts)).toHaveLength(9000);
  });

  test("for 20,000 files is small, names stay text, and it has a dark scheme", async () => {
    const odd = "<img src=x onerror=alert(1)>&amp;\"'";
    const files = range(20_000, (n) => ({ path: `/${odd}${n}`, length: 1 + ((n * 7919) % 900_000) }));
    const { page, cwd } = await open({
      files,
      racks: Object.fromEntries(range(50, (n) => [`<b>${n}`, `/"${n % 4}`])),
    });
    expect(readFileSync(join(cwd, "page.html")).length).toBeLessThan(2e6);
    expect(await page.locator("img, b, script").count()).toBe(0);
    expect(await page.locator("#plan0 dd").first().textContent()).toBe(`${odd}0`);
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await background()).not.toBe(light);
  });
});
