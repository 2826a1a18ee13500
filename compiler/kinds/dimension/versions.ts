// Several satellites as one history. Each gives only its changes. These are stacked and sorted once by key and time, and
// each value is carried on from the last row that had it. No satellite is joined to another, so the work grows only as
// the rows do.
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

interface StackedValue extends NamedValue {
  /** Its strand's number. */
  readonly part: number;
  readonly alias: Sql;
}

const BY_INSTANT = sql`PARTITION BY hash_key ORDER BY applied`;
const BY_ROW = sql`${BY_INSTANT}, part`;

/** Common tables that end in `versions`: `hash_key`, `applied`, `ended`, and all strands' values from `value_1` on. */
export function versionsOf(context: Context, strands: readonly Strand[]): Sql {
  const values = strands
    .flatMap((strand, index) => strand.values.map((value) => ({ ...value, part: index + 1 })))
    .map((value, index) => ({ ...value, alias: sql`value_${index + 1}` }));
  const last = (value: Sql): Sql =>
    sql`LAST_VALUE(${value}) IGNORE NULLS OVER (${BY_ROW} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)`;
  const carried = values.map(
    ({ part, alias }) => sql`
      IFF(${last(sql`IFF(part = ${part}, r.${alias} IS NULL, NULL)`)},
        NULL, ${last(sql`r.${alias}`)}) AS ${alias}`,
  );
  return sql`
    WITH changes AS (
      ${unionAll(strands.map(({ satellite }, index) => changesOf(context, satellite, index + 1, values)))}
    ),
    -- Each satellite's latest values, nulls included, at a key's first instant and at the last change of any.
    versions AS (
      SELECT hash_key, applied, LEAD(IFF(is_change, applied, NULL)) IGNORE NULLS OVER (${BY_ROW}) AS ended,
        ${join(carried, ",\n")}
      FROM changes r
      QUALIFY ended IS DISTINCT FROM applied AND (is_change OR ROW_NUMBER() OVER (${BY_ROW}) = 1)
    )`;
}

/** One satellite's changes after its corrections, and its first version. That is no change if all its values are null. */
function changesOf(context: Context, satellite: Satellite, part: number, all: readonly StackedValue[]): Sql {
  const own = all.filter((value) => value.part === part);
  const corrected = [
    sql`${columnOf("t", satellite.hashKey)} AS hash_key`,
    sql`${appliedTime("t", satellite)} AS applied`,
    ...own.map((value) => sql`MAX_BY(${value.sql}, ${columnOf("t", satellite.audit.loaded)}) AS ${value.alias}`),
  ];
  const differs = own.map(({ alias }) => sql`${alias} IS DISTINCT FROM LAG(${alias}) OVER (${BY_INSTANT})`);
  const shown = all.map((value) =>
    own.includes(value) ? value.alias : sql`NULL::${typeName(value.type)} AS ${value.alias}`,
  );
  return sql`
    SELECT ${list([sql`hash_key`, sql`applied`, sql`${part} AS part`, ...shown])},
      ${own.length > 0 ? or(differs) : sql`FALSE`} AS is_change
    FROM (
      SELECT ${list(corrected)}
      FROM ${context.table(satellite)} t
      GROUP BY 1, 2
    )
    QUALIFY is_change OR LAG(applied) OVER (${BY_INSTANT}) IS NULL`;
}
