import { list, sql, type Sql } from "../sql";
import type { Column, Hub, Link, Satellite } from "../vault";

/** In the table of touched subjects: the first snapshot date that their changes concern. */
export const SINCE = "DV_SINCE";

export type Input = Hub | Link | Satellite;

/** What a PIT or a bridge holds. Its table, its dynamic table and its loader are all made from this. */
export interface Content {
  readonly columns: readonly Column[];
  /** The columns that say what a row is about: a PIT's key, or the link keys of a path. */
  readonly subject: readonly string[];
  /** The columns that tell apart the rows of one subject and date, if it has several. They may be null. */
  readonly childKeys?: readonly string[];
  readonly inputs: readonly Input[];
  /**
   * A query for the subjects whose snapshots must be computed, each with `SINCE`.
   * @param changes A query for the changed rows of an input: `hash_key` and `since`.
   */
  touched(changes: (input: Input) => Sql): Sql;
  /** A query for `columns`, on each date of `calendar`. */
  rows(calendar: Sql, only?: Selection): Sql;
  /** The same rows, in the form that a dynamic table refreshes with least work, if that is another. */
  incrementalRows?(calendar: Sql): Sql;
  /**
   * A query for a snapshot's rows once they have taken in newer satellite rows, which needs no history.
   * Without it, any such row makes its subject a touched one.
   * @param isNews Holds for those rows of a satellite `i`.
   */
  advance?(snapshot: Sql, isNews: (satellite: Satellite) => Sql): Sql;
}

/** The part of the rows that one run of a loader computes. */
export interface Selection {
  /** The table that `touched` has filled. */
  readonly touched: Sql;
  /** Rows with a later load time are left to the next run. */
  readonly loadedBy: Sql;
}

/** `LEAST` or `GREATEST`, of however few values. */
export function extreme(name: Sql, values: readonly Sql[]): Sql {
  return values.length === 1 ? list(values) : sql`${name}(${list(values)})`;
}
