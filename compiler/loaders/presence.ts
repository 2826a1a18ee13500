// What status and effectivity satellites share: a key is gone when a row deletes it, or a full extract lacks it.
import { and, countWhere, join, list, sql, text, where, type Part, type Sql } from "../sql";
import type { Satellite } from "../vault";
import type { Load } from "./load";
import { appliedText } from "./reconciliation";
import { isLive } from "./satellite-rows";
import type { KeyFilter, StagedVersion, Timeline } from "./timeline/timeline";
import { observedVersions } from "./timeline/rows";

export interface Presence {
  readonly satellite: Satellite;
  readonly timeline: Timeline;
  /** The scratch table behind the timeline's `observed`. */
  readonly observations: Sql;
  /** The rows that show a key present. */
  readonly present: StagedVersion;
  /** Holds for the rows that have a key and a time. One that is held back as an orphan is still not absent. */
  readonly wellFormed: Sql;
  readonly gone: Sql;
  /** A query like `observed`, which may read `present`: the deletes that take effect. */
  readonly deletes?: Sql;
}

export function observePresence(load: Load, presence: Presence): Sql {
  const { satellite, timeline, present, gone, deletes } = presence;
  const { columns } = timeline;
  const isFull = satellite.source.extract === "full";
  const absences = sql`SELECT ${list(columns.named([sql`key_1`], sql`applied`, gone, undefined))} FROM absent`;
  const steps = [
    sql`
      present AS (
        ${observedVersions(load, satellite, present)}
      )`,
    isFull && absent(load, presence),
  ];
  const instant = sql`OVER (PARTITION BY ${columns.instant()})`;
  const outranks = sql`COALESCE(sequence_no > MAX(IFF(state <> ${gone}, sequence_no, NULL)) ${instant}, FALSE)`;
  const presentWins = sql`
    -- Gone and present at one instant is present${columns.isOrdered && sql`, unless the delete has the greater sequence`}.
    QUALIFY state <> ${gone} OR ${countWhere(sql`state <> ${gone}`)} ${instant} = 0${columns.isOrdered && sql` OR ${outranks}`}`;
  return sql`
    -- Which keys are present at each instant, and which are gone.
    INSERT INTO ${presence.observations}
    WITH
    ${join(steps, ",\n")}
    SELECT DISTINCT ${columns.all()}
    FROM (
      ${join([sql`SELECT * FROM present`, deletes, isFull && absences], "\nUNION ALL\n")}
    )
    ${deletes && presentWins};`;
}

function absent(load: Load, { timeline, present, wellFormed, gone }: Presence): Sql {
  return sql`
    delivered AS (
      SELECT ${present.key[0]} AS key_1, ${load.applied} AS applied
      FROM ${load.batch} b
      ${where(and([wellFormed, isLive(load)]))}
    ),
    -- An extract is known by its rows, so an empty one deletes nothing.
    extracts AS (
      SELECT DISTINCT ${load.applied} AS applied FROM ${load.batch} b WHERE ${and([wellFormed, sql`NOT :is_partial`])}
    ),
    seen AS (
      SELECT key_1, applied FROM present
      UNION
      SELECT key_1, applied FROM (
        ${timeline.stored(withoutGhost(load))}
      )
      WHERE state <> ${gone}
    ),
    -- It is enough to look at the first extract after each time that a key was seen.
    absent AS (
      SELECT key_1, applied FROM (
        SELECT s.key_1, e.applied FROM seen s ASOF JOIN extracts e MATCH_CONDITION (s.applied < e.applied)
        UNION ALL
        SELECT s.key_1, e.applied FROM seen s JOIN extracts e ON e.applied = s.applied
      )
      WHERE applied IS NOT NULL
      EXCEPT
      SELECT key_1, applied FROM delivered
    )`;
}

function withoutGhost({ hashing }: Load): KeyFilter {
  return (key) => sql`${key} <> ${hashing.unknown}`;
}

/** Runs after the write, which the failure then rolls back. */
export function limitDeletes(load: Load, { satellite, timeline, gone }: Presence): Part {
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
      FROM (SELECT applied, COUNT(*) AS lost FROM ${timeline.verdicts} WHERE verdict = 'NEW' AND state = ${gone} GROUP BY applied) l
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
