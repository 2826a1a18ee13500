// Each build of a PIT or bridge notes how far it got. The next one goes on from there, if the tables bear that out.
import { BOOLEAN, DATE, INTEGER, TIMESTAMP_NTZ, VARCHAR } from "../../syntax/data-types";
import { SNAPSHOTS } from "../bookkeeping";
import type { Context } from "../context";
import { inUtilities } from "../names";
import { id, lines, objectId, sql, text, unionAll, type Sql } from "../sql";
import type { Bridge, Pit } from "../vault";
import { nextDate } from "./calendar";
import { extreme, type Content } from "./content";
import { definitionOf } from "./plan";

export const BUILD_VARIABLES = {
  build_number: INTEGER,
  built_definition: VARCHAR,
  built_newest: DATE,
  built_loaded_by: TIMESTAMP_NTZ,
  built_input_rows: INTEGER,
  built_snapshot_rows: INTEGER,
  advanced_to: DATE,
  loaded_by: TIMESTAMP_NTZ,
  input_rows: INTEGER,
  snapshot_rows: INTEGER,
  can_go_on: BOOLEAN,
  is_idle: BOOLEAN,
};

export class Builds {
  private readonly record: Sql;
  private readonly definition: Sql;

  constructor(
    private readonly context: Context,
    private readonly target: Pit | Bridge,
    private readonly content: Content,
  ) {
    this.record = objectId(inUtilities(context.settings, SNAPSHOTS));
    this.definition = text(definitionOf(target, content));
  }

  /** Sets the variables, `staged` to the number of input rows loaded since, and `is_idle`. */
  compareWithLast(): Sql {
    const { target, content } = this;
    const nextDates = target.tables.map(({ cadence }) => nextDate(cadence, sql`NEWEST_SNAPSHOT`));
    const inputs = content.inputs.flatMap((input) => {
      const [table, loaded] = [this.context.table(input), id(input.audit.loaded)];
      return [
        sql`SELECT COUNT(*) AS stored, MAX(${loaded}) AS loaded, 0 AS fresh, 0 AS shown FROM ${table}`,
        sql`SELECT 0, NULL, COUNT(*), 0 FROM ${table} WHERE ${loaded} > :built_loaded_by`,
      ];
    });
    const snapshots = target.tables.map((table) => sql`SELECT 0, NULL, 0, COUNT(*) FROM ${this.context.table(table)}`);
    return sql`
      -- What the last build saw, and what has been loaded since.
      SELECT BUILD_NUMBER, DEFINITION, NEWEST_SNAPSHOT, INPUT_LOADED_BY, INPUT_ROWS, SNAPSHOT_ROWS,
        ${content.advance ? extreme(sql`LEAST`, nextDates) : sql`NEWEST_SNAPSHOT`}
      INTO :build_number, :built_definition, :built_newest, :built_loaded_by, :built_input_rows, :built_snapshot_rows,
        :advanced_to
      FROM ${this.record}
      WHERE TARGET = ${text(target.table)}
      ORDER BY BUILD_NUMBER DESC
      LIMIT 1;
      SELECT SUM(stored), MAX(loaded), SUM(fresh), SUM(shown),
        COALESCE(:built_definition = ${this.definition}
          AND :built_newest <= :newest
          AND :built_input_rows = SUM(stored) - SUM(fresh)
          AND :built_snapshot_rows = SUM(shown), FALSE),
        COALESCE(:built_newest = :newest AND SUM(fresh) = 0, FALSE)
      INTO :input_rows, :loaded_by, :staged, :snapshot_rows, :can_go_on, :is_idle
      FROM (
        ${unionAll([...inputs, ...snapshots])}
      );`;
  }

  startAgainIfNeeded(): Sql {
    return sql`
      -- Start again if the definition has changed, or if rows came or went without a later load time to show for it.
      IF (NOT can_go_on) THEN
        ${lines(this.target.tables.map((table) => sql`DELETE FROM ${this.context.table(table)};`))}
        built_newest := NULL;
        built_loaded_by := NULL;
        advanced_to := NULL;
        staged := input_rows;
        snapshot_rows := 0;
      END IF;`;
  }

  note(): Sql {
    return sql`
      INSERT INTO ${this.record} (TARGET, BUILD_NUMBER, LOAD_TIMESTAMP,
        DEFINITION, NEWEST_SNAPSHOT, INPUT_LOADED_BY, INPUT_ROWS, SNAPSHOT_ROWS)
      SELECT ${text(this.target.table)}, COALESCE(:build_number, 0) + 1, :load_timestamp,
        ${this.definition}, :newest, :loaded_by, :input_rows, SUM(row_count)
      ${this.fromRowCounts()};`;
  }

  /** In FROM, since Snowflake refuses INTO after a subquery in the select list. */
  fromRowCounts(): Sql {
    return sql`
      FROM (
        ${unionAll(this.target.tables.map((table) => sql`SELECT COUNT(*) AS row_count FROM ${this.context.table(table)}`))}
      )`;
  }
}
