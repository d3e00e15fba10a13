/** The package as users get it: packed, or from git, and installed in another folder. */
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { run } from "./support/cli.ts";
import { folder, ROOT } from "./support/files.ts";

const job = (column) => `import { CsvInputFormat, defineJob } from "inputformat";
export default defineJob({
  format: new CsvInputFormat({ columns: ["city", "cents"] }),
  map({ value }, emit) { emit(value.${column}, Number(value.cents)); },
  reduce: (a, b) => a + b,
});`;

const env = {
  ...process.env,
  NODE_EXTRA_CA_CERTS: process.env.INPUTFORMAT_NPM_CA_CERTS,
  npm_config_audit: "false",
  npm_config_prefer_offline: "true",
};

async function succeed(program, args, cwd) {
  const result = await run(program, args, { cwd, env });
  expect(result.status, result.stdout + result.stderr).toBe(0);
  return result.stdout;
}

/** Copies the working tree, with changes that have not been committed. */
async function copyOfTree() {
  const checkout = folder();
  const files = await succeed(
    "git",
    ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"],
    ROOT,
  );
  const deleted = (await succeed("git", ["ls-files", "-z", "--deleted"], ROOT)).split("\0");
  for (const name of files.split("\0").filter((path) => !deleted.includes(path)))
    cpSync(join(ROOT, name), join(checkout, name));
  return checkout;
}

const SOURCES = {
  async tarball() {
    const destination = folder();
    // A build would replace `dist`, which other tests are using. The install from git covers that script.
    await succeed("npm", ["pack", "--ignore-scripts", "--pack-destination", destination], ROOT);
    return join(destination, readdirSync(destination)[0]);
  },
  async git() {
    const checkout = await copyOfTree();
    const identity = [
      "-c",
      "user.name=test",
      "-c",
      "user.email=test@example.invalid",
      "-c",
      "commit.gpgsign=false",
    ];
    for (const args of [["init"], ["add", "."], [...identity, "commit", "-m", "test"]])
      await succeed("git", args, checkout);
    return `git+file://${checkout}`;
  },
};

describe("installed from a tarball", () => testInstall("tarball"));
describe("installed from git", { tags: ["slow"] }, () => testInstall("git"));

function testInstall(source) {
  const app = folder({
    "package.json": '{ "type": "module" }',
    "orders.csv": "city,cents\nOslo,1\nOslo,2\n",
    "sales.job.ts": job("city"),
    "misspelt.job.ts": job("town"),
  });
  let installed;
  beforeAll(async () => {
    installed = await run("npm", ["install", await SOURCES[source](), "@types/node@20"], {
      cwd: app,
      env,
    });
  });

  test("it has no script for npm to run or to warn about", () => {
    expect(installed).toMatchObject({ status: 0, stderr: expect.not.stringContaining("install-scripts") });
    expect(
      JSON.parse(readFileSync(join(app, "node_modules/inputformat/package.json"), "utf8")).scripts,
    ).not.toHaveProperty("prepare");
  });

  test("the command runs a job", async () => {
    expect(await succeed("npx", ["--no", "inputformat", "run", "sales.job.ts", "orders.csv"], app)).toBe(
      '{"key":"Oslo","value":3}\n',
    );
  });

  test.each([
    ["module", 'import { runJob } from "inputformat";'],
    ["commonjs", 'const { runJob } = require("inputformat");'],
  ])("a %s runs a job", async (type, top) => {
    const code = `${top} runJob("sales.job.ts", "orders.csv").then(({ results }) => console.log(results.get("Oslo")));`;
    expect(await succeed("node", [`--input-type=${type}`, "-e", code], app)).toBe("3\n");
  });

  test("Redis without its packages gives the install command", async () => {
    const { status, stderr } = await run(
      "npx",
      ["--no", "inputformat", "worker", "sales.job.ts", "--redis", "redis://127.0.0.1:1"],
      { cwd: app },
    );
    expect([status, stderr]).toEqual([1, expect.stringContaining("npm install bullmq ioredis")]);
  });

  test("the job compiles, and a misspelt column does not", async () => {
    const tsc = [
      join(ROOT, "node_modules/typescript/bin/tsc"),
      "--noEmit",
      "--strict",
      "--module",
      "nodenext",
    ];
    await succeed("node", [...tsc, "sales.job.ts"], app);
    expect((await run("node", [...tsc, "misspelt.job.ts"], { cwd: app })).stdout).toContain(
      "Property 'town' does not exist",
    );
  });
}
