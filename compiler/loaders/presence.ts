// What status and effectivity satellites share: a key is gone when a row deletes it, or a full extract lacks it.
import { and, countWhere, join, list, sql, text, unionAll, where, type Part, type Sql } from "../sql";
import type { Satellite } from "../vault";
import type { Load } from "./load";
import { appliedText } from "./reconciliation";
import { isLive, type SatelliteRows } from "./satellite-rows";
import { keepsSightings, recordSightings, withSightings } from "./sightings";
import { decide, ifChanged } from "./timeline/decide";
import { applyPresenceRules } from "./timeline/presence-rules";
import { reconcile } from "./timeline/reconcile";
import { observedVersions, timelineColumns, versionIdentity } from "./timeline/rows";
import { decisionsTable, type KeyFilter, type StagedVersion, type Timeline } from "./timeline/timeline";
import { partialExtract } from "./warnings";

export interface Presence extends Pick<Timeline, "stored" | "initialState"> {
  readonly rows: SatelliteRows;
  /** What a row of the batch says: its key, its state, and the link that it closes if it is a delete. */
  readonly version: Omit<StagedVersion, "usable">;
  /** The state of a key that has gone. */
  readonly gone: Sql;
  /** The step that writes the decisions. */
  readonly store: (timeline: Timeline) => Sql;
}

export function presenceLoader(load: Load, satellite: Satellite, presence: Presence): string {
  const { rows, version, gone, stored, initialState } = presence;
  const columns = timelineColumns(load, satellite);
  const isFull = satellite.source.extract === "full";
  const observations = load.scratch("OBSERVED", columns.definitions);
  const everything = sql`SELECT * FROM ${observations}`;
  const notesExtracts = isFull && keepsSightings(satellite);
  const timeline = withSightings(load, satellite, {
    columns,
    decisions: decisionsTable(load, columns),
    observed: notesExtracts ? sql`${everything} WHERE ${withoutGhost(load)(sql`key_1`)}` : everything,
    stored,
    initialState,
  });
  if (isFull) load.warn(partialExtract(load, timeline, gone));

  const { deleted } = load.staging;
  const present = { ...version, closes: undefined, usable: and([rows.usable, isLive(load)]) };
  const deletes = deleted && { ...version, state: gone, usable: and([rows.usable, load.staged(deleted)]) };
  const goneFrom = (key: Sql, table: Sql): Sql =>
    sql`SELECT ${list(columns.named([key], sql`applied`, gone, undefined))} FROM ${table}`;
  const findings = [
    sql`SELECT * FROM present`,
    deletes && observedVersions(load, satellite, deletes),
    isFull && goneFrom(sql`key_1`, sql`absent`),
    notesExtracts &&
      sql`
        -- Each extract is itself remembered, as a sighting of the unknown key.
        ${goneFrom(load.hashing.unknown, sql`extracts`)}`,
  ];
  const observe = sql`
    -- Which keys are present at each instant, and which are gone.
    INSERT INTO ${observations}
    WITH present AS (
      ${observedVersions(load, satellite, present)}
    )${isFull && sql`,`}
    ${isFull && absent(load, timeline, presence)}
    SELECT DISTINCT ${columns.all()}
    FROM (
      ${unionAll(findings)}
    );`;

  return load.body([
    rows.screen,
    observe,
    decide(
      load,
      timeline,
      columns.namesLinks ? present : undefined,
      applyPresenceRules(timeline, gone, load.isRereading),
    ),
    ifChanged([
      presence.store(timeline),
      limitDeletes(load, satellite, timeline, gone),
      reconcile(load, timeline, { identity: versionIdentity(satellite), orphans: rows.orphans }),
    ]),
    recordSightings(load, satellite, timeline, everything),
  ]);
}

function absent(load: Load, { columns, stored, sightings }: Timeline, { rows, version, gone }: Presence): Sql {
  const inExtracts = (keys: Sql, extracts: Sql): Sql => sql`
    SELECT * FROM (
      SELECT s.key_1, e.applied FROM ${keys} s ASOF JOIN ${extracts} e MATCH_CONDITION (s.applied < e.applied)
      UNION ALL
      SELECT s.key_1, e.applied FROM ${keys} s JOIN ${extracts} e ON e.applied = s.applied
    )
    WHERE applied IS NOT NULL`;
  const remembered =
    sightings &&
    sql`
      sighted AS (
        SELECT key_1, applied, state FROM (
          ${sightings.all()}
        )
        WHERE applied >= (SELECT MIN(applied) FROM extracts)${columns.namesLinks && sql` AND closes IS NULL`}
      ),
      earlier AS (SELECT applied FROM sighted WHERE key_1 = ${load.hashing.unknown}),`;
  const absentBefore =
    sightings &&
    sql`
      UNION ALL
      -- A key that comes late was absent from the extracts that were read without it.
      SELECT * FROM (
        ${inExtracts(sql`present`, sql`earlier`)}
        EXCEPT
        SELECT key_1, applied FROM sighted
      )`;
  const seen = [
    sql`SELECT key_1, applied FROM present`,
    sql`
      SELECT key_1, applied FROM (
        ${stored(withoutGhost(load))}
      )
      WHERE state <> ${gone}`,
    sightings && sql`SELECT key_1, applied FROM sighted WHERE state <> ${gone}`,
  ];
  return sql`
    -- An extract is known by its rows, so an empty one deletes nothing.
    extracts AS (
      SELECT DISTINCT ${load.applied} AS applied FROM ${load.batch} b WHERE ${and([rows.wellFormed, sql`NOT :is_partial`])}
    ),
    ${remembered}
    seen AS (
      ${join(seen, "\nUNION\n")}
    ),
    -- It is enough to look at the first extract after each time that a key was seen.
    absent AS (
      ${inExtracts(sql`seen`, sql`extracts`)}
      EXCEPT
      -- A row that is held back is still not absent.
      SELECT ${version.key[0]}, ${load.applied} FROM ${load.batch} b ${where(isLive(load))}
      ${absentBefore}
    )`;
}

function withoutGhost({ hashing }: Load): KeyFilter {
  return (key) => sql`${key} <> ${hashing.unknown}`;
}

/** Runs after the write, which the failure then rolls back. */
function limitDeletes(load: Load, satellite: Satellite, timeline: Timeline, gone: Sql): Part {
  const share = satellite.maxDeletedShare;
  if (share === undefined) return false;
  const percent = Number((share * 100).toPrecision(12));
  const advice = `, over the limit of ${percent}%. If the extract is whole, raise maxDeletes and deploy.`;
  return sql`
    -- An extract that lost most of its keys is more likely cut short than true.
    SELECT MIN('TOO_MANY_DELETES in ' || lost || ' of ' || keys_before || ' key(s), applied ' || ${appliedText(sql`applied`)} || ${text(advice)})
    INTO :problem
    FROM (
      SELECT l.applied, l.lost,
        COALESCE(NULLIF(${countWhere(sql`p.applied < l.applied`)}, 0), COUNT(p.applied) + l.lost) AS keys_before
      FROM (SELECT applied, COUNT(*) AS lost FROM ${timeline.decisions} WHERE verdict = 'NEW' AND state = ${gone} GROUP BY applied) l
      LEFT JOIN (
        SELECT s.applied, MAX_BY(s.state, s.loaded) AS state,
          LEAD(s.applied) OVER (PARTITION BY s.key_1 ORDER BY s.applied) AS next_applied
        FROM (
          ${timeline.stored(withoutGhost(load))}
        ) s
        GROUP BY s.key_1, s.applied
      ) p ON p.state <> ${gone} AND p.applied <= l.applied AND COALESCE(p.next_applied, l.applied) >= l.applied
      GROUP BY l.applied, l.lost
    )
    WHERE lost * 100 > keys_before * ${percent};
    IF (problem IS NOT NULL) THEN
      reason := 'TOO_MANY_DELETES';
      RAISE refused;
    END IF;`;
}
