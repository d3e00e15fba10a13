import { availableParallelism } from "node:os";

const project = (name, include) => ({
  test: { name, include: [include], testTimeout: 60_000, hookTimeout: 180_000 },
});

export default {
  test: {
    // Many tests wait on servers and timers, so there is room for a file on every core, and one more.
    maxWorkers: availableParallelism() + 1,
    projects: [project("unit", "packages/*/src/**/*.test.ts"), project("e2e", "test/*.test.ts")],
  },
};
