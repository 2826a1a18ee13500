// What a loader makes of its source's `checks`. The staging view has judged each row, and the findings count them.
import { names } from "../layout";
import { namesIn } from "../lineage/user-sql";
import type { LogEntry } from "../loaders/frame";
import type { Load } from "../loaders/load";
import { and, id, join, list, or, sql, text, type Sql } from "../sql";
import type { Staging } from "../staging";
import type { Column, RowCheck, Source } from "../vault";
import { CHECK_PREFIX } from "./model";

const holding = ({ checks }: Source): RowCheck[] => checks.filter(({ onFail }) => onFail === "quarantine");

/** Whether a rule can keep some rows out of a load, and let the others in. */
export const holdsByRule = ({ source, staging }: Pick<Load, "source" | "staging">): boolean =>
  holding(source).length > 0 || staging.waitsFor !== undefined;

/**
 * Counts the rows of the batch `b` that break each rule, and quarantines those that have to be. Gives the condition
 * that holds for the others, where there can be any. Rows with the same `set` are one version, and are held together.
 */
export function screenByRules(load: Load, set?: readonly Sql[]): Sql | undefined {
  const { source, staging, batch, applied } = load;
  // A row that an earlier rule has put into the quarantine leaves it by a replay, and not by being read again.
  const waitsFor = staging.waitsFor && load.staged(staging.waitsFor);
  const isWaiting = waitsFor && sql`${waitsFor} IS NOT NULL`;
  const breaks = (check: RowCheck): Sql =>
    and([load.staged(staging.breaks(check)), isWaiting && sql`NOT (${isWaiting})`]);
  for (const check of source.checks) {
    load.check({ code: text(check.code), applied, rows: sql`FROM ${batch} b WHERE ${breaks(check)}` });
  }

  // Unlike the values themselves, their hash is never null.
  const hash = set && sql`HASH(${list(set)})`;
  const withItsSet = (condition: Sql): Sql =>
    hash ? sql`${hash} IN (SELECT ${hash} FROM ${batch} b WHERE ${condition})` : condition;
  if (!holdsByRule(load)) return undefined;
  const rules = holding(source).map((check) => ({ code: check.code, isBroken: load.staged(staging.breaks(check)) }));
  const reasons = [
    ...rules.map(({ code, isBroken }) => sql`WHEN ${withItsSet(isBroken)} THEN ${text(code)}`),
    // A table that is new since then has yet to quarantine it.
    ...(waitsFor ? [sql`WHEN TRUE THEN ${hash ? sql`MIN(${waitsFor}) OVER (PARTITION BY ${hash})` : waitsFor}`] : []),
  ];
  const isHeld = withItsSet(or([...rules.map(({ isBroken }) => isBroken), isWaiting]));
  load.quarantine({ reason: sql`CASE ${join(reasons, " ")} END`, condition: sql`(${isHeld})` });
  return sql`NOT (${isHeld})`;
}

/** Over a staging view: the conditions for a row that no rule holds back. */
export const passesRules = (staging: Staging): Sql[] => [
  ...holding(staging.source).map((check) => sql`NOT ${id(staging.breaks(check).name)}`),
  ...(staging.badValue ? [sql`${id(staging.badValue.name)} IS NULL`] : []),
];

/** Adds a row for each rule to a loader's reconciliation. */
export function withRuleCounts(log: LogEntry, { checks }: Source): LogEntry {
  if (checks.length === 0) return log;
  const count = sql`COALESCE(GET(:findings, check_name)[0]::INTEGER, 0)`;
  return {
    ...log,
    checks: [...log.checks, ...checks.map(({ code }) => code)],
    found: sql`IFF(STARTSWITH(check_name, ${text(CHECK_PREFIX)}), ${count}, ${log.found ?? 0})`,
  };
}

/** For the shared procedures: by code, what becomes of a row that breaks the rule. */
export const ruleTraits = ({ checks }: Source): Record<string, string> | undefined =>
  checks.length > 0 ? Object.fromEntries(checks.map(({ code, onFail }) => [code, onFail])) : undefined;

/** The staged verdicts of the rules that read one of these columns. */
export function verdictsOn(staging: Staging, columns: readonly Column[]): Column[] {
  const { checks, columns: declared } = staging.source;
  return checks
    .filter((check) => namesIn(check.sql, declared).some((name) => names(columns).includes(name)))
    .map((check) => staging.breaks(check));
}
