// Nearly every key brings one row, later than all that is stored. One aggregate settles those, with no sort.
import { sql, type Sql } from "../../sql";
import type { Timeline } from "./timeline";

export function sift({ columns, verdicts, observed, stored, sighted, initialState }: Timeline): Sql {
  const isFirst = sql`same_at IS NULL AND other_at IS NULL${initialState && sql` AND state <> ${initialState}`}`;
  const isNewest = sql`other_at < applied AND COALESCE(same_at < other_at, TRUE)`;
  // A sighting may lie after any stored row, so there no change is a simple one.
  const verdict = sighted ? sql`'OPEN'` : sql`IFF(versions = 1 AND ((${isFirst}) OR (${isNewest})), 'NEW', 'OPEN')`;
  return sql`
    -- Drop the keys whose one row repeats their newest stored row.
    INSERT INTO ${verdicts}
    WITH staged AS (
      SELECT ${columns.key()}, COUNT(*) AS versions, MIN(applied) AS applied, ANY_VALUE(state) AS state${columns.isOrdered && sql`, MAX(sequence_no) AS sequence_no`}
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
    SELECT ${columns.all()}, ${verdict}
    FROM compared
    WHERE NOT COALESCE(versions = 1 AND same_at <= applied AND COALESCE(other_at < same_at, TRUE), FALSE);
    found := SQLROWCOUNT;`;
}
