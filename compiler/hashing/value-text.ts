// How a value becomes text that loses nothing and is the same in every session.
import { formatDataType, isZoned, type DataType } from "../../syntax/data-types";
import { sql, typeName, type Sql } from "../sql";

export interface Value {
  readonly sql: Sql;
  readonly type: DataType;
}

export interface NamedValue extends Value {
  readonly name: string;
}

const NOT_FINITE = sql`WHEN 'NaN'::FLOAT THEN 'NaN' WHEN 'inf'::FLOAT THEN 'inf' WHEN '-inf'::FLOAT THEN '-inf'`;

export function valueText({ sql: value, type }: Value): Sql {
  switch (type.kind) {
    case "VARCHAR":
      // A column's collation would change what TRIM, REPLACE and UPPER do.
      return sql`COLLATE(${value}, '')`;
    case "NUMBER":
      return type.scale === 0 ? sql`TO_VARCHAR(${value})` : sql`RTRIM(RTRIM(TO_VARCHAR(${value}), '0'), '.')`;
    case "FLOAT":
      // Seventeen digits tell any two finite floats apart. For the others, the format prints only `#`.
      return sql`CASE ${value} ${NOT_FINITE} ELSE TO_VARCHAR(${value}, 'S9.0000000000000000EEEEE') END`;
    case "BOOLEAN":
      return sql`TO_VARCHAR(${value})`;
    case "BINARY":
      return sql`HEX_ENCODE(${value})`;
    case "DATE":
      return sql`TO_VARCHAR(${value}, 'YYYY-MM-DD')`;
    case "TIME":
      return sql`TO_VARCHAR(${value}, 'HH24:MI:SS.FF9')`;
    case "TIMESTAMP_NTZ":
    case "TIMESTAMP_LTZ":
    case "TIMESTAMP_TZ":
      return sql`TO_VARCHAR(${inUtc({ sql: value, type })}, 'YYYY-MM-DD HH24:MI:SS.FF9')`;
    case "VARIANT":
    case "OBJECT":
    case "ARRAY":
      return sql`TO_JSON(${value})`;
  }
}

/** A date or timestamp as a `TIMESTAMP_NTZ` in UTC. */
export function inUtc({ sql: value, type }: Value): Sql {
  if (type.kind === "TIMESTAMP_NTZ") return value;
  return type.kind === "DATE" ? sql`${value}::TIMESTAMP_NTZ` : sql`CONVERT_TIMEZONE('UTC', ${value})::TIMESTAMP_NTZ`;
}

/** A value in another type. A zoned time that loses its zone is taken in UTC, not in the session's zone. */
export function convert(value: Value, type: DataType): Sql {
  if (formatDataType(value.type) === formatDataType(type)) return value.sql;
  if (type.kind === "VARCHAR" && value.type.kind !== "VARCHAR")
    return sql`CAST(${valueText(value)} AS ${typeName(type)})`;
  const dropsZone = isZoned(value.type) && !isZoned(type);
  return sql`CAST(${dropsZone ? inUtc(value) : value.sql} AS ${typeName(type)})`;
}
