import type { CommonTable, Expression, Grouping, Query, QueryBody, Select, SelectItem } from "../ast";
import type { Cursor } from "../cursor";
import { readExpression } from "./expressions";
import { acceptColumnList } from "./names";
import { acceptClause, readOperand, readOrderBy, readSelectItem } from "./operands";
import { readSources } from "./sources";

export function readQuery(cursor: Cursor): Query {
  return cursor.nested(() => {
    const commonTables = cursor.accept("WITH") ? readCommonTables(cursor) : [];
    const body = readUnion(cursor);
    const orderBy = cursor.at("ORDER") ? readOrderBy(cursor) : [];
    return { kind: "query", with: commonTables, body, orderBy, ...readRowLimit(cursor) };
  });
}

function readCommonTables(cursor: Cursor): CommonTable[] {
  // The keyword changes nothing: a common table is recursive when it names itself.
  if (cursor.atIdentifier(1)) cursor.accept("RECURSIVE");
  return cursor.list(() => {
    const name = cursor.identifier();
    const columns = acceptColumnList(cursor);
    cursor.expect("AS");
    return { name, columns, query: cursor.enclosed(() => readQuery(cursor)) };
  });
}

function readRowLimit(cursor: Cursor): Pick<Query, "limit" | "offset"> {
  if (cursor.accept("LIMIT")) {
    return { limit: readOperand(cursor), offset: cursor.accept("OFFSET") ? readOperand(cursor) : undefined };
  }
  const offset = cursor.accept("OFFSET") ? readOperand(cursor) : undefined;
  if (offset) cursor.acceptAny("ROW", "ROWS");
  else if (!cursor.at("FETCH")) return {};
  cursor.expect("FETCH");
  cursor.acceptAny("FIRST", "NEXT");
  const limit = readOperand(cursor);
  cursor.acceptAny("ROW", "ROWS");
  cursor.accept("ONLY");
  return { limit, offset };
}

function readUnion(cursor: Cursor): QueryBody {
  let left = readIntersection(cursor);
  for (let keyword, length = 0; (keyword = cursor.acceptAny("UNION", "EXCEPT", "MINUS"));) {
    const isUnion = keyword === "UNION";
    const all = isUnion && cursor.acceptAny("ALL", "DISTINCT") === "ALL";
    if (!all) cursor.checkChain(++length, "set operations");
    const byName = isUnion && cursor.accept("BY", "NAME");
    const operator = all ? "UNION ALL" : isUnion ? "UNION" : "EXCEPT";
    left = { kind: "set", operator, byName, left, right: readIntersection(cursor) };
  }
  return left;
}

function readIntersection(cursor: Cursor): QueryBody {
  const readPart = (): QueryBody => (cursor.at("(") ? cursor.enclosed(() => readQuery(cursor)) : readSelect(cursor));
  let left = readPart();
  for (let length = 1; cursor.accept("INTERSECT"); length++) {
    cursor.checkChain(length, "set operations");
    left = { kind: "set", operator: "INTERSECT", byName: false, left, right: readPart() };
  }
  return left;
}

function readSelect(cursor: Cursor): Select {
  cursor.expect("SELECT");
  const variable = (): string => {
    cursor.accept(":");
    return cursor.identifier();
  };
  return {
    kind: "select",
    distinct: cursor.acceptAny("DISTINCT", "ALL") === "DISTINCT",
    top: cursor.peek(1).kind === "number" && cursor.accept("TOP") ? readOperand(cursor) : undefined,
    items: readSelectList(cursor),
    into: cursor.accept("INTO") ? cursor.list(variable) : undefined,
    from: cursor.accept("FROM") ? readSources(cursor) : undefined,
    where: acceptClause(cursor, "WHERE"),
    groupBy: cursor.accept("GROUP", "BY") ? readGroupBy(cursor) : undefined,
    having: acceptClause(cursor, "HAVING"),
    qualify: acceptClause(cursor, "QUALIFY"),
  };
}

function readSelectList(cursor: Cursor): SelectItem[] {
  const items = [readSelectItem(cursor)];
  while (cursor.accept(",") && !cursor.at("FROM")) items.push(readSelectItem(cursor));
  return items;
}

function readGroupBy(cursor: Cursor): "ALL" | Grouping[] {
  if (cursor.accept("ALL")) return "ALL";
  const readSet = (): readonly Expression[] => {
    if (cursor.accept("(", ")")) return [];
    const expression = readExpression(cursor);
    return expression.kind === "row" ? expression.items : [expression];
  };
  return cursor.list((): Grouping => {
    const simple = cursor.keyword(1) === "(" ? cursor.acceptAny("ROLLUP", "CUBE") : undefined;
    const form = simple ?? (cursor.accept("GROUPING", "SETS") && "GROUPING SETS");
    return form ? { kind: "grouping", form, sets: cursor.parenthesized(readSet) } : readExpression(cursor);
  });
}
