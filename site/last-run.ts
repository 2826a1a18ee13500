import { readDeployed } from "../compiler/deployment";
import type { Plan } from "../compiler/plan";
import type { Connection } from "../syntax/connection";
import { readDeployedGraph } from "../operations/runs/deployed-graph";
import { LoadLog, type RowCounts, type Status } from "../operations/runs/load-log";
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
  /** By task name. A task that did not run is missing. */
  readonly tasks: ReadonlyMap<string, TaskOutcome>;
}

/** The log outlives task history, but only history knows of tasks that load nothing, are running, or timed out. */
export async function readLastRun(connection: Connection, plan: Plan): Promise<LastRun | undefined> {
  const { settings } = plan.vault;
  if (!(await readDeployed(connection, settings))?.tasks.length) return undefined;
  const graph = await readDeployedGraph(connection, plan);
  const log = new LoadLog(connection, settings);
  const [newest] = await log.recentRuns(1);
  if (!newest) return undefined;

  const { groups } = await log.run(newest.runId);
  const history = await new TaskHistory(connection, settings).readAll(graph);
  const tasks = new Map(
    history.filter(({ group }) => groups.includes(group)).map((run) => [run.name, fromHistory(run)]),
  );
  for (const [task, entry] of await log.entries(newest.runId)) tasks.set(task, entry);
  return { loadTimestamp: newest.loadTimestamp, tasks };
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
