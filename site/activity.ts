import { readDeployed } from "../compiler/deployment";
import type { Plan } from "../compiler/plan";
import type { Connection } from "../syntax/connection";
import { readDeployedGraph } from "../operations/runs/deployed-graph";
import { LoadLog, type RowCounts, type Status } from "../operations/runs/load-log";
import { type CheckStatus, type FreshnessStatus, readChecks, readFreshness } from "../operations/runs/quality";
import { hasFailed, isActive, TaskHistory, type TaskRun } from "../operations/runs/task-history";

export interface TaskOutcome {
  readonly status: Status | "running";
  /** In milliseconds since 1970. */
  readonly startedAt: number;
  readonly milliseconds: number | null;
  readonly rows?: RowCounts;
  readonly error: string | null;
}

export interface LastRun {
  readonly loadTimestamp: string;
  /** By task name. */
  readonly tasks: ReadonlyMap<string, TaskOutcome>;
  /** Whether the run has ended and task history still has it. Only then did a task without an outcome not run. */
  readonly isComplete: boolean;
}

/** What the account says about a vault's tasks. */
export interface Activity {
  readonly deployedTasks: ReadonlySet<string>;
  readonly lastRun?: LastRun;
  readonly checks?: readonly CheckStatus[];
  readonly freshness?: readonly FreshnessStatus[];
}

export type TaskState = TaskOutcome["status"] | "did not run" | "no record" | "not deployed";

export const NO_ACTIVITY: Activity = { deployedTasks: new Set() };

export function stateOf(task: string, { deployedTasks, lastRun }: Activity): TaskState {
  if (!deployedTasks.has(task)) return "not deployed";
  return lastRun?.tasks.get(task)?.status ?? (lastRun?.isComplete ? "did not run" : "no record");
}

export async function readActivity(connection: Connection, plan: Plan): Promise<Activity> {
  const tasks = (await readDeployed(connection, plan.vault.settings))?.tasks ?? [];
  if (tasks.length === 0) return NO_ACTIVITY;
  return {
    deployedTasks: new Set(tasks.map(({ name }) => name)),
    lastRun: await readLastRun(connection, plan),
    checks: await readChecks(connection, plan.vault),
    freshness: await readFreshness(connection, plan.vault),
  };
}

/** The log outlives task history, but only history knows of tasks that load nothing, are running, or timed out. */
async function readLastRun(connection: Connection, plan: Plan): Promise<LastRun | undefined> {
  const { settings } = plan.vault;
  const graph = await readDeployedGraph(connection, plan);
  const log = new LoadLog(connection, settings);
  const [newest] = await log.recentRuns(1);
  if (!newest) return undefined;

  const { groups } = await log.run(newest.runId);
  const history = (await new TaskHistory(connection, settings).readAll(graph)).filter(({ group }) =>
    groups.includes(group),
  );
  const tasks = new Map(history.map((run) => [run.name, fromHistory(run)]));
  for (const [task, entry] of await log.entries(newest.runId)) tasks.set(task, entry);
  const isComplete = history.some(({ name }) => name === graph.root.name) && !history.some(isActive);
  return { loadTimestamp: newest.loadTimestamp, tasks, isComplete };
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
