// Three ways to read a satellite: now, through time, and at a chosen moment.
import { TIMESTAMP_NTZ } from "../syntax/data-types";
import type { Context } from "./context";
import {
  APPLIED_END,
  END_OF_TIME,
  SEQUENCE,
  appliedColumn,
  hasHashKey,
  sequenceType,
  tableColumns,
  versionKey,
  type Versioned,
} from "./layout";
import { asOfFunction, currentView, historyView, inVault } from "./names";
import type { FunctionPlan, ViewPlan } from "./plan";
import { and, columnOf, id, list, sql, where, type Sql } from "./sql";
import type { Column, LoadedTable } from "./vault";

const AS_OF = { name: "DV_AS_OF", type: TIMESTAMP_NTZ };
const KNOWN_AT = { name: "DV_KNOWN_AT", type: TIMESTAMP_NTZ };
export const AS_OF_PARAMETERS = [AS_OF, KNOWN_AT];

export function versionViews(context: Context, table: Versioned): ViewPlan[] {
  const { settings } = context;
  const shared = {
    owner: table,
    comment: table.description,
    reads: [inVault(settings, table.table)],
    changeTracking: false,
  };
  return [
    { ...shared, role: "current", name: currentView(settings, table.table), query: String(latest(context, table, [])) },
    { ...shared, role: "history", name: historyView(settings, table.table), query: String(history(context, table)) },
  ];
}

/** The current view as it was at one applied time, from what had been loaded by another. Null means no limit. */
export function asOf(context: Context, table: Versioned): FunctionPlan {
  const limits = [
    sql`${id(appliedColumn(table))} <= COALESCE(${id(AS_OF.name)}, ${END_OF_TIME})`,
    sql`${id(table.audit.loaded)} <= COALESCE(${id(KNOWN_AT.name)}, ${END_OF_TIME})`,
  ];
  return {
    name: asOfFunction(context.settings, table.table),
    owner: table,
    parameters: AS_OF_PARAMETERS,
    returns: shownColumns(context, table).map(({ name, type }) => ({ name, type })),
    query: String(latest(context, table, limits)),
    reads: [inVault(context.settings, table.table)],
  };
}

function shownColumns(context: Context, table: Versioned): Column[] {
  return [...tableColumns(table, context.hashing.type), ...context.historyOf(table).retired];
}

/** datavault4dbt gives reference tables ghosts too, dated in the years 1 and 8888 of some zone. */
function withoutGhosts({ hashing }: Context, table: Versioned): Sql[] {
  if (hasHashKey(table)) return [hashing.isNoGhost(id(table.hashKey))];
  return hashing.hasErrorGhosts ? [sql`YEAR(${id(table.audit.loaded)}) NOT IN (0, 1, 8888, 8889)`] : [];
}

function realRows(context: Context, table: Versioned, limits: readonly Sql[]): Sql {
  const isReal = withoutGhosts(context, table);
  // An adopted table may store its source's dates as dates.
  const dated = table.source.appliedAt?.type.kind === "DATE" ? table.audit.applied : undefined;
  const shown = ({ name }: Column): Sql => (name === dated ? sql`${id(name)}::TIMESTAMP_NTZ AS ${id(name)}` : id(name));
  return sql`
    SELECT ${list(shownColumns(context, table).map(shown))}
    FROM ${context.table(table)}
    ${where(and([...isReal, ...limits]))}`;
}

function latest(context: Context, table: Versioned, limits: readonly Sql[]): Sql {
  return sql`
    ${realRows(context, table, limits)}
    QUALIFY ${isLatest(table)}`;
}

/** The applied time of the row with this alias. An adopted table may store it as a date. */
export function appliedTime(alias: string, table: LoadedTable): Sql {
  return sql`${columnOf(alias, appliedColumn(table))}::TIMESTAMP_NTZ`;
}

/** For QUALIFY: whether a row is of its key's current version. */
export function isLatest(table: Versioned): Sql {
  const tieBreaks = table.kind.storesEvents ? [sequenceType(table) && SEQUENCE, table.hashdiff] : [];
  const order = [...new Set([appliedColumn(table), table.audit.loaded, ...tieBreaks])].flatMap((name) =>
    name ? sql`${id(name)} DESC NULLS LAST` : [],
  );
  return sql`
    ${table.kind.storesSets ? sql`RANK()` : sql`ROW_NUMBER()`} OVER (
      PARTITION BY ${list(versionKey(table).map(id))}
      ORDER BY ${list(order)}) = 1`;
}

function history(context: Context, table: Versioned): Sql {
  const { storesEvents, storesSets } = table.kind;
  const key = list(versionKey(table).map(id));
  const applied = id(appliedColumn(table));
  const loaded = id(table.audit.loaded);
  const columns = shownColumns(context, table).map(({ name }) => id(name));
  const next = sql`COALESCE(LEAD(${applied}) OVER (PARTITION BY ${key} ORDER BY ${applied}), ${END_OF_TIME})`;
  const versions = sql`
    SELECT ${list([...columns, sql`${next} AS ${id(APPLIED_END)}`])}
    FROM (
      ${realRows(context, table, [])}
      ${!storesEvents && sql`QUALIFY ${loaded} = MAX(${loaded}) OVER (PARTITION BY ${key}, ${applied})`}
    )`;
  if (!storesEvents && !storesSets) return versions;

  // Of several rows at one instant, only the last has seen the next instant.
  const end = sql`MAX(${id(APPLIED_END)}) OVER (PARTITION BY ${key}, ${applied}) AS ${id(APPLIED_END)}`;
  return sql`
    SELECT ${list([...columns, end])}
    FROM (
      ${versions}
    )`;
}
