module.exports = {
  roots: ["<rootDir>/test"],
  testMatch: ["**/*.test.ts"],
  globalSetup: "<rootDir>/test/support/quick-pulumi.ts",
  testSequencer: "<rootDir>/test/support/sequencer.js",
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022" } }] },
  transformIgnorePatterns: ["/node_modules/", "/dist/"],
  // Pulumi keeps its protocol classes in a global, which later test files go on using.
  testEnvironmentOptions: { globalsCleanup: "off" },
  // Tests start the real Pulumi engine, and none of them measures time.
  testTimeout: 900_000,
  maxWorkers: "100%",
  workerIdleMemoryLimit: "1500MB",
};
