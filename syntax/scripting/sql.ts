import type { Cursor } from "../cursor";
import { atDml, atQuery, readDml, readQuery } from "../parse";
import { skipStatement } from "../statements";
import type { ScriptExpression, Sql } from "./ast";
import type { Scope } from "./scope";

/** An SQL statement in a block, up to its semicolon or, if it is `enclosed`, to its closing parenthesis. */
export function readSql(scope: Scope, enclosed = false): Sql {
  const { cursor } = scope;
  if (cursor.accept("EXECUTE", "IMMEDIATE")) {
    return { kind: "immediate", text: scope.expression(), using: readUsing(scope) };
  }
  const { index, offset } = cursor;
  if (atQuery(cursor) || atDml(cursor)) {
    const tree = atDml(cursor) ? readDml(cursor) : readQuery(cursor);
    scope.checkVariables(tree, offset);
    if (cursor.at("->>")) skipRest(cursor, enclosed);
    if (tree.kind === "query") return { kind: "sql", tree, ...cutInto(scope, index) };
    return { kind: "sql", tree, text: cursor.sliceFrom(offset) };
  }
  if (cursor.peek().kind !== "word") throw cursor.unexpected("a statement");
  const calls = cursor.at("CALL");
  skipRest(cursor, enclosed);
  const mayHaveInto = calls || cursor.sliceFrom(offset).includes("->>");
  return { kind: "sql", ...(mayHaveInto ? cutInto(scope, index) : { text: cursor.sliceFrom(offset) }) };
}

export function readUsing(scope: Scope): ScriptExpression[] {
  return scope.cursor.accept("USING") ? scope.cursor.parenthesized(() => scope.expression()) : [];
}

function skipRest(cursor: Cursor, enclosed: boolean): void {
  if (!enclosed) return void skipStatement(cursor);
  for (let depth = 0; !cursor.atEnd && (depth > 0 || !cursor.at(")")); cursor.next()) depth += nesting(cursor);
}

function nesting(cursor: Cursor): number {
  return Number(cursor.at("(")) - Number(cursor.at(")"));
}

/** The statement just read, from the token at `index`, apart from the INTO list of its SELECT or CALL. */
function cutInto(scope: Scope, index: number): { text: string; into?: string[] } {
  const { cursor } = scope;
  const end = cursor.index;
  cursor.index = index;
  const { offset } = cursor;
  const atInto = (): boolean => cursor.at("INTO") && cursor.keyword(-1) !== "INSERT";
  const calls = cursor.at("CALL");
  let selectsSubquery = false;
  for (let depth = 0; cursor.index < end && (depth > 0 || !atInto()); cursor.next()) {
    if (cursor.at("SELECT")) selectsSubquery = depth > 0 && !calls;
    depth += nesting(cursor);
  }
  const text = cursor.sliceFrom(offset);
  if (cursor.index === end) return { text };

  if (selectsSubquery) throw cursor.error("INTO clause is not allowed in this context: a subquery is selected.");
  cursor.expect("INTO");
  const into = cursor.list(() => scope.use("variable"));
  const rest = cursor.offset;
  cursor.index = end;
  return { text: `${text} ${cursor.sliceFrom(rest)}`, into };
}
