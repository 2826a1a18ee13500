module.exports = {
  roots: ["<rootDir>/test"],
  testMatch: ["**/*.test.ts"],
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022" } }] },
  transformIgnorePatterns: ["/node_modules/", "/dist/"],
  // Tests start the real Pulumi engine, and none of them measures time.
  testTimeout: 900_000,
};
