// Several satellites as one history. Their rows are stacked and sorted by key and time, and each value is carried on
// from the last row that had it. No satellite is joined to another, so the work grows only as the rows do.
import type { Context } from "../../context";
import type { NamedValue } from "../../hashing";
import { columnOf, join, list, or, sql, typeName, unionAll, type Sql } from "../../sql";
import type { Satellite } from "../../vault";
import { appliedTime } from "../../views";

/** A satellite, with the values to take from its row `t`. */
export interface Strand {
  readonly satellite: Satellite;
  readonly values: readonly NamedValue[];
}

const BY_ROW = sql`PARTITION BY hash_key ORDER BY applied, loaded, part`;
const BY_INSTANT = sql`PARTITION BY hash_key ORDER BY applied`;

/** Common tables that end in `versions`: `hash_key`, `applied`, `ended`, and all strands' values from `value_1` on. */
export function versionsOf(context: Context, strands: readonly Strand[]): Sql {
  const values = strands
    .flatMap((strand, index) => strand.values.map((value) => ({ ...value, part: index + 1 })))
    .map((value, index) => ({ ...value, alias: sql`value_${index + 1}` }));
  const rowsOf = ({ satellite }: Strand, part: number): Sql => sql`
    SELECT ${list([
      sql`${columnOf("t", satellite.hashKey)} AS hash_key`,
      sql`${appliedTime("t", satellite)} AS applied`,
      sql`${columnOf("t", satellite.audit.loaded)} AS loaded`,
      sql`${part} AS part`,
      ...values.map(
        (value) => sql`${value.part === part ? value.sql : sql`NULL::${typeName(value.type)}`} AS ${value.alias}`,
      ),
    ])}
    FROM ${context.table(satellite)} t`;
  const last = (value: Sql): Sql =>
    sql`LAST_VALUE(${value}) IGNORE NULLS OVER (${BY_ROW} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)`;
  const carried = values.map(
    ({ part, alias }) => sql`
      IFF(${last(sql`IFF(part = ${part}, r.${alias} IS NULL, NULL)`)},
        NULL, ${last(sql`r.${alias}`)}) AS ${alias}`,
  );
  const changed = values.map(({ alias }) => sql`${alias} IS DISTINCT FROM LAG(${alias}) OVER (${BY_INSTANT})`);

  return sql`
    WITH stacked AS (
      ${unionAll(strands.map((strand, index) => rowsOf(strand, index + 1)))}
    ),
    -- Each satellite's latest values, nulls included. An instant's last row has seen all its corrections.
    states AS (
      SELECT hash_key, applied,
        ${join(carried, ",\n")}
      FROM stacked r
      QUALIFY applied IS DISTINCT FROM LEAD(applied) OVER (${BY_ROW})
    ),
    changed AS (
      SELECT * FROM states
      QUALIFY ${or([sql`LAG(applied) OVER (${BY_INSTANT}) IS NULL`, ...changed])}
    ),
    versions AS (
      SELECT *, LEAD(applied) OVER (${BY_INSTANT}) AS ended FROM changed
    )`;
}
