// Where some people's values are: in what an erasure reaches, and in what it does not.
import { INPUT_PREFIX, QUARANTINE } from "../../compiler/bookkeeping";
import { Context } from "../../compiler/context";
import { objectLabel } from "../../compiler/deployment/findings";
import { trace, type LineageColumn } from "../../compiler/lineage";
import { tableLabel } from "../../compiler/model/identifiers";
import { inUtilities, inVault } from "../../compiler/names";
import type { Plan } from "../../compiler/plan";
import {
  holdsLanded,
  holdsQuarantined,
  landingOf,
  sourceHoldings,
  undeclaredInputs,
} from "../../compiler/privacy/erase-landed";
import { holdsHerValue, mayBeHers, storedHoldings } from "../../compiler/privacy/erase-stored";
import type { Erased } from "../../compiler/privacy/erasures";
import { mixedColumns } from "../../compiler/privacy/mixing";
import { isShared, personalValues } from "../../compiler/privacy/reach";
import { locationOf } from "../../compiler/sources/copy-task";
import { columnOf, id, objectId, or, sql, text, type Sql } from "../../compiler/sql";
import type { Hub, ObjectName, Source } from "../../compiler/vault";
import { records, type Connection } from "../../syntax/connection";
import { quoteName } from "../../syntax/quoting";
import { count } from "../format";
import { retainedTables } from "./deployed";

export interface Held {
  readonly name: ObjectName;
  readonly rows: number;
  /** Of a landing table whose rows are deleted, which they can be only once they are read. */
  readonly readFirst?: Source;
}

type Place = Omit<Held, "rows"> & { readonly conditions: readonly Sql[] };

export interface Elsewhere {
  readonly table: string;
  readonly reason: string;
}

/** The tables with rows that hold a value of these people's. */
export async function countHeld(connection: Connection, plan: Plan, erased: Erased): Promise<Held[]> {
  const { settings, sources } = plan.vault;
  const context = new Context(plan.vault);
  const bySource = sources.map((source) => ({ source, holdings: sourceHoldings(plan, source) }));
  const places: Place[] = [
    ...bySource.flatMap(({ source, holdings }) => {
      const name = landingOf(source);
      const readFirst = holdings.some(({ isStructural }) => isStructural) ? source : undefined;
      return name
        ? { name, readFirst, conditions: holdings.map((each) => holdsLanded(context, source, each, erased)) }
        : [];
    }),
    ...storedHoldings(plan).map(({ table, holdings }) => ({
      name: inVault(settings, table.table),
      conditions: holdings.map((each) => holdsHerValue(context, each, erased)),
    })),
    {
      name: inUtilities(settings, QUARANTINE),
      conditions: bySource.flatMap(({ source, holdings }) =>
        holdings.map((each) => holdsQuarantined(context, source, each, erased)),
      ),
    },
  ];
  return countRows(connection, places);
}

/** Of those rows, the ones under a key that a link pairs with somebody else too. A row does not say whose it is. */
export function countShared(connection: Connection, plan: Plan, erased: Erased): Promise<Held[]> {
  const context = new Context(plan.vault);
  const places = storedHoldings(plan).map(({ table, holdings }) => ({
    name: inVault(plan.vault.settings, table.table),
    conditions: holdings.flatMap((holding) =>
      holding.reaches.filter(isShared).flatMap((reach) => {
        const { hub, column, through } = reach;
        if (!through) return [];
        const person = id(through.person);
        return sql`
          ${holdsHerValue(context, { ...holding, reaches: [reach] }, erased)} AND ${columnOf("t", column)} IN (
            SELECT ${id(through.column)} FROM ${context.table(through.link)}
            WHERE ${context.hashing.isReal(person)} AND ${person} NOT IN (${erased(hub)})
          )`;
      }),
    ),
  }));
  return countRows(connection, places);
}

async function countRows(connection: Connection, places: readonly Place[]): Promise<Held[]> {
  const held: Held[] = [];
  for (const { conditions, ...place } of places.filter((each) => each.conditions.length > 0)) {
    const query = sql`SELECT COUNT(*) FROM ${objectId(place.name)} t WHERE ${or(conditions.map((each) => sql`(${each})`))}`;
    const rows = Number((await connection.execute(String(query))).rows[0]?.[0]);
    if (rows > 0) held.push({ ...place, rows });
  }
  return held;
}

/** The tables that may hold values of this hub's people, and that an erasure leaves as they are. */
export async function listElsewhere(
  connection: Connection,
  plan: Plan,
  hub: Hub,
  erased: Erased,
): Promise<Elsewhere[]> {
  const { settings, sources } = plan.vault;
  const columnsOf = (source: Source): LineageColumn[] =>
    (plan.lineage?.find(({ owner }) => owner === source)?.columns ?? []).filter(({ personal }) =>
      personal?.hubs.includes(hub),
    );
  const ofSources = sources.flatMap((source) => {
    const { origin } = source;
    const columns = columnsOf(source);
    const kept = whyRowsKeep(columns, hub);
    if (origin.kind !== "table" || (origin.owned ? kept : columns).length === 0) return [];
    const reason = origin.owned
      ? kept
      : `It is somebody else's, and holds ${columns.flatMap(({ name, expression }) => (expression ? [] : name)).join(", ") || "what personal values are derived from"}. Ask its owner to erase there too.`;
    return { table: (origin.owned ? objectLabel : tableLabel)(origin.table), reason };
  });
  const ofStages = sources.flatMap((source) =>
    source.stage && columnsOf(source).length > 0
      ? { table: locationOf(source.stage), reason: "Its files stay as they are. Remove those that have been copied." }
      : [],
  );
  const ofTables = storedHoldings(plan).flatMap(({ table, lost }) => {
    const columns = lost.flatMap(({ column, hubs }) => (hubs.includes(hub.table) ? column : [])).join(", ");
    const reason = table.readOnly
      ? `It is somebody else's, and holds ${columns}.`
      : `Nothing says whose its ${columns} is.`;
    return columns === "" ? [] : { table: objectLabel(inVault(settings, table.table)), reason };
  });
  const quarantine = inUtilities(settings, QUARANTINE);
  const held = await connection.execute(String(sql`SELECT DISTINCT SOURCE FROM ${objectId(quarantine)} ORDER BY 1`));
  const ofQuarantine = held.rows.flatMap(([name]) => {
    const source = sources.find((each) => each.name === name);
    const kept = source ? whyRowsKeep(columnsOf(source), hub) : "That source has left the model.";
    return kept === "" ? [] : { table: objectLabel(quarantine), reason: `It holds rows of ${name}. ${kept}` };
  });

  const left = retainedTables(plan).flatMap(({ name, hasLeft, columns }) =>
    hasLeft && columns.some(({ hubs }) => hubs.includes(hub.table)) ? `${name.schema}.${name.name}` : [],
  );
  const { rows } = await connection.execute(
    String(sql`
      SELECT TABLE_SCHEMA, TABLE_NAME FROM ${id(settings.database)}.INFORMATION_SCHEMA.TABLES
      WHERE TABLE_TYPE = 'BASE TABLE' AND (${or([
        sql`TABLE_SCHEMA = ${text(settings.schemas.utilities)} AND STARTSWITH(TABLE_NAME, ${text(INPUT_PREFIX)})`,
        ...left.map((name) => sql`TABLE_SCHEMA || '.' || TABLE_NAME = ${text(name)}`),
      ])})
      ORDER BY 1, 2`),
  );
  const strays = rows.map(([schema, name]) => ({
    table: `${schema}.${name}`,
    reason: left.includes(`${schema}.${name}`)
      ? "It has left the model. Put it back and erase again, or drop it."
      : "It holds the rows of a backload or replay. Drop it, unless that is still running.",
  }));
  const untied = await listUntied(connection, plan, hub, erased);
  return [...ofSources, ...ofStages, ...ofTables, ...untied, ...listMixed(plan, hub), ...ofQuarantine, ...strays];
}

/** The tables with rows whose person cannot be told. */
async function listUntied(connection: Connection, plan: Plan, hub: Hub, erased: Erased): Promise<Elsewhere[]> {
  const context = new Context(plan.vault);
  const places = storedHoldings(plan).map(({ table, holdings }) => ({
    name: inVault(plan.vault.settings, table.table),
    conditions: holdings.flatMap((holding) => mayBeHers(context, holding, hub, erased)),
  }));
  return (await countRows(connection, places)).map(({ name, rows }) => ({
    table: objectLabel(name),
    reason: `${count(rows, "row")} may be hers: no link says whose, and the source no longer shows it. Land those rows again, and repeat the erasure.`,
  }));
}

/** The tables that store what a query may have put under somebody else's key. */
function listMixed(plan: Plan, hub: Hub): Elsewhere[] {
  const stored = personalValues(plan.lineage ?? []);
  return mixedColumns(plan).flatMap(({ source, column, hub: whose }) => {
    const reached = new Set(trace(whose === hub ? [column] : [], "outputs").map(({ to }) => to));
    return stored.flatMap(({ table, columns }) => {
      const names = columns.flatMap((each) => (reached.has(each) ? each.name : [])).join(", ");
      const reason = `Its ${names} may hold her value under somebody else's key, from the query of "${source.label}".`;
      return names === "" ? [] : { table: objectLabel(inVault(plan.vault.settings, table.table)), reason };
    });
  });
}

/** Why a source's rows keep the values of some of these columns. Empty if they keep none. */
function whyRowsKeep(columns: readonly LineageColumn[], hub: Hub): string {
  const unowned = columns.flatMap(({ name, personal }) =>
    personal?.people.some((each) => each.hub === hub) ? [] : name,
  );
  const undeclared = [...new Set(columns.flatMap(undeclaredInputs))];
  return [
    unowned.length > 0 && `Nothing says whose its ${unowned.join(", ")} is.`,
    undeclared.length > 0 &&
      `A personal value is derived from its ${undeclared.join(", ")}, which is not declared personal.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** The hubs and links whose own hash key is made of a value of this hub's people. */
export function personalHashKeys({ lineage = [] }: Plan, hub: Hub): string[] {
  return lineage.flatMap(({ name, owner, columns }) => {
    const hashKey = columns.find((column) => "feeds" in owner && column.name === owner.hashKey);
    return hashKey?.inputs.some(({ column }) => column.personal?.hubs.includes(hub)) ? name : [];
  });
}

const FAIL_SAFE_DAYS = 7;
/** An unread stream keeps a table's past for so long. So does a dynamic table that is not refreshed. */
const STRETCHED_DAYS = 14;
const DAY_MS = 86_400_000;

/** When Time Travel and Fail-safe let go of what these tables hold now, at the latest. */
export async function expiryOf(
  connection: Connection,
  { vault }: Plan,
  tables: readonly ObjectName[],
): Promise<string> {
  const read = async (statement: string): Promise<Record<string, string | null>[]> =>
    records(await connection.execute(statement));
  const [floor] = await read("SHOW PARAMETERS LIKE 'MIN_DATA_RETENTION_TIME_IN_DAYS' IN ACCOUNT");
  const days = [Number(floor?.value ?? 0)];
  for (const schema of new Set(tables.map((table) => table.schema))) {
    const shown = await read(`SHOW TABLES IN SCHEMA ${quoteName(vault.settings.database, schema)}`);
    for (const row of shown.filter(({ name }) =>
      tables.some((table) => table.schema === schema && table.name === name),
    )) {
      days.push(Number(row.retention_time), row.change_tracking === "ON" ? STRETCHED_DAYS : 0);
    }
  }
  const [{ NOW: now } = {}] = await read("SELECT DATE_PART(EPOCH_MILLISECOND, SYSDATE()) AS NOW");
  return new Date(Number(now) + (Math.max(...days) + FAIL_SAFE_DAYS) * DAY_MS).toISOString();
}
