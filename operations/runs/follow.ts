// A run as somebody at a terminal meets it: with progress, and an answer to Ctrl-C.
import type { Context } from "../../cli/context";
import { Interruption } from "../errors";
import { EXIT } from "../../cli/exit-status";
import type { Output } from "../../cli/output";
import { duration, listNames } from "../format";
import { stoppable } from "../../cli/signals";
import type { DeployedGraph } from "./deployed-graph";
import type { OpenVault } from "./open";
import type { RunReport } from "./report";
import { Runner } from "./runner";
import { describeIdle, formatRun } from "../../cli/run-summary";
import { hasFailed, isActive, type TaskRun } from "./task-history";

export async function attend(
  context: Context,
  { connection, graph }: OpenVault,
  start: (runner: Runner) => Promise<RunReport>,
): Promise<RunReport> {
  if (graph.idle.length > 0) context.out.warn(describeIdle(graph.idle));
  const { settings } = await context.vault();
  const progress = new Progress(context.out, graph);
  return stoppable(["SIGINT"], async (signal) => {
    try {
      return await start(
        new Runner(connection, settings, graph, { onProgress: (runs) => progress.show(runs), signal }),
      );
    } catch (error) {
      throw signal.aborted ? interruption(progress.running ?? [], await context.isLocal()) : error;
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
    private readonly out: Output,
    { tasks }: DeployedGraph,
  ) {
    this.loaders = new Set(tasks.filter(({ table }) => table !== null).map(({ name }) => name));
  }

  show(runs: readonly TaskRun[]): void {
    const { out, loaders, announced } = this;
    if (runs.length === 0 && !this.running) out.progress("Waiting for a run in flight to end.");
    for (const run of runs) {
      if (isActive(run) || !loaders.has(run.name) || announced.has(run.name)) continue;
      announced.add(run.name);
      const outcome = `${hasFailed(run) ? "failed after" : "ended in"} ${duration(run.milliseconds ?? 0)}`;
      out.progress(`[${announced.size}/${loaders.size}] ${run.name} ${outcome}`);
    }
    this.running = runs.filter(isActive).map(({ name }) => name);
    if (this.running.length > 0) out.activity(`Running ${listNames(this.running)}`);
  }
}

function interruption(running: readonly string[], isLocal: boolean): Interruption {
  const state = running.length > 0 ? `Still running: ${listNames(running)}.` : "No task was seen running.";
  const sequel = isLocal
    ? "A local run ends with its command. An unfinished load is rolled back, and the next run meets its rows again."
    : "A run that was requested goes on in Snowflake. See dv status.";
  return new Interruption(`Interrupted. ${state} ${sequel}`, { running });
}

/** Prints the report, and gives the command's exit status. */
export function conclude({ out }: Context, report: RunReport): number {
  out.result(report, () => formatRun(report));
  if (report.status !== "failed") return EXIT.done;
  for (const { name, error } of report.tasks) if (error !== null && out.json) out.progress(`${name} failed: ${error}`);
  out.progress(`Error: The run failed in ${listNames(report.tasks.filter((t) => t.error).map((t) => t.name))}.`);
  return EXIT.failed;
}
