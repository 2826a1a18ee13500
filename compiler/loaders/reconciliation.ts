// Checks and records what a loader has counted on reading its table back: `unaccounted`, `duplicates` and `orphans`.
import { RECONCILIATION } from "../bookkeeping";
import { inUtilities } from "../names";
import type { LoadStep } from "../plan";
import type { Settings } from "../settings";
import { join, objectId, raw, sql, text, type Sql } from "../sql";
import { STAMP_COLUMNS, stamp } from "./frame";

interface Check {
  readonly name: string;
  readonly variable: string;
  readonly finding: string;
  readonly isAllowed?: boolean;
}

/** An applied time as errors show it: a date alone where the time is midnight. */
export function appliedText(applied: Sql): Sql {
  return sql`REPLACE(TO_VARCHAR(${applied}, 'YYYY-MM-DD HH24:MI:SS'), ' 00:00:00', '')`;
}

export function requireReconciled(settings: Settings, step: LoadStep): Sql {
  const binding = checks(step).filter(({ isAllowed }) => !isAllowed);
  const findings = binding.map(({ variable, finding }) => sql`${raw(variable)} || ${text(` ${finding}`)}`);
  return sql`
    IF (${raw(binding.map(({ variable }) => variable).join(" + "))} > 0) THEN
      reason := 'RECONCILIATION';
      problem := 'RECONCILIATION failed for ' || staged || ' staged row(s)'
        || COALESCE(', applied ' || ${appliedText(sql`first_applied`)}, '') || ': '
        || ${join(findings, " || ', '\n|| ")} || '.';
      RAISE refused;
    END IF;
    ${reconciliationRows(settings, step)}`;
}

export function reconciliationRows(settings: Settings, step: LoadStep): Sql {
  const rows = checks(step).map(({ name, variable, isAllowed }) => {
    const found = raw(`:${variable}`);
    return sql`SELECT ${stamp(step)}, ${text(name)}, :staged, ${found}, ${isAllowed ? sql`TRUE` : sql`${found} = 0`}`;
  });
  return sql`
    INSERT INTO ${objectId(inUtilities(settings, RECONCILIATION))} (${STAMP_COLUMNS},
      CHECK_NAME, ROWS_CHECKED, ROWS_FOUND, PASSED)
    ${join(rows, "\nUNION ALL ")};`;
}

function checks(step: LoadStep): Check[] {
  const policy = step.source && step.target.kind.orphanPolicy(step.target, step.source);
  const orphans = { name: "ORPHANS", variable: "orphans", finding: "without a parent", isAllowed: policy === "pass" };
  return [
    { name: "ACCOUNTED", variable: "unaccounted", finding: "not accounted for" },
    { name: "DUPLICATES", variable: "duplicates", finding: "stored twice" },
    ...(policy ? [orphans] : []),
  ];
}
