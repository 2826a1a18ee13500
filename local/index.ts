// The only way into the local target. Importing it is cheap: DuckDB and the servers are loaded when first used.
import type { RESOURCE_TYPES } from "./provider/resources";
import type { serve as serveAccount } from "./server";

export type { SessionOptions } from "./account/extension";
export { DEFAULT_WAREHOUSE } from "./account/objects";
export { LocalAccount } from "./local-account";
export type { Server } from "./server";

/** Offers an account to Snowflake's drivers, on this machine only. */
export const serve: typeof serveAccount = async (account, options) =>
  (await import("./server")).serve(account, options);

/** Makes this process the provider plugin of a local stack. */
export const serveProvider = async (): Promise<void> => (await import("./provider/plugin")).serve();

export const resourceTypes = async (): Promise<typeof RESOURCE_TYPES> =>
  (await import("./provider/resources")).RESOURCE_TYPES;
