import type { CommonTable, Expression, Query, QueryBody, Values } from "../../syntax/ast";
import { type DataType, INTEGER, isSemiStructured, VARCHAR } from "../../syntax/data-types";
import { tablesRead } from "../../syntax/references";
import { coerce, storageType, type Typed, unify } from "../values";
import { Columns, fieldsOf, freshName, outputColumns, renamed, selectList, zip } from "./columns";
import type { Environment, Relation, TranslatedQuery } from "./environment";
import { compilationError } from "./errors";
import { bindExpression } from "./expressions";
import { bind, type BoundQuery, type Context, scopeOf, wholeConstant } from "./scope";
import { bindOrderBy, bindSelect } from "./select";
import { bindSetOperation, requireWidth } from "./sets";
import { bindSource } from "./sources";

export function newContext(environment: Environment): Context {
  const binders = { expression: bindExpression, query: bindQuery, body: bindBody, source: bindSource };
  return { environment, values: environment.values, features: new Set(), commonTables: new Map(), binders };
}

export function translateQuery(query: Query, environment: Environment): TranslatedQuery {
  const context = newContext(environment);
  const { body } = query;
  const isBareSelect = body.kind === "select" && !body.top && !query.limit && !query.offset && query.with.length === 0;
  if (!isBareSelect) {
    const { sql, columns } = bindQuery(query, context);
    return { sql, columns, features: context.features };
  }
  const { sql, columns, narrowed } = bindSelect(body, query.orderBy, context);
  return { sql, columns, narrowed, features: context.features };
}

/** An expression that stands alone, as in a scripting block. */
export function translateExpression(expression: Expression, environment: Environment): Typed {
  return bind(expression, scopeOf(newContext(environment), "an expression"));
}

export function bindQuery(query: Query, around: Context): BoundQuery {
  let context = around;
  const definitions = query.with.map((table, index) => {
    if (query.with.findIndex(({ name }) => name === table.name) < index) {
      throw compilationError(`duplicate alias '${table.name}'`, "002027", "42601");
    }
    const name = freshName("w");
    const { sql, columns } = bindCommonTable(table, context);
    context = withCommonTable(context, table.name, { sql: name, columns });
    return `${name} AS (${sql})`;
  });
  const body = bindOrdered(query, context);
  const head = definitions.length > 0 ? `WITH ${definitions.join(", ")} ` : "";
  return { ...body, sql: `${head}${body.sql}${bindRowLimit(query, context)}` };
}

function bindBody(body: QueryBody, context: Context): BoundQuery {
  if (body.kind === "set") return bindSetOperation(body, context);
  if (body.kind === "values") return bindValues(body, context);
  return bindQuery(body.kind === "query" ? body : { kind: "query", with: [], body, orderBy: [] }, context);
}

function bindOrdered({ body, orderBy }: Query, context: Context): BoundQuery {
  if (body.kind === "select") return bindSelect(body, orderBy, context);
  const bound = bindBody(body, context);
  if (body.kind !== "query" && orderBy.length === 0) return bound;
  const alias = freshName("r");
  const fields = fieldsOf(alias, bound.columns);
  const order = bindOrderBy(orderBy, fields, scopeOf(context, "ORDER BY", Columns.of(fields, [])));
  return { ...bound, sql: `SELECT * FROM (${bound.sql}) AS ${alias}${order}` };
}

function bindRowLimit({ body, limit, offset }: Query, context: Context): string {
  const top = body.kind === "select" ? body.top : undefined;
  if (top && limit) throw compilationError("A query cannot have both TOP and LIMIT.");
  const clause = (keyword: string, count: Expression | undefined): string => {
    const value = count && bind(count, scopeOf(context, keyword));
    if (!value || value.constant === null || value.constant === "") return "";
    context.features.add("LIMIT");
    return ` ${keyword} ${wholeConstant(value, keyword)}`;
  };
  return `${clause("LIMIT", limit ?? top)}${clause("OFFSET", offset)}`;
}

function withCommonTable(context: Context, name: string, relation: Relation): Context {
  return { ...context, commonTables: new Map(context.commonTables).set(name, relation) };
}

function bindCommonTable(table: CommonTable, context: Context): BoundQuery {
  const { body } = table.query;
  const named = (bound: BoundQuery): BoundQuery => {
    if (table.columns) requireWidth(bound, table.columns.length, `the column list of ${table.name}`);
    return { ...bound, columns: renamed(bound.columns, table.columns) };
  };
  const isRecursive =
    body.kind === "set" &&
    body.operator === "UNION ALL" &&
    tablesRead(body.right).some((name) => name.length === 1 && name[0] === table.name);
  if (!isRecursive) return named(bindQuery(table.query, context));

  const { orderBy, limit, with: nested } = table.query;
  if (limit || orderBy.length + nested.length > 0) {
    throw compilationError(`The recursive table ${table.name} cannot have its own WITH, ORDER BY or LIMIT.`);
  }
  context.features.add("recursion");
  const anchor = named(bindBody(body.left, context));
  const columns = anchor.columns.map(({ name, physical, type }) => ({ name, physical, type: widest(type) }));
  const self = freshName("w");
  const step = bindBody(body.right, withCommonTable(context, table.name, { sql: self, columns }));
  requireWidth(step, columns.length, `the recursive part of ${table.name}`);
  const converted = (part: BoundQuery): string => {
    const alias = freshName("r");
    const list = zip(fieldsOf(alias, part.columns), columns).map(([field, { type }]) => {
      return { sql: `CAST(${coerce(field, type, context.values).sql} AS ${storageType(type)})` };
    });
    return `SELECT ${selectList(list)} FROM (${part.sql}) AS ${alias}`;
  };
  return {
    sql: `WITH RECURSIVE ${self} AS (${converted(anchor)} UNION ALL ${converted(step)}) SELECT * FROM ${self}`,
    columns,
  };
}

/** A recursion's values outgrow the sizes of its first row. */
function widest(type: DataType): DataType {
  if (type.kind === "NUMBER") return { ...INTEGER, scale: type.scale };
  return type.kind === "VARCHAR" ? VARCHAR : type;
}

/** https://docs.snowflake.com/en/sql-reference/sql/insert#usage-notes */
export function bindListedValue(node: Expression, context: Context): Typed {
  const value = bind(node, scopeOf(context, "VALUES"));
  if (!isSemiStructured(value.type) || value.constant === null) return value;
  const what = node.kind === "call" ? `${node.name.join(".")}(…)` : value.type.kind;
  throw compilationError(
    `Invalid expression [${what}] in VALUES clause. Use SELECT for semi-structured values.`,
    "002014",
    "22000",
  );
}

function bindValues({ rows }: Values, context: Context): BoundQuery {
  const [first = []] = rows;
  if (rows.some((row) => row.length !== first.length))
    throw compilationError("All rows of VALUES must have the same number of values.");
  const columns = first.map((_, index) => {
    return unify(
      rows.map((row) => bindListedValue(row[index] as Expression, context)),
      context.values,
    );
  });
  const output = outputColumns(
    columns.map((cells, index) => {
      const untyped = rows.every((row) => isNullLiteral(row[index])) || undefined;
      return { name: `COLUMN${index + 1}`, type: cells[0]?.type ?? VARCHAR, untyped };
    }),
  );
  const list = rows.map((_, row) => `(${columns.map((cells) => cells[row]?.sql).join(", ")})`).join(", ");
  const names = output.map(({ physical }) => physical).join(", ");
  return { sql: `SELECT * FROM (VALUES ${list}) AS ${freshName("r")}(${names})`, columns: output };
}

function isNullLiteral(node: Expression | undefined): boolean {
  return node?.kind === "literal" && node.type === "null";
}
