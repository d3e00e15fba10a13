import { availableParallelism } from "node:os";
import { BaseSequencer } from "vitest/node";

const env = {
  // No test may ask a cloud's metadata address for keys.
  AWS_EC2_METADATA_DISABLED: "true",
  // Node reads extra certificates in each of the many processes that tests start, and only npm needs them.
  NODE_EXTRA_CA_CERTS: "",
  INPUTFORMAT_NPM_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? "",
};
// Node loads the built package, as it does an installed one.
const server = { deps: { external: [/\/dist\//] } };
const tags = [
  {
    name: "slow",
    description: "Starts Spark, Hadoop or Ceph, or builds the package anew.",
    timeout: 240_000,
  },
];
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

/** Vitest starts with the largest files. These take long for their size, and would leave cores idle at the end. */
const SLOW =
  /\/(package|docs|pool|redis|report|guesses|cases|hadoop-records|faults|huge-blocks|many-files|long-gaps|stored|runtimes|examples)\.test\.ts$/;

class SlowFirst extends BaseSequencer {
  async sort(files) {
    return (await super.sort(files)).sort((a, b) => SLOW.test(b.moduleId) - SLOW.test(a.moduleId));
  }
}

export default {
  test: {
    // Many tests wait on servers and timers, so there is room for a file on every core, and one more.
    maxWorkers: availableParallelism() + 1,
    // Many tests start processes, and a passing run need not list each of them as slow.
    slowTestThreshold: 60_000,
    sequence: { sequencer: SlowFirst },
    projects: [project("unit", "packages/*/src/**/*.test.ts"), project("e2e", "test/*.test.ts")],
  },
};
