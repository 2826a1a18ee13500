// How a table's loader tells the rows of closed editions from the others, and reads them.
import { CHECK_PREFIX } from "../quality/model";
import { quarantinedRows } from "../quarantined-rows";
import type { Settings } from "../settings";
import { and, expression, id, objectId, or, sql, text, unionAll, type Sql } from "../sql";
import type { Staging } from "../staging";
import type { LoadedTable } from "../vault";
import { earlierReadings, isOfEdition, rowHash, type Edition } from "./editions";
import { HELD_FOR, NEVER_PASSED, NOTHING, REFUSED, type Reading } from "./reading";

export class EarlierRows {
  private readonly readings: ReturnType<typeof earlierReadings>;

  constructor(
    private readonly settings: Settings,
    private readonly staging: Staging,
    private readonly table: LoadedTable,
  ) {
    this.readings = earlierReadings(staging.editions, table.table);
  }

  /** Holds for the rows of the staging view, or of a stream on it, that the table reads as the model says today. */
  get isOfToday(): Sql {
    return this.isOfNone((edition) => id(this.staging.editionHash(edition).name));
  }

  /**
   * The other rows of the source's table, with the staging view's columns. Undefined if the table takes none.
   * `shownBy` is a stream that must show them.
   */
  query(shownBy?: Sql): Sql | undefined {
    const { source } = this.staging;
    if (source.origin.kind !== "table") return undefined;
    const isShown = (edition: Edition): Sql | undefined =>
      shownBy &&
      sql`${rowHash(source, edition)} IN (SELECT ${id(this.staging.editionHash(edition).name)} FROM ${shownBy})`;
    const queries = this.queries(objectId(source.origin.table), (reading) => reading, isShown);
    return queries.length > 0 ? unionAll(queries) : undefined;
  }

  /** Stages `rows`, which have the columns of the source's table, each by the reading of its edition. */
  stage(rows: Sql, adapt: (reading: Reading) => Reading): Sql {
    const isOfToday = this.isOfNone((edition) => rowHash(this.staging.source, edition));
    const today = this.staging.query(sql`(SELECT * FROM ${rows} WHERE ${isOfToday})`, { cast: false, isReplay: true });
    return unionAll([today, ...this.queries(rows, adapt)]);
  }

  private isOfNone(hash: (edition: Edition) => Sql): Sql {
    const editions = this.readings.flatMap((earlier) => earlier.editions);
    return and(editions.map((edition) => sql`NOT ${this.isOf(edition, hash(edition))}`));
  }

  private queries(
    rows: Sql,
    adapt: (reading: Reading) => Reading,
    also?: (edition: Edition) => Sql | undefined,
  ): Sql[] {
    return this.readings.flatMap(({ reading, editions }, index) => {
      const [oldest] = editions;
      if (!oldest || reading.where === NOTHING.where) return [];
      const isTheirs = or(
        editions.map((edition) => and([this.isOf(edition, rowHash(this.staging.source, edition)), also?.(edition)])),
      );
      const since = this.readings.slice(index).map((later) => later.reading[REFUSED]);
      const neverPassed =
        since.every((each) => each !== undefined) && [...new Set(since)].map(expression).join(" AND ");
      const adapted = adapt({ ...reading, [NEVER_PASSED]: neverPassed || "FALSE" });
      const theirs = sql`
        (
          SELECT * FROM ${rows}
          WHERE ${isTheirs}
        )`;
      if (!(REFUSED in adapted)) return this.staging.queryAsEarlier(theirs, this.table, adapted);
      const withReason = { ...adapted, [HELD_FOR]: '"DV$HELD_FOR"' };
      return this.staging.queryAsEarlier(this.withReasons(theirs, oldest), this.table, withReason);
    });
  }

  /** Adds the check for which any table holds a row. Columns that have come or gone since the edition do not count. */
  private withReasons(rows: Sql, edition: Edition): Sql {
    const { source } = this.staging;
    const columns = edition.columns.filter(({ name }) => source.columns.some((each) => each.name === name));
    const hash = rowHash(source, { ...edition, columns });
    const isByCheck = String(sql`STARTSWITH(REASON, ${text(CHECK_PREFIX)})`);
    return sql`
      (
        SELECT * FROM ${rows} r
        LEFT JOIN (
          SELECT ${hash} AS "DV$HELD", MIN("DV$REASON") AS "DV$HELD_FOR"
          FROM ${quarantinedRows(this.settings, source, columns, isByCheck, sql`q.REASON AS "DV$REASON"`)}
          GROUP BY 1
        ) h ON h."DV$HELD" = ${hash}
      )`;
  }

  private isOf(edition: Edition, hash: Sql): Sql {
    return isOfEdition(this.settings, this.staging.source, edition, hash);
  }
}
