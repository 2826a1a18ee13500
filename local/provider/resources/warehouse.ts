import { z } from "zod";
import { quoteName } from "../../../syntax/quoting";
import type { Client } from "../client";
import { canonical, identifier, stringBoolean } from "../names";
import { assignments, asText, asWord, readFlag, sqlKey, unless } from "../properties";
import { readBack, type ResourceType } from "../resource";
import { accountObject } from "./account-object";

const SIZES = ["XSMALL", "SMALL", "MEDIUM", "LARGE", "XLARGE", "XXLARGE", "XXXLARGE", "X4LARGE", "X5LARGE", "X6LARGE"];
const DEFAULT_AUTO_SUSPEND = 600;
const DEFAULT_SCALE_FACTOR = 8;

/** One spelling for each size: `2X-Large` and `X2LARGE` are `XXLARGE`. */
export const comparableSize = (size: string): string =>
  size
    .toUpperCase()
    .replace("-", "")
    .replace(/^(\d)X/, "X$1")
    .replace(/^X([23])/, (_, times: string) => "X".repeat(Number(times)));

const amount = z.number().int().nonnegative().optional();

const inputs = z.strictObject({
  name: identifier,
  warehouseSize: z
    .string()
    .refine((size) => SIZES.includes(comparableSize(size)), "invalid warehouse size")
    .optional(),
  autoSuspend: amount,
  autoResume: stringBoolean.optional(),
  initiallySuspended: z.boolean().optional(),
  maxConcurrencyLevel: amount,
  statementTimeoutInSeconds: amount,
  statementQueuedTimeoutInSeconds: amount,
  enableQueryAcceleration: stringBoolean.optional(),
  queryAccelerationMaxScaleFactor: amount,
  minClusterCount: amount,
  maxClusterCount: amount,
  resourceMonitor: identifier.optional(),
  comment: z.string().optional(),
});

type Inputs = z.infer<typeof inputs>;

const PROPERTIES = {
  warehouseSize: (size: string) => asText(comparableSize(size)),
  autoSuspend: asWord,
  autoResume: asWord,
  comment: asText,
  maxConcurrencyLevel: asWord,
  statementTimeoutInSeconds: asWord,
  statementQueuedTimeoutInSeconds: asWord,
  enableQueryAcceleration: asWord,
  queryAccelerationMaxScaleFactor: asWord,
  minClusterCount: asWord,
  maxClusterCount: asWord,
  resourceMonitor: canonical,
};

async function read(client: Client, state: Inputs): Promise<Inputs | undefined> {
  const row = await client.show("WAREHOUSES", state);
  if (!row) return undefined;
  const own = await client.ownParameters("WAREHOUSE", quoteName(state.name));
  const parameter = (key: string): number | undefined => (own.has(key) ? Number(own.get(key)) : undefined);
  const size = comparableSize(row.size ?? "");
  const amountOf = (
    key: "autoSuspend" | "minClusterCount" | "maxClusterCount" | "queryAccelerationMaxScaleFactor",
    byDefault: number,
  ): number | undefined => {
    const shown = Number(row[sqlKey(key).toLowerCase()]);
    return shown === (state[key] ?? byDefault) ? state[key] : shown;
  };
  return {
    ...state,
    warehouseSize: size === comparableSize(state.warehouseSize ?? "XSMALL") ? state.warehouseSize : size,
    autoSuspend: amountOf("autoSuspend", DEFAULT_AUTO_SUSPEND),
    enableQueryAcceleration: readFlag(state.enableQueryAcceleration, row.enable_query_acceleration === "true"),
    queryAccelerationMaxScaleFactor: amountOf("queryAccelerationMaxScaleFactor", DEFAULT_SCALE_FACTOR),
    minClusterCount: amountOf("minClusterCount", 1),
    maxClusterCount: amountOf("maxClusterCount", 1),
    resourceMonitor: row.resource_monitor === "null" ? undefined : (row.resource_monitor ?? undefined),
    statementQueuedTimeoutInSeconds: parameter("STATEMENT_QUEUED_TIMEOUT_IN_SECONDS"),
    autoResume: readFlag(state.autoResume, row.auto_resume === "true", true),
    maxConcurrencyLevel: parameter("MAX_CONCURRENCY_LEVEL"),
    statementTimeoutInSeconds: parameter("STATEMENT_TIMEOUT_IN_SECONDS"),
    comment: row.comment || undefined,
  };
}

export const warehouse: ResourceType<Inputs> = {
  ...accountObject("WAREHOUSE", PROPERTIES, read),
  inputs,
  replacedBy: [],
  comparedAs: {
    warehouseSize: comparableSize,
    enableQueryAcceleration: unless("false"),
    queryAccelerationMaxScaleFactor: unless(DEFAULT_SCALE_FACTOR),
  },

  async create(client, news) {
    const settings = assignments({ ...PROPERTIES, initiallySuspended: asWord }, news);
    await client.run("CREATE WAREHOUSE", quoteName(news.name), ...settings);
    return readBack(read(client, news));
  },
};
