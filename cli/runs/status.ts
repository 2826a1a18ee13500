// The state of a deployed vault, as an operator wants to know it.
import { LOAD_LOG, QUARANTINE, RUNS, type RunOptions, WAKE_STREAM } from "../../compiler/bookkeeping";
import { inUtilities } from "../../compiler/names";
import type { Plan } from "../../compiler/plan";
import type { Settings } from "../../compiler/settings";
import { objectId, sql } from "../../compiler/sql";
import { type Cell, type Connection, records } from "../../syntax/connection";
import { blockedBy, type DeployedGraph, readDeployedGraph } from "./deployed-graph";
import { readStreams, type StreamStatus } from "./streams";
import { causes, hasFailed, optionsOf, TaskHistory, type TaskRun } from "./task-history";

export interface RunSummary {
  readonly runId: string;
  readonly loadTimestamp: string;
  readonly status: "running" | "succeeded" | "failed";
  readonly options: Partial<RunOptions>;
  readonly inserted: number;
  readonly updated: number;
  readonly quarantined: number;
}

export interface Failure {
  readonly name: string;
  readonly table: string | null;
  readonly source: string | null;
  readonly error: string;
  readonly blocks: readonly string[];
}

export interface VaultStatus {
  readonly root: {
    readonly name: string;
    /** `stopped`: Snowflake suspended it after repeated failures. */
    readonly state: "started" | "suspended" | "stopped";
    readonly schedule: string | null;
  };
  /** Newest first. */
  readonly runs: readonly RunSummary[];
  /** Tasks whose last attempt to load failed. */
  readonly failures: readonly Failure[];
  /** Tasks that were suspended, dropped or cut off. */
  readonly idle: readonly string[];
  readonly deployment: "finished" | "unfinished";
  readonly streams: readonly StreamStatus[];
  readonly quarantined: number;
}

export async function readStatus(connection: Connection, plan: Plan, mostRuns: number): Promise<VaultStatus> {
  const { settings } = plan.vault;
  const graph = await readDeployedGraph(connection, plan);
  const { root } = graph;
  const history = new TaskHistory(connection, settings);
  const running = await history.running(root);
  const taskRuns: TaskRun[] = [];
  for (const each of [root, ...graph.otherRoots]) taskRuns.push(...(await history.read(each, {})));
  const quarantined = await connection.execute(`SELECT COUNT(*) FROM ${objectId(inUtilities(settings, QUARANTINE))}`);
  const gaveUp = root.suspendedBecause === "SUSPENDED_DUE_TO_ERRORS";
  return {
    root: {
      name: root.name,
      state: !root.suspended ? "started" : gaveUp ? "stopped" : "suspended",
      schedule: root.schedule,
    },
    runs: await readRuns(connection, settings, mostRuns, running, taskRuns),
    failures: await readFailures(connection, settings, graph, taskRuns),
    idle: graph.idle,
    deployment: graph.isWhole ? "finished" : "unfinished",
    streams: (await readStreams(connection, settings, await history.now())).filter(({ name }) => name !== WAKE_STREAM),
    quarantined: Number(quarantined.rows[0]?.[0]),
  };
}

async function readRuns(
  connection: Connection,
  settings: Settings,
  most: number,
  running: readonly string[],
  taskRuns: readonly TaskRun[],
): Promise<RunSummary[]> {
  const query = sql`
    WITH RECENT AS (
      SELECT RUN_ID, LOAD_TIMESTAMP, TO_JSON(OPTIONS) AS OPTIONS FROM ${objectId(inUtilities(settings, RUNS))}
      WHERE RUN_ID = GRAPH_RUN_GROUP_ID ORDER BY LOAD_TIMESTAMP DESC LIMIT ${most}
    ), ATTEMPTS AS (
      SELECT *, ROW_NUMBER() OVER (PARTITION BY RUN_ID, TASK ORDER BY FINISHED_AT DESC) = 1 AS IS_LAST
      FROM ${objectId(inUtilities(settings, LOAD_LOG))} WHERE RUN_ID IN (SELECT RUN_ID FROM RECENT)
    )
    SELECT r.RUN_ID, r.LOAD_TIMESTAMP, r.OPTIONS, SUM(IFF(l.IS_LAST AND l.STATUS = 'failed', 1, 0)) AS FAILED,
      SUM(l.INSERTED) AS INSERTED, SUM(l.UPDATED) AS UPDATED, SUM(l.QUARANTINED) AS QUARANTINED
    FROM RECENT r LEFT JOIN ATTEMPTS l ON l.RUN_ID = r.RUN_ID
    GROUP BY r.RUN_ID, r.LOAD_TIMESTAMP, r.OPTIONS ORDER BY r.LOAD_TIMESTAMP DESC`;
  const lastAttempts = new Map(taskRuns.map((run) => [`${run.group} ${run.name}`, run]));
  const failedGroups = new Set([...lastAttempts.values()].filter(hasFailed).map(({ group }) => group));
  return records(await connection.execute(String(query))).map((row) => {
    const runId = row.RUN_ID ?? "";
    const failed = Number(row.FAILED) > 0 || failedGroups.has(runId);
    const options = Object.entries((JSON.parse(row.OPTIONS ?? "null") ?? {}) as RunOptions);
    return {
      runId,
      loadTimestamp: row.LOAD_TIMESTAMP ?? "",
      status: running.includes(runId) ? "running" : failed ? "failed" : "succeeded",
      options: Object.fromEntries(options.filter(([name, value]) => value && name !== "request")),
      inserted: Number(row.INSERTED),
      updated: Number(row.UPDATED),
      quarantined: Number(row.QUARANTINED),
    };
  });
}

/** The log outlives task history, but only history knows of a task that was cancelled or timed out. */
async function readFailures(
  connection: Connection,
  settings: Settings,
  graph: DeployedGraph,
  taskRuns: readonly TaskRun[],
): Promise<Failure[]> {
  const query = sql`
    SELECT TASK, ERROR FROM ${objectId(inUtilities(settings, LOAD_LOG))} l
    JOIN ${objectId(inUtilities(settings, RUNS))} r ON r.GRAPH_RUN_GROUP_ID = l.RUN_ID
    WHERE STATUS <> 'skipped' AND COALESCE(r.OPTIONS:input::VARCHAR, '') = ''
    QUALIFY ROW_NUMBER() OVER (PARTITION BY TASK ORDER BY FINISHED_AT DESC) = 1 AND STATUS = 'failed'`;
  const errors = new Map((await connection.execute(String(query))).rows as [string, Cell][]);
  const ended = taskRuns.filter((run) => (hasFailed(run) || run.state === "SUCCEEDED") && !optionsOf(run).input);
  for (const run of causes([...new Map(ended.map((each) => [each.name, each])).values()])) {
    const logged = errors.get(run.name);
    if (!(logged && run.error?.includes(logged))) errors.set(run.name, run.error);
  }
  return graph.tasks
    .filter(({ name }) => errors.has(name))
    .map(({ name, table, source }) => ({
      name,
      table,
      source,
      error: errors.get(name) ?? "The task was cancelled.",
      blocks: blockedBy(graph, name).map((task) => task.name),
    }));
}
