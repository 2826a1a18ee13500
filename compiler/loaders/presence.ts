// What status and effectivity satellites share: a key is gone when a row deletes it, or a full extract lacks it.
import { extractTime } from "../layout";
import { hasLostLandedRows } from "../privacy/in-run";
import { holdsByRule } from "../quality/screening";
import { and, countWhere, id, join, list, or, sql, text, unionAll, where, type Sql } from "../sql";
import type { Satellite } from "../vault";
import { timeFaults } from "./bad-rows";
import { appliedText, type Verdict } from "./findings";
import { runText } from "./frame";
import { TablePresence } from "./in-place";
import type { Load } from "./load";
import { isDelete, isLive, type SatelliteRows } from "./satellite-rows";
import { keepsSightings, recordHeldRows, recordSightings, withSightings } from "./sightings";
import { decide, ifChanged } from "./timeline/decide";
import { applyPresenceRules } from "./timeline/presence-rules";
import { reconcile } from "./timeline/reconcile";
import { observedVersions, timelineColumns, versionIdentity } from "./timeline/rows";
import { decisionsTable, type KeyFilter, type StagedVersion, type Timeline } from "./timeline/timeline";

/** Where a row also speaks of keys other than its own. */
export interface Lists {
  /** A query for those versions. Its rows with the state `marker` are only noted as sightings. */
  implied(timeline: Timeline): Sql;
  readonly marker: Sql;
}

export interface Presence extends Pick<Timeline, "stored" | "initialState"> {
  readonly rows: SatelliteRows;
  /** What a row of the batch says: its key, its state, and the link that it closes if it is a delete. */
  readonly version: Omit<StagedVersion, "usable">;
  /** The state of a key that has gone. */
  readonly gone: Sql;
  readonly lists?: Lists;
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
  const lists = isFull ? undefined : presence.lists;
  const isVersion = notesExtracts
    ? withoutGhost(load)(columns.firstKey)
    : lists && sql`${columns.state} <> ${lists.marker}`;
  const timeline = withSightings(load, satellite, {
    columns,
    decisions: decisionsTable(load, columns),
    observed: isVersion ? sql`${everything} WHERE ${isVersion}` : everything,
    stored,
    initialState,
  });
  if (isFull) load.whole = { time: extractTime(satellite) ?? load.staging.applied };

  const deleted = isDelete(load);
  const inTable =
    satellite.source.updatedInPlace &&
    new TablePresence(load, timeline, {
      version,
      gone,
      parentKey: rows.parentKey,
      parentIsState: satellite.drivingKey.length > 0,
      isLive: isLive(load),
    });
  const present = (usable: Sql): StagedVersion => ({
    ...version,
    closes: undefined,
    usable: and([usable, isLive(load)]),
  });
  const deletes = (usable: Sql): Sql | undefined =>
    deleted && observedVersions(load, satellite, { ...version, state: gone, usable: and([usable, deleted]) });
  const goneFrom = (key: Sql, table: Sql): Sql =>
    sql`SELECT ${list(columns.named([key], sql`applied`, gone, undefined))} FROM ${table}`;
  const sayings = [
    sql`SELECT * FROM present`,
    deletes(rows.usable),
    isFull && goneFrom(columns.firstKey, sql`absent`),
    inTable && goneFrom(columns.firstKey, inTable.removed),
    lists?.implied(timeline),
    notesExtracts &&
      sql`
        -- Each extract is itself remembered, as a sighting of the unknown key.
        ${goneFrom(load.hashing.unknown, sql`extracts`)}`,
  ];
  const observe = sql`
    -- Which keys are present at each instant, and which are gone.
    INSERT INTO ${observations}
    WITH present AS (
      ${observedVersions(load, satellite, present(rows.usable))}
    )${isFull && sql`,`}
    ${isFull && absent(load, satellite, timeline, presence)}
    SELECT DISTINCT ${columns.all()} FROM (
      ${unionAll(sayings)}
    );`;

  reconcile(load, timeline, versionIdentity(satellite));
  load.check(
    isFull ? partialExtract(load, timeline, gone) : undefined,
    tooManyDeletes(load, satellite, timeline, gone),
  );
  const steps = [
    inTable && inTable.steps,
    rows.screen,
    observe,
    decide(load, satellite, timeline, {
      mayConflict: columns.namesLinks ? present(rows.usable) : undefined,
      rules: applyPresenceRules(timeline, gone, load.isRereading),
      notesLater: true,
    }),
    ifChanged([presence.store(timeline)]),
    recordSightings(load, satellite, timeline, { observed: everything }),
  ];
  const versionsOf = (held: Sql): Sql => unionAll([observedVersions(load, satellite, present(held)), deletes(held)]);
  return load.body(steps, { ifHeld: recordHeldRows(load, satellite, timeline, rows.usable, versionsOf) });
}

function absent(load: Load, satellite: Satellite, timeline: Timeline, { rows, version, gone }: Presence): Sql {
  const { columns, stored, sightings } = timeline;
  const { firstKey: key, state } = columns;
  const firstExtract = sql`(SELECT MIN(applied) FROM extracts)`;
  // The times are few beside the keys, so only they are sorted.
  const inExtracts = (keys: Sql, extracts: Sql): Sql => sql`
    SELECT s.${key}, e.extracted AS applied FROM ${keys} s JOIN (
      SELECT applied, applied AS extracted FROM ${extracts}
      UNION ALL
      SELECT applied, MIN(extract_at) OVER (ORDER BY applied DESC, extract_at NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)
      FROM (SELECT applied, applied AS extract_at FROM ${extracts} UNION SELECT applied, NULL FROM ${keys})
      QUALIFY extract_at IS NULL
    ) e ON e.applied = s.applied AND e.extracted IS NOT NULL`;
  const remembered =
    sightings &&
    sql`
      sighted AS (
        SELECT ${key}, applied, ${state} FROM (
          ${sightings.all()}
        )
        WHERE applied >= ${firstExtract}${columns.namesLinks && sql` AND closes IS NULL`}
      ),
      earlier AS (SELECT applied FROM sighted WHERE ${key} = ${load.hashing.unknown}),`;
  const absentBefore =
    sightings &&
    sql`
      UNION ALL
      -- A key that comes late was absent from the extracts that were read without it.
      SELECT * FROM (
        ${inExtracts(sql`present`, sql`earlier`)}
        EXCEPT
        SELECT ${key}, applied FROM sighted
      )`;
  const seen = [
    sql`SELECT ${key}, applied FROM present`,
    sql`
      -- Of the history before the first extract, only the row in force counts.
      SELECT ${key}, applied FROM (
        ${stored(withoutGhost(load))}
      )
      WHERE ${firstExtract} IS NOT NULL
      QUALIFY ${state} <> ${gone} AND (applied >= ${firstExtract}
        OR ROW_NUMBER() OVER (PARTITION BY ${key}, applied < ${firstExtract} ORDER BY applied DESC, loaded DESC) = 1)`,
    sightings && sql`SELECT ${key}, applied FROM sighted WHERE ${state} <> ${gone}`,
  ];
  const isMisdated = or(timeFaults({ ...load, times: [load.applied] }).map(([, condition]) => condition));
  const undated =
    (load.source.badRows === "quarantine" || holdsByRule(load)) &&
    load.times.length > 0 &&
    sql`
      -- A row with no time or a wrong one may belong to any of them.
      WHERE s.${key} NOT IN (SELECT ${version.key[0]} FROM ${load.batch} b WHERE ${and([isLive(load), sql`(${isMisdated})`])})`;
  return sql`
    -- An extract is known by its rows, so an empty one deletes nothing. Neither do rows that are replayed.
    extracts AS (
      SELECT DISTINCT ${load.applied} AS applied FROM ${load.batch} b
      WHERE ${and([rows.wellFormed, sql`${runText("tables")} IS NULL`])}
    ),
    ${remembered}
    seen AS (
      ${join(seen, "\nUNION\n")}
    ),
    -- It is enough to look at the first extract after each time that a key was seen.
    absent AS (
      ${inExtracts(sql`seen`, sql`extracts`)}
      ${undated}
      EXCEPT
      -- A row that is held back is still not absent.
      SELECT ${version.key[0]}, ${load.applied} FROM ${load.batch} b ${where(isLive(load))}
      ${stillPresent(load, satellite, timeline, gone)}
      ${absentBefore}
    )`;
}

/** An erasure may have deleted a key's landed rows, which does not make it absent from an extract that is read again. */
function stillPresent(
  load: Load,
  satellite: Satellite,
  { columns, stored, sightings }: Timeline,
  gone: Sql,
): Sql | undefined {
  const isHers = hasLostLandedRows(load, satellite);
  if (!isHers) return undefined;
  const { firstKey: key, state } = columns;
  // Without times, nothing tells an extract that is read again from a new one.
  const known = sightings
    ? sql`sighted`
    : sql`(SELECT s.${key}, s.${state}, e.applied FROM (${stored()}) s CROSS JOIN extracts e)`;
  return sql`
    EXCEPT
    SELECT dv_key, applied FROM (
      SELECT ${key} AS dv_key, applied, ${satellite.drivingKey.length > 0 ? state : key} AS ${id(satellite.hashKey)}
      FROM ${known} WHERE ${state} <> ${gone}
    ) t WHERE ${isHers}`;
}

function withoutGhost({ hashing }: Load): KeyFilter {
  return (key) => sql`${key} <> ${hashing.unknown}`;
}

function partialExtract({ source }: Load, { columns, observed, decisions }: Timeline, gone: Sql): Verdict {
  const { firstKey: key, state } = columns;
  const advice = source.extractedAt
    ? "Check that extractedAt is the same in all the rows of a delivery."
    : "If they are one delivery whose rows have their own times, set extractedAt.";
  const query = sql`
    SELECT 'PARTIAL_EXTRACT', ('PARTIAL_EXTRACT: ' || :staged || ${text(` row(s) of ${source.name} make `)} || extracts
      || ' full extracts, which delete ' || lost || ' of their ' || brought || ' keys. '
      || ${text(advice)})::VARIANT
    FROM (
      SELECT COUNT(DISTINCT o.applied) AS extracts, COUNT(DISTINCT o.${key}) AS brought, COUNT(DISTINCT v.${key}) AS lost
      FROM (${observed}) o
      LEFT JOIN (SELECT DISTINCT ${key} FROM ${decisions} WHERE decision = 'NEW' AND ${state} = ${gone}) v ON v.${key} = o.${key}
      WHERE o.${state} <> ${gone}
    )
    WHERE extracts > 1 AND lost * 2 > brought`;
  return { query };
}

function tooManyDeletes(load: Load, satellite: Satellite, timeline: Timeline, gone: Sql): Verdict | undefined {
  const share = satellite.maxDeletedShare;
  if (share === undefined) return undefined;
  const { firstKey: key, state } = timeline.columns;
  const percent = Number((share * 100).toPrecision(12));
  const advice = `, over the limit of ${percent}%. If the extract is whole, raise maxDeletes and deploy.`;
  const query = sql`
    SELECT 'TOO_MANY_DELETES', MIN('TOO_MANY_DELETES in ' || lost || ' of ' || keys_before || ' key(s), applied '
      || ${appliedText(sql`applied`)}
      || ${text(advice)})::VARIANT
    FROM (
      -- An extract that lost most of its keys is more likely cut short than true.
      SELECT l.applied, l.lost,
        COALESCE(NULLIF(${countWhere(sql`p.applied < l.applied`)}, 0), COUNT(p.applied) + l.lost) AS keys_before
      FROM (SELECT applied, COUNT(*) AS lost FROM ${timeline.decisions} WHERE decision = 'NEW' AND ${state} = ${gone} GROUP BY applied) l
      LEFT JOIN (
        SELECT s.applied, MAX_BY(s.${state}, s.loaded) AS ${state},
          LEAD(s.applied) OVER (PARTITION BY s.${key} ORDER BY s.applied) AS next_applied
        FROM (
          ${timeline.stored(withoutGhost(load))}
        ) s
        GROUP BY s.${key}, s.applied
      ) p ON p.${state} <> ${gone} AND p.applied <= l.applied AND COALESCE(p.next_applied, l.applied) >= l.applied
      GROUP BY l.applied, l.lost
    )
    WHERE lost * 100 > keys_before * ${percent}
    HAVING COUNT(*) > 0`;
  return { query };
}
