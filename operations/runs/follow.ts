// Waits for a run, tells of its progress, and says what became of it if the waiting is stopped.
import { Interruption } from "../errors";
import { duration, listNames } from "../format";
import type { Reporter } from "../reporter";
import { type DeployedGraph, describeIdle } from "./deployed-graph";
import type { OpenVault } from "./open";
import type { RunReport } from "./report";
import { Runner } from "./runner";
import { hasFailed, isActive, type TaskRun } from "./task-history";

export interface RunControl {
  readonly reporter: Reporter;
  /** Wraps the waiting alone, and gives the signal that stops it. */
  interruptible<T>(wait: (signal?: AbortSignal) => Promise<T>): Promise<T>;
}

export function followRun(
  { connection, plan, graph }: OpenVault,
  control: RunControl,
  start: (runner: Runner) => Promise<RunReport>,
): Promise<RunReport> {
  if (graph.idle.length > 0) control.reporter.warn(describeIdle(graph.idle));
  const progress = new Progress(control.reporter, graph);
  return control.interruptible(async (signal) => {
    try {
      return await start(
        new Runner(connection, plan.vault.settings, graph, { onProgress: (runs) => progress.show(runs), signal }),
      );
    } catch (error) {
      throw signal?.aborted ? interruption(progress.running ?? [], connection.isLocal) : error;
    }
  });
}

/** Tells of each loader once, when it has ended. */
class Progress {
  /** The tasks that were last seen running. Undefined until the first news. */
  running: readonly string[] | undefined;
  private readonly loaders: ReadonlySet<string>;
  private readonly announced = new Set<string>();

  constructor(
    private readonly reporter: Reporter,
    { tasks }: DeployedGraph,
  ) {
    this.loaders = new Set(tasks.filter(({ table }) => table !== null).map(({ name }) => name));
  }

  show(runs: readonly TaskRun[]): void {
    const { reporter, loaders, announced } = this;
    if (runs.length === 0 && !this.running) reporter.progress("Waiting for a run in flight to end.");
    for (const run of runs) {
      if (isActive(run) || !loaders.has(run.name) || announced.has(run.name)) continue;
      announced.add(run.name);
      const outcome = `${hasFailed(run) ? "failed after" : "ended in"} ${duration(run.milliseconds ?? 0)}`;
      reporter.progress(`[${announced.size}/${loaders.size}] ${run.name} ${outcome}`);
    }
    this.running = runs.filter(isActive).map(({ name }) => name);
    if (this.running.length > 0) reporter.activity(`Running ${listNames(this.running)}`);
  }
}

function interruption(running: readonly string[], isLocal = false): Interruption {
  const state = running.length > 0 ? `Still running: ${listNames(running)}.` : "No task was seen running.";
  const sequel = isLocal
    ? "A local run ends with its command. An unfinished load is rolled back, and the next run meets its rows again."
    : "A run that was requested goes on in Snowflake. See dv status.";
  return new Interruption(`Interrupted. ${state} ${sequel}`, { running });
}
