// One loader in the making: the batch that it reads, its scratch tables, and the audit values that it writes.
import { BOOLEAN, INTEGER, TIMESTAMP_NTZ, VARCHAR } from "../../syntax/data-types";
import type { Context } from "../context";
import { EarlierRows } from "../editions/earlier-rows";
import type { Hashing, Value } from "../hashing";
import { inUtc } from "../hashing/value-text";
import { extractTime } from "../layout";
import { inUtilities, inVault } from "../names";
import type { LoadStep } from "../plan";
import type { Settings } from "../settings";
import { columnOf, id, lines, list, objectId, paragraphs, sql, text, where, type Part, type Sql } from "../sql";
import type { Staging } from "../staging";
import type { Column, Source } from "../vault";
import { loaderBlock, option, type ScratchTable } from "./frame";
import { quarantineStep, type HeldRows } from "./quarantine";
import { IS_REPLAY, readStream, readView } from "./reading";
import { reconciliationRows, requireReconciled } from "./reconciliation";
import { futureApplied } from "./warnings";

export type SourceStep = Extract<LoadStep, { source: Source }>;

/** A column of the target, and the value that it gets. */
export type Assignment = readonly [column: string, value: Sql];

export class Load {
  readonly settings: Settings;
  readonly hashing: Hashing;
  readonly source: Source;
  readonly staging: Staging;
  readonly target: Sql;
  /** The temporary table that holds the rows of this load. Its alias is always `b`. */
  readonly batch: Sql;
  /** The time under which the target files a row of the batch. */
  readonly applied: Sql;
  /** The times of a row that its source gives, and that may so be missing or wrong. */
  readonly times: readonly Sql[];
  /** Holds where a new stream has brought all the rows that ever landed. */
  readonly isRereading?: Sql;
  private readonly batchColumns = new Map<string, Column>();
  private readonly scratchTables: ScratchTable[] = [];
  private readonly held: HeldRows[] = [];
  private readonly warnings: Part[] = [];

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
    const applied = this.staged(this.staging.applied);
    const extractedAt = "source" in step.target ? extractTime(step.target) : undefined;
    const extracted = extractedAt && inUtc(this.stagedValue(extractedAt));
    this.applied = extracted ?? applied;
    this.times = [this.source.appliedAt && applied, extracted].filter((time) => time !== undefined);
    this.isRereading = this.source.streamed ? sql`:is_new_stream` : undefined;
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

  warn(warning: Sql): void {
    this.warnings.push(warning);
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
    const { fromRun, read, ...reading } = source.streamed ? readStream(this) : readView(this);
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
      warnings: [futureApplied(this), ...this.warnings],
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

  /** Inserts the rows of a view, stream or table into the batch, but for those that arrived before an edit. */
  fill(from: Sql): Sql {
    return sql`
      ${this.copy(from)}
      ${where(this.earlierRows.isOfToday)}`;
  }

  get earlierRows(): EarlierRows {
    return new EarlierRows(this.settings, this.staging, this.step.target);
  }

  /** Inserts rows into the batch, whatever their edition. */
  copy(from: Sql): Sql {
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
