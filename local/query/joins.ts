import type { Expression, Join } from "../../syntax/ast";
import { wordSet } from "../../syntax/keywords";
import { columnsUsed } from "../../syntax/references";
import { binary, callFunction, comparable, condition, type Typed, unify } from "../values";
import type { BoundSource } from "./bound-source";
import type { Columns, Field } from "./columns";
import { compilationError, invalidIdentifier } from "./errors";
import { bindCondition, operandsOf } from "./expressions";
import { bind, type Context, type Scope, scopeOf } from "./scope";

const OUTER = wordSet("LEFT RIGHT FULL");
const MATCH_OPERATORS = wordSet("< <= > >=");
const MATCH_TYPES = wordSet("DATE TIME TIMESTAMP_NTZ TIMESTAMP_LTZ TIMESTAMP_TZ NUMBER FLOAT");

export function bindJoin(join: Join, context: Context): BoundSource {
  const left = context.binders.source(join.left, context);
  const right = context.binders.source(join.right, context, left.columns);
  const shared = join.natural ? sharedNames(left.columns, right.columns) : join.using;
  const { columns, conditions } = shared
    ? joinUsing(shared, join, left.columns, right.columns, context)
    : { columns: left.columns.join(right.columns), conditions: [] };

  if (join.on) conditions.push(bindOn(join, join.on, scopeOf(context, "ON", columns)));
  if (join.match) conditions.push(bindMatch(join, join.match, left.columns, right.columns, context));
  if (OUTER.has(join.type)) {
    context.features.add("outer joins");
    if (!shared && !(join.on && onlyEqualities(join.on)))
      context.features.add("outer joins without equality predicates");
  }
  const keyword = join.type === "ASOF" ? "ASOF LEFT" : join.type;
  const on = join.type === "CROSS" ? "" : ` ON ${conditions.join(" AND ") || "TRUE"}`;
  return {
    sql: `${left.sql} ${keyword} JOIN ${join.right.kind === "join" ? `(${right.sql})` : right.sql}${on}`,
    columns,
  };
}

function bindOn(join: Join, on: Expression, scope: Scope): string {
  if (join.type !== "ASOF") return bindCondition(on, scope);
  const bindPart = (part: Expression): string =>
    part.kind === "binary" && part.operator === "="
      ? equality(join.type, bind(part.left, scope), bind(part.right, scope), scope.context)
      : bindCondition(part, scope);
  return operandsOf("AND", on).map(bindPart).join(" AND ");
}

/** DuckDB 1.5's ASOF join gets about one match in a thousand wrong on binary keys, and none on their hex. */
function equality(type: Join["type"], left: Typed, right: Typed, { values }: Context): string {
  const asHex = type === "ASOF" && left.type.kind === "BINARY" && right.type.kind === "BINARY";
  const key = (value: Typed): Typed => (asHex ? callFunction("HEX_ENCODE", [value], values) : value);
  return condition(binary("=", key(left), key(right), values), values);
}

function onlyEqualities(on: Expression): boolean {
  return operandsOf("AND", on).every((part) => part.kind === "binary" && part.operator === "=");
}

function sharedNames(left: Columns, right: Columns): string[] {
  return left.all.fields.map(({ name }) => name).filter((name) => right.all.find(name));
}

function joinUsing(
  names: readonly string[],
  { type }: Join,
  left: Columns,
  right: Columns,
  context: Context,
): { columns: Columns; conditions: string[] } {
  const pairs = names.map((name): [Field, Field] => {
    const [first, second] = [left.all.find(name), right.all.find(name)];
    if (!first || !second) throw invalidIdentifier(name);
    return [first, second];
  });
  const merged = pairs.map(([first, second]): Field => {
    if (type === "FULL") return { ...callFunction("COALESCE", [first, second], context.values), name: first.name };
    return type === "RIGHT" ? second : first;
  });
  const others = [...left.all.fields, ...right.all.fields].filter(({ name }) => !names.includes(name));
  return {
    columns: left.join(right, [...merged, ...others]),
    conditions: pairs.map(([first, second]) => equality(type, first, second, context)),
  };
}

/** https://docs.snowflake.com/en/sql-reference/constructs/asof-join */
function bindMatch({ on }: Join, match: Expression, left: Columns, right: Columns, context: Context): string {
  context.features.add("ASOF joins");
  if (match.kind !== "binary" || !MATCH_OPERATORS.has(match.operator)) {
    throw compilationError(
      "MATCH_CONDITION clause is invalid: Only comparison operators '>=', '>', '<=' and '<' are allowed.",
      "010002",
    );
  }
  const isFrom = (side: Columns, node: Expression): boolean => {
    const used = columnsUsed(node);
    return used.length > 0 && used.every(({ table, name }) => side.under(table)?.find(name));
  };
  const scope = scopeOf(context, "MATCH_CONDITION", left.join(right));
  const operands = unify([bind(match.left, scope), bind(match.right, scope)], context.values);
  if (!isFrom(left, match.left) || !isFrom(right, match.right)) {
    throw compilationError(
      "MATCH_CONDITION clause is invalid: The left side allows only column references from the left side table, and the right side allows only column references from the right side table.",
      "010002",
    );
  }
  if (operands.some(({ type }) => !MATCH_TYPES.has(type.kind))) {
    throw compilationError("MATCH_CONDITION clause is invalid: It must compare dates, times or numbers.", "010002");
  }
  const joinsBothSides = (part: Expression): boolean =>
    part.kind === "binary" &&
    part.operator === "=" &&
    ((isFrom(left, part.left) && isFrom(right, part.right)) || (isFrom(right, part.left) && isFrom(left, part.right)));
  if (on && !operandsOf("AND", on).every(joinsBothSides)) {
    throw compilationError(
      "ON clause for ASOF JOIN must contain conjunctions of equality conditions only, each between the two tables.",
      "010010",
    );
  }
  return operands.map(comparable).join(` ${match.operator} `);
}
