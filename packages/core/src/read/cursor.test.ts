import { expect, test } from "vitest";
import { Window } from "../content/window.ts";
import { Cursor } from "./cursor.ts";

/** A cursor over some text, with a scanner whose records end with a semicolon. */
function cursorOver(text, limits = {}, position = 0) {
  const file = { read: async (into, at) => Buffer.from(text).copy(into, 0, at) };
  const [chunks, records] = [[], []];
  const scan = ({ bytes, offset, stop }, sink) => {
    chunks.push(bytes.length);
    let start = 0;
    for (let end = bytes.indexOf(";"); start < stop && end >= 0; end = bytes.indexOf(";", start)) {
      sink?.record(offset + start, bytes.toString("utf8", start, end));
      start = end + 1;
    }
    return start;
  };
  const window = new Window(file, { path: "/a", type: "file", length: text.length });
  const cursor = new Cursor(window, { scan }, position, {
    horizon: text.length,
    maxRecordBytes: 1e6,
    ...limits,
  });
  async function read(stop = Infinity) {
    while (!cursor.reached(stop)) await cursor.step(stop, { record: (...record) => records.push(record) });
    return records;
  }
  return { cursor, chunks, read };
}

test.each([1, 2, 5, 100])(
  "it delivers what starts before the stop, whole, in chunks of %i",
  async (chunkSize) => {
    const { cursor, read } = cursorOver("ab;cde;f;", { chunkSize });
    expect([await read(4), cursor.position]).toEqual([
      [
        [0, "ab"],
        [3, "cde"],
      ],
      7,
    ]);
  },
);

test("a walk delivers nothing, and ends at the first record from the stop on", async () => {
  const { cursor, read } = cursorOver("ab;cde;f;");
  await cursor.walk(1);
  expect((await read()).map(([key]) => key)).toEqual([3, 7]);
});

test.each([1, 3, 100])(
  "the limit is exact, and no chunk is longer than it allows, in chunks of %i",
  async (chunkSize) => {
    const { chunks, read } = cursorOver("abcd;abcde;", { chunkSize, maxRecordBytes: 4 });
    await expect(read()).rejects.toMatchObject({ code: "RECORD_TOO_LARGE", offset: 5 });
    expect(Math.max(...chunks)).toBe(5);
  },
);

test("the chunk doubles for a long record", async () => {
  const { chunks, read } = cursorOver(`${"x".repeat(900_000)};`, { chunkSize: 5000 });
  expect([(await read()).length, chunks.length < 12]).toEqual([1, true]);
});

test("an unfinished last record is damage, unless the file is growing", async () => {
  await expect(cursorOver("a;b\nc").read()).rejects.toMatchObject({ code: "TRUNCATED", offset: 2 });
  const { cursor, read } = cursorOver("a;b\nc", { isGrowing: true });
  expect([await read(), cursor.unfinished]).toEqual([[[0, "a"]], { offset: 2, length: 3 }]);
});
