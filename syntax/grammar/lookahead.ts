import type { Cursor } from "../cursor";
import { wordSet } from "../keywords";

const CONTINUES_A_QUERY = wordSet(") UNION INTERSECT EXCEPT MINUS ORDER LIMIT FETCH OFFSET");

export function atQuery(cursor: Cursor): boolean {
  let ahead = 0;
  while (cursor.keyword(ahead) === "(") ahead++;
  return cursor.keyword(ahead) === "SELECT" || cursor.keyword(ahead) === "WITH";
}

/** Tells `((SELECT 1) UNION (SELECT 2))`, a query in parentheses, from `((SELECT 1) + 2)`, which only starts with one. */
export function atEnclosedQuery(cursor: Cursor): boolean {
  if (!cursor.at("(") || !atQuery(cursor)) return false;
  let open = 0;
  while (cursor.keyword(open) === "(") open++;
  for (let ahead = open, depth = open; open > 1 && cursor.peek(ahead).kind !== "end"; ahead++) {
    const keyword = cursor.keyword(ahead);
    if (keyword === "(") depth++;
    if (keyword !== ")" || --depth >= open) continue;
    if (!CONTINUES_A_QUERY.has(cursor.keyword(ahead + 1))) return false;
    open = depth;
  }
  return true;
}
