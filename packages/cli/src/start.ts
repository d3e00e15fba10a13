/** The entry of the command line. */
import { spawnAhead } from "@inputformat/runner/spawn";

// A worker takes about as long to start as the rest of the command takes to load, so they overlap.
const [command, ...rest] = process.argv.slice(2);
if (
  ["read", "count", "run"].includes(command) &&
  !rest.some((word) => /^(-|-h|--help|--redis.*)$/.test(word))
) {
  spawnAhead(new URL("worker.js", import.meta.url));
}
await import("./main.ts");
