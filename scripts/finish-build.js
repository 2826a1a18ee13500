// What the TypeScript compiler leaves undone.
const { chmodSync, cpSync, statSync } = require("node:fs");
const { join } = require("node:path");

// What is up to date stays untouched, since tests may be reading it.
const modifiedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const filter = (from, to) => statSync(from).isDirectory() || modifiedAt(from) > modifiedAt(to);

chmodSync(join(__dirname, "../dist/cli/main.js"), 0o755);
cpSync(join(__dirname, "../site/assets"), join(__dirname, "../dist/site/assets"), { recursive: true, filter });
