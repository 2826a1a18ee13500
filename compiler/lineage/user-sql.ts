// The model may hold SQL that Snowflake takes and the parser does not. Its words then stand in for its syntax tree.
import { parseExpression } from "../../syntax/parse";
import { columnsUsed } from "../../syntax/references";
import { tokenize } from "../../syntax/tokens";
import { parsed } from "../editions/user-sql";

/** The names in an expression that may be columns. */
export function namesIn(expression: string | undefined): string[] {
  if (expression === undefined) return [];
  const tree = parsed(expression, parseExpression);
  return tree ? columnsUsed(tree).map(({ name }) => name) : wordsIn(expression);
}

export function wordsIn(text: string): string[] {
  return [...new Set(tokenize(text).flatMap(({ kind, value }) => (kind === "word" || kind === "quoted" ? value : [])))];
}
