import { QUARANTINE } from "../bookkeeping";
import { rowHash } from "../hashing/row-hash";
import { inUtilities } from "../names";
import { rowData } from "../quarantined-rows";
import { objectId, sql, text, unionAll, type Sql } from "../sql";
import { STAMP_COLUMNS, runText, stamp } from "./frame";
import type { Load } from "./load";

/** The rows of the batch `b` that meet a condition, and why they cannot load. */
export interface HeldRows {
  readonly reason: Sql;
  readonly condition: Sql;
}

export function quarantineStep(load: Load, held: readonly HeldRows[]): Sql {
  const { settings, source, step } = load;
  const table = objectId(inUtilities(settings, QUARANTINE));
  const keys = source.columns.map(({ name }) => name);
  const rows = held.map(
    ({ reason, condition }) => sql`
      SELECT ${reason} AS dv_fault, b.*
      FROM ${load.batch} b
      WHERE ${condition}`,
  );
  return sql`
    -- Quarantine each row once. A replay enters it again, which tells it from those that have loaded.
    INSERT INTO ${table} (${STAMP_COLUMNS},
      REASON, APPLIED_TIMESTAMP, ROW_HASH, ROW_DATA)
    SELECT ${stamp(step)}, bad.fault, bad.applied, bad.row_hash, bad.row_data
    FROM (
      SELECT fault, applied, row_data,
        ${rowHash(sql`row_data`, keys)} AS row_hash
      FROM (
        SELECT b.dv_fault AS fault, ${load.applied} AS applied, 0 AS is_held,
          ${rowData("b", source)}::VARIANT AS row_data
        FROM (
          ${unionAll(rows)}
        ) b
        -- These are hashed anew, since the source may have gained or lost a column since they were entered.
        UNION ALL SELECT REASON, APPLIED_TIMESTAMP, 1, ROW_DATA::VARIANT FROM ${table}
        WHERE TARGET = ${text(step.target.table)} AND SOURCE = ${text(source.name)} AND ${runText("tables")} IS NULL
      ) q
      QUALIFY MAX(q.is_held) OVER (PARTITION BY row_hash, q.fault) = 0
    ) bad
    QUALIFY ROW_NUMBER() OVER (PARTITION BY bad.row_hash ORDER BY bad.applied) = 1;
    quarantined := SQLROWCOUNT;`;
}
