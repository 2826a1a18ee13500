// https://docs.snowflake.com/en/sql-reference/sql/merge
import type { Merge, MergeClause } from "../../syntax/ast";
import {
  amongVisible,
  assignments,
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
import type { Action, Step, TranslatedDml } from "./environment";
import { compilationError } from "./errors";
import { bindCondition } from "./expressions";
import { INSERTED } from "./inserts";
import { type Context, type Scope, scopeOf } from "./scope";
import { bindSource } from "./sources";
import {
  bindStoredValue,
  insertedRow,
  insertLists,
  insertStep,
  requireValue,
  type StoredRow,
  targetColumns,
  withStaged,
} from "./storing";
import { meetsEachRowOnce } from "./unique-keys";

const ACTIONS: readonly Action[] = ["INSERT", "UPDATE", "DELETE"];
const COUNTS = { INSERT: INSERTED, UPDATE: UPDATED, DELETE: DELETED };

interface BoundClause {
  readonly number: number;
  readonly action: Action;
  readonly condition: string;
  readonly row: StoredRow;
}

interface BoundMerge {
  readonly table: BoundTarget;
  readonly source: string;
  readonly on: string;
  readonly clauses: readonly BoundClause[];
  /** In the order of the statement's counts. */
  readonly actions: readonly Action[];
}

export function bindMerge(merge: Merge, context: Context): TranslatedDml {
  requireReachable(merge.clauses);
  const actions = ACTIONS.filter((action) => merge.clauses.some((clause) => clause.action === action));
  const table = bindTarget(merge.target, actions, context);
  const { sql, columns } = bindSource(merge.source, context);
  const both = scopeOf(context, "MERGE", table.columns.join(columns));
  const clauses = merge.clauses.map((clause, number) => {
    return bindClause(clause, number, table, clause.action === "INSERT" ? { ...both, columns } : both);
  });
  const source = merge.source.kind === "join" ? `(${sql})` : sql;
  const bound = { table, source, clauses, actions, on: amongVisible(table, bindCondition(merge.on, both)) };
  const isPlain =
    clauses.every(isPlainWrite) && (!actions.includes("UPDATE") || meetsEachRowOnce(merge, columns, table.columns));
  const strict = parameterIsOn("ERROR_ON_NONDETERMINISTIC_MERGE", true, context);
  const steps = isPlain ? inOneStatement(bound) : clauseByClause(bound, strict);
  return { counts: actions.map((action) => COUNTS[action]), steps };
}

/** DuckDB's MERGE computes values for rows that their clause does not take, so none may be able to fail on a row. */
function isPlainWrite({ action, row }: BoundClause): boolean {
  const isColumnOrConstant = (sql: string): boolean => /^r\d+\.\w+$/.test(sql) || !/\br\d+\.|\berror\(/.test(sql);
  return action !== "DELETE" && [...row.values()].every(isColumnOrConstant);
}

/** DuckDB's own MERGE is the fastest way, but it lets duplicates pass, and counts all actions together. */
function inOneStatement({ table, source, on, clauses, actions }: BoundMerge): Step[] {
  const { target } = table;
  const written = clauses.map(({ action, condition: taken, row }) => {
    const checks = [...row].flatMap(([column, sql]) =>
      column.nullable ? [] : `${requireValue(column, sql)} IS NOT NULL`,
    );
    const condition = `CASE WHEN ${taken} THEN ${checks.join(" AND ") || "TRUE"} END`;
    if (action === "UPDATE") return `WHEN MATCHED AND ${condition} THEN UPDATE SET ${assignments(row)}`;
    const { names, values } = insertLists(target, row);
    return `WHEN NOT MATCHED AND ${condition} THEN INSERT (${names}) VALUES (${values})`;
  });
  const merge: Step = {
    sql: `MERGE INTO ${table.sql} USING ${source} ON ${on} ${written.join(" ")}`,
    effect: { target, action: actions.includes("UPDATE") ? "UPDATE" : "INSERT" },
    count: actions.length - 1,
  };
  if (actions.length === 1) return [merge];
  // What the table grows by moves from the count of updates to that of inserts.
  const size = (sign: 1 | -1, count: number): Step => ({ sql: `SELECT ${sign} * count(*) FROM ${target.sql}`, count });
  return [size(-1, 0), size(1, 1), merge, size(1, 0), size(-1, 1)];
}

/** One join decides what becomes of each source row, and each clause is applied from the rows that it took. */
function clauseByClause({ table, source, on, clauses, actions }: BoundMerge, strict: boolean): Step[] {
  const choices = clauses.map(({ action, condition, number }) => {
    return `WHEN ${table.rowId} IS ${action === "INSERT" ? "NULL" : "NOT NULL"} AND ${condition} THEN ${number}`;
  });
  const newValues = clauses.flatMap(({ row, number }) =>
    [...row].map(([{ physical }, sql]) => `, CASE WHEN clause = ${number} THEN ${sql} END AS ${physical}_${number}`),
  );
  const list = `${table.rowId} AS row_id, CASE ${choices.join(" ")} END AS clause${newValues.join("")}`;
  const join = `${source} ${actions.includes("INSERT") ? "LEFT" : "INNER"} JOIN ${table.sql} ON ${on}`;
  return withStaged(`SELECT ${list} FROM ${join} WHERE clause IS NOT NULL`, (staged) => [
    ...(actions.includes("UPDATE") ? [settleDuplicates(staged, clauses, strict)] : []),
    ...clauses.map((clause) => applyClause(clause, table, staged, actions.indexOf(clause.action))),
  ]);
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
  const { action } = clause;
  const condition = clause.condition ? bindCondition(clause.condition, scope) : "TRUE";
  if (clause.action === "DELETE") return { number, action, condition, row: new Map() };
  if (clause.action === "UPDATE") return { number, action, condition, row: bindAssignments(clause.set, table, scope) };
  const values = clause.values.map((value) => bindStoredValue(value, scope));
  const row = insertedRow(table.target, targetColumns(table.target, clause.columns), values, scope.context);
  return { number, action, condition, row };
}

/** Several source rows may delete one target row. If one of them would update it, the outcome is not determined. */
function settleDuplicates(staged: string, clauses: readonly BoundClause[], strict: boolean): Step {
  const numbers = clauses.filter(({ action }) => action === "UPDATE").map(({ number }) => number);
  const updates = `clause IN (${numbers.join(", ")})`;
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
