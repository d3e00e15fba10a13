// Times, in seconds, the steps of a job that run on one thread only. usage: serial.mjs JOB INPUT [PARAM=VALUE…]
import { CsvInputFormat, JsonInputFormat, runJob, TextInputFormat, XmlInputFormat } from "../dist/index.js";

const FORMATS = {
  csv: new CsvInputFormat(),
  json: new JsonInputFormat(),
  jsonl: new JsonInputFormat(),
  xml: new XmlInputFormat(),
};
const [job, input, ...pairs] = process.argv.slice(2);
const params = Object.fromEntries(pairs.map((pair) => pair.split("=")));
const format = FORMATS[input.split(".").at(-1)] ?? new TextInputFormat();

async function timed(work) {
  const before = [performance.now(), performance.eventLoopUtilization()];
  const value = await work();
  return {
    value,
    seconds: (performance.now() - before[0]) / 1000,
    busy: performance.eventLoopUtilization(before[1]).active / 1000,
  };
}

const listing = await timed(() => format.listFiles(input));
format.listFiles = async () => listing.value;
const walk = await timed(() => format.getSplits(input, { maxSize: 2 ** 22 }));
// With the plan in hand, what keeps the calling thread busy is handing out tasks and merging their results.
const partsPerTask = Math.ceil(walk.value.length / 64);
const splits = Array.from({ length: Math.ceil(walk.value.length / partsPerTask) }, (_, index) => {
  const parts = walk.value.slice(index * partsPerTask, (index + 1) * partsPerTask);
  return { parts, hosts: [], length: parts.reduce((sum, { length }) => sum + length, 0) };
});
await runJob(job, splits.slice(0, 1), { workers: 1, params });
const merge = await timed(() => runJob(job, splits, { workers: 1, params }));
console.log(JSON.stringify({ listing: listing.seconds, walk: walk.seconds, merge: merge.busy }));
