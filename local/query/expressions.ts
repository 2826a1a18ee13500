import type { BinaryOperator, Case, Expression, Like, Literal } from "../../syntax/ast";
import * as values from "../values";
import type { Typed } from "../values";
import { bindCall } from "./calls";
import { zip } from "./columns";
import { compilationError, invalidIdentifier } from "./errors";
import { bindColumn, bindField } from "./names";
import { withinLimits } from "./nesting";
import { bind, type Bindable, resolveObjectName, type Scope } from "./scope";
import { bindExists, bindQuantified, bindScalarSubquery } from "./subqueries";

type Of<Kind> = Extract<Expression, { kind: Kind }>;

export function bindExpression(node: Bindable, scope: Scope): Typed {
  return withinLimits(node, () => bindNode(node, scope));
}

function bindNode(node: Bindable, scope: Scope): Typed {
  const key = scope.groups?.matchingKey(node, scope);
  if (key) return key;
  const { values: context, environment } = scope.context;
  switch (node.kind) {
    case "literal":
      return bindLiteral(node);
    case "field":
      return bindField(node.field, scope);
    case "column":
      return bindColumn(node, scope);
    case "identifier": {
      const parts = resolveObjectName(node.name, environment);
      return bindColumn({ table: parts.slice(0, -1), name: parts.at(-1) ?? "" }, scope);
    }
    case "position": {
      const field = scope.columns.under(node.table)?.fields[node.position - 1];
      if (!field) throw invalidIdentifier(...node.table, `$${node.position}`);
      return bindField(field, scope);
    }
    case "variable":
      return environment.variable(node);
    case "call":
      return bindCall(node, scope);
    case "case":
      return bindCase(node, scope);
    case "unary":
      return values.unary(node.operator, bind(node.operand, scope), context);
    case "binary":
      return bindBinary(node, scope);
    case "isNull":
      return negatedIf(node.negated, values.isNull(bind(node.operand, scope)), scope);
    case "between": {
      const within = values.between(bind(node.operand, scope), bind(node.low, scope), bind(node.high, scope), context);
      return negatedIf(node.negated, within, scope);
    }
    case "like":
      return negatedIf(node.negated, bindLike(node, scope), scope);
    case "in":
      return negatedIf(node.negated, bindIn(node, scope), scope);
    case "cast":
      return (node.try ? values.tryCast : values.cast)(bind(node.operand, scope), node.type, context);
    case "element":
      return values.element(bind(node.operand, scope), bind(node.key, scope));
    case "quantified":
      return bindQuantified(node, scope);
    case "exists":
      return bindExists(node.query, scope);
    case "subquery":
      return bindScalarSubquery(node.query, scope);
    case "interval":
      throw compilationError("An INTERVAL can only be added to a date or time, or subtracted from one.");
    case "row":
      throw compilationError("A list of values in parentheses can only be compared with another.");
    case "star":
      throw compilationError("Use of * is only allowed in the SELECT clause.");
  }
}

/** A filter or join condition, as DuckDB SQL. */
export function bindCondition(node: Expression, scope: Scope): string {
  const { outer, values: context } = scope.context;
  const parts = operandsOf("AND", node).map((part) => {
    const before = outer?.references;
    const sql = values.condition(bind(part, scope), context);
    if (outer && outer.references !== before) outer.conditions.push(isEquality(part) ? "equality" : "other");
    return sql;
  });
  return parts.join(" AND ");
}

function isEquality(node: Expression): boolean {
  if (node.kind === "call") return node.name[0] === "EQUAL_NULL";
  return node.kind === "binary" && (node.operator === "=" || node.operator === "IS NOT DISTINCT FROM");
}

/** The operands of a chain such as `a AND b AND c`. */
export function operandsOf(operator: BinaryOperator, root: Expression): Expression[] {
  const operands: Expression[] = [];
  const pending = [root];
  for (let node; (node = pending.pop());) {
    if (node.kind === "binary" && node.operator === operator) pending.push(node.right, node.left);
    else operands.push(node);
  }
  return operands;
}

function bindLiteral({ type, value }: Literal): Typed {
  if (type === "string") return values.textLiteral(value);
  if (type === "number") return values.numberLiteral(value);
  if (type === "binary") return values.binaryLiteral(value);
  return type === "null" ? values.NULL : values.booleanLiteral(value === "TRUE");
}

function negatedIf(negated: boolean, value: Typed, scope: Scope): Typed {
  return negated ? values.unary("NOT", value, scope.context.values) : value;
}

/** Joins halves, since DuckDB cannot parse a chain that is a thousand levels deep. */
function balanced(operator: "AND" | "OR" | "||", operands: readonly Typed[], scope: Scope): Typed {
  if (operands.length === 1 && operands[0]) return operands[0];
  const middle = Math.ceil(operands.length / 2);
  const left = balanced(operator, operands.slice(0, middle), scope);
  return values.binary(operator, left, balanced(operator, operands.slice(middle), scope), scope.context.values);
}

function bindBinary(node: Of<"binary">, scope: Scope): Typed {
  const { operator, left, right } = node;
  const context = scope.context.values;
  // A part of a chain can be a grouping key, so such a chain keeps its shape.
  if ((operator === "AND" || operator === "OR" || operator === "||") && !scope.groups?.hasKeyLike(node)) {
    const operands = operandsOf(operator, node).map((operand) => bind(operand, scope));
    return balanced(operator, operands, scope);
  }
  if (right.kind === "interval" && (operator === "+" || operator === "-")) {
    return values.addInterval(bind(left, scope), right.text, operator === "+" ? 1 : -1, context);
  }
  if (left.kind === "interval" && operator === "+")
    return values.addInterval(bind(right, scope), left.text, 1, context);
  if (left.kind === "row" && (operator === "=" || operator === "<>")) {
    return negatedIf(operator === "<>", rowsEqual(left, right, scope), scope);
  }
  return values.binary(operator, bind(left, scope), bind(right, scope), context);
}

function rowsEqual({ items }: Of<"row">, other: Expression, scope: Scope): Typed {
  if (other.kind !== "row" || other.items.length !== items.length) {
    throw compilationError(`A list of ${items.length} values can only be compared with one of the same length.`);
  }
  const pairs = zip(items, other.items).map(([left, right]) =>
    bind({ kind: "binary", operator: "=", left, right }, scope),
  );
  return balanced("AND", pairs, scope);
}

function bindIn({ operand, list }: Of<"in">, scope: Scope): Typed {
  if (operand.kind === "row")
    return balanced(
      "OR",
      list.map((row) => rowsEqual(operand, row, scope)),
      scope,
    );
  return values.inList(
    bind(operand, scope),
    list.map((item) => bind(item, scope)),
    scope.context.values,
  );
}

function bindLike(node: Like, scope: Scope): Typed {
  const operand = bind(node.operand, scope);
  const escape = node.escape && bind(node.escape, scope);
  const matches = node.patterns.map((pattern) => {
    return values.like(node.operator, operand, bind(pattern, scope), scope.context.values, escape);
  });
  return balanced(node.quantifier === "ALL" ? "AND" : "OR", matches, scope);
}

function bindCase({ operand, branches, otherwise }: Case, scope: Scope): Typed {
  const bound = branches.map(({ when, then }) => ({ when: bind(when, scope), then: bind(then, scope) }));
  return values.caseWhen(
    bound,
    otherwise && bind(otherwise, scope),
    scope.context.values,
    operand && bind(operand, scope),
  );
}
