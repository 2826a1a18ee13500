// What the TypeScript compiler leaves undone.
const { chmodSync } = require("node:fs");
const { join } = require("node:path");

chmodSync(join(__dirname, "../dist/cli/main.js"), 0o755);
