// The steps that all timelines share: sift, judge, write, reconcile.
import { paragraphs, sql, type Part, type Sql } from "../../sql";
import { reject } from "../bad-rows";
import type { Load } from "../load";
import { countDuplicates } from "../reconciliation";
import { judge } from "./judge";
import { sift } from "./sift";
import { keysIn, type Timeline } from "./timeline";

/** A version as the batch `b` holds it. */
export interface StagedVersion {
  readonly key: readonly Sql[];
  readonly state: Sql;
  readonly usable: Sql;
}

/** Holds where the row `v` of the verdicts is about a row of the batch. */
export function isVerdictOn(load: Load, { columns }: Timeline, { key, state }: StagedVersion): Sql {
  return sql`${columns.sameKey("v", key)} AND v.applied = ${load.applied} AND v.state = ${state}`;
}

/** Fills the verdicts. Afterwards `found` counts the keys that may have changed. */
export function decide(load: Load, timeline: Timeline, mayConflict?: StagedVersion): Sql {
  const conflicts = mayConflict && rejectConflicts(load, timeline, mayConflict);
  return sql`
    ${sift(timeline)}

    IF (EXISTS (SELECT 1 FROM ${timeline.verdicts} WHERE verdict = 'OPEN')) THEN
      ${paragraphs([judge(timeline), conflicts])}
    END IF;`;
}

export function ifChanged(steps: readonly Part[]): Sql {
  return sql`
    IF (found > 0) THEN
      ${paragraphs(steps)}
    END IF;`;
}

function rejectConflicts(load: Load, timeline: Timeline, version: StagedVersion): Sql | undefined {
  const isConflict = sql`
    EXISTS (
      SELECT 1 FROM ${timeline.verdicts} v
      WHERE v.verdict = 'CONFLICT' AND ${isVerdictOn(load, timeline, version)})`;
  return reject(load, load.source.badRows, [["CONFLICT", isConflict]], version.usable);
}

/**
 * Reads the satellite back. A key that the sift dropped was accounted for there, by the stored row that it repeats.
 * `identity` tells the rows of one load apart in the target `t`.
 */
export function reconcile(load: Load, timeline: Timeline, identity: readonly Sql[]): Sql {
  const { columns, verdicts, observed, stored, sighted, initialState } = timeline;
  const inForce = sql`
    LAST_VALUE(IFF(loaded IS NULL, NULL, state)) IGNORE NULLS OVER (
      PARTITION BY ${columns.key()} ORDER BY applied, loaded NULLS LAST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)`;
  const hasRival = sighted ? sql`TRUE` : sql`COUNT(*) OVER (PARTITION BY ${columns.instant()}) > 1`;
  return sql`
    -- Reconcile: at each staged instant the satellite says what was staged, unless another row of the instant won.
    ${countDuplicates(load, identity)}
    SELECT COUNT(*), MIN(r.applied) INTO :unaccounted, :first_applied
    FROM (
      SELECT ${columns.instant()}, state, ${hasRival} AS has_rival
      FROM (
        SELECT ${columns.instant()}, state, loaded FROM (
          ${stored(keysIn(verdicts))}
        )
        WHERE loaded = :load_timestamp
        UNION ALL
        -- Any other key has one new row after all its old ones, so those need no second scan.
        SELECT ${columns.instant()}, state, loaded FROM (
          ${stored(keysIn(verdicts, sql`verdict = 'OPEN'`))}
        )
        WHERE loaded <> :load_timestamp
        UNION ALL
        SELECT DISTINCT ${columns.instant("o")}, o.state, NULL FROM (
          ${observed}
        ) o
        JOIN (SELECT DISTINCT ${columns.key()} FROM ${verdicts}) v ON ${columns.sameKey("v", "o")}
      )
      QUALIFY loaded IS NULL AND state IS DISTINCT FROM ${initialState ? sql`COALESCE(${inForce}, ${initialState})` : inForce}
    ) r
    LEFT JOIN ${verdicts} v ON ${columns.sameVersion("v", "r")} AND v.verdict IN ('IGNORED', 'CONFLICT')
    WHERE v.verdict IS NULL OR NOT r.has_rival;`;
}
