import type { Call, Case, Expression, FrameBound, NamedArgument, Ordering, SelectItem, Star, Window } from "../ast";
import type { Cursor } from "../cursor";
import { NOT_A_COLUMN, wordSet } from "../keywords";
import { atEnclosedQuery, atQuery } from "./lookahead";
import { acceptAlias, acceptVariable, readIndirectName, textLiteral } from "./names";

const WITHOUT_PARENTHESES = wordSet(
  "CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER LOCALTIME LOCALTIMESTAMP",
);
const RESERVED_FUNCTIONS = wordSet("INSERT LIKE ILIKE RLIKE REGEXP");
const TYPED_LITERALS = wordSet("DATE TIME TIMESTAMP TIMESTAMP_NTZ TIMESTAMP_LTZ TIMESTAMP_TZ");
const INTERVAL_UNIT = /^(?:YEAR|QUARTER|MONTH|WEEK|DAY|HOUR|MINUTE|SECOND)S?$/;

const call = (name: string, args: readonly Expression[]): Call => ({ kind: "call", name: [name], args });

/** What operators work on: a literal, a name, a call, or something in brackets. */
export function readOperand(cursor: Cursor): Expression {
  const { kind } = cursor.peek();
  if (kind === "string" || kind === "number" || kind === "binary") {
    return { kind: "literal", type: kind, value: cursor.next().value };
  }
  return acceptVariable(cursor) ?? acceptSpecialForm(cursor) ?? readNamed(cursor);
}

function acceptSpecialForm(cursor: Cursor): Expression | undefined {
  const keyword = cursor.keyword();
  if (keyword === "(") return readParenthesized(cursor);
  if (keyword === "[")
    return call(
      "ARRAY_CONSTRUCT",
      readBracketed(cursor, "]", () => cursor.expression()),
    );
  if (keyword === "{") return call("OBJECT_CONSTRUCT", readBracketed(cursor, "}", () => readPair(cursor)).flat());
  if (keyword === "CASE") return readCase(cursor);
  if (keyword === "NULL") return { kind: "literal", type: "null", value: cursor.next().value };
  if (keyword === "TRUE" || keyword === "FALSE")
    return { kind: "literal", type: "boolean", value: cursor.next().value };
  if (cursor.keyword(1) === "(") return acceptSpecialCall(cursor, keyword);
  if (WITHOUT_PARENTHESES.has(keyword)) return call(cursor.next().value, []);
  if (cursor.peek(1).kind !== "string") return undefined;
  if (cursor.accept("INTERVAL")) {
    const amount = cursor.string();
    const unit = /^\s*[-+]?\d+\s*$/.test(amount) && INTERVAL_UNIT.test(cursor.keyword()) && cursor.next().value;
    return { kind: "interval", text: unit ? `${amount} ${unit}` : amount };
  }
  if (!TYPED_LITERALS.has(keyword)) return undefined;
  return { kind: "cast", type: cursor.dataType(), operand: textLiteral(cursor.string()), try: false };
}

function acceptSpecialCall(cursor: Cursor, keyword: string): Expression | undefined {
  if (cursor.accept("EXISTS")) return { kind: "exists", query: cursor.enclosed(() => cursor.query()) };
  if (cursor.accept("IDENTIFIER")) return { kind: "identifier", name: cursor.enclosed(() => readIndirectName(cursor)) };
  if (cursor.acceptAny("CAST", "TRY_CAST")) {
    return cursor.enclosed(() => {
      const operand = cursor.expression();
      cursor.expect("AS");
      return { kind: "cast", operand, type: cursor.dataType(), try: keyword === "TRY_CAST" };
    });
  }
  if (cursor.accept("EXTRACT")) {
    return cursor.enclosed(() => {
      const part = textLiteral(cursor.peek().kind === "string" ? cursor.string() : cursor.take("word"));
      cursor.expectAny("FROM", ",");
      return call("DATE_PART", [part, cursor.expression()]);
    });
  }
  if (cursor.accept("POSITION")) {
    return cursor.enclosed(() => {
      const sought = cursor.value();
      cursor.expectAny("IN", ",");
      return call("POSITION", [sought, ...cursor.list(() => cursor.expression())]);
    });
  }
  const isFunction = RESERVED_FUNCTIONS.has(keyword) || WITHOUT_PARENTHESES.has(keyword);
  return isFunction ? readCall(cursor, [cursor.next().value]) : undefined;
}

function readParenthesized(cursor: Cursor): Expression {
  if (atEnclosedQuery(cursor)) return { kind: "subquery", query: cursor.enclosed(() => cursor.query()) };
  const items = cursor.parenthesized(() => cursor.expression());
  return items.length === 1 && items[0] ? items[0] : { kind: "row", items };
}

function readBracketed<T>(cursor: Cursor, closing: string, item: () => T): T[] {
  cursor.next();
  const items = cursor.at(closing) ? [] : cursor.list(item);
  cursor.expect(closing);
  return items;
}

function readPair(cursor: Cursor): Expression[] {
  if (atStar(cursor)) return [readStar(cursor)];
  const key = textLiteral(cursor.string());
  cursor.expect(":");
  return [key, cursor.expression()];
}

function readCase(cursor: Cursor): Case {
  cursor.expect("CASE");
  const operand = cursor.at("WHEN") ? undefined : cursor.expression();
  const branches = [];
  do {
    cursor.expect("WHEN");
    const when = cursor.expression();
    cursor.expect("THEN");
    branches.push({ when, then: cursor.expression() });
  } while (cursor.at("WHEN"));
  const otherwise = acceptClause(cursor, "ELSE");
  cursor.expect("END");
  return { kind: "case", operand, branches, otherwise };
}

function readNamed(cursor: Cursor): Expression {
  const { offset } = cursor;
  const table: string[] = [];
  if (NOT_A_COLUMN.has(cursor.keyword())) throw cursor.unexpected();
  for (;;) {
    if (cursor.peek().kind === "dollar" && /^\d/.test(cursor.peek().value)) {
      return { kind: "position", table, position: Number(cursor.next().value) };
    }
    if (!cursor.atIdentifier()) throw cursor.unexpected();
    const name = cursor.identifier();
    if (cursor.at("(")) return readCall(cursor, [...table, name]);
    if (!cursor.accept(".")) return { kind: "column", table, name, offset };
    table.push(name);
  }
}

/** From the opening parenthesis on. */
export function readCall(cursor: Cursor, name: readonly string[]): Call {
  const args: Expression[] = [];
  const named: NamedArgument[] = [];
  cursor.expect("(");
  const distinct = cursor.acceptAny("DISTINCT", "ALL") === "DISTINCT";
  if (!cursor.at(")")) {
    cursor.list(() => {
      if (cursor.keyword(1) !== "=>") return args.push(readArgument(cursor));
      const parameter = cursor.next().value;
      cursor.expect("=>");
      return named.push({ name: parameter, value: readArgument(cursor) });
    });
  }
  const nullsInside = acceptNullTreatment(cursor);
  cursor.expect(")");
  const nulls = nullsInside ?? acceptNullTreatment(cursor);
  const withinGroup = cursor.accept("WITHIN", "GROUP") ? cursor.enclosed(() => readOrderBy(cursor)) : undefined;
  const over = cursor.accept("OVER") ? cursor.enclosed(() => readWindow(cursor)) : undefined;
  return { kind: "call", name, args, named: named.length > 0 ? named : undefined, distinct, nulls, withinGroup, over };
}

function readArgument(cursor: Cursor): Expression {
  if (atStar(cursor)) return readStar(cursor);
  return !cursor.at("(") && atQuery(cursor) ? { kind: "subquery", query: cursor.query() } : cursor.expression();
}

function acceptNullTreatment(cursor: Cursor): Call["nulls"] {
  return cursor.accept("IGNORE", "NULLS") ? "IGNORE" : cursor.accept("RESPECT", "NULLS") ? "RESPECT" : undefined;
}

function readWindow(cursor: Cursor): Window {
  const partitionBy = cursor.accept("PARTITION", "BY") ? cursor.list(() => cursor.expression()) : [];
  const orderBy = cursor.at("ORDER") ? readOrderBy(cursor) : [];
  const unit = cursor.acceptAny("ROWS", "RANGE");
  if (!unit) return { partitionBy, orderBy };
  const between = cursor.accept("BETWEEN");
  const from = readFrameBound(cursor);
  if (between) cursor.expect("AND");
  return {
    partitionBy,
    orderBy,
    frame: { unit, from, to: between ? readFrameBound(cursor) : { side: "CURRENT ROW" } },
  };
}

function readFrameBound(cursor: Cursor): FrameBound {
  if (cursor.accept("CURRENT", "ROW")) return { side: "CURRENT ROW" };
  const distance = cursor.accept("UNBOUNDED") ? undefined : readOperand(cursor);
  return { side: cursor.expectAny("PRECEDING", "FOLLOWING"), distance };
}

export function readOrderBy(cursor: Cursor): Ordering[] {
  cursor.expect("ORDER", "BY");
  return cursor.list(() => ({
    expression: cursor.at("ALL") ? readStar(cursor) : cursor.expression(),
    descending: cursor.acceptAny("ASC", "DESC") === "DESC",
    nulls: cursor.accept("NULLS") ? cursor.expectAny("FIRST", "LAST") : undefined,
  }));
}

function atStar(cursor: Cursor): boolean {
  let ahead = 0;
  while (cursor.atIdentifier(ahead) && cursor.keyword(ahead + 1) === ".") ahead += 2;
  return cursor.keyword(ahead) === "*";
}

function readStar(cursor: Cursor): Star {
  const table: string[] = [];
  while (!cursor.acceptAny("*", "ALL")) {
    table.push(cursor.identifier());
    cursor.expect(".");
  }
  const option = <T>(keyword: string, item: () => T): T[] => {
    if (!cursor.accept(keyword)) return [];
    return cursor.at("(") ? cursor.parenthesized(item) : [item()];
  };
  const alias = (): string => {
    cursor.accept("AS");
    return cursor.identifier();
  };
  return {
    kind: "star",
    table,
    ilike: cursor.accept("ILIKE") ? cursor.string() : undefined,
    exclude: option("EXCLUDE", () => cursor.identifier()),
    replace: option("REPLACE", () => ({ value: cursor.expression(), name: alias() })),
    rename: option("RENAME", () => ({ from: cursor.identifier(), to: alias() })),
  };
}

/** The expression after a keyword such as WHERE, if that keyword comes next. */
export function acceptClause(cursor: Cursor, keyword: string): Expression | undefined {
  return cursor.accept(keyword) ? cursor.expression() : undefined;
}

export function readSelectItem(cursor: Cursor): SelectItem {
  const { offset } = cursor;
  if (atStar(cursor)) return { expression: readStar(cursor), text: cursor.sliceFrom(offset) };
  return { expression: cursor.expression(), text: cursor.sliceFrom(offset), alias: acceptAlias(cursor, "column") };
}
