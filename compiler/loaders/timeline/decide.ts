// Says what becomes of each staged version: one aggregate settles most keys, and the full load rules the rest.
import { paragraphs, sql, type Part, type Sql } from "../../sql";
import { reject } from "../bad-rows";
import type { Load } from "../load";
import { superseded } from "../warnings";
import { applyLoadRules } from "./load-rules";
import { findChanges } from "./find-changes";
import type { StagedVersion, Timeline } from "./timeline";

/** Holds where the row `v` of the decisions is about a row of the batch. */
export function isDecisionOn(load: Load, { columns }: Timeline, { key, state }: StagedVersion): Sql {
  return sql`${columns.sameKey("v", key)} AND v.applied = ${load.applied} AND v.state = ${state}`;
}

/** Fills the decisions. Afterwards `found` counts the keys that may have changed, and `judged` those that need the rules. */
export function decide(
  load: Load,
  timeline: Timeline,
  mayConflict?: StagedVersion,
  rules = applyLoadRules(timeline),
): Sql {
  const conflicts = mayConflict && rejectConflicts(load, timeline, mayConflict);
  load.warn(superseded(load, timeline));
  return sql`
    ${findChanges(timeline)}

    IF (found > 0) THEN
      SELECT COUNT(*) INTO :judged FROM ${timeline.decisions} WHERE verdict = 'OPEN';
    END IF;
    IF (judged > 0) THEN
      ${paragraphs([rules, conflicts])}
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
      SELECT 1 FROM ${timeline.decisions} v
      WHERE v.verdict = 'CONFLICT' AND ${isDecisionOn(load, timeline, version)})`;
  return reject(load, load.source.badRows, [["CONFLICT", isConflict]], version.usable);
}
