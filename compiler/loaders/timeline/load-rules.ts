// The load rules in full, for keys with several versions, a late row or a correction. Each step below is one rule.
import { and, countWhere, join, list, or, raw, sql, unionAll, type Part, type Sql } from "../../sql";
import { hasLostConflict, isOnlyVersion, observed, storedAndSighted, trackedSince, traits } from "./evidence";
import type { Timeline } from "./timeline";

export function applyLoadRules(timeline: Timeline): Sql {
  const { columns, decisions, sightings } = timeline;
  const steps = [observed, known, compared, fresh, repeats, accepted, merged].map((step) => step(timeline));
  return sql`
    -- Put stored and staged versions of the remaining keys in applied order.
    INSERT INTO ${decisions}
    WITH
    ${join(steps, ",\n")}
    -- A version is stored when it differs from the row before it.
    SELECT ${columns.all()}, ${sightings?.repairs ? sql`IFF(is_staged, 'NEW', 'REPAIR')` : sql`'NEW'`}
    FROM merged
    QUALIFY hashdiff IS DISTINCT FROM COALESCE(stored_hashdiff, LAG(hashdiff) OVER (PARTITION BY ${columns.key()} ORDER BY applied))
    UNION ALL
    SELECT ${columns.all("o")}, CASE
      WHEN a.rivals > 1 THEN 'CONFLICT'
      WHEN o.alike_loaded < o.last_loaded AND ${isOnlyVersion(timeline)} THEN 'SUPERSEDED'
      ${sightings?.held && sql`WHEN o.is_overtaken AND NOT o.is_known AND ${isOnlyVersion(timeline)} THEN 'SUPERSEDED'`}
      ELSE 'IGNORED' END
    FROM compared o
    LEFT JOIN accepted a ON ${columns.sameVersion("a", "o")}
    WHERE a.rivals IS NULL OR a.rivals > 1;`;
}

function resembles({ payload }: Timeline, staged: string, stored: string): Sql {
  return payload?.resembles(staged, stored) ?? raw(`${staged}.hashdiff = ${stored}.hashdiff`);
}

function known(timeline: Timeline): Sql {
  const { columns, sightings } = timeline;
  if (!sightings?.counted) {
    return sql`
      known AS (
        ${storedAndSighted(timeline)}
      )`;
  }
  return sql`
    known AS (
      SELECT *, is_stored AND MIN(loaded) OVER (PARTITION BY ${columns.key()}) < ${trackedSince(timeline)} AS has_gaps
      FROM (
        ${storedAndSighted(timeline)}
      )
      -- Sightings must not keep a table that was emptied from being filled again.
      QUALIFY loaded >= MIN(IFF(is_stored, loaded, NULL)) OVER (PARTITION BY ${columns.key()}, hashdiff)
    )`;
}

function compared(timeline: Timeline): Sql {
  const { columns, sightings } = timeline;
  const version = [
    columns.all("o"),
    ...traits(timeline, "o"),
    sightings?.contested && sql`o.is_contested`,
    sightings?.held && sql`o.held`,
  ];
  const facts: Part[] = [
    sql`COUNT(*) OVER (PARTITION BY ${columns.instant("o")}) AS versions`,
    sql`${countWhere(sql`k.hashdiff = o.hashdiff`)} > 0 AS is_known`,
    sql`MIN(k.loaded) AS first_loaded`,
    sql`MAX(IFF(${resembles(timeline, "o", "k")}, k.loaded, NULL)) AS alike_loaded`,
    sql`MAX(k.loaded) AS last_loaded`,
    columns.isOrdered && sql`MAX(k.sequence_no) AS known_sequence`,
    sightings?.held && sql`COALESCE(MAX(k.loaded) >= o.held, FALSE) AS is_overtaken`,
    sightings?.counted && sql`${countWhere(sql`k.has_gaps`)} > 0 AS has_gaps`,
  ];
  return sql`
    -- What is known of each staged version's own instant.
    compared AS (
      SELECT ${list([...version, ...facts])}
      FROM observed o
      LEFT JOIN known k ON ${columns.sameInstant("k", "o")}
      GROUP BY ${list(version)}
    )`;
}

function fresh(timeline: Timeline): Sql {
  const { columns, sightings } = timeline;
  const instant = sql`OVER (PARTITION BY ${columns.instant()})`;
  const greatest = sql`
    (
      SELECT *, COALESCE(sequence_no > known_sequence, sequence_no IS NOT NULL AND known_sequence IS NULL) AS is_above
      FROM compared
      QUALIFY EQUAL_NULL(sequence_no, MAX(sequence_no) ${instant})
        AND COALESCE(sequence_no >= known_sequence, known_sequence IS NULL)
    )`;
  const isAbove = columns.isOrdered && sql`is_above`;
  const hasLost = hasLostConflict(timeline);
  return sql`
    ${columns.isOrdered && sql`-- The greatest sequence wins. One above the known sequence counts, whatever its payload.`}
    -- A payload never counts twice for one instant.
    fresh AS (
      SELECT *, ${and([sql`COUNT(alike_loaded) ${instant} > 0`, isAbove && sql`NOT ${isAbove}`])} AS is_beside_known
      FROM ${columns.isOrdered ? greatest : sql`compared`}
      QUALIFY ${or([and([sql`NOT is_known`, hasLost && sql`NOT ${hasLost}`, sightings?.held && sql`NOT is_overtaken`]), isAbove])}
    )`;
}

/** Where the sightings are the timeline itself, nothing was read that they do not show. */
function mayLackSightings({ sightings }: Timeline): boolean {
  return !sightings || sightings.counted !== undefined;
}

function repeats(timeline: Timeline): Part {
  if (!mayLackSightings(timeline)) return false;
  const { columns, sightings } = timeline;
  const version = list([columns.instant(), sql`hashdiff`, ...traits(timeline)]);
  return sql`
    -- A row that changed nothing may have left no sighting. So beside a known payload, ignore one that only
    -- repeats the row before, as that row has been at any time since the instant was first stored.
    repeats AS (
      SELECT DISTINCT ${columns.instant("f")}, f.hashdiff
      FROM fresh f
      JOIN (
        SELECT ${version}, loaded FROM known
        UNION ALL
        SELECT ${version}, :load_timestamp FROM fresh WHERE NOT is_beside_known
        QUALIFY COUNT(*) OVER (PARTITION BY ${columns.instant()}) = 1
      ) e ON ${columns.sameKey("e", "f")} AND e.applied <= f.applied${sightings && sql` AND (f.has_gaps OR e.applied = f.applied)`}
      WHERE f.is_beside_known AND f.alike_loaded IS DISTINCT FROM f.last_loaded
      QUALIFY ${resembles(timeline, "f", "e")}
        AND (e.applied = f.applied OR e.applied = MAX(IFF(e.applied < f.applied, e.applied, NULL)) OVER (
          PARTITION BY ${columns.instant("f")}, f.hashdiff ORDER BY GREATEST(e.loaded, f.first_loaded)))
    )`;
}

function accepted(timeline: Timeline): Sql {
  const { columns } = timeline;
  const withoutRepeats = sql`
    LEFT JOIN repeats e ON ${columns.sameVersion("e", "f")}
    WHERE e.hashdiff IS NULL`;
  return sql`
    -- What is left is a conflict, unless it is alone at its instant.
    accepted AS (
      SELECT ${columns.all("f")}, COUNT(*) OVER (PARTITION BY ${columns.instant("f")}) AS rivals
      FROM fresh f
      ${mayLackSightings(timeline) && withoutRepeats}
    )`;
}

function merged({ columns, sightings }: Timeline): Sql {
  const facts: Part[] = [
    sql`MAX_BY(p.hashdiff, p.loaded) AS hashdiff`,
    columns.isOrdered && sql`MAX_BY(p.sequence_no, p.loaded) AS sequence_no`,
    sql`MAX_BY(p.hashdiff, IFF(p.is_stored, p.loaded, NULL)) AS stored_hashdiff`,
    sightings?.repairs && sql`MAX(p.loaded) = :load_timestamp AS is_staged`,
  ];
  const keepsLateRows = sightings?.counted !== undefined && !sightings.repairs;
  const versions = [
    sql`SELECT ${columns.all()}, loaded, is_stored FROM known${keepsLateRows && sql` WHERE is_stored`}`,
    sql`SELECT ${columns.all()}, :load_timestamp, FALSE FROM accepted WHERE rivals = 1`,
    keepsLateRows &&
      sql`
        -- A row that is read again takes part only after a new row of its key: a later one must not change the past.
        SELECT ${columns.all("o")}, o.last_loaded, FALSE FROM compared o
        WHERE o.is_known AND o.alike_loaded = o.last_loaded
          AND EXISTS (SELECT 1 FROM accepted a WHERE ${columns.sameKey("a", "o")} AND a.rivals = 1 AND a.applied <= o.applied)`,
  ];
  return sql`
    -- At each instant the later load wins.
    merged AS (
      SELECT ${list([columns.instant("p"), ...facts])}
      FROM (
        ${unionAll(versions)}
      ) p
      GROUP BY ${columns.instant("p")}
    )`;
}
