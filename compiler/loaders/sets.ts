// A multi-active satellite: all rows of a key and instant are one version, and the hash of their hashdiffs the state.
import { columnOf, countWhere, list, sql, unionAll, type Sql } from "../sql";
import type { Satellite } from "../vault";
import type { Load } from "./load";
import { Payload } from "./payload";
import { rehash } from "./rehash";
import { isLive, satelliteRows } from "./satellite-rows";
import { recordSightings, withSightings } from "./sightings";
import { decide, ifChanged } from "./timeline/decide";
import { reconcile } from "./timeline/reconcile";
import { keysIn, verdictsTable, type StagedVersion, type Timeline } from "./timeline/timeline";
import { observedVersions, storedVersions, timelineColumns, versionIdentity, versionRow } from "./timeline/rows";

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
    verdicts: verdictsTable(load, columns),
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
      JOIN ${timeline.verdicts} v ON ${columns.sameInstant("m", "v")}
      WHERE v.verdict = 'NEW'
      QUALIFY ROW_NUMBER() OVER (PARTITION BY ${columns.instant("m")}, m.state ORDER BY m.applied) = 1`,
  );
  const identity = [...versionIdentity(satellite), ...satellite.attributes.map(({ name }) => columnOf("t", name))];
  return load.body([
    rows.screen,
    rehashed?.step,
    sql`
      -- All the sets stored for an instant, read again together, stand for the last of them.
      INSERT INTO ${members}
      ${findMembers(load, satellite, payload, staged, rehashed?.before)};`,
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
  ]);
}

function findMembers(
  load: Load,
  satellite: Satellite,
  payload: Payload,
  staged: StagedVersion,
  stored = storedVersions(load, satellite, payload.recomputed),
): Sql {
  const columns = timelineColumns(load, satellite);
  const instant = sql`OVER (PARTITION BY COALESCE(o.key_1, c.key_1), COALESCE(o.applied, c.applied))`;
  const isAbove = columns.isOrdered && sql` OR MAX(o.sequence_no) ${instant} > MAX(c.sequence_no) ${instant}`;
  return sql`
    WITH observed AS (
      ${observedVersions(load, satellite, staged, payload.stagedTraits)}
    ),
    corrected AS (
      SELECT s.*, s.loaded = MAX(s.loaded) OVER (PARTITION BY ${columns.instant("s")}) AS is_in_force
      FROM (
        ${stored(keysIn(sql`observed`))}
      ) s
      JOIN (SELECT DISTINCT ${columns.instant()} FROM observed) o ON ${columns.sameInstant("o", "s")}
      QUALIFY MIN(s.loaded) OVER (PARTITION BY ${columns.instant("s")}) < MAX(s.loaded) OVER (PARTITION BY ${columns.instant("s")})
    )
    SELECT DISTINCT ${columns.all("o")}
    FROM observed o
    FULL JOIN corrected c ON ${columns.sameInstant("c", "o")} AND ${payload.resembles("o", "c")}
    QUALIFY o.key_1 IS NOT NULL
      AND (c.is_in_force OR ${countWhere(sql`o.key_1 IS NULL OR c.key_1 IS NULL`)} ${instant} > 0${isAbove})`;
}
