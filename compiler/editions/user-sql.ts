// Comparing and rewriting the SQL that users write, without running it.
import type { Expression } from "../../syntax/ast";
import { isSemiStructured, isTimestamp, VARCHAR, type DataType } from "../../syntax/data-types";
import { parseExpression, parseQuery } from "../../syntax/parse";
import { columnsUsed, type Node } from "../../syntax/references";
import { SqlSyntaxError, tokenize, type Token } from "../../syntax/tokens";

/** A longer text or more digits are no change of meaning. */
export function widest(type: DataType): DataType {
  return type.kind === "VARCHAR" ? VARCHAR : type.kind === "NUMBER" ? { ...type, precision: 38 } : type;
}

/** Where the syntax is beyond the parser, the tokens have to do. */
export function parsed<Tree>(text: string, parse: (text: string) => Tree): Tree | undefined {
  try {
    return parse(text);
  } catch (error) {
    if (error instanceof SqlSyntaxError) return undefined;
    throw error;
  }
}

function columnTokens(expression: string): Token[] {
  const tree = parsed(expression, parseExpression);
  const offsets = tree && new Set(columnsUsed(tree).map(({ offset }) => offset));
  return tokenize(expression).filter(({ kind, start }, index, all) =>
    offsets ? offsets.has(start) : (kind === "word" || kind === "quoted") && all[index + 1]?.value !== "(",
  );
}

export function columnsIn(expression: string): string[] {
  return columnTokens(expression).map(({ value }) => value);
}

/** Puts other SQL in the place of each column for which `replacement` gives some. */
export function replaceColumns(expression: string, replacement: (name: string) => string | undefined): string {
  return columnTokens(expression).reduceRight(
    (text, { value, start, end }) =>
      `${text.slice(0, start)}${replacement(value) ?? text.slice(start, end)}${text.slice(end)}`,
    expression,
  );
}

/** Spacing, comments and the letter case of words are no change to an expression. */
export function canonical(expression: string): string {
  return tokenize(expression)
    .map(({ kind, value, start, end }) => (kind === "word" ? value : expression.slice(start, end)))
    .join(" ")
    .trim();
}

/**
 * A text that is equal for two trees if they give the same for each row that both can read. So `TRY_CAST` is `CAST`.
 * `definition` gives what a column stands for, if it stands for something else.
 */
export function normalForm(root: unknown, definition?: (column: string) => Expression | undefined): string {
  const simplified = (_key: string, value: unknown): unknown => {
    if (value === null || typeof value !== "object") return value;
    if ("expression" in value && "text" in value) return { ...value, text: undefined };
    const node = value as Node;
    if (node.kind === "column") {
      const defined = definition?.(node.name);
      return defined ? JSON.parse(normalForm(defined)) : [...node.table, node.name];
    }
    const guarded = node.kind === "call" && guardedValue(node);
    if (guarded) return simplified("", guarded);
    if (node.kind === "call") return { ...node, name: node.name.map((part) => part.replace(/^TRY_/, "")) };
    if (node.kind !== "cast") return value;
    const type = widest(node.type);
    const given = unguarded(node.operand);
    // TRY_CAST takes JSON only by way of text. A timestamp, or JSON itself, is read otherwise from that.
    const inText = given.kind === "cast" && given.type.kind === "VARCHAR" ? unguarded(given.operand) : undefined;
    const operand = inText?.kind === "element" && !isTimestamp(type) && !isSemiStructured(type) ? inText : given;
    const isRepeated = operand.kind === "cast" && JSON.stringify(widest(operand.type)) === JSON.stringify(type);
    return isRepeated ? simplified("", operand) : { operand, to: JSON.stringify(type) };
  };
  return JSON.stringify(root, simplified);
}

/** The `v` of `IFF(TRY_CAST(v::VARCHAR AS …) IS NULL OR …, NULL, v)`, by which a cast of JSON gives null and no error. */
export function guardedValue(node: Expression): Expression | undefined {
  if (node.kind !== "call" || node.name.join(".") !== "IFF") return undefined;
  const [test, then, value] = node.args;
  const isTest = (each: Expression): boolean => {
    if (each.kind === "binary") return each.operator === "OR" && isTest(each.left) && isTest(each.right);
    const tried =
      each.kind === "isNull" &&
      !each.negated &&
      each.operand.kind === "cast" &&
      each.operand.try &&
      each.operand.operand;
    return tried !== false && tried.kind === "cast" && normalForm(tried.operand) === normalForm(value);
  };
  return test && then?.kind === "literal" && then.type === "null" && isTest(test) ? value : undefined;
}

const unguarded = (node: Expression): Expression => guardedValue(node) ?? node;

export function sameMeaning(a: string | undefined, b: string | undefined): boolean {
  if (a === undefined || b === undefined || a === b) return a === b;
  const [first, second] = [parsed(a, parseExpression), parsed(b, parseExpression)];
  return first && second ? normalForm(first) === normalForm(second) : canonical(a) === canonical(b);
}

/** Whether a query gives the rows that another gave, at most with more columns. */
export function extendsQuery(query: string, earlier: string): boolean {
  const [now, then] = [parsed(query, parseQuery), parsed(earlier, parseQuery)];
  if (now?.body.kind !== "select" || then?.body.kind !== "select") return canonical(query) === canonical(earlier);
  const items = new Set(now.body.items.map((item) => normalForm(item)));
  const itemsShapeRows = now.body.distinct || now.body.groupBy === "ALL";
  const kept = itemsShapeRows ? now.body.items : then.body.items.filter((item) => items.has(normalForm(item)));
  return normalForm({ ...now, body: { ...now.body, items: kept } }) === normalForm(then);
}
