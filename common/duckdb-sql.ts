// Building blocks of DuckDB SQL, for the local target and for reading files.

/** Text as a DuckDB literal. */
export function text(value: string): string {
  const pieces = value.split("\0").map((piece) => `'${piece.replaceAll("'", "''")}'`);
  return pieces.length > 1 ? `(${pieces.join(" || chr(0) || ")})` : pieces.join("");
}

const LITERAL = /^(?:CAST\()?(?:-?[\d.]+|NULL|TRUE|FALSE|'(?:[^']|''){0,60}')(?: AS [A-Z]+(?:\(\d+,\d+\))?\))?$/;
const COLUMN = /^(?:\w+|"[^"]+")(?:\.(?:\w+|"[^"]+"))*$/;

let lambdaDepth = 0;

/** A DuckDB lambda whose parameter hides no other's. Its body may use only literals and what `once` has bound. */
export function lambda(body: (parameter: string) => string): string {
  const parameter = `_v${++lambdaDepth}`;
  try {
    return `lambda ${parameter}: ${body(parameter)}`;
  } finally {
    lambdaDepth--;
  }
}

/**
 * Lets `body` use each expression many times, while each is written and evaluated once.
 * Repeating them instead would double the SQL with every level of nested calls.
 */
export function once(expressions: readonly string[], body: (...names: string[]) => string): string {
  const isCheap = (sql: string): boolean => LITERAL.test(sql) || COLUMN.test(sql);
  if (!expressions.every(isCheap)) return bound(expressions, body);
  const inline = body(...expressions);
  // DuckDB hashes an expression with XOR, in which an even number of mentions cancel out. A thousand columns that
  // differ in nothing else would collide, and planning would take quadratic time.
  const cancelsOut = (sql: string): boolean => !LITERAL.test(sql) && inline.split(sql).length % 2 === 1;
  return lambdaDepth === 0 && expressions.every(cancelsOut) ? bound(expressions, body) : inline;
}

/** Like `once`, for a body with a lambda of its own, in which DuckDB cannot see an outer query's columns. */
export function bound(expressions: readonly string[], body: (...names: string[]) => string): string {
  const varying = expressions.filter((sql) => !LITERAL.test(sql));
  if (varying.length === 0) return body(...expressions);
  const isAlone = varying.length === 1;
  const item = isAlone ? varying.join("") : `{${varying.map((sql, index) => `f${index}: ${sql}`).join(", ")}}`;
  const apply = lambda((parameter) => {
    const nameOf = (sql: string): string => (isAlone ? parameter : `${parameter}.f${varying.indexOf(sql)}`);
    return body(...expressions.map((sql) => (LITERAL.test(sql) ? sql : nameOf(sql))));
  });
  return `list_transform([${item}], ${apply})[1]`;
}

/** Joins operands as a balanced tree, which stays shallow and copies little when there are a thousand of them. */
export function balanced(operands: readonly string[], operator: string): string {
  if (operands.length <= 2) return `(${operands.join(` ${operator} `)})`;
  const half = Math.ceil(operands.length / 2);
  return `(${balanced(operands.slice(0, half), operator)} ${operator} ${balanced(operands.slice(half), operator)})`;
}

/** For DuckDB functions that skip nulls where Snowflake's give null. */
export function unlessNull(operands: readonly string[], result: string): string {
  const present = operands.map((operand) => `${operand} IS NOT NULL`);
  return `(CASE WHEN ${present.join(" AND ")} THEN ${result} END)`;
}
