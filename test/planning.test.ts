import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { CsvInputFormat, registerFileSystem, TextInputFormat } from "inputformat";
import { describe, expect, test } from "vitest";
import { file, folder, memoryFs } from "./support/files.ts";
import { readSplits, readWhole } from "./support/reading.ts";

const text = new TextInputFormat();

describe("sizes", () => {
  test.each([
    [0, {}, [0]],
    [110, { maxSize: 100 }, [110]],
    [111, { maxSize: 100 }, [100, 11]],
    [100, { numSplits: 3 }, [33, 33, 34]],
    [3, { numSplits: 9 }, [1, 1, 1]],
    [100, { minSize: 60, maxSize: 10 }, [60, 40]],
  ])("%i bytes with %j", async (size, options, lengths) => {
    const splits = await text.getSplits(file("\n".repeat(size)), options);
    expect(splits.map(({ length }) => length)).toEqual(lengths);
  });

  test("a format's sizes are defaults for its plans", async () => {
    const [format, path] = [new TextInputFormat({ maxSize: 10 }), file("\n".repeat(40))];
    expect(await format.getSplits(path)).toHaveLength(4);
    expect(await format.getSplits(path, { maxSize: 20 })).toHaveLength(2);
  });

  test("an unsplittable file is one split, and belongs to the split that starts at 0", async () => {
    class Whole extends TextInputFormat {
      isSplittable = () => false;
    }
    const path = file("a\nb\nc\n");
    expect(await new Whole().getSplits(path, { maxSize: 1 })).toHaveLength(1);
    const [first, ...rest] = await text.getSplits(path, { maxSize: 1 });
    expect((await readSplits(new Whole(), [first])).records).toHaveLength(3);
    expect((await readSplits(new Whole(), rest)).records).toEqual([]);
  });

  test("more than ten million splits are refused", async () => {
    const fs = memoryFs(Buffer.alloc(11e6));
    await expect(text.getSplits("/big", { fs, maxSize: 1 })).rejects.toMatchObject({
      code: "TOO_MANY_SPLITS",
    });
  });
});

test("a reader ignores checkpoints that another framing wrote", async () => {
  const path = file('a,b\n1,"x\ny\nz"\n2,w\n');
  const splits = await new CsvInputFormat({ comment: "#" }).getSplits(path, { maxSize: 3 });
  expect(splits.some(({ checkpoint }) => checkpoint)).toBe(true);
  expect(await readSplits(text, splits)).toEqual(await readWhole(text, path));
});

describe("listing", () => {
  const names = [
    "a.txt",
    "a/x.txt",
    "a-b.txt",
    "B.txt",
    "_SUCCESS",
    ".git/x.txt",
    "_old/x.txt",
    "d (1)/y.txt",
    "e[1].txt",
    "e1.txt",
    "none/",
  ];
  const root = folder(Object.fromEntries(names.map((name) => [name, "x"])));
  const list = async (inputs, options) =>
    (
      await text.getSplits(
        inputs.map((input) => join(root, input)),
        { onNotice() {}, ...options },
      )
    ).map(({ path }) => relative(root, path));

  test.each([
    [["."], ["B.txt", "a/x.txt", "a-b.txt", "a.txt", "d (1)/y.txt", "e1.txt", "e[1].txt"]],
    [["**/x.txt"], ["a/x.txt"]],
    [["a*"], ["a/x.txt", "a-b.txt", "a.txt"]],
    [["{a,B}.txt"], ["B.txt", "a.txt"]],
    [["d (1)/*.txt"], ["d (1)/y.txt"]],
    [["e[1].txt"], ["e[1].txt"]],
    [
      ["e1.txt", "e*"],
      ["e1.txt", "e[1].txt"],
    ],
    [
      ["_SUCCESS", "_old/*"],
      ["_SUCCESS", "_old/x.txt"],
    ],
  ])("%j", async (inputs, expected) => expect(await list(inputs)).toEqual(expected));

  test("every input that matches nothing is named at once", async () => {
    await expect(list(["a.txt", "gone", "*.csv", "none"])).rejects.toThrow(/gone[\s\S]*\*\.csv[\s\S]*none/);
  });

  test("recursive: false refuses a folder in a folder", async () => {
    await expect(list(["."], { recursive: false })).rejects.toThrow("Not a file");
  });

  test.each([
    ["nowhere", "points to nothing"],
    [".", "leads back"],
  ])("a link to %s is an error", async (target, reason) => {
    const path = folder({ "a.txt": "x" });
    symlinkSync(target, join(path, "link"));
    await expect(text.getSplits(path)).rejects.toThrow(reason);
    expect(await text.getSplits(join(path, "**/*.txt"))).toHaveLength(1);
  });

  test("relative paths and file URLs become absolute paths", async () => {
    const path = join(root, "a.txt");
    for (const input of [relative(".", path), relative(".", join(root, "a.tx?")), pathToFileURL(path).href]) {
      expect(await text.getSplits(input)).toMatchObject([{ path }]);
    }
  });

  test("a registered scheme is enough to plan and read", async () => {
    await expect(text.getSplits("mem://x")).rejects.toMatchObject({ code: "UNKNOWN_SCHEME" });
    registerFileSystem("mem", () => memoryFs("a\nb\n"));
    expect((await readSplits(text, await text.getSplits("mem://x", { maxSize: 1 }))).records).toEqual([
      [0, "a"],
      [2, "b"],
    ]);
  });
});

test("a split size that is no number is refused", async () => {
  class Forgetful extends TextInputFormat {
    computeSplitSize() {}
  }
  await expect(new Forgetful().getSplits(file("a\n"))).rejects.toThrow(/split size is not a number/);
});
