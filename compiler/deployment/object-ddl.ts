// The DDL of everything but tables. Each statement is safe to run twice.
import { id, join, lines, list, objectId, raw, sql, text, typeName, type Sql } from "../sql";
import type { Column, ObjectName } from "../vault";
import { AS_OF_PARAMETERS } from "../views";
import type { ObjectKey } from "./manifest";
import { AUTO_SUSPEND_SECONDS, scheduleOf, scheduleText, type Objects } from "./objects";

const commentClause = (comment: string | undefined): Sql | false =>
  comment !== undefined && sql`COMMENT = ${text(comment)}`;

export function createWarehouse({ plan, comment }: Objects["warehouses"][number]): Sql {
  return sql`
    CREATE WAREHOUSE IF NOT EXISTS ${id(plan.name)}
      WAREHOUSE_SIZE = ${text(plan.size)}
      AUTO_SUSPEND = ${AUTO_SUSPEND_SECONDS} AUTO_RESUME = TRUE INITIALLY_SUSPENDED = TRUE
      ${plan.concurrency !== undefined && sql`MAX_CONCURRENCY_LEVEL = ${plan.concurrency}`}
      ${commentClause(comment)}`;
}

/** What becomes of an object of the same name. */
export type Existing = "replace" | "keep";

function creating(kind: Sql, name: ObjectName, existing: Existing): Sql {
  return existing === "keep"
    ? sql`CREATE ${kind} IF NOT EXISTS ${objectId(name)}`
    : sql`CREATE OR REPLACE ${kind} ${objectId(name)}`;
}

export function createView({ plan, statement }: Objects["views"][number], existing: Existing = "replace"): Sql {
  const options = [
    plan.changeTracking && sql`CHANGE_TRACKING = TRUE`,
    existing === "replace" && sql`COPY GRANTS`,
    commentClause(plan.comment),
  ];
  return sql`
    ${creating(sql`VIEW`, plan.name, existing)} ${join(options, " ")} AS
    ${raw(statement)}`;
}

export function createDynamicTable({ plan, statement }: Objects["dynamicTables"][number]): Sql {
  return sql`
    CREATE OR REPLACE DYNAMIC TABLE ${objectId(plan.name)}
      TARGET_LAG = ${text(plan.targetLag)}
      WAREHOUSE = ${id(plan.warehouse)}
      ${commentClause(plan.comment)}
      COPY GRANTS
    AS
    ${raw(statement)}`;
}

const typed = (columns: readonly Column[]): Sql =>
  list(columns.map(({ name, type }) => sql`${id(name)} ${typeName(type)}`));

/** The body stands in single quotes, which leaves `$$` to the block around it. */
export function createFunction({ plan, statement }: Objects["functions"][number], existing: Existing = "replace"): Sql {
  return sql`
    ${creating(sql`FUNCTION`, plan.name, existing)}(${typed(plan.parameters)})
    ${existing === "replace" && sql`COPY GRANTS`}
    RETURNS TABLE (${typed(plan.returns)})
    ${commentClause(plan.comment)}
    AS ${raw(`'\n${statement.replace(/['\\]/g, "$&$&")}\n'`)}`;
}

export function createStream({ plan: { name, on }, comment }: Objects["streams"][number]): Sql {
  return sql`
    CREATE OR REPLACE STREAM ${objectId(name)} COPY GRANTS ON ${raw(on.kind.toUpperCase())} ${objectId(on.name)}
      APPEND_ONLY = TRUE
      ${on.kind === "view" && sql`SHOW_INITIAL_ROWS = TRUE`}
      ${commentClause(comment)}`;
}

export function createTask({ plan, statement, comment }: Objects["tasks"][number]): Sql {
  const { compute, config, suspendAfterFailures, errorIntegration, finalize, after, when } = plan;
  const sibling = (name: string): Sql => objectId({ ...plan.name, name });
  const schedule = scheduleOf(plan);
  const options = [
    compute.kind === "serverless"
      ? sql`USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE = ${text(compute.size)}`
      : sql`WAREHOUSE = ${id(compute.name)}`,
    schedule && sql`SCHEDULE = ${text(scheduleText(schedule))}`,
    config !== undefined && sql`CONFIG = ${text(config)}`,
    sql`USER_TASK_TIMEOUT_MS = ${plan.timeoutMs}`,
    suspendAfterFailures !== undefined && sql`SUSPEND_TASK_AFTER_NUM_FAILURES = ${suspendAfterFailures}`,
    errorIntegration !== undefined && sql`ERROR_INTEGRATION = ${id(errorIntegration)}`,
    commentClause(comment),
    finalize !== undefined && sql`FINALIZE = ${sibling(finalize)}`,
    after.length > 0 && sql`AFTER ${list(after.map(sibling))}`,
    when !== undefined && sql`WHEN ${raw(when)}`,
  ];
  return sql`
    CREATE OR REPLACE TASK ${objectId(plan.name)}
      ${lines(options)}
    AS ${raw(statement)}`;
}

export function dropObject(database: string, { kind, schema, name }: ObjectKey): Sql {
  const qualified = schema === undefined ? id(name) : objectId({ database, schema, name });
  const signature = kind === "function" && sql`(${list(AS_OF_PARAMETERS.map(({ type }) => raw(type.kind)))})`;
  return sql`DROP ${raw(kind.toUpperCase())} IF EXISTS ${qualified}${signature}`;
}
