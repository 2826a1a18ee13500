// https://docs.snowflake.com/en/sql-reference/sql/merge
import type { Merge, MergeClause } from "../../syntax/ast";
import {
  bindAssignments,
  bindTarget,
  type BoundTarget,
  DELETED,
  deleteStep,
  duplicateRow,
  parameterIsOn,
  UPDATED,
  updateStep,
} from "./changes";
import type { Step, TranslatedDml } from "./environment";
import { compilationError } from "./errors";
import { bindCondition } from "./expressions";
import { INSERTED } from "./inserts";
import { type Context, type Scope, scopeOf } from "./scope";
import { bindSource } from "./sources";
import { bindStoredValue, insertedRow, insertStep, type StoredRow, targetColumns, withStaged } from "./storing";

const COUNTS = { INSERT: INSERTED, UPDATE: UPDATED, DELETE: DELETED };

interface BoundClause {
  readonly number: number;
  readonly action: MergeClause["action"];
  /** Holds for the joined rows that the clause takes, unless an earlier one does. */
  readonly test: string;
  readonly row: StoredRow;
}

/**
 * DuckDB's own MERGE neither counts by action nor refuses duplicates. So one join decides what becomes of each source
 * row, only the rows that change something are kept, and each clause is applied from those.
 */
export function bindMerge(merge: Merge, context: Context): TranslatedDml {
  requireReachable(merge.clauses);
  const actions = (["INSERT", "UPDATE", "DELETE"] as const).filter((action) =>
    merge.clauses.some((clause) => clause.action === action),
  );
  const table = bindTarget(merge.target, actions, context);
  const source = bindSource(merge.source, context);
  const both = scopeOf(context, "MERGE", table.columns.join(source.columns));
  const clauses = merge.clauses.map((clause, number) => {
    return bindClause(clause, number, table, clause.action === "INSERT" ? { ...both, columns: source.columns } : both);
  });
  const from = merge.source.kind === "join" ? `(${source.sql})` : source.sql;
  const join = `FROM ${from} ${actions.includes("INSERT") ? "LEFT" : "INNER"} JOIN ${table.sql} ON ${bindCondition(merge.on, both)}`;
  const counts = actions.map((action) => COUNTS[action]);
  const [only] = clauses;
  if (clauses.length === 1 && only?.action === "INSERT") {
    return { counts, steps: [insertStep(table.target, only.row, `${join} WHERE ${only.test}`, 0)] };
  }

  const choice = `CASE ${clauses.map(({ test, number }) => `WHEN ${test} THEN ${number}`).join(" ")} END`;
  const newValues = clauses.flatMap(({ row, number }) =>
    [...row].map(([{ physical }, sql]) => `, CASE WHEN clause = ${number} THEN ${sql} END AS ${physical}_${number}`),
  );
  const decided = `SELECT ${table.rowId} AS row_id, ${choice} AS clause${newValues.join("")} ${join} WHERE clause IS NOT NULL`;
  const strict = parameterIsOn("ERROR_ON_NONDETERMINISTIC_MERGE", true, context);
  const steps = withStaged(decided, (staged) => [
    ...(actions.includes("UPDATE") ? [settleDuplicates(staged, clauses, strict)] : []),
    ...clauses.map((clause) => applyClause(clause, table, staged, actions.indexOf(clause.action))),
  ]);
  return { counts, steps };
}

function requireReachable(clauses: readonly MergeClause[]): void {
  for (const inserts of [true, false]) {
    const ofKind = clauses.filter(({ action }) => (action === "INSERT") === inserts);
    if (ofKind.slice(0, -1).some(({ condition }) => !condition)) {
      throw compilationError("Unreachable merge case: a clause without AND must be the last of its kind.");
    }
  }
}

function bindClause(clause: MergeClause, number: number, table: BoundTarget, scope: Scope): BoundClause {
  const { action, condition } = clause;
  const matched = `${table.rowId} IS ${action === "INSERT" ? "NULL" : "NOT NULL"}`;
  const test = condition ? `${matched} AND ${bindCondition(condition, scope)}` : matched;
  if (clause.action === "DELETE") return { number, action, test, row: new Map() };
  if (clause.action === "UPDATE") return { number, action, test, row: bindAssignments(clause.set, table, scope) };
  const values = clause.values.map((value) => bindStoredValue(value, scope));
  const row = insertedRow(table.target, targetColumns(table.target, clause.columns), values, scope.context);
  return { number, action, test, row };
}

/** Several source rows may delete one target row. If one of them would update it, the outcome is not determined. */
function settleDuplicates(staged: string, clauses: readonly BoundClause[], strict: boolean): Step {
  const updates = `clause IN (${clauses
    .filter(({ action }) => action === "UPDATE")
    .map(({ number }) => number)
    .join(", ")})`;
  const matched = `FROM ${staged} WHERE row_id IS NOT NULL`;
  if (strict)
    return { sql: `SELECT ${duplicateRow()} ${matched} GROUP BY row_id HAVING count(*) > 1 AND bool_or(${updates})` };
  const losers = `SELECT rowid ${matched} QUALIFY row_number() OVER (PARTITION BY row_id ORDER BY ${updates}) > 1`;
  return { sql: `DELETE FROM ${staged} WHERE rowid IN (${losers})` };
}

function applyClause({ action, number, row }: BoundClause, table: BoundTarget, staged: string, count: number): Step {
  const chosen = `FROM ${staged} WHERE ${staged}.clause = ${number}`;
  const newValues: StoredRow = new Map(
    [...row.keys()].map((column) => [column, `${staged}.${column.physical}_${number}`]),
  );
  if (action === "INSERT") return insertStep(table.target, newValues, chosen, count);
  if (action === "DELETE") return deleteStep(table, ` WHERE ${table.rowId} IN (SELECT row_id ${chosen})`, count);
  return updateStep(table, newValues, ` ${chosen} AND ${staged}.row_id = ${table.rowId}`, count);
}
