// usage: npm run bench -- [--only REGEXP] [--megabytes 256] [--runs 5] [--all-peers] [--data FOLDER]
import assert from "node:assert";
import { spawnSync } from "node:child_process";
import { availableParallelism, machine } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { CASES, checkSums } from "./cases.mjs";
import { ensureInput } from "./data.mjs";

const { values: flags } = parseArgs({
  options: {
    only: { type: "string", default: "" },
    megabytes: { type: "string", default: "256" },
    runs: { type: "string", default: "5" },
    "all-peers": { type: "boolean" },
    data: { type: "string", default: join(import.meta.dirname, "data") },
  },
});

/** Times a whole process. */
function measure(args) {
  const preload = ["--require", join(import.meta.dirname, "peak-memory.cjs")];
  const startedAt = performance.now();
  const { status, output } = spawnSync(process.execPath, [...preload, ...args], {
    stdio: ["ignore", "pipe", "inherit", "pipe"],
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  const seconds = (performance.now() - startedAt) / 1000;
  assert.strictEqual(status, 0, `failed: node ${args.join(" ")}`);
  return { seconds, megabytes: (output[3] * 1024) / 1e6, printed: output[1] };
}

/** Runs the contenders in turn, and keeps each one's best time and worst memory. */
function race(contenders, check) {
  const results = contenders.map(([name]) => ({ name, seconds: Infinity, megabytes: 0 }));
  for (let round = 0; round < Number(flags.runs); round++) {
    for (const [index, [, args]] of contenders.entries()) {
      const { seconds, megabytes, printed } = measure(args);
      check(printed);
      results[index].seconds = Math.min(results[index].seconds, seconds);
      results[index].megabytes = Math.max(results[index].megabytes, megabytes);
    }
  }
  return results;
}

const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const figures = ({ seconds, megabytes }) => [seconds.toFixed(2), megabytes.toFixed(0)];

console.log(
  `Node ${process.version}, ${availableParallelism()} ${machine()} cores, ${flags.megabytes} MB, best of ${flags.runs}\n`,
);
row("case", "our s", "our MB", "peer", "its s", "its MB", "ratio", "target");
row("---", "--:", "--:", "---", "--:", "--:", "--:", "--:");
for (const known of CASES.filter(({ name }) => new RegExp(flags.only).test(name))) {
  const { name, input, ours, peers = {}, target, check = checkSums } = known;
  const { path, answer } = ensureInput(flags.data, input, Number(flags.megabytes));
  const chosen = Object.entries(peers).slice(0, flags["all-peers"] ? undefined : 1);
  const service = await known.start?.();
  if (known.start && !service) continue;
  const contenders = [["inputformat", ours], ...chosen].map(([who, argsFor]) => [
    who,
    argsFor(path, service?.url),
  ]);
  const [us, ...others] = race(contenders, (printed) => check(printed, answer));
  service?.stop();
  if (others.length === 0) row(name, ...figures(us), "", "", "", "", "");
  for (const [index, peer] of others.entries()) {
    const ratio = peer.seconds / us.seconds;
    const verdict = index > 0 ? "" : `${target}${ratio < target ? " missed" : ""}`;
    row(name, ...figures(us), peer.name, ...figures(peer), ratio.toFixed(2), verdict);
  }
}
