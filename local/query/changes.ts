import type { Assignment, Delete, Expression, TableSource, Update } from "../../syntax/ast";
import { raise } from "../values";
import { aliased, type BoundSource } from "./bound-source";
import { freshName } from "./columns";
import type { Action, Step, Target, TranslatedDml } from "./environment";
import { invalidIdentifier } from "./errors";
import { bindCondition } from "./expressions";
import { type Context, resolveObjectName, type Scope, scopeOf } from "./scope";
import { bindSource } from "./sources";
import { bindStoredValue, type StoredRow, storedRow, targetColumns, withNullChecks, withStaged } from "./storing";

export const UPDATED = "number of rows updated";
export const DELETED = "number of rows deleted";

/** The table that a statement changes, under its alias. */
export interface BoundTarget extends BoundSource {
  readonly target: Target;
  readonly rowId: string;
  /** The condition of its row access policy. */
  readonly visible?: string;
}

export function bindTarget(table: TableSource, actions: readonly Action[], { environment }: Context): BoundTarget {
  const name = resolveObjectName(table.name, environment);
  const target = environment.target(name, actions);
  const alias = freshName("r");
  const { masked, visible } = target.screen?.(alias) ?? {};
  const source = aliased({ ...target, path: target.path ?? name }, table.alias, alias, masked);
  return { ...source, target, rowId: `${alias}.rowid`, visible };
}

/** A statement meets only the rows that the role may see. */
export const amongVisible = ({ visible }: BoundTarget, condition: string): string =>
  visible ? `(${condition}) AND ${visible}` : condition;

function whereClause(table: BoundTarget, where: Expression | undefined, scope: Scope): string {
  const condition = where ? amongVisible(table, bindCondition(where, scope)) : table.visible;
  return condition ? ` WHERE ${condition}` : "";
}

export function bindAssignments(set: readonly Assignment[], { target, columns }: BoundTarget, scope: Scope): StoredRow {
  const names = set.map(({ column: { table, name } }) => {
    if (!columns.under(table)) throw invalidIdentifier(...table, name);
    return name;
  });
  return storedRow(
    targetColumns(target, names),
    set.map(({ value }) => bindStoredValue(value, scope)),
    scope.context,
  );
}

export function assignments(row: StoredRow): string {
  return [...row].map(([{ physical }, value]) => `${physical} = ${value}`).join(", ");
}

/** `rest` is what follows the assignments. */
export function updateStep({ target, sql }: BoundTarget, row: StoredRow, rest: string, count: number): Step {
  return {
    sql: `UPDATE ${sql} SET ${assignments(withNullChecks(row))}${rest}`,
    effect: { target, action: "UPDATE" },
    count,
  };
}

export function deleteStep({ target, sql }: BoundTarget, rest: string, count: number): Step {
  return { sql: `DELETE FROM ${sql}${rest}`, effect: { target, action: "DELETE" }, count };
}

export const duplicateRow = (): string => raise("Duplicate row detected during DML action", "100090");

export function parameterIsOn(name: string, byDefault: boolean, { values }: Context): boolean {
  return (values.parameters.get(name) ?? String(byDefault)).toLowerCase() === "true";
}

export function bindUpdate(update: Update, context: Context): TranslatedDml {
  const counts = [UPDATED, "number of multi-joined rows updated"];
  const table = bindTarget(update.target, ["UPDATE"], context);
  const source = update.from && bindSource(update.from, context, table.columns);
  const scope = scopeOf(context, "UPDATE", source ? table.columns.join(source.columns) : table.columns);
  const row = bindAssignments(update.set, table, scope);
  const where = whereClause(table, update.where, { ...scope, clause: "WHERE" });
  if (!source) return { counts, steps: [updateStep(table, row, where, 0)] };

  const list = [...row].map(([{ physical }, value]) => `${value} AS ${physical}`).join(", ");
  const matches = `SELECT ${table.rowId} AS row_id, ${list} FROM ${table.sql}, ${source.sql}${where}`;
  const strict = parameterIsOn("ERROR_ON_NONDETERMINISTIC_UPDATE", false, context);
  const steps = withStaged(matches, (staged) => {
    const repeated = `FROM (SELECT row_id FROM ${staged} GROUP BY row_id HAVING count(*) > 1)`;
    const newValues: StoredRow = new Map([...row.keys()].map((column) => [column, `chosen.${column.physical}`]));
    const chosen = `(SELECT DISTINCT ON (row_id) * FROM ${staged}) AS chosen`;
    return [
      {
        sql: `SELECT ${strict ? `CASE WHEN count(*) > 0 THEN ${duplicateRow()} ELSE 0 END` : "count(*)"} ${repeated}`,
        count: 1,
      },
      updateStep(table, newValues, ` FROM ${chosen} WHERE ${table.rowId} = chosen.row_id`, 0),
    ];
  });
  return { counts, steps };
}

export function bindDelete({ target, using, where }: Delete, context: Context): TranslatedDml {
  const table = bindTarget(target, ["DELETE"], context);
  const source = using && bindSource(using, context, table.columns);
  const scope = scopeOf(context, "WHERE", source ? table.columns.join(source.columns) : table.columns);
  const filter = whereClause(table, where, scope);
  const rest = source
    ? ` WHERE ${table.rowId} IN (SELECT ${table.rowId} FROM ${table.sql}, ${source.sql}${filter})`
    : filter;
  return { counts: [DELETED], steps: [deleteStep(table, rest, 0)] };
}
