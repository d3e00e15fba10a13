// Reports the process's peak memory in KiB. On Linux, `maxRSS` may be that of the parent from which it was forked.
const { readFileSync, writeSync } = require("node:fs");

const peak = () =>
  process.platform === "linux"
    ? /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]
    : process.resourceUsage().maxRSS;
if (require("node:worker_threads").isMainThread) process.on("exit", () => writeSync(3, String(peak())));
