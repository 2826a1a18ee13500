// The model may hold SQL that Snowflake takes and the parser does not. Its words then stand in for its syntax tree.
import type { Query } from "../../syntax/ast";
import { parseExpression, parseQuery } from "../../syntax/parse";
import { columnsUsed } from "../../syntax/references";
import { SqlSyntaxError, tokenize } from "../../syntax/tokens";

/** The names in an expression that may be columns. */
export function namesIn(expression: string | undefined): string[] {
  if (expression === undefined) return [];
  const tree = ifParsed(parseExpression, expression);
  return tree ? columnsUsed(tree).map(({ name }) => name) : wordsIn(expression);
}

export function queryTree(query: string): Query | undefined {
  return ifParsed(parseQuery, query);
}

export function wordsIn(text: string): string[] {
  return [...new Set(tokenize(text).flatMap(({ kind, value }) => (kind === "word" || kind === "quoted" ? value : [])))];
}

function ifParsed<Tree>(parse: (text: string) => Tree, text: string): Tree | undefined {
  try {
    return parse(text);
  } catch (error) {
    if (error instanceof SqlSyntaxError) return undefined;
    throw error;
  }
}
