// Reads tasks, views, functions, streams, dynamic tables and warehouses from the account.
import type { Plan } from "../plan";
import { id, list, sql, text, type Sql } from "../sql";
import type { LiveObject } from "./live";
import { findLostStreams } from "./lost-streams";
import { canonicalSize, taskTraits, warehouseComment } from "./objects";
import { question, together, type Fields, type Inquiry, type Question } from "./probes";
import { MANAGED, SEAL, sealedDigestSql } from "./seal";

interface Named {
  schema: string;
  name: string;
}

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
}

interface StreamRow extends Named {
  stale?: string | boolean;
  on?: string;
  comment?: string;
}

export interface WarehouseRow {
  name: string;
  size: string;
  comment?: string;
}

const NAMED = { schema: sql`"schema_name"`, name: sql`"name"` };

const sealedIn = (column: Sql): Fields<Sealed> => ({
  ...NAMED,
  digest: sealedDigestSql(column),
  sealed: sql`CONTAINS(${column}, ${text(SEAL)})`,
});

export function warehousesQuestion({ warehouses, vault }: Plan): Question<WarehouseRow> {
  const planned = list([text(""), ...warehouses.map(({ name }) => text(name))]);
  const from = sql`$1 WHERE "comment" = ${text(warehouseComment(vault.settings))} OR "name" IN (${planned})`;
  const fields = { name: sql`"name"`, size: sql`"size"`, comment: sql`"comment"` };
  return question<WarehouseRow>("warehouses", [[fields, from]], sql`SHOW WAREHOUSES`);
}

export function liveWarehouse(plan: Plan, { name, size, comment }: WarehouseRow): LiveObject {
  const ours = comment === warehouseComment(plan.vault.settings);
  return { kind: "warehouse", name, ours, traits: { size: canonicalSize(size) } };
}

export function* inspectObjects(plan: Plan): Inquiry<LiveObject[]> {
  const { database, schemas } = plan.vault.settings;
  const ours = list(Object.values(schemas).map(text));
  const from = sql`$1 WHERE "schema_name" IN (${ours})`;
  const shown = <Row>(name: string, kind: Sql, fields: Fields<Row>): Question<Row> =>
    question<Row>(name, [[fields, from]], sql`SHOW ${kind} IN DATABASE ${id(database)}`);

  const { tasks, views, functions, dynamicTables, streams } = yield* together({
    tasks: shown<TaskRow>("tasks", sql`TASKS`, {
      ...sealedIn(sql`"definition"`),
      state: sql`"state"`,
      after: sql`"predecessors"`,
      when: sql`"condition"`,
      schedule: sql`"schedule"`,
      warehouse: sql`"warehouse"`,
      config: sql`"config"`,
      comment: sql`"comment"`,
    }),
    views: shown<Sealed>("views", sql`VIEWS`, sealedIn(sql`"text"`)),
    // SHOW does not give a function's body.
    functions: question<Sealed>("functions", [
      [
        { ...sealedIn(sql`FUNCTION_DEFINITION`), schema: sql`FUNCTION_SCHEMA`, name: sql`FUNCTION_NAME` },
        sql`${id(database)}.INFORMATION_SCHEMA.FUNCTIONS WHERE FUNCTION_SCHEMA IN (${ours})`,
      ],
    ]),
    dynamicTables: shown<Sealed>("dynamic-tables", sql`DYNAMIC TABLES`, sealedIn(sql`"text"`)),
    streams: shown<StreamRow>("streams", sql`STREAMS`, {
      ...NAMED,
      stale: sql`"stale"`,
      on: sql`"table_name"`,
      comment: sql`"comment"`,
    }),
  });

  const hasStreams = streams.some(({ schema }) => schema === schemas.staging);
  const lost = new Set((hasStreams ? yield* findLostStreams(plan.vault.settings) : []).map(({ name }) => name));
  for (const stream of streams) if (stream.schema === schemas.staging && lost.has(stream.name)) stream.stale = true;

  const withQuery =
    (kind: LiveObject["kind"]) =>
    ({ schema, name, digest, sealed }: Sealed): LiveObject => ({
      kind,
      schema,
      name,
      ours: sealed ?? false,
      traits: { query: digest },
    });
  return [
    ...tasks.filter(({ schema }) => schema === schemas.utilities).map(liveTask),
    ...streams.map(liveStream),
    ...dynamicTables.map(withQuery("dynamic table")),
    ...views.map(withQuery("view")),
    // Functions with other parameters may share a name with ours, and the last of a name counts.
    ...functions.toSorted((a, b) => Number(a.sealed ?? 0) - Number(b.sealed ?? 0)).map(withQuery("function")),
  ];
}

function liveTask(row: TaskRow): LiveObject {
  const { schema, name, comment, state } = row;
  const listed = typeof row.after === "string" ? (JSON.parse(row.after || "[]") as string[]) : (row.after ?? []);
  const after = listed.map(lastName);
  const traits = taskTraits({ ...row, body: row.digest, after });
  const ours = comment?.startsWith(MANAGED) ?? false;
  return { kind: "task", schema, name, ours, traits, comment, after, started: state.toLowerCase() === "started" };
}

function liveStream({ schema, name, stale, on = "", comment }: StreamRow): LiveObject {
  const ours = comment?.startsWith(MANAGED) ?? false;
  const traits = { source: lastName(on) };
  return { kind: "stream", schema, name, ours, traits, comment, stale: String(stale) === "true" };
}

/** Snowflake quotes only those parts of a name that need it. */
function lastName(qualified: string): string {
  const name = qualified.replace(/^(?:(?:"(?:[^"]|"")*"|[^."]+)\.){0,2}/, "");
  return name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name;
}
