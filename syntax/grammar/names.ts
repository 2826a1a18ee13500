import type { ColumnReference, IndirectName, Literal, ObjectName, Variable } from "../ast";
import type { Cursor } from "../cursor";
import { NOT_A_TABLE, wordSet } from "../keywords";

/** Not reserved, yet never taken for an alias that lacks its AS. */
const ENDS_A_CLAUSE = wordSet("EXCEPT FETCH LIMIT OFFSET WHEN END DO PIVOT UNPIVOT MATCH_RECOGNIZE");

export const textLiteral = (value: string): Literal => ({ kind: "literal", type: "string", value });

/** A dotted name, or `IDENTIFIER(…)`. */
export function readObjectName(cursor: Cursor): ObjectName {
  if (!cursor.at("IDENTIFIER", "(")) return cursor.name();
  cursor.next();
  return cursor.enclosed(() => readIndirectName(cursor));
}

export function readIndirectName(cursor: Cursor): IndirectName {
  return acceptVariable(cursor) ?? textLiteral(cursor.string());
}

export function acceptVariable(cursor: Cursor): Variable | undefined {
  const { kind, value } = cursor.peek();
  if (kind === "dollar" && !/^\d/.test(value)) return { kind: "variable", sigil: "$", name: cursor.next().value };
  if (cursor.accept("?")) return { kind: "variable", sigil: ":", name: String(cursor.placeholderNumber()) };
  if (!cursor.accept(":")) return undefined;
  const name = cursor.peek().kind === "number" ? String(cursor.integer()) : cursor.identifier();
  return { kind: "variable", sigil: ":", name };
}

export function readColumnReference(cursor: Cursor): ColumnReference {
  const { offset } = cursor;
  const table = cursor.name();
  return { kind: "column", name: table.pop() ?? "", table, offset };
}

export function acceptColumnList(cursor: Cursor): string[] | undefined {
  return cursor.at("(") ? cursor.parenthesized(() => cursor.identifier()) : undefined;
}

export function acceptAlias(cursor: Cursor, of: "column" | "table"): string | undefined {
  const explicit = cursor.accept("AS");
  if (of === "table" && NOT_A_TABLE.has(cursor.keyword())) {
    if (explicit) throw cursor.unexpected("a name");
    return undefined;
  }
  const implicit = cursor.atIdentifier() && !ENDS_A_CLAUSE.has(cursor.keyword());
  return explicit || implicit ? cursor.identifier() : undefined;
}
