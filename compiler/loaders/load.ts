// One loader in the making: the batch that it reads, its scratch tables, and the audit values that it writes.
import { BOOLEAN, INTEGER, TIMESTAMP_NTZ, VARCHAR } from "../../syntax/data-types";
import { WAKE_CALLS } from "../bookkeeping";
import type { Context } from "../context";
import type { Hashing, Value } from "../hashing";
import { inUtilities, inVault, loaderStream, stagingView } from "../names";
import type { LoadStep } from "../plan";
import type { Settings } from "../settings";
import { columnOf, id, lines, list, objectId, paragraphs, sql, text, type Part, type Sql } from "../sql";
import type { Staging } from "../staging";
import type { Column, Source } from "../vault";
import { loaderBlock, option, type LoaderParts, type ScratchTable } from "./frame";
import { quarantineStep, type HeldRows } from "./quarantine";
import { reconciliationRows, requireReconciled } from "./reconciliation";

export type SourceStep = Extract<LoadStep, { source: Source }>;

/** A column of the target, and the value that it gets. */
export type Assignment = readonly [column: string, value: Sql];

const IS_REPLAY = sql`(${option("input")} IS NOT NULL)`;

export class Load {
  readonly settings: Settings;
  readonly hashing: Hashing;
  readonly source: Source;
  readonly staging: Staging;
  readonly target: Sql;
  /** The temporary table that holds the rows of this load. Its alias is always `b`. */
  readonly batch: Sql;
  readonly applied: Sql;
  private readonly batchColumns = new Map<string, Column>();
  private readonly scratchTables: ScratchTable[] = [];
  private readonly held: HeldRows[] = [];

  constructor(
    readonly context: Context,
    readonly step: SourceStep,
  ) {
    this.settings = context.settings;
    this.hashing = context.hashing;
    this.source = step.source;
    this.staging = context.staging(step.source);
    this.target = objectId(inVault(this.settings, step.target.table));
    this.batch = objectId(inUtilities(this.settings, step.task));
    this.applied = this.staged(this.staging.applied);
  }

  /** A column of the staging view, which the batch will hold from now on. */
  staged(column: Column): Sql {
    this.batchColumns.set(column.name, column);
    return columnOf("b", column.name);
  }

  stagedValue(column: Column): Value {
    return { sql: this.staged(column), type: column.type };
  }

  scratch(purpose: string, columns: readonly Column[]): Sql {
    const name = inUtilities(this.settings, `${this.step.task}__${purpose}`);
    this.scratchTables.push({ name, columns });
    return objectId(name);
  }

  quarantine(rows: HeldRows): void {
    for (const column of this.source.columns) this.staged(column);
    this.held.push(rows);
  }

  audit(applied: Sql): Assignment[] {
    const { audit } = this.step.target;
    const values = [
      [audit.tenant, text(this.settings.tenant)],
      [audit.task, text(this.step.task)],
      [audit.ticket, sql`:ticket`],
      [audit.user, sql`:run_user`],
      [audit.recordSource, sql`:record_source`],
      [audit.applied, applied],
      [audit.loaded, sql`:load_timestamp`],
    ] as const;
    return values.flatMap(([column, value]) => (column === undefined ? [] : [[column, value] as const]));
  }

  /** Holds for the rows that this loader has just written into the table with this alias. */
  isOwnRow(alias: string): Sql {
    const { audit } = this.step.target;
    const byWriter =
      audit.task === undefined
        ? sql`${columnOf(alias, audit.recordSource)} = :record_source`
        : sql`${columnOf(alias, audit.task)} = ${text(this.step.task)}`;
    return sql`${columnOf(alias, audit.loaded)} = :load_timestamp AND ${byWriter}`;
  }

  /** Inserts into the target, and counts. `rest` is the query from its `FROM` on. */
  insert(row: readonly Assignment[], rest: Sql): Sql {
    return sql`
      INSERT INTO ${this.target} (${list(row.map(([column]) => id(column)))})
      SELECT ${list(row.map(([, value]) => value))}
      ${rest};
      inserted := inserted + SQLROWCOUNT;`;
  }

  /** The task's body. It comes last, when the steps have asked for all their columns. */
  body(steps: readonly Part[]): string {
    const { settings, step, source } = this;
    const { fromRun, read, ...reading } = source.streamed ? this.readStream() : this.readView();
    const work = sql`
      ${read}

      IF (staged > 0) THEN
        ${paragraphs([...steps, this.held.length > 0 && quarantineStep(this, this.held), requireReconciled(settings, step)])}
      END IF;`;
    return loaderBlock({
      ...reading,
      settings,
      step,
      work,
      fromRun: {
        ticket: [VARCHAR, option("ticket")],
        run_user: [VARCHAR, option("user")],
        record_source: [VARCHAR, sql`COALESCE(${option("recordSource")}, ${text(source.recordSource)})`],
        is_replay: [BOOLEAN, IS_REPLAY],
        is_partial: [BOOLEAN, sql`${option("tables")} IS NOT NULL`],
        ...fromRun,
      },
      variables: {
        found: INTEGER,
        judged: INTEGER,
        unaccounted: INTEGER,
        duplicates: INTEGER,
        orphans: INTEGER,
        first_applied: TIMESTAMP_NTZ,
      },
      scratch: [
        { name: inUtilities(settings, step.task), columns: [...this.batchColumns.values()] },
        ...this.scratchTables,
      ],
      afterFailure: lines([
        sql`
          IF (reason = 'RECONCILIATION') THEN
            ${reconciliationRows(settings, step)}
          END IF;`,
        reading.afterFailure,
      ]),
    });
  }

  private readView(): Reading {
    const view = objectId(stagingView(this.settings, this.source));
    const { origin } = this.source;
    return {
      fromRun: { input_name: [VARCHAR, sql`COALESCE(${option("input")}, ${text(String(view))})`] },
      // Snowflake knows a table's row count without a scan. A query, or a view of somebody else's, would run twice.
      lookForRows:
        origin.kind === "table" && origin.owned
          ? lookForRows(
              sql`is_wanted AND NOT is_replay`,
              sql`COUNT(*) = 0 INTO :is_idle FROM ${objectId(origin.table)}`,
            )
          : undefined,
      read: sql`
        -- Read once. Every later step sees these very rows.
        ${this.fill(sql`IDENTIFIER(:input_name)`)};
        staged := SQLROWCOUNT;`,
    };
  }

  private readStream(): Reading {
    const view = objectId(stagingView(this.settings, this.source));
    const name = loaderStream(this.settings, this.source, this.step.target.table);
    const stream = objectId(name);
    const consumeTheRest = sql`
      ${this.fill(stream)}
      EXCEPT
      SELECT * FROM ${this.batch};`;
    return {
      fromRun: {
        input_name: [VARCHAR, sql`COALESCE(${option("input")}, ${text(String(stream))})`],
        is_new_stream: [BOOLEAN, sql`NOT ${IS_REPLAY} AND ARRAY_CONTAINS(${text(name.name)}::VARIANT, r.NEW_STREAMS)`],
      },
      lookForRows: lookForRows(
        sql`is_wanted AND NOT (is_replay OR is_new_stream)`,
        sql`NOT SYSTEM$STREAM_HAS_DATA(${text(String(stream))}) INTO :is_idle`,
      ),
      read: sql`
        -- Read once. Every later step sees these very rows, and the commit moves the stream's offset.
        IF (is_new_stream) THEN
          -- A new stream shows only the rows that it was created with. The view has those that landed since.
          ${this.fill(view)};
          staged := SQLROWCOUNT;
          ${consumeTheRest}
        ELSE
          ${this.fill(sql`IDENTIFIER(:input_name)`)};
        END IF;
        staged := staged + SQLROWCOUNT;`,
      afterCommit: sql`
        IF (is_new_stream) THEN
          -- Pass over what landed since the stream was created, if all of it has just been loaded.
          BEGIN TRANSACTION;
          ${consumeTheRest}
          IF (SQLROWCOUNT = 0) THEN
            COMMIT;
          ELSE
            ROLLBACK;
          END IF;
        END IF;`,
      afterFailure: sql`
        IF (is_new_stream) THEN
          -- Initial rows may not fire the root again.
          INSERT INTO ${objectId(inUtilities(this.settings, WAKE_CALLS))} SELECT ${text(this.step.task)}, SYSDATE();
        END IF;`,
    };
  }

  private fill(from: Sql): Sql {
    const { applied } = this.staging;
    const values = [...this.batchColumns.values()].map(({ name }) =>
      name === applied.name && !this.source.appliedAt ? sql`COALESCE(${id(name)}, :load_timestamp)` : id(name),
    );
    return sql`
      INSERT INTO ${this.batch}
      SELECT ${list(values)}
      FROM ${from}`;
  }
}

function lookForRows(when: Sql, selection: Sql): Sql {
  return sql`
    IF (${when}) THEN
      SELECT ${selection};
    END IF;`;
}

interface Reading extends Pick<LoaderParts, "fromRun" | "lookForRows" | "afterCommit" | "afterFailure"> {
  readonly read: Sql;
}
