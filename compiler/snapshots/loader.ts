// The task of a PIT or bridge. It reads history only for the subjects that need it, and carries the last snapshot on.
import { DATE, INTEGER, TIMESTAMP_NTZ, VARCHAR } from "../../syntax/data-types";
import { RECONCILIATION, SNAPSHOTS } from "../bookkeeping";
import type { Context } from "../context";
import { STAMP_COLUMNS, loaderBlock, stamp } from "../loaders/frame";
import { inUtilities, inVault } from "../names";
import type { LoadStep } from "../plan";
import { and, id, lines, list, objectId, sql, text, unionAll, type Sql } from "../sql";
import type { Bridge, ObjectName, Pit, SnapshotTable } from "../vault";
import {
  SNAPSHOT_DATE,
  calendar,
  date,
  holds,
  isSnapshotDate,
  keptFrom,
  lastDay,
  latestDate,
  nextDate,
} from "./calendar";
import { changesIn, isNews } from "./changes";
import { SINCE, extreme, type Content } from "./content";
import { contentOf, definitionOf } from "./plan";

export type SnapshotStep = Extract<LoadStep, { type: "pit" | "bridge" }>;

const VARIABLES = {
  final_day: DATE,
  newest: DATE,
  loaded_by: TIMESTAMP_NTZ,
  input_rows: INTEGER,
  snapshot_rows: INTEGER,
  build_number: INTEGER,
  built_definition: VARCHAR,
  built_newest: DATE,
  built_loaded_by: TIMESTAMP_NTZ,
  built_input_rows: INTEGER,
  built_snapshot_rows: INTEGER,
  advanced_to: DATE,
  late_from: DATE,
  duplicates: INTEGER,
};

const DAY = id(SNAPSHOT_DATE);

export function snapshotLoader(context: Context, step: SnapshotStep): string {
  return new SnapshotLoader(context, step).block();
}

class SnapshotLoader {
  private readonly target: Pit | Bridge;
  private readonly content: Content;
  private readonly scratch: ObjectName;
  private readonly touched: Sql;
  private readonly builds: Sql;

  constructor(
    private readonly context: Context,
    private readonly step: SnapshotStep,
  ) {
    this.target = step.target;
    this.content = contentOf(context, step.target);
    this.scratch = inUtilities(context.settings, `TMP_${step.target.table}`);
    this.touched = objectId(this.scratch);
    this.builds = objectId(inUtilities(context.settings, SNAPSHOTS));
  }

  block(): string {
    const { context, step, target, content } = this;
    const definition = text(definitionOf(target, content));
    const latestDates = target.tables.map(({ cadence }) => latestDate(cadence, sql`final_day`));
    const subject = content.subject.map((name) => ({ name, type: context.hashing.type }));
    const work = sql`
      final_day := ${lastDay(target, sql`load_timestamp`)};
      newest := ${extreme(sql`GREATEST`, latestDates)};

      ${this.compareWithLastBuild(definition)}

      IF (newest >= ${date(target.from)} AND (built_newest IS NULL OR built_newest < newest OR staged > 0)) THEN
        ${this.findTouched()}

        ${this.insertRows()}

        ${this.requireNoDuplicates()}

        ${this.dropOldSnapshots()}
        INSERT INTO ${this.builds} (TARGET, BUILD_NUMBER, LOAD_TIMESTAMP,
          DEFINITION, NEWEST_SNAPSHOT, INPUT_LOADED_BY, INPUT_ROWS, SNAPSHOT_ROWS)
        SELECT ${text(target.table)}, COALESCE(:build_number, 0) + 1, :load_timestamp,
          ${definition}, :newest, :loaded_by, :input_rows, SUM(row_count)
        ${this.fromRowCounts()};
      END IF;`;
    const scratch = [{ name: this.scratch, columns: [...subject, { name: SINCE, type: DATE }] }];
    return loaderBlock({ settings: context.settings, step, variables: VARIABLES, scratch, work });
  }

  private table({ table }: { readonly table: string }): Sql {
    return objectId(inVault(this.context.settings, table));
  }

  /** In FROM, since Snowflake refuses INTO after a subquery in the select list. */
  private fromRowCounts(): Sql {
    return sql`
      FROM (
        ${unionAll(this.target.tables.map((table) => sql`SELECT COUNT(*) AS row_count FROM ${this.table(table)}`))}
      )`;
  }

  private isSameSubject(): Sql {
    return and(this.content.subject.map((name) => sql`t.${id(name)} = s.${id(name)}`));
  }

  private compareWithLastBuild(definition: Sql): Sql {
    const counts = this.content.inputs.flatMap((input) => [
      sql`SELECT COUNT(*) AS stored, MAX(${id(input.audit.loaded)}) AS loaded, 0 AS fresh FROM ${this.table(input)}`,
      sql`SELECT 0, NULL, COUNT(*) FROM ${this.table(input)} WHERE ${id(input.audit.loaded)} > :built_loaded_by`,
    ]);
    return sql`
      -- What the last build saw, and what has been loaded since.
      SELECT BUILD_NUMBER, DEFINITION, NEWEST_SNAPSHOT, INPUT_LOADED_BY, INPUT_ROWS, SNAPSHOT_ROWS
      INTO :build_number, :built_definition, :built_newest, :built_loaded_by, :built_input_rows, :built_snapshot_rows
      FROM ${this.builds}
      WHERE TARGET = ${text(this.target.table)}
      ORDER BY BUILD_NUMBER DESC
      LIMIT 1;
      SELECT SUM(stored), MAX(loaded), SUM(fresh) INTO :input_rows, :loaded_by, :staged
      FROM (
        ${unionAll(counts)}
      );
      SELECT SUM(row_count) INTO :snapshot_rows
      ${this.fromRowCounts()};

      -- Start again if the definition has changed, or if rows came or went without a later load time to show for it.
      IF (NOT COALESCE(built_definition = ${definition}
        AND built_newest <= newest
        AND built_input_rows = input_rows - staged
        AND built_snapshot_rows = snapshot_rows, FALSE)) THEN
        ${lines(this.target.tables.map((table) => sql`DELETE FROM ${this.table(table)};`))}
        built_newest := NULL;
        built_loaded_by := NULL;
        staged := input_rows;
        snapshot_rows := 0;
      END IF;`;
  }

  private findTouched(): Sql {
    const deleteFrom = (table: SnapshotTable): Sql => sql`
      DELETE FROM ${this.table(table)} s USING ${this.touched} t
      WHERE ${this.isSameSubject()}
        AND s.${DAY} >= t.${id(SINCE)} AND s.${DAY} >= :late_from;
      snapshot_rows := snapshot_rows - SQLROWCOUNT;`;
    const nextDates = this.target.tables.map(({ cadence }) => nextDate(cadence, sql`built_newest`));
    return sql`
      advanced_to := ${this.content.advance ? extreme(sql`LEAST`, nextDates) : sql`built_newest`};

      -- Whose snapshots must be computed, and from which date.
      INSERT INTO ${this.touched}
      ${this.content.touched((input) => changesIn(input, this.table(input), this.target.from))};

      -- Late rows and corrections reach into stored snapshots.
      SELECT MIN(${id(SINCE)}) INTO :late_from FROM ${this.touched} WHERE ${id(SINCE)} >= ${date(this.target.from)};
      IF (late_from <= built_newest) THEN
        ${lines(this.target.tables.map(deleteFrom))}
      END IF;`;
  }

  /** The rows of one snapshot date, from the first table that holds it. */
  private snapshotOn(day: Sql): Sql {
    const { tables } = this.target;
    const holders = tables[0]?.cadence === "day" ? tables.slice(0, 1) : tables;
    return unionAll(
      holders.map((table, index) => {
        const notBefore = holders.slice(0, index).map(({ cadence }) => sql`NOT (${isSnapshotDate(cadence, day)})`);
        return sql`SELECT * FROM ${this.table(table)} WHERE ${and([sql`${DAY} = ${day}`, ...notBefore])}`;
      }),
    );
  }

  private insertRows(): Sql {
    const { target, content } = this;
    const names = content.columns.map(({ name }) => name);
    const columns = list(names.map(id));
    const dates = calendar(target, target.tables, sql`:final_day`);
    const last = this.snapshotOn(sql`:built_newest`);
    const rows = sql`
      SELECT * FROM (
        ${content.rows(dates, { touched: this.touched, loadedBy: sql`:loaded_by` })}
      )
      UNION ALL
      -- For all others, each new date carries the last snapshot on.
      SELECT ${list(names.map((name) => (name === SNAPSHOT_DATE ? sql`c.${DAY}` : sql`s.${id(name)}`)))}
      FROM (
        ${content.advance?.(last, isNews) ?? last}
      ) s
      LEFT JOIN ${this.touched} t ON ${this.isSameSubject()}
      CROSS JOIN (
        ${dates}
      ) c
      WHERE c.${DAY} > :built_newest AND t.${id(SINCE)} IS NULL`;
    const [only] = target.tables;
    const flag = ({ cadence }: SnapshotTable): Sql => id(`DV_IS_${cadence.toUpperCase()}`);
    if (only && target.tables.length === 1) {
      return sql`
        INSERT INTO ${this.table(only)} (${columns})
        ${rows};
        inserted := SQLROWCOUNT;`;
    }
    const branches = target.tables.map(
      (table) => sql`
        WHEN ${flag(table)} THEN INTO ${this.table(table)} (${columns})
        VALUES (${columns})`,
    );
    const flags = target.tables.map((table) => sql`${holds(table, DAY, sql`:final_day`)} AS ${flag(table)}`);
    return sql`
      INSERT ALL
        ${lines(branches)}
      SELECT ${list([sql`*`, ...flags])}
      FROM (
        ${rows}
      );
      SELECT SUM(row_count) - :snapshot_rows INTO :inserted
      ${this.fromRowCounts()};`;
  }

  private requireNoDuplicates(): Sql {
    const { context, step, content } = this;
    return sql`
      SELECT COUNT(*) INTO :duplicates
      FROM (
        SELECT 1
        FROM (
          ${this.snapshotOn(sql`:newest`)}
        ) s
        JOIN ${this.touched} t ON ${this.isSameSubject()}
        GROUP BY ${list(content.subject.map((name) => sql`s.${id(name)}`))}
        HAVING COUNT(*) > 1
      );
      IF (duplicates > 0) THEN
        reason := 'RECONCILIATION';
        problem := 'RECONCILIATION failed: ' || duplicates || ' row(s) would be stored twice in the snapshot of '
          || TO_VARCHAR(newest, 'YYYY-MM-DD') || '. dv audit finds the keys that the vault holds twice.';
        RAISE refused;
      END IF;
      INSERT INTO ${objectId(inUtilities(context.settings, RECONCILIATION))} (${STAMP_COLUMNS},
        CHECK_NAME, ROWS_CHECKED, ROWS_FOUND, PASSED)
      SELECT ${stamp(step)}, 'DUPLICATES', :inserted, :duplicates, :duplicates = 0;`;
  }

  private dropOldSnapshots(): Sql {
    return lines(
      this.target.tables.map(
        (table) =>
          table.keep !== undefined &&
          sql`DELETE FROM ${this.table(table)} WHERE ${DAY} < ${keptFrom(table.cadence, table.keep, sql`:final_day`)};`,
      ),
    );
  }
}
