export default {
  entry: {
    index: "packages/inputformat/src/index.ts",
    worker: "packages/inputformat/src/worker.ts",
    cli: "packages/cli/src/main.ts",
    "records.job": "packages/cli/src/records.job.ts",
  },
  fixedExtension: false,
  dts: true,
  logLevel: "warn",
};
