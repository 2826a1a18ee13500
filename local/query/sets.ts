import type { QueryBody, SetOperation } from "../../syntax/ast";
import { comparable, NULL, type Typed, unify } from "../values";
import { type Field, FieldList, fieldsOf, freshName, outputColumns, selectList, zip } from "./columns";
import type { RelationColumn } from "./environment";
import { compilationError } from "./errors";
import type { BoundQuery, Context } from "./scope";
import { distinct } from "./select";

export function bindSetOperation(operation: SetOperation, context: Context): BoundQuery {
  const { operator, byName } = operation;
  if (operator !== "UNION ALL") context.features.add(operator === "UNION" ? "UNION" : "EXCEPT or INTERSECT");
  const branches = branchesOf(operation).map((body) => {
    const bound = context.binders.body(body, context);
    const alias = freshName("r");
    return { ...bound, alias, fields: new FieldList(fieldsOf(alias, bound.columns)) };
  });
  const namesOf = ({ columns }: BoundQuery): string[] => columns.map(({ name }) => name);
  const names = byName ? [...new Set(branches.flatMap(namesOf))] : branches.slice(0, 1).flatMap(namesOf);
  if (!byName) for (const branch of branches) requireWidth(branch, names.length, "set operator input branches");

  const unified = names.map((name, index) => {
    const inputs = branches.map(({ fields }): Typed => (byName ? fields.find(name) : fields.fields[index]) ?? NULL);
    const cells = unify(inputs, context.values);
    return { name, cells, type: (cells[0] ?? NULL).type, untyped: inputs.every(({ untyped }) => untyped) || undefined };
  });
  const parts = branches.map(({ sql, alias, fields }, branch) => {
    const list = unified.map(({ cells }) => cells[branch] ?? NULL);
    const isUnchanged = list.every((value, index) => value.sql === fields.fields[index]?.sql);
    return isUnchanged ? `(${sql})` : `(SELECT ${selectList(list)} FROM (${sql}) AS ${alias})`;
  });
  const columns = outputColumns(unified);
  const isExact = operator === "UNION ALL" || fieldsOf("", columns).every((field) => comparable(field) === field.sql);
  return { sql: isExact ? parts.join(` ${operator} `) : compareByInstant(operator, parts, columns), columns };
}

export function requireWidth({ columns }: BoundQuery, width: number, what: string): void {
  if (columns.length === width) return;
  throw compilationError(
    `invalid number of result columns for ${what}, expected ${width}, got ${columns.length}`,
    "001789",
    "42601",
  );
}

function branchesOf({ operator, byName, left, right }: SetOperation): QueryBody[] {
  const branches = [right];
  let rest = left;
  for (; rest.kind === "set" && rest.operator === operator && rest.byName === byName; rest = rest.left) {
    branches.push(rest.right);
  }
  return [rest, ...branches.reverse()];
}

/** DuckDB's set operators would tell one instant in two time zones apart. */
function compareByInstant(
  operator: SetOperation["operator"],
  parts: readonly string[],
  columns: readonly RelationColumn[],
): string {
  const alias = freshName("r");
  const fields = fieldsOf(alias, columns);
  const head = `SELECT ${distinct(fields)} ${selectList(fields)}`;
  if (operator === "UNION") return `${head} FROM (${parts.join(" UNION ALL ")}) AS ${alias}`;
  const joins = parts.slice(1).map((part) => {
    const other = freshName("r");
    const equal = ([left, right]: [Field, Field]): string =>
      `${comparable(left)} IS NOT DISTINCT FROM ${comparable(right)}`;
    const on = zip(fields, fieldsOf(other, columns)).map(equal).join(" AND ");
    return ` ${operator === "EXCEPT" ? "ANTI" : "SEMI"} JOIN ${part} AS ${other} ON ${on}`;
  });
  return `${head} FROM ${parts[0]} AS ${alias}${joins.join("")}`;
}
