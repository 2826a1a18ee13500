// A row that cannot load either fails its task or goes to the quarantine. It is never dropped.
import type { BadRowReason } from "../bookkeeping";
import { and, comment, join, or, sql, text, type Part, type Sql } from "../sql";
import type { Load } from "./load";
import { appliedText } from "./reconciliation";

/** A reason, and the condition on the batch `b` under which a row has it. */
export type Fault = readonly [BadRowReason, Sql];

export interface Screening {
  readonly step: Part;
  /** Holds for the rows of the batch `b` that go on to load. */
  readonly usable: Sql;
}

/** Among the rows that meet `relevant`, finds those with no time or a wrong one or, given `keyIsUnknown`, no key. */
export function screenRows(load: Load, { relevant, keyIsUnknown }: { relevant?: Sql; keyIsUnknown?: Sql }): Screening {
  const faults: Fault[] = [];
  const { times, source } = load;
  const isFuture = source.maxFuture !== undefined && isAppliedAfter(times, source.maxFuture);
  if (keyIsUnknown) faults.push(["NULL_KEY", keyIsUnknown]);
  if (times.length > 0) faults.push(["NULL_APPLIED", or(times.map((time) => sql`${time} IS NULL`))]);
  if (isFuture) faults.push(["FUTURE_APPLIED", isFuture]);

  const { badRows } = load.source;
  const passed = badRows === "quarantine" ? faults.map(([, condition]) => sql`NOT (${condition})`) : [];
  return {
    step: faults.length > 0 && reject(load, badRows, faults, relevant),
    usable: and([relevant, ...passed]),
  };
}

/** Holds where one of the times lies more than so many seconds after the load. */
export function isAppliedAfter(times: readonly Sql[], seconds: number): Sql | undefined {
  const limit = sql`DATEADD(SECOND, ${seconds}, :load_timestamp)`;
  return times.length > 0 ? or(times.map((time) => sql`${time} > ${limit}`)) : undefined;
}

/** Gives the step that fails, or enters the rows for the quarantine, which is a loader's last step. */
export function reject(
  load: Load,
  policy: "fail" | "quarantine",
  faults: readonly Fault[],
  among?: Sql,
): Sql | undefined {
  const [only, second] = faults;
  const cases = faults.map(([name, condition]) => sql`WHEN ${condition} THEN ${text(name)}`);
  const reason = only && !second ? text(only[0]) : sql`CASE ${join(cases, "\n  ")} END`;
  const isFaulty = or(faults.map(([, condition]) => condition));
  const isBad = and([sql`(${isFaulty})`, among]);
  if (policy === "quarantine") {
    load.quarantine({ reason, condition: isBad });
    return undefined;
  }

  const findings = sql`
    LISTAGG(fault || ' in ' || row_count || ${text(` row(s) of ${load.source.name}, applied `)}
      || COALESCE(earliest, 'null') || IFF(latest > earliest, ' to ' || latest, ''), '; ') WITHIN GROUP (ORDER BY fault)`;
  return sql`
    ${comment(`Fail on ${faults.map(([name]) => name).join(" and ")}.`)}
    SELECT MIN(fault), NULLIF(${findings}, '')
    INTO :reason, :problem
    FROM (
      SELECT ${reason} AS fault, COUNT(*) AS row_count,
        ${appliedText(sql`MIN(${load.applied})`)} AS earliest,
        ${appliedText(sql`MAX(${load.applied})`)} AS latest
      FROM ${load.batch} b
      WHERE ${isBad}
      GROUP BY 1
    );
    IF (reason IS NOT NULL) THEN
      problem := problem || ${text(`. ${advice(load, only?.[0])}`)};
      RAISE refused;
    END IF;`;
}

function advice({ source }: Load, reason: BadRowReason | undefined): string {
  if (reason === "MISSING_PARENT") return "Load the parent first, or choose another orphans policy.";
  return source.streamed
    ? "A stream shows rows as they landed, so set badRows: quarantine to load the others."
    : "Mend the rows, or set badRows: quarantine to load the others.";
}
