// Tasks, views, functions, streams, dynamic tables and warehouses, exactly as they are deployed. The script and the
// Pulumi resources are both made from these.
import { immediate } from "../sql";
import { ROOT_TASK } from "../names";
import type { DynamicTablePlan, FunctionPlan, Plan, StreamPlan, TaskPlan, ViewPlan } from "../plan";
import type { Schedule, Settings } from "../settings";
import { behindGate } from "./gate";
import { objectKey, type DeployedObject, type ObjectKey, type Traits } from "./manifest";
import { digest, MANAGED, seal, sealedDigest, unwrapped } from "../objects/seal";

export type WarehousePlan = Plan["warehouses"][number];

export interface Deployed<Planned> {
  readonly plan: Planned;
  readonly record: DeployedObject;
}

export interface DeployedSql<Planned> extends Deployed<Planned> {
  readonly statement: string;
}

export interface Commented {
  readonly comment: string;
}

export interface Objects {
  readonly warehouses: readonly (Deployed<WarehousePlan> & Commented)[];
  readonly views: readonly DeployedSql<ViewPlan>[];
  readonly functions: readonly DeployedSql<FunctionPlan>[];
  readonly dynamicTables: readonly DeployedSql<DynamicTablePlan>[];
  /** A stream is made anew when its comment changes. */
  readonly streams: readonly (Deployed<StreamPlan> & Commented)[];
  /** So is a task. Each comes after its predecessors. */
  readonly tasks: readonly (DeployedSql<TaskPlan> & Commented)[];
}

export const AUTO_SUSPEND_SECONDS = 60;

export function keyOf(kind: ObjectKey["kind"], { name }: { name: { schema: string; name: string } }): ObjectKey {
  return { kind, schema: name.schema, name: name.name };
}

export function warehouseComment({ database, schemas }: Settings): string {
  return `${MANAGED} for ${database}.${schemas.utilities}`;
}

export function taskComment(generation: number): string {
  return generation === 0 ? MANAGED : `${MANAGED}, rebuilt in revision ${generation}`;
}

/** Streams can trigger a serverless root only with a setting that provider 1.x lacks, so it asks them every minute. */
export function scheduleOf({ schedule, when, compute }: TaskPlan): Schedule | undefined {
  return schedule ?? (when !== undefined && compute.kind === "serverless" ? { minutes: 1 } : undefined);
}

export function scheduleText(schedule: Schedule): string {
  return "cron" in schedule ? `USING CRON ${schedule.cron}` : `${schedule.minutes} MINUTE`;
}

/** Snowflake takes several spellings of a size, and shows yet another. */
export function canonicalSize(size: string): string {
  const letters = size.toUpperCase().replace(/[-_ ]/g, "");
  return letters.replace(/^(\d)X|^X(\d)/, (_, before?: string, after?: string) => {
    const times = Number(before ?? after);
    return times <= 3 ? "X".repeat(times) : `X${times}`;
  });
}

export interface TaskSettings {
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

export function settingsOf(values: Readonly<Record<string, string | number | false | undefined>>): Traits | undefined {
  const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== false && value !== "");
  return given.length > 0 ? Object.fromEntries(given.map(([name, value]) => [name, String(value)])) : undefined;
}

function taskSettings({
  timeoutMs,
  suspendAfterFailures,
  compute,
  errorIntegration,
  finalize,
  role,
}: TaskPlan): Traits | undefined {
  return settingsOf({
    USER_TASK_TIMEOUT_MS: timeoutMs,
    SUSPEND_TASK_AFTER_NUM_FAILURES: suspendAfterFailures,
    USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE: compute.kind === "serverless" && canonicalSize(compute.size),
    ERROR_INTEGRATION: errorIntegration,
    FINALIZE: finalize,
    ALLOW_OVERLAPPING_EXECUTION: role === "root" && "false",
  });
}

/** `repairs` has, by `objectKey`, the revision in which an object last had to be written again. */
export function objectsOf(plan: Plan, repairs: ReadonlyMap<string, number>, generation: number): Objects {
  const { settings } = plan.vault;
  const identify = (key: ObjectKey): DeployedObject => ({ ...key, repair: repairs.get(objectKey(key)) });
  const sealed = <Planned extends ViewPlan | FunctionPlan | DynamicTablePlan>(
    kind: ObjectKey["kind"],
    planned: Planned,
  ): DeployedSql<Planned> => {
    const record = identify(keyOf(kind, planned));
    const statement = seal(planned.query, record.repair);
    const settings = settingsOf({
      COMMENT: planned.comment && digest(planned.comment),
      CHANGE_TRACKING: "changeTracking" in planned && planned.changeTracking && "true",
    });
    return { plan: planned, statement, record: { ...record, traits: { query: sealedDigest(statement) }, settings } };
  };

  const views = plan.views.map((view) => sealed("view", view));
  const viewDigests = new Map(views.map(({ record }) => [objectKey(record), record.traits?.query]));

  return {
    warehouses: plan.warehouses.map((warehouse) => ({
      plan: warehouse,
      comment: warehouseComment(settings),
      record: {
        kind: "warehouse",
        name: warehouse.name,
        traits: { size: canonicalSize(warehouse.size) },
        settings: settingsOf({ MAX_CONCURRENCY_LEVEL: warehouse.concurrency }),
      },
    })),
    views,
    functions: plan.functions.map((planned) => sealed("function", planned)),
    dynamicTables: plan.dynamicTables.map((table) => sealed("dynamic table", table)),
    streams: plan.streams.map((stream) => {
      const record = identify(keyOf("stream", stream));
      const view = viewDigests.get(objectKey(keyOf("view", stream.on)));
      const { owner, source } = stream;
      return {
        plan: stream,
        comment: `${MANAGED}, version ${digest(`${view}:${record.repair}`)}`,
        record: {
          ...record,
          table: owner !== "vault" && "table" in owner ? owner.table : undefined,
          source: source?.name,
          view: view && stream.on.name.name,
          traits: { source: stream.on.name.name },
        },
      };
    }),
    tasks: plan.graphs.flatMap(({ root, tasks }) =>
      tasks.map((task) => {
        const record = { ...identify(keyOf("task", task)), root };
        return { ...deployedTask(settings, task, record), comment: taskComment(generation) };
      }),
    ),
  };
}

function deployedTask(settings: Settings, task: TaskPlan, record: DeployedObject): DeployedSql<TaskPlan> {
  const own = unwrapped(task.body);
  const body = task.name.name === ROOT_TASK ? behindGate(settings, own).toString() : own;
  const statement = immediate(seal(body, record.repair));
  const schedule = scheduleOf(task);
  const traits = taskTraits({
    body: sealedDigest(statement),
    after: task.after,
    when: task.when,
    schedule: schedule && scheduleText(schedule),
    warehouse: task.compute.kind === "serverless" ? undefined : task.compute.name,
    config: task.config,
  });
  return {
    plan: task,
    statement,
    record: {
      ...record,
      table: task.step?.target.table,
      source: task.step?.source?.name,
      traits,
      settings: taskSettings(task),
    },
  };
}

export function recordsOf(plan: Plan, objects: Objects): DeployedObject[] {
  const { warehouses, views, functions, dynamicTables, streams, tasks } = objects;
  return [
    ...plan.tables.filter(({ readOnly }) => !readOnly).map((table) => keyOf("table", table)),
    ...[warehouses, views, functions, dynamicTables, streams, tasks].flatMap((list) =>
      list.map(({ record }) => record),
    ),
  ];
}
