import { Cursor } from "../cursor";
import type { Declaration, Sql, Statement } from "./ast";
import { atBlock, readBlock } from "./parse";
import { Scope } from "./scope";
import { readSql } from "./sql";

export type WrittenSql = Extract<Sql, { kind: "sql" }>;

/**
 * Every SQL statement that is written in a task's body, in order: in blocks, branches, loops and handlers, and behind
 * EXECUTE IMMEDIATE of a literal. Queries and DML come with their syntax tree. Text that is built at run time is left out.
 */
export function sqlStatementsOf(body: string): WrittenSql[] {
  const cursor = new Cursor(body);
  const statement = atBlock(cursor) ? readBlock(cursor) : readSql(new Scope(cursor));
  cursor.expectEnd();
  return within(statement);
}

function within(statement: Statement): WrittenSql[] {
  switch (statement.kind) {
    case "sql":
      return [statement];
    case "immediate": {
      const { tree } = statement.text;
      return tree.kind === "literal" ? sqlStatementsOf(tree.value) : [];
    }
    case "block": {
      const handled = statement.handlers.flatMap(({ body }) => body);
      return [...statement.declarations.flatMap(declaredSql), ...[...statement.body, ...handled].flatMap(within)];
    }
    case "choice":
      return [...statement.branches.flatMap(({ body }) => body), ...statement.otherwise].flatMap(within);
    case "loop":
      return statement.body.flatMap(within);
    case "let":
      return declaredSql(statement.declaration);
    case "assignRows":
      return within(statement.source);
    default:
      return [];
  }
}

function declaredSql(declaration: Declaration): WrittenSql[] {
  const source = "source" in declaration ? declaration.source : undefined;
  return source && source.kind !== "resultset" ? within(source) : [];
}
