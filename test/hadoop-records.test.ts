import assert from "node:assert";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  FixedLengthInputFormat,
  KeyValueTextInputFormat,
  NLineInputFormat,
  SequenceFileInputFormat,
  TextInputFormat,
} from "inputformat";
import { expect, test } from "vitest";
import { memoryFs } from "./support/files.ts";
import { HADOOP, hadoopCases } from "./support/hadoop.ts";
import { cutAt, readSplits, readWhole } from "./support/reading.ts";

const FORMATS = {
  text: ({ delimiter }) => new TextInputFormat({ delimiter }),
  keyValue: ({ separator }) => new KeyValueTextInputFormat({ separator }),
  nline: ({ linesPerSplit }) => new NLineInputFormat({ linesPerSplit }),
  fixed: ({ recordLength }) => new FixedLengthInputFormat({ recordLength }),
  sequence: () => new SequenceFileInputFormat(),
};

/** Where a quirk of Hadoop's is not copied. `null` is an error. */
const OURS = {
  "invalid UTF-8": null,
  "gzip: zero bytes": [],
  "keyValue: a longer separator": [
    ["a", "1"],
    ["b:2", ""],
  ],
  "keyValue: a separator outside ASCII": [["a", "1"]],
};

const asHadoop = (item) =>
  Buffer.isBuffer(item)
    ? { base64: item.toString("base64") }
    : typeof item === "bigint"
      ? { long: String(item) }
      : item;

test.each(hadoopCases("records"))("$name", async (known) => {
  const { name, file, expected } = known;
  const bytes = file
    ? readFileSync(join(HADOOP, file))
    : Buffer.from(known.text ?? known.data, known.data ? "base64" : "utf8");
  const [path, fs] = [`/${file ?? "input"}`, memoryFs(bytes)];
  if (known.recordLength === 0) return expect(() => FORMATS.fixed(known)).toThrow("recordLength");
  const format = FORMATS[known.format](known);

  const whole = await readWhole(format, path, { fs });
  const records = whole.records.map((pair) => pair.map(asHadoop));
  const wanted = name in OURS ? OURS[name] : expected.error ? null : expected.records;
  const values = (pairs) => pairs.map(([, value]) => value);
  if (wanted === null) expect(whole.error).toBeDefined();
  else if (wanted)
    expect([whole.error, file?.endsWith(".bz2") ? values(records) : records]).toEqual([
      undefined,
      file?.endsWith(".bz2") ? values(wanted) : wanted,
    ]);
  else {
    const digest = createHash("sha256")
      .update(
        values(records)
          .map((value) => `${JSON.stringify(value)}\n`)
          .join(""),
      )
      .digest("hex");
    expect([whole.error, records.length, digest]).toEqual([undefined, expected.count, expected.sha256]);
  }

  const plans = [
    cutAt(path, bytes.length, known.cuts ?? []),
    await format.getSplits(path, { fs, maxSize: 3 }),
  ];
  // Each read of bzip2 decodes whole blocks, so it gets fewer cuts.
  const stride = Math.ceil(
    name.includes("bzip2")
      ? bytes.length / 8
      : (bytes.length * Math.max(bytes.length, records.length * 10)) / 3e5,
  );
  for (let cut = 1; cut < bytes.length; cut += stride) plans.push(cutAt(path, bytes.length, [cut]));
  for (const splits of plans) assert.deepStrictEqual(await readSplits(format, splits, { fs }), whole);

  if (known.format === "nline" && !file && bytes.length > 0) {
    const counts = await Promise.all(
      plans[1].map(async (split) => (await readSplits(format, [split], { fs })).records.length),
    );
    const size = known.linesPerSplit ?? 1;
    expect(counts).toEqual(
      Array.from({ length: Math.ceil(records.length / size) }, (_, index) =>
        Math.min(size, records.length - index * size),
      ),
    );
  }
});
