// These take half of the tests' time, and would take CI far past 25 minutes on two cores. `npm run test:full` has them.
const ONLY_IN_FULL_RUN = [
  "cli/{on-snowflake,script}",
  "cli/pulumi/{fleet,interruption}",
  "compiler/{changed-attributes,plan}",
  "compiler/deployment/{additions,changes,drift,landed-rows,random-edits,script}",
  "compiler/deployment/edits/{readings,refusals,renames}",
  "compiler/loaders/{cost,faults,new-stream,order-of-arrival}",
  "compiler/snapshots/run-by-run",
  "components/{administered,by-hand,depends-on,engine,outputs,random-deployments,read-only}",
  "local/provider/handed-over",
  "operations/{adopt,controls,init,init-files,scenarios}",
  "operations/files/csv",
];

module.exports = {
  roots: ["<rootDir>/test"],
  testMatch: [
    "**/*.test.ts",
    ...(process.env.DV_TEST_FULL ? [] : ONLY_IN_FULL_RUN.map((files) => `!**/test/${files}.test.ts`)),
  ],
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
