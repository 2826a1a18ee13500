// Installs and builds whatever a checkout lacks, so that `npm start` and `npm test` work on a fresh clone.
const { execSync } = require("node:child_process");
const { statSync } = require("node:fs");
const { join } = require("node:path");

const root = join(__dirname, "..");
const modifiedAt = (file) => statSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const run = (command) => execSync(command, { cwd: root, stdio: ["ignore", process.stderr, process.stderr] });

try {
  // An installation ends with a build.
  const isInstalled = modifiedAt("node_modules/.package-lock.json") >= modifiedAt("package-lock.json");
  run(isInstalled ? "npm run build" : "npm ci --include=dev");
} catch {
  process.exitCode = 1; // npm has already said why.
}
