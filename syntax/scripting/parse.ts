import type { Cursor } from "../cursor";
import { opensBlock } from "../statements";
import type { Block, Body, Choice, Declaration, Handler, Loop, LoopHead, Placed, Statement } from "./ast";
import { equality, Scope } from "./scope";
import { readSql, readUsing } from "./sql";

const BUILT_IN_EXCEPTIONS = ["STATEMENT_ERROR", "EXPRESSION_ERROR", "OTHER"];

export function atBlock(cursor: Cursor): boolean {
  return cursor.at("DECLARE") || (cursor.at("BEGIN") && opensBlock(cursor));
}

/** `parameters` are those of the procedure whose body it is. */
export function readBlock(cursor: Cursor, parameters: readonly string[] = []): Block {
  const scope = new Scope(cursor);
  for (const name of parameters) scope.declare(name, "variable");
  return block(scope);
}

function block(outer: Scope): Block {
  const { cursor } = outer;
  const scope = outer.inner();
  const declarations: Placed<Declaration>[] = [];
  if (cursor.accept("DECLARE")) {
    do {
      const { offset } = cursor;
      declarations.push({ ...declaration(scope, "DECLARE"), offset });
      cursor.expect(";");
    } while (!cursor.at("BEGIN"));
  }
  cursor.expect("BEGIN");
  const statements = body(scope, "EXCEPTION", "END");
  const handlers: Handler[] = [];
  if (cursor.accept("EXCEPTION")) {
    do handlers.push(handler(scope));
    while (cursor.at("WHEN") && !handlers.at(-1)?.exceptions.includes("OTHER"));
  }
  cursor.expect("END");
  return { kind: "block", declarations, body: statements, handlers };
}

function handler(scope: Scope): Handler {
  const { cursor } = scope;
  cursor.expect("WHEN");
  const exceptions: string[] = [];
  do exceptions.push(cursor.acceptAny(...BUILT_IN_EXCEPTIONS) ?? scope.use("exception"));
  while (cursor.accept("OR"));
  const then = cursor.acceptAny("EXIT", "CONTINUE") ?? "EXIT";
  cursor.expect("THEN");
  return { exceptions, then, body: body(scope.inner("handler"), "WHEN", "END") };
}

function declaration(scope: Scope, keyword: "DECLARE" | "LET"): Declaration {
  const declared = readDeclaration(scope, keyword);
  scope.declare(declared.name, declared.kind);
  return declared;
}

function readDeclaration(scope: Scope, keyword: "DECLARE" | "LET"): Declaration {
  const { cursor } = scope;
  const name = cursor.identifier();
  const hasValue = (): boolean => {
    if (keyword === "LET") return Boolean(cursor.expectAny(":=", "DEFAULT"));
    return Boolean(cursor.acceptAny(":=", "DEFAULT"));
  };
  if (keyword === "DECLARE" && cursor.accept("EXCEPTION")) return exception(cursor, name);
  if (cursor.accept("CURSOR", "FOR")) {
    if (cursor.keyword(1) !== ";") return { kind: "cursor", name, source: readSql(scope) };
    return { kind: "cursor", name, source: { kind: "resultset", name: scope.use("resultset") } };
  }
  if (cursor.accept("RESULTSET")) {
    return { kind: "resultset", name, source: hasValue() ? cursor.enclosed(() => readSql(scope, true)) : undefined };
  }
  const type = cursor.at(":=") || cursor.at("DEFAULT") ? undefined : cursor.dataType();
  const value = hasValue() ? scope.expression() : undefined;
  if (!type && value?.tree.kind === "literal" && value.tree.type === "null") {
    throw cursor.error(`variable '${name}' cannot have its type inferred from initializer.`);
  }
  return { kind: "variable", name, type, value };
}

function exception(cursor: Cursor, name: string): Declaration {
  if (!cursor.accept("(")) return { kind: "exception", name, code: -20_000, message: "" };
  const code = cursor.integer();
  if (code > -20_000 || code < -20_999) {
    throw cursor.error(`Invalid error code '${code}'. Must be between -20,999 and -20,000.`);
  }
  cursor.expect(",");
  const message = cursor.string();
  if (message.includes('"')) throw cursor.error("the message of an exception cannot hold a double quote.");
  cursor.expect(")");
  return { kind: "exception", name, code, message };
}

/** One or more statements, up to one of the keywords. */
function body(outer: Scope, ...ends: readonly string[]): Body {
  const scope = outer.inner();
  const { cursor } = scope;
  const atClose = (): boolean => cursor.atEnd || ends.includes(cursor.keyword());
  const statements: Placed<Statement>[] = [];
  if (atClose()) throw cursor.unexpected("a statement");
  while (!atClose()) {
    const { offset } = cursor;
    statements.push({ ...cursor.nested(() => statement(scope)), offset });
    cursor.expect(";");
  }
  return statements;
}

function statement(scope: Scope): Statement {
  const { cursor } = scope;
  if (cursor.keyword(1) === ":=") return assignment(scope);
  if (atBlock(cursor)) return block(scope);
  const read = READERS[cursor.keyword()];
  if (!read) return readSql(scope);
  cursor.next();
  return read(scope);
}

const READERS: Readonly<Record<string, (scope: Scope) => Statement>> = {
  LET: (scope) => ({ kind: "let", declaration: declaration(scope, "LET") }),
  IF: ifStatement,
  CASE: caseStatement,
  FOR: forLoop,
  WHILE: (scope) => loopAfter({ form: "WHILE", condition: scope.cursor.enclosed(() => scope.expression()) }, scope),
  LOOP: (scope) => endLoop(scope, { form: "LOOP" }, body(scope.inner("loop"), "END"), "LOOP"),
  REPEAT: repeatLoop,
  BREAK: (scope) => jump(scope, "break"),
  EXIT: (scope) => jump(scope, "break"),
  CONTINUE: (scope) => jump(scope, "continue"),
  ITERATE: (scope) => jump(scope, "continue"),
  RETURN: returnStatement,
  RAISE: (scope) => {
    if (!scope.cursor.at(";")) return { kind: "raise", name: scope.use("exception") };
    if (!scope.isIn("handler")) throw scope.cursor.error("RAISE without an exception belongs in a handler.");
    return { kind: "raise" };
  },
  OPEN: (scope) => ({ kind: "open", name: scope.use("cursor"), using: readUsing(scope) }),
  FETCH: (scope) => {
    const name = scope.use("cursor");
    scope.cursor.expect("INTO");
    return { kind: "fetch", name, into: scope.cursor.list(() => scope.use("variable")) };
  },
  CLOSE: (scope) => ({ kind: "close", name: scope.use("cursor") }),
  NULL: () => ({ kind: "null" }),
};

function assignment(scope: Scope): Statement {
  const { cursor } = scope;
  const name = scope.use("variable", "resultset");
  cursor.expect(":=");
  if (scope.kindOf(name) === "variable") return { kind: "assign", name, value: scope.expression() };
  return { kind: "assignRows", name, source: cursor.enclosed(() => readSql(scope, true)) };
}

function ifStatement(scope: Scope): Choice {
  const { cursor } = scope;
  const branches: Choice["branches"][number][] = [];
  do {
    const when = cursor.enclosed(() => scope.expression());
    cursor.expect("THEN");
    branches.push({ when, body: body(scope, "ELSEIF", "ELSE", "END") });
  } while (cursor.accept("ELSEIF"));
  const otherwise = cursor.accept("ELSE") ? body(scope, "END") : [];
  cursor.expect("END", "IF");
  return { kind: "choice", branches, otherwise };
}

function caseStatement(scope: Scope): Choice {
  const { cursor } = scope;
  const operand = cursor.at("WHEN") ? undefined : scope.expression();
  const branches: Choice["branches"][number][] = [];
  do {
    cursor.expect("WHEN");
    const when = operand ? equality(operand, scope.expression()) : scope.expression();
    cursor.expect("THEN");
    branches.push({ when, body: body(scope, "WHEN", "ELSE", "END") });
  } while (cursor.at("WHEN"));
  const otherwise = cursor.accept("ELSE") ? body(scope, "END") : [];
  cursor.expect("END");
  cursor.accept("CASE");
  return { kind: "choice", branches, otherwise };
}

function forLoop(outer: Scope): Loop {
  const { cursor } = outer;
  const name = cursor.identifier();
  cursor.expect("IN");
  const scope = outer.inner();
  const sourceKind = outer.kindOf(cursor.peek().value);
  if (sourceKind === "cursor" || sourceKind === "resultset") {
    scope.declare(name, "row");
    return loopAfter({ form: "ROWS", row: name, source: cursor.identifier() }, scope);
  }
  const reverse = cursor.accept("REVERSE");
  const from = outer.expression();
  cursor.expect("TO");
  const to = outer.expression();
  scope.declare(name, "variable");
  return loopAfter({ form: "COUNT", counter: name, reverse, from, to }, scope);
}

function loopAfter(head: LoopHead, scope: Scope): Loop {
  const closing = scope.cursor.expectAny("DO", "LOOP") === "LOOP" ? "LOOP" : head.form === "WHILE" ? "WHILE" : "FOR";
  return endLoop(scope, head, body(scope.inner("loop"), "END"), closing);
}

function repeatLoop(scope: Scope): Loop {
  const statements = body(scope.inner("loop"), "UNTIL");
  scope.cursor.expect("UNTIL");
  const condition = scope.cursor.enclosed(() => scope.expression());
  return endLoop(scope, { form: "REPEAT", condition }, statements, "REPEAT");
}

function endLoop({ cursor }: Scope, head: LoopHead, statements: Body, closing: string): Loop {
  cursor.expect("END", closing);
  return { kind: "loop", head, body: statements, label: label(cursor) };
}

function jump(scope: Scope, kind: "break" | "continue"): Statement {
  if (!scope.isIn("loop")) throw scope.cursor.error(`${kind.toUpperCase()} belongs in a loop.`);
  return { kind, label: label(scope.cursor) };
}

function label(cursor: Cursor): string | undefined {
  return cursor.atIdentifier() ? cursor.identifier() : undefined;
}

function returnStatement(scope: Scope): Statement {
  const { cursor } = scope;
  if (!cursor.accept("TABLE")) return { kind: "return", value: scope.expression() };
  const name = cursor.enclosed(() =>
    cursor.accept("RESULTSET_FROM_CURSOR") ? cursor.enclosed(() => scope.use("cursor")) : scope.use("resultset"),
  );
  return { kind: "returnTable", name };
}
