// Nearly every key brings one row, later than all that is stored. One aggregate settles those, with no sort.
import { and, list, sql, type Sql } from "../../sql";
import type { Timeline } from "./timeline";

export function findChanges({ columns, decisions, observed, stored, sightings, initialState }: Timeline): Sql {
  const isFirst = sql`c.same_at IS NULL AND c.other_at IS NULL${initialState && sql` AND c.state <> ${initialState}`}`;
  const isNewest = sql`c.other_at < c.applied AND COALESCE(c.same_at < c.other_at, TRUE)`;
  const isSimple = and([
    sql`c.versions = 1`,
    sql`((${isFirst}) OR (${isNewest}))`,
    columns.namesLinks && sql`c.closes IS NULL`,
    sightings?.counted && sql`COALESCE(t.seen_at < c.applied, TRUE)`,
  ]);
  // A row may have been read before, or lie before one that changed nothing.
  const lastSightings =
    sightings?.counted &&
    sql`
      LEFT JOIN (
        SELECT ${columns.key()}, MAX(applied) AS seen_at FROM (
          ${sightings.all()}
        )
        WHERE applied >= (SELECT MIN(applied) FROM staged)
        GROUP BY ${columns.key()}
      ) t ON ${columns.sameKey("t", "c")}`;
  const values = [
    sql`COUNT(*) AS versions`,
    sql`MIN(applied) AS applied`,
    sql`ANY_VALUE(state) AS state`,
    columns.namesLinks && sql`ANY_VALUE(closes) AS closes`,
    columns.isOrdered && sql`MAX(sequence_no) AS sequence_no`,
  ];
  return sql`
    -- Drop the keys whose one row repeats their newest stored row.
    INSERT INTO ${decisions}
    WITH staged AS (
      SELECT ${list([columns.key(), ...values])}
      FROM (
        ${observed}
      )
      GROUP BY ${columns.key()}
    ),
    compared AS (
      SELECT ${columns.all("o")}, o.versions,
        MAX(IFF(s.state = o.state, s.applied, NULL)) AS same_at,
        MAX(IFF(s.state <> o.state, s.applied, NULL)) AS other_at
      FROM staged o
      LEFT JOIN (
        ${stored()}
      ) s ON ${columns.sameKey("s", "o")}
      GROUP BY ${columns.all("o")}, o.versions
    )
    SELECT ${columns.all("c")}, IFF(${isSimple}, 'NEW', 'OPEN')
    FROM compared c
    ${lastSightings}
    WHERE NOT COALESCE(c.versions = 1 AND c.same_at <= c.applied AND COALESCE(c.other_at < c.same_at, TRUE), FALSE);
    found := SQLROWCOUNT;`;
}
