// What the TypeScript compiler leaves undone.
const { chmodSync, cpSync } = require("node:fs");
const { join } = require("node:path");

chmodSync(join(__dirname, "../dist/cli/main.js"), 0o755);
cpSync(join(__dirname, "../site/assets"), join(__dirname, "../dist/site/assets"), { recursive: true });
