// A multi-active satellite: all rows of a key and instant are one version, and the hash of their hashdiffs the state.
import { deliveryOrder } from "../../layout";
import { and, columnOf, countWhere, list, or, sql, unionAll, type Sql } from "../../sql";
import type { Satellite } from "../../vault";
import type { Load } from "../../loaders/load";
import { Payload } from "../../loaders/payload";
import { rehash } from "../../loaders/rehash";
import { isLive, satelliteRows } from "../../loaders/satellite-rows";
import { recordHeldRows, recordSightings, withSightings } from "../../loaders/sightings";
import { decide, ifChanged } from "../../loaders/timeline/decide";
import { reconcile } from "../../loaders/timeline/reconcile";
import { keysIn, decisionsTable, type Timeline } from "../../loaders/timeline/timeline";
import {
  observedVersions,
  storedVersions,
  timelineColumns,
  versionIdentity,
  versionRow,
} from "../../loaders/timeline/rows";

export function setsLoader(load: Load, satellite: Satellite): string {
  const rows = satelliteRows(load, satellite, { relevant: isLive(load) });
  const payload = new Payload(load, satellite);
  const columns = timelineColumns(load, satellite);
  const staged = { key: [rows.parentKey], state: payload.staged, usable: rows.usable };
  const members = load.scratch("MEMBERS", columns.definitions);
  const sets = load.scratch("SETS", columns.definitions);

  const rehashed = payload.hasEvolved ? rehash(load, satellite, payload, staged) : undefined;

  const asSets = (rows: Sql, state: Sql, more?: Sql): Sql => sql`
    SELECT ${list([...columns.named([sql`m.key_1`], sql`m.applied`, state, sql`MAX(m.sequence_no)`), more])}
    FROM (
      ${rows}
    ) m
    GROUP BY ${list([columns.instant("m"), more])}`;
  const [ofMembers, asStored] = [load.hashing.setHashdiff(sql`m.state`), sql`ANY_VALUE(m.state)`];
  const storedRows = rehashed?.written ?? storedVersions(load, satellite, columnOf("t", satellite.hashdiff));
  const timeline: Timeline = withSightings(load, satellite, {
    columns,
    decisions: decisionsTable(load, columns),
    observed: sql`SELECT * FROM ${sets}`,
    stored: (filter) =>
      unionAll([
        rehashed && asSets(rehashed.before(filter), ofMembers, sql`m.loaded`),
        asSets(storedRows(filter), asStored, sql`m.loaded`),
      ]),
  });

  const storeSets = load.insert(
    versionRow(load, satellite, payload.assignments),
    sql`
      FROM ${load.batch} b
      JOIN ${members} m ON ${rows.parentKey} = m.key_1 AND ${load.applied} = m.applied AND ${payload.staged} = m.state
      JOIN ${timeline.decisions} v ON ${columns.sameInstant("m", "v")}
      WHERE v.verdict = 'NEW'
      QUALIFY ROW_NUMBER() OVER (PARTITION BY ${columns.instant("m")}, m.state ORDER BY m.applied) = 1`,
  );
  const stagedMembers = observedVersions(load, satellite, staged, payload.stagedTraits);
  const setHashdiff = sql`${columnOf("t", satellite.hashdiff)} AS hashdiff`;
  const storedMembers = rehashed?.before ?? storedVersions(load, satellite, payload.recomputed, [setHashdiff]);
  const delivered = deliveryOrder(satellite) ? latestDelivery(timeline, stagedMembers) : stagedMembers;
  const identity = [...versionIdentity(satellite), ...satellite.attributes.map(({ name }) => columnOf("t", name))];
  return load.body([
    rows.screen,
    rehashed?.step,
    sql`
      INSERT INTO ${members}
      ${withoutReplayedMembers(load, timeline, payload, delivered, storedMembers)};`,
    sql`
      INSERT INTO ${sets}
      ${asSets(sql`SELECT * FROM ${members}`, ofMembers)};`,
    decide(load, timeline),
    ifChanged([
      sql`
        -- Store each changed set whole.
        ${storeSets}`,
      reconcile(load, timeline, { identity, orphans: rows.orphans }),
    ]),
    recordSightings(load, satellite, timeline),
    recordHeldRows(load, satellite, timeline, rows.usable, (held) =>
      asSets(
        sql`SELECT DISTINCT * FROM (${observedVersions(load, satellite, { ...staged, usable: held })})`,
        ofMembers,
      ),
    ),
  ]);
}

/** With `extractedAt`, a set is the rows of one delivery. */
function latestDelivery({ columns }: Timeline, observed: Sql): Sql {
  return sql`
    -- Of the deliveries for an instant, only the last one counts.
    SELECT * FROM (
      ${observed}
    )
    QUALIFY EQUAL_NULL(sequence_no, MAX(sequence_no) OVER (PARTITION BY ${columns.instant()}))`;
}

/** `stored` gives the stored members, with the `hashdiff` of their set. */
function withoutReplayedMembers(
  load: Load,
  { columns, sightings }: Timeline,
  payload: Payload,
  observed: Sql,
  stored: Timeline["stored"],
): Sql {
  const isStaged = keysIn(sql`observed`);
  const sequence = columns.isOrdered && sql`, sequence_no`;
  const instant = (alias: string): Sql => sql`OVER (PARTITION BY ${columns.instant(alias)})`;
  const sets = [
    sql`SELECT key_1, applied, hashdiff, loaded${sequence} FROM held`,
    sightings?.counted &&
      sql`
        SELECT key_1, applied, state, loaded${sequence} FROM (
          ${sightings.counted(isStaged)}
        )`,
    load.isRereading &&
      sql`
        -- A set that repeated an earlier one may have left no sighting.
        SELECT h.key_1, l.applied, h.hashdiff, NULL${sequence && sql`, NULL`}
        FROM (SELECT DISTINCT key_1, applied, hashdiff FROM held) h
        JOIN (SELECT DISTINCT key_1, applied FROM held) l ON l.key_1 = h.key_1 AND l.applied > h.applied
        WHERE ${load.isRereading}`,
  ];
  const isNew = and([sql`m.state IS NULL`, columns.isOrdered && sql`COALESCE(o.sequence_no >= l.sequence_no, TRUE)`]);
  const isAbove = columns.isOrdered && sql`MAX(o.sequence_no) ${instant("o")} > l.sequence_no`;
  return sql`
    -- Sets of one instant that are read again together stand for the last of them.
    WITH observed AS (
      ${observed}
    ),
    held AS (
      ${stored(isStaged)}
    ),
    known AS (
      SELECT s.key_1, s.applied, s.hashdiff, MAX(s.loaded) AS loaded${sequence && sql`, MAX(s.sequence_no) AS sequence_no`}
      FROM (
        ${unionAll(sets)}
      ) s
      JOIN (SELECT DISTINCT ${columns.instant()} FROM observed) o ON ${columns.sameInstant("o", "s")}
      GROUP BY s.key_1, s.applied, s.hashdiff
      ${!columns.isOrdered && sql`QUALIFY COUNT(*) ${instant("s")} > 1`}
    ),
    replayed AS (
      SELECT k.*, o.state
      FROM known k
      JOIN held h ON h.key_1 = k.key_1 AND h.hashdiff = k.hashdiff
      LEFT JOIN observed o ON ${columns.sameInstant("o", "k")} AND ${payload.resembles("o", "h")}
      QUALIFY ${countWhere(sql`o.state IS NULL`)} OVER (PARTITION BY k.key_1, k.applied, k.hashdiff) = 0
    )
    SELECT DISTINCT ${columns.all("o")}
    FROM observed o
    LEFT JOIN replayed m ON ${columns.sameVersion("m", "o")}
    LEFT JOIN (
      SELECT key_1, applied, MAX(loaded) AS loaded${sequence && sql`, MAX(sequence_no) AS sequence_no`} FROM replayed GROUP BY key_1, applied
    ) l ON ${columns.sameInstant("l", "o")}
    QUALIFY ${or([sql`l.loaded IS NULL`, sql`m.loaded = l.loaded`, sql`${countWhere(isNew)} ${instant("o")} > 0`, isAbove])}`;
}
