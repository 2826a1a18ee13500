// Erasure in the vault's own tables: the values become null, and every hash of them is made again without them.
import type { Context } from "../context";
import { tableEntry } from "../deployment/manifest";
import type { NamedValue } from "../hashing";
import { convert } from "../hashing/value-text";
import { appliedColumn, hasHashKey, hashedAttributes } from "../layout";
import { keepsSightings } from "../loaders/sightings";
import { inVault, sightingsTable, stagingView } from "../names";
import type { Plan } from "../plan";
import { and, columnOf, id, list, objectId, or, sql, typeName, unionAll, type Sql } from "../sql";
import { holdsRowsForLater } from "../streams";
import type { Hub, LoadedTable, Satellite, Source } from "../vault";
import type { Erased } from "./erasures";
import { occurrencesOf } from "./people";
import { personalValues, reachesOf, reachOf, type Pairing, type Reach } from "./reach";

/** Columns of one table that are the same people's. */
export interface Holding {
  readonly columns: readonly string[];
  readonly reaches: readonly Reach[];
}

export interface StoredHoldings {
  readonly table: LoadedTable;
  readonly holdings: readonly Holding[];
  /** The personal columns whose people cannot be found. */
  readonly lost: readonly { readonly column: string; readonly hubs: readonly string[] }[];
}

export const describeReach = ({ hub, column, through }: Reach): string =>
  JSON.stringify([hub.table, column, through?.link.table, through?.column, through?.person]);

export function storedHoldings({ vault, lineage = [], tables, retained }: Plan): StoredHoldings[] {
  const inForce = new Map(personalValues(lineage).map(({ table, columns }) => [table, columns]));
  return tables.flatMap((planned) => {
    const { owner: table, role } = planned;
    if (role !== "vault" || table === "vault" || !("audit" in table)) return [];
    const found = [
      ...(inForce.get(table) ?? []).map((column) => ({
        column: column.name,
        hubs: column.personal?.hubs.map((hub) => hub.table) ?? [],
        reaches: reachesOf(vault, table, column),
      })),
      ...(retained?.get(tableEntry(planned)) ?? []).map(({ column, hubs }) => {
        if (!("source" in table)) return { column, hubs, reaches: [] };
        const people = occurrencesOf(vault, table.source).filter(({ hub }) => hubs.includes(hub.table));
        return { column, hubs, reaches: people.flatMap((person) => reachOf(vault, table, table.source, person)) };
      }),
    ];
    const groups = new Map<string, Holding>();
    for (const { column, reaches: all } of table.readOnly ? [] : found) {
      const reaches = new Map(all.map((reach) => [describeReach(reach), reach]));
      const key = [...reaches.keys()].sort().join();
      if (reaches.size > 0)
        groups.set(key, { columns: [...(groups.get(key)?.columns ?? []), column], reaches: [...reaches.values()] });
    }
    const lost = found.filter(({ reaches }) => table.readOnly || reaches.length === 0);
    return found.length > 0 ? { table, holdings: [...groups.values()], lost } : [];
  });
}

/** Holds for her rows in the table with the alias `t`. */
export function isHerRow(context: Context, reaches: readonly Reach[], erased: Erased): Sql {
  const conditions = reaches.map(({ hub, column, through }) => {
    const keys = through ? pairedKeys(context, hub, through, erased) : erased(hub);
    return sql`${columnOf("t", column)} IN (${keys})`;
  });
  return sql`(${or(conditions)})`;
}

/** Not the sentinels, with which a link pairs anybody whose row lacks the other key. */
function pairedKeys(context: Context, hub: Hub, pairing: Pairing, erased: Erased): Sql {
  const { link, column, person, staged } = pairing;
  const paired = (rows: Sql, key: string, hers: string): Sql =>
    sql`SELECT ${id(key)} FROM ${rows} WHERE ${id(hers)} IN (${erased(hub)}) AND ${context.hashing.isReal(id(key))}`;
  return unionAll([
    paired(context.table(link), column, person),
    paired(
      objectId(stagingView(context.settings, staged.source)),
      stagedColumn(context, pairing),
      context.staging(staged.source).hubKey(hub, staged.person.key).name,
    ),
  ]);
}

const stagedColumn = (context: Context, { staged: { source, table, key } }: Pairing): string =>
  table.kind.stagedKey(context.staging(source), table, key).name;

/** Holds for the rows `t` that may be hers, although neither the link nor the source says so any more. */
export function mayBeHers(context: Context, { columns, reaches }: Holding, hub: Hub, erased: Erased): Sql[] {
  const { hashing, settings } = context;
  const pairings = reaches.flatMap((reach) => (reach.hub === hub && reach.through) || []);
  const hasValue = sql`(${or(columns.map((name) => sql`${columnOf("t", name)} IS NOT NULL`))})`;
  const own = reaches.find(({ through }) => through && pairings.includes(through));
  if (!own) return [];
  const key = columnOf("t", own.column);
  const shown = (source: Source, column: string): Sql =>
    sql`SELECT ${id(column)} FROM ${objectId(stagingView(settings, source))}`;
  const known = pairings.flatMap((each) => [
    sql`SELECT ${id(each.column)} FROM ${context.table(each.link)} WHERE ${id(each.column)} IS NOT NULL`,
    shown(each.staged.source, stagedColumn(context, each)),
  ]);
  const bySentinel = pairings.flatMap(({ link, column, person }) => {
    const stillShown = link.feeds.flatMap(({ source, keys }) =>
      keys.map((each) => shown(source, link.kind.stagedKey(context.staging(source), link, each).name)),
    );
    const forgotten = sql`FROM ${context.table(link)} WHERE ${id(link.hashKey)} NOT IN (${unionAll(stillShown)})`;
    return [
      sql`${key} IN (SELECT ${id(column)} ${forgotten} AND ${id(person)} = ${hashing.invalid})`,
      sql`(SELECT COUNT(*) ${forgotten} AND ${id(column)} = ${hashing.invalid} AND ${id(person)} IN (${erased(hub)})) > 0`,
    ];
  });
  const isUntied = or([sql`${key} NOT IN (${unionAll(known)})`, ...bySentinel]);
  return [and([hasValue, hashing.isReal(key), sql`NOT ${isHerRow(context, reaches, erased)}`, sql`(${isUntied})`])];
}

export function holdsHerValue(context: Context, { columns, reaches }: Holding, erased: Erased): Sql {
  return and([
    isHerRow(context, reaches, erased),
    sql`(${or(columns.map((name) => sql`${columnOf("t", name)} IS NOT NULL`))})`,
  ]);
}

export function eraseStored(context: Context, { table, holdings }: StoredHoldings, erased: Erased): Sql[] {
  const nulls = ({ columns }: Holding): Sql => list(columns.map((name) => sql`${id(name)} = NULL`));
  const target = objectId(inVault(context.settings, table.table));
  if (!("parent" in table)) {
    return holdings.map(
      (each) => sql`UPDATE ${target} t SET ${nulls(each)} WHERE ${holdsHerValue(context, each, erased)}`,
    );
  }
  const sightings = keepsSightings(table) && objectId(sightingsTable(context.settings, table.table));
  const [key, hashdiff] = [id(table.hashKey), id(table.hashdiff)];
  const passes = holdings.flatMap((holding, index) => {
    const stored = rehashed(context, table, holding, erased);
    const unstored = sightings && rehashedRivals(context, table, holdings.slice(0, index + 1), erased);
    const byOldHash = (versions: readonly (Sql | false)[]): Sql => sql`
      (
        SELECT ${key}, dv_old, MIN(dv_new) AS dv_new FROM (
          ${unionAll(versions)}
        ) GROUP BY ${key}, dv_old
      )`;
    const rehash = !table.layout?.lacksHashdiff && sql`${hashdiff} = ${storedHashdiff(context, table, holding)}`;
    const update = table.kind.storesSets
      ? sql`
        UPDATE ${target} t SET ${nulls(holding)}, ${hashdiff} = m.dv_new
        FROM ${byOldHash([stored])} m
        WHERE m.${key} = t.${key} AND m.dv_old = t.${hashdiff}`
      : sql`
        UPDATE ${target} t SET ${list([nulls(holding), rehash])}
        WHERE ${holdsHerValue(context, holding, erased)}`;
    if (!sightings) return [update];
    const follow = sql`
      UPDATE ${sightings} t SET DV_HASHDIFF = m.dv_new
      FROM ${byOldHash([stored, unstored])} m
      WHERE m.${key} = t.${key} AND m.dv_old = t.DV_HASHDIFF`;
    return [follow, update];
  });
  if (!sightings || holdings.length === 0) return passes;
  const known = unionAll([
    sql`SELECT ${key}, ${hashdiff} AS dv_new FROM ${context.table(table)}`,
    mayHaveRivals(table) && sql`SELECT ${key}, dv_new FROM (${rehashedRivals(context, table, holdings, erased)})`,
  ]);
  const forget = sql`
    -- Any other sighting of hers has a hash that cannot be made again.
    DELETE FROM ${sightings} t
    WHERE ${isHerRow(
      context,
      holdings.flatMap(({ reaches }) => reaches),
      erased,
    )} AND NOT EXISTS (
      SELECT 1 FROM (
        ${known}
      ) k WHERE k.${key} = t.${key} AND k.dv_new = t.DV_HASHDIFF
    )`;
  return [...passes, forget];
}

/** `values` with null for those that are erased. */
export function without(values: readonly NamedValue[], erased: (name: string) => boolean): NamedValue[] {
  return values.map((value) => (erased(value.name) ? { ...value, sql: sql`NULL::${typeName(value.type)}` } : value));
}

function storedHashdiff({ hashing }: Context, table: Satellite, { columns }: Holding): Sql {
  const values = hashedAttributes(table).map(({ name, type }) => ({ name, type, sql: columnOf("t", name) }));
  return hashing.hashdiff(without(values, (name) => columns.includes(name)));
}

/** A query for the key, and the old and the new hashdiff, of her stored versions. */
function rehashed(context: Context, table: Satellite, holding: Holding, erased: Erased): Sql {
  const [key, hashdiff] = [id(table.hashKey), id(table.hashdiff)];
  const from = sql`${storedHashdiff(context, table, holding)} AS dv_new FROM ${context.table(table)} t`;
  if (!table.kind.storesSets) {
    return sql`
      SELECT ${key}, ${hashdiff} AS dv_old, ${from}
      WHERE ${holdsHerValue(context, holding, erased)}`;
  }
  const set = list([...new Set([table.hashKey, appliedColumn(table), table.audit.loaded])].map(id));
  return sql`
    SELECT ${set}, dv_old, ${context.hashing.setHashdiff(sql`m.dv_new`)} AS dv_new FROM (
      SELECT ${set}, ${hashdiff} AS dv_old, ${from}
      WHERE ${isHerRow(context, holding.reaches, erased)}
    ) m GROUP BY ${set}, dv_old`;
}

/** Versions that were quarantined are sighted and not stored. Their sightings keep them from loading as corrections. */
function mayHaveRivals(table: Satellite): boolean {
  const { source, kind } = table;
  return hasHashKey(table) && !kind.storesSets && (source.badRows === "quarantine" || holdsRowsForLater(source, table));
}

/** Like `rehashed`, for the versions that the source still shows. The last of `holdings` is the one being erased. */
function rehashedRivals(context: Context, table: Satellite, holdings: readonly Holding[], erased: Erased): Sql | false {
  if (!mayHaveRivals(table)) return false;
  const staging = context.staging(table.source);
  const { table: parent, key } = table.parent;
  const values = hashedAttributes(table).map(({ name, type, from }) => ({
    name,
    type,
    sql: convert({ sql: id(from.name), type: from.type }, type),
  }));
  const lacking = (some: readonly Holding[]): Sql =>
    context.hashing.hashdiff(without(values, (name) => some.some(({ columns }) => columns.includes(name))));
  const alias = id(table.hashKey);
  return sql`
    SELECT * FROM (
      SELECT ${id(parent.kind.stagedKey(staging, parent, key).name)} AS ${alias},
        ${lacking(holdings.slice(0, -1))} AS dv_old,
        ${lacking(holdings)} AS dv_new
      FROM ${objectId(stagingView(context.settings, table.source))}
    ) t WHERE ${and(holdings.map(({ reaches }) => isHerRow(context, reaches, erased)))}`;
}
