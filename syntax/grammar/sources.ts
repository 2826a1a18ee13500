import type {
  Alias,
  Expression,
  Join,
  PivotSource,
  Query,
  Sample,
  Source,
  TableSource,
  UnpivotSource,
  Values,
} from "../ast";
import type { Cursor } from "../cursor";
import { NOT_A_TABLE } from "../keywords";
import { atEnclosedQuery } from "./lookahead";
import { acceptAlias, acceptColumnList, readColumnReference, readIndirectName, readObjectName } from "./names";
import { acceptClause, readCall, readSelectItem } from "./operands";

/** What follows FROM. */
export function readSources(cursor: Cursor): Source {
  let left = readSource(cursor);
  for (let length = 0; ; length++) {
    cursor.checkChain(length, "joins");
    if (cursor.accept(",")) {
      left = { kind: "join", type: "CROSS", left, right: readSource(cursor) };
      continue;
    }
    const join = acceptJoin(cursor, left);
    if (!join) return left;
    left = join;
  }
}

function acceptJoin(cursor: Cursor, left: Source): Join | undefined {
  const natural = cursor.accept("NATURAL");
  const keyword = cursor.acceptAny("INNER", "LEFT", "RIGHT", "FULL", "CROSS", "ASOF");
  if (!natural && !keyword && !cursor.at("JOIN")) return undefined;
  const type = keyword ?? "INNER";
  if (type === "LEFT" || type === "RIGHT" || type === "FULL") cursor.accept("OUTER");
  cursor.expect("JOIN");
  const join: Join = { kind: "join", type, natural, left, right: readSource(cursor) };
  if (natural || type === "CROSS") return join;
  if (type === "ASOF") cursor.expect("MATCH_CONDITION");
  const match = type === "ASOF" ? cursor.enclosed(() => cursor.expression()) : undefined;
  if (cursor.accept("USING")) return { ...join, match, using: cursor.parenthesized(() => cursor.identifier()) };
  return { ...join, match, on: acceptClause(cursor, "ON") };
}

/** One table, subquery or table function, with its alias. */
export function readSource(cursor: Cursor): Source {
  let source = cursor.nested(() => readPlainSource(cursor));
  for (;;) {
    if (cursor.accept("PIVOT")) source = readPivot(cursor, source);
    else if (cursor.accept("UNPIVOT")) source = readUnpivot(cursor, source);
    else return source;
  }
}

function readPlainSource(cursor: Cursor): Source {
  const lateral = cursor.accept("LATERAL");
  const derived = (query: Query): Source => {
    return { kind: "derived", query, lateral, alias: acceptTableAlias(cursor), sample: acceptSample(cursor) };
  };
  if (cursor.at("VALUES")) return derived(readValues(cursor));
  if (cursor.at("(", "VALUES")) return derived(cursor.enclosed(() => readValues(cursor)));
  if (atEnclosedQuery(cursor)) return derived(cursor.enclosed(() => cursor.query()));
  if (cursor.at("(")) return cursor.enclosed(() => readSources(cursor));

  const wrapped = cursor.accept("TABLE");
  if (!wrapped && !lateral) return { ...readTable(cursor), sample: acceptSample(cursor) };
  if (wrapped && !cursor.atIdentifier(1)) {
    return { kind: "table", name: cursor.enclosed(() => readIndirectName(cursor)), alias: acceptTableAlias(cursor) };
  }
  const call = wrapped ? cursor.enclosed(() => readCall(cursor, cursor.name())) : readCall(cursor, cursor.name());
  return { kind: "function", call, alias: acceptTableAlias(cursor) };
}

export function readTable(cursor: Cursor): TableSource {
  if (NOT_A_TABLE.has(cursor.keyword())) throw cursor.unexpected("a name");
  // After `->>`, `$1` is the result of the statement before.
  const name = cursor.peek().kind === "dollar" ? [`$${cursor.next().value}`] : readObjectName(cursor);
  if (cursor.at("AT", "(") || cursor.at("BEFORE", "(") || cursor.at("CHANGES", "(")) {
    throw cursor.error(`${cursor.keyword()}(…) reads a table's past, which is not supported.`);
  }
  return { kind: "table", name, alias: acceptTableAlias(cursor) };
}

function acceptTableAlias(cursor: Cursor): Alias | undefined {
  const name = acceptAlias(cursor, "table");
  return name === undefined ? undefined : { name, columns: acceptColumnList(cursor) };
}

function acceptSample(cursor: Cursor): Sample | undefined {
  if (!cursor.acceptAny("SAMPLE", "TABLESAMPLE")) return undefined;
  cursor.acceptAny("BERNOULLI", "ROW", "SYSTEM", "BLOCK");
  return cursor.enclosed(() => ({
    size: Number(cursor.take("number")),
    unit: cursor.accept("ROWS") ? "ROWS" : "PERCENT",
  }));
}

function readPivot(cursor: Cursor, source: Source): PivotSource {
  cursor.expect("(");
  const aggregate = readCall(cursor, cursor.name());
  cursor.expect("FOR");
  const column = readColumnReference(cursor);
  cursor.expect("IN");
  if (cursor.at("(", "ANY") || atEnclosedQuery(cursor))
    throw cursor.error("a dynamic PIVOT is not supported: list the values.");
  const values = cursor.parenthesized(() => readSelectItem(cursor));
  const otherwise = cursor.accept("DEFAULT", "ON", "NULL") ? cursor.enclosed(() => cursor.expression()) : undefined;
  cursor.expect(")");
  return { kind: "pivot", source, aggregate, column, values, otherwise, alias: acceptTableAlias(cursor) };
}

function readUnpivot(cursor: Cursor, source: Source): UnpivotSource {
  const includeNulls = cursor.accept("INCLUDE", "NULLS");
  if (!includeNulls) cursor.accept("EXCLUDE", "NULLS");
  cursor.expect("(");
  const valueColumn = cursor.identifier();
  cursor.expect("FOR");
  const nameColumn = cursor.identifier();
  cursor.expect("IN");
  const columns = cursor.parenthesized(() => readColumnReference(cursor));
  cursor.expect(")");
  return { kind: "unpivot", source, includeNulls, valueColumn, nameColumn, columns, alias: acceptTableAlias(cursor) };
}

/** A VALUES clause, as a query of its own. */
function readValues(cursor: Cursor): Query {
  cursor.expect("VALUES");
  const readRow = (): Expression[] => cursor.parenthesized(() => cursor.expression());
  const rows = [readRow()];
  while (cursor.at(",", "(") && cursor.accept(",")) rows.push(readRow());
  const body: Values = { kind: "values", rows };
  return { kind: "query", with: [], body, orderBy: [] };
}
