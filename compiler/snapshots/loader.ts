// The task of a PIT or bridge. It reads history only for the subjects that need it, and carries the last snapshot on.
import { BOOLEAN, DATE, INTEGER } from "../../syntax/data-types";
import type { Context } from "../context";
import { loaderBlock } from "../loaders/frame";
import { NOTHING_TO_DO } from "../loaders/reading";
import { unlessSettled } from "../loaders/settled";
import { inUtilities } from "../names";
import type { LoadStep } from "../plan";
import { and, id, lines, list, objectId, paragraphs, sql, unionAll, type Sql } from "../sql";
import type { Bridge, ObjectName, Pit, SnapshotTable } from "../vault";
import { BUILD_VARIABLES, Builds } from "./builds";
import { SNAPSHOT_DATE, calendarUpTo, date, holds, isSnapshotDate, keptFrom, lastDay, newestDate } from "./calendar";
import { changesIn, isNews } from "./changes";
import { SINCE, type Content } from "./content";
import { unlessResting } from "./timers";

export type SnapshotStep = Extract<LoadStep, { target: Pit | Bridge }>;

const DAY = id(SNAPSHOT_DATE);

export function snapshotLoader(context: Context, step: SnapshotStep, root: string): string {
  return new SnapshotLoader(context, step).block(root);
}

class SnapshotLoader {
  private readonly target: Pit | Bridge;
  private readonly content: Content;
  private readonly scratch: ObjectName;
  private readonly touched: Sql;
  private readonly builds: Builds;

  constructor(
    private readonly context: Context,
    private readonly step: SnapshotStep,
  ) {
    this.target = step.target;
    this.content = step.target.kind.content(context, step.target);
    this.scratch = inUtilities(context.settings, `TMP_${step.target.table}`);
    this.touched = objectId(this.scratch);
    this.builds = new Builds(context, step.target, this.content);
  }

  block(root: string): string {
    const { context, step, target, content, builds } = this;
    const subject = content.subject.map((name) => ({ name, type: context.hashing.type }));
    return loaderBlock({
      settings: context.settings,
      step,
      root,
      variables: {
        ...BUILD_VARIABLES,
        inserted: INTEGER,
        late_from: DATE,
        is_late: BOOLEAN,
        final_day: [DATE, lastDay(target, sql`load_timestamp`)],
        newest: [DATE, newestDate(target, sql`load_timestamp`)],
      },
      checkForWork: sql`
        ${unlessResting(target)}
        ${unlessSettled(context, step)}
        ${builds.compareWithLast()}
        IF (is_idle AND can_go_on) THEN ${NOTHING_TO_DO} END IF;`,
      log: { inserted: sql`:inserted`, checks: ["DUPLICATES"], checked: sql`:inserted` },
      scratch: [{ name: this.scratch, columns: [...subject, { name: SINCE, type: DATE }] }],
      work: sql`
        ${builds.startAgainIfNeeded()}

        IF (newest >= ${date(target.from)}) THEN
          ${paragraphs([this.findTouched(), this.insertRows(), this.requireNoDuplicates(), this.dropOldSnapshots(), builds.note()])}
        END IF;`,
    });
  }

  private isSameSubject(): Sql {
    return and(this.content.subject.map((name) => sql`t.${id(name)} = s.${id(name)}`));
  }

  private findTouched(): Sql {
    const deleteFrom = (table: SnapshotTable): Sql => sql`
      DELETE FROM ${this.context.table(table)} s USING ${this.touched} t
      WHERE ${this.isSameSubject()}
        AND s.${DAY} >= t.${id(SINCE)} AND s.${DAY} >= :late_from;
      snapshot_rows := snapshot_rows - SQLROWCOUNT;`;
    return sql`
      -- Whose snapshots must be computed, and from which date.
      INSERT INTO ${this.touched}
      ${this.content.touched((input) => changesIn(input, this.context.table(input), this.target.from))};

      -- Late rows and corrections reach into stored snapshots.
      SELECT MIN(${id(SINCE)}), MIN(${id(SINCE)}) <= :built_newest INTO :late_from, :is_late
      FROM ${this.touched} WHERE ${id(SINCE)} >= ${date(this.target.from)};
      IF (is_late) THEN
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
        return sql`SELECT * FROM ${this.context.table(table)} WHERE ${and([sql`${DAY} = ${day}`, ...notBefore])}`;
      }),
    );
  }

  private insertRows(): Sql {
    const { target, content } = this;
    const names = content.columns.map(({ name }) => name);
    const columns = list(names.map(id));
    const dates = calendarUpTo(target, sql`:final_day`);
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
        INSERT INTO ${this.context.table(only)} (${columns})
        ${rows};
        inserted := SQLROWCOUNT;`;
    }
    const branches = target.tables.map(
      (table) => sql`
        WHEN ${flag(table)} THEN INTO ${this.context.table(table)} (${columns})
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
      ${this.builds.fromRowCounts()};`;
  }

  private requireNoDuplicates(): Sql {
    const { content } = this;
    return sql`
      SELECT OBJECT_CONSTRUCT('RECONCILIATION', 'RECONCILIATION failed: ' || COUNT(*) || ' row(s) would be stored twice in the snapshot of '
        || TO_VARCHAR(:newest, 'YYYY-MM-DD') || '. dv audit finds the keys that the vault holds twice.') INTO :findings
      FROM (
        SELECT 1
        FROM (
          ${this.snapshotOn(sql`:newest`)}
        ) s
        JOIN ${this.touched} t ON ${this.isSameSubject()}
        GROUP BY ${list([...content.subject, ...(content.childKeys ?? [])].map((name) => sql`s.${id(name)}`))}
        HAVING COUNT(*) > 1
      ) HAVING COUNT(*) > 0;`;
  }

  private dropOldSnapshots(): Sql {
    return lines(
      this.target.tables.map(
        (table) =>
          table.keep !== undefined &&
          sql`DELETE FROM ${this.context.table(table)} WHERE ${DAY} < ${keptFrom(table.cadence, table.keep, sql`:final_day`)};`,
      ),
    );
  }
}
