/** Bun and Deno run the README's job, on threads. The rest of the suite runs only on Node. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { BIN, run } from "./support/cli.ts";
import { project, ROOT } from "./support/files.ts";
import { findProgram } from "./support/programs.ts";

const job = /^\/\/ sales\.job\.ts\n[^`]*/m.exec(readFileSync(join(ROOT, "README.md"), "utf8"))[0];
// The flags keep each from fetching anything.
const RUNTIMES = { bun: ["--no-install"], deno: ["run", "--allow-all", "--cached-only", "--no-lock"] };
const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1" };

for (const [name, flags] of Object.entries(RUNTIMES)) {
  test.runIf(findProgram(name))(
    `${name} gives what Node gives, from a plain file and from gzip`,
    async () => {
      const cwd = project({ "sales.job.ts": job });
      await run("node", [join(ROOT, "examples/sample-orders.mjs"), "orders.csv", "20000"], { cwd });
      writeFileSync(join(cwd, "orders.csv.gz"), gzipSync(readFileSync(join(cwd, "orders.csv"))));
      for (const input of ["orders.csv", "orders.csv.gz"]) {
        const args = [BIN, "run", "sales.job.ts", input, "--workers", "2"];
        const expected = await run("node", args, { cwd });
        expect(expected.stdout).toContain('{"key":"Oslo","value":2990000}');
        expect(await run(name, [...flags, ...args], { cwd, env })).toEqual(expected);
      }
    },
  );

  test.runIf(findProgram(name))(`${name} keeps the line breaks in a job's template literals`, async () => {
    const cwd = project({
      "job.ts": `export default { map(_: any, emit: any) { emit(\`\na\n  b \${emit.length * 0}\nc\n\`); } };`,
      "in.txt": "x\n",
    });
    const { stdout } = await run(name, [...flags, BIN, "run", "job.ts", "in.txt"], { cwd, env });
    expect(JSON.parse(stdout)).toBe("\na\n  b 0\nc\n");
  });

  test.runIf(findProgram(name))(`${name} runs jobs in a pool, and ends without closing it`, async () => {
    const cwd = project({
      "job.ts": "export default { open() {}, close() {}, map({ value }: any, emit: any) { emit(value); } };",
      "main.js": `import { createPool, runJob } from "inputformat";
        const pool = createPool({ workers: 2 });
        for (const text of ["a", "b", "c"]) console.log(...(await runJob("job.ts", new Blob([text]), { pool })).results);`,
    });
    expect(await run(name, [...flags, "main.js"], { cwd, env })).toEqual({
      status: 0,
      stdout: "a\nb\nc\n",
      stderr: "",
    });
  });
}
