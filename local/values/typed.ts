import type { Cell } from "../../syntax/connection";
import type { DataType, TypeKind } from "../../syntax/data-types";
import { MARK } from "./json/stored";
import { once, unlessNull } from "../../common/duckdb-sql";

/** A DuckDB expression, and the Snowflake type of its value. */
export interface Typed {
  /** Safe to use as an operand. It has the type's storage type, but a whole number may be of any integer type. */
  readonly sql: string;
  readonly type: DataType;
  /** The value, where it is known without running anything. */
  readonly constant?: Cell;
  /** A bare `NULL`, which takes whatever type its place asks for. */
  readonly untyped?: true;
}

/** What a value can depend on, besides its arguments. */
export interface ValueContext {
  /** Session parameters by upper-case name. One that is absent has Snowflake's default. */
  readonly parameters: ReadonlyMap<string, string>;
  /** When the statement started. */
  readonly now: Date;
}

export interface SortKey {
  readonly value: Typed;
  readonly descending: boolean;
  /** Left out, nulls sort as the greatest value. */
  readonly nullsFirst?: boolean;
}

export interface Window {
  readonly partitionBy: readonly Typed[];
  readonly orderBy: readonly SortKey[];
  /** As DuckDB spells it: `ROWS BETWEEN 1 PRECEDING AND CURRENT ROW`. Left out, the function's default applies. */
  readonly frame?: string;
}

/** What a call has besides its arguments. `COUNT(*)` is a call without arguments. */
export interface CallClauses {
  readonly distinct?: boolean;
  readonly withinGroup?: readonly SortKey[];
  readonly ignoreNulls?: boolean;
  readonly over?: Window;
}

const STORAGE: Readonly<Record<Exclude<TypeKind, "NUMBER">, string>> = {
  VARCHAR: "VARCHAR",
  BINARY: "BLOB",
  FLOAT: "DOUBLE",
  BOOLEAN: "BOOLEAN",
  DATE: "DATE",
  TIME: "TIME",
  TIMESTAMP_NTZ: "TIMESTAMP",
  // Both zoned types hold UTC, so nothing depends on DuckDB's own time zone.
  TIMESTAMP_LTZ: "TIMESTAMP",
  TIMESTAMP_TZ: "STRUCT(utc TIMESTAMP, minutes INTEGER)",
  VARIANT: "VARCHAR",
  OBJECT: "VARCHAR",
  ARRAY: "VARCHAR",
};

/** The DuckDB type of a column that holds this Snowflake type. */
export function storageType(type: DataType): string {
  return type.kind === "NUMBER" ? `DECIMAL(${type.precision},${type.scale})` : STORAGE[type.kind];
}

/** What to compare or partition by: two zoned times are equal when they are the same instant. */
export function comparable({ sql, type }: Typed): string {
  return type.kind === "TIMESTAMP_TZ" ? `struct_extract(${sql}, 'utc')` : sql;
}

/** What to order by. Variants that hold numbers are in numeric order, ahead of all others. */
export function sortable(value: Typed): string {
  if (value.type.kind !== "VARIANT") return comparable(value);
  return once([value.sql], (stored) => {
    const number = `TRY_CAST(regexp_replace(${stored}, '^"${MARK}[NF]([^"|]*).*', '\\1') AS DOUBLE)`;
    return unlessNull([stored], `{number: coalesce(${number}, CAST('inf' AS DOUBLE)), text: rtrim(${stored}, '"')}`);
  });
}

/** The list that follows `ORDER BY`. */
export function sortKeys(keys: readonly SortKey[]): string {
  return keys
    .map(({ value, descending, nullsFirst = descending }) => {
      return `${sortable(value)} ${descending ? "DESC" : "ASC"} NULLS ${nullsFirst ? "FIRST" : "LAST"}`;
    })
    .join(", ");
}
