// Says what becomes of each staged version: one aggregate settles most keys, and the full load rules the rest.
import { INTEGER } from "../../../syntax/data-types";
import type { Versioned } from "../../layout";
import { ofTask } from "../../names";
import { and, countWhere, list, objectId, paragraphs, sql, type Part, type Sql } from "../../sql";
import type { Load } from "../load";
import { READS_CHANGES } from "../reading";
import { recordSightings } from "../sightings";
import { openKeys } from "./evidence";
import { findChanges } from "./find-changes";
import { applyLoadRules } from "./load-rules";
import { accountForVersions } from "./reconcile";
import type { StagedVersion, Timeline } from "./timeline";

interface Deciding {
  /** Where two versions of one instant are a conflict. */
  readonly mayConflict?: StagedVersion;
  readonly rules?: Sql;
  /** Whether the loader notes all sightings itself, after it has stored the changes. */
  readonly notesLater?: boolean;
}

/** Holds where the row `v` of the decisions is about a row of the batch. */
export function isDecisionOn(load: Load, { columns }: Timeline, { key, state }: StagedVersion): Sql {
  return sql`${columns.sameKey("v", key)} AND v.applied = ${load.applied} AND v.${columns.state} = ${state}`;
}

/** Fills the decisions. Afterwards `changes` counts the keys that may have changed. */
export function decide(load: Load, table: Versioned, timeline: Timeline, deciding: Deciding = {}): Sql {
  const { decisions } = timeline;
  const { mayConflict, rules = applyLoadRules(timeline), notesLater = false } = deciding;
  const holdsConflicts = mayConflict && load.source.badRows === "quarantine";
  if (holdsConflicts) quarantineConflicts(load, timeline, mayConflict);
  const reported = list([mayConflict && !holdsConflicts && sql`'CONFLICT'`, sql`'SUPERSEDED', 'UNACCOUNTED'`]);
  load.check({
    code: sql`decision`,
    applied: sql`applied`,
    rows: sql`FROM ${decisions} WHERE decision IN (${reported})`,
  });
  load.declare({ changes: INTEGER, undecided: INTEGER, stored_already: INTEGER });
  const readAgain = mayConflict && readsAfterLateRows(load, table, timeline);
  const streamState = readAgain ? READS_CHANGES.state : load.isRereading ? sql`:stream_state` : sql`NULL`;
  load.procedure = () =>
    paragraphs([
      readAgain && readAfterLateRows(load, timeline, mayConflict),
      rules,
      accountForVersions(timeline),
      !notesLater && recordSightings(load, table, timeline, { only: openKeys(timeline) }),
    ]);
  return sql`
    ${findChanges(timeline, !notesLater && timeline.sightings !== undefined)}
    SELECT ${countWhere(sql`decision = 'UNDECIDED'`)}, COUNT(decision), ${countWhere(sql`decision IS NULL`)} INTO :undecided, :changes, :stored_already FROM (
      SELECT decision FROM ${decisions}
      UNION ALL SELECT NULL FROM ${load.target} t WHERE ${load.isOwnRow("t")}
    );
    -- A retry must not load again what was committed just before a crash: the two loads would share one time.
    IF (stored_already > 0) THEN ROLLBACK; RETURN 'Loaded by an earlier attempt'; END IF;
    -- Several versions of a key, a late row or a correction need the load rules in full.
    IF (undecided > 0) THEN
      CALL ${objectId(ofTask(load.settings, "RULES", load.step.task))}(:load_timestamp, ${streamState});
    END IF;`;
}

export function ifChanged(steps: readonly Part[]): Sql {
  return sql`
    IF (changes > 0) THEN
      ${paragraphs(steps)}
    END IF;`;
}

function quarantineConflicts(load: Load, timeline: Timeline, version: StagedVersion): void {
  const isConflict = sql`
    EXISTS (
      SELECT 1 FROM ${timeline.decisions} v
      WHERE v.decision = 'CONFLICT' AND ${isDecisionOn(load, timeline, version)}
    )`;
  load.mayHoldConflicts = true;
  load.quarantine({ reason: sql`'CONFLICT'`, condition: and([isConflict, version.usable]) });
}

/** In standard mode the result is that of reading the whole landing table, of which a stream shows only the news. */
function readsAfterLateRows({ stream, source }: Load, { kind }: Versioned, { sightings }: Timeline): boolean {
  // Such a table holds no later version of a row.
  if (source.updatedInPlace) return false;
  return (
    stream?.appendOnly === false && sightings?.counted !== undefined && !sightings.repairs && !kind.recordsPresence
  );
}

function readAfterLateRows(load: Load, timeline: Timeline, { key }: StagedVersion): Sql {
  const { columns, sightings } = timeline;
  const isAfterLateRow = sql`
    (${key[0]}, ${load.applied}) IN (
      SELECT t.${columns.firstKey}, t.applied FROM (
        ${sightings?.all()}
      ) t
      JOIN ${timeline.decisions} v ON ${columns.sameKey("v", "t")} AND v.decision = 'UNDECIDED' AND t.applied > v.applied
      WHERE t.applied > (SELECT MIN(applied) FROM ${timeline.decisions})
    )`;
  return sql`
    IF (${READS_CHANGES.test}) THEN
      -- A late row can make a change of a later one that had changed nothing. So read those again.
      INSERT INTO ${load.batch}
      ${load.selectAgain(isAfterLateRow)};
      ${load.eraseAgain()}
    END IF;`;
}
