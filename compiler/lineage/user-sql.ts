// The model may hold SQL that Snowflake takes and the parser does not. Its words then stand in for its syntax tree.
import { parseExpression } from "../../syntax/parse";
import { walk, writtenName } from "../../syntax/references";
import { tokenize } from "../../syntax/tokens";
import { parsed } from "../editions/user-sql";
import type { Source } from "../vault";

/** The names in an expression that may be columns. `all` is what a `*` stands for, as in `OBJECT_CONSTRUCT(*)`. */
export function namesIn(expression: string | undefined, all: readonly { readonly name: string }[]): string[] {
  if (expression === undefined) return [];
  const tree = parsed(expression, parseExpression);
  if (!tree) return wordsIn(expression);
  const names: string[] = [];
  walk(tree, (node) => {
    if (node.kind === "column") names.push(node.name);
    if (node.kind === "identifier") names.push(...(writtenName(node.name)?.slice(-1) ?? []));
    if (node.kind === "star") names.push(...all.flatMap(({ name }) => (node.exclude.includes(name) ? [] : name)));
    return node.kind !== "query";
  });
  return names;
}

export function wordsIn(text: string): string[] {
  return [...new Set(tokenize(text).flatMap(({ kind, value }) => (kind === "word" || kind === "quoted" ? value : [])))];
}

/** Some columns of a source, and all that they are derived from. */
export function withInputs({ columns, derived }: Source, names: readonly string[]): Set<string> {
  const all = new Set(names);
  for (const rule of derived.toReversed()) {
    if (all.has(rule.name)) for (const name of namesIn(rule.sql, columns)) all.add(name);
  }
  return all;
}
