// Reads a timeline back. A key that `findChanges` dropped is accounted for by the stored row that it repeats.
import { sql, type Sql } from "../../sql";
import type { Load } from "../load";
import { readBack, type ReadBack } from "../read-back";
import { keysIn, type Timeline } from "./timeline";

export function reconcile(load: Load, timeline: Timeline, checks: Omit<ReadBack, "unaccounted">): Sql {
  return sql`
    -- Reconcile: each new row is stored, once${checks.orphans && sql`, and has its parent`}.
    ${readBack(load, { ...checks, unaccounted: unwritten(timeline) })}
    IF (judged > 0) THEN
      -- At each staged instant the table says what was staged, unless another row of the instant won.
      SELECT COUNT(*) + :unaccounted, LEAST(COALESCE(MIN(applied), :first_applied), COALESCE(:first_applied, MIN(applied)))
      INTO :unaccounted, :first_applied
      FROM (
        ${contradicted(timeline)}
      );
    END IF;`;
}

/** A key that `findChanges` settled has one new row after all its old ones, so those need no second scan. */
function unwritten({ columns, decisions, stored }: Timeline): Sql {
  return sql`
    SELECT v.applied
    FROM ${decisions} v
    LEFT JOIN ${decisions} j ON ${columns.sameKey("j", "v")} AND j.verdict = 'OPEN'
    LEFT JOIN (
      ${stored(keysIn(decisions))}
    ) s ON ${columns.sameVersion("s", "v")} AND s.loaded = :load_timestamp
    WHERE j.verdict IS NULL AND s.loaded IS NULL`;
}

/** The staged versions of the `OPEN` keys that are not in force at their instant, and did not lose to a rival. */
function contradicted({ columns, decisions, observed, stored, sightings, initialState }: Timeline): Sql {
  const inForce = sql`
    LAST_VALUE(IFF(loaded IS NULL, NULL, state)) IGNORE NULLS OVER (
      PARTITION BY ${columns.key()} ORDER BY applied, loaded NULLS LAST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)`;
  const hasRival =
    sightings?.counted || initialState ? sql`TRUE` : sql`COUNT(*) OVER (PARTITION BY ${columns.instant()}) > 1`;
  return sql`
    SELECT r.applied
    FROM (
      SELECT ${columns.instant()}, state, ${hasRival} AS has_rival
      FROM (
        SELECT ${columns.instant()}, state, loaded FROM (
          ${stored(keysIn(decisions, sql`verdict = 'OPEN'`))}
        )
        UNION ALL
        SELECT DISTINCT ${columns.instant("o")}, o.state, NULL FROM (
          ${observed}
        ) o
        JOIN ${decisions} v ON ${columns.sameKey("v", "o")} AND v.verdict = 'OPEN'
      )
      QUALIFY loaded IS NULL AND state IS DISTINCT FROM ${initialState ? sql`COALESCE(${inForce}, ${initialState})` : inForce}
    ) r
    LEFT JOIN ${decisions} v ON ${columns.sameInstant("v", "r")} AND v.state = r.state
      AND v.verdict NOT IN ('OPEN', 'NEW', 'REPAIR')
    WHERE v.verdict IS NULL OR NOT r.has_rival`;
}
