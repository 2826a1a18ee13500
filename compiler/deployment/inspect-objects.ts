// Reads tasks, views, functions, streams, dynamic tables and warehouses from the account.
import type { Plan } from "../plan";
import type { Settings } from "../settings";
import { id, list, objectId, sql, text, type Sql } from "../sql";
import { chunks } from "./blocks";
import { listAll, NAMED, type Named } from "../objects/listings";
import type { LiveObject } from "./live";
import { findLostStreams } from "../objects/stream/lost";
import type { Traits } from "./manifest";
import { canonicalSize, settingsOf, taskTraits, warehouseComment } from "./objects";
import { abreast, allOf, ofShown, question, type Fields, type Inquiry, type Question } from "./probes";
import { MANAGED, SEAL, sealedDigestSql } from "../objects/seal";

const TASKS_PER_QUERY = 50;

interface Sealed extends Named {
  digest: string;
  /** Left out where the role may not read the definition. */
  sealed?: boolean;
}

interface TaskRow extends Sealed {
  state: string;
  after?: string | string[];
  when?: string;
  schedule?: string;
  warehouse?: string;
  config?: string;
  comment?: string;
  relations?: string | Relations;
  overlaps?: string | boolean;
  errorIntegration?: string;
}

interface Relations {
  FinalizedRootTask?: string;
}

interface ParameterRow {
  task: string;
  key: string;
  value?: string;
}

interface ViewRow extends Sealed {
  comment?: string;
  secure?: string | boolean;
  tracking?: string;
}

interface StreamRow extends Named {
  stale?: string | boolean;
  on?: string;
  comment?: string;
}

export interface WarehouseRow {
  name: string;
  size: string;
  /** All its columns. Which there are depends on the account's edition. */
  shown: Readonly<Record<string, string | number | boolean | undefined>>;
  comment?: string;
}

const sealedIn = (column: Sql): Fields<Sealed> => ({
  ...NAMED,
  digest: sealedDigestSql(column),
  sealed: sql`CONTAINS(${column}, ${text(SEAL)})`,
});

export function warehousesQuestion({ warehouses, vault }: Plan): Question<WarehouseRow> {
  const planned = list([text(""), ...warehouses.map(({ name }) => text(name))]);
  const from = sql`$1 WHERE "comment" = ${text(warehouseComment(vault.settings))} OR "name" IN (${planned})`;
  const fields = { name: sql`"name"`, size: sql`"size"`, shown: sql`OBJECT_CONSTRUCT(*)`, comment: sql`"comment"` };
  return question<WarehouseRow>("warehouses", [[fields, from]], sql`SHOW WAREHOUSES`);
}

export function liveWarehouse(plan: Plan, { name, size, shown, comment }: WarehouseRow): LiveObject {
  const ours = comment === warehouseComment(plan.vault.settings);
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

/** `existing` has the names of the database's schemas. */
export function* inspectObjects(plan: Plan, existing: ReadonlySet<string>, deployed: Settings): Inquiry<LiveObject[]> {
  const { database, schemas } = plan.vault.settings;
  const ours = Object.values(schemas).filter((schema) => existing.has(schema));
  const { staging } = deployed.schemas;
  const everOurs = existing.has(staging) ? [...ours, staging] : ours;
  const described = { ...sealedIn(sql`"text"`), comment: sql`"comment"` };

  const { tasks, views, functions, dynamicTables, streams } = yield* abreast({
    tasks: inspectTasks(database, existing.has(schemas.utilities) ? [schemas.utilities] : []),
    views: listAll<ViewRow>("VIEWS", database, everOurs, {
      ...described,
      secure: sql`"is_secure"`,
      tracking: sql`"change_tracking"`,
    }),
    // SHOW does not give a function's body.
    functions: allOf([
      question<Sealed>("functions", [
        [
          { ...sealedIn(sql`FUNCTION_DEFINITION`), schema: sql`FUNCTION_SCHEMA`, name: sql`FUNCTION_NAME` },
          sql`${id(database)}.INFORMATION_SCHEMA.FUNCTIONS WHERE FUNCTION_SCHEMA IN (${list(Object.values(schemas).map(text))})`,
        ],
      ]),
    ]),
    dynamicTables: listAll<Omit<ViewRow, "secure" | "tracking">>("DYNAMIC TABLES", database, ours, described),
    streams: listAll<StreamRow>("STREAMS", database, everOurs, {
      ...NAMED,
      stale: sql`"stale"`,
      on: sql`"table_name"`,
      comment: sql`"comment"`,
    }),
  });

  const hasStreams = streams.some(({ schema }) => schema === staging);
  const lost = new Set((hasStreams ? yield* findLostStreams(deployed) : []).map(({ name }) => name));
  for (const stream of streams) if (stream.schema === staging && lost.has(stream.name)) stream.stale = true;

  const withQuery =
    (kind: LiveObject["kind"]) =>
    ({ schema, name, digest, sealed, comment, secure, tracking }: ViewRow): LiveObject => ({
      kind,
      schema,
      name,
      ours: sealed ?? false,
      traits: { query: digest },
      settings: settingsOf({ COMMENT: comment }),
      secure: String(secure) === "true",
      tracked: tracking === "ON",
    });
  return [
    ...tasks,
    ...streams.map(liveStream),
    ...dynamicTables.map(withQuery("dynamic table")),
    ...views.map(withQuery("view")),
    // Functions with other parameters may share a name with ours, and the last of a name counts.
    ...functions.toSorted((a, b) => Number(a.sealed ?? 0) - Number(b.sealed ?? 0)).map(withQuery("function")),
  ];
}

function* inspectTasks(database: string, schemas: readonly string[]): Inquiry<LiveObject[]> {
  const tasks = yield* listAll<TaskRow>("TASKS", database, schemas, {
    ...sealedIn(sql`"definition"`),
    state: sql`"state"`,
    after: sql`"predecessors"`,
    when: sql`"condition"`,
    schedule: sql`"schedule"`,
    warehouse: sql`"warehouse"`,
    config: sql`"config"`,
    comment: sql`"comment"`,
    relations: sql`"task_relations"`,
    overlaps: sql`"allow_overlapping_execution"`,
    errorIntegration: sql`"error_integration"`,
  });
  const parts = tasks.filter(isManaged).map(({ schema, name }) => ({
    show: sql`SHOW PARAMETERS IN TASK ${objectId({ database, schema, name })}`,
    where: sql`"level" = 'TASK'`,
    fields: { task: text(name), key: sql`"key"`, value: sql`"value"` },
  }));
  const rows = yield* allOf(
    chunks(parts, TASKS_PER_QUERY).map((part, index) => ofShown<ParameterRow>(`task-parameters-${index + 1}`, part)),
  );
  const parameters = new Map<string, Traits>();
  for (const { task, key, value = "" } of rows) {
    parameters.set(task, {
      ...parameters.get(task),
      [key]: key.endsWith("WAREHOUSE_SIZE") ? canonicalSize(value) : value,
    });
  }
  return tasks.map((task) => liveTask(task, parameters.get(task.name)));
}

const isManaged = ({ comment }: { comment?: string }): boolean => comment?.startsWith(MANAGED) ?? false;

/** Snowflake shows the word for some properties that are not set. */
const unlessNull = (shown: string | undefined): string | undefined => (shown === "null" ? undefined : shown);

function liveTask(row: TaskRow, parameters: Traits | undefined): LiveObject {
  const { schema, name, comment, state, relations = {} } = row;
  const listed = typeof row.after === "string" ? (JSON.parse(row.after || "[]") as string[]) : (row.after ?? []);
  const after = listed.map(lastName);
  const traits = taskTraits({ ...row, body: row.digest, after });
  const related = typeof relations === "string" ? (JSON.parse(relations || "{}") as Relations) : relations;
  const settings = settingsOf({
    ...parameters,
    ERROR_INTEGRATION: unlessNull(row.errorIntegration)?.replace(/^"(.*)"$/, "$1"),
    FINALIZE: lastName(related.FinalizedRootTask ?? ""),
    ALLOW_OVERLAPPING_EXECUTION: String(String(row.overlaps) === "true"),
  });
  const started = state.toLowerCase() === "started";
  return { kind: "task", schema, name, ours: isManaged(row), traits, settings, comment, after, started };
}

function liveStream({ schema, name, stale, on = "", comment }: StreamRow): LiveObject {
  const ours = isManaged({ comment });
  const traits = { source: lastName(on) };
  return { kind: "stream", schema, name, ours, traits, comment, stale: String(stale) === "true" };
}

/** Snowflake quotes only those parts of a name that need it. */
function lastName(qualified: string): string {
  const name = qualified.replace(/^(?:(?:"(?:[^"]|"")*"|[^."]+)\.){0,2}/, "");
  return name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name;
}
