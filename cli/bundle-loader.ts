import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

/** `program.ts` with all that it needs, which the build wraps in one function. */
export const BUNDLE = join(__dirname, "bundle.js");
/** Another version of Node ignores it, and compiles the bundle itself. */
export const CODE_CACHE = `${BUNDLE}.cache`;

export function loadBundle(): typeof import("./program") & { script: Script } {
  const source = readFileSync(BUNDLE, "utf8");
  const cachedData = existsSync(CODE_CACHE) ? readFileSync(CODE_CACHE) : undefined;
  const script = new Script(source, { filename: BUNDLE, cachedData });
  const bundle = { exports: {} };
  script.runInThisContext()(bundle.exports, require, bundle, __dirname);
  return { ...(bundle.exports as typeof import("./program")), script };
}
