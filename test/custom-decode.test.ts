/** What `decode` may give in place of a value. */
import { bindColumns, defineFormat, readRecords } from "inputformat";
import { expect, test } from "vitest";
import { collect } from "./support/reading.ts";

test("an InputError that decode returns is a bad record, as one that decodeMany yields is", async () => {
  const { pick } = bindColumns({ n: "number" }, ["n"]);
  const format = defineFormat({ frame: (_, start) => start + 1, decode: (bytes) => pick([String(bytes)]) });
  const bad = [];
  const records = await collect(
    readRecords(format, Buffer.from("1x3"), { onBadRecord: (error) => bad.push(error) }),
  );
  expect(records.map(({ value }) => value)).toEqual([{ n: 1 }, { n: 3 }]);
  expect(bad).toMatchObject([{ offset: 1, bytes: Buffer.from("x") }]);
});
