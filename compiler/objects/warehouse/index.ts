import type { LiveObject } from "../../deployment/live";
import { question, type Question } from "../../deployment/probes";
import type { Plan } from "../../plan";
import { id, list, sql, text, type Sql } from "../../sql";
import { commentClause } from "../ddl";
import type { Defined, ObjectType } from "../object-type";
import { MANAGED } from "../seal";
import { settingsOf, unlessNull } from "../settings";

export interface Warehouse extends Defined<Plan["warehouses"][number]> {
  readonly comment: string;
}

const AUTO_SUSPEND_SECONDS = 60;

const SETTINGS = `
  autoSuspend generation maxClusterCount maxConcurrencyLevel minClusterCount resourceConstraint resourceMonitor
  scalingPolicy statementQueuedTimeoutInSeconds statementTimeoutInSeconds warehouseType`;

export const warehouses: ObjectType<"warehouse", Warehouse> = {
  kind: "warehouse",
  define: (all) =>
    all.warehouses.map((plan) => {
      const traits = { size: canonicalSize(plan.size) };
      const settings = settingsOf({ MAX_CONCURRENCY_LEVEL: plan.concurrency });
      return { plan, comment: commentOf(all), record: { kind: "warehouse", name: plan.name, traits, settings } };
    }),
  create,
  fingerprint: create,
  grants: { reader: usage, loader: usage },
  outputs: undefined,
  datasets: undefined,

  // They outlive the database, so they are asked for together with it.
  read: undefined,
  compare({ subject, deployed, found, differing }, notes) {
    const sizes = `from ${deployed.traits?.size} to ${found.traits.size}`;
    if (differing.length > 0) notes.drift(`${subject} was resized ${sizes}. It gets the model's size again.`);
    return false;
  },
  isReplaced: undefined,
  additions: {},
  unshared: true,
  ifNameIsTaken: "name it under vault.warehouses to use it as it is",
  drops: {},

  provider: {
    types: ["Warehouse"],
    names: (plan) => plan.warehouses.map(({ name }) => name),
    splitsAtBars: true,
    resource({ plan, comment }, { found, unmodelled }) {
      const factor = found?.settings?.QUERY_ACCELERATION_MAX_SCALE_FACTOR;
      return {
        type: "Warehouse",
        inputs: {
          name: plan.name,
          warehouseSize: plan.size,
          maxConcurrencyLevel: plan.concurrency,
          autoSuspend: AUTO_SUSPEND_SECONDS,
          autoResume: "true",
          // These cannot be ignored, so they get the values that they have in the account.
          enableQueryAcceleration: found?.settings?.ENABLE_QUERY_ACCELERATION,
          queryAccelerationMaxScaleFactor: factor === undefined ? undefined : Number(factor),
          initiallySuspended: true,
          comment,
        },
        mayHoldOutputs: ["name", "comment"],
        options: { ignoreChanges: [...unmodelled(SETTINGS), "showOutputs", "parameters"] },
      };
    },
  },
};

function commentOf({ vault: { settings } }: Plan): string {
  return `${MANAGED} for ${settings.database}.${settings.schemas.utilities}`;
}

/** A warehouse that the vault did not create is its owner's to grant. */
function usage(plan: Plan): Sql[] {
  const { keys } = plan.vault.settings.warehouses;
  return plan.warehouses
    .filter(({ name }, index) => (keys.kind === "managed" ? name === keys.name : index === 0))
    .map(({ name }) => sql`USAGE ON WAREHOUSE ${id(name)}`);
}

function create({ plan, comment }: Warehouse): Sql {
  return sql`
    CREATE WAREHOUSE IF NOT EXISTS ${id(plan.name)}
      WAREHOUSE_SIZE = ${text(plan.size)}
      AUTO_SUSPEND = ${AUTO_SUSPEND_SECONDS} AUTO_RESUME = TRUE INITIALLY_SUSPENDED = TRUE
      ${plan.concurrency !== undefined && sql`MAX_CONCURRENCY_LEVEL = ${plan.concurrency}`}
      ${commentClause(comment)}`;
}

/** Snowflake takes several spellings of a size, and shows yet another. */
export function canonicalSize(size: string): string {
  const letters = size.toUpperCase().replace(/[-_ ]/g, "");
  return letters.replace(/^(\d)X|^X(\d)/, (_, before?: string, after?: string) => {
    const times = Number(before ?? after);
    return times <= 3 ? "X".repeat(times) : `X${times}`;
  });
}

interface WarehouseRow {
  name: string;
  size: string;
  /** All its columns. Which there are depends on the account's edition. */
  shown: Readonly<Record<string, string | number | boolean | undefined>>;
  comment?: string;
}

export function warehousesQuestion(plan: Plan): Question<WarehouseRow> {
  const planned = list([text(""), ...plan.warehouses.map(({ name }) => text(name))]);
  const from = sql`$1 WHERE "comment" = ${text(commentOf(plan))} OR "name" IN (${planned})`;
  const fields = { name: sql`"name"`, size: sql`"size"`, shown: sql`OBJECT_CONSTRUCT(*)`, comment: sql`"comment"` };
  return question<WarehouseRow>("warehouses", [[fields, from]], sql`SHOW WAREHOUSES`);
}

export function liveWarehouse(plan: Plan, { name, size, shown, comment }: WarehouseRow): LiveObject {
  const ours = comment === commentOf(plan);
  return {
    kind: "warehouse",
    name,
    ours,
    traits: { size: canonicalSize(size) },
    settings: settingsOf({
      RESOURCE_MONITOR: unlessNull(shown.resource_monitor?.toString()),
      ENABLE_QUERY_ACCELERATION: shown.enable_query_acceleration?.toString(),
      QUERY_ACCELERATION_MAX_SCALE_FACTOR: shown.query_acceleration_max_scale_factor?.toString(),
    }),
  };
}

export function failForMonitor(warehouse: string): Sql {
  // Snowflake takes no double quote in an exception's message.
  const message =
    `The warehouse ${warehouse.replaceAll('"', "")} has a resource monitor, and would lose it in being made again. ` +
    "Take it off, deploy, and put it back.";
  return sql`
    DECLARE
      monitored EXCEPTION (-20106, ${text(message)});
    BEGIN
      RAISE monitored;
    END`;
}
