export default {
  entry: {
    index: "packages/inputformat/src/index.ts",
    testkit: "packages/inputformat/src/testkit.ts",
    "built-in.format": "packages/cli/src/built-in.format.ts",
    worker: "packages/inputformat/src/worker.ts",
    cli: "packages/cli/src/start.ts",
    "records.job": "packages/cli/src/records.job.ts",
  },
  fixedExtension: false,
  dts: true,
  logLevel: "warn",
};
