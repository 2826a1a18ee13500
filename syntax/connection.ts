import type { DataType } from "./data-types";

/** One session on Snowflake or on the local target. Everything above it is the same for both. */
export interface Connection {
  /** Runs one statement or one scripting block. Rejects with a `SqlError` when the database refuses it. */
  execute(statement: string): Promise<Result>;
  /** Ends the session, and rolls back what it has not committed. */
  close(): Promise<void>;
}

export interface Result {
  readonly columns: readonly ResultColumn[];
  readonly rows: readonly (readonly Cell[])[];
}

export interface ResultColumn {
  readonly name: string;
  readonly type: DataType;
}

/**
 * A value as text that loses no digit and does not depend on the session's output formats.
 *
 * | Type | Text |
 * |---|---|
 * | NUMBER | `-4.50`, with the type's scale |
 * | FLOAT | The shortest text that reads back the same, or `NaN`, `inf`, `-inf` |
 * | BOOLEAN | `true`, `false` |
 * | DATE, TIME | `2026-01-31`, `23:59:59.25`; a fraction has no trailing zeros |
 * | TIMESTAMP_NTZ | `2026-01-31T23:59:59.25` |
 * | TIMESTAMP_LTZ, TIMESTAMP_TZ | The same, followed by the offset: `+01:00` |
 * | BINARY | Upper-case hex |
 * | VARIANT, OBJECT, ARRAY | JSON |
 */
export type Cell = string | null;

/** The database refused a statement. */
export class SqlError extends Error {
  constructor(
    message: string,
    /** Snowflake's six digits, such as `091421`, or the number of a user's exception, such as `-20001`. */
    readonly code = "001003",
    readonly sqlState = "42000",
  ) {
    super(message);
  }
}

/** Each row as an object keyed by column name. */
export function records({ columns, rows }: Result): Record<string, Cell>[] {
  return rows.map((row) => Object.fromEntries(columns.map(({ name }, index) => [name, row[index] ?? null])));
}
