// What a run did: task history says which tasks ran, and the load log says what they wrote.
import { LOAD_LOG, RUNS } from "../../compiler/bookkeeping";
import { inUtilities } from "../../compiler/names";
import type { Settings } from "../../compiler/settings";
import { objectId, sql, text } from "../../compiler/sql";
import { type Cell, type Connection, records } from "../../syntax/connection";
import { blockedBy, type DeployedGraph, type DeployedTask } from "./deployed-graph";
import { causes, hasFailed, type TaskRun } from "./task-history";

export type Status = "succeeded" | "failed" | "skipped";

export interface TaskReport {
  readonly name: string;
  readonly table: string | null;
  readonly source: string | null;
  /** `skipped`: it did not run, or the run's options left its source out. */
  readonly status: Status;
  readonly inserted: number;
  readonly updated: number;
  readonly quarantined: number;
  readonly error: string | null;
  readonly milliseconds: number | null;
  /** Of a failed task: the loaders that wait for it. */
  readonly blocks?: readonly string[];
}

export interface RunReport {
  readonly status: Status;
  /** Null where the root did not get as far as giving the run one. */
  readonly loadTimestamp: string | null;
  readonly runId: string;
  readonly totals: Readonly<Record<"inserted" | "updated" | "quarantined" | "errors", number>>;
  readonly tasks: readonly TaskReport[];
}

export interface RunRecord {
  readonly loadTimestamp: string | null;
  /** One for each time that one of the run's graphs was started. */
  readonly groups: readonly string[];
}

export async function readRunRecord(connection: Connection, settings: Settings, runId: string): Promise<RunRecord> {
  const query = sql`
    SELECT GRAPH_RUN_GROUP_ID, LOAD_TIMESTAMP FROM ${objectId(inUtilities(settings, RUNS))} WHERE RUN_ID = ${text(runId)}`;
  const { rows } = await connection.execute(String(query));
  return { loadTimestamp: rows[0]?.[1] ?? null, groups: [runId, ...rows.map(([group]) => group ?? "")] };
}

/** `runs` are the history rows of this run alone, oldest first. */
export async function reportRun(
  connection: Connection,
  settings: Settings,
  graph: DeployedGraph,
  runId: string,
  runs: readonly TaskRun[],
): Promise<RunReport> {
  const latest = new Map(runs.map((run) => [run.name, run]));
  const rootSkipped = latest.get(graph.root.name)?.state === "SKIPPED";
  const logQuery = sql`
    SELECT TASK, TARGET, SOURCE, STATUS, INSERTED, UPDATED, QUARANTINED, ERROR
    FROM ${objectId(inUtilities(settings, LOAD_LOG))} WHERE RUN_ID = ${text(runId)} ORDER BY FINISHED_AT`;
  const logRows = rootSkipped ? [] : records(await connection.execute(String(logQuery)));
  const log = new Map(logRows.map((row) => [row.TASK, row]));
  const failed = new Set(causes([...latest.values()]));
  for (const run of latest.values()) if (hasFailed(run) && !failed.has(run)) latest.delete(run.name);
  const tasks = graph.tasks.map((task) => reportTask(graph, task, latest.get(task.name), log.get(task.name)));
  const sum = (field: "inserted" | "updated" | "quarantined"): number =>
    tasks.reduce((total, task) => total + task[field], 0);
  const errors = tasks.filter(({ status }) => status === "failed").length;
  return {
    status: errors > 0 ? "failed" : rootSkipped ? "skipped" : "succeeded",
    loadTimestamp: rootSkipped ? null : (await readRunRecord(connection, settings, runId)).loadTimestamp,
    runId,
    totals: { inserted: sum("inserted"), updated: sum("updated"), quarantined: sum("quarantined"), errors },
    tasks,
  };
}

function reportTask(
  graph: DeployedGraph,
  task: DeployedTask,
  run: TaskRun | undefined,
  logged: Readonly<Record<string, Cell>> = {},
): TaskReport {
  const failed = run !== undefined && hasFailed(run);
  const ran = run?.state === "SUCCEEDED" && logged.STATUS !== "skipped";
  const amount = (column: string): number => (ran ? Number(logged[column] ?? 0) : 0);
  // The log's text is free of the prefixes that each scripting block adds, but it may be from an earlier attempt.
  const loggedError = logged.ERROR && (run?.attempt === 1 || run?.error?.includes(logged.ERROR)) ? logged.ERROR : null;
  return {
    name: task.name,
    table: logged.TARGET ?? task.table,
    source: logged.SOURCE ?? task.source,
    status: failed ? "failed" : ran ? "succeeded" : "skipped",
    inserted: amount("INSERTED"),
    updated: amount("UPDATED"),
    quarantined: amount("QUARANTINED"),
    error: failed ? (loggedError ?? run.error ?? "The task was cancelled.") : null,
    milliseconds: run?.milliseconds ?? null,
    blocks: failed ? blockedBy(graph, task.name).map(({ name }) => name) : undefined,
  };
}
