import * as z from "zod";
import { timeTypes } from "../adopted/schema";
import {
  badRowPolicy,
  description,
  flag,
  mapOf,
  names,
  optional,
  orphanPolicy,
  percentage,
  text,
  whole,
} from "./schema-values";

const hash = z.strictObject({
  algorithm: optional(
    z.enum(["md5", "sha1", "sha256"]),
    "The digest. Default: md5 for the recipes automatedv and datavault4dbt, else sha1. Fixed once rows are stored.",
  ),
  recipe: optional(
    z.enum(["safe", "automatedv", "datavault4dbt", "dvos"]),
    "How values become the text that is hashed. The others than safe (the default) are for adopting a vault.",
  ),
  version: optional(whole(1, 2), "The major version of datavault4dbt whose digests to give. Default: 2."),
  format: optional(z.enum(["binary", "hex"]), "How hashes are stored. Default: binary."),
  tenant: optional(flag, "Whether the tenant is part of every hub key. Default: false."),
  separator: optional(text, "For the recipes of dbt packages: what stands between two values. Default: ||."),
  nullText: optional(text, "For the recipes of dbt packages: what stands for null. Default: ^^."),
  upperCase: optional(
    z.array(z.enum(["keys", "hashdiffs"])).readonly(),
    "For the recipes of dbt packages: which hashes ignore letter case. Default: the package's.",
  ),
  trimHashdiffs: optional(flag, "For datavault4dbt: whether hashdiffs ignore outer spaces. Default: true."),
});

const schemas = z.strictObject({
  landing: optional(text, "The schema of landing tables. Default: LANDING."),
  staging: optional(text, "The schema of staging views and streams. Default: STAGING."),
  vault: optional(text, "The schema of vault tables, their views, PITs and bridges. Default: VAULT."),
  utilities: optional(text, "The schema of tasks and bookkeeping. Default: UTILITIES."),
  marts: optional(text, "The schema of dimensions and facts, if there are any. Default: MARTS."),
});

export const warehouse = z.strictObject({
  size: optional(text, "The size of a warehouse that the vault creates, from x-small to 6x-large."),
  name: optional(text, "An existing warehouse, which the vault uses and never changes."),
  serverless: optional(flag, "Run these tasks on Snowflake's own compute, without a warehouse."),
});

const warehouses = z.strictObject({
  all: optional(warehouse, "One warehouse for every purpose that has no entry of its own."),
  hubs: optional(warehouse, "For hubs, links, reference tables and the root. Default: a new x-small one."),
  satellites: optional(warehouse, "For satellites. Default: a new small one."),
  snapshots: optional(warehouse, "For PITs, bridges and dynamic marts. Default: a new medium one."),
});

const alerts = z.strictObject({
  email: optional(
    z.strictObject({
      integration: text.describe("A notification integration of type EMAIL."),
      to: names.describe("The addresses. Each must belong to a verified user of the account."),
    }),
    "Send each distinct error by e-mail.",
  ),
  webhook: optional(
    z.strictObject({ integration: text.describe("A notification integration of type WEBHOOK.") }),
    "Send each distinct error to a webhook.",
  ),
});

const reader = z.strictObject({
  tables: optional(
    names,
    "The tables and marts that it may read, with their views. `*` stands for any text. Default: all.",
  ),
  warehouse: optional(text, "The warehouse that it may use. One that is missing is created, x-small. Default: none."),
});

const privacy = z.strictObject({
  clear: optional(z.array(text).readonly(), "The roles that read personal values, beside the deploying one."),
  masking: optional(
    z.enum(["policies", "views"]),
    "policies (the default) masks personal columns; views, for Standard Edition, grants readers only views without them.",
  ),
});

const roles = z.strictObject({
  reader: optional(text, "A role that may read the vault's tables, views and marts."),
  readers: optional(mapOf(reader), "More roles that read, each with its tables and its warehouse."),
  loader: optional(text, "A role that may land rows and run the graph."),
});

const tablePatterns = z.strictObject({
  hub: optional(text, "Default: HUB_{name}."),
  link: optional(text, "Default: LNK_{name}."),
  satellite: optional(text, "Default: SAT_{name}. It may also hold {parent} and {source}."),
  reference: optional(text, "Default: REF_{name}."),
  pit: optional(text, "Default: PIT_{name}. The cadence is appended."),
  bridge: optional(text, "Default: BDG_{name}. The cadence is appended."),
  dimension: optional(text, "Default: DIM_{name}."),
  fact: optional(text, "Default: FCT_{name}."),
});

export const systemColumns = {
  hashdiff: optional(text, "Default: dv_hashdiff."),
  appliedAt: optional(text, "Default: dv_applied_timestamp."),
  loadedAt: optional(text, "Default: dv_load_timestamp."),
  recordSource: optional(text, "Default: dv_recordsource."),
  tenant: optional(text, "Default: dv_tenant_id."),
  task: optional(text, "Default: dv_task_id."),
  ticket: optional(text, "Default: dv_jira_id."),
  user: optional(text, "Default: dv_user_id."),
  collisionCode: optional(text, "Default: dv_collisioncode."),
  lastSeen: optional(text, "Default: last_seen_date."),
};

export const omittedColumns = z
  .array(z.enum(["tenant", "task", "ticket", "user", "collisionCode", "lastSeen", "appliedAt", "hashdiff"]))
  .readonly();

const naming = z.strictObject({
  tables: optional(tablePatterns, "Patterns for table names, in which {name} stands for the name in the model."),
  columns: optional(
    z.strictObject({
      hubKey: optional(text, "Default: dv_hashkey_hub_{name}. In a link, {name} is the role."),
      linkKey: optional(text, "Default: dv_hashkey_lnk_{name}."),
      ...systemColumns,
    }),
    "Names for the columns that the vault adds. In each, {name} stands for the table's name in the model.",
  ),
  omit: optional(omittedColumns, "Audit columns that the tables do not have."),
  timeTypes: optional(timeTypes, "The types of the time columns, in tables that another tool has made."),
});

export const vaultSchema = z.strictObject({
  name: text.describe("The vault's name. It is part of the names of its warehouses."),
  database: text.describe("The database that holds the vault. It is created if it is missing."),
  description,
  mode: optional(
    z.enum(["standard", "kappa"]),
    "standard (the default) reads each source whole; kappa reads only new rows, through streams.",
  ),
  schedule: optional(
    text,
    'A cron line with a time zone, "0 2 * * * UTC", or an interval, "15 minutes". Default: daily, and none in Kappa mode.',
  ),
  paused: optional(flag, "Deploy the graph stopped. Default: false."),
  tenant: optional(text, 'Stored in dv_tenant_id. Default: "default".'),
  ticket: optional(text.nullable(), "Stored in dv_jira_id. Default: null."),
  user: optional(text.nullable(), "Stored in dv_user_id. Default: null."),
  hash: optional(hash, "How keys and hashdiffs are computed."),
  orphans: optional(orphanPolicy, "What happens to a row whose parent is not in the vault. Default: infer."),
  badRows: optional(badRowPolicy, "What happens to a row without key or time, or in conflict. Default: fail."),
  maxDeletes: optional(percentage, 'The share of keys that one full extract may delete, such as "20%". Default: all.'),
  keepLogs: optional(
    text,
    'How long `DV_RUNS`, `DV_LOAD_LOG` and `DV_RECONCILIATION` keep a run, such as "90 days". By default, for ever.',
  ),
  maxFuture: optional(
    text,
    'A row applied later than its load time plus this, such as "1 day", is a bad row. Default: no limit.',
  ),
  schemas: optional(schemas, "Other names for the schemas."),
  warehouses: optional(warehouses, "Where tasks run."),
  concurrency: optional(whole(1, 32), "The most loaders that run at once on each warehouse that the vault creates."),
  timeout: optional(text, 'How long a run may take, such as "90 minutes". Default: 24 hours.'),
  suspendAfterFailures: optional(
    whole(0),
    "Stop the graph after this many failed runs in a row; 0 is never. Default: 0, and 10 in Kappa mode.",
  ),
  errorIntegration: optional(text, "A notification integration that puts task errors on your cloud's queue."),
  alerts: optional(alerts, "Who is told when a load fails."),
  roles: optional(roles, "Roles to grant the least privileges that their work needs."),
  privacy: optional(privacy, "Who may read personal columns, and how the others are kept from them."),
  ddl: optional(
    z.enum(["apply", "fail", "external"]),
    "apply (the default) changes tables; fail refuses a deployment that would; external only checks them.",
  ),
  readOnly: optional(flag, "Somebody else loads the raw vault. Only what is derived from it is deployed."),
  ghosts: optional(flag, "Whether each satellite has a ghost row. Default: true."),
  sentinels: optional(flag, "Whether each hub and link has the rows UNKNOWN and INVALID. Default: true."),
  types: optional(mapOf(text), "Source types, each with the type that attributes of it are stored as."),
  naming: optional(naming, "Other names for tables and columns, as for a vault that exists already."),
  rules: optional(mapOf(z.enum(["off", "warning", "error"])), "The level of a check, by the name of its rule."),
});
