// A source's row as the quarantine keeps it, and the way back.
import { isSemiStructured, isZoned } from "../syntax/data-types";
import { QUARANTINE } from "./bookkeeping";
import type { Value } from "./hashing";
import { valueText } from "./hashing/value-text";
import { inUtilities } from "./names";
import type { Settings } from "./settings";
import { columnOf, id, join, list, objectId, raw, sql, text, typeName, type Sql } from "./sql";
import type { Column, Source } from "./vault";

/** The column in which rows bring an applied time that their source does not have. */
export const OWN_APPLIED = "DV_OWN_APPLIED_TIMESTAMP";
const ZONED_FORMAT = sql`'YYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM'`;

/** A row of the table with this alias, as the quarantine keeps it. */
export function rowData(alias: string, source: Source): Sql {
  const pairs = source.columns.map(
    ({ name, type }) => sql`${text(name)}, ${keptText({ sql: columnOf(alias, name), type })}`,
  );
  return sql`
    OBJECT_CONSTRUCT_KEEP_NULL(
      ${join(pairs, ",\n")})`;
}

export function keptText(value: Value): Sql {
  if (value.type.kind === "VARCHAR") return value.sql;
  if (value.type.kind === "TIMESTAMP_TZ") return sql`TO_VARCHAR(${value.sql}, ${ZONED_FORMAT})`;
  return isZoned(value.type) ? sql`${valueText(value)} || ' +00:00'` : valueText(value);
}

export function quarantinedRows(
  settings: Settings,
  source: Source,
  kept: readonly Column[],
  where: string,
  more?: Sql,
): Sql {
  const columns = kept.map((column) => sql`${restored(column)} AS ${id(column.name)}`);
  return sql`
    (
      SELECT ${list([...columns, sql`q.APPLIED_TIMESTAMP AS ${id(OWN_APPLIED)}`, more])}
      FROM (
        SELECT ROW_DATA, APPLIED_TIMESTAMP${more && sql`, ROW_HASH, REASON`} FROM ${objectId(inUtilities(settings, QUARANTINE))}
        WHERE SOURCE = ${text(source.name)} AND (${raw(where)})
      ) q
    )`;
}

export function restored({ name, type }: Column): Sql {
  const kept = sql`GET(q.ROW_DATA, ${text(name)})::VARCHAR`;
  if (type.kind === "BINARY") return sql`TO_BINARY(${kept}, 'HEX')`;
  return sql`CAST(${isSemiStructured(type) ? sql`PARSE_JSON(${kept})` : kept} AS ${typeName(type)})`;
}
