// A task as it is deployed, and its DDL.
import { behindGate } from "../../deployment/gate";
import { keyOf, type Traits } from "../../deployment/manifest";
import { ROOT_TASK } from "../../names";
import type { Plan, TaskPlan } from "../../plan";
import { seesClear } from "../../privacy/clear-sight";
import type { Schedule } from "../../settings";
import { id, immediate, lines, list, objectId, raw, sql, text, type Sql } from "../../sql";
import { commentClause } from "../ddl";
import type { Defined, DefinitionContext } from "../object-type";
import { digest, MANAGED, seal, sealedDigest, unwrapped } from "../seal";
import { settingsOf } from "../settings";
import { canonicalSize } from "../warehouse";

export interface Task extends Defined<TaskPlan> {
  readonly statement: string;
  /** A task is made anew when this changes. */
  readonly comment: string;
}

/** Each comes after its predecessors. */
export function defineTasks(all: Plan, { recordOf, generation }: DefinitionContext): Task[] {
  const { graphs, vault } = all;
  return graphs.flatMap(({ root, tasks }) =>
    tasks.map((plan) => {
      const { step, compute } = plan;
      const key = recordOf(keyOf("task", plan));
      const own = unwrapped(plan.body);
      const body = plan.name.name === ROOT_TASK ? behindGate(vault.settings, own, seesClear(all)).toString() : own;
      const statement = immediate(seal(body, key.repair));
      const schedule = scheduleOf(plan);
      const traits = taskTraits({
        body: sealedDigest(statement),
        after: plan.after,
        when: plan.when,
        schedule: schedule && scheduleText(schedule),
        warehouse: compute.kind === "serverless" ? undefined : compute.name,
        config: plan.config,
      });
      const settings = settingsOf({
        USER_TASK_TIMEOUT_MS: plan.timeoutMs,
        QUERY_TAG: plan.name.name,
        SUSPEND_TASK_AFTER_NUM_FAILURES: plan.suspendAfterFailures,
        USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE: compute.kind === "serverless" && canonicalSize(compute.size),
        ERROR_INTEGRATION: plan.errorIntegration,
        FINALIZE: plan.finalize,
        ALLOW_OVERLAPPING_EXECUTION: plan.role === "root" && "false",
      });
      const record = { ...key, root, table: step?.target.table, source: step?.source?.name, traits, settings };
      return { plan, statement, record, comment: taskComment(generation) };
    }),
  );
}

export function taskComment(generation: number): string {
  return generation === 0 ? MANAGED : `${MANAGED}, rebuilt in revision ${generation}`;
}

/** Streams can trigger a serverless root only with a setting that provider 1.x lacks, so it asks them every minute. */
export function scheduleOf({ schedule, when, compute }: TaskPlan): Schedule | undefined {
  return schedule ?? (when !== undefined && compute.kind === "serverless" ? { minutes: 1 } : undefined);
}

function scheduleText(schedule: Schedule): string {
  return "cron" in schedule ? `USING CRON ${schedule.cron}` : `${schedule.minutes} MINUTE`;
}

interface TaskSettings {
  readonly body: string;
  readonly after: readonly string[];
  readonly when?: string;
  readonly schedule?: string;
  readonly warehouse?: string;
  readonly config?: string;
}

/** The same for a planned task and for one that Snowflake shows. */
export function taskTraits({ body, after, when, schedule, warehouse, config }: TaskSettings): Traits {
  const loosely = (value: string): string => digest(value.toUpperCase().replace(/\s+/g, ""));
  return {
    body,
    ...(after.length > 0 && { predecessors: digest(JSON.stringify([...after].sort())) }),
    ...(when && { condition: loosely(when) }),
    ...(schedule && { schedule: loosely(schedule.replace(/MINUTES$/i, "MINUTE")) }),
    ...(warehouse && { warehouse: loosely(warehouse.replaceAll('"', "")) }),
    ...(config && { config: loosely(config) }),
  };
}

export function createTask({ plan, statement, comment }: Task): Sql {
  const { compute, config, suspendAfterFailures, errorIntegration, finalize, after, when } = plan;
  const sibling = (name: string): Sql => objectId({ ...plan.name, name });
  const schedule = scheduleOf(plan);
  const options = [
    compute.kind === "serverless"
      ? sql`USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE = ${text(compute.size)}`
      : sql`WAREHOUSE = ${id(compute.name)}`,
    schedule && sql`SCHEDULE = ${text(scheduleText(schedule))}`,
    config !== undefined && sql`CONFIG = ${text(config)}`,
    sql`USER_TASK_TIMEOUT_MS = ${plan.timeoutMs} QUERY_TAG = ${text(plan.name.name)}`,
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
