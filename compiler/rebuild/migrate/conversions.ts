// Stored values in another type.

import { formatDataType, isNumeric, isTemporal, type DataType } from "../../../syntax/data-types";
import { convert, type Value } from "../../hashing/value-text";
import { countWhere, sql, typeName, type Sql } from "../../sql";
import type { Obstacle } from "../work";

const isParsed = ({ type: from }: Value, to: DataType): boolean =>
  from.kind === "VARCHAR" && (isNumeric(to) || isTemporal(to) || to.kind === "BOOLEAN");

/** Null for a text that does not fit. */
export function tryConvert(value: Value, type: DataType): Sql {
  return isParsed(value, type) ? sql`TRY_CAST(${value.sql} AS ${typeName(type)})` : convert(value, type);
}

/** The values of `rows` that the new type cannot hold. Only those of a text can be counted. */
export function unconvertible(table: string, column: string, rows: Sql, value: Value, type: DataType): Obstacle {
  const what = `of its ${column} cannot become ${formatDataType(type)}.`;
  return {
    table,
    count: sql`SELECT ${countWhere(sql`${value.sql} IS NOT NULL AND ${tryConvert(value, type)} IS NULL`)} FROM ${rows}`,
    explain: (found) => `${found} value(s) ${what} Keep the type, or store the new one under a new name.`,
    ifItFails: `Some values ${what} Keep the type, or store the new one under a new name.`,
  };
}
