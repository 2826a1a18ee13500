// A timeline is reconciled in two steps: the decisions account for what was staged, and the table holds what was decided.
// A key that `findChanges` dropped is accounted for by the stored row that it repeats.
import { sql, type Sql } from "../../sql";
import type { Load } from "../load";
import { storedTwice } from "../read-back";
import { openKeys } from "./evidence";
import type { Timeline } from "./timeline";

const IS_TO_BE_STORED = sql`decision IN ('NEW', 'REPAIR')`;

/** `identity` are the columns of the target `t` that tell the rows of one load apart. */
export function reconcile(
  load: Load,
  { columns, decisions, stored, written }: Timeline,
  identity: readonly Sql[],
): void {
  const rows = written?.() ?? stored(columns.keysIn(decisions));
  load.check(storedTwice(load, identity), {
    code: "UNACCOUNTED",
    applied: sql`v.applied`,
    rows: sql`
      FROM ${decisions} v LEFT JOIN (
        ${rows}
      ) s ON ${columns.sameVersion("s", "v")}${!written && sql` AND s.loaded = :load_timestamp`}
      WHERE v.${IS_TO_BE_STORED} AND s.applied IS NULL`,
  });
}

/** Checks the load rules' result by other means than theirs. */
export function accountForVersions(timeline: Timeline): Sql {
  const { columns, decisions, observed, stored, sightings, initialState } = timeline;
  const { state } = columns;
  const inForce = sql`
    LAST_VALUE(IFF(loaded IS NULL, NULL, ${state})) IGNORE NULLS OVER (
      PARTITION BY ${columns.key()} ORDER BY applied, loaded NULLS LAST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
    )`;
  // With sightings, a rival may be in neither the table nor the batch.
  const showsRivals = !sightings?.counted && !initialState;
  const rivals = showsRivals && sql`, COUNT(*) OVER (PARTITION BY ${columns.instant()}) AS rivals`;
  const isOpen = openKeys(timeline);
  return sql`
    -- Reconcile: at each staged instant the table will say what was staged, unless another row has won.
    INSERT INTO ${decisions} (${columns.instant()}, ${state}, decision)
    SELECT ${columns.instant("r")}, r.${state}, 'UNACCOUNTED' FROM (
      SELECT ${columns.instant()}, ${state}${rivals} FROM (
        SELECT ${columns.instant()}, ${state}, loaded FROM (
          ${stored(isOpen)}
        )
        UNION ALL SELECT ${columns.instant()}, ${state}, :load_timestamp FROM ${decisions} WHERE ${IS_TO_BE_STORED}
        UNION ALL SELECT DISTINCT ${columns.instant("o")}, o.${state}, NULL FROM (
          ${observed}
        ) o JOIN ${decisions} v ON ${columns.sameKey("v", "o")} AND v.decision = 'UNDECIDED'
      )
      QUALIFY loaded IS NULL AND ${state} IS DISTINCT FROM ${initialState ? sql`COALESCE(${inForce}, ${initialState})` : inForce}
    ) r
    LEFT JOIN ${decisions} v ON ${columns.sameInstant("v", "r")} AND v.${state} = r.${state}
      AND v.decision NOT IN ('UNDECIDED', 'NEW', 'REPAIR')
    WHERE v.decision IS NULL${showsRivals && sql` OR r.rivals = 1`};`;
}
