// With `recordSource: {column}`, a stored row takes its record source from the row of the batch that it stands for.
import { VARCHAR } from "../../syntax/data-types";
import { convert } from "../hashing/value-text";
import { deliveryOrder, isChained } from "../layout";
import { lines, list, Sql, sql, text } from "../sql";
import { runText } from "./frame";
import type { Load } from "./load";

/** That of a row of the batch `b`, unless the run gives one for all. Undefined if the source has one for all its rows. */
export function ownRecordSource(load: Load): Sql | undefined {
  const { recordSourceColumn: column, recordSource, origin } = load.source;
  if (!column) return undefined;
  const version = origin.kind === "query" && sql` || ${text(recordSource.slice(recordSource.lastIndexOf(":")))}`;
  const own = sql`NULLIF(${convert(load.stagedValue(column), VARCHAR)}, '')${version}`;
  return sql`COALESCE(${runText("recordSource")}, ${own}, :record_source)`;
}

/** Orders the rows of the batch that say the same of one instant. The first gives its record source, `own`. */
export function winnerFirst(load: Load, own: Sql): Sql {
  const { target } = load.step;
  const rank = "source" in target && !isChained(target) && (target.source.orderBy ?? deliveryOrder(target));
  return list([rank && sql`${load.staged(rank)} DESC NULLS LAST`, own]);
}

export interface StagedKeys {
  /** The timeline's key in the batch `b`. */
  readonly stagedKey: Sql;
  readonly usable: Sql;
}

/**
 * For rows that follow from decisions, and are at `key` and `applied`.
 * A key that a full extract lacks takes the extract's record source.
 */
export function decidedRecordSource(
  load: Load,
  { stagedKey, usable }: StagedKeys,
  key: Sql,
  applied: Sql,
): { readonly value?: Sql; readonly joins?: Sql } {
  const own = ownRecordSource(load);
  if (!own) return {};
  const rows = sql`${load.applied} AS applied, MIN(${own}) AS origin FROM ${load.batch} b WHERE ${usable}`;
  const isFull = load.source.extract === "full";
  return {
    value: sql`COALESCE(of_row.origin, ${isFull && sql`of_extract.origin, `}:record_source)`,
    joins: new Sql(
      `\n${
        lines([
          sql`
        LEFT JOIN (
          SELECT ${stagedKey} AS hash_key, ${rows}
          GROUP BY ${stagedKey}, ${load.applied}
        ) of_row ON of_row.hash_key = ${key} AND of_row.applied = ${applied}`,
          isFull &&
            sql`
          LEFT JOIN (
            SELECT ${rows}
            GROUP BY ${load.applied}
          ) of_extract ON of_extract.applied = ${applied}`,
        ]).layout
      }`,
    ),
  };
}
