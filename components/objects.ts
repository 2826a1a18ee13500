// Deployed objects as the inputs of @pulumi/snowflake resources.
import type * as pulumi from "@pulumi/pulumi";
import type * as snowflake from "@pulumi/snowflake";
import type { LiveObject } from "../compiler/deployment/live";
import { AUTO_SUSPEND_SECONDS, scheduleOf, type Objects } from "../compiler/deployment/objects";
import type { ObjectName } from "../compiler/vault";
import { quoteName } from "../syntax/quoting";

/** Makes an input of text that may hold an output's value: secret if that is, and unknown while that is. */
export type ToInput = (text: string) => pulumi.Input<string>;

const qualified = ({ database, schema, name }: ObjectName): string => quoteName(database, schema, name);

/** An explicit name also makes every replacement delete first. */
function located(
  toInput: ToInput,
  { database, schema, name }: ObjectName,
): Record<keyof ObjectName, pulumi.Input<string>> {
  return { database: toInput(database), schema, name };
}

export function warehouseArgs(
  toInput: ToInput,
  { plan, comment }: Objects["warehouses"][number],
  found?: LiveObject,
): snowflake.WarehouseArgs {
  const { ENABLE_QUERY_ACCELERATION: accelerated, QUERY_ACCELERATION_MAX_SCALE_FACTOR: factor } = found?.settings ?? {};
  return {
    name: toInput(plan.name),
    warehouseSize: plan.size,
    maxConcurrencyLevel: plan.concurrency,
    autoSuspend: AUTO_SUSPEND_SECONDS,
    autoResume: "true",
    enableQueryAcceleration: accelerated,
    queryAccelerationMaxScaleFactor: factor === undefined ? undefined : Number(factor),
    initiallySuspended: true,
    comment: toInput(comment),
  };
}

export function viewArgs(
  toInput: ToInput,
  { plan, statement }: Objects["views"][number],
  found?: Pick<LiveObject, "secure" | "tracked">,
): snowflake.ViewArgs {
  return {
    ...located(toInput, plan.name),
    statement: toInput(statement),
    changeTracking: plan.changeTracking ? "true" : found?.tracked?.toString(),
    copyGrants: true,
    isSecure: found?.secure?.toString(),
    comment: plan.comment,
  };
}

export function dynamicTableArgs(
  toInput: ToInput,
  { plan, statement }: Objects["dynamicTables"][number],
): snowflake.DynamicTableArgs {
  return {
    ...located(toInput, plan.name),
    query: toInput(statement),
    targetLag: { maximumDuration: plan.targetLag },
    warehouse: toInput(plan.warehouse),
    orReplace: true,
    comment: plan.comment,
  };
}

type Stream = Objects["streams"][number];

function streamArgs(toInput: ToInput, { plan, comment }: Stream): Omit<snowflake.StreamOnTableArgs, "table"> {
  return { ...located(toInput, plan.name), appendOnly: "true", comment: toInput(comment) };
}

export function streamOnViewArgs(toInput: ToInput, stream: Stream): snowflake.StreamOnViewArgs {
  return { ...streamArgs(toInput, stream), view: toInput(qualified(stream.plan.on.name)), showInitialRows: "true" };
}

export function streamOnTableArgs(toInput: ToInput, stream: Stream): snowflake.StreamOnTableArgs {
  return { ...streamArgs(toInput, stream), table: toInput(qualified(stream.plan.on.name)) };
}

export function taskArgs(toInput: ToInput, { plan, statement, comment }: Objects["tasks"][number]): snowflake.TaskArgs {
  const { compute, after, finalize, when, errorIntegration } = plan;
  const schedule = scheduleOf(plan);
  const sibling = (name: string): pulumi.Input<string> => toInput(qualified({ ...plan.name, name }));
  return {
    ...located(toInput, plan.name),
    sqlStatement: toInput(statement),
    // Only the gates start and stop a root: the provider would let half a graph run.
    started: plan.role !== "root",
    allowOverlappingExecution: plan.role === "root" ? "false" : undefined,
    afters: after.length > 0 ? after.map(sibling) : undefined,
    finalize: finalize && sibling(finalize),
    schedule: schedule && ("cron" in schedule ? { usingCron: schedule.cron } : { minutes: schedule.minutes }),
    when: when && toInput(when),
    config: plan.config,
    ...(compute.kind === "serverless"
      ? { userTaskManagedInitialWarehouseSize: compute.size }
      : { warehouse: toInput(compute.name) }),
    userTaskTimeoutMs: plan.timeoutMs,
    suspendTaskAfterNumFailures: plan.suspendAfterFailures,
    errorIntegration: errorIntegration && toInput(errorIntegration),
    comment: toInput(comment),
  };
}
