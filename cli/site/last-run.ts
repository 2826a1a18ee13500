import { LOAD_LOG, RUNS } from "../../compiler/bookkeeping";
import { readDeployed } from "../../compiler/deployment";
import { inUtilities } from "../../compiler/names";
import type { Plan } from "../../compiler/plan";
import { objectId, sql, text } from "../../compiler/sql";
import { type Cell, type Connection, records } from "../../syntax/connection";
import { readDeployedGraph } from "../runs/deployed-graph";
import { readRunRecord, type Status } from "../runs/report";
import { hasFailed, isActive, TaskHistory, type TaskRun } from "../runs/task-history";

export interface TaskOutcome {
  readonly status: Status | "running";
  /** In milliseconds since 1970. */
  readonly startedAt: number;
  readonly milliseconds: number | null;
  readonly rows?: Readonly<Record<"inserted" | "updated" | "quarantined", number>>;
  readonly error: string | null;
}

export interface LastRun {
  readonly loadTimestamp: string;
  /** By task name. A task that did not run is missing. */
  readonly tasks: ReadonlyMap<string, TaskOutcome>;
}

/** The log outlives task history, but only history knows of tasks that load nothing, are running, or timed out. */
export async function readLastRun(connection: Connection, plan: Plan): Promise<LastRun | undefined> {
  const { settings } = plan.vault;
  if (!(await readDeployed(connection, settings))?.tasks.length) return undefined;
  const graph = await readDeployedGraph(connection, plan);
  const newest = sql`SELECT RUN_ID FROM ${objectId(inUtilities(settings, RUNS))} ORDER BY LOAD_TIMESTAMP DESC LIMIT 1`;
  const runId = (await connection.execute(String(newest))).rows[0]?.[0];
  if (!runId) return undefined;

  const { loadTimestamp, groups } = await readRunRecord(connection, settings, runId);
  const tasks = new Map<string, TaskOutcome>();
  const history = new TaskHistory(connection, settings);
  for (const root of [graph.root, ...graph.otherRoots]) {
    for (const run of await history.read(root, {}))
      if (groups.includes(run.group)) tasks.set(run.name, fromHistory(run));
  }
  const log = sql`SELECT * FROM ${objectId(inUtilities(settings, LOAD_LOG))} WHERE RUN_ID = ${text(runId)} ORDER BY FINISHED_AT`;
  for (const row of records(await connection.execute(String(log)))) tasks.set(row.TASK ?? "", fromLog(row));
  return { loadTimestamp: loadTimestamp ?? "", tasks };
}

function fromHistory(run: TaskRun): TaskOutcome {
  const ended = run.state === "SUCCEEDED" ? "succeeded" : "skipped";
  const status = hasFailed(run) ? "failed" : isActive(run) ? "running" : ended;
  return {
    status,
    startedAt: run.scheduledAt,
    milliseconds: run.milliseconds,
    error: hasFailed(run) ? run.error : null,
  };
}

function fromLog(row: Readonly<Record<string, Cell>>): TaskOutcome {
  const startedAt = Date.parse(`${row.STARTED_AT}Z`);
  return {
    status: row.STATUS as Status,
    startedAt,
    milliseconds: Date.parse(`${row.FINISHED_AT}Z`) - startedAt,
    rows: { inserted: Number(row.INSERTED), updated: Number(row.UPDATED), quarantined: Number(row.QUARANTINED) },
    error: row.ERROR ?? null,
  };
}
