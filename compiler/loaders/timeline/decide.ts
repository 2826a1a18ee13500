// Says what becomes of each staged version: the sift settles most keys, and the judge the rest.
import { paragraphs, sql, type Part, type Sql } from "../../sql";
import { reject } from "../bad-rows";
import type { Load } from "../load";
import { superseded } from "../warnings";
import { judge } from "./load-rules";
import { sift } from "./simple-changes";
import type { StagedVersion, Timeline } from "./timeline";

/** Holds where the row `v` of the verdicts is about a row of the batch. */
export function isVerdictOn(load: Load, { columns }: Timeline, { key, state }: StagedVersion): Sql {
  return sql`${columns.sameKey("v", key)} AND v.applied = ${load.applied} AND v.state = ${state}`;
}

/** Fills the verdicts. Afterwards `found` counts the keys that may have changed, and `judged` those not settled. */
export function decide(load: Load, timeline: Timeline, mayConflict?: StagedVersion, judgement = judge(timeline)): Sql {
  const conflicts = mayConflict && rejectConflicts(load, timeline, mayConflict);
  load.warn(superseded(load, timeline));
  return sql`
    ${sift(timeline)}

    IF (found > 0) THEN
      SELECT COUNT(*) INTO :judged FROM ${timeline.verdicts} WHERE verdict = 'OPEN';
    END IF;
    IF (judged > 0) THEN
      ${paragraphs([judgement, conflicts])}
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
