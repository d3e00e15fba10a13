import assert from "node:assert";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import zlib from "node:zlib";
import {
  AvroInputFormat,
  CsvInputFormat,
  defineFormat,
  FixedLengthInputFormat,
  JsonInputFormat,
  readRecords,
  TextInputFormat,
} from "inputformat";
import { expect, test } from "vitest";
import { avroFile } from "./support/avro.ts";
import { cli } from "./support/cli.ts";
import { counting, file, memoryFs } from "./support/files.ts";
import { HADOOP } from "./support/hadoop.ts";
import { findProgram } from "./support/programs.ts";
import { forSeeds } from "./support/random.ts";
import { assertAnyCutsAgree, collect, valuesOf } from "./support/reading.ts";

const text = new TextInputFormat();
const zstd =
  zlib.zstdCompressSync &&
  ((bytes) => zlib.zstdCompressSync(bytes, { params: { [zlib.constants.ZSTD_c_checksumFlag]: 1 } }));
const CODECS = Object.entries({ gz: zlib.gzipSync, deflate: zlib.deflateSync, zst: zstd }).filter(
  ([, compress]) => compress,
);

/** A file system whose reads give at most `most` bytes, so that members end anywhere in a piece. */
function trickling(bytes, most) {
  const fs = memoryFs(bytes);
  const open = async (path) => {
    const opened = await fs.open(path);
    return { ...opened, read: (into, position) => opened.read(into.subarray(0, most), position) };
  };
  return { ...fs, open };
}

const linesOf = async (bytes, extension, most) =>
  (await collect(readRecords(text, `/a.${extension}`, { fs: trickling(bytes, most) }))).map(
    ({ value }) => value,
  );

test("every member is read, and a file that is cut short or changed is an error", () =>
  forSeeds(100, async ({ pick, below, list, text: words }) => {
    const [extension, compress] = pick(CODECS);
    const parts = [...list(3, () => words(20, ["ab", "\n", "x".repeat(pick([1, 30_000]))])), "end"];
    const members = parts.map((part) => compress(Buffer.from(part)));
    const bytes = Buffer.concat(
      members.flatMap((member) => [member, Buffer.from(pick(["", "", "\0\0\0", "\n", " \r\n"]))]),
    );
    const most = pick([1, 7, members[0].length, 1e6]);
    assert.deepStrictEqual(await linesOf(bytes, extension, most), parts.join("").split("\n"));

    const whole = Buffer.concat(members);
    await assert.rejects(linesOf(whole.subarray(0, -1 - below(members.at(-1).length - 1)), extension, most), {
      code: "COMPRESSION",
    });
    await assert.rejects(linesOf(Buffer.concat([whole, Buffer.from("junk")]), extension, most), {
      code: "COMPRESSION",
    });
    whole[whole.length - 1] ^= 1;
    await assert.rejects(linesOf(whole, extension, most), { code: "COMPRESSION" });
  }));

test("gzip headers with names, extra fields and checksums are read, as are thousands of short members", async () => {
  const header = Buffer.from("\x1f\x8b\x08\x1e\0\0\0\0\0\x03\x02\0hiname\0comment\0", "latin1");
  const checksum = Buffer.alloc(2);
  checksum.writeUInt16LE(zlib.crc32(header) & 0xffff);
  const member = Buffer.concat([header, checksum, zlib.gzipSync("a\n").subarray(10)]);
  expect(await linesOf(member, "gz", 3)).toEqual(["a"]);
  expect(await linesOf(Buffer.concat(Array(5000).fill(member)), "gz", 1e6)).toHaveLength(5000);
  member[header.length] ^= 1;
  await expect(linesOf(member, "gz", 3)).rejects.toThrow("header crc");
});

test.runIf(zstd)("zstd with the largest window is read", async () => {
  const engine = zlib.createZstdCompress({ params: { [zlib.constants.ZSTD_c_windowLog]: 31 } });
  // Written in two steps, the frame does not know its size, and so keeps the window.
  engine.write("a\n");
  engine.flush();
  expect(await linesOf(await buffer(engine.end("b\n")), "zst", 1e6)).toEqual(["a", "b"]);
});

test("bzip2 gives the right lines or an error, whatever is changed", async () => {
  const bytes = readFileSync(join(HADOOP, "files/streams-of-several-blocks.bz2"));
  const right = await linesOf(bytes, "bz2", 5);
  await forSeeds(60, async ({ below }) => {
    const changed = Buffer.from(bytes);
    changed[below(bytes.length)] ^= 1 << below(8);
    const outcome = await linesOf(changed, "bz2", 1e6).catch(({ code }) => code);
    if (outcome !== "COMPRESSION") assert.deepStrictEqual(outcome, right);
  });
});

test("a long bzip2 file is decoded as it is read", async () => {
  const one = readFileSync(join(HADOOP, "files/full-blocks.bz2"));
  const fs = counting(memoryFs(Buffer.concat(Array(Math.ceil(8e6 / one.length)).fill(one))));
  for await (const _ of readRecords(text, "/a.bz2", { fs })) break;
  expect([fs.bytesRead < 4e6, fs.openFiles]).toEqual([true, 0]);
});

test("progress goes by the compressed bytes, and errors have their lines", async () => {
  const lines = randomBytes(2e6)
    .toString("hex")
    .replace(/.{100}/g, "$&\n");
  const reader = readRecords(text, file(zlib.gzipSync(Buffer.from(`${lines}\xff`, "latin1")), "a.gz"));
  const seen = new Set();
  const error = await (async () => {
    for await (const _ of reader.batches()) seen.add(reader.progress);
  })().catch((thrown) => thrown);
  expect([seen.size > 4, Math.max(...seen) <= 1, error.line]).toEqual([true, true, 40_001]);
});

test("the extension before .gz chooses the format and its dialect, for custom formats too", async () => {
  expect((await cli(["read", file(zlib.gzipSync("a,b\tc\n1,2\t3\n"), "a.TSV.GZ"), "--values"])).stdout).toBe(
    '{"a,b":"1,2","c":"3"}\n',
  );
  expect(await valuesOf(new JsonInputFormat(), zlib.gzipSync("[1]"), "/a.jsonl.gz")).toEqual([[1]]);
  expect(
    await valuesOf(new CsvInputFormat(), zlib.gzipSync(Buffer.from("\ufeffa\né", "utf16le")), "/a.gz"),
  ).toEqual([{ a: "é" }]);
  expect(
    await valuesOf(
      defineFormat({ frame: (_, start) => start + 2, decode: String }),
      zlib.gzipSync("abcd"),
      "/a.gz",
    ),
  ).toEqual(["ab", "cd"]);
});

test.each([
  ["/a.gz", zlib.gzipSync(zlib.gzipSync(zlib.gzipSync("a"))), "several times over"],
  ["/a.gz", "plain text", "not gzip at all", "COMPRESSION"],
  ["/a", zlib.deflateSync("a"), ".deflate"],
  ["/a.csv", "PK\x03\x04", "zip archive"],
  ["/a.7z", "anything", ".7z archive"],
  ["/a.lz4", Buffer.of(4, 0x22, 0x4d, 0x18, 0, 0, 0, 0), "own program", "COMPRESSION"],
  ["/a.tar.gz", zlib.gzipSync("a"), ".tar archive"],
  ["/a.zst", "not zstd", zstd ? "damaged" : "needs Node 22.15", zstd ? "COMPRESSION" : "UNSUPPORTED"],
])(
  "%s can be planned, and reading says what it is (%#)",
  async (path, bytes, message, code = "UNSUPPORTED") => {
    expect(await text.getSplits(path, { fs: memoryFs(bytes), maxSize: 2 })).toHaveLength(1);
    await expect(valuesOf(text, bytes, path)).rejects.toMatchObject({
      code,
      path,
      message: expect.stringContaining(message),
    });
  },
);

test("text is decompressed by its first bytes, under any name, at any cut and on a pipe", () =>
  forSeeds(20, async (random) => {
    const bzip2 = readFileSync(join(HADOOP, "files/hadoop.bz2"));
    const lines = await valuesOf(text, bzip2, "/a.bz2");
    const plain = Buffer.from(lines.join("\n"));
    const bytes = random.pick([
      bzip2,
      zlib.gzipSync(plain),
      zlib.gzipSync(zlib.gzipSync(plain)),
      (zstd ?? zlib.gzipSync)(plain),
    ]);
    const { records } = await assertAnyCutsAgree(
      text,
      bytes,
      random,
      random.pick(["/input", "/input", "/a.csv", "/a.gz"]),
    );
    assert.deepStrictEqual(
      records.map(([, line]) => line),
      lines,
    );
  }));

test("binary data may start as gzip does, and gives a notice unless its format allows that", async () => {
  const codes = [];
  const read = async (format) =>
    (
      await collect(
        readRecords(format, "/a", {
          fs: memoryFs([0x1f, 0x8b, 8, 0]),
          onNotice: ({ code }) => codes.push(code),
        }),
      )
    ).length;
  expect([await read(new FixedLengthInputFormat({ recordLength: 2 })), codes]).toEqual([2, []]);
  expect([await read(defineFormat({ frame: (_, start) => start + 2, decode: String })), codes]).toEqual([
    2,
    ["LOOKS_COMPRESSED"],
  ]);
});

test("short gzip members are read across the pieces of a large file", async () => {
  const lines = Array.from({ length: 300 }, () => randomBytes(3000).toString("hex"));
  expect(await linesOf(Buffer.concat(lines.map((line) => zlib.gzipSync(`${line}\n`))), "gz", 1e7)).toEqual(
    lines,
  );
});

test.skipIf(!findProgram("xz"))(
  "xz is read in files of several streams and in Avro, and damage is an error",
  async () => {
    const xz = (input, ...flags) => execFileSync("xz", flags, { input });
    const lines = Array.from({ length: 20_000 }, (_, n) => String(n));
    const bytes = Buffer.concat([xz(`${lines.join("\n")}\n`), xz("end\n", "--check=crc32")]);
    for (const path of ["/a.xz", "/a"]) expect(await valuesOf(text, bytes, path)).toEqual([...lines, "end"]);
    for (const damaged of [bytes.subarray(0, -5), bytes.with(500, bytes[500] ^ 1)])
      await expect(valuesOf(text, damaged, "/a.xz")).rejects.toMatchObject({ code: "COMPRESSION" });
    const avro = await avroFile("string", lines.slice(0, 200), {
      codec: "xz",
      codecs: { xz: (block, done) => done(null, xz(block)) },
    });
    expect(await valuesOf(new AvroInputFormat(), avro)).toEqual(lines.slice(0, 200));
  },
);
