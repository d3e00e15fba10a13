import { availableParallelism } from "node:os";

// No test may ask a cloud's metadata address for keys.
const env = { AWS_EC2_METADATA_DISABLED: "true" };
// Node loads the built package, as it does an installed one.
const server = { deps: { external: [/\/dist\//] } };
const tags = [{ name: "spark", description: "Starts Spark or Hadoop in a JVM.", timeout: 240_000 }];
const project = (name, include) => ({
  test: {
    name,
    env,
    server,
    tags,
    setupFiles: ["test/support/quiet.ts"],
    include: [include],
    testTimeout: 60_000,
    hookTimeout: 180_000,
  },
});

export default {
  test: {
    // Many tests wait on servers and timers, so there is room for a file on every core, and one more.
    maxWorkers: availableParallelism() + 1,
    projects: [project("unit", "packages/*/src/**/*.test.ts"), project("e2e", "test/*.test.ts")],
  },
};
