// Nearly every key brings one row, later than all that is stored. One aggregate settles those, with no sort.
import { and, countWhere, list, sql, type Sql } from "../../sql";
import type { Timeline } from "./timeline";

/** With `notesSightings` it also notes those of the keys that it settles. */
export function findChanges(timeline: Timeline, notesSightings: boolean): Sql {
  const { columns, decisions, observed, stored, sightings, initialState } = timeline;
  const { state, firstKey } = columns;
  const isFirst = sql`c.same_at IS NULL AND c.other_at IS NULL${initialState && sql` AND c.${state} <> ${initialState}`}`;
  const isNewest = sql`c.other_at < c.applied AND COALESCE(c.same_at < c.other_at, TRUE)`;
  const isSimple = and([
    sightings && sql`t.${firstKey} IS NULL`,
    columns.namesLinks && sql`c.closes IS NULL`,
    sql`(${isFirst} OR ${isNewest})`,
  ]);
  const values = [
    sql`COUNT(*) AS versions`,
    sql`MIN(applied) AS applied`,
    sql`ANY_VALUE(${state}) AS ${state}`,
    columns.namesLinks && sql`ANY_VALUE(closes) AS closes`,
    columns.isOrdered && sql`MAX(sequence_no) AS sequence_no`,
  ];
  const isNoted = and([
    sql`t.applied = o.applied AND t.${state} = o.${state} AND t.loaded IS NOT NULL`,
    columns.isOrdered && sql`COALESCE(t.sequence_no >= o.sequence_no, o.sequence_no IS NULL)`,
  ]);
  const laterSightings =
    sightings &&
    sql`
      -- A row may have been read before, or lie before one that changed nothing.
      LEFT JOIN (
        SELECT ${list([columns.key("o"), notesSightings && sql`${countWhere(isNoted)} > 0 AS is_noted`])}
        FROM staged o JOIN (
          ${sightings.all()}
        ) t ON ${columns.sameKey("t", "o")} AND t.applied >= o.applied
        WHERE t.applied >= (SELECT MIN(applied) FROM staged)
        GROUP BY ${columns.key("o")}
      ) t ON ${columns.sameKey("t", "c")}`;
  const query = sql`
    WITH staged AS (
      SELECT ${list([columns.key(), ...values])} FROM (
        ${observed}
      ) GROUP BY ${columns.key()}
    ), compared AS (
      -- When the key was last stored as it is staged, and when last otherwise.
      SELECT ${columns.all("o")}, o.versions,
        MAX(IFF(s.${state} = o.${state}, s.applied, NULL)) AS same_at,
        MAX(IFF(s.${state} <> o.${state}, s.applied, NULL)) AS other_at
      FROM staged o LEFT JOIN (
        ${stored()}
      ) s ON ${columns.sameKey("s", "o")}
      GROUP BY ${columns.all("o")}, o.versions
    )
    SELECT ${list([columns.all("c"), notesSightings && sql`t.is_noted, :load_timestamp AS loaded`])}, CASE
      WHEN c.versions > 1 THEN 'UNDECIDED'
      WHEN c.same_at <= c.applied AND COALESCE(c.other_at < c.same_at, TRUE) THEN 'UNCHANGED'
      WHEN ${isSimple} THEN 'NEW'
      ELSE 'UNDECIDED' END AS decision
    FROM compared c
    ${laterSightings}`;
  if (!sightings || !notesSightings) {
    return sql`
      -- Settle the keys that bring one row, later than all that is stored.
      INSERT INTO ${decisions}
      ${query}
      WHERE decision <> 'UNCHANGED';`;
  }
  return sql`
    -- Settle the keys that bring one row, later than all that is stored, and note that those rows have been read.
    INSERT ALL
      WHEN decision <> 'UNCHANGED' THEN INTO ${decisions} VALUES (${columns.all()}, decision)
      WHEN decision <> 'UNDECIDED' AND NOT COALESCE(is_noted, FALSE) THEN INTO ${sightings.into} VALUES (${columns.all()}, loaded)
    ${query};`;
}
