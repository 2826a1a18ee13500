// What a loader checks of the rows that it has just written.
import { appliedColumn } from "../layout";
import { columnOf, list, sql, type Sql } from "../sql";
import type { Finding } from "./findings";
import type { Load } from "./load";

/** `identity` are the columns of the target `t` that tell the rows of one load apart. */
export function storedTwice(load: Load, identity: readonly Sql[]): Finding {
  return {
    code: "DUPLICATES",
    applied: sql`MIN(${columnOf("t", appliedColumn(load.step.target))})`,
    rows: sql`
      FROM ${load.target} t
      WHERE ${load.isOwnRow("t")}
      GROUP BY ${list(identity)} HAVING COUNT(*) > 1`,
  };
}
