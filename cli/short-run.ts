import { setFlagsFromString } from "node:v8";

/**
 * A scenario is over before most of what V8 optimizes pays off, and optimizing takes a core from the database. This
 * leaves it to the hottest functions.
 */
export function tuneForShortRun(): void {
  // Later releases of Node have no such flag, and would say so on standard error.
  if (process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=2000000");
}
