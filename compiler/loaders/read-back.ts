// Before it commits, a loader reads its table back and counts what is wrong, in one statement.
import { appliedColumn } from "../layout";
import { columnOf, countWhere, list, raw, sql, text, unionAll, type Sql } from "../sql";
import type { Load } from "./load";
import type { OrphanCheck } from "./orphans";

export interface ReadBack {
  /** A query for the staged rows that the table should show and does not, with `applied`. */
  readonly unaccounted: Sql;
  /** The columns of the target `t` that tell the rows of one load apart. */
  readonly identity: readonly Sql[];
  readonly orphans?: OrphanCheck;
}

/** Sets the variables `unaccounted`, `duplicates`, `orphans` and `first_applied`. */
export function readBack(load: Load, { unaccounted, identity, orphans }: ReadBack): Sql {
  const queries = { unaccounted, duplicates: storedTwice(load, identity), orphans: orphans?.rows };
  const checks = Object.entries(queries).flatMap(([variable, rows]) => (rows ? { variable, rows } : []));
  const counts = checks.map(({ variable }) => countWhere(sql`fault = ${text(variable)}`));
  const faults = checks.map(
    ({ variable, rows }) => sql`
      SELECT ${text(variable)} AS fault, applied FROM (
        ${rows}
      )`,
  );
  return sql`
    SELECT ${list([...counts, sql`MIN(IFF(fault = 'orphans', NULL, applied))`])}
    INTO ${list(checks.map(({ variable }) => raw(`:${variable}`)))}, :first_applied
    FROM (
      ${unionAll(faults)}
    );
    ${orphans?.recount}`;
}

function storedTwice(load: Load, identity: readonly Sql[]): Sql {
  return sql`
    SELECT MIN(${columnOf("t", appliedColumn(load.step.target))}) AS applied
    FROM ${load.target} t
    WHERE ${load.isOwnRow("t")}
    GROUP BY ${list(identity)}
    HAVING COUNT(*) > 1`;
}
