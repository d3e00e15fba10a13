import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BIN, cli, jsonLines, shell, start } from "./support/cli.ts";
import { file, folder, jobFile } from "./support/files.ts";

const cwd = folder({
  "orders.csv": 'city,cents\n"Os\nlo",1\nLima,2\nLima,3\n',
  "lines.txt": "a\tb\nc\n",
  "many.txt": "a line of text\n".repeat(300_000),
  "short.csv": "city,cents\n1,2\n3\n",
  "open.csv": 'a,b\n1,"2\n',
  "title.csv": "Report\na,b\n1,2\n3,4\n",
  "latin1.txt": Buffer.from("ok\ncaf\xe9\n", "latin1"),
  "log.mjs": "export default { map({ key }) { if (key % 150 === 0) console.log(key); } };",
  "nan.mjs": "export default { map: (_, emit) => emit(0 / 0) };",
  "throws.mjs": "export default { map() { null.x; } };",
  "sum.ts": `import { CsvInputFormat, defineJob } from "inputformat";
    export default ({ times = "1" }) => defineJob({
      format: new CsvInputFormat(),
      map({ value }, emit) { emit(value.city, Number(value.cents) * Number(times)); },
      reduce: (a, b) => a + b,
    });`,
});
const run = (line) => shell(`inputformat ${line}`, { cwd });

test.each([
  [
    "read lines.txt",
    `{"key":0,"value":"a\\tb","path":"${cwd}/lines.txt"}\n{"key":4,"value":"c","path":"${cwd}/lines.txt"}\n`,
  ],
  ["read orders.csv --values --columns cents --max-size 3", '{"cents":"1"}\n{"cents":"2"}\n{"cents":"3"}\n'],
  ["read lines.txt --text --delimiter '\\t'", "a\nb\nc\n\n"],
  ["read lines.txt --values --format csv --no-header --ragged", '["a","b"]\n["c",""]\n'],
  ["read title.csv --values --header x,y --skip-rows 3", '{"x":"3","y":"4"}\n'],
  ["read open.csv --values --quote false", '{"a":"1","b":"\\"2"}\n'],
  ["count '*[sy].txt'", "300002\n"],
  ["run sum.ts orders.csv --param times=2", '{"key":"Os\\nlo","value":2}\n{"key":"Lima","value":10}\n'],
  [
    "plan orders.csv --max-size 20 --json | tail -1 | inputformat run sum.ts --splits -",
    '{"key":"Lima","value":5}\n',
  ],
  ["plan orders.csv --max-size 2 --json | inputformat count --splits -", "3\n"],
  ["plan many.txt --max-size 1M | tail -1", "5 splits, 4.3 MiB\n"],
  ["read - --format csv --values --columns cents < orders.csv | tail -1", '{"cents":"3"}\n'],
  ["count <(cat many.txt) lines.txt", "300002\n"],
  ["run log.mjs many.txt | (sleep 2; wc -l)", "30000\n"],
  ["read many.txt --text | head -1", "a line of text\n"],
])("%s", async (line, stdout) => expect(await run(line)).toEqual({ status: 0, stdout, stderr: "" }));

test.each([
  ["count gone.csv", 1, /gone\.csv: No such file/],
  ["count short.csv", 1, /short\.csv, line 3: .* --ragged /],
  ["count open.csv", 1, /open\.csv, line 2: .* --no-quote /],
  ["count title.csv", 1, /title\.csv: .* --skip-rows 1\./],
  ["count latin1.txt", 1, /latin1\.txt, line 2: .*encoding/],
  ["run sum.ts short.csv", 1, /short\.csv, line 3: .* `ragged: true` /],
  ["run throws.mjs lines.txt", 1, /lines\.txt, line 1: .*TypeError.*throws\.mjs:1/],
  ["run gone.ts lines.txt", 1, /gone\.ts: Cannot read/],
  ["count --splits lines.txt", 1, /lines\.txt, line 1: This is not a split/],
  ["read lines.txt > /dev/full", 1, /Cannot write to standard output/],
  ["count --splits - < /dev/null", 1, /no splits/],
  ["run nan.mjs lines.txt", 1, /cannot hold NaN/],
  ["run lines.txt sum.ts", 1, /order of the arguments/],
  ["run file://./sum.ts lines.txt", 2, /must be a local file/],
  ["count lines.txt --plugin file://host/a.js", 2, /must be a local file/],
  ["count lines.txt --format file://host/a.js", 2, /must be a local file/],
  ["count", 2, /Give either the input/],
  ["count lines.txt --ragged", 2, /--format csv/],
  ["count lines.txt orders.csv", 2, /mixes text .* and csv/],
  ["count lines.txt --format orc", 2, /no format "orc"/],
  ["count lines.txt --max-record-bytes 0", 2, /--max-record-bytes must be/],
])("%s ends with status %i and one message", async (line, status, message) => {
  const result = await run(line);
  expect(result).toMatchObject({ status, stdout: "", stderr: expect.stringMatching(message) });
  expect(result.stderr).toMatch(/^inputformat: .*\n$/);
});

test.each(["", "nonsense", "count x --nonsense", "count x --max-size big"])(
  "%j is wrong usage",
  async (line) => {
    expect(await run(line)).toMatchObject({ status: 2, stdout: "" });
  },
);

test("every command's help has an example", async () => {
  const commands = [...(await run("--help")).stdout.matchAll(/^ {2}(\w+) [[<]/gm)].map(([, name]) => name);
  expect(commands).toContain("plan");
  for (const name of commands.filter((command) => command !== "help")) {
    expect((await run(`${name} --help`)).stdout).toMatch(new RegExp(`Examples?:\\n {2}inputformat ${name} `));
  }
});

test("values that JSON.stringify would lose are printed", async () => {
  const job = jobFile(
    "map(_, emit) { emit({ big: 2n ** 64n, map: new Map([[1, new Set([2])]]), bytes: Buffer.from('hi') }); emit(undefined); }",
  );
  expect((await cli(["run", job, file("x")])).stdout).toBe(
    '{"big":18446744073709551616,"map":{"1":[2]},"bytes":{"base64":"aGk="}}\nnull\n',
  );
});

test("planned splits are JSON with absolute paths", async () => {
  expect(jsonLines((await run("plan lines.txt --json")).stdout)).toMatchObject([
    { path: join(cwd, "lines.txt"), start: 0, length: 6, hosts: [] },
  ]);
});

test("Ctrl-C ends a job without _SUCCESS", async () => {
  const out = join(folder(), "out");
  const job = jobFile(
    "setup() { console.log('started'); }, map: () => new Promise((go) => setTimeout(go, 50))",
  );
  const { child, done } = start("node", [BIN, "run", job, "many.txt", "--out", out], { cwd });
  await once(child.stdout, "readable");
  child.kill("SIGINT");
  expect(await done).toMatchObject({ status: 130, stderr: expect.stringContaining("incomplete") });
  expect(existsSync(join(out, "_SUCCESS"))).toBe(false);
});

test.runIf(process.platform === "linux")("a terminal gets a bar with speed and time left", async () => {
  const { stdout } = await shell(`script -qec 'node ${BIN} count many.txt' /dev/null`, { cwd });
  expect(stdout).toMatch(/% .* of 4\.3 MiB .*B\/s .* left[\s\S]*300000/);
});

test("a tag that matches nothing is pointed out", async () => {
  const result = await cli(["count", file("<a><b/></a>", "a.xml"), "--tag", "B"]);
  expect(result).toEqual({
    status: 0,
    stdout: "0\n",
    stderr: expect.stringMatching(/No element is named "B".* --tag/),
  });
});

test.each(["pipe", "- < <(sleep 5 2>&-)"])("SIGTERM ends a wait on %s", async (input) => {
  const line = `mkfifo pipe; timeout --preserve-status -k 3 1 node ${BIN} count ${input}`;
  expect(await shell(line, { cwd: folder() })).toMatchObject({ status: 143, stdout: "" });
});

test("a named pipe is waited for", async () => {
  const line = "mkfifo pipe; (sleep 1; seq 3 > pipe) & inputformat count pipe";
  expect(await shell(line, { cwd: folder() })).toMatchObject({ status: 0, stdout: "3\n" });
});

test.each([
  ["a.csv", `a,b,c\n${"1,é,a few more words\n".repeat(8000)}`, ["--columns", "c,b"]],
  ["a.jsonl", '{"a":1,"b":"é"}\n'.repeat(8000), []],
  ["a.xml", `<d>${"<r>é, and more</r>".repeat(8000)}</d>`, []],
  ["a.txt", "é, and a few more words\n".repeat(8000), []],
])("%s reads the same where code generation or WebAssembly is turned off", async (name, content, flags) => {
  const args = ["read", join(folder({ [name]: content }), name), ...flags];
  const usual = await cli(args);
  expect(jsonLines(usual.stdout)).toHaveLength(8000);
  const env = { ...process.env, NODE_OPTIONS: "--disallow-code-generation-from-strings" };
  expect(await cli(args, { env })).toEqual(usual);
  expect(await cli(args, { env: { ...env, NODE_OPTIONS: "--jitless" } })).toMatchObject({
    status: 0,
    stdout: usual.stdout,
  });
});

test("a worker that dies as it starts is reported without a stack", async () => {
  const preload = 'if (!require("node:worker_threads").isMainThread) throw new Error("no threads");';
  const env = { ...process.env, NODE_OPTIONS: `--require ${join(folder({ "a.cjs": preload }), "a.cjs")}` };
  const { status, stderr } = await cli(["count", "orders.csv"], { cwd, env });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^inputformat: .*no threads.*\n$/)]);
});

test("CSV on a pipe that is read as lines gives a notice, and plain text none", async () => {
  const input = `id,note\n${'1,"two\nlines"\n'.repeat(20_000)}`;
  expect(await cli(["count", "-"], { input })).toEqual({
    status: 0,
    stdout: "40001\n",
    stderr: expect.stringMatching(/--format csv.*LOOKS_STRUCTURED/),
  });
  expect(await cli(["count", "-", "--format", "text"], { input })).toMatchObject({ stderr: "" });
  expect(await cli(["read", "-", "--text"], { input: "one\ntwo\n" })).toEqual({
    status: 0,
    stdout: "one\ntwo\n",
    stderr: "",
  });
});

test.each([
  ["--stats", "a.txt/counts.json", "ENOTDIR"],
  ["--bad-records", "x".repeat(300), "ENAMETOOLONG"],
  ["--stats", "logs", "EISDIR"],
  ["--bad-files", "new/", "EISDIR"],
])("%s refuses a place that cannot be a file, before the job runs", async (flag, path, code) => {
  const cwd = folder({ "a.txt": "a\n", "logs/b.txt": "b\n" });
  const { status, stdout, stderr } = await cli(["read", "a.txt", flag, path], { cwd });
  expect([status, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(
    new RegExp(`^inputformat: .*Cannot write .*${code}.* Give ${flag} another file.\\n$`),
  );
});
