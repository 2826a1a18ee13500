// A row that cannot load either fails its task or goes to the quarantine. It is never dropped.
import { QUARANTINE, type BadRowReason } from "../bookkeeping";
import { inUtilities } from "../names";
import { rowData } from "../replay";
import { and, comment, join, objectId, or, sql, text, type Part, type Sql } from "../sql";
import { STAMP_COLUMNS, stamp } from "./frame";
import type { Load } from "./load";
import { appliedText } from "./reconciliation";

/** A reason, and the condition on the batch `b` under which a row has it. */
export type Fault = readonly [BadRowReason, Sql];

export interface Screening {
  readonly step: Part;
  /** Holds for the rows of the batch `b` that go on to load. */
  readonly usable: Sql;
}

/** Among the rows that meet `relevant`, finds those without an applied time or, given `keyIsUnknown`, without a key. */
export function screenRows(load: Load, { relevant, keyIsUnknown }: { relevant?: Sql; keyIsUnknown?: Sql }): Screening {
  const faults: Fault[] = [];
  if (keyIsUnknown) faults.push(["NULL_KEY", keyIsUnknown]);
  if (load.source.appliedAt) faults.push(["NULL_APPLIED", sql`${load.applied} IS NULL`]);

  const { badRows } = load.source;
  const passed = badRows === "quarantine" ? faults.map(([, condition]) => sql`NOT (${condition})`) : [];
  return {
    step: faults.length > 0 && reject(load, badRows, faults, relevant),
    usable: and([relevant, ...passed]),
  };
}

export function reject(load: Load, policy: "fail" | "quarantine", faults: readonly Fault[], among?: Sql): Sql {
  const [only, second] = faults;
  const cases = faults.map(([name, condition]) => sql`WHEN ${condition} THEN ${text(name)}`);
  const reason = only && !second ? text(only[0]) : sql`CASE ${join(cases, "\n  ")} END`;
  const isFaulty = or(faults.map(([, condition]) => condition));
  const isBad = and([sql`(${isFaulty})`, among]);
  if (policy === "quarantine") return quarantine(load, reason, isBad);

  const advice =
    only?.[0] === "MISSING_PARENT"
      ? "Load the parent first, or choose another orphans policy."
      : "Mend the rows, or set badRows: quarantine to load the others.";
  return sql`
    ${comment(`Fail on ${faults.map(([name]) => name).join(" and ")}.`)}
    SELECT MIN(fault), LISTAGG(fault || ' in ' || row_count || ${text(` row(s) of ${load.source.name}, applied `)}
      || COALESCE(earliest, 'null') || IFF(latest > earliest, ' to ' || latest, ''), '; ') WITHIN GROUP (ORDER BY fault)
    INTO :reason, :problem
    FROM (
      SELECT ${reason} AS fault, COUNT(*) AS row_count,
        ${appliedText(sql`MIN(${load.applied})`)} AS earliest,
        ${appliedText(sql`MAX(${load.applied})`)} AS latest
      FROM ${load.batch} b
      WHERE ${isBad}
      GROUP BY 1
    );
    problem := IFF(reason IS NULL, NULL, problem || ${text(`. ${advice}`)});
    IF (problem IS NOT NULL) THEN
      RAISE refused;
    END IF;`;
}

function quarantine(load: Load, reason: Sql, isBad: Sql): Sql {
  const { settings, source, step } = load;
  const table = objectId(inUtilities(settings, QUARANTINE));
  for (const column of source.columns) load.staged(column);
  return sql`
    -- Quarantine each row once. A replay enters it again, which tells it from those that have loaded.
    INSERT INTO ${table} (${STAMP_COLUMNS},
      REASON, APPLIED_TIMESTAMP, ROW_HASH, ROW_DATA)
    SELECT ${stamp(step)}, bad.fault, bad.applied, bad.row_hash, bad.row_data
    FROM (
      SELECT fault, applied, SHA1(TO_JSON(row_data)) AS row_hash, row_data
      FROM (
        SELECT ${reason} AS fault, ${load.applied} AS applied,
          ${rowData("b", source)} AS row_data
        FROM ${load.batch} b
        WHERE ${isBad}
      )
    ) bad
    LEFT JOIN ${table} held
      ON held.TARGET = ${text(step.target.table)} AND held.SOURCE = ${text(source.name)}
        AND held.ROW_HASH = bad.row_hash AND held.REASON = bad.fault AND NOT :is_partial
    WHERE held.ROW_HASH IS NULL
    QUALIFY ROW_NUMBER() OVER (PARTITION BY bad.row_hash ORDER BY bad.applied) = 1;
    quarantined := quarantined + SQLROWCOUNT;`;
}
