// Keeps Pulumi's SDK from loading what dv's program never uses. It must be imported before the SDK.
import { dirname, join } from "node:path";

/** They turn functions into deployable code, and load TypeScript and npm for that: most of the SDK's time to start. */
const UNUSED = ["serializeClosure", "codePaths"];

const sdk = dirname(require.resolve("@pulumi/pulumi"));

// If a later SDK moves them, these entries match nothing, and it only starts more slowly.
for (const name of UNUSED) {
  const id = join(sdk, "runtime", "closure", `${name}.js`);
  require.cache[id] ??= { id, loaded: true, exports: {} } as NodeJS.Module;
}
