// Spares Pulumi's SDK work that dv has no use for. Import it before the SDK. Only dv's own program runs in this process.

/** They load TypeScript and npm, which takes longer than the rest of the SDK, for functions that are deployed as code. */
const UNUSED = ["serializeClosure", "codePaths"];

for (const name of UNUSED) {
  const id = require.resolve(`@pulumi/pulumi/runtime/closure/${name}`);
  require.cache[id] ??= { id, loaded: true, exports: {} } as NodeJS.Module;
}
