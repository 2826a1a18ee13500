// Keeps Pulumi's SDK from loading what dv's program never uses. It must be imported before the SDK.

/** They turn functions into deployable code, and load TypeScript and npm for that: most of the SDK's time to start. */
const UNUSED = ["serializeClosure", "codePaths"];

for (const name of UNUSED) {
  const id = require.resolve(`@pulumi/pulumi/runtime/closure/${name}`);
  require.cache[id] ??= { id, loaded: true, exports: {} } as NodeJS.Module;
}
