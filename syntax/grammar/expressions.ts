import type { BinaryOperator, Comparison, Expression } from "../ast";
import type { Cursor } from "../cursor";
import { wordSet } from "../keywords";
import { atEnclosedQuery } from "./lookahead";
import { textLiteral } from "./names";
import { readOperand } from "./operands";

type Rule = (cursor: Cursor) => Expression;

/** Each operator is one more level of the tree. Only a chain of associative ones can be read without recursion. */
const ASSOCIATIVE = wordSet("AND OR ||");

export function readExpression(cursor: Cursor): Expression {
  return cursor.nested(() => readChain(cursor, ["OR"], readConjunction));
}

const readConjunction: Rule = (cursor) => readChain(cursor, ["AND"], readNegation);
/** An expression that stops before any comparison. */
export const readValue: Rule = (cursor) => readChain(cursor, ["||"], readSum);
const readSum: Rule = (cursor) => readChain(cursor, ["+", "-"], readProduct);
const readProduct: Rule = (cursor) => readChain(cursor, ["*", "/", "%"], readSigned);

function readChain(cursor: Cursor, operators: readonly BinaryOperator[], readPart: Rule): Expression {
  let left = readPart(cursor);
  for (let operator, length = 1; (operator = cursor.acceptAny(...operators)); length++) {
    if (!ASSOCIATIVE.has(operator)) cursor.checkChain(length, "operators");
    left = { kind: "binary", operator, left, right: readPart(cursor) };
  }
  return left;
}

function readNegation(cursor: Cursor): Expression {
  if (cursor.accept("NOT"))
    return { kind: "unary", operator: "NOT", operand: cursor.nested(() => readNegation(cursor)) };
  let expression = readValue(cursor);
  for (let predicate, length = 1; (predicate = acceptPredicate(cursor, expression)); length++) {
    cursor.checkChain(length, "comparisons");
    expression = predicate;
  }
  return expression;
}

function acceptPredicate(cursor: Cursor, operand: Expression): Expression | undefined {
  const comparison = cursor.acceptAny("=", "<>", "!=", "<", "<=", ">", ">=");
  if (comparison) return readComparison(cursor, operand, comparison === "!=" ? "<>" : comparison);
  if (cursor.accept("IS")) return readIs(cursor, operand);

  const before = cursor.index;
  const negated = cursor.accept("NOT");
  const keyword = cursor.acceptAny("IN", "BETWEEN", "LIKE", "ILIKE", "RLIKE", "REGEXP");
  if (!keyword) {
    cursor.index = before;
    return undefined;
  }
  if (keyword === "IN") return readIn(cursor, operand, negated);
  if (keyword === "BETWEEN") {
    const low = readValue(cursor);
    cursor.expect("AND");
    return { kind: "between", negated, operand, low, high: readValue(cursor) };
  }
  const operator = keyword === "REGEXP" ? "RLIKE" : keyword;
  const quantifier = operator === "RLIKE" || negated ? undefined : cursor.acceptAny("ANY", "ALL");
  const patterns = quantifier ? cursor.parenthesized(() => readExpression(cursor)) : [readValue(cursor)];
  const escape = operator !== "RLIKE" && cursor.accept("ESCAPE") ? readOperand(cursor) : undefined;
  return { kind: "like", operator, negated, operand, quantifier: quantifier ?? "ANY", patterns, escape };
}

function readComparison(cursor: Cursor, operand: Expression, operator: Comparison): Expression {
  const quantifier = cursor.acceptAny("ANY", "SOME", "ALL");
  if (!quantifier) return { kind: "binary", operator, left: operand, right: readValue(cursor) };
  const query = cursor.enclosed(() => cursor.query());
  return { kind: "quantified", operator, quantifier: quantifier === "ALL" ? "ALL" : "ANY", operand, query };
}

function readIs(cursor: Cursor, operand: Expression): Expression {
  const negated = cursor.accept("NOT");
  if (cursor.expectAny("NULL", "DISTINCT") === "NULL") return { kind: "isNull", negated, operand };
  cursor.expect("FROM");
  const operator = negated ? "IS NOT DISTINCT FROM" : "IS DISTINCT FROM";
  return { kind: "binary", operator, left: operand, right: readValue(cursor) };
}

function readIn(cursor: Cursor, operand: Expression, negated: boolean): Expression {
  if (!atEnclosedQuery(cursor)) {
    return { kind: "in", negated, operand, list: cursor.parenthesized(() => readExpression(cursor)) };
  }
  const query = cursor.enclosed(() => cursor.query());
  return { kind: "quantified", operator: negated ? "<>" : "=", quantifier: negated ? "ALL" : "ANY", operand, query };
}

function readSigned(cursor: Cursor): Expression {
  const operator = cursor.acceptAny("-", "+");
  return operator
    ? { kind: "unary", operator, operand: cursor.nested(() => readSigned(cursor)) }
    : readSuffixed(cursor);
}

function readSuffixed(cursor: Cursor): Expression {
  let operand = readOperand(cursor);
  for (let length = 0; ; length++) {
    cursor.checkChain(length, "casts or steps of a path");
    if (cursor.accept("::")) {
      operand = { kind: "cast", operand, type: cursor.dataType(), try: false };
    } else if (cursor.accept("[")) {
      operand = { kind: "element", operand, key: readExpression(cursor) };
      cursor.expect("]");
    } else if (cursor.accept(":") || (operand.kind === "element" && cursor.accept("."))) {
      operand = { kind: "element", operand, key: textLiteral(readPathKey(cursor)) };
    } else if (cursor.at("COLLATE") && cursor.peek(1).kind === "string") {
      operand = { kind: "call", name: [cursor.next().value], args: [operand, textLiteral(cursor.string())] };
    } else {
      return operand;
    }
  }
}

/** Unlike a name, a key keeps its letter case, and may be any keyword. */
function readPathKey(cursor: Cursor): string {
  const { kind, start } = cursor.peek();
  if (kind === "quoted") return cursor.next().value;
  cursor.take("word");
  return cursor.sliceFrom(start);
}
