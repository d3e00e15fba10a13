/** Listings as HDFS and the AWS command line print them. */
import { comparePlans, ListedFileSystem, parseListing, TextInputFormat } from "inputformat";
import { expect, test } from "vitest";
import { cli, jsonLines } from "./support/cli.ts";
import { file, folder } from "./support/files.ts";
import { forSeeds } from "./support/random.ts";

const text = new TextInputFormat();
const planOf = async (listing, input = "/") =>
  (await text.getSplits(input, { fs: new ListedFileSystem(parseListing(listing)), onNotice() {} })).map(
    ({ path, length, hosts }) => [path, length, ...hosts].join(" "),
  );

const POOL = "BP-1-10.0.0.1-17";
const FSCK = `2026-01-31 09:30:00,123 WARN util.NativeCodeLoader: Unable to load native-hadoop library
Connecting to namenode via http://namenode:9870/fsck?ugi=etl&files=1&blocks=1&racks=1&path=%2Fd
FSCK started by etl (auth:SIMPLE) from /10.0.0.9 for path /d at Sat Jan 31 09:30:00 UTC 2026

/d <dir>
/d/a 1 bytes, b.csv 300 bytes, replicated: replication=2, 2 block(s):  OK
0. ${POOL}:blk_1073741825_1001 len=200 Live_repl=2  [/dc/r1/10.0.0.1:9866, /dc/r2/10.0.0.2:9866]
1. ${POOL}:blk_1073741826_1002 len=100 Live_repl=2  [/dc/r1/10.0.0.3:9866, /dc/r2/10.0.0.2:9866]

/d/coded.csv 150 bytes, erasure-coded: policy=XOR-2-1-1024k, 1 block(s):  OK
0. ${POOL}:blk_-9223372036854775792_1003 len=150 Live_repl=2  [blk_-9223372036854775792:/dc/r1/10.0.0.1:9866, blk_-9223372036854775790:/dc/r2/10.0.0.2:9866]

/d/empty.csv 0 bytes, replicated: replication=2, 0 block(s):  OK

/d/link <symlink>
/d/lost.csv 10 bytes, replicated: replication=1, 1 block(s): 
/d/lost.csv: CORRUPT blockpool ${POOL} block blk_1073741827
 MISSING 1 blocks of total size 10 B
0. ${POOL}:blk_1073741827_1004 len=10 MISSING!

/d/old.csv 20 bytes, 1 block(s):  Under replicated ${POOL}:blk_1073741828_1005. Target Replicas is 3 but found 1 replica(s).
 Replica placement policy is violated for ${POOL}:blk_1073741828_1005. Block should be additionally replicated on 1 more rack(s).
0. ${POOL}:blk_1073741828_1005 len=20 repl=1 [/dc/r1/10.0.0.3:50010]

/d/open.csv 5 bytes, replicated: replication=1, 1 block(s), OPENFORWRITE:  OK

Under Construction Block:
0. ${POOL}:blk_1073741829_1006 len=5 Expected_repl=1  [/dc/r1/10.0.0.1:9866]

Status: CORRUPT
 Number of data-nodes:	3
The filesystem under path '/d' is CORRUPT
`;
const LS = `drwxr-xr-x   - etl supergroup          0 2026-01-31 09:30 hdfs://namenode:8020/d/k=v;1
-rw-r--r--+  3 etl domain users  300000000 2026-01-31 09:30 hdfs://namenode:8020/d/k=v;1/5 2026-01-31 09:30 a.csv
-rw-r--r--   3 etl supergroup          0 2026-01-31 09:30 hdfs://namenode:8020/d/_SUCCESS
`;
const S3 = `2026-01-31 09:30:00         10 a b+é.csv
2026-01-31 09:30:00          0 dir/
2026-01-31 09:30:00          0 dir
2026-01-31 09:30:00          7 dir//x\\y.jsonl
2026-01-31 09:30:00          5 Bytes and more.txt

Total Objects: 5
   Total Size: 22
`;

test("fsck gives blocks, hosts and racks", async () => {
  expect(await planOf(FSCK)).toEqual([
    "/d/a 1 bytes, b.csv 200 10.0.0.1 10.0.0.2",
    "/d/a 1 bytes, b.csv 100 10.0.0.3 10.0.0.2",
    "/d/coded.csv 150 10.0.0.1 10.0.0.2",
    "/d/empty.csv 0",
    "/d/lost.csv 10",
    "/d/old.csv 20 10.0.0.3",
    "/d/open.csv 5 10.0.0.1",
  ]);
  expect({ ...parseListing(FSCK).racks }).toEqual({
    "10.0.0.1": "/dc/r1",
    "10.0.0.2": "/dc/r2",
    "10.0.0.3": "/dc/r1",
  });
  const located = FSCK.replace(
    /(blk_-\d+:)?\/dc\/r\d\/([\d.:]+)/g,
    "$1DatanodeInfoWithStorage[$2,DS-1,DISK]",
  );
  expect(await planOf(`\ufeff${located.replaceAll("\n", "\r\n")}`)).toEqual(await planOf(FSCK));
});

test("an erasure-coded file is cut by its blocks, and has the hosts of their group", async () => {
  const coded = (name, policy, ...lengths) =>
    `/${name} ${lengths.reduce((a, b) => a + b)} bytes, erasure-coded: policy=${policy}, ${lengths.length} block(s):  OK\n` +
    lengths
      .map((length, n) => `${n}. BP-1:blk_-9_1 len=${length} Live_repl=1  [blk_-9:/r/h${n}:9866]\n`)
      .join("");
  const plain =
    "/c 150 bytes, replicated: replication=1, 1 block(s):  OK\n0. BP-1:blk_1_1 len=150 repl=1 [/r/h9:9866]";
  expect(
    await planOf(coded("a", "RS-3-2-1024k", 300, 150) + coded("b", "XOR-2-1-1024k", 180) + plain),
  ).toEqual([
    ...["/a 100 h0", "/a 100 h0", "/a 100 h0", "/a 100 h1", "/a 50 h1"],
    ...["/b 100 h0", "/b 80 h0", "/c 150 h9"],
  ]);
  const group = 6 * 2 ** 27;
  expect(await planOf(coded("a", "RS-6-3-1024k", group, group))).toHaveLength(12);
  expect(await planOf(coded("a", "RS-LEGACY-6-3-1024k", group))).toEqual(Array(6).fill(`/a ${2 ** 27} h0`));
});

test("a listed key that ends in a slash and holds data gives a notice", async () => {
  const lines = ["0 empty/", "5 full/", "1 full/a.csv"].map((line) => `2026-01-31 09:30:00          ${line}`);
  const notices = [];
  const fs = new ListedFileSystem(parseListing(lines.join("\n")));
  expect(await text.listFiles("/", { fs, onNotice: (notice) => notices.push(notice) })).toHaveLength(1);
  expect(notices).toMatchObject([{ code: "SKIPPED_NAME", path: "/full/" }]);
});

test("the output of fsck for a second path is read too", async () => {
  expect(await planOf(FSCK + FSCK.replaceAll(/^\/d/gm, "/e"))).toHaveLength(14);
});

test("URLs and keys stay whole", async () => {
  const path = "hdfs://namenode:8020/d/k=v;1/5 2026-01-31 09:30 a.csv";
  for (const input of ["/", "hdfs://namenode:8020/d/", "hdfs://namenode:8020/d/*/*.csv"])
    expect(await planOf(LS, input)).toEqual(
      [2 ** 27, 2 ** 27, 3e8 - 2 ** 28].map((length) => `${path} ${length}`),
    );
  expect(await planOf(S3)).toEqual(["/Bytes and more.txt 5", "/a b+é.csv 10", "/dir//x\\y.jsonl 7"]);
  const files = ["file:///a/b", "file:/a/c", "s3://b/a.csv", "s3a://key:se/cret@c/a.csv"].map((path) => ({
    path,
    length: 1,
  }));
  expect((await planOf(JSON.stringify({ files }))).sort()).toEqual([
    "file:///a/b 1",
    "file:/a/c 1",
    "s3://b/a.csv 1",
    "s3a://c/a.csv 1",
  ]);
});

test.each([
  [FSCK.replace("len=100", "size=100"), 8, /hdfs fsck PATH/],
  [FSCK.replace(/^1\. .*\n/m, ""), 6, /blocks are left out/],
  [LS.replace("300000000", "286.1 M"), 2, /without -h/],
  [`Found 3 items\n${LS}`, 2, /Add -R/],
  [`${S3}An error occurred (AccessDenied)\n`, 9, /aws s3 ls/],
  [S3.replace("        10", "  10 Bytes"), 1, /without --human-readable/],
  [`${" ".repeat(27)}PRE dir/\n${S3}`, 1, /Add --recursive/],
  ["\nname,size\na,1\n", 2, /Give it as JSON/],
])("a line that cannot be understood is an error with its number: %#", async (listing, line, remedy) => {
  const { status, stderr } = await cli(["plan", "--listing", "-"], { input: listing });
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(new RegExp(`^inputformat: standard input, line ${line}: .*${remedy.source}.*\n$`)),
  ]);
});

test.each([
  ["that its blocks do not hold", FSCK.replace("b.csv 300 ", "b.csv 30000 ")],
  ["of too many blocks", `/a ${"9".repeat(23)} bytes, 2 block(s):  OK\n`],
])("fsck's line for a size %s is refused", (_, listing) => {
  expect(() => parseListing(listing)).toThrow(/line \d/i);
});

test("a damaged listing gives a plan or an InputError", () =>
  forSeeds(300, async ({ pick, below }) => {
    const good = pick([FSCK, LS, S3]);
    const at = below(good.length);
    const listing =
      good.slice(0, at) +
      pick(["", "\n", " ", "0", "/", "[", "9".repeat(20), good.slice(below(good.length))]) +
      good.slice(at + below(pick([2, 80])));
    await planOf(listing).catch((error) => expect(error.name, listing).toBe("InputError"));
  }));

test.each([LS, S3, JSON.stringify({ files: [{ path: "s3://b/a.csv", length: 1e9 }] })])(
  "without hosts, nothing is said about locality: %#",
  async (listing) => {
    for (const engine of ["hadoop", "spark"]) {
      const comparison = await comparePlans(text, "/", {
        fs: new ListedFileSystem(parseListing(listing)),
        engine,
        html: true,
      });
      const { stdout } = await cli(["compare", "--listing", "-", "--engine", engine, "--nodes", "40"], {
        input: listing,
      });
      expect(stdout).toContain("40 nodes");
      const { html, ...rest } = comparison;
      expect(
        stdout + JSON.stringify(rest) + html.replace(/<style>.*<\/style>|style="[^"]*"/gs, ""),
      ).not.toMatch(/local|rack|skew|replica/i);
    }
  },
);

test("a folder of mixed formats is planned, compared and measured, each file by its own format", async () => {
  const root = folder({
    "a.CSV": 'id,note\n1,"a\nb"\n',
    "b.jsonl": "1\n2\n",
    "c.xml": "<a><b/></a>",
    README: "a\nb\nc\n",
  });
  expect(JSON.parse((await cli(["compare", root, "--measure", "--json"])).stdout).plans[0]).toMatchObject({
    splits: 4,
    records: 7,
    flags: [],
  });
  expect(jsonLines((await cli(["plan", "--listing", file(S3), "--json"])).stdout)).toHaveLength(3);
});
