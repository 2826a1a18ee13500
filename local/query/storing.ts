import type { StoredValue } from "../../syntax/ast";
import { parseExpression } from "../../syntax/parse";
import { assign, NULL, raise, type Typed } from "../values";
import { freshName, zip } from "./columns";
import type { Step, Target, TargetColumn } from "./environment";
import { compilationError, displayName, invalidIdentifier } from "./errors";
import { bind, type Context, type Scope, scopeOf } from "./scope";

/** DuckDB expressions, by the column that each goes into. */
export type StoredRow = ReadonlyMap<TargetColumn, string>;

/** The named columns, or all of them. */
export function targetColumns(target: Target, names: readonly string[] | undefined): readonly TargetColumn[] {
  if (!names) return target.columns;
  const byName = new Map(target.columns.map((column) => [column.name, column]));
  const seen = new Set<string>();
  return names.map((name) => {
    const column = byName.get(name);
    if (!column) throw invalidIdentifier(name);
    if (seen.has(name)) throw compilationError(`duplicate column name '${displayName([name])}'`, "002025", "42S21");
    seen.add(name);
    return column;
  });
}

/** Nothing stands for the column's default. */
export function bindStoredValue(value: StoredValue, scope: Scope): Typed | undefined {
  return value.kind === "default" ? undefined : bind(value, scope);
}

/** Converts the values to their columns' types, with Snowflake's errors for those that do not fit. */
export function storedRow(
  columns: readonly TargetColumn[],
  values: readonly (Typed | undefined)[],
  context: Context,
): StoredRow {
  if (values.length !== columns.length) {
    throw compilationError(
      `Insert value list does not match column list expecting ${columns.length} but got ${values.length}`,
      "002020",
      "21S01",
    );
  }
  return new Map(zip(columns, values).map(([column, value]) => [column, stored(column, value, context)]));
}

/** Like `storedRow`, and with the columns left out that cannot simply stay null. */
export function insertedRow(
  target: Target,
  columns: readonly TargetColumn[],
  values: readonly (Typed | undefined)[],
  context: Context,
): StoredRow {
  const row = new Map(storedRow(columns, values, context));
  for (const column of target.columns) {
    if (!row.has(column) && (column.default || !column.nullable)) row.set(column, stored(column, undefined, context));
  }
  return row;
}

function stored(column: TargetColumn, given: Typed | undefined, context: Context): string {
  const value = given ?? (column.default ? bind(parseExpression(column.default), scopeOf(context, "DEFAULT")) : NULL);
  return assign(value, column.type, context.values, column.name).sql;
}

export function requireValue({ name }: TargetColumn, sql: string): string {
  return `coalesce(${sql}, ${raise(`NULL result in a non-nullable column: ${displayName([name])}`, "100072")})`;
}

export function withNullChecks(row: StoredRow): StoredRow {
  return new Map([...row].map(([column, sql]) => [column, column.nullable ? sql : requireValue(column, sql)]));
}

export function insertLists({ stamps = [] }: Target, row: StoredRow): { names: string; values: string } {
  return {
    names: [...row.keys(), ...stamps].map(({ physical }) => physical).join(", "),
    values: [...row.values(), ...stamps.map(({ sql }) => sql)].join(", "),
  };
}

/** `rest` is what follows the select list. The stored table refuses nulls itself, which is cheaper than a check here. */
export function insertStep(target: Target, row: StoredRow, rest: string, count: number): Step {
  const { names, values } = insertLists(target, row);
  const sql = `INSERT INTO ${target.sql} (${names}) SELECT ${values} ${rest}`;
  return { sql, effect: { target, action: "INSERT" }, count };
}

/** Steps that all see a query's rows as they were before the first of them. */
export function withStaged(query: string, steps: (table: string) => readonly Step[]): Step[] {
  const table = freshName("staged");
  return [{ sql: `CREATE TEMPORARY TABLE ${table} AS ${query}` }, ...steps(table), { sql: `DROP TABLE ${table}` }];
}
