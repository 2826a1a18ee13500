import type { Expression, Ordering, Select, SelectItem } from "../../syntax/ast";
import { columnsUsed } from "../../syntax/references";
import { comparable, sortKeys, type Typed } from "../values";
import { sortKey } from "./calls";
import { type Field, outputColumns, physicalName, selectList } from "./columns";
import type { Narrowing } from "./environment";
import { compilationError } from "./errors";
import { bindCondition } from "./expressions";
import { Groups, itemAtOrdinal } from "./groups";
import { aliasedItem, aliasesOf, bindItem, expandStar } from "./names";
import { contains, isAggregate } from "./predicates";
import { bind, type BoundSelect, type Context, type Item, resolveObjectName, type Scope, scopeOf } from "./scope";
import { bindSource } from "./sources";

export function bindSelect(select: Select, orderBy: readonly Ordering[], context: Context): BoundSelect {
  if (select.into) throw compilationError("INTO clause is not allowed in this context");
  const source = select.from && bindSource(select.from, context);
  const rows = scopeOf(context, "SELECT", source?.columns);
  const items = select.items.flatMap((item) => expandItem(item, rows)).map((item, index) => ({ ...item, index }));
  if (items.length === 0) throw compilationError("SELECT with no columns");

  const named: Scope = { ...rows, aliases: aliasesOf(items) };
  const filter = (clause: string, condition: Expression | undefined, scope: Scope, keyword = clause): string =>
    condition ? ` ${keyword} ${bindCondition(condition, { ...scope, clause })}` : "";
  const where = filter("WHERE", select.where, named);

  const groups = isGrouped(select, orderBy) ? new Groups(select.groupBy, items, named) : undefined;
  const scope: Scope = { ...named, groups, allowsWindows: true };
  const fields = items.map((item) => ({ ...bindItem(item, scope), name: item.name }));
  const having = filter("HAVING", select.having, { ...scope, allowsWindows: false }, "WHERE");
  const qualify = filter("QUALIFY", select.qualify, scope);
  if (select.qualify) requireWindow([select.qualify, ...select.items.map(({ expression }) => expression)]);
  const order = bindOrderBy(orderBy, fields, scope, select.distinct);

  if (select.distinct) context.features.add("DISTINCT");
  const written = (list: string): string => {
    const over = (from: string): string =>
      `SELECT ${list}${groups ? ` FROM ${groups.source(from + where)}${having}` : from + where}${qualify}${order}`;
    return over(source ? ` FROM ${source.narrowedFor?.(over("")) ?? source.sql}` : "");
  };
  const narrowed: Narrowing = (uses) => {
    const kept = fields.flatMap(({ sql }, index) =>
      uses(physicalName(index)) ? `${sql} AS ${physicalName(index)}` : [],
    );
    return written(kept.join(", ") || "NULL");
  };
  return {
    sql: written(`${select.distinct ? `${distinct(fields)} ` : ""}${selectList(fields)}`),
    // These clauses depend on the whole list.
    narrowed: select.distinct || qualify || order ? undefined : narrowed,
    columns: outputColumns(fields),
    constants: fields.map(({ constant }) => constant),
    singleRow: groups ? groups.isSingle : !source,
  };
}

/** The keyword that removes duplicates among these values. */
export function distinct(fields: readonly Typed[]): string {
  const isExact = fields.every((field) => comparable(field) === field.sql);
  const keys = fields.map((field, index) => (comparable(field) === field.sql ? index + 1 : comparable(field)));
  return isExact ? "DISTINCT" : `DISTINCT ON (${keys.join(", ")})`;
}

function expandItem({ expression, alias, text }: SelectItem, scope: Scope): Omit<Item, "index">[] {
  if (expression.kind === "star") return expandStar(expression, scope);
  const indirect =
    expression.kind === "identifier" ? resolveObjectName(expression.name, scope.context.environment) : [];
  const name = alias ?? (expression.kind === "column" ? expression.name : (indirect.at(-1) ?? text.toUpperCase()));
  return [{ name, expression }];
}

function isGrouped({ groupBy, having, items, qualify }: Select, orderBy: readonly Ordering[]): boolean {
  if (groupBy || having || (qualify && contains(qualify, isAggregate))) return true;
  return [...items, ...orderBy].some(({ expression }) => contains(expression, isAggregate));
}

function requireWindow(expressions: readonly Expression[]): void {
  if (expressions.some((root) => contains(root, (node) => node.kind === "call" && node.over !== undefined))) return;
  throw compilationError("found QUALIFY clause but no window function.");
}

/** The whole clause, or nothing. `fields` are the query's output. */
export function bindOrderBy(
  orderBy: readonly Ordering[],
  fields: readonly Field[],
  outer: Scope,
  isDistinct = false,
): string {
  const scope: Scope = {
    ...outer,
    clause: "ORDER BY",
    aliases: outer.aliases && { ...outer.aliases, preferred: true },
  };
  const valuesOf = (node: Expression): readonly Typed[] => {
    if (node.kind === "star") return fields;
    const item = node.kind === "column" ? aliasedItem(node, scope) : undefined;
    const selected = item ? fields[item.index] : itemAtOrdinal(node, fields, "order by");
    if (!selected && isDistinct) requireSelected(node, fields, scope);
    return [selected ?? bind(node, scope)];
  };
  const keys = orderBy.flatMap((ordering) =>
    valuesOf(ordering.expression)
      .filter(({ constant }) => constant === undefined)
      .map((value) => {
        const position = comparable(value) === value.sql ? fields.findIndex(({ sql }) => sql === value.sql) + 1 : 0;
        return sortKey(position > 0 ? { ...value, sql: String(position) } : value, ordering, scope.context);
      }),
  );
  return keys.length > 0 ? ` ORDER BY ${sortKeys(keys)}` : "";
}

function requireSelected(root: Expression, fields: readonly Field[], scope: Scope): void {
  const isSelected = (node: Expression): boolean => {
    const { sql } = bind(node, scope);
    return fields.some((field) => field.sql === sql);
  };
  if (isSelected(root)) return;
  for (const column of columnsUsed(root)) {
    if (!isSelected(column)) {
      throw compilationError(
        `[${column.name}] is not a valid order by expression: with DISTINCT it must be selected.`,
        "002024",
        "42601",
      );
    }
  }
}
