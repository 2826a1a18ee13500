// The state of a deployed vault, as an operator wants to know it.
import { QUARANTINE, type RunOptions, WAKE_STREAM } from "../../compiler/bookkeeping";
import { inUtilities } from "../../compiler/names";
import type { Plan } from "../../compiler/plan";
import { objectId } from "../../compiler/sql";
import type { Connection } from "../../syntax/connection";
import { blockedBy, type DeployedGraph, readDeployedGraph } from "./deployed-graph";
import { LoadLog, type LoggedRun, type RowCounts } from "./load-log";
import { type CheckStatus, type FreshnessStatus, readChecks, readFreshness } from "./quality";
import type { TaskReport } from "./report";
import { readStreams, type StreamStatus } from "./streams";
import { CANCELLED, causes, hasFailed, optionsOf, TaskHistory, type TaskRun } from "./task-history";

export interface RunSummary extends RowCounts {
  readonly runId: string;
  readonly loadTimestamp: string;
  readonly status: "running" | "succeeded" | "failed";
  /** Set once `dv undo` has taken it out. */
  readonly undone?: true;
  readonly options: Partial<RunOptions>;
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
  /** Tasks whose last load of any rows warned of them. */
  readonly warnings: readonly Pick<TaskReport, "name" | "table" | "source" | "warnings">[];
  /** Tasks that were suspended, dropped or cut off. */
  readonly idle: readonly string[];
  readonly deployment: "finished" | "unfinished";
  readonly streams: readonly StreamStatus[];
  readonly quarantined: number;
  readonly checks: readonly CheckStatus[];
  readonly freshness: readonly FreshnessStatus[];
}

/** The last runs, five unless `runs` says otherwise, and whatever needs attention. */
export async function readStatus(
  connection: Connection,
  plan: Plan,
  options: { readonly runs?: number } = {},
): Promise<VaultStatus> {
  const { settings } = plan.vault;
  const graph = await readDeployedGraph(connection, plan);
  const { root } = graph;
  const history = new TaskHistory(connection, settings);
  const running = await history.running(root);
  const taskRuns = await history.readAll(graph);
  const log = new LoadLog(connection, settings);
  const quarantined = await connection.execute(`SELECT COUNT(*) FROM ${objectId(inUtilities(settings, QUARANTINE))}`);
  const gaveUp = root.suspendedBecause === "SUSPENDED_DUE_TO_ERRORS";
  return {
    root: {
      name: root.name,
      state: !root.suspended ? "started" : gaveUp ? "stopped" : "suspended",
      schedule: root.schedule,
    },
    runs: summarize(await log.recentRuns(options.runs ?? 5), running, taskRuns),
    failures: await readFailures(log, graph, taskRuns),
    warnings: await readWarnings(log, graph),
    idle: graph.idle,
    deployment: graph.isWhole ? "finished" : "unfinished",
    streams: (await readStreams(connection, settings, await history.now())).filter(({ name }) => name !== WAKE_STREAM),
    quarantined: Number(quarantined.rows[0]?.[0]),
    checks: await readChecks(connection, plan.vault),
    freshness: await readFreshness(connection, plan.vault),
  };
}

function summarize(runs: readonly LoggedRun[], running: readonly string[], taskRuns: readonly TaskRun[]): RunSummary[] {
  const lastAttempts = new Map(taskRuns.map((run) => [`${run.group} ${run.name}`, run]));
  const failedGroups = new Set([...lastAttempts.values()].filter(hasFailed).map(({ group }) => group));
  return runs.map(({ runId, loadTimestamp, options, failed, undone, rows }) => {
    const ended = failed || failedGroups.has(runId) ? "failed" : "succeeded";
    return {
      runId,
      loadTimestamp,
      status: running.includes(runId) ? "running" : ended,
      ...(undone && { undone }),
      options,
      ...rows,
    };
  });
}

async function readWarnings(log: LoadLog, graph: DeployedGraph): Promise<VaultStatus["warnings"]> {
  const loads = await log.lastLoads();
  return graph.tasks
    .map(({ name, table, source }) => ({ name, table, source, warnings: loads.get(name)?.warnings ?? [] }))
    .filter(({ warnings }) => warnings.length > 0);
}

/** The log outlives task history, but only history knows of a task that was cancelled or timed out. */
async function readFailures(log: LoadLog, graph: DeployedGraph, taskRuns: readonly TaskRun[]): Promise<Failure[]> {
  const errors = await log.standingErrors();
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
      error: errors.get(name) ?? CANCELLED,
      blocks: blockedBy(graph, name).map((task) => task.name),
    }));
}
