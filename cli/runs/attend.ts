// A run as somebody at a terminal meets it: with progress, and an answer to Ctrl-C.
import type { Connection } from "../../syntax/connection";
import type { Context } from "../context";
import { CliError, EXIT, Interruption } from "../errors";
import { duration } from "../output";
import {
  type DeployedGraph,
  notDeployed,
  readDeployedGraph,
  refuseIfNothingLoads,
  useVaultSchema,
} from "./deployed-graph";
import type { RunReport } from "./report";
import { Runner } from "./runner";
import { describeIdle, formatRun, listNames, UNFINISHED_DEPLOYMENT } from "./summary";
import { hasFailed, isActive, type TaskRun } from "./task-history";

export interface OpenVault {
  readonly connection: Connection;
  readonly graph: DeployedGraph;
}

/** A session in which the vault's own tables can be read. */
export async function connectToVault(context: Context): Promise<Connection> {
  const { settings } = await context.vault();
  const connection = await context.connect();
  if (!(await useVaultSchema(connection, settings))) throw notDeployed(settings);
  return connection;
}

/** Connects to a vault that can be run, or says why it cannot. */
export async function openForRuns(context: Context): Promise<OpenVault> {
  const plan = await context.plan();
  refuseIfNothingLoads(plan);
  const connection = await context.connect();
  const graph = await readDeployedGraph(connection, plan);
  if (!graph.isWhole) throw new CliError(UNFINISHED_DEPLOYMENT);
  return { connection, graph };
}

export async function attend(
  context: Context,
  { connection, graph }: OpenVault,
  start: (runner: Runner) => Promise<RunReport>,
): Promise<RunReport> {
  const { out } = context;
  if (graph.idle.length > 0) out.warn(describeIdle(graph.idle));

  const loaders = new Set(graph.tasks.filter(({ table }) => table !== null).map(({ name }) => name));
  const announced = new Set<string>();
  let running: string[] | undefined;
  const onProgress = (runs: readonly TaskRun[]): void => {
    if (runs.length === 0 && !running) out.progress("Waiting for a run in flight to end.");
    for (const run of runs) {
      if (isActive(run) || !loaders.has(run.name) || announced.has(run.name)) continue;
      const outcome = `${hasFailed(run) ? "failed after" : "ended in"} ${duration(run.milliseconds ?? 0)}`;
      out.progress(`[${announced.add(run.name).size}/${loaders.size}] ${run.name} ${outcome}`);
    }
    running = runs.filter(isActive).map(({ name }) => name);
    if (running.length > 0) out.activity(`Running ${listNames(running)}`);
  };

  const interrupt = new AbortController();
  const onInterrupt = (): void => interrupt.abort();
  process.once("SIGINT", onInterrupt);
  try {
    const { settings } = await context.vault();
    return await start(new Runner(connection, settings, graph, { onProgress, signal: interrupt.signal }));
  } catch (error) {
    if (!interrupt.signal.aborted) throw error;
    const state = running?.length ? `Still running: ${listNames(running)}.` : "No task was seen running.";
    const sequel =
      (await context.stack()).target.kind === "local"
        ? "A local run ends with its command. An unfinished load is rolled back, and the next run meets its rows again."
        : "A run that was requested goes on in Snowflake. See dv status.";
    throw new Interruption(`Interrupted. ${state} ${sequel}`, { running: running ?? [] });
  } finally {
    process.off("SIGINT", onInterrupt);
  }
}

/** Prints the report, and gives the command's exit status. */
export function conclude({ out }: Context, report: RunReport): number {
  out.result(report, () => formatRun(report));
  if (report.status !== "failed") return EXIT.done;
  for (const { name, error } of report.tasks) if (error !== null && out.json) out.progress(`${name} failed: ${error}`);
  out.progress(`Error: The run failed in ${listNames(report.tasks.filter((t) => t.error).map((t) => t.name))}.`);
  return EXIT.failed;
}
