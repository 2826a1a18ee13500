// AutomateDV's effectivity satellites store their link's roles, and dates that need not be the applied times.
import { inUtc } from "../hashing/value-text";
import { END_DATE, END_OF_TIME, START_DATE, hasPartners } from "../layout";
import { mapperOf, type Mapping } from "../lineage/mappings";
import type { Assignment, Load } from "../loaders/load";
import { isLive, type SatelliteRows } from "../loaders/satellite-rows";
import { id, list, raw, sql, where, type Sql } from "../sql";
import type { Column, Satellite } from "../vault";
import { linkOf } from "./model";

/**
 * The rows to store, where the loader has worked out `periods`, `wanted`, `restated` and `in_force`. A stored row
 * stands whatever its dates are, as long as it rightly says whether its link is open.
 */
export function periodsToStore(load: Load, satellite: Satellite, rows: SatelliteRows, key: Sql): Sql {
  const { start, end } = satellite.period ?? {};
  const stated = (column: Column | undefined): Sql =>
    column ? inUtc(load.stagedValue(column)) : sql`NULL::TIMESTAMP_NTZ`;
  const dates = sql`
    (
      SELECT * FROM (
        SELECT link, applied, end_date = ${END_OF_TIME} AS is_open, start_date, end_date, 1 AS place FROM in_force
        UNION ALL
        SELECT ${rows.parentKey}, ${load.applied}, ${isLive(load) ?? sql`TRUE`}, ${stated(start)}, ${stated(end)}, 2
        FROM ${load.batch} b ${where(rows.usable)}
      )
      QUALIFY ROW_NUMBER() OVER (PARTITION BY link, applied, is_open ORDER BY place, start_date, end_date) = 1
    )`;
  const endedBeforeSeen =
    !hasPartners(satellite) &&
    sql`
      UNION ALL
      -- A relationship may have ended by the time that it is first seen.
      SELECT ${key}, ${key}, applied, applied, applied FROM periods
      WHERE link_before IS NULL AND open_link = ${load.hashing.unknown}`;
  const isOpen = sql`(w.end_date = ${END_OF_TIME})`;
  return sql`
    SELECT w.${key}, w.link, w.applied, COALESCE(own.start_date, opening.start_date, w.start_date) AS start_date,
      IFF((YEAR(own.end_date) = 9999) = ${isOpen}, own.end_date, w.end_date) AS end_date
    FROM (
      SELECT * FROM wanted UNION ALL SELECT * FROM restated
      ${endedBeforeSeen}
    ) w
    LEFT JOIN ${dates} own ON own.link = w.link AND own.applied = w.applied AND own.is_open = ${isOpen}
    LEFT JOIN ${dates} opening ON opening.link = w.link AND opening.applied = w.start_date AND opening.is_open
    WHERE own.place IS DISTINCT FROM 1
    QUALIFY ROW_NUMBER() OVER (PARTITION BY w.link, w.applied ORDER BY w.end_date) = 1`;
}

/** The roles' keys for the row `r`. They come from the batch or from its link's earlier rows, since the link may be missing. */
export function storedRoles(
  load: Load,
  satellite: Satellite,
  rows: SatelliteRows,
): { readonly values: Assignment[]; readonly join?: Sql } {
  const [{ layout, hashKey }, parent] = [satellite, linkOf(satellite)];
  const roles = layout?.period?.roles ?? [];
  if (!parent || roles.length === 0) return { values: [] };
  const staged = load.staging.roleKeys(parent.table, parent.key);
  const inBatch = roles.flatMap(({ role }) => staged[parent.table.roles.findIndex(({ name }) => name === role)] ?? []);
  const aliases = roles.map((_, index) => raw(`role_${index + 1}`));
  return {
    values: roles.map(({ column }, index) => [column, sql`k.${aliases[index]}`]),
    join: sql`
      JOIN (
        SELECT * FROM (
          SELECT ${id(hashKey)} AS link, ${list(roles.map(({ column }, index) => sql`${id(column)} AS ${aliases[index]}`))}
          FROM ${load.stored}
          UNION
          SELECT ${rows.parentKey}, ${list(inBatch.map((column) => load.staged(column)))} FROM ${load.batch} b ${where(rows.usable)}
        )
        QUALIFY ROW_NUMBER() OVER (PARTITION BY link ORDER BY ${list(aliases)}) = 1
      ) k ON k.link = r.link`,
  };
}

/** The lineage of the stored columns, from that of the vault's own. */
export function periodMappings(satellite: Satellite, own: readonly Mapping[]): Mapping[] {
  const [{ layout, period, source }, parent] = [satellite, linkOf(satellite)];
  const stored = layout?.period;
  if (!stored || !parent) return [...own];
  const map = mapperOf(source);
  const names = new Map([
    [START_DATE.name, stored.start.name],
    [END_DATE.name, stored.end.name],
  ]);
  return [
    ...own.map((mapping) => ({ ...mapping, column: names.get(mapping.column ?? "") ?? mapping.column })),
    map(stored.start.name, [period?.start], "copy"),
    map(stored.end.name, [period?.end], "copy"),
    ...stored.roles.map(({ role, column }) =>
      map(column, parent.key.roles[parent.table.roles.findIndex(({ name }) => name === role)]?.columns ?? [], "hash"),
    ),
  ];
}
