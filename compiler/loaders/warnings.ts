// A load that succeeds on rows that look wrong says so in the log. Each warning is a query for its text, or null.
import { sql, text, type Part, type Sql } from "../sql";
import { isAppliedAfter } from "./bad-rows";
import type { Load } from "./load";
import { appliedText } from "./reconciliation";
import type { Timeline } from "./timeline/timeline";

const DAY = 24 * 60 * 60;

export function futureApplied(load: Load): Part {
  const isFuture = load.source.maxFuture === undefined && isAppliedAfter(load.times, DAY);
  if (!isFuture) return false;
  const finding = ` row(s) of ${load.source.name} are applied more than a day after their load, and hide the rows that follow them.`;
  return sql`
    SELECT 'FUTURE_APPLIED: ' || NULLIF(COUNT(*), 0) || ${text(`${finding} Set maxFuture to keep such rows out.`)}
    FROM ${load.batch} b
    WHERE ${isFuture}`;
}

export function superseded({ source }: Load, { decisions }: Timeline): Sql {
  const remedy = source.orderBy
    ? "give it a greater orderBy"
    : source.extractedAt
      ? "give it a later extractedAt"
      : "set extractedAt";
  const finding = ` row(s) of ${source.name} say what has since been corrected, and were passed over. The first is applied `;
  return sql`
    SELECT 'SUPERSEDED: ' || NULLIF(COUNT(*), 0) || ${text(finding)}
      || ${appliedText(sql`MIN(applied)`)} || ${text(`. If the value has changed back, ${remedy}.`)}
    FROM ${decisions}
    WHERE verdict = 'SUPERSEDED'`;
}

/** `gone` is the state of a deleted key. */
export function partialExtract({ source }: Load, { observed, decisions }: Timeline, gone: Sql): Sql {
  const advice = source.extractedAt
    ? "Check that extractedAt is the same in all the rows of a delivery."
    : "If they are one delivery whose rows have their own times, set extractedAt.";
  return sql`
    SELECT MAX(IFF(extracts > 1 AND lost * 2 > brought,
      'PARTIAL_EXTRACT: ' || :staged || ${text(` row(s) of ${source.name} make `)} || extracts || ' full extracts, which delete '
        || lost || ' of their ' || brought || ${text(` keys. ${advice}`)}, NULL))
    FROM (
      SELECT COUNT(DISTINCT o.applied) AS extracts, COUNT(DISTINCT o.key_1) AS brought, COUNT(DISTINCT v.key_1) AS lost
      FROM (${observed}) o
      LEFT JOIN (SELECT DISTINCT key_1 FROM ${decisions} WHERE verdict = 'NEW' AND state = ${gone}) v ON v.key_1 = o.key_1
      WHERE o.state <> ${gone}
    )`;
}
