// Planned objects as @pulumi/snowflake resources. What cannot depend on an output or on the account is taken from the
// sketch at once; the rest is taken later from the object at the same place in the deployment.
import type * as pulumi from "@pulumi/pulumi";
import { DynamicTable, StreamOnTable, StreamOnView, Task, View, Warehouse } from "@pulumi/snowflake";
import { AUTO_SUSPEND_SECONDS, scheduleOf, type Objects } from "../compiler/deployment/objects";
import type { DynamicTablePlan, Plan, StreamPlan, TaskPlan, ViewPlan } from "../compiler/plan";
import type { ObjectName } from "../compiler/vault";
import { quoteName } from "../syntax/quoting";
import type { Parent } from "./declaration";
import type { Later } from "./live-deployment";

/** Where a resource stands in the stack. */
export interface Site {
  readonly name: string;
  readonly parent: Parent;
  readonly options: pulumi.CustomResourceOptions;
  readonly later: Later;
}

export function nth<Item>(items: readonly Item[], index: number): Item {
  const item = items[index];
  if (item === undefined) throw new Error("The deployment lacks an object that its sketch had.");
  return item;
}

type Picker<Deployed> = <Value>(pick: (object: Deployed) => Value) => pulumi.Input<Value>;

function picker<Kind extends keyof Objects>({ later }: Site, kind: Kind, index: number): Picker<Objects[Kind][number]> {
  return (pick) => later(({ objects }) => pick(nth<Objects[Kind][number]>(objects[kind], index)));
}

/** An explicit name also makes every replacement delete first. */
function located({ later }: Site, { schema, name }: ObjectName): Record<keyof ObjectName, pulumi.Input<string>> {
  return { database: later(({ plan }) => plan.vault.settings.database), schema, name };
}

const qualified = ({ database, schema, name }: ObjectName): string => quoteName(database, schema, name);

function adopted(site: Site, resource: pulumi.CustomResource): pulumi.Resource {
  site.parent.resources.push(resource);
  return resource;
}

const REPLACE_BY_COMMENT = { replaceOnChanges: ["comment"], deleteBeforeReplace: true };

export function createWarehouse(
  site: Site,
  { size, concurrency }: Plan["warehouses"][number],
  index: number,
): pulumi.Resource {
  const from = picker(site, "warehouses", index);
  const args = {
    name: from(({ plan }) => plan.name),
    warehouseSize: size,
    maxConcurrencyLevel: concurrency,
    autoSuspend: AUTO_SUSPEND_SECONDS,
    autoResume: "true",
    initiallySuspended: true,
    comment: from(({ comment }) => comment),
  };
  return adopted(site, new Warehouse(site.name, args, site.options));
}

export function createView(site: Site, view: ViewPlan, index: number): pulumi.Resource {
  const args = {
    ...located(site, view.name),
    statement: picker(site, "views", index)(({ statement }) => statement),
    changeTracking: view.changeTracking ? "true" : undefined,
    copyGrants: true,
    comment: view.comment,
  };
  return adopted(site, new View(site.name, args, site.options));
}

/**
 * A PIT keeps its name when it stops being dynamic, and Pulumi would drop it only after making the plain table.
 * So the gate and the teardown drop dynamic tables, and the provider never does.
 */
export function createDynamicTable(site: Site, table: DynamicTablePlan, index: number): pulumi.Resource {
  const from = picker(site, "dynamicTables", index);
  const args = {
    ...located(site, table.name),
    query: from(({ statement }) => statement),
    targetLag: { maximumDuration: table.targetLag },
    warehouse: from(({ plan }) => plan.warehouse),
    orReplace: true,
    comment: table.comment,
  };
  const options = { ...site.options, retainOnDelete: true, replaceOnChanges: ["database", "schema"] };
  return adopted(site, new DynamicTable(site.name, args, options));
}

export function createStream(site: Site, stream: StreamPlan, index: number): pulumi.Resource {
  const from = picker(site, "streams", index);
  const args = { ...located(site, stream.name), appendOnly: "true", comment: from(({ comment }) => comment) };
  const on = from(({ plan }) => qualified(plan.on.name));
  const options = { ...site.options, ...REPLACE_BY_COMMENT };
  return adopted(
    site,
    stream.on.kind === "view"
      ? new StreamOnView(site.name, { ...args, view: on, showInitialRows: "true" }, options)
      : new StreamOnTable(site.name, { ...args, table: on }, options),
  );
}

export function createTask(site: Site, task: TaskPlan, index: number): pulumi.Resource {
  const from = picker(site, "tasks", index);
  const { compute, finalize } = task;
  const schedule = scheduleOf(task);
  const isRoot = task.role === "root";
  const sibling = (name: string): pulumi.Input<string> => from(({ plan }) => qualified({ ...plan.name, name }));
  const args = {
    ...located(site, task.name),
    sqlStatement: from(({ statement }) => statement),
    // Only the gates start and stop a root: the provider would let half a graph run.
    started: !isRoot,
    afters: task.after.length > 0 ? task.after.map(sibling) : undefined,
    finalize: finalize && sibling(finalize),
    schedule: schedule && ("cron" in schedule ? { usingCron: schedule.cron } : { minutes: schedule.minutes }),
    when: task.when && from(({ plan }) => plan.when ?? ""),
    config: task.config,
    ...(compute.kind === "serverless"
      ? { userTaskManagedInitialWarehouseSize: compute.size }
      : { warehouse: from(({ plan }) => ("name" in plan.compute ? plan.compute.name : "")) }),
    userTaskTimeoutMs: task.timeoutMs,
    suspendTaskAfterNumFailures: task.suspendAfterFailures,
    errorIntegration: task.errorIntegration && from(({ plan }) => plan.errorIntegration ?? ""),
    comment: from(({ comment }) => comment),
  };
  const options = { ...site.options, ...REPLACE_BY_COMMENT, ignoreChanges: isRoot ? ["started"] : [] };
  return adopted(site, new Task(site.name, args, options));
}
