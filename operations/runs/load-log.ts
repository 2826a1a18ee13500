// What the vault's own tasks have written down: DV_RUNS and DV_LOAD_LOG. They outlive Snowflake's task history.
import { LOAD_LOG, type RunOptions, RUNS } from "../../compiler/bookkeeping";
import { inUtilities } from "../../compiler/names";
import type { Settings } from "../../compiler/settings";
import { countWhere, objectId, sql, type Sql, text } from "../../compiler/sql";
import { type Cell, type Connection, records } from "../../syntax/connection";

export type Status = "succeeded" | "failed" | "skipped";

export interface RowCounts {
  readonly inserted: number;
  readonly updated: number;
  readonly quarantined: number;
}

/** One attempt of one loader. */
export interface LogEntry {
  readonly table: string | null;
  readonly source: string | null;
  readonly status: Status;
  readonly staged: number;
  readonly rows: RowCounts;
  readonly warnings: readonly string[];
  readonly error: string | null;
  /** In milliseconds since 1970. */
  readonly startedAt: number;
  readonly milliseconds: number;
}

export interface RunRecord {
  readonly loadTimestamp: string | null;
  /** One for each time that one of the run's graphs was started. */
  readonly groups: readonly string[];
}

export interface LoggedRun {
  readonly runId: string;
  readonly loadTimestamp: string;
  /** Only those that the user chose. */
  readonly options: Partial<RunOptions>;
  /** Whether some loader's last attempt failed. */
  readonly failed: boolean;
  /** Whether `dv undo` has taken it out. */
  readonly undone: boolean;
  readonly rows: RowCounts;
}

type Row = Readonly<Record<string, Cell>>;

export class LoadLog {
  private readonly runs: Sql;
  private readonly log: Sql;

  constructor(
    private readonly connection: Connection,
    settings: Settings,
  ) {
    this.runs = objectId(inUtilities(settings, RUNS));
    this.log = objectId(inUtilities(settings, LOAD_LOG));
  }

  async run(runId: string): Promise<RunRecord> {
    const rows = await this.select(
      sql`SELECT GRAPH_RUN_GROUP_ID, LOAD_TIMESTAMP FROM ${this.runs} WHERE RUN_ID = ${text(runId)}`,
    );
    const groups = [runId, ...rows.map((row) => row.GRAPH_RUN_GROUP_ID ?? "")];
    return { loadTimestamp: rows[0]?.LOAD_TIMESTAMP ?? null, groups };
  }

  /** Each loader's last attempt in a run, by task. */
  async entries(runId: string): Promise<Map<string, LogEntry>> {
    const rows = await this.select(sql`SELECT * FROM ${this.log} WHERE RUN_ID = ${text(runId)} ORDER BY FINISHED_AT`);
    return new Map(rows.map((row) => [row.TASK ?? "", entryOf(row)]));
  }

  /** Newest first. */
  async recentRuns(most: number): Promise<LoggedRun[]> {
    const rows = await this.select(sql`
      WITH RECENT AS (
        SELECT RUN_ID, LOAD_TIMESTAMP, TO_JSON(OPTIONS) AS OPTIONS FROM ${this.runs}
        WHERE RUN_ID = GRAPH_RUN_GROUP_ID ORDER BY LOAD_TIMESTAMP DESC LIMIT ${most}
      ), ATTEMPTS AS (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY RUN_ID, TASK ORDER BY FINISHED_AT DESC) = 1 AS IS_LAST
        FROM ${this.log} WHERE RUN_ID IN (SELECT RUN_ID FROM RECENT)
      )
      SELECT r.RUN_ID, r.LOAD_TIMESTAMP, r.OPTIONS, ${countWhere(sql`l.IS_LAST AND l.STATUS = 'failed'`)} AS FAILED,
        ${countWhere(sql`l.IS_LAST AND l.STATUS = 'undone'`)} AS UNDONE,
        SUM(l.INSERTED) AS INSERTED, SUM(l.UPDATED) AS UPDATED, SUM(l.QUARANTINED) AS QUARANTINED
      FROM RECENT r LEFT JOIN ATTEMPTS l ON l.RUN_ID = r.RUN_ID
      GROUP BY r.RUN_ID, r.LOAD_TIMESTAMP, r.OPTIONS ORDER BY r.LOAD_TIMESTAMP DESC`);
    return rows.map((row) => {
      const options = Object.entries((JSON.parse(row.OPTIONS ?? "null") ?? {}) as RunOptions);
      return {
        runId: row.RUN_ID ?? "",
        loadTimestamp: row.LOAD_TIMESTAMP ?? "",
        options: Object.fromEntries(options.filter(([name, value]) => value && name !== "request")),
        failed: Number(row.FAILED) > 0,
        undone: Number(row.UNDONE) > 0,
        rows: countsOf(row),
      };
    });
  }

  /** By task, the errors of the loaders whose last attempt failed. Backloads and replays do not count. */
  async standingErrors(): Promise<Map<string, string | null>> {
    const rows = await this.select(sql`
      SELECT TASK, ERROR FROM ${this.log} l JOIN ${this.runs} r ON r.GRAPH_RUN_GROUP_ID = l.RUN_ID
      WHERE STATUS <> 'skipped' AND COALESCE(r.OPTIONS:input::VARCHAR, '') = ''
      QUALIFY ROW_NUMBER() OVER (PARTITION BY TASK ORDER BY FINISHED_AT DESC) = 1 AND STATUS = 'failed'`);
    return new Map(rows.map((row) => [row.TASK ?? "", row.ERROR ?? null]));
  }

  /** By task, the last load that read rows. An idle run settles nothing, so it clears no warning. */
  async lastLoads(): Promise<Map<string, LogEntry>> {
    const rows = await this.select(sql`
      SELECT * FROM ${this.log} WHERE STATUS = 'succeeded' AND STAGED > 0
      QUALIFY ROW_NUMBER() OVER (PARTITION BY TASK ORDER BY FINISHED_AT DESC) = 1`);
    return new Map(rows.map((row) => [row.TASK ?? "", entryOf(row)]));
  }

  private async select(query: Sql): Promise<Row[]> {
    return records(await this.connection.execute(String(query)));
  }
}

function entryOf(row: Row): LogEntry {
  const startedAt = Date.parse(`${row.STARTED_AT}Z`);
  return {
    table: row.TARGET ?? null,
    source: row.SOURCE ?? null,
    status: row.STATUS as Status,
    staged: Number(row.STAGED),
    rows: countsOf(row),
    warnings: row.WARNINGS?.split("\n").filter(Boolean) ?? [],
    error: row.ERROR ?? null,
    startedAt,
    milliseconds: Date.parse(`${row.FINISHED_AT}Z`) - startedAt,
  };
}

function countsOf(row: Row): RowCounts {
  return { inserted: Number(row.INSERTED), updated: Number(row.UPDATED), quarantined: Number(row.QUARANTINED) };
}
