// usage: npm run bench -- [--only REGEXP] [--megabytes 256] [--runs 5] [--all-peers] [--ten-times] [--serial] [--data FOLDER]
import { availableParallelism, machine } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { CASES, checkSums } from "./cases.mjs";
import { ensureInput } from "./data.mjs";
import { measure, race } from "./measure.mjs";

const { values: flags } = parseArgs({
  options: {
    only: { type: "string", default: "" },
    megabytes: { type: "string", default: "256" },
    runs: { type: "string", default: "5" },
    "all-peers": { type: "boolean" },
    "ten-times": { type: "boolean" },
    serial: { type: "boolean" },
    data: { type: "string", default: join(import.meta.dirname, "data") },
  },
});
const [size, rounds] = [Number(flags.megabytes), Number(flags.runs)];
const cases = CASES.filter(({ name }) => new RegExp(flags.only).test(name));
const ourSeconds = new Map();

const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const figures = ({ seconds, megabytes }) => [seconds.toFixed(2), megabytes.toFixed(0)];

function table(...titles) {
  console.log();
  row(...titles);
  row(...titles.map((title) => (title === "case" || title === "peer" ? "---" : "--:")));
}

console.log(
  `Node ${process.version}, ${availableParallelism()} ${machine()} cores, ${size} MB, best of ${rounds}`,
);
table("case", "our s", "our MB", "peer", "its s", "its MB", "ratio", "target");
for (const {
  name,
  input,
  peerInput = input,
  ours,
  peers = {},
  target,
  limit,
  check = checkSums,
  start,
  megabytes = size,
} of cases) {
  const inputOf = (who) => ensureInput(flags.data, who === "inputformat" ? input : peerInput, megabytes);
  const service = await start?.();
  if (start && !service) continue;
  const chosen = Object.entries(peers).slice(0, flags["all-peers"] ? undefined : 1);
  const contenders = [["inputformat", ours], ...chosen].map(([who, argsFor]) => [
    who,
    argsFor(inputOf(who).path, service?.url),
  ]);
  const [us, ...others] = race(contenders, rounds, (printed, who) =>
    check(printed, inputOf(who).answer, who),
  );
  service?.stop();
  ourSeconds.set(name, us.seconds);
  if (others.length === 0) row(name, ...figures(us), "", "", "", "", "");
  for (const [index, peer] of others.entries()) {
    const ratio = peer.seconds / us.seconds;
    const [goal, isMissed] = limit ? [`${limit} s`, us.seconds >= limit] : [target, ratio < target];
    const verdict = index > 0 || !goal ? "" : `${goal}${isMissed ? " missed" : ""}`;
    row(name, ...figures(us), peer.name, ...figures(peer), ratio.toFixed(2), verdict);
  }
}

const growing = cases.filter(({ grows }) => grows);
if (flags.serial) table("case", "start-up", "listing", "walk", "merge");
for (const { name, input, ours } of flags.serial ? growing.filter(({ check }) => !check) : []) {
  const { path } = ensureInput(flags.data, input, size);
  const [, , job, , ...more] = ours(path);
  const params = more.filter((word) => word.includes("="));
  const tiny = ensureInput(flags.data, input, 0.001).path;
  const [startUp] = race([["tiny input", ours(tiny)]], rounds, () => {});
  const tries = Array.from({ length: rounds }, () =>
    JSON.parse(measure([join(import.meta.dirname, "serial.mjs"), job, path, ...params]).printed),
  );
  const steps = Object.keys(tries[0]).map((step) => Math.min(...tries.map((seconds) => seconds[step])));
  row(
    name,
    ...[startUp.seconds, ...steps].map((seconds) => `${Math.round((100 * seconds) / ourSeconds.get(name))}%`),
  );
}

if (flags["ten-times"]) table("case", "our s", "our MB", "times as long", "peer", "its s", "ratio");
for (const { name, input, ours, peers, check = checkSums } of flags["ten-times"] ? growing : []) {
  const { path, answer } = ensureInput(flags.data, input, size * 10);
  const chosen = Object.entries(peers).slice(0, name.startsWith("fields") ? 1 : 0);
  const contenders = [["inputformat", ours], ...chosen].map(([who, argsFor]) => [who, argsFor(path)]);
  const [us, peer] = race(contenders, Math.min(rounds, 2), (printed) => check(printed, answer));
  const versus = peer
    ? [peer.name, peer.seconds.toFixed(2), (peer.seconds / us.seconds).toFixed(2)]
    : ["", "", ""];
  row(name, ...figures(us), (us.seconds / ourSeconds.get(name)).toFixed(1), ...versus);
}
