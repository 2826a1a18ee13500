// With fewer attributes or a coarser type, a stored version may repeat the one before. So the loads are gone through
// again, by the load rules, with the versions that each had read.

import type { Context } from "../../context";
import { appliedColumn, SEQUENCE, sequenceType, versionKey, type Versioned } from "../../layout";
import { rankColumn, SIGHTED } from "../../loaders/sightings";
import { and, columnOf, id, list, raw, sql, unionAll, type Sql } from "../../sql";
import { auditOfRun, runsByTime } from "../run-audit";
import type { Scratch } from "../work";
import type { ColumnMap } from "./columns";

/** `rows` is a table of all old rows, converted. `sightings` is a query for the new sightings. */
export async function withoutRepeats(
  context: Context,
  columns: ColumnMap,
  rows: Sql,
  sightings: Sql | undefined,
  scratch: Scratch,
): Promise<Sql> {
  const table = columns.pair.table as Versioned;
  const [applied, loaded] = [id(appliedColumn(table)), id(table.audit.loaded)];
  const key = list(versionKey(table).map(id));
  if (!table.kind.hasTimeline) {
    const event = list([key, applied, id(table.hashdiff), sequenceType(table) && id(SEQUENCE)]);
    return sql`SELECT * FROM ${rows} QUALIFY ROW_NUMBER() OVER (PARTITION BY ${event} ORDER BY ${loaded}) = 1`;
  }

  const read = await scratch.table(versionsRead(table, rows, sightings));
  const stored = await scratch.table(sql`
    SELECT ${key}, dv_applied, dv_loaded, dv_state, dv_rank FROM ${read} WHERE dv_round = 0
    QUALIFY dv_state IS DISTINCT FROM LAG(dv_state) OVER (PARTITION BY ${key} ORDER BY dv_applied)`);
  const disordered = await scratch.table(
    sql`SELECT * FROM ${read} QUALIFY MAX(dv_round) OVER (PARTITION BY ${key}) > 0`,
  );
  const [rounds = 0] = await scratch.values(sql`SELECT MAX(dv_round) FROM ${disordered}`);
  const theirs = await scratch.table(sql`
    SELECT s.* FROM ${stored} s JOIN (SELECT DISTINCT ${key} FROM ${disordered}) d ON ${sameKey(table, "s", "d")}`);
  for (let round = 1; round <= Number(rounds); round++)
    await scratch.values(storeRound(table, disordered, theirs, round));

  const all = sql`(SELECT * FROM ${stored} UNION SELECT * FROM ${theirs})`;
  const isIt = and([sameKey(table, "r", "v"), sql`r.${id(table.hashdiff)} = v.dv_state`]);
  const isOwn = sql`${isIt} AND r.${applied} = v.dv_applied AND r.${loaded} = v.dv_loaded`;
  const once = sql`QUALIFY ROW_NUMBER() OVER (PARTITION BY ${list(versionKey(table).map((name) => columnOf("v", name)))}, v.dv_applied, v.dv_loaded, r.dv_row_hashdiff ORDER BY r.${loaded}) = 1`;
  const names = [...columns.planned.map(({ name }) => name), ...columns.carried];
  const anew = new Map([
    ...auditOfRun(context, table, sql`v.dv_applied`, sql`v.dv_loaded`),
    ...(table.source.orderBy ? [[SEQUENCE, sql`v.dv_rank`] as const] : []),
  ]);
  if (table.source.recordSourceColumn) anew.delete(table.audit.recordSource);
  return unionAll([
    sql`
      SELECT ${list(names.map((name) => columnOf("r", name)))}
      FROM ${all} v JOIN ${rows} r ON ${isOwn}
      ${table.kind.storesSets && once}`,
    sql`
      -- What a load has to store, and the old table had no need to.
      SELECT ${list(names.map((name) => anew.get(name) ?? columnOf("r", name)))}
      FROM (SELECT v.* FROM ${theirs} v LEFT JOIN ${rows} r ON ${isOwn} WHERE r.${loaded} IS NULL) v
      JOIN ${rows} r ON ${isIt}
      LEFT JOIN ${runsByTime(context)} run ON run.LOAD_TIMESTAMP = v.dv_loaded
      ${once}`,
  ]);
}

function sameKey(table: Versioned, a: string, b: string): Sql {
  return and(versionKey(table).map((name) => sql`EQUAL_NULL(${columnOf(a, name)}, ${columnOf(b, name)})`));
}

/**
 * Each version that a load has read. `dv_round` is 0 while a key's versions have come in order, and counts its loads
 * from the first that has brought a late row or a correction.
 */
function versionsRead(table: Versioned, rows: Sql, sightings: Sql | undefined): Sql {
  const key = list(versionKey(table).map(id));
  const rank = rankColumn(table);
  const stored = sql`
    SELECT ${key}, ${id(appliedColumn(table))} AS dv_applied, ${id(table.audit.loaded)} AS dv_loaded, ${id(table.hashdiff)} AS dv_state,
      ${table.source.orderBy ? id(SEQUENCE) : sql`NULL`} AS dv_rank, 1 AS dv_was_stored
    FROM ${rows}`;
  const sighted =
    sightings &&
    sql`
      SELECT ${key}, ${list([SIGHTED.applied, SIGHTED.loaded, SIGHTED.hashdiff].map(id))}, ${rank ? id(rank.name) : sql`NULL`}, 0
      FROM (${sightings})
      WHERE ${id(SIGHTED.loaded)} IS NOT NULL AND (${list([id(versionKey(table)[0] ?? ""), id(SIGHTED.hashdiff)])}) IN (
        SELECT ${list([id(versionKey(table)[0] ?? ""), id(table.hashdiff)])} FROM ${rows})`;
  const instant = sql`PARTITION BY ${key}, dv_applied ORDER BY dv_loaded`;
  const earlier = raw("ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING");
  const counts = [
    sql`ROW_NUMBER() OVER (PARTITION BY ${key}, dv_applied, dv_state ORDER BY dv_loaded) = 1`,
    rank && sql` OR COALESCE(dv_rank > MAX(dv_rank) OVER (${instant} ${earlier}), dv_rank IS NOT NULL)`,
    readsAgain(table) && sql` OR dv_state = LAG(dv_state) OVER (${instant})`,
  ];
  return sql`
    WITH versions AS (
      SELECT * FROM (
        SELECT ${key}, dv_applied, dv_loaded, MAX_BY(dv_state, dv_was_stored) AS dv_state, MAX(dv_rank) AS dv_rank, MAX(dv_was_stored) AS dv_was_stored
        FROM (${unionAll([stored, sighted])})
        GROUP BY ${key}, dv_applied, dv_loaded
      )
      -- A payload never counts twice for one instant.
      QUALIFY ${counts[0]}${counts[1]}${counts[2]}
    ),
    loads AS (
      SELECT ${key}, dv_loaded, MIN(dv_applied) AS dv_earliest, MAX(dv_applied) AS dv_latest FROM versions GROUP BY ${key}, dv_loaded
    ),
    disorder AS (
      SELECT ${key}, MIN(dv_loaded) AS dv_since FROM (
        SELECT * FROM loads QUALIFY dv_earliest <= MAX(dv_latest) OVER (PARTITION BY ${key} ORDER BY dv_loaded ${earlier})
      )
      GROUP BY ${key}
    )
    SELECT v.*, IFF(v.dv_loaded >= d.dv_since,
      DENSE_RANK() OVER (PARTITION BY ${list(versionKey(table).map((name) => columnOf("v", name)))}, v.dv_loaded >= d.dv_since ORDER BY v.dv_loaded), 0) AS dv_round
    FROM versions v LEFT JOIN disorder d ON ${sameKey(table, "v", "d")}`;
}

/** Whether a late row makes a loader weigh the later ones again. */
const readsAgain = ({ source, lateRows }: Versioned): boolean => lateRows === "repair" || !source.streamed;

/** One load of each key that has so many. */
function storeRound(table: Versioned, read: Sql, stored: Sql, round: number): Sql {
  const key = list(versionKey(table).map(id));
  const of = (alias: string): Sql => list(versionKey(table).map((name) => columnOf(alias, name)));
  const earlier = table.lateRows === "repair" ? sql`TRUE` : readsAgain(table) ? sql`v.dv_was_stored = 1` : sql`FALSE`;
  return sql`
    INSERT INTO ${stored}
    WITH due AS (SELECT DISTINCT ${key}, dv_loaded AS dv_now FROM ${read} WHERE dv_round = ${round}),
    merged AS (
      SELECT ${key}, dv_applied, dv_now, MAX_BY(dv_state, dv_loaded) AS dv_state, MAX_BY(dv_rank, dv_loaded) AS dv_rank,
        MAX_BY(dv_state, IFF(dv_is_stored, dv_loaded, NULL)) AS dv_stored
      FROM (
        SELECT ${of("v")}, v.dv_applied, v.dv_loaded, v.dv_state, v.dv_rank, d.dv_now, FALSE AS dv_is_stored
        FROM ${read} v JOIN due d ON ${sameKey(table, "v", "d")}
        WHERE v.dv_round = ${round} OR v.dv_round < ${round} AND ${earlier}
        UNION ALL
        SELECT ${of("s")}, s.dv_applied, s.dv_loaded, s.dv_state, s.dv_rank, d.dv_now, TRUE
        FROM ${stored} s JOIN due d ON ${sameKey(table, "s", "d")}
      )
      GROUP BY ${key}, dv_applied, dv_now
    )
    SELECT ${key}, dv_applied, dv_now, dv_state, dv_rank FROM merged
    QUALIFY dv_state IS DISTINCT FROM COALESCE(dv_stored, LAG(dv_state) OVER (PARTITION BY ${key} ORDER BY dv_applied))`;
}
