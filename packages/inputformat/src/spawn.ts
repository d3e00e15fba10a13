export { spawnAhead } from "@inputformat/runner/spawn";
