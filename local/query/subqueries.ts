// https://docs.snowflake.com/en/user-guide/querying-subqueries
import type { Quantified, Query } from "../../syntax/ast";
import { BOOLEAN } from "../../syntax/data-types";
import { comparable, raise, type Typed, unify } from "../values";
import { type Field, fieldsOf, freshName, zip } from "./columns";
import { compilationError, unsupportedSubquery } from "./errors";
import { bind, type BoundQuery, inside, type Scope } from "./scope";

interface Subquery extends BoundQuery {
  readonly correlated: boolean;
}

export function bindExists(query: Query, scope: Scope): Typed {
  return { sql: `(EXISTS (${bindSubquery(query, scope).sql}))`, type: BOOLEAN };
}

export function bindScalarSubquery(query: Query, scope: Scope): Typed {
  const subquery = bindSubquery(query, scope);
  const { from, fields } = opened(subquery, 1);
  const [{ sql, type, untyped }] = fields as [Field];
  if (subquery.singleRow) return { sql: `(${subquery.sql})`, type, untyped };
  if (subquery.correlated)
    throw unsupportedSubquery("a correlated scalar subquery must be an aggregate without GROUP BY");
  const tooMany = raise("Single-row subquery returns more than one row.", "090150");
  return { sql: `(SELECT CASE WHEN count(*) > 1 THEN ${tooMany} ELSE first(${sql}) END FROM ${from})`, type };
}

export function bindQuantified({ operand, operator, quantifier, query }: Quantified, scope: Scope): Typed {
  const sought = (operand.kind === "row" ? operand.items : [operand]).map((item) => bind(item, scope));
  const { from, fields } = opened(bindSubquery(query, scope), sought.length);
  const pairs = zip<Typed, Typed>(sought, fields).map((pair) => unify(pair, scope.context.values).map(comparable));
  const left = `(${pairs.map(([value]) => value).join(", ")})`;
  const right = `(SELECT ${pairs.map(([, value]) => value).join(", ")} FROM ${from})`;
  if (operator === "=" && quantifier === "ANY") return { sql: `(${left} IN ${right})`, type: BOOLEAN };
  if (operator === "<>" && quantifier === "ALL") return { sql: `(${left} NOT IN ${right})`, type: BOOLEAN };
  if (sought.length > 1) throw unsupportedSubquery("several columns can only be compared by IN or NOT IN");
  return { sql: `(${left} ${operator} ${quantifier} ${right})`, type: BOOLEAN };
}

/** A query that may name the columns of a scope. Those that Snowflake cannot turn into a join are refused. */
export function bindCorrelated(query: Query, scope: Scope): Subquery {
  const context = inside(scope);
  const bound = context.binders.query(query, context);
  const { references, conditions } = context.outer;
  if (references > 0 && (query.limit || (query.body.kind === "select" && query.body.top))) {
    throw unsupportedSubquery("a correlated subquery cannot have LIMIT, FETCH or TOP");
  }
  if (references > 0 && query.body.kind === "select" && query.body.qualify) {
    throw unsupportedSubquery("a correlated subquery cannot have QUALIFY");
  }
  if (conditions.length > 0 && !conditions.includes("equality")) {
    throw unsupportedSubquery("a correlation by a range or by OR needs an equality beside it");
  }
  return { ...bound, correlated: references > 0 };
}

function bindSubquery(query: Query, scope: Scope): Subquery {
  scope.context.features.add("subqueries outside FROM");
  return bindCorrelated(query, scope);
}

function opened({ sql, columns }: BoundQuery, width: number): { from: string; fields: Field[] } {
  if (columns.length !== width) {
    throw compilationError(`The subquery has ${columns.length} columns, where ${width} are compared or selected.`);
  }
  const alias = freshName("r");
  return { from: `(${sql}) AS ${alias}`, fields: fieldsOf(alias, columns) };
}
