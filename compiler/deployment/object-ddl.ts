// The DDL of everything but tables. Each statement is safe to run twice.
import type { FunctionPlan } from "../plan";
import { id, join, lines, list, objectId, raw, sql, text, typeName, type Sql } from "../sql";
import type { Column } from "../vault";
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

export function createView({ plan, statement }: Objects["views"][number]): Sql {
  const options = [plan.changeTracking && sql`CHANGE_TRACKING = TRUE`, sql`COPY GRANTS`, commentClause(plan.comment)];
  return sql`
    CREATE OR REPLACE VIEW ${objectId(plan.name)} ${join(options, " ")} AS
    ${raw(statement)}`;
}

export function createDynamicTable({ plan, statement }: Objects["dynamicTables"][number]): Sql {
  return sql`
    CREATE OR REPLACE DYNAMIC TABLE ${objectId(plan.name)}
      TARGET_LAG = ${text(plan.targetLag)}
      WAREHOUSE = ${id(plan.warehouse)}
      ${commentClause(plan.comment)}
    AS
    ${raw(statement)}`;
}

const typed = (columns: readonly Column[]): Sql =>
  list(columns.map(({ name, type }) => sql`${id(name)} ${typeName(type)}`));

/** The body stands in single quotes, which leaves `$$` to the block around it. */
export function createFunction({ name, parameters, returns, query, comment }: FunctionPlan): Sql {
  return sql`
    CREATE OR REPLACE FUNCTION ${objectId(name)}(${typed(parameters)})
    COPY GRANTS
    RETURNS TABLE (${typed(returns)})
    ${commentClause(comment)}
    AS ${raw(`'\n${query.replace(/['\\]/g, "$&$&")}\n'`)}`;
}

export function dropFunction({ name, parameters }: FunctionPlan): Sql {
  return sql`DROP FUNCTION IF EXISTS ${objectId(name)}(${list(parameters.map(({ type }) => raw(type.kind)))})`;
}

export function createStream({ plan: { name, on }, comment }: Objects["streams"][number]): Sql {
  return sql`
    CREATE OR REPLACE STREAM ${objectId(name)} ON ${raw(on.kind.toUpperCase())} ${objectId(on.name)}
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
  return sql`DROP ${raw(kind.toUpperCase())} IF EXISTS ${qualified}`;
}
