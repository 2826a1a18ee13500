// What a run did: task history says which tasks ran, and the load log says what they wrote.
import { blockedBy, type DeployedGraph, type DeployedTask } from "./deployed-graph";
import type { LoadLog, LogEntry, RowCounts, Status } from "./load-log";
import { CANCELLED, causes, hasFailed, type TaskRun } from "./task-history";

export interface TaskReport extends RowCounts {
  readonly name: string;
  readonly table: string | null;
  readonly source: string | null;
  /** `skipped`: it did not run, or the run's options left its source out. */
  readonly status: Status;
  /** The rows that it read. */
  readonly staged: number;
  /** Of a load that succeeded on rows that look wrong. Each starts with its code. */
  readonly warnings: readonly string[];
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
  readonly totals: RowCounts & { readonly errors: number };
  readonly tasks: readonly TaskReport[];
}

/** `runs` are the history rows of this run alone, oldest first. */
export async function reportRun(
  log: LoadLog,
  graph: DeployedGraph,
  runId: string,
  runs: readonly TaskRun[],
): Promise<RunReport> {
  const latest = new Map(runs.map((run) => [run.name, run]));
  const rootSkipped = latest.get(graph.root.name)?.state === "SKIPPED";
  const logged = rootSkipped ? new Map<string, LogEntry>() : await log.entries(runId);
  const failed = new Set(causes([...latest.values()]));
  for (const run of latest.values()) if (hasFailed(run) && !failed.has(run)) latest.delete(run.name);
  const tasks = graph.tasks.map((task) => reportTask(graph, task, latest.get(task.name), logged.get(task.name)));
  const sum = (field: keyof RowCounts): number => tasks.reduce((total, task) => total + task[field], 0);
  const errors = tasks.filter(({ status }) => status === "failed").length;
  return {
    status: errors > 0 ? "failed" : rootSkipped ? "skipped" : "succeeded",
    loadTimestamp: rootSkipped ? null : (await log.run(runId)).loadTimestamp,
    runId,
    totals: { inserted: sum("inserted"), updated: sum("updated"), quarantined: sum("quarantined"), errors },
    tasks,
  };
}

function reportTask(
  graph: DeployedGraph,
  task: DeployedTask,
  run: TaskRun | undefined,
  logged: LogEntry | undefined,
): TaskReport {
  const failed = run !== undefined && hasFailed(run);
  const ran = run?.state === "SUCCEEDED" && logged?.status !== "skipped";
  // A retry starts a whole graph again. A loader of it that is idle now has only the entry of its earlier attempt.
  const wrote = ran && logged !== undefined && logged.startedAt + logged.milliseconds >= run.scheduledAt;
  const amount = (field: keyof RowCounts): number => (wrote ? logged.rows[field] : 0);
  // The log's text is free of the prefixes that each scripting block adds, but it may be from an earlier attempt.
  const loggedError = logged?.error && (run?.attempt === 1 || run?.error?.includes(logged.error)) ? logged.error : null;
  return {
    name: task.name,
    table: logged?.table ?? task.table,
    source: logged?.source ?? task.source,
    status: failed ? "failed" : ran ? "succeeded" : "skipped",
    staged: logged?.staged ?? 0,
    inserted: amount("inserted"),
    updated: amount("updated"),
    quarantined: amount("quarantined"),
    warnings: (ran && logged?.warnings) || [],
    error: failed ? (loggedError ?? run.error ?? CANCELLED) : null,
    milliseconds: run?.milliseconds ?? null,
    blocks: failed ? blockedBy(graph, task.name).map(({ name }) => name) : undefined,
  };
}
