export default { test: { testTimeout: 60_000, hookTimeout: 180_000 } };
