import type { Alias } from "../../syntax/ast";
import { Columns, fieldsOf, freshName, renamed } from "./columns";
import type { Relation } from "./environment";

export interface BoundSource {
  /** What follows FROM. */
  readonly sql: string;
  readonly columns: Columns;
  /** The same, without the columns that the rest of a query does not name. */
  readonly narrowedFor?: (rest: string) => string;
}

/** `standIns` has, by physical name, what a mention of a column means in place of the column. */
export function aliased(
  relation: Relation,
  alias: Alias | undefined,
  physical = freshName("r"),
  standIns?: ReadonlyMap<string, string>,
): BoundSource {
  const columns = alias?.columns ? renamed(relation.columns, alias.columns) : relation.columns;
  const own = fieldsOf(physical, columns);
  const fields = !standIns
    ? own
    : own.map((field, index) => ({ ...field, sql: standIns.get(columns[index]?.physical ?? "") ?? field.sql }));
  const { narrowed } = relation;
  return {
    sql: `${relation.sql} AS ${physical}`,
    narrowedFor:
      narrowed && ((rest) => `${narrowed((column) => rest.includes(`${physical}.${column}`))} AS ${physical}`),
    columns: Columns.of(fields, alias ? [alias.name] : (relation.path ?? [])),
  };
}
