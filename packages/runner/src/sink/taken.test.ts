import { expect, test } from "vitest";
import { forSeeds } from "../../../../test/support/random.ts";
import { newAmong } from "./taken.ts";

/** The files below `top` of a tree at `root`, all of one size and time. */
const listed = (root, names, top = root) =>
  names
    .map((name) => `${root}/${name}`)
    .filter((path) => path.startsWith(`${top}/`))
    .map((path) => ({ name: path.slice(top.length + 1), path, size: 1, tag: "t", checksum: 0 }));

test("files that are alike are all known in a tree that has moved and is named from higher up", () => {
  const names = ["x", "y/x"];
  expect(newAmong(listed("/m/in", names, "/m"), listed("/in", names))).toEqual([]);
});

test("a run on an inner folder of a tree that has moved finds the file of that folder", () => {
  const names = ["a/x", "b/x"];
  const taken = listed("/in", names);
  for (const top of ["/m/b", "/m"]) expect(newAmong(listed("/m", names, top), taken)).toEqual([]);
});

test("nothing is new in a tree that has moved, wherever each run names it from", () =>
  forSeeds(300, ({ below, pick, list }) => {
    const names = [
      ...new Set(list(6, () => [...list(below(3), () => pick(["a", "b", "c"])), "x"].join("/"))),
    ];
    const taken = listed("/in", names);
    for (let run = 0; run < 3; run++) {
      const top = pick(["", "/m", "/m/in", "/m/in/a", "/m/in/a/b"]);
      expect(newAmong(listed("/m/in", names, top), taken)).toEqual([]);
    }
  }));

test("a file that is left over and fits an entry too is refused", () => {
  expect(() => newAmong(listed("/m", ["a/x", "x"]), listed("/in", ["b/a/x"]))).toThrow(/both have the name/);
});

test("the new one is found among many files of one name, size and time", () => {
  const names = Array.from({ length: 20_000 }, (_, day) => `${day}/x`);
  const found = newAmong(listed("/m/in", [...names, "new/x"], "/m"), listed("/in", names));
  expect(found.map(({ path }) => path)).toEqual(["/m/in/new/x"]);
});
