// The tables that a model calls for, with their ghosts and sentinels.
import { storedColumns, storedRow } from "./adopted/stored-rows";
import type { Context } from "./context";
import { BEGINNING_OF_TIME } from "./layout";
import { keepsSightings, sightingsColumns } from "./loaders/sightings";
import { inVault, sightingsTable } from "./names";
import type { SeedPlan, TablePlan } from "./plan";
import { id, list, objectId, sql, text, type Sql } from "./sql";
import type { Hub, Link, LoadedTable, Satellite, Source } from "./vault";

export function landingTables(source: Source): TablePlan[] {
  const { origin, label } = source;
  if (origin.kind !== "table" || !origin.owned) return [];
  const columns = source.columns.map((column) => ({
    ...column,
    required: false,
    cause: `sources.${label}.columns.${column.name.toLowerCase()}`,
  }));
  return [
    {
      name: origin.table,
      owner: source,
      comment: source.description,
      role: "landing",
      columns,
      readOnly: false,
      changeTracking: source.streamed || source.tracked,
      seeds: [],
    },
  ];
}

/** A table of the vault, and the table of its sightings if it keeps any. */
export function vaultTables(context: Context, table: LoadedTable): TablePlan[] {
  const { settings, hashing } = context;
  const shared = { owner: table, readOnly: table.readOnly, changeTracking: false };
  const main: TablePlan = {
    ...shared,
    name: inVault(settings, table.table),
    comment: table.description,
    role: "vault",
    columns: storedColumns(table, hashing.type),
    seeds: table.readOnly ? [] : table.kind.seeds(context, table),
  };
  if ("feeds" in table || table.readOnly || !keepsSightings(table)) return [main];
  const sightings: TablePlan = {
    ...shared,
    name: sightingsTable(settings, table.table),
    comment: `When each key of ${table.table} was seen, changed or not`,
    role: "sightings",
    columns: sightingsColumns(table, hashing.type),
    seeds: [],
  };
  return [main, sightings];
}

export function ghosts(context: Context, table: Satellite): SeedPlan[] {
  return context.settings.ghosts ? [seed(context, table, "GHOST", context.hashing.unknown, [table.hashdiff])] : [];
}

/** `otherHashes` are the columns that get the sentinel's key too. */
export function sentinels(context: Context, table: Hub | Link, otherHashes: readonly string[]): SeedPlan[] {
  const { settings, hashing } = context;
  if (!settings.sentinels) return [];
  return [
    seed(context, table, "UNKNOWN", hashing.unknown, otherHashes),
    seed(context, table, "INVALID", hashing.invalid, otherHashes),
  ];
}

function seed(
  { settings }: Context,
  table: Hub | Link | Satellite,
  name: SeedPlan["name"],
  key: Sql,
  otherHashes: readonly string[],
): SeedPlan {
  const { audit } = table;
  const filled = (columns: readonly (string | undefined)[], value: Sql): [string, Sql][] =>
    columns.flatMap((column) => (column === undefined ? [] : [[column, value]]));
  const row = storedRow(table, [
    ...filled([table.hashKey, ...otherHashes], key),
    ...filled([audit.recordSource, audit.task, audit.ticket, audit.user], text(name)),
    ...filled([audit.applied, audit.loaded, audit.lastSeen], BEGINNING_OF_TIME),
  ]);
  const target = objectId(inVault(settings, table.table));
  const where = sql`${id(table.hashKey)} = ${key}`;
  const insert = sql`
    INSERT INTO ${target} (${list(row.map(([column]) => id(column)))})
    SELECT ${list(row.map(([, value]) => value))}
    WHERE NOT EXISTS (SELECT 1 FROM ${target} WHERE ${where})`;
  return { name, where: String(where), insert: String(insert) };
}
