import { BINARY, BOOLEAN, isTemporal, VARCHAR } from "../../syntax/data-types";
import { coerce, commonType, isCoercible, unify } from "./coercion";
import { invalidArguments } from "./errors";
import { fromCell, NULL } from "./literals";
import { arithmetic, numeric } from "./numbers/arithmetic";
import { matchesWhole } from "./regex";
import { balanced } from "../../common/duckdb-sql";
import { dateArithmetic } from "./time/arithmetic";
import { comparable, sortable, type Typed, type ValueContext } from "./typed";

type Equality = "=" | "<>" | "!=" | "IS DISTINCT FROM" | "IS NOT DISTINCT FROM";
export type BinaryOperator = "+" | "-" | "*" | "/" | "%" | "||" | "AND" | "OR" | "<" | "<=" | ">" | ">=" | Equality;

const predicate = (sql: string): Typed => ({ sql: `(${sql})`, type: BOOLEAN });

function operandsAs(type: Typed["type"], name: string, values: readonly Typed[], context: ValueContext): string[] {
  if (!values.every((value) => isCoercible(value, type))) throw invalidArguments(name, values);
  return values.map((value) => coerce(value, type, context).sql);
}

export function unary(operator: "-" | "+" | "NOT", value: Typed, context: ValueContext): Typed {
  if (operator === "NOT") return predicate(`NOT ${operandsAs(BOOLEAN, operator, [value], context).join("")}`);
  const number = numeric(value, operator === "-" ? "NEGATE" : "+", context);
  const { sql, type, constant } = number;
  if (operator === "+" || constant === null || constant === "0") return number;
  return constant ? fromCell(`-${constant}`.replace("--", ""), type) : { sql: `(- ${sql})`, type };
}

export function binary(operator: BinaryOperator, left: Typed, right: Typed, context: ValueContext): Typed {
  switch (operator) {
    case "+":
    case "-":
    case "*":
    case "/":
    case "%":
      if (isTemporal(left.type) || isTemporal(right.type)) return dateArithmetic(operator, left, right, context);
      return arithmetic(operator, left, right, context);
    case "||":
      return concatenate("||", [left, right], context);
    case "AND":
    case "OR":
      return predicate(operandsAs(BOOLEAN, operator, [left, right], context).join(` ${operator} `));
    default: {
      const key = /^[<>]=?$/.test(operator) ? sortable : comparable;
      return predicate(unify([left, right], context).map(key).join(` ${operator} `));
    }
  }
}

export function concatenate(name: string, values: readonly Typed[], context: ValueContext): Typed {
  const widest = values.some(({ type }) => type.kind === "BINARY") ? BINARY : VARCHAR;
  const length = values.reduce((sum, { type }) => sum + ("length" in type ? type.length : widest.length), 0);
  const areTexts = values.every(({ type, constant }) => type.kind === "VARCHAR" && typeof constant === "string");
  return {
    ...(areTexts && { constant: values.map(({ constant }) => constant).join("") }),
    sql: balanced(operandsAs(widest, name, values, context), "||"),
    type: { kind: widest.kind, length: Math.min(length, widest.length) },
  };
}

export function isNull(value: Typed): Typed {
  return predicate(`${value.sql} IS NULL`);
}

export function between(value: Typed, low: Typed, high: Typed, context: ValueContext): Typed {
  const [tested, from, to] = unify([value, low, high], context).map(sortable);
  return predicate(`${tested} BETWEEN ${from} AND ${to}`);
}

export function inList(value: Typed, items: readonly Typed[], context: ValueContext): Typed {
  const [tested, ...list] = unify([value, ...items], context).map(comparable);
  return predicate(`${tested} IN (${list.join(", ")})`);
}

export function like(
  operator: "LIKE" | "ILIKE" | "RLIKE",
  value: Typed,
  pattern: Typed,
  context: ValueContext,
  escape?: Typed,
): Typed {
  const [subject = "", model = "", marker] = operandsAs(VARCHAR, operator, [value, pattern, escape ?? NULL], context);
  if (operator === "RLIKE") return predicate(matchesWhole(subject, model, "c"));
  return predicate(`${subject} ${operator} ${model}${escape && !escape.untyped ? ` ESCAPE ${marker}` : ""}`);
}

export interface Branch {
  readonly when: Typed;
  readonly then: Typed;
}

/** With an `operand`, each `when` is a value to compare it with. */
export function caseWhen(
  branches: readonly Branch[],
  otherwise: Typed | undefined,
  context: ValueContext,
  operand?: Typed,
): Typed {
  const results = [...branches.map(({ then }) => then), otherwise ?? NULL];
  const type = commonType(results);
  const outcomes = results.map((result) => coerce(result, type, context).sql);
  const whens = branches.map(({ when }) => when);
  const [subject = "", ...tests] = operand
    ? unify([operand, ...whens], context).map(comparable)
    : ["", ...operandsAs(BOOLEAN, "CASE", whens, context)];
  const arms = tests.map((test, index) => `WHEN ${test} THEN ${outcomes[index]}`);
  return { sql: `(CASE ${subject} ${arms.join(" ")} ELSE ${outcomes.at(-1)} END)`, type };
}
