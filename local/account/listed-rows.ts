import type { Result } from "../../syntax/connection";
import { isSemiStructured, VARCHAR, type DataType } from "../../syntax/data-types";
import type { RelationColumn } from "../query";
import { callFunction, cast, fromCell, type ValueContext } from "../values";
import { text } from "../../common/duckdb-sql";

/** Cells do not depend on a session's formats. */
const DEFAULTS: ValueContext = { parameters: new Map(), now: new Date(0) };

function typed(sql: string, type: DataType): string {
  if (type.kind === "VARCHAR") return sql;
  const cell = { sql, type: VARCHAR };
  return cast(isSemiStructured(type) ? callFunction("PARSE_JSON", [cell], DEFAULTS) : cell, type, DEFAULTS).sql;
}

/** Cells as a DuckDB subquery. One JSON text is parsed far faster than a long VALUES list. */
export function listedRows(columns: readonly RelationColumn[], rows: Result["rows"]): string {
  const list = columns.map(({ type, physical }, index) => {
    // Conversions take DuckDB long to plan, and most columns are not asked for.
    const isEmpty = rows.every((row) => row[index] === null);
    return `${isEmpty ? fromCell(null, type).sql : typed(`listed.cells[${index + 1}]`, type)} AS ${physical}`;
  });
  const cells = `unnest(from_json(${text(JSON.stringify(rows))}, '[["VARCHAR"]]'))`;
  return `(SELECT ${list.join(", ")} FROM (SELECT ${cells} AS cells) AS listed)`;
}
