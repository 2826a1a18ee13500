// A multi-active satellite: all rows of a key and instant are one version, and the hash of their hashdiffs the state.
import { deliveryOrder } from "../../layout";
import { dateSets, shrunkSets } from "../../loaders/in-place";
import { and, columnOf, countWhere, list, or, sql, unionAll, type Sql } from "../../sql";
import type { Satellite } from "../../vault";
import type { Finding } from "../../loaders/findings";
import type { Load } from "../../loaders/load";
import { Payload } from "../../loaders/payload";
import { ownRecordSource, winnerFirst } from "../../loaders/record-source";
import { rehash } from "../../loaders/rehash";
import { givesAttributes, satelliteRows } from "../../loaders/satellite-rows";
import { recordHeldRows, withSightings } from "../../loaders/sightings";
import { decide, ifChanged } from "../../loaders/timeline/decide";
import { reconcile } from "../../loaders/timeline/reconcile";
import { decisionsTable, type Timeline } from "../../loaders/timeline/timeline";
import {
  observedVersions,
  storedVersions,
  timelineColumns,
  versionIdentity,
  versionRow,
} from "../../loaders/timeline/rows";

export function setsLoader(load: Load, satellite: Satellite): string {
  const rows = satelliteRows(load, satellite, { relevant: givesAttributes(load) });
  const payload = new Payload(load, satellite);
  const columns = timelineColumns(load, satellite);
  const staged = { key: [rows.parentKey], state: payload.staged, usable: rows.usable };
  const members = load.scratch("MEMBERS", columns.definitions);
  const sets = load.scratch("SETS", columns.definitions);

  const rehashed = payload.hasEvolved ? rehash(load, satellite, payload, staged) : undefined;

  const asSets = (rows: Sql, state: Sql, more?: Sql): Sql => sql`
    SELECT ${list([...columns.named([sql`m.${columns.firstKey}`], sql`m.applied`, state, sql`MAX(m.sequence_no)`), more])}
    FROM (
      ${rows}
    ) m
    GROUP BY ${list([columns.instant("m"), more])}`;
  const [ofMembers, asStored] = [load.hashing.setHashdiff(sql`m.hashdiff`), sql`ANY_VALUE(m.hashdiff)`];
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

  const origin = ownRecordSource(load);
  const storeSets = load.insert(
    versionRow(load, satellite, payload.assignments, origin),
    sql`
      FROM ${load.batch} b
      JOIN ${members} m ON ${rows.parentKey} = m.${columns.firstKey} AND ${load.applied} = m.applied AND ${payload.staged} = m.hashdiff
      JOIN ${timeline.decisions} v ON ${columns.sameInstant("m", "v")}
      WHERE v.decision = 'NEW'
      QUALIFY ROW_NUMBER() OVER (PARTITION BY ${columns.instant("m")}, m.hashdiff ORDER BY ${origin ? winnerFirst(load, origin) : sql`m.applied`}) = 1`,
  );
  const stagedMembers = observedVersions(load, satellite, staged, payload.stagedTraits);
  const setHashdiff = sql`${columnOf("t", satellite.hashdiff)} AS stored_hashdiff`;
  const storedMembers = rehashed?.before ?? storedVersions(load, satellite, payload.recomputed, [setHashdiff]);
  const delivered = deliveryOrder(satellite) ? latestDelivery(timeline, stagedMembers) : stagedMembers;
  const identity = [...versionIdentity(satellite), ...satellite.attributes.map(({ name }) => columnOf("t", name))];
  const member = { ...staged, usable: givesAttributes(load) ?? sql`TRUE` };
  const alsoChanged = shrunkSets(load, timeline, member, storedRows());
  load.whole = { time: deliveryOrder(satellite) ?? load.staging.applied, key: rows.parentKey, alsoChanged };
  load.check(mergedInQuarantine(timeline));
  reconcile(load, timeline, identity);
  const steps = [
    dateSets(load, timeline, rows.parentKey),
    rows.screen,
    rehashed?.step,
    rehashed && load.settings.hash.recipe === "automatedv" && hashStoredSets(load, columns, rehashed.table),
    sql`
      INSERT INTO ${members}
      ${withoutReplayedMembers(load, timeline, payload, delivered, storedMembers)};`,
    sql`
      INSERT INTO ${sets}
      ${asSets(sql`SELECT * FROM ${members}`, ofMembers)};`,
    decide(load, satellite, timeline),
    ifChanged([
      sql`
        -- Store each changed set whole.
        ${storeSets}`,
    ]),
  ];
  const setsOf = (held: Sql): Sql => {
    const heldMembers = observedVersions(load, satellite, { ...staged, usable: and([givesAttributes(load), held]) });
    return asSets(sql`SELECT DISTINCT * FROM (${heldMembers})`, ofMembers);
  };
  return load.body(steps, { ifHeld: recordHeldRows(load, satellite, timeline, rows.usable, setsOf) });
}

/** AutomateDV gives each row of a set a hashdiff of its own. */
function hashStoredSets({ hashing }: Load, columns: Timeline["columns"], rehashed: Sql): Sql {
  return sql`
    UPDATE ${rehashed} r SET stored_hashdiff = s.hashdiff
    FROM (
      SELECT ${columns.instant()}, loaded, ${hashing.setHashdiff(sql`hashdiff`)} AS hashdiff
      FROM ${rehashed} GROUP BY ${columns.instant()}, loaded
    ) s
    WHERE ${columns.sameInstant("r", "s")} AND r.loaded = s.loaded;`;
}

/** The quarantine keeps rows and not their sets, so a replay cannot tell a held set from its held correction. */
function mergedInQuarantine({ columns, decisions, sightings }: Timeline): Finding | undefined {
  if (!sightings?.held) return undefined;
  const rows = sql`
    FROM ${decisions} v JOIN (
      ${sightings.all()}
    ) h ON ${columns.sameInstant("h", "v")} AND h.held IS NOT NULL
    WHERE v.decision = 'NEW'
    GROUP BY ${columns.version("v")} HAVING COUNT(*) > 1 AND MAX_BY(h.hashdiff, h.held) <> v.hashdiff`;
  return { code: "MERGED_SET", applied: sql`v.applied`, rows };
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

/** `stored` gives the stored members, with the `stored_hashdiff` of their set. */
function withoutReplayedMembers(
  load: Load,
  { columns, sightings }: Timeline,
  payload: Payload,
  observed: Sql,
  stored: Timeline["stored"],
): Sql {
  const key = columns.firstKey;
  const isStaged = columns.keysIn(sql`observed`);
  const sequence = columns.isOrdered && sql`, sequence_no`;
  const instant = (alias: string): Sql => sql`OVER (PARTITION BY ${columns.instant(alias)})`;
  const sets = [
    sql`SELECT ${key}, applied, stored_hashdiff, loaded${sequence} FROM held`,
    sightings?.counted &&
      sql`
        SELECT ${key}, applied, hashdiff, loaded${sequence} FROM (
          ${sightings.counted(isStaged)}
        )`,
    load.isRereading &&
      sql`
        -- A set that repeated an earlier one may have left no sighting.
        SELECT h.${key}, l.applied, h.stored_hashdiff, NULL${sequence && sql`, NULL`}
        FROM (SELECT DISTINCT ${key}, applied, stored_hashdiff FROM held) h
        JOIN (SELECT DISTINCT ${key}, applied FROM held) l ON l.${key} = h.${key} AND l.applied > h.applied
        WHERE ${load.isRereading}`,
  ];
  const isNew = and([
    sql`m.hashdiff IS NULL`,
    columns.isOrdered && sql`COALESCE(o.sequence_no >= l.sequence_no, TRUE)`,
  ]);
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
      SELECT s.${key}, s.applied, s.stored_hashdiff, MAX(s.loaded) AS loaded${sequence && sql`, MAX(s.sequence_no) AS sequence_no`}
      FROM (
        ${unionAll(sets)}
      ) s
      JOIN (SELECT DISTINCT ${columns.instant()} FROM observed) o ON ${columns.sameInstant("o", "s")}
      GROUP BY s.${key}, s.applied, s.stored_hashdiff
      ${!columns.isOrdered && sql`QUALIFY COUNT(*) ${instant("s")} > 1`}
    ),
    replayed AS (
      SELECT k.*, o.hashdiff
      FROM known k
      JOIN held h ON h.${key} = k.${key} AND h.stored_hashdiff = k.stored_hashdiff
      LEFT JOIN observed o ON ${columns.sameInstant("o", "k")} AND ${payload.resembles("o", "h")}
      QUALIFY ${countWhere(sql`o.hashdiff IS NULL`)} OVER (PARTITION BY k.${key}, k.applied, k.stored_hashdiff) = 0
    )
    SELECT DISTINCT ${columns.all("o")}
    FROM observed o
    LEFT JOIN replayed m ON ${columns.sameVersion("m", "o")}
    LEFT JOIN (
      SELECT ${key}, applied, MAX(loaded) AS loaded${sequence && sql`, MAX(sequence_no) AS sequence_no`} FROM replayed GROUP BY ${key}, applied
    ) l ON ${columns.sameInstant("l", "o")}
    QUALIFY ${or([sql`l.loaded IS NULL`, sql`m.loaded = l.loaded`, sql`${countWhere(isNew)} ${instant("o")} > 0`, isAbove])}`;
}
