import type { Insert, InsertedRows, InsertTarget, MultiInsert, Query } from "../../syntax/ast";
import { fromCell } from "../values";
import { Columns, fieldsOf, freshName, physicalName } from "./columns";
import type { Environment, Relation, Step, Target, TargetColumn, TranslatedDml } from "./environment";
import { bindCondition } from "./expressions";
import { bindListedValue, bindQuery, newContext } from "./queries";
import { type BoundQuery, type Context, resolveObjectName, scopeOf } from "./scope";
import { bindStoredValue, insertedRow, insertStep, type StoredRow, targetColumns, withStaged } from "./storing";

export const INSERTED = "number of rows inserted";

/** Inserts rows that are already in DuckDB, as `INSERT INTO target (names) SELECT * FROM rows` would. */
export function translateInsert(
  target: Target,
  rows: Relation,
  environment: Environment,
  names?: readonly string[],
): TranslatedDml {
  return {
    counts: [INSERTED],
    steps: [insertFrom(target, targetColumns(target, names), rows, newContext(environment))],
  };
}

export function bindInsert({ table, columns: names, source, overwrite }: Insert, context: Context): TranslatedDml {
  const target = resolveTarget({ table }, overwrite, context);
  const columns = targetColumns(target, names);
  const { sql, insert } =
    source.kind === "rows"
      ? listedRows(target, columns, source, context)
      : queriedRows(target, columns, source, context);
  const steps = overwrite ? withStaged(sql, (staged) => [emptying(target), insert(staged)]) : [insert(`(${sql})`)];
  return { counts: [INSERTED], steps };
}

/** A query, and how to insert its rows from wherever they are put. */
interface Rows {
  readonly sql: string;
  insert(from: string): Step;
}

function insertFrom(target: Target, columns: readonly TargetColumn[], rows: BoundQuery, context: Context): Step {
  const alias = freshName("r");
  // A constant is converted and checked once, and not for each row.
  const values = fieldsOf(alias, rows.columns).map((field, index) => {
    const constant = rows.constants?.[index];
    return typeof constant === "string" ? fromCell(constant, field.type) : field;
  });
  const row = insertedRow(target, columns, values, context);
  return insertStep(target, row, `FROM ${rows.sql} AS ${alias}`, 0);
}

function queriedRows(target: Target, columns: readonly TargetColumn[], query: Query, context: Context): Rows {
  const bound = bindQuery(query, context);
  return { sql: bound.sql, insert: (from) => insertFrom(target, columns, { ...bound, sql: from }, context) };
}

function listedRows(target: Target, columns: readonly TargetColumn[], { rows }: InsertedRows, context: Context): Rows {
  const stored = rows.map((row) => {
    const values = row.map((value) => (value.kind === "default" ? undefined : bindListedValue(value, context)));
    return insertedRow(target, columns, values, context);
  });
  const alias = freshName("r");
  const filled = [...(stored[0]?.keys() ?? [])];
  const list = stored.map((row) => `(${[...row.values()].join(", ")})`).join(", ");
  const row: StoredRow = new Map(filled.map((column, index) => [column, `${alias}.${physicalName(index)}`]));
  return {
    sql: `SELECT * FROM (VALUES ${list}) AS ${alias}(${filled.map((_, index) => physicalName(index)).join(", ")})`,
    insert: (from) => insertStep(target, row, `FROM ${from} AS ${alias}`, 0),
  };
}

/** https://docs.snowflake.com/en/sql-reference/sql/insert-multi-table */
export function bindMultiInsert(
  { mode, overwrite, branches, otherwise, source }: MultiInsert,
  context: Context,
): TranslatedDml {
  const query = bindQuery(source, context);
  const alias = freshName("r");
  const fields = fieldsOf(alias, query.columns);
  const scope = scopeOf(context, "a multi-table insert", Columns.of(fields, []));
  const flags = branches.map(
    ({ when }, index) => `coalesce(${when ? bindCondition(when, scope) : "TRUE"}, FALSE) AS when${index}`,
  );
  const noneBefore = (end: number): string[] => flags.slice(0, end).map((_, index) => `NOT ${alias}.when${index}`);
  const conditional = [
    ...branches.map(({ into }, index) => ({
      into,
      tests: [`${alias}.when${index}`, ...noneBefore(mode === "FIRST" ? index : 0)],
    })),
    { into: otherwise, tests: noneBefore(flags.length) },
  ];
  const inserts = conditional.flatMap(({ into, tests }) =>
    into.map((clause) => {
      const target = resolveTarget(clause, overwrite, context);
      const values = clause.values?.map((value) => bindStoredValue(value, scope)) ?? fields;
      const row = insertedRow(target, targetColumns(target, clause.columns), values, context);
      const name = (target.path ?? resolveObjectName(clause.table, context.environment)).at(-1);
      return { target, name, row, where: tests.join(" AND ") };
    }),
  );
  const tables = [...new Map(inserts.map((insert) => [insert.target.sql, insert])).values()];
  const steps = withStaged(`SELECT *, ${flags.join(", ")} FROM (${query.sql}) AS ${alias}`, (staged) => [
    ...(overwrite ? tables.map(({ target }) => emptying(target)) : []),
    ...inserts.map(({ target, row, where }) => {
      const count = tables.findIndex((table) => table.target.sql === target.sql);
      return insertStep(target, row, `FROM ${staged} AS ${alias} WHERE ${where}`, count);
    }),
  ]);
  return { counts: tables.map(({ name }) => `${INSERTED} into ${name}`), steps };
}

function resolveTarget({ table }: InsertTarget, overwrite: boolean, { environment }: Context): Target {
  return environment.target(resolveObjectName(table, environment), overwrite ? ["DELETE", "INSERT"] : ["INSERT"]);
}

function emptying(target: Target): Step {
  return { sql: `DELETE FROM ${target.sql}`, effect: { target, action: "DELETE" } };
}
