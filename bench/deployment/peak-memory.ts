// Usage: peak-memory.js SCRIPT ARGS. Prints the most megabytes that the script and its descendants held at one time.
import { execFileSync, spawn } from "node:child_process";

const SAMPLE_MS = 500;

function kilobytesUnder(root: number): number {
  const listing = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" }).trim().split("\n");
  const processes = listing.map((line) => line.trim().split(/\s+/).map(Number));
  const family = new Set([root]);
  for (const member of family) for (const [pid = 0, parent] of processes) if (parent === member) family.add(pid);
  return processes.reduce((sum, [pid = 0, , kilobytes = 0]) => sum + (family.has(pid) ? kilobytes : 0), 0);
}

let peak = 0;
const child = spawn(process.execPath, process.argv.slice(2), { stdio: ["ignore", process.stderr, process.stderr] });
const sampling = setInterval(() => (peak = Math.max(peak, kilobytesUnder(child.pid ?? 0))), SAMPLE_MS);
child.once("close", (status) => {
  clearInterval(sampling);
  console.log(Math.round(peak / 1024));
  process.exitCode = status ?? 1;
});
